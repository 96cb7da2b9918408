"""Consecutive elements, kept by component so that one call can work on them all.

An element, or *row*, is a flat tuple of values as kernels take them. A *column* has one component
of each row: an array with the rows along its first axis, or else a list. Variants always come in
lists, since a scalar one is a bare value and not an array.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from tailrace_base.errors import InvalidArgumentError
from tailrace_formats import DType, dtypes

Row: TypeAlias = Sequence[Any]
Column: TypeAlias = Any
MOST_ROWS, _CHUNK_SECONDS, _CHUNK_BYTES = 1024, 0.001, 2**18  # Of a chunk that is read ahead.


class Chunk:
    """One or more rows. Neither it nor its columns are ever changed."""

    __slots__ = ("columns", "count")

    def __init__(self, columns: Sequence[Column], count: int) -> None:
        self.columns, self.count = columns, count

    @classmethod
    def of_row(cls, row: Row) -> Chunk:
        """A chunk of one."""
        return cls([[value] for value in row], 1)

    @classmethod
    def of_rows(cls, rows: Sequence[Row]) -> Chunk:
        """These rows, in lists."""
        return cls(list(map(list, zip(*rows))), len(rows))

    @classmethod
    def of_tensors(cls, tensors: Row, types: Sequence[DType]) -> Chunk:
        """The slices of some tensors along their first axis. There may be none."""
        sizes = [np.shape(tensor)[:1] for tensor in tensors]
        if () in sizes or len(set(sizes)) > 1:
            raise InvalidArgumentError(
                "To be split into elements, tensors need a first axis of one size, but they have "
                f"the shapes {[list(np.shape(tensor)) for tensor in tensors]}."
            )
        columns = [
            np.asarray(x) if dtype.is_numpy_compatible else list(x)
            for x, dtype in zip(tensors, types)
        ]
        return cls(columns, sizes[0][0])

    @classmethod
    def joined(cls, chunks: Sequence[Chunk]) -> Chunk:
        """The rows of some chunks, in order."""
        if len(chunks) == 1:
            return chunks[0]
        columns = [_joined(parts) for parts in zip(*[chunk.columns for chunk in chunks])]
        return cls(columns, sum([chunk.count for chunk in chunks]))

    def row(self, index: int) -> list[Any]:
        """One row."""
        return [c[index] if type(c) is list else c[index, ...] for c in self.columns]

    def rows(self) -> Iterable[Row]:
        """Each row."""
        return zip(*map(values_of, self.columns))

    def own_rows(self) -> Iterable[Row]:
        """Each row, for keeping: none of them holds a larger array in memory."""
        return zip(*[map(_owned, values_of(column)) for column in self.columns])

    def owned(self) -> Chunk:
        """The same rows, for keeping: they hold no larger array in memory."""
        columns = [list(map(_owned, c)) if type(c) is list else _owned(c) for c in self.columns]
        return Chunk(columns, self.count)

    def part(self, start: int, stop: int, step: int = 1) -> Chunk:
        """A range of the rows."""
        count = len(range(self.count)[start:stop:step])
        if count == self.count:
            return self
        return Chunk([column[start:stop:step] for column in self.columns], count)

    def picked(self, indices: np.ndarray) -> Chunk:
        """The rows with these numbers."""
        columns = [
            [c[i] for i in indices.tolist()] if type(c) is list else c.take(indices, 0)
            for c in self.columns
        ]
        return Chunk(columns, len(indices))

    @property
    def nbytes(self) -> int:
        """An estimate of its size, from the first row."""
        return self.count * sum(map(_size, self.row(0)))


def values_of(column: Column) -> list[Any]:
    """A column as a list."""
    if type(column) is list:
        return column
    return list(column) if column.ndim > 1 else [column[i, ...] for i in range(len(column))]


def _owned(value: Any) -> Any:
    is_part = type(value) is np.ndarray and getattr(value.base, "nbytes", 0) > value.nbytes
    return value.copy() if is_part else value


def _joined(parts: Sequence[Column]) -> Column:
    if list not in map(type, parts) and len({part.shape[1:] for part in parts}) == 1:
        return np.concatenate(parts)
    return [value for part in parts for value in values_of(part)]


def _size(value: Any) -> int:
    if isinstance(value, np.ndarray) and value.dtype.hasobject and value.size:
        return value.size * _size(value.flat[0])
    return getattr(getattr(value, "values", value), "nbytes", None) or sys.getsizeof(value)


def stacked(column: Column, dtype: DType, position: int = 0) -> np.ndarray:
    """A column as one tensor. `position` is the component's, for the error if shapes differ."""
    if type(column) is not list:
        return column
    shapes = [x.shape if dtype.is_numpy_compatible else _variant_shape(x) for x in column]
    if shapes.count(shapes[0]) < len(shapes):
        index = next(index for index, shape in enumerate(shapes) if shape != shapes[0])
        raise InvalidArgumentError(
            f"Cannot batch tensors with different shapes in component {position}: the first "
            f"has shape {list(shapes[0])}, and element {index} has {list(shapes[index])}. Use "
            "padded_batch or ragged_batch."
        )
    if dtype is dtypes.string:
        return np.array(column if shapes[0] else [x.item() for x in column], object)
    if dtype.is_numpy_compatible:
        return np.array(column, dtype.np)
    return np.stack(column) if shapes[0] else np.fromiter(column, object, len(column))


def _variant_shape(value: Any) -> tuple[int, ...]:
    return value.shape if type(value) is np.ndarray else ()


class Grain:
    """How many elements to ask for: as many as stay quick and small, up to `most`."""

    def __init__(self, most: int = MOST_ROWS) -> None:
        self.size, self._most = 1, min(most, MOST_ROWS)
        self._half_took = math.inf

    def took(self, seconds: float, chunk: Chunk) -> None:
        """A read has given this."""
        # A function of many ops is slow for any chunk, and hardly slower for a larger one.
        is_quick = seconds < max(_CHUNK_SECONDS, 1.5 * self._half_took)
        if seconds > 4 * _CHUNK_SECONDS:
            self.size = max(self.size // 2, 1)
        elif is_quick and chunk.count == self.size < self._most and chunk.nbytes < _CHUNK_BYTES:
            self._half_took = seconds if self.size > 1 else math.inf
            self.size = min(self.size * 2, self._most)
