"""http:// and https://, for reading, on the session of fsspec's client and with its settings.

That client trusts a server to honour a range, and never repeats a request. So both are done here.
"""

from __future__ import annotations

import email.utils
import functools
import os
import random
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

import fsspec.asyn
from fsspec.implementations.http import HTTPFileSystem

from tailrace_base.errors import OutOfRangeError, UnavailableError
from tailrace_filesystems._interface import CHUNK, FileStatistics, FileSystem, PositionedReader
from tailrace_filesystems._remote.base import Remote, Version, requesting
from tailrace_filesystems._threads import per_process

_WAITS = (0.1, 0.3, 1, 3)  # Seconds, at most, before each further attempt.
_KEPT = 4  # Files from servers that serve no ranges.


async def _version(response: Any) -> Version:
    """From the answer to a request for the first byte."""
    headers = response.headers
    total = headers.get("Content-Range", "").rpartition("/")[2]
    is_listing = response.url.path.endswith("/") and response.content_type == "text/html"
    has_ranges = response.status == 206 and total.isdecimal() and not is_listing
    date = email.utils.parsedate_tz(headers.get("Last-Modified", ""))
    statistics = FileStatistics(
        int(total) if total.isdecimal() else response.content_length or 0,
        email.utils.mktime_tz(date) * 10**9 if date else 0,
        is_listing,
    )
    return Version(statistics, headers.get("ETag"), has_ranges)


async def _range(response: Any) -> bytes:
    return await response.read() if response.status == 206 else b""


class _Download:
    """A temporary file that lasts as long as it is kept or read."""

    def __init__(self, spool: Any) -> None:
        self.spool = spool

    def __del__(self) -> None:
        self.spool.close()


class _DownloadReader(PositionedReader):
    def __init__(self, download: _Download) -> None:
        self._download = download

    def _length(self) -> int:
        return os.fstat(self._download.spool.fileno()).st_size

    def _read_at(self, view: memoryview, offset: int) -> int:
        return os.preadv(self._download.spool.fileno(), [view], offset)


class Http(Remote):
    open_writer = FileSystem.open_writer

    def __init__(self, scheme: str) -> None:
        super().__init__(scheme)
        self._downloading = per_process(threading.Lock)
        self._kept = functools.lru_cache(_KEPT)(lambda path, _: _Download(self.download(path)))

    def open_reader(self, path: str) -> Any:
        """A checkpoint's shard is opened once for each tensor, and is downloaded once."""
        version = self.version(path)
        if version.has_ranges or not (version.signature or version.statistics.mtime_nsec):
            return super().open_reader(path)
        with self._downloading():
            return _DownloadReader(self._kept(path, version))

    def connect(self) -> Any:
        return HTTPFileSystem()

    def _get(self, url: str, span: str, read: Callable[[Any], Awaitable[Any]]) -> Any:
        async def request() -> Any:
            options = dict(client.kwargs)
            headers = options.pop("headers", {}) | {"Accept-Encoding": "identity", "Range": span}
            session = await client.set_session()
            async with session.get(client.encode_url(url), headers=headers, **options) as response:
                response.raise_for_status()
                return await read(response)

        client = self.client
        return _repeating(url, lambda: fsspec.asyn.sync(client.loop, request))

    def describe(self, path: str) -> Version:
        try:
            return self._get(path, "bytes=0-0", _version)
        except OutOfRangeError:
            return Version(FileStatistics(0, 0, False))

    def fetch(self, path: str, start: int, stop: int) -> bytes:
        return self._get(path, f"bytes={start}-{stop - 1}", _range)

    def stream(self, path: str) -> Iterator[bytes]:
        with self.client.open(path, block_size=0, size=1) as file:  # A size spares it a request.
            yield from iter(lambda: file.read(CHUNK), b"")

    def download(self, path: str) -> Any:
        return _repeating(path, lambda: Remote.download(self, path))

    def listdir(self, path: str) -> list[str]:
        """The links on a directory's page that lead into it."""
        from urllib.parse import unquote

        if not self.stat(path).is_directory:
            raise NotADirectoryError(path)
        folder = path.removesuffix("/") + "/"
        links = _repeating(path, lambda: self.client.ls(folder, detail=False))
        names = (unquote(link.removeprefix(folder).strip("/")) for link in links if "?" not in link)
        return list({name for name in names if name not in ("", ".", "..") and "/" not in name})


def _repeating(url: str, request: Callable[[], Any]) -> Any:
    for wait in _WAITS:
        try:
            with requesting(url):
                return request()
        except UnavailableError:
            time.sleep(wait * random.SystemRandom().uniform(0.5, 1))
    with requesting(url):
        return request()
