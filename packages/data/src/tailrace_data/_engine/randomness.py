"""TensorFlow's random words, so that a seeded pipeline gives its elements in TensorFlow's order."""

from __future__ import annotations

import functools
import secrets
import threading
from collections.abc import Sequence

import numpy as np

from tailrace_tensors import extend

_PAGE = 4096  # Words that are made at once.


@functools.lru_cache(64)
def _page(seed: int, seed2: int, number: int) -> np.ndarray:
    stream = np.array([0, seed2 % 2**64, seed % 2**64], np.uint64)
    offsets = np.arange(_PAGE // 4) + number * (_PAGE // 4)
    with np.errstate(over="ignore"):
        return np.stack(extend.blocks(stream, offsets), -1).ravel().astype(np.int64)


def words(seeds: Sequence[int], start: int, count: int) -> np.ndarray:
    """A run of the 32-bit words of the stream that two seeds pick."""
    first, skip = divmod(start, _PAGE)
    pages = [_page(*seeds, first + n) for n in range((skip + count - 1) // _PAGE + 1)]
    return (np.concatenate(pages) if pages[1:] else pages[0])[skip : skip + count]


class Epochs:
    """Hands out seeds for each pass over a dataset. Two zeros stand for seeds from the system."""

    def __init__(self, seed: int, seed2: int, varies: bool) -> None:
        self.seeds = (
            [seed, seed2] if seed or seed2 else [secrets.randbits(63), secrets.randbits(63)]
        )
        self.count, self._varies, self._lock = 0, varies, threading.Lock()

    def next(self) -> tuple[list[int], list[int]]:
        """The seeds of a new pass, and what `restore` needs to go on from it."""
        with self._lock:
            self.count += 1
            own = words(self.seeds, 2 * self.count - 2, 2).tolist() if self._varies else self.seeds
            return own, [*self.seeds, self.count]

    def restore(self, position: Sequence[int]) -> None:
        """Go on from a pass that may have begun in another process."""
        *self.seeds, self.count = position
