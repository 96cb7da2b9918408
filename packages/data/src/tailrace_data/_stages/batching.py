"""Datasets that stack elements, and take them apart again."""

from __future__ import annotations

from typing import Any

import numpy as np

from tailrace_base.errors import DataLossError, InvalidArgumentError
from tailrace_data._engine.chunks import Chunk, Column, Row, stacked, values_of
from tailrace_data._engine.functions import Function
from tailrace_data._engine.stages import UNKNOWN, Stage, Transformation, derived, each
from tailrace_data._stages.mapping import ParallelMap
from tailrace_formats import DType, Shape, dtypes
from tailrace_tensors import extend
from tailrace_tensors.extend import require


class Batch(Transformation):
    """Runs of elements, stacked. As in TensorFlow, an error takes the unfinished batch with it."""

    batch_size: int
    drop_remainder: bool = False

    def check(self) -> None:
        require(self.batch_size > 0, f"batch_size must be positive, but is {self.batch_size}.")

    def count_elements(self) -> int:
        spare = 0 if self.drop_remainder else self.batch_size - 1
        return derived(self.source.cardinality, lambda n: (n + spare) // self.batch_size)

    def stack(self, columns: list[Column]) -> Row:
        """One batch."""
        return [stacked(c, t, i) for i, (c, t) in enumerate(zip(columns, self.output_types))]

    def _whole(self, chunk: Chunk) -> Chunk | None:
        """All the batches at once, if that only takes a change of shape."""
        if type(self) is not Batch or list in map(type, chunk.columns):
            return None
        count = chunk.count // self.batch_size
        return Chunk(
            [c.reshape(count, self.batch_size, *c.shape[1:]) for c in chunk.columns], count
        )

    def pull(self, wanted: int) -> Chunk | None:
        size = self.batch_size
        batches = wanted if self.may_read_ahead() and not self.may_stall() else 1
        chunk, error = self.input.gather(size * batches)
        if chunk:
            done = chunk.count - chunk.count % size
            if whole := done and self._whole(chunk.part(0, done)):
                self.held.append(whole)
            stop = done if error or self.drop_remainder else chunk.count
            starts = range(done if whole else 0, stop, size)
            self.hold(each(self.stack, (chunk.part(i, i + size).columns for i in starts)))  # type: ignore[arg-type]
        self.hold([error] if error else ())
        return None


def map_and_batch(
    source: Stage,
    f: Function,
    batch_size: int,
    num_parallel_calls: int,
    drop_remainder: bool,
    output_types: tuple[DType, ...],
) -> Stage:
    """The two stages that TensorFlow has one op for."""
    types: Any = {"output_types": output_types}
    mapped = ParallelMap(source=source, f=f, num_parallel_calls=num_parallel_calls, **types)
    return Batch(source=mapped, batch_size=batch_size, drop_remainder=drop_remainder, **types)


class PaddedBatch(Batch):
    """Batches whose elements are padded to a shape, where -1 stands for the largest."""

    padded_shapes: list[Any]
    padding_values: list[Any]

    def check(self) -> None:
        super().check()
        counts = {len(x) for x in (self.padded_shapes, self.padding_values, self.output_types)}
        require(len(counts) == 1, "each component needs a padded shape and a padding value.")
        require(all(x.ndim == 1 for x in self.padded_shapes), "padded shapes must be vectors.")
        require(all(x.ndim == 0 for x in self.padding_values), "padding values must be scalars.")

    def stack(self, columns: list[Column]) -> Row:
        parts = zip(map(values_of, columns), self.padded_shapes, self.padding_values)
        return [_padded(position, *part) for position, part in enumerate(parts)]


def _largest(position: int, values: list[Any], limits: Any) -> Any:
    """The shape that the values are padded to."""
    if wrong := [x.shape for x in values if x.ndim != len(limits)]:
        raise InvalidArgumentError(
            f"Component {position} must have rank {len(limits)} to be padded, but an element has "
            f"shape {list(wrong[0])}."
        )
    largest = np.array([x.shape for x in values], np.int64).max(0)
    if ((limits >= 0) & (largest > limits)).any():
        raise DataLossError(
            f"Component {position} cannot be padded to {limits.tolist()}, since its elements reach "
            f"{largest.tolist()}."
        )
    return np.maximum(limits, largest)


def _padded(position: int, values: list[Any], limits: Any, padding: Any) -> Any:
    batch = np.full([len(values), *_largest(position, values, limits)], padding, padding.dtype)
    for index, x in enumerate(values):
        place: Any = index, *map(slice, x.shape), ...
        batch[place] = x
    return batch


class SparseBatch(Batch):
    """Batches as sparse tensors, with rows of the shape `row_shape`."""

    row_shape: Any

    def check(self) -> None:
        super().check()
        require(len(self.source.output_types) == 1, "an element must be one tensor.")
        require(
            self.row_shape.ndim == 1 and (self.row_shape >= -1).all(),
            f"row_shape must be a vector of sizes or -1, but is {self.row_shape.tolist()}.",
        )

    def pull(self, wanted: int) -> Chunk | None:
        values: list[Any] = []
        while len(values) < self.batch_size and (row := self.input.next(self.batch_size)):
            _largest(0, list(row), self.row_shape)
            values += row
        return Chunk.of_row(self.stack([values])) if values else None

    def stack(self, columns: list[Column]) -> Row:
        values, limits = columns[0], self.row_shape
        shape = _largest(0, values, limits)
        places = [np.argwhere(np.ones((1, *x.shape), bool)) for x in values]
        for row, indices in enumerate(places):
            indices[:, 0] = row
        parts = [
            extend.Boxed(np.concatenate(places), dtypes.int64),
            extend.Boxed(np.concatenate(values, None), self.source.output_types[0]),
            extend.Boxed(np.array([len(values), *shape]), dtypes.int64),
        ]
        return [np.fromiter(parts, object, 3)]


class Unbatch(Transformation):
    """The slices of each element along its first axis."""

    def count_elements(self) -> int:
        sizes = [shape[0] for shape in self.source.output_shapes if shape and shape[0] is not None]
        return derived(self.source.cardinality, lambda n: n * sizes[0] if sizes else UNKNOWN)

    def pull(self, wanted: int) -> Chunk | None:
        while (row := self.input.next()) is not None:
            if (chunk := Chunk.of_tensors(row, self.output_types)).count:
                return chunk
        return None


class Rebatch(Transformation):
    """Batches of other sizes, which are taken from `batch_sizes` in a cycle."""

    batch_sizes: Any
    drop_remainder: bool

    def check(self) -> None:
        self._sizes = self.batch_sizes.ravel().tolist()
        require(
            self.batch_sizes.ndim < 2 and any(self._sizes) and min(self._sizes) >= 0,
            f"batch_size must be a positive number or a vector of sizes, but is {self._sizes}.",
        )

    def inner(self, origin: Any) -> Stage:
        return Unbatch(source=self.source, output_types=self.output_types)

    def start(self) -> None:
        super().start()
        self.turn = 0

    def pull(self, wanted: int) -> Chunk | None:
        size, self.turn = self._sizes[self.turn], (self.turn + 1) % len(self._sizes)
        if not size:
            return Chunk.of_row(list(map(_no_rows, self.output_shapes, self.output_types)))
        chunk, error = self.input.gather(size)
        if error:
            raise error
        if not chunk or (self.drop_remainder and chunk.count < size):
            return None
        return Chunk.of_row(list(map(stacked, chunk.columns, self.output_types)))


def _no_rows(shape: Shape, dtype: DType) -> Any:
    sizes = [0, *(size or 0 for size in (shape or ())[1:])]
    return np.empty(sizes, dtype.np if dtype.is_numpy_compatible else object)
