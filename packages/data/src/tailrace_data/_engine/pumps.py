"""`Pump`: threads that read a cursor ahead of its reader, and may work on what they read.

This is the one place where threads are made, for prefetching and for parallel maps and interleaves.
A thread that has had nothing to do for a moment ends, and the reader starts another when there is
work. So a pump that nobody reads needs no closing.
"""

from __future__ import annotations

import collections
import threading
import time
from collections.abc import Callable
from typing import Any

from tailrace_base.errors import CancelledError, OpError
from tailrace_data._engine.chunks import Chunk, Grain
from tailrace_data._engine.stages import Item, Stage
from tailrace_data._engine.tuning import Dial

_IDLE_SECONDS = 0.25
_MOST_IDLE = 16  # Threads of one dial beyond those that may be busy. Each change wakes them all.


class _Slot:
    """The place of one read in the order. `items` is None until the work on it is done."""

    __slots__ = ("items",)

    def __init__(self) -> None:
        self.items: list[Any] | None = None


class Pump:
    """Reads `cursor` in chunks of up to `grain` elements.

    With `work`, as many threads as the dial says each turn a chunk into items. Without, one thread
    keeps `depth` chunks ready, or as many as the dial says. Chunks grow while they are quick
    by `timer`.
    """

    def __init__(
        self,
        cursor: Stage,
        dial: Dial,
        *,
        work: Callable[[Chunk], list[Item]] | None = None,
        grain: int = 1,
        depth: int | None = None,
        in_order: bool = True,
        timer: Callable[[], float] = time.perf_counter,
    ) -> None:
        self._timer = timer
        self._cursor, self._dial, self._work, self._grain = cursor, dial, work, Grain(grain)
        self._depth, self._in_order, self._run = depth, in_order, cursor._run
        self._slots: collections.deque[_Slot] = collections.deque()
        self._reading = threading.Lock()
        self._threads = self._busy = 0
        self._claimed = 0  # The slots, with those that a busy thread has yet to add.
        self._is_paused = self._has_ended = False

    def _most_threads(self) -> int:
        return self._dial.value if self._work else 1

    def _has_room(self) -> bool:
        dial = self._dial
        depth = self._depth or dial.value * (2 if self._work else 1)
        return self._claimed < depth and dial.busy < dial.value and not self._is_paused

    def _is_needless(self) -> bool:
        return self._has_ended or self._run.is_over or self._threads > self._most_threads()

    def start(self) -> None:
        """Begin to read, or go on."""
        with self._dial.changed:
            if self._is_paused:
                self._is_paused = False
                self._dial.changed.notify_all()
            self._hire()

    def _hire(self) -> None:
        """One more thread, if all are busy. It will in turn hire the next."""
        dial = self._dial
        if not self._busy == self._threads < self._most_threads() or self._is_needless():
            return
        if dial.threads < dial.value + _MOST_IDLE:
            self._threads, dial.threads = self._threads + 1, dial.threads + 1
            self._run.spawn(self._serve)
        elif self not in dial.queue:
            dial.queue[self] = None
            dial.changed.notify_all()

    def _is_in_the_way(self) -> bool:
        """Whether it waits for its reader, while a pump that shares its dial waits for a thread."""
        return bool(self._dial.queue) and (self._is_paused or self._claimed == self._depth)

    def _leave(self) -> None:
        dial = self._dial
        self._threads, dial.threads = self._threads - 1, dial.threads - 1
        while dial.queue and dial.threads < dial.value + _MOST_IDLE:
            dial.queue.popitem(last=False)[0]._hire()
        dial.changed.notify_all()

    def _serve(self) -> None:
        dial = self._dial
        while True:
            with dial.changed:
                dial.changed.wait_for(
                    lambda: self._has_room() or self._is_needless() or self._is_in_the_way(),
                    _IDLE_SECONDS,
                )
                if self._is_needless() or not self._has_room():
                    return self._leave()
                self._claimed, self._busy, dial.busy = (
                    self._claimed + 1,
                    self._busy + 1,
                    dial.busy + 1,
                )
                self._hire()
            self._fill(_Slot())

    def _fill(self, slot: _Slot) -> None:
        items: list[Any] = []
        chunk, began, clock = None, time.perf_counter(), time.thread_time()
        try:
            with self._reading:
                with self._dial.changed:
                    self._slots.append(slot)
                reading = self._timer()
                fills = self._work is not None and self._cursor.gives_singly
                read = self._cursor.fill if fills else self._cursor.read
                chunk = None if self._has_ended else read(self._grain.size)
                self._has_ended = chunk is None
            if self._work:  # Only the work runs in parallel, so more threads cannot speed the read.
                began = time.perf_counter()
            if chunk:
                items = self._work(chunk) if self._work else [chunk]
                self._grain.took(self._timer() - reading, chunk)
        except BaseException as error:
            items = [error]
        with self._dial.changed:
            slot.items, self._busy, self._dial.busy = items, self._busy - 1, self._dial.busy - 1
            result = items[0] if items and type(items[0]) is Chunk else None
            self._dial.worked(time.perf_counter() - began, time.thread_time() - clock, result)
            self._dial.changed.notify_all()

    def _done(self) -> _Slot | None:
        for slot in self._slots:
            if slot.items is not None:
                return slot
            if self._in_order:
                break
        return None

    def is_ready(self) -> bool:
        """Whether `get` would return at once. Hold the dial's condition to ask."""
        if self._done() or (self._has_ended and not self._claimed):
            return True
        if self._run.is_over:
            raise CancelledError("The iterator has been dropped or interrupted.")
        self.start()
        return False

    def get(self) -> list[Item]:
        """The next items, which are none only at the end."""
        dial = self._dial
        with dial.changed:
            while True:
                wait_until(dial, self.is_ready)
                if (slot := self._done()) is None:
                    return []
                self._slots.remove(slot)
                self._claimed -= 1
                self.start()
                dial.changed.notify_all()
                if slot.items:
                    return _checked(slot.items)

    def drain(self) -> list[Item]:
        """Pause until the next `get`, and give all that has been read."""
        with self._dial.changed:
            self._is_paused = True
            self._dial.changed.wait_for(lambda: not self._busy)
            items = [item for slot in self._slots for item in _checked(slot.items or [])]
            self._slots.clear()
            self._claimed = 0
            return items


def wait_until(dial: Dial, is_ready: Callable[[], object]) -> None:
    """Wait as a reader, who holds the dial's condition."""
    while not is_ready():
        began = time.perf_counter()
        dial.changed.wait(_IDLE_SECONDS)
        dial.waited(time.perf_counter() - began)


def _checked(items: list[Any]) -> list[Item]:
    """Only an OpError stands for an element. Any other error ends the iteration."""
    if items and not isinstance(items[0], (Chunk, OpError)):
        raise items[0]
    return items
