"""The local disk, through `os`. Its paths come without "file://"."""

from __future__ import annotations

import contextlib
import io
import os
import stat
from typing import Any

from tailrace_base.errors import FailedPreconditionError
from tailrace_filesystems._interface import FileStatistics, FileSystem


class _Writer(io.BufferedWriter):
    def sync(self) -> None:
        self.flush()
        os.fsync(self.fileno())


class Local(FileSystem):
    listdir: Any = staticmethod(os.listdir)
    mkdir: Any = staticmethod(os.mkdir)
    remove: Any = staticmethod(os.remove)
    rmdir: Any = staticmethod(os.rmdir)
    rename: Any = staticmethod(os.replace)

    def stat(self, path: str) -> FileStatistics:
        found = os.stat(path)
        return FileStatistics(found.st_size, found.st_mtime_ns, stat.S_ISDIR(found.st_mode))

    def open_reader(self, path: str) -> io.FileIO:
        return io.FileIO(path)

    def open_writer(self, path: str, append: bool) -> _Writer:
        return _Writer(io.FileIO(path, "a" if append else "w"))

    def makedirs(self, path: str) -> None:
        try:
            os.makedirs(path or ".", exist_ok=True)
        except FileExistsError:
            raise FailedPreconditionError(f"{path} is not a directory.") from None

    def rmtree(self, path: str) -> None:
        """A link is removed, and never followed."""
        import shutil

        os.remove(link) if os.path.islink(link := path.rstrip("/")) else shutil.rmtree(path)

    def copy(self, source: str, target: str) -> None:
        """The copy keeps the file's permissions, and appears whole or not at all."""
        import shutil

        is_special = os.path.exists(target) and not os.path.isfile(target)  # As /dev/stdout is.
        if is_special or target.endswith("/") or not os.path.isfile(source):
            return super().copy(source, target)
        target = os.path.realpath(target)
        draft = os.path.join(os.path.dirname(target), f"copy.{os.urandom(8).hex()}.draft")
        try:
            shutil.copy(source, draft)
            os.replace(draft, target)
        finally:
            with contextlib.suppress(OSError):
                os.remove(draft)

    def _is_same(self, source: str, target: str) -> bool:
        return source == target  # Under two names, it comes to no harm.

    def _entries(self, path: str) -> list[tuple[str, bool]]:
        with os.scandir(path) as entries:
            return [(e.name, os.path.isdir(e) if e.is_symlink() else e.is_dir()) for e in entries]


LOCAL = Local()
