"""ram://, a tree of files in this process's memory. Writing makes the directories that it needs."""

from __future__ import annotations

import errno
import io
import os
import threading
import time
from typing import Any

from tailrace_filesystems._interface import FileStatistics, FileSystem, PositionedReader


class _File(bytearray):
    changed = 0


_Folder = dict[str, Any]


def _failure(code: int) -> OSError:
    return OSError(code, os.strerror(code))


class _Reader(PositionedReader):
    def __init__(self, file: _File) -> None:
        self._file = file

    def _read_at(self, view: memoryview, offset: int) -> int:
        data = self._file[offset : offset + len(view)]  # A view would stop the file from growing.
        view[: len(data)] = data
        return len(data)

    def _length(self) -> int:
        return len(self._file)


class _Writer(io.RawIOBase):
    def __init__(self, file: _File) -> None:
        self._file, file.changed = file, time.time_ns()

    def write(self, data: Any) -> int:
        self._file += (view := memoryview(data))
        self._file.changed = time.time_ns()
        return view.nbytes

    def tell(self) -> int:
        return len(self._file)


class Ram(FileSystem):
    def __init__(self) -> None:
        self._top: _Folder = {"": {}}  # The root is an entry too, so that every path has a parent.
        self._lock = threading.RLock()

    def _place(self, path: str, make: bool = False) -> tuple[_Folder, str]:
        """The directory that holds a path, and its name there."""
        *parents, name = "", *filter(None, path.partition("://")[2].split("/"))
        folder: Any = self._top
        for parent in parents:
            folder = folder.setdefault(parent, {}) if make else folder.get(parent)
            if not isinstance(folder, dict):
                raise _failure(errno.ENOENT if folder is None else errno.ENOTDIR)
        return folder, name

    def _plain(self, path: str) -> str:
        return "/".join(filter(None, path.split("/")))  # As in TensorFlow, "." is only a name.

    def _get(self, path: str, kind: type = object) -> Any:
        folder, name = self._place(path)
        if (found := folder.get(name)) is None:
            raise _failure(errno.ENOENT)
        if not isinstance(found, kind):
            raise _failure(errno.ENOTDIR if kind is dict else errno.EISDIR)
        return found

    def stat(self, path: str) -> FileStatistics:
        if isinstance(found := self._get(path), dict):
            return FileStatistics(0, 0, True)
        return FileStatistics(len(found), found.changed, False)

    def listdir(self, path: str) -> list[str]:
        return list(self._get(path, dict))

    def open_reader(self, path: str) -> _Reader:
        return _Reader(self._get(path, _File))

    def open_writer(self, path: str, append: bool) -> _Writer:
        with self._lock:
            folder, name = self._place(path, make=True)
            if isinstance(folder.get(name), dict) or path.endswith("/"):
                raise _failure(errno.EISDIR)
            if not (append and name in folder):
                folder[name] = _File()
            return _Writer(folder[name])

    def mkdir(self, path: str) -> None:
        with self._lock:
            folder, name = self._place(path, make=True)
            folder.setdefault(name, {})

    def _delete(self, path: str, kind: type) -> None:
        with self._lock:
            found, (folder, name) = self._get(path, kind), self._place(path)
            folder.pop(name) if name else found.clear()

    def remove(self, path: str) -> None:
        self._delete(path, _File)

    def rmtree(self, path: str) -> None:
        self._delete(path, dict)

    def rename(self, source: str, target: str) -> None:
        with self._lock:
            moved, (old_folder, old_name) = self._get(source), self._place(source)
            if isinstance(moved, dict):
                self._require_room(source, target)
            folder, name = self._place(target, make=True)
            if isinstance(folder.get(name), dict) and not isinstance(moved, dict):
                raise _failure(errno.EISDIR)
            folder[name] = old_folder.pop(old_name)
