"""Datasets with one element for each of their source's, computed on demand or ahead of it."""

from __future__ import annotations

import time
from typing import Any

from tailrace_base.errors import InvalidArgumentError, OutOfRangeError
from tailrace_data._engine.chunks import MOST_ROWS, Chunk, Row
from tailrace_data._engine.functions import Function
from tailrace_data._engine.pumps import Pump
from tailrace_data._engine.stages import AUTOTUNE, UNKNOWN, Item, Transformation, each
from tailrace_data._engine.tuning import Dial
from tailrace_tensors.extend import require


class Map(Transformation):
    """What a function gives for each element."""

    f: Function
    preserve_cardinality: bool = True

    def count_elements(self) -> int:
        return self.source.cardinality if self.preserve_cardinality else UNKNOWN

    def _call(self, row: Row) -> Row:
        try:
            return self.f(row)
        except OutOfRangeError as error:  # The iterator's caller would take it for the end.
            if not self.preserve_cardinality:
                raise
            raise InvalidArgumentError(f"A mapped function ran out: {error.message}") from error

    def _work(self, chunk: Chunk) -> list[Item]:
        results = self.f.on_chunk(chunk)
        return [results] if results else each(self._call, chunk.rows())

    def pull(self, wanted: int) -> Chunk | None:
        if wanted > 1 and (most := self.f.most_rows) > 1:
            chunk = self.input.fill(min(wanted, most))
            self.hold(self._work(chunk) if chunk else ())
            return None
        row = self.input.next(wanted)
        return None if row is None else Chunk.of_row(self._call(row))


class Pumped(Transformation):
    """A stage whose elements come from other threads, which start at the first read."""

    def start(self) -> None:
        super().start()
        self._pump: Pump | None = None

    def make_pump(self) -> Pump:
        """The pump over `input`."""
        raise NotImplementedError

    @property
    def pump(self) -> Pump:
        """What `make_pump` gave."""
        self._pump = self._pump or self.make_pump()
        return self._pump

    def pull(self, wanted: int) -> Chunk | None:
        self.hold(self.pump.get())
        return None

    def settle(self) -> None:
        self.hold(self._pump.drain() if self._pump else ())


class Parallel(Transformation):
    """The settings of a stage that makes several calls at once."""

    num_parallel_calls: int
    deterministic: str = "default"
    sloppy: bool = False

    def check(self) -> None:
        require(
            self.num_parallel_calls > 0 or self.num_parallel_calls == AUTOTUNE,
            f"num_parallel_calls must be positive or AUTOTUNE, but is {self.num_parallel_calls}.",
        )

    def keeps_order(self) -> bool:
        """Whether a cursor has to give its elements in the order that one call at a time would."""
        if self.deterministic == "default":
            return self._run.is_deterministic and not self.sloppy
        return self.deterministic != "false"


class ParallelMap(Pumped, Parallel, Map):
    """`Map`, on several threads."""

    def make_pump(self) -> Pump:
        is_tuned = self.num_parallel_calls == AUTOTUNE
        dial = Dial(
            self._run, self.num_parallel_calls, self._run.min_parallelism if is_tuned else 1
        )
        is_quick = self.f.is_pure or self.f.most_rows > 1  # A table's lookup is not pure.
        grain = MOST_ROWS if is_quick and not self.source.has_effects() else 1
        # Threads on NumPy mostly wait for each other, which larger chunks would only lessen.
        timer = time.thread_time if self.f.most_rows > 1 else time.perf_counter
        in_order = self.keeps_order()
        return Pump(self.input, dial, work=self._work, grain=grain, in_order=in_order, timer=timer)


class Prefetch(Pumped):
    """The same elements, of which up to `buffer_size` are made ahead. Stages may share a `dial`."""

    buffer_size: int
    dial: Dial | None = None

    def check(self) -> None:
        require(
            self.buffer_size >= AUTOTUNE,
            f"buffer_size must be at least 0, or AUTOTUNE, but is {self.buffer_size}.",
        )

    def count_elements(self) -> int:
        return self.source.cardinality

    def make_pump(self) -> Pump:
        # A buffer counts chunks. Those of a pipeline without effects may hold many small elements.
        least = MOST_ROWS if self.source.may_read_ahead() else 1
        grain = min(max(self.buffer_size // 4, 1), 1 if self.source.has_effects() else MOST_ROWS)
        depth = AUTOTUNE if self.buffer_size == AUTOTUNE else self.buffer_size // grain
        dial = self.dial or Dial(self._run, depth, buffers=True)
        return Pump(self.input, dial, grain=max(grain, least), depth=depth if self.dial else None)

    def pull(self, wanted: int) -> Chunk | None:
        return super().pull(wanted) if self.buffer_size else self.input.read(wanted)


class Scan(Transformation):
    """A map whose function also takes and gives a state."""

    f: Function
    initial_state: list[Any]
    preserve_cardinality: bool = True

    def count_elements(self) -> int:
        return self.source.cardinality if self.preserve_cardinality else UNKNOWN

    def start(self) -> None:
        super().start()
        self.state = self.initial_state

    def pull(self, wanted: int) -> Chunk | None:
        if (row := self.input.next(wanted)) is None:
            return None
        results = list(self.f([*self.state, *row]))
        self.state, element = results[: len(self.state)], results[len(self.state) :]
        return Chunk.of_row(element)
