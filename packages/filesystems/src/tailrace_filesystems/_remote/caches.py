"""What a process remembers of remote files: blocks of their bytes, and which version each is at.

Both caches serve every remote scheme, under the names of TensorFlow's settings for gs://.
"""

from __future__ import annotations

import collections
import dataclasses
import functools
import os
import threading
import time
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from tailrace_base import get_logger
from tailrace_base.errors import InvalidArgumentError
from tailrace_filesystems._threads import per_process

_log = get_logger(__name__)
MIB = 1 << 20
Clock = Callable[[], float]


@dataclasses.dataclass
class _Block:
    size: int
    data: bytes | None = None
    fetched_at: float = float("inf")
    fetching: threading.Lock = dataclasses.field(default_factory=threading.Lock)


class _File(NamedTuple):
    signature: Hashable
    blocks: dict[int, _Block]


class BlockCache:
    """Blocks of files, up to `capacity` bytes, of which the least recently used goes first.

    A file's blocks all go when it is asked for under a new signature, or when one of them is more
    than `max_staleness` seconds old. A staleness of 0 is no limit.
    """

    def __init__(
        self, block_size: int, capacity: int, max_staleness: float, clock: Clock = time.monotonic
    ) -> None:
        self.block_size, self.capacity = min(block_size, capacity), capacity
        self.size = 0
        self._max_staleness, self._clock = max_staleness, clock
        self._files: dict[str, _File] = {}
        self._order = collections.OrderedDict[tuple[str, int], None]()
        self._lock, self._closed = threading.RLock(), threading.Event()
        self._pruner = threading.Thread(target=self._prune, name="tailrace-pruner", daemon=True)
        if max_staleness and self.block_size:
            self._pruner.start()

    def get(
        self, name: str, signature: Hashable, index: int, size: int, fetch: Callable[[], bytes]
    ) -> bytes:
        """A block of `size` bytes. While one caller fetches it, the others wait."""
        with self._lock:
            file = self._files.get(name)
            if file and (file.signature != signature or self._is_stale(file.blocks.get(index))):
                self.forget(name)
            blocks = self._files.setdefault(name, _File(signature, {})).blocks
            if (block := blocks.get(index)) is None:
                block = blocks[index] = _Block(size)
                self.size += size
            self._order[name, index] = None
            self._order.move_to_end((name, index))
            while self.size > self.capacity:
                self._drop(*next(iter(self._order)))
        with block.fetching:
            if block.data is None:
                block.data, block.fetched_at = fetch(), self._clock()
            return block.data

    def forget(self, name: str) -> None:
        """Drop a file's blocks."""
        with self._lock:
            for index in list(self._files[name].blocks) if name in self._files else ():
                self._drop(name, index)

    def close(self) -> None:
        """Stop the pruning thread, and wait for it."""
        self._closed.set()
        if self._pruner.is_alive():
            self._pruner.join()

    def _drop(self, name: str, index: int) -> None:
        del self._order[name, index]
        self.size -= (blocks := self._files[name].blocks).pop(index).size
        if not blocks:
            del self._files[name]

    def _is_stale(self, block: _Block | None) -> bool:
        return block is not None and 0 < self._max_staleness < self._clock() - block.fetched_at

    def _prune(self) -> None:
        while not self._closed.wait(min(self._max_staleness, 1)):
            with self._lock:
                for name, file in list(self._files.items()):
                    if any(map(self._is_stale, file.blocks.values())):
                        self.forget(name)


class ExpiringCache:
    """Values that are good for `max_age` seconds. With `max_entries` above 0, the oldest go."""

    def __init__(self, max_age: float, max_entries: int, clock: Clock = time.monotonic) -> None:
        self._max_age, self._max_entries, self._clock = max_age, max_entries, clock
        self._entries = collections.OrderedDict[str, tuple[float, Any]]()
        self._lock = threading.RLock()
        self.epoch = 0  # A value that was asked for before the last `forget` may be out of date.

    def get(self, name: str) -> Any:
        """The value, or None."""
        since, value = self._entries.get(name, (0.0, None))
        return value if self._clock() - since < self._max_age else None

    def put(self, name: str, value: Any, epoch: int) -> None:
        """Keep a value that was asked for at `epoch`."""
        with self._lock:
            self._entries.pop(name, None)
            if epoch == self.epoch:
                self._entries[name] = self._clock(), value
            if 0 < self._max_entries < len(self._entries):
                self._entries.popitem(last=False)

    def forget(self, name: str) -> None:
        """Drop a value."""
        with self._lock:
            self._entries.pop(name, None)
            self.epoch += 1


class Caches(NamedTuple):
    blocks: BlockCache
    versions: ExpiringCache


def _setting(name: str, default: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not text.isdecimal():
        raise InvalidArgumentError(f"{name} must be a whole number, 0 or more, but is {text!r}.")
    return int(text)


_making = per_process(threading.RLock)


def shared() -> Caches:
    """This process's caches. The settings are read at the first call."""
    with _making():
        return _from_settings(os.getpid())  # A fork has neither the thread nor the locks' owners.


@functools.lru_cache(1)
def _from_settings(process: int) -> Caches:
    versions = ExpiringCache(
        _setting("GCS_STAT_CACHE_MAX_AGE", 5), _setting("GCS_STAT_CACHE_MAX_ENTRIES", 1024)
    )
    blocks = BlockCache(
        _setting("GCS_READ_CACHE_BLOCK_SIZE_MB", 64) * MIB,
        _setting("GCS_READ_CACHE_MAX_SIZE_MB", 0) * MIB,
        staleness := _setting("GCS_READ_CACHE_MAX_STALENESS", 0),
    )
    if blocks.block_size:
        sizes = blocks.capacity // MIB, blocks.block_size // MIB, staleness
        _log.vlog(1, "The block cache is on: %d MiB, blocks of %d MiB, staleness %d s.", *sizes)
    else:
        _log.vlog(1, "The block cache is off. GCS_READ_CACHE_MAX_SIZE_MB turns it on.")
    return Caches(blocks, versions)
