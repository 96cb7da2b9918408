"""Reading a remote file: through the block cache if it is on, and otherwise by reading ahead.

A large read is cut into pieces that are fetched at once. Every piece is held against the length
that the file was last known to have, so a file that was just replaced is not cut short by that.
After a read of several pieces a store is asked for the version again, so that none mixes two.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from tailrace_base.errors import AbortedError
from tailrace_filesystems._binary import map_over
from tailrace_filesystems._interface import PositionedReader
from tailrace_filesystems._remote import caches
from tailrace_filesystems._remote.caches import MIB
from tailrace_filesystems._threads import per_process

if TYPE_CHECKING:
    from tailrace_filesystems._remote.base import Remote, Version

PIECE = 4 * MIB
MAX_AHEAD = 8 * PIECE
_ATTEMPTS = 3
# Bounds the memory of pieces, however many threads read.
_in_flight = per_process(lambda: threading.Semaphore(16))


class _Changed(Exception):
    """The file is no longer the version that the read began with."""


class Reader(PositionedReader):
    def __init__(self, filesystem: Remote, path: str) -> None:
        self._filesystem, self._path = filesystem, path
        self._ahead, self._start = memoryview(b""), 0  # The bytes last fetched, and their offset.
        self._version: Version | None = None
        self._fetches = 0

    def _length(self) -> int:
        return self._filesystem.version(self._path).statistics.length

    def _read_at(self, view: memoryview, offset: int) -> int:
        for attempt in range(_ATTEMPTS):
            version = self._filesystem.version(self._path, fresh=attempt > 0)
            left = max(version.statistics.length - offset, 0)
            try:
                return self._read(view[:left], offset, version)
            except _Changed:
                caches.shared().blocks.forget(self._path)
        raise AbortedError(f"{self._path} keeps changing while it is being read.")

    def _read(self, view: memoryview, offset: int, version: Version) -> int:
        cache = caches.shared().blocks
        if not view:
            return 0
        if cache.block_size and len(view) <= cache.capacity:
            self._fill_from_cache(view, offset, version, cache)
            return len(view)
        if version != self._version or not 0 <= offset - self._start < len(self._ahead):
            # Each fetch that goes on from the last is four times as long.
            last = len(self._ahead) if offset == self._start + len(self._ahead) else 0
            size = min(4 * last, MAX_AHEAD, version.statistics.length - offset)
            self._ahead, self._start = memoryview(b""), offset
            if len(view) >= MAX_AHEAD:
                self._fill(view, offset, version)
                return len(view)
            self._fill(ahead := memoryview(bytearray(max(size, len(view)))), offset, version)
            self._ahead, self._version = ahead, version
        data = self._ahead[offset - self._start :][: len(view)]
        view[: len(data)] = data
        return len(data)

    def _fetch(self, start: int, stop: int, version: Version) -> bytes:
        is_last = stop == version.statistics.length  # Then one more byte shows if it has grown.
        data = self._filesystem.read_range(self._path, start, stop + is_last)
        if len(data) != stop - start:
            raise _Changed
        self._fetches += 1
        return data

    def _gather(self, fill: Callable[[int], None], pieces: range, version: Version) -> None:
        filesystem, before = self._filesystem, self._fetches
        map_over(filesystem, fill, pieces)
        could_mix = len(pieces) > 1 and self._fetches > before and filesystem.has_exact_versions
        if could_mix and filesystem.version(self._path, fresh=True) != version:
            raise _Changed

    def _fill(self, view: memoryview, offset: int, version: Version) -> None:
        def fill(start: int) -> None:
            piece = view[start : start + PIECE]
            with _in_flight():
                piece[:] = self._fetch(offset + start, offset + start + len(piece), version)

        self._gather(fill, range(0, len(view), PIECE), version)

    def _fill_from_cache(
        self, view: memoryview, offset: int, version: Version, cache: caches.BlockCache
    ) -> None:
        size, end = cache.block_size, offset + len(view)

        def fill(index: int) -> None:
            start = index * size
            stop = min(start + size, version.statistics.length)
            block = cache.get(
                self._path, version, index, stop - start, lambda: self._fetch(start, stop, version)
            )
            low, high = max(start, offset), min(stop, end)
            view[low - offset : high - offset] = memoryview(block)[low - start : high - start]

        self._gather(fill, range(offset // size, (end - 1) // size + 1), version)
