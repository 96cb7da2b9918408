"""How to parse each feature of an `Example`: the values of a `features` dict."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from tailrace_formats import DType, dtypes

__all__ = [
    "FixedLenFeature",
    "FixedLenSequenceFeature",
    "RaggedFeature",
    "SparseFeature",
    "VarLenFeature",
]


class FixedLenFeature(NamedTuple):
    """A dense tensor of this shape. An example must have it, unless there is a default."""

    shape: Any
    dtype: Any
    default_value: Any = None


class FixedLenSequenceFeature(NamedTuple):
    """Any number of steps of this shape, padded with the default to the longest in the batch."""

    shape: Any
    dtype: Any
    allow_missing: bool = False
    default_value: Any = None


class VarLenFeature(NamedTuple):
    """Any number of values, as a `SparseTensor`."""

    dtype: Any


class SparseFeature(NamedTuple):
    """A `SparseTensor` whose indices and values are features of their own."""

    index_key: Any
    value_key: str
    dtype: Any
    size: Any
    already_sorted: bool = False


class _RaggedFields(NamedTuple):
    dtype: DType
    value_key: str | None
    partitions: tuple[Any, ...]
    row_splits_dtype: DType
    validate: bool


class RaggedFeature(_RaggedFields):
    """Any number of values, as a `RaggedTensor`. Each partition adds an axis, outermost first."""

    class RowSplits(NamedTuple):
        """The feature `key` has where each row starts, and where the last ends."""

        key: str

    class RowLengths(NamedTuple):
        """The feature `key` has each row's length."""

        key: str

    class RowStarts(NamedTuple):
        """The feature `key` has where each row starts."""

        key: str

    class RowLimits(NamedTuple):
        """The feature `key` has where each row ends."""

        key: str

    class ValueRowIds(NamedTuple):
        """The feature `key` has each value's row."""

        key: str

    class UniformRowLength(NamedTuple):
        """Every row has this length."""

        length: int

    def __new__(
        cls,
        dtype: Any,
        value_key: str | None = None,
        partitions: Sequence[Any] = (),
        row_splits_dtype: Any = dtypes.int32,
        validate: bool = False,
    ) -> Self:
        dtype, row_splits_dtype = dtypes.as_dtype(dtype), dtypes.as_dtype(row_splits_dtype)
        if dtype not in (dtypes.float32, dtypes.int64, dtypes.string):
            raise ValueError(f"dtype must be float32, int64 or string, but is {dtype.name}.")
        if row_splits_dtype not in (dtypes.int32, dtypes.int64):
            raise ValueError(f"row_splits_dtype must be int32 or int64, not {row_splits_dtype!r}.")
        if not all(
            type(item) is vars(RaggedFeature).get(type(item).__name__) for item in partitions
        ):
            raise TypeError(f"partitions must be like RaggedFeature.RowSplits, not {partitions!r}.")
        return super().__new__(cls, dtype, value_key, tuple(partitions), row_splits_dtype, validate)
