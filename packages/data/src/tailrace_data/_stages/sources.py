"""Datasets of tensors, numbers, and what functions give."""

from __future__ import annotations

from typing import Any

import numpy as np

from tailrace_base.errors import NotFoundError, OutOfRangeError
from tailrace_data._engine.chunks import MOST_ROWS, Chunk
from tailrace_data._engine.functions import Function
from tailrace_data._engine.randomness import Epochs, words
from tailrace_data._engine.stages import INFINITE, Stage
from tailrace_filesystems import gfile
from tailrace_formats import DType, Shape, dtypes
from tailrace_tensors.extend import require, to_host


class Rows(Stage):
    """Elements that are in memory. A window is one of these."""

    chunk: Chunk

    def count_elements(self) -> int:
        return self.chunk.count

    def start(self) -> None:
        self.position = 0

    def pull(self, wanted: int) -> Chunk | None:
        start, self.position = self.position, min(self.position + wanted, self.chunk.count)
        return self.chunk.part(start, self.position) if start < self.position else None


def single(components: list[Any], Toutput_types: tuple[DType, ...]) -> Stage:
    """One element."""
    return Rows(chunk=Chunk.of_row(list(map(to_host, components))), output_types=Toutput_types)


def slices(
    components: list[Any], Toutput_types: tuple[DType, ...], output_shapes: tuple[Shape, ...]
) -> Stage:
    """The slices of tensors along their first axis."""
    chunk = Chunk.of_tensors(components, Toutput_types)
    return Rows(chunk=chunk, output_types=Toutput_types, output_shapes=output_shapes)


def listed(tensors: list[Any], output_types: tuple[DType, ...]) -> Stage:
    """Elements that are given one after another."""
    width = len(output_types)
    require(len(tensors) % width == 0, f"{len(tensors)} tensors are no elements of {width} each.")
    columns = [list(map(to_host, tensors[start::width])) for start in range(width)]
    return Rows(chunk=Chunk(columns, len(tensors) // width), output_types=output_types)


def matching_files(patterns: list[bytes]) -> Stage:
    """The names that match some patterns."""
    if not (names := [name.encode() for pattern in patterns for name in gfile.glob(pattern)]):
        raise NotFoundError(f"No file matches {patterns!r:.200}.")
    return Rows(chunk=Chunk([np.array(names, object)], len(names)), output_types=(dtypes.string,))


class Range(Stage):
    """As Python's, except that a stop at the limit of int64 means none."""

    start_at: int
    stop: int
    step: int

    def check(self) -> None:
        require(self.step, "step must not be 0.")
        self._count = max(-((self.start_at - self.stop) // self.step), 0)

    def count_elements(self) -> int:
        is_endless = self.stop == (2**63 - 1 if self.step > 0 else -(2**63))
        return INFINITE if is_endless else min(self._count, 2**63 - 1)

    def start(self) -> None:
        self.position = 0

    def pull(self, wanted: int) -> Chunk | None:
        if not (count := min(max(wanted, 64), 64 * MOST_ROWS, self._count - self.position)):
            return None
        numbers = np.arange(count) * self.step + (self.start_at + self.position * self.step)
        self.position += count
        return Chunk([numbers.astype(self.output_types[0].np, copy=False)], count)


class Random(Stage):
    """Endless 32-bit words."""

    seed: int
    seed2: int
    rerandomize_each_iteration: bool = False

    def check(self) -> None:
        self._epochs = Epochs(self.seed, self.seed2, self.rerandomize_each_iteration)

    def count_elements(self) -> int:
        return INFINITE

    def start(self) -> None:
        self.seeds, self.epoch = self._epochs.next()
        self.position = 0

    def resume(self) -> None:
        self._epochs.restore(self.epoch)

    def pull(self, wanted: int) -> Chunk:
        count = min(max(wanted, 64), MOST_ROWS)
        self.position += count
        return Chunk([words(self.seeds, self.position - count, count)], count)


class Generator(Stage):
    """What `next_func` gives for the result of `init_func`, until it raises OutOfRangeError."""

    init_func: Function
    next_func: Function
    finalize_func: Function
    is_pure = False

    def start(self) -> None:
        self.state: Any = None

    def pull(self, wanted: int) -> Chunk | None:
        if self.state is None:
            self.state = self.init_func([])
        try:
            return Chunk.of_row(self.next_func(self.state))
        except OutOfRangeError:
            self.finalize_func(self.state)
            self.state = None
            return None
