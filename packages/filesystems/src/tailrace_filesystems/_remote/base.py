"""A remote filesystem, from three requests: describe a file, fetch a range of it, and upload it."""

from __future__ import annotations

import abc
import contextlib
import os
import tempfile
import threading
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

import fsspec.asyn

from tailrace_base.errors import FailedPreconditionError, NotFoundError, OutOfRangeError
from tailrace_filesystems._errors import translating
from tailrace_filesystems._interface import FileStatistics, FileSystem
from tailrace_filesystems._remote import caches
from tailrace_filesystems._remote.reading import Reader
from tailrace_filesystems._remote.writing import Writer
from tailrace_filesystems._threads import Pool, per_process


class Version(NamedTuple):
    """A file as it is now. Its signature changes whenever its bytes do."""

    statistics: FileStatistics
    signature: Hashable = None
    has_ranges: bool = True


DIRECTORY = Version(FileStatistics(0, 0, True))


@per_process
def _loop() -> Any:
    """The clients' loop. It looks hosts up in a pool, and has to for a file that closes at exit."""
    (loop := fsspec.asyn.get_loop()).set_default_executor(Pool())
    return loop


def requesting(path: str) -> translating:
    """A block of calls to a client, which has exception classes of its own."""
    return translating(path, Exception)


class Remote(FileSystem):
    _concurrency = 8
    _writes_whole = True
    has_exact_versions = False  # Whether a file that stays the same always keeps its version.

    def __init__(self, scheme: str) -> None:
        self.scheme = scheme
        self._clients: dict[int, Any] = {}
        self._connecting = per_process(threading.RLock)

    def connect(self) -> Any:
        """Make the client."""

    @abc.abstractmethod
    def describe(self, path: str) -> Version: ...

    @abc.abstractmethod
    def fetch(self, path: str, start: int, stop: int) -> bytes:
        """The bytes in a range that may end past the end of the file."""

    def stream(self, path: str) -> Iterable[bytes]:
        """The bytes of a file that cannot be fetched by ranges."""
        yield self.client.cat_file(path)

    def upload(self, local: str, path: str) -> None:
        """Make a local file's bytes those of `path`, in one step."""
        raise NotImplementedError

    @property
    def client(self) -> Any:
        """One for all threads, and a new one after a fork."""
        with self._connecting():
            if (process := os.getpid()) not in self._clients:
                _loop()
                self._clients[process] = self.connect()
            return self._clients[process]

    def version(self, path: str, fresh: bool = False) -> Version:
        """`describe`, or unless `fresh`, what that said a few seconds ago."""
        versions = caches.shared().versions
        if fresh or (found := versions.get(path)) is None:
            epoch = versions.epoch
            try:
                with requesting(path):
                    found = self.describe(path)
            except NotFoundError:
                versions.put(path, None, epoch)
                raise
            # Reading an empty file makes no request that could show that it has grown.
            versions.put(path, found if found.statistics.length else None, epoch)
        return found

    def read_range(self, path: str, start: int, stop: int) -> bytes:
        """`fetch`, which gives nothing from past the end."""
        with contextlib.suppress(OutOfRangeError), requesting(path):
            return self.fetch(path, start, stop)
        return b""

    @contextlib.contextmanager
    def changing(self, *paths: str) -> Iterator[None]:
        """A block of requests after which nothing that was known of `paths` holds."""
        try:
            with requesting(paths[0]):
                yield
        finally:
            for path in paths:
                for cache in caches.shared():
                    cache.forget(path)

    def stat(self, path: str) -> FileStatistics:
        return self.version(path, fresh=True).statistics

    def download(self, path: str) -> Any:
        """A temporary file with all that `stream` gives."""
        with contextlib.ExitStack() as stack, requesting(path):
            spool = stack.enter_context(tempfile.TemporaryFile())
            spool.writelines(self.stream(path))
            stack.pop_all()
        spool.seek(0)
        return spool

    def open_reader(self, path: str) -> Any:
        version = self.version(path)
        if not version.has_ranges:
            return self.download(path)
        if version.statistics.is_directory:
            raise is_a_directory(path)
        return Reader(self, path)

    def open_writer(self, path: str, append: bool) -> Any:
        return Writer(self, path, append)


def is_a_directory(path: str) -> FailedPreconditionError:
    return FailedPreconditionError(f"{path} is a directory, where a file is needed.")
