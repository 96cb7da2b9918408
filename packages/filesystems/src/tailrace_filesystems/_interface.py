"""What a filesystem has to offer, and what follows from that."""

from __future__ import annotations

import abc
import contextlib
import io
import os
import posixpath
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

from tailrace_base.errors import (
    AlreadyExistsError,
    FailedPreconditionError,
    NotFoundError,
    UnimplementedError,
)
from tailrace_filesystems._errors import translating

CHUNK = 1 << 22  # Bytes that pass through memory at once, on their way from one file to another.


class FileStatistics(NamedTuple):
    """What `stat` tells. The time is 0 where the filesystem keeps none."""

    length: int
    mtime_nsec: int
    is_directory: bool


class FileSystem(abc.ABC):
    """The files of one scheme. Each method gets a whole URI, and any thread may call it.

    A method fails with one of TensorFlow's errors or with an `OSError`, such as FileNotFoundError.
    One that can only be read needs just the first three.
    """

    _concurrency = 1  # Requests that are worth making at once.
    _writes_whole = False  # Whether a file that is being written is hidden until it is closed.

    @abc.abstractmethod
    def stat(self, path: str) -> FileStatistics:
        """The size, time and kind of what is at `path`."""

    @abc.abstractmethod
    def listdir(self, path: str) -> Iterable[str]:
        """The bare names in a directory."""

    @abc.abstractmethod
    def open_reader(self, path: str) -> BinaryIO | io.RawIOBase:
        """A binary file that has `readinto` and `seek`."""

    def open_writer(self, path: str, append: bool) -> Any:
        """A binary file whose `write` takes all that it is given. It may have a `sync` too."""
        raise _read_only(path)

    def mkdir(self, path: str) -> None:
        """Make one directory."""
        raise _read_only(path)

    def remove(self, path: str) -> None:
        """Delete a file."""
        raise _read_only(path)

    def rmdir(self, path: str) -> None:
        """Delete an empty directory."""
        raise _read_only(path)

    def makedirs(self, path: str) -> None:
        """Make a directory, if it is not there, and those above it."""
        missing = []
        while (found := self._find(path)) is None:
            missing.append(path)
            path = path.rstrip("/").rpartition("/")[0]
            if not path.partition("://")[2].strip("/"):
                break
        if found and not found.is_directory:
            raise FailedPreconditionError(f"{path} is not a directory.")
        for folder in reversed(missing):
            with contextlib.suppress(AlreadyExistsError), translating(folder):
                self.mkdir(folder)

    def rmtree(self, path: str) -> None:
        """Delete a directory and all that is in it."""
        folders = [path]
        for folder in folders:
            for name, is_directory in list(self._entries(folder)):
                (folders.append if is_directory else self.remove)(posixpath.join(folder, name))
        for folder in reversed(folders):
            self.rmdir(folder)

    def copy(self, source: str, target: str) -> None:
        """Copy a file, over any file at `target`."""
        with (
            self.open_reader(source) as reader,
            given_up_on_error(self.open_writer(target, False)) as writer,
        ):
            while chunk := reader.read(CHUNK):
                writer.write(chunk)
            writer.close()

    def rename(self, source: str, target: str) -> None:
        """Move a file over any file at `target`, or a directory over any empty directory."""
        if not self.stat(source).is_directory:
            self.copy(source, target)
            return self.remove(source)
        self._require_room(source, target)
        folders = [(source, target)]
        for old, new in folders:
            with contextlib.suppress(AlreadyExistsError), translating(new):
                self.mkdir(new)
            for name, is_directory in self._entries(old):
                pair = posixpath.join(old, name), posixpath.join(new, name)
                folders.append(pair) if is_directory else self.copy(*pair)
        self.rmtree(source)

    def _require_room(self, source: str, target: str) -> None:
        """Check that a directory can move to `target`."""
        if self._plain(target).startswith(posixpath.join(self._plain(source), "")):
            raise ValueError(f"a directory cannot move into itself, as {target} is")
        if (found := self._find(target)) and (not found.is_directory or any(self.listdir(target))):
            raise FailedPreconditionError(f"{target} exists, and is not an empty directory.")

    def _plain(self, path: str) -> str:
        """A path without what may be only another way to write it, such as "//" and "/./"."""
        return posixpath.normpath(f"/{path.partition('://')[2].lstrip('/')}")

    def _is_same(self, source: str, target: str) -> bool:
        """Whether two paths lead to one thing, which a copy from one to the other could empty."""
        return self._plain(source) == self._plain(target) and self.stat(source) == self._find(
            target
        )

    def _find(self, path: str) -> FileStatistics | None:
        try:
            with translating(path):
                return self.stat(path)
        except NotFoundError:
            return None

    def _entries(self, path: str) -> Iterable[tuple[str, bool]]:
        """Each name in a directory, and whether it is a directory's."""
        for name in self.listdir(path):
            found = self._find(posixpath.join(path, name))
            yield name, bool(found and found.is_directory)

    def _names_from(self, path: str, start: str) -> Iterable[str]:
        """The names in a directory, or at least those that begin with `start`."""
        return self.listdir(path)


@contextlib.contextmanager
def given_up_on_error(writer: Any) -> Iterator[Any]:
    """If the block fails, close a writer, and where it can, without publishing what it has."""
    try:
        yield writer
    except BaseException:
        with contextlib.suppress(Exception):  # Closing tries a failed write again.
            getattr(writer, "discard", writer.close)()
        raise


def _read_only(path: str) -> UnimplementedError:
    return UnimplementedError(f"{path} is on a filesystem that cannot be written to.")


class PositionedReader(io.RawIOBase):
    """A file over a source that is read by offset."""

    _position = 0

    @abc.abstractmethod
    def _read_at(self, view: memoryview, offset: int) -> int:
        """Fill `view`, or as much of it as is there, and give the count."""

    @abc.abstractmethod
    def _length(self) -> int: ...

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        offset += self._length() if whence == os.SEEK_END else self._position * whence
        if offset < 0:
            raise ValueError(f"cannot seek to byte {offset}")
        self._position = offset
        return offset

    def readinto(self, buffer: Any) -> int:
        count = self._read_at(memoryview(buffer).cast("B"), self._position)
        self._position += count
        return count
