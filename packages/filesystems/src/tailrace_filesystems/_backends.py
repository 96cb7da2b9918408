"""Finds the filesystem that a path is on, and gives its failures TensorFlow's error classes.

Local paths are served by `os`, behind the few method names of fsspec that are needed, so that
fsspec is imported only for a URI.
"""

from __future__ import annotations

import contextlib
import errno
import io
import os
import re
import stat
from collections.abc import Iterator
from typing import Any, BinaryIO

from tailrace_base import errors

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9.]*)://")

# fsspec's backends raise these classes without an errno, so the class is looked at first.
_ERRORS: dict[object, type[errors.OpError]] = {
    FileNotFoundError: errors.NotFoundError,
    FileExistsError: errors.AlreadyExistsError,
    PermissionError: errors.PermissionDeniedError,
    IsADirectoryError: errors.FailedPreconditionError,
    NotADirectoryError: errors.FailedPreconditionError,
    TimeoutError: errors.DeadlineExceededError,
    errno.EROFS: errors.PermissionDeniedError,
    **dict.fromkeys([errno.EINVAL, errno.ENAMETOOLONG, errno.ESPIPE], errors.InvalidArgumentError),
    **dict.fromkeys(
        [errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE], errors.ResourceExhaustedError
    ),
    errno.EFBIG: errors.OutOfRangeError,
    errno.ENOTEMPTY: errors.FailedPreconditionError,
}


class _Local:
    open = staticmethod(open)
    makedirs = staticmethod(os.makedirs)
    rm_file = staticmethod(os.remove)

    @staticmethod
    def ls(path: str, detail: bool) -> list[str]:
        return os.listdir(path)

    @staticmethod
    def info(path: str) -> dict[str, Any]:
        found = os.stat(path)
        kind = "directory" if stat.S_ISDIR(found.st_mode) else "file"
        return {"size": found.st_size, "type": kind, "mtime_ns": found.st_mtime_ns}


@contextlib.contextmanager
def _translated(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cls = _ERRORS.get(type(error)) or _ERRORS.get(error.errno, errors.UnknownError)
        raise cls(f"{name}: {error.strerror or repr(error)}") from None
    except ValueError as error:
        raise errors.InvalidArgumentError(f"{name!r}: {error}") from None


@contextlib.contextmanager
def located(path: Path) -> Iterator[tuple[Any, str]]:
    """The filesystem of `path` and its name there. Failures inside the block are translated."""
    name = os.fsdecode(path)
    with _translated(name):
        scheme = SCHEME.match(name)
        if not scheme or scheme[1] == "file":
            yield _Local, name.removeprefix("file://")
            return
        import fsspec

        try:
            cls = fsspec.get_filesystem_class(scheme[1])
        except (ImportError, ValueError) as error:
            raise errors.UnimplementedError(
                f"There is no filesystem for the scheme {scheme[1]!r} of {name}: {error}"
            ) from None
        yield cls(**cls._get_kwargs_from_urls(name)), cls._strip_protocol(name)


def move(filesystem: Any, old: str, new: str) -> None:
    """Rename a file or a directory, over any file of the new name."""
    if filesystem is _Local:
        os.replace(old, new)
    elif re.search(r"[*?[]", old):  # fsspec's `mv` would take this for a pattern.
        filesystem.cp_file(old, new)
        filesystem.rm_file(old)
    else:
        filesystem.mv(old, new, recursive=filesystem.isdir(old))


def remove_tree(filesystem: Any, path: str) -> None:
    """Delete a directory. fsspec's `rm` would take its name for a pattern."""
    if filesystem is _Local:
        import shutil

        return shutil.rmtree(path)
    for folder, _, files in list(filesystem.walk(path, topdown=False, on_error="raise")):
        for name in files:
            filesystem.rm_file(f"{folder}/{name}")
        with contextlib.suppress(FileNotFoundError):  # It may exist only by holding files.
            filesystem.rmdir(folder)


class _RemoteFile(io.RawIOBase):
    """An fsspec file whose reads fail with TensorFlow's errors."""

    def __init__(self, file: Any, name: str) -> None:
        self._file, self._name = file, name

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with _translated(self._name):
            return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        with _translated(self._name):
            return self._file.readinto(buffer)

    def readall(self) -> bytes:
        with _translated(self._name):
            return self._file.read()

    def close(self) -> None:
        self._file.close()
        super().close()


def open_binary(path: Path) -> BinaryIO:
    """Open a file for reading. The result can seek, and `readinto` fills a buffer directly."""
    with located(path) as (filesystem, name):
        file = filesystem.open(name, "rb")
    return file if filesystem is _Local else io.BufferedReader(_RemoteFile(file, os.fsdecode(path)))


def read_bytes(path: Path) -> bytes:
    """The whole of a file."""
    with located(path) as (filesystem, name), filesystem.open(name, "rb") as file:
        return file.read()


def write_bytes(path: Path, data: bytes) -> None:
    """Make `data` the whole of a file. Its directory must exist."""
    with located(path) as (filesystem, name), filesystem.open(name, "wb") as file:
        file.write(data)
