"""Bytes in and out of a file, on any filesystem."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, TypeVar

from tailrace_filesystems._errors import translating
from tailrace_filesystems._interface import CHUNK, FileSystem, given_up_on_error
from tailrace_filesystems._local import LOCAL
from tailrace_filesystems._registry import Path, locate, located

_T = TypeVar("_T")
_BUFFER = 1 << 16


class _Translated(io.RawIOBase):
    """A filesystem's reader, whose failures are TensorFlow's errors."""

    def __init__(self, file: Any, name: str) -> None:
        self._file, self._translating = file, translating(name)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with self._translating:
            return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        with self._translating:
            return self._file.readinto(buffer)

    def readall(self) -> bytes:
        """In one read of the whole length, which a store can split among parallel requests."""
        here = self.tell()
        size = max(self.seek(0, os.SEEK_END) - self.seek(here), _BUFFER)
        buffered = io.BufferedReader(self, 1)  # Only it can read straight into a `bytes`.
        try:
            return b"".join(iter(lambda: buffered.read(size), b""))
        finally:
            buffered.detach()

    def close(self) -> None:
        self._file.close()
        super().close()


def open_binary(path: Path) -> BinaryIO:
    """Open a file for reading. The result can seek, and `readinto` fills a buffer directly."""
    with located(path) as (filesystem, name):
        file: Any = filesystem.open_reader(name)
    return io.BufferedReader(file if filesystem is LOCAL else _Translated(file, name), _BUFFER)


def read_bytes(path: Path) -> bytes:
    """The whole of a file."""
    with translating(os.fsdecode(path)), open_binary(path) as file:
        return file.read()


def chunks_of(path: Path) -> Iterator[bytes]:
    """A file's bytes, a few megabytes at a time."""
    with translating(os.fsdecode(path)), open_binary(path) as file:
        yield from iter(lambda: file.read(CHUNK), b"")


def sync(writer: Any) -> None:
    """Have what was written survive a power cut, or if the filesystem has no such call, flush."""
    getattr(writer, "sync", writer.flush)()


def write_chunks(path: Path, chunks: Iterable[Any], draft_of: Path | None = None) -> None:
    """Make some buffers the whole of a file. If that fails, a store keeps its old object.

    A draft is flushed to the disk, and its errors name the file that it is to become.
    """
    with (failures := translating(os.fsdecode(draft_of or path))):
        filesystem, name = locate(path)
        writer = filesystem.open_writer(name, False)
    with given_up_on_error(writer):
        for chunk in chunks:  # Outside `failures`, which would translate the caller's errors.
            with failures:
                writer.write(chunk)
        with failures:
            if draft_of:
                sync(writer)
            writer.close()


def write_bytes(path: Path, data: bytes) -> None:
    """Make `data` the whole of a file. Its directory must exist."""
    write_chunks(path, [data])


def map_over(filesystem: FileSystem, function: Callable[[Any], _T], items: Any) -> list[_T]:
    """`function` of each item, on as many threads as `filesystem` gains from."""
    if min(filesystem._concurrency, len(items := list(items))) < 2:
        return list(map(function, items))
    from tailrace_filesystems._threads import Pool

    with Pool(filesystem._concurrency, "tailrace-files") as pool:
        return list(pool.map(function, items))


def map_reads(path: Path, function: Callable[[Any], _T], items: Iterable[Any]) -> list[_T]:
    """`function` of each item. If the calls read from a remote `path`, several run at once."""
    return map_over(locate(path)[0], function, items)
