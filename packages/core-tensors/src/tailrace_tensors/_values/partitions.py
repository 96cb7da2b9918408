"""`tf.experimental.RowPartition`: one ragged dimension, as the way in which values fall into rows.

It is always kept as splits. A *uniform* partition also knows that its rows have one length, and
only such a dimension has a static size, can be indexed into, or broadcasts.
"""

from __future__ import annotations

from typing import Any

from tailrace_formats import DType, dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import ensure
from tailrace_tensors._core.shapes import computed, dimension, shaped, static_value
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor


def count_to(limit: Any, dtype: DType) -> Tensor:
    """0, 1, ... up to but not including `limit`."""
    return ops.Range(as_type(0, dtype), as_type(limit, dtype), as_type(1, dtype))


def largest(vector: Tensor) -> Tensor:
    """The largest element, or 0 if that is more."""
    return ops.Maximum(ops.Max(vector, 0), 0)


def _integers(value: Any, name: str, dtype: Any, hint: Any, rank: int = 1) -> Tensor:
    is_typed = hasattr(value, "dtype") and value.dtype in (dtypes.int32, dtypes.int64)
    tensor = convert_to_tensor(value, dtype, None if is_typed else hint or dtypes.int64)
    if tensor.dtype not in (dtypes.int32, dtypes.int64):
        raise ValueError(f"{name} must be int32 or int64, but is {tensor.dtype.name}.")
    if tensor.shape.rank not in (rank, None):
        raise ValueError(f"{name} must have rank {rank}, but has the shape {tensor.shape}.")
    return shaped(tensor, [None] * rank)


def _static_int(value: Any) -> int | None:
    known = None if value is None else static_value(value)
    return None if known is None else int(known)


class RowPartition:
    """A division of values into rows. Make one with a `from_` method."""

    def __init__(
        self,
        row_splits: Tensor,
        row_lengths: Any = None,
        value_rowids: Any = None,
        nrows: Any = None,
        uniform_row_length: Tensor | None = None,
        nvals: Any = None,
        internal: Any = False,
    ) -> None:
        """Only the splits and the uniform length are kept, since the rest follows from them."""
        self._splits, self._uniform = row_splits, uniform_row_length

    @classmethod
    def from_row_splits(
        cls, row_splits: Any, validate: bool = True, dtype: Any = None, dtype_hint: Any = None
    ) -> RowPartition:
        """From where each row starts, and where the last ends."""
        splits = _integers(row_splits, "row_splits", dtype, dtype_hint)
        if splits.shape[0] == 0:
            raise ValueError("row_splits must not be empty: it starts with 0.")
        if validate:
            ensure(ops.Equal(splits[0], 0), "The first row must start at 0.")
            ensure(splits[1:] >= splits[:-1], "A row must not end before it starts.")
        return cls(splits)

    @classmethod
    def from_row_limits(
        cls, row_limits: Any, validate: bool = True, dtype: Any = None, dtype_hint: Any = None
    ) -> RowPartition:
        """From where each row ends."""
        limits = _integers(row_limits, "row_limits", dtype, dtype_hint)
        return cls.from_row_splits(ops.ConcatV2([[0], limits], 0), validate)

    @classmethod
    def from_row_starts(
        cls,
        row_starts: Any,
        nvals: Any,
        validate: bool = True,
        dtype: Any = None,
        dtype_hint: Any = None,
    ) -> RowPartition:
        """From where each row starts, and the number of values."""
        starts = _integers(row_starts, "row_starts", dtype, dtype_hint)
        end = ops.Reshape(as_type(nvals, starts.dtype), [1])
        return cls.from_row_splits(ops.ConcatV2([starts, end], 0), validate)

    @classmethod
    def from_row_lengths(
        cls, row_lengths: Any, validate: bool = True, dtype: Any = None, dtype_hint: Any = None
    ) -> RowPartition:
        """From the length of each row."""
        lengths = _integers(row_lengths, "row_lengths", dtype, dtype_hint)
        return cls.from_row_limits(ops.Cumsum(lengths, 0), validate)

    @classmethod
    def from_value_rowids(
        cls,
        value_rowids: Any,
        nrows: Any = None,
        validate: bool = True,
        dtype: Any = None,
        dtype_hint: Any = None,
    ) -> RowPartition:
        """From the row of each value, in rising order. `nrows` allows empty rows at the end."""
        ids = _integers(value_rowids, "value_rowids", dtype, dtype_hint)
        needed = computed(lambda ids: largest(ids + 1), ids)
        nrows = needed if nrows is None else as_type(nrows, ids.dtype)
        given, least = _static_int(nrows), _static_int(needed)
        if given is not None and given < (least or 0):
            raise ValueError(f"nrows must be at least {least or 0}, but is {given}.")
        if validate:
            ensure(ids[:1] >= 0, "value_rowids must not be negative.")
            ensure(ids[1:] >= ids[:-1], "value_rowids must be sorted.")
        return cls.from_row_lengths(ops.UnsortedSegmentSum(ops.OnesLike(ids), ids, nrows), False)

    @classmethod
    def from_uniform_row_length(
        cls,
        uniform_row_length: Any,
        nvals: Any = None,
        nrows: Any = None,
        validate: bool = True,
        dtype: Any = None,
        dtype_hint: Any = None,
    ) -> RowPartition:
        """From the one length of all rows, and the number of values or of rows."""
        length = _integers(uniform_row_length, "uniform_row_length", dtype, dtype_hint, rank=0)
        if nrows is None and nvals is None:
            raise ValueError("A uniform partition needs nvals or nrows.")
        if validate:
            ensure(length >= 0, "uniform_row_length must not be negative.")
        if nrows is None:
            nrows = as_type(nvals, length.dtype) // ops.Maximum(length, 1)
        partition = cls(count_to(nrows + 1, length.dtype) * length, uniform_row_length=length)
        if validate and nvals is not None:
            given, covered = _static_int(nvals), partition.static_nvals
            if None not in (given, covered) and given != covered:
                raise ValueError(f"{nrows} rows of length {length} cannot hold {given} values.")
        return partition

    @property
    def dtype(self) -> DType:
        """The integer type of the splits."""
        return self._splits.dtype

    def with_dtype(self, dtype: Any) -> RowPartition:
        """The same partition in int32 or int64."""
        if (dtype := dtypes.as_dtype(dtype)) not in (dtypes.int32, dtypes.int64):
            raise ValueError(f"Row splits must be int32 or int64, not {dtype.name}.")
        if dtype is self.dtype:
            return self
        uniform = None if self._uniform is None else as_type(self._uniform, dtype)
        return RowPartition(as_type(self._splits, dtype), uniform_row_length=uniform)

    def row_splits(self) -> Tensor:
        """Where each row starts, and where the last ends."""
        return self._splits

    def row_starts(self) -> Tensor:
        """Where each row starts."""
        return self._splits[:-1]

    def row_limits(self) -> Tensor:
        """Where each row ends."""
        return self._splits[1:]

    def row_lengths(self) -> Tensor:
        """The length of each row."""
        return self._splits[1:] - self._splits[:-1]

    def nrows(self) -> Tensor:
        """The number of rows."""
        return as_type(dimension(self._splits, 0) - 1, self.dtype)

    def nvals(self) -> Tensor:
        """The number of values."""
        return self._splits[-1]

    def value_rowids(self) -> Tensor:
        """The row of each value."""
        rows = count_to(self.nrows(), self.dtype)
        ended = ops.UnsortedSegmentSum(ops.OnesLike(rows), self.row_limits(), self.nvals() + 1)
        return ops.Cumsum(ended, 0)[:-1]

    def offsets_in_rows(self) -> Tensor:
        """The position of each value in its row."""
        zero, one = as_type(0, self.dtype), as_type(1, self.dtype)
        return ops.RaggedRange(zero, self.row_lengths(), one)[1]

    def uniform_row_length(self) -> Tensor | None:
        """The length of every row, if the partition is uniform."""
        return self._uniform

    def is_uniform(self) -> bool:
        """Whether the partition was made from one row length."""
        return self._uniform is not None

    @property
    def static_nrows(self) -> int | None:
        """The number of rows, if it is known without running a graph."""
        size = self._splits.shape[0]
        return None if size is None else size - 1

    @property
    def static_nvals(self) -> int | None:
        """The number of values, if it is known without running a graph."""
        splits = static_value(self._splits)
        return None if splits is None else int(splits[-1])

    @property
    def static_uniform_row_length(self) -> int | None:
        """The uniform row length, if there is one and it is known without running a graph."""
        return _static_int(self._uniform)

    def __repr__(self) -> str:
        if self._uniform is not None:
            return f"tf.RowPartition(nrows={self.nrows()}, uniform_row_length={self._uniform})"
        return f"tf.RowPartition(row_splits={self._splits})"


def ensure_same_rows(first: RowPartition, second: RowPartition) -> None:
    """Raise InvalidArgumentError unless two partitions have the same row lengths."""
    ours, theirs = first.row_splits(), as_type(second.row_splits(), first.dtype)
    if ours is not theirs:
        message = "The ragged tensors must have the same number of rows, of the same lengths."
        ensure(ops.Equal(ops.Size(ours), ops.Size(theirs)), message)
        ensure(ops.Equal(ours, theirs), message)
