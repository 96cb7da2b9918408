"""Datasets that make a dataset of each element, and take turns among those."""

from __future__ import annotations

import collections
from typing import Any

from tailrace_base.errors import OpError
from tailrace_data._engine.chunks import Chunk
from tailrace_data._engine.functions import Function
from tailrace_data._engine.pumps import wait_until
from tailrace_data._engine.runs import cores
from tailrace_data._engine.stages import AUTOTUNE, Stage, Transformation
from tailrace_data._engine.tuning import MAX_THREADS, Dial
from tailrace_data._stages.mapping import Parallel, Prefetch
from tailrace_tensors.extend import require


class Interleave(Transformation):
    """Blocks from each of `cycle_length` open datasets in turn. With one, it is `flat_map`."""

    f: Function
    cycle_length: int = 1
    block_length: int = 1
    is_pure = False  # The datasets that it will read are not known yet.
    gives_singly = True

    def check(self) -> None:
        require(
            self.cycle_length > 0 or self.cycle_length == AUTOTUNE,
            f"cycle_length must be positive or AUTOTUNE, but is {self.cycle_length}.",
        )
        require(self.block_length > 0, f"block_length must be positive: {self.block_length}.")
        self._length = cores() if self.cycle_length == AUTOTUNE else self.cycle_length

    def inner(self, origin: Any) -> Stage:
        return self.source if origin == 0 else self.f.dataset(origin)

    def start(self) -> None:
        super().start()
        # The one whose turn it is comes first. None is the place of one that has ended.
        self.cycle: collections.deque[Any] = collections.deque()
        self.given = 0  # Of the current block.
        self.unused = self._length  # The places that no dataset has had yet.

    def next_dataset(self) -> Stage | None:
        """A cursor for the source's next element."""
        row = self.input.next()
        return None if row is None else self.child(list(row))

    def _end_block(self) -> None:
        self.given = 0
        self.cycle.rotate(-1)
        if self.unused:
            self.unused -= 1
            self.cycle.appendleft(None)

    def choose(self) -> None:
        """A chance to let another dataset go first."""

    def pull(self, wanted: int) -> Chunk | None:
        cycle = self.cycle
        if self.unused == self._length:
            self._end_block()
        while cycle:
            self.choose()
            if cycle[0] is None:
                cycle[0] = self.next_dataset()
                if cycle[0] is None:
                    self.unused = 0
                    cycle.popleft()
                continue
            is_alone = self._length == 1
            chunk = cycle[0].read(
                wanted if is_alone else min(wanted, self.block_length - self.given)
            )
            self.given += chunk.count if chunk else 0
            cycle[0] = chunk and cycle[0]
            if not chunk or self.given >= self.block_length:
                self._end_block()
            if chunk:
                return chunk
        return None


class ParallelInterleave(Parallel, Interleave):
    """`Interleave`, where threads read ahead in the open datasets and in the next few."""

    num_parallel_calls: int = AUTOTUNE
    buffer_output_elements: int = AUTOTUNE
    prefetch_input_elements: int = AUTOTUNE

    def check(self) -> None:
        Parallel.check(self)
        Interleave.check(self)
        calls = self.num_parallel_calls
        if self.cycle_length == AUTOTUNE:
            self._length = (cores() + 1) // 2 if calls == AUTOTUNE else min(calls, cores())
        require(
            calls <= self.cycle_length or self.cycle_length == AUTOTUNE,
            f"num_parallel_calls is {calls}, but may be at most cycle_length, {self.cycle_length}.",
        )

    def start(self) -> None:
        super().start()
        self.upcoming: collections.deque[Any] = collections.deque()  # Cursors and errors.
        most = min(self._length, MAX_THREADS)
        self._dial = Dial(self._run, self.num_parallel_calls, most=most)
        self._spare = most if self.prefetch_input_elements < 0 else self.prefetch_input_elements

    def inner(self, origin: Any) -> Stage:
        dataset, size = super().inner(origin), self.buffer_output_elements
        if origin == 0:
            return dataset
        size = size if size > 0 else 2 * self.block_length + 1
        types = self.output_types
        return Prefetch(source=dataset, buffer_size=size, dial=self._dial, output_types=types)

    def next_dataset(self) -> Stage | None:
        while len(self.upcoming) <= min(self.unused + self._spare, 2 * MAX_THREADS):
            try:
                cursor: Any = super().next_dataset()
            except OpError as error:
                self.upcoming.append(error)
                continue
            if cursor is None:
                break
            cursor.pump.start()
            self.upcoming.append(cursor)
        first = self.upcoming.popleft() if self.upcoming else None
        if isinstance(first, OpError):
            raise first
        return first

    def _first_ready(self) -> int | None:
        for place, cursor in enumerate(self.cycle):
            if cursor is None or cursor.held or cursor.pump.is_ready():
                return place
        return len(self.cycle) if self.unused else None

    def choose(self) -> None:
        if self.keeps_order():
            return
        with self._dial.changed:
            wait_until(self._dial, lambda: self._first_ready() is not None)
            place = self._first_ready()
        if place == len(self.cycle):
            self._end_block()
        elif place:
            self.given = 0
            self.cycle.rotate(-place)
