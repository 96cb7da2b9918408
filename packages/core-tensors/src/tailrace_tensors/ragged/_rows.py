"""The few moves that ragged functions are made of. Each takes dense tensors too."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from tailrace_formats import DType, dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import dimensions, positive_axis, shaped
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.partitions import RowPartition
from tailrace_tensors._values.ragged import RaggedTensor
from tailrace_tensors._values.ragged_factories import as_values, row_count
from tailrace_tensors._values.tensors import convert_to_tensor


def is_ragged(value: Any) -> bool:
    """Whether this is a ragged tensor."""
    return isinstance(value, RaggedTensor)


def rank_of(x: Any) -> int:
    """The number of axes."""
    return len(x.shape)


def ragged_rank_of(x: Any) -> int:
    """The number of ragged dimensions, which is 0 for a dense tensor."""
    return x.ragged_rank if is_ragged(x) else 0


def splits_dtype(*values: Any) -> DType:
    """int32 if there are ragged tensors and all have int32 splits, and otherwise int64."""
    types = {x.row_splits.dtype for x in values if is_ragged(x)}
    return types.pop() if len(types) == 1 else dtypes.int64


def operands(values: Sequence[Any]) -> list[Any]:
    """Dense or ragged tensors. Plain values take the dtype of the first that has one."""
    hint = next((x.dtype for x in values if isinstance(getattr(x, "dtype", None), DType)), None)
    return [x if is_ragged(x) else convert_to_tensor(x, dtype_hint=hint) for x in values]


def deepen(x: Any, ragged_rank: int = 1, dtype: DType = dtypes.int64) -> Any:
    """`x` with at least this many partitions, made from its leading dense axes if need be."""
    if ragged_rank_of(x) >= ragged_rank:
        return x
    if is_ragged(x):
        return x.with_values(deepen(x.values, ragged_rank - 1, x.row_splits.dtype))
    return RaggedTensor.from_tensor(x, ragged_rank=ragged_rank, row_splits_dtype=dtype)


def align(values: Sequence[Any], least: int = 1) -> list[Any]:
    """Ragged tensors with the same number of partitions, of one integer type."""
    dtype, depth = splits_dtype(*values), max(least, *map(ragged_rank_of, values))
    return [deepen(x, depth, dtype).with_row_splits_dtype(dtype) for x in values]


def cut(values: Any, *partitions: RowPartition) -> Any:
    """`values` under these partitions, the outermost first. Nothing is checked."""
    for rows in reversed(partitions):
        dtype = values.row_splits.dtype if is_ragged(values) else rows.dtype
        values = RaggedTensor._cut(values, rows.with_dtype(dtype))
    return values


def cut_lengths(values: Any, lengths: Any) -> Any:
    """`values` in rows of these lengths."""
    return cut(values, RowPartition.from_row_lengths(lengths, validate=False))


def cut_evenly(values: Any, sizes: Sequence[Any]) -> Any:
    """The ragged tensor `values`, with its first axis reshaped to `sizes`."""
    if len(sizes) < 2:
        return values
    count = math.prod(sizes[:-1])
    length = as_type(sizes[-1], splits_dtype(values))
    rows = RaggedTensor.from_uniform_row_length(values, length, count, validate=False)
    return cut_evenly(rows, sizes[:-1])


def ranges(starts: Any, limits: Any, step: Any = 1) -> Any:
    """A ragged matrix of integers, with one range in each row."""
    splits, values = ops.RaggedRange(starts, limits, step)
    return cut(values, RowPartition(splits))


def repeats(lengths: Any) -> Any:
    """Each index, as many times as `lengths` says."""
    return RowPartition.from_row_lengths(lengths, validate=False).value_rowids()


def take(x: Any, indices: Any) -> Any:
    """The rows of `x` at `indices`, which may have any shape and be ragged."""
    if is_ragged(indices):
        return indices.with_flat_values(take(x, indices.flat_values))
    if not is_ragged(x):
        return ops.GatherV2(x, indices, 0)
    indices = convert_to_tensor(indices)
    splits, values = ops.RaggedGather(
        x.nested_row_splits,
        x.flat_values,
        indices,
        OUTPUT_RAGGED_RANK=x.ragged_rank + rank_of(indices) - 1,
    )
    if rank_of(indices) and (count := indices.shape[0]) is not None:
        shaped(splits[0], [count + 1])
    lengths = [None] * len(splits) + [p.uniform_row_length() for p in x._partitions]
    pairs = zip(splits, lengths[len(lengths) - len(splits) :])
    return cut(values, *(RowPartition(s, uniform_row_length=length) for s, length in pairs))


def expand_dims(input: Any, axis: Any, name: str | None = None) -> Any:
    """`input` with a new axis of size 1."""
    x = as_values(input)
    axis = positive_axis(axis, rank_of(x) + 1)
    if not is_ragged(x):
        return ops.ExpandDims(x, axis)
    if axis > 1:
        return x.with_values(expand_dims(x.values, axis - 1))
    return cut_evenly(x, [row_count(x), 1] if axis else [1, row_count(x)])


def flatten_outer(x: Any, kept: int = 0) -> tuple[Any, list[Any]]:
    """A dense tensor with all but its last `kept` axes made one, and the sizes that those had."""
    sizes = dimensions(x)
    outer = sizes[: len(sizes) - kept]
    return ops.Reshape(x, [math.prod(outer), *sizes[len(outer) :]]), outer
