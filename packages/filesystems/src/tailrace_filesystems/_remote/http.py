"""http:// and https://, for reading, on the session of fsspec's client and with its settings.

That client trusts a server to honour a range, and never repeats a request. So both are done here.
"""

from __future__ import annotations

import email.utils
import random
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

import fsspec.asyn
from fsspec.implementations.http import HTTPFileSystem

from tailrace_base.errors import OutOfRangeError, UnavailableError
from tailrace_filesystems._interface import CHUNK, FileStatistics, FileSystem
from tailrace_filesystems._remote.base import Remote, Version, requesting

_WAITS = (0.1, 0.3, 1, 3)  # Seconds, at most, before each further attempt.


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


class Http(Remote):
    open_writer = FileSystem.open_writer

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
        def begin() -> tuple[Any, bytes]:
            file = self.client.open(path, block_size=0, size=1)  # A size spares it a request.
            return file, file.read(CHUNK)

        file, chunk = _repeating(path, begin)
        with file:
            while chunk:
                yield chunk
                chunk = file.read(CHUNK)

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
