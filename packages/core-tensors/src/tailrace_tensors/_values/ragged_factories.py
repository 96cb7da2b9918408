"""The ways to make a `RaggedTensor`, which inherits them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from tailrace_base import errors
from tailrace_formats import DType, dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import ensure
from tailrace_tensors._core.shapes import (
    axis_count,
    dimension,
    inner_shape,
    joined,
    span,
)
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.partitions import RowPartition, count_to
from tailrace_tensors._values.sparse import SparseTensor
from tailrace_tensors._values.specs import CompositeTensor
from tailrace_tensors._values.tensors import convert_to_tensor


def as_values(value: Any) -> Any:
    """A ragged tensor as it is, and anything else as a dense tensor."""
    return value if isinstance(value, Partitioned) else convert_to_tensor(value)


def row_count(value: Any) -> Any:
    """The size of a dense or ragged tensor's first axis: an int if it is known."""
    if isinstance(value, Partitioned):
        return dimension(value._row_partition.row_splits(), 0) - 1
    if value.shape.rank == 0:
        raise errors.InvalidArgumentError("A scalar has no rows: rank 1 or more is needed.")
    return dimension(value, 0)


def _hint(values: Any) -> DType | None:
    return values._row_partition.dtype if isinstance(values, Partitioned) else None


class Partitioned(CompositeTensor):
    """Values, dense or ragged, under a row partition."""

    def __init__(self, values: Any, row_partition: RowPartition, internal: bool = False) -> None:
        if not internal:
            raise ValueError("Make a RaggedTensor with a from_ method or with ragged.constant.")
        self._values, self._row_partition = values, row_partition

    @classmethod
    def _cut(cls, values: Any, partition: RowPartition, validate: bool = False) -> Self:
        values = as_values(values)
        if _hint(values) not in (None, partition.dtype):
            raise ValueError(
                f"The row splits are {partition.dtype.name}, but those of the values are "
                f"{values.row_splits.dtype.name}: use with_row_splits_dtype."
            )
        if validate:
            covered, count = partition.nvals(), as_type(row_count(values), partition.dtype)
            ensure(ops.Equal(covered, count), f"The rows hold {covered} values, but got {count}.")
        return cls(values, partition, internal=True)

    @classmethod
    def from_row_splits(
        cls, values: Any, row_splits: Any, name: str | None = None, validate: bool = True
    ) -> Self:
        """Cut `values` into rows at these positions, which run from 0 to the number of values."""
        rows = RowPartition.from_row_splits(row_splits, validate, None, _hint(values))
        return cls._cut(values, rows, validate)

    @classmethod
    def from_row_lengths(
        cls, values: Any, row_lengths: Any, name: str | None = None, validate: bool = True
    ) -> Self:
        """Cut `values` into rows of these lengths."""
        rows = RowPartition.from_row_lengths(row_lengths, validate, None, _hint(values))
        return cls._cut(values, rows, validate)

    @classmethod
    def from_row_starts(
        cls, values: Any, row_starts: Any, name: str | None = None, validate: bool = True
    ) -> Self:
        """Cut `values` into rows that start at these positions."""
        count = row_count(values := as_values(values))
        rows = RowPartition.from_row_starts(row_starts, count, validate, None, _hint(values))
        return cls._cut(values, rows)

    @classmethod
    def from_row_limits(
        cls, values: Any, row_limits: Any, name: str | None = None, validate: bool = True
    ) -> Self:
        """Cut `values` into rows that end at these positions."""
        rows = RowPartition.from_row_limits(row_limits, validate, None, _hint(values))
        return cls._cut(values, rows, validate)

    @classmethod
    def from_value_rowids(
        cls,
        values: Any,
        value_rowids: Any,
        nrows: Any = None,
        name: str | None = None,
        validate: bool = True,
    ) -> Self:
        """Put each value in the row of that number. The numbers must be sorted."""
        rows = RowPartition.from_value_rowids(value_rowids, nrows, validate, None, _hint(values))
        return cls._cut(values, rows, validate)

    @classmethod
    def from_uniform_row_length(
        cls,
        values: Any,
        uniform_row_length: Any,
        nrows: Any = None,
        validate: bool = True,
        name: str | None = None,
    ) -> Self:
        """Cut `values` into rows of one length, which the static shape then shows."""
        count = row_count(values := as_values(values))
        rows = RowPartition.from_uniform_row_length(
            uniform_row_length, count, nrows, validate, None, _hint(values)
        )
        return cls._cut(values, rows, validate)

    @classmethod
    def from_nested_row_splits(
        cls,
        flat_values: Any,
        nested_row_splits: Sequence[Any],
        name: str | None = None,
        validate: bool = True,
    ) -> Any:
        """Cut `flat_values` once for each of the splits, the last first."""
        for splits in reversed(nested_row_splits):
            flat_values = cls.from_row_splits(flat_values, splits, validate=validate)
        return flat_values

    @classmethod
    def from_nested_row_lengths(
        cls,
        flat_values: Any,
        nested_row_lengths: Sequence[Any],
        name: str | None = None,
        validate: bool = True,
    ) -> Any:
        """Cut `flat_values` once for each vector of lengths, the last first."""
        for lengths in reversed(nested_row_lengths):
            flat_values = cls.from_row_lengths(flat_values, lengths, validate=validate)
        return flat_values

    @classmethod
    def from_nested_value_rowids(
        cls,
        flat_values: Any,
        nested_value_rowids: Sequence[Any],
        nested_nrows: Sequence[Any] | None = None,
        name: str | None = None,
        validate: bool = True,
    ) -> Any:
        """Cut `flat_values` once for each vector of row numbers, the last first."""
        counts = [None] * len(nested_value_rowids) if nested_nrows is None else nested_nrows
        for ids, count in reversed(list(zip(nested_value_rowids, counts, strict=True))):
            flat_values = cls.from_value_rowids(flat_values, ids, count, validate=validate)
        return flat_values

    @classmethod
    def from_tensor(
        cls,
        tensor: Any,
        lengths: Any = None,
        padding: Any = None,
        ragged_rank: int = 1,
        name: str | None = None,
        row_splits_dtype: Any = dtypes.int64,
    ) -> Self:
        """A dense tensor's rows: whole, cut to `lengths`, or without their trailing `padding`."""
        tensor, dtype = convert_to_tensor(tensor), dtypes.as_dtype(row_splits_dtype)
        if lengths is not None and padding is not None:
            raise ValueError("Give lengths or padding, not both.")
        if ragged_rank < 1 or tensor.ndim in range(ragged_rank + 1):
            raise ValueError(f"A tensor of shape {tensor.shape} has no ragged_rank {ragged_rank}.")
        if isinstance(lengths, (list, tuple)) and lengths and convert_to_tensor(lengths[0]).ndim:
            if ragged_rank not in (1, len(lengths)):
                raise ValueError(
                    f"ragged_rank must be {len(lengths)}, as there are that many lengths."
                )
            outer = cls.from_tensor(tensor, lengths[0], row_splits_dtype=dtype)
            if len(lengths) == 1:
                return outer
            inner = cls.from_tensor(outer._values, lengths[1:], row_splits_dtype=dtype)
            return cls._cut(inner, outer._row_partition)
        height, width = dimension(tensor, 0), dimension(tensor, 1)
        values = ops.Reshape(tensor, joined([height * width], inner_shape(tensor, 2)))
        if ragged_rank > 1:
            values = cls.from_tensor(values, lengths, padding, ragged_rank - 1, None, dtype)
        if ragged_rank > 1 or (lengths is None and padding is None):
            return cls.from_uniform_row_length(values, as_type(width, dtype), height, False)
        columns = count_to(width, dtype)
        if padding is not None:
            differs = ops.NotEqual(tensor, convert_to_tensor(padding, tensor.dtype))
            is_kept = ops.Any(differs, joined(span(2, axis_count(tensor))))
            lengths = ops.Max(as_type(is_kept, dtype) * (columns + 1), 1)
        lengths = ops.Minimum(ops.Maximum(as_type(lengths, dtype), 0), as_type(width, dtype))
        if not lengths.shape.is_compatible_with(tensor.shape[:1]):
            raise ValueError(f"lengths must have one item for each of the {height} rows.")
        kept = ops.GatherNd(tensor, ops.Where(columns < ops.ExpandDims(lengths, 1)))
        return cls.from_row_lengths(kept, lengths, validate=False)

    @classmethod
    def from_sparse(
        cls, st_input: Any, name: str | None = None, row_splits_dtype: Any = dtypes.int64
    ) -> Self:
        """The rows of a sparse matrix whose values fill each row from the left."""
        if not isinstance(st_input, SparseTensor):
            raise TypeError(f"st_input must be a SparseTensor, but is {type(st_input).__name__}.")
        if st_input.shape.rank not in (2, None):
            raise ValueError(f"st_input must have rank 2, but has the shape {st_input.shape}.")
        rows, columns = ops.Unpack(as_type(st_input.indices, row_splits_dtype), num=2, axis=1)
        ragged = cls.from_value_rowids(st_input.values, rows, st_input.dense_shape[0])
        is_packed = ops.Equal(columns, ragged._row_partition.offsets_in_rows())
        ensure(is_packed, "The sparse values must fill each row from the left, without gaps.")
        return ragged
