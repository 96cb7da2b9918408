"""Shuffling through a buffer, in the order that TensorFlow gives for the same seeds."""

from __future__ import annotations

from typing import Any

import numpy as np

from tailrace_base.errors import OpError
from tailrace_data._engine.chunks import Chunk, Grain
from tailrace_data._engine.randomness import Epochs, words
from tailrace_data._engine.stages import UNKNOWN, Stage, Transformation
from tailrace_data._stages.sources import Range, Rows
from tailrace_formats import dtypes
from tailrace_tensors.extend import require


class Shuffle(Transformation):
    """Each element is drawn from the next `buffer_size`, or from all if that is UNKNOWN.

    Of elements that are in memory anyway, only the numbers go through the buffer.
    """

    buffer_size: int
    seed: int = 0
    seed2: int = 0
    reshuffle_each_iteration: bool = True

    def check(self) -> None:
        require(
            self.buffer_size > 0 or self.buffer_size == UNKNOWN,
            f"buffer_size must be positive or UNKNOWN_CARDINALITY, but is {self.buffer_size}.",
        )
        self._epochs = Epochs(self.seed, self.seed2, self.reshuffle_each_iteration)
        self._size = self.buffer_size if self.buffer_size > 0 else 2**62
        self._table = self.source.chunk if isinstance(self.source, Rows) else None

    def count_elements(self) -> int:
        return self.source.cardinality

    def may_read_ahead(self) -> bool:
        """Reading into one more pass would take the seeds that the next iterator is to get."""
        is_seeded = self.reshuffle_each_iteration and (self.seed or self.seed2)
        return super().may_read_ahead() and not is_seeded

    def inner(self, origin: Any) -> Stage:
        if self._table is None:
            return self.source
        return Range(start_at=0, stop=self._table.count, step=1, output_types=(dtypes.int64,))

    def start(self) -> None:
        super().start()
        self.seeds, self.epoch = self._epochs.next()
        self.buffer: list[Any] = []
        self.front = self.drawn = 0  # The buffer is spent up to `front`.
        self._grain = Grain()

    def resume(self) -> None:
        self._epochs.restore(self.epoch)

    def _fill(self, count: int) -> OpError | None:
        try:
            while (lack := count - len(self.buffer) + self.front) > 0:
                if self._table is not None and (chunk := self.input.read(lack)):
                    self.buffer += chunk.columns[0].tolist()
                elif chunk := self.input.read_some(self._grain, lack):
                    self.buffer += chunk.own_rows()
                else:
                    break
        except OpError as error:
            return error
        return None

    def pull(self, wanted: int) -> Chunk | None:
        error = self._fill(self._size + wanted - 1)
        buffer, front = self.buffer, self.front
        there = len(buffer) - front
        self.hold([error] if error else ())
        if (count := min(wanted, there - self._size + 1 if error else there)) <= 0:
            return None
        sizes = np.minimum(np.arange(there, there - count, -1), self._size)
        places = words(self.seeds, self.drawn, count) % sizes + np.arange(front, front + count)
        drawn = []
        for first, place in enumerate(places.tolist(), front):
            drawn.append(buffer[place])
            buffer[place] = buffer[first]
        buffer[front : front + count] = [None] * count
        self.drawn, self.front = self.drawn + count, front + count
        if self.front > there:
            del buffer[: self.front]
            self.front = 0
        return Chunk.of_rows(drawn) if self._table is None else self._table.picked(np.array(drawn))
