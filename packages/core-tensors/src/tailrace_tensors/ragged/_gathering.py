"""Picking from ragged tensors, or with ragged indices and masks."""

from __future__ import annotations

from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import ensure
from tailrace_tensors._core.shapes import positive_axis
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.partitions import RowPartition, ensure_same_rows
from tailrace_tensors._values.ragged import RaggedTensor
from tailrace_tensors._values.ragged_factories import as_values, row_count
from tailrace_tensors.ragged._broadcasting import elementwise
from tailrace_tensors.ragged._rows import (
    cut,
    cut_lengths,
    deepen,
    expand_dims,
    is_ragged,
    rank_of,
    splits_dtype,
    take,
)


def _same_rows(a: Any, b: Any) -> tuple[RaggedTensor, RaggedTensor]:
    dtype = splits_dtype(a, b)
    a, b = deepen(a, 1, dtype), deepen(b, 1, dtype)
    ensure_same_rows(a._row_partition, b._row_partition)
    return a, b


def _in_values(offsets: Any, starts: Any, limits: Any) -> Any:
    """Where offsets within rows fall among the values of all the rows."""
    positions = starts + as_type(offsets, starts.dtype)
    ensure((positions >= starts) & (positions < limits), "An index is outside its ragged row.")
    return positions


def _gather(params: Any, indices: Any, axis: int, batch_dims: int) -> Any:
    if not axis:
        return take(params, indices)
    if not (is_ragged(params) or is_ragged(indices)):
        return ops.GatherV2(params, indices, axis, batch_dims=batch_dims)
    if batch_dims > 1:
        params, indices = _same_rows(params, indices)
        return params.with_values(_gather(params.values, indices.values, axis - 1, batch_dims - 1))
    params = deepen(params, 1, splits_dtype(indices))
    if axis > 1:
        indices = take(indices, params.value_rowids()) if batch_dims else indices
        return params.with_values(_gather(params.values, indices, axis - 1, batch_dims))
    if not batch_dims:
        indices = expand_dims(indices, 0)
    elif not indices.shape[:1].is_compatible_with(params.shape[:1]):
        raise ValueError(f"The batch sizes differ: params {params.shape}, indices {indices.shape}.")
    column = [-1] + [1] * (rank_of(indices) - 1)
    bounds = (ops.Reshape(bound, column) for bound in (params.row_starts(), params.row_limits()))
    return take(params.values, elementwise(_in_values, indices, *bounds))


def gather(
    params: Any,
    indices: Any,
    validate_indices: Any = None,
    axis: Any = None,
    batch_dims: int = 0,
    name: str | None = None,
) -> Any:
    """The slices of `params` at `indices` along an axis."""
    params, indices = as_values(params), as_values(indices)
    batch_dims = batch_dims % rank_of(indices) if batch_dims < 0 else batch_dims
    axis = positive_axis(batch_dims if axis is None else axis, rank_of(params))
    if batch_dims > min(axis, rank_of(indices)):
        raise ValueError(f"batch_dims ({batch_dims}) must not exceed axis or the rank of indices.")
    return _gather(params, indices, axis, batch_dims)


def gather_nd(
    params: Any,
    indices: Any,
    batch_dims: int = 0,
    name: str | None = None,
    bad_indices_policy: str = "",
) -> Any:
    """The slices of `params` at the coordinates in the last axis of `indices`."""
    params, indices = as_values(params), as_values(indices)
    if batch_dims:
        raise ValueError("gather_nd takes no batch_dims with ragged tensors.")
    if not rank_of(indices) or (depth := indices.shape[-1]) is None or depth > rank_of(params):
        raise ValueError(
            f"indices {indices.shape} must end in a dense axis no longer than params' rank."
        )
    if is_ragged(indices):
        return indices.with_flat_values(gather_nd(params, indices.flat_values))
    if not is_ragged(params):
        return ops.GatherNd(params, indices)
    if not depth:
        return take(expand_dims(params, 0), ops.Sum(indices, -1))
    rows, *offsets = ops.Unpack(indices, num=depth, axis=-1)
    for offset in offsets:
        params = deepen(params)
        rows = _in_values(offset, take(params.row_starts(), rows), take(params.row_limits(), rows))
        params = params.values
    return take(params, rows)


def boolean_mask(data: Any, mask: Any, name: str | None = None) -> Any:
    """The items of `data` where `mask` is true, each left in its own row."""
    data, mask = as_values(data), as_values(mask)
    if mask.dtype is not dtypes.bool:
        raise TypeError(f"mask must be bool, but is {mask.dtype.name}.")
    if not 0 < rank_of(mask) <= rank_of(data) or not mask.shape[:1].is_compatible_with(
        data.shape[:1]
    ):
        raise ValueError(f"mask {mask.shape} must match the leading axes of data {data.shape}.")
    if rank_of(mask) == 1:
        return take(data, ops.Where(mask)[:, 0])
    data, mask = _same_rows(data, mask)
    values, splits = boolean_mask(data.values, mask.values), data.row_splits
    if rank_of(mask) == 2:
        kept = RowPartition.from_row_lengths(as_type(mask.values, splits.dtype), validate=False)
        splits = take(kept.row_splits(), splits)
    return cut(values, RowPartition(splits))


def ungrouped(data: Any, ids: Any) -> tuple[Any, Any]:
    """`data` and `ids`, whose shape starts data's, with the axes of `ids` made one."""
    data, ids = as_values(data), as_values(ids)
    if not rank_of(ids):
        return expand_dims(data, 0), expand_dims(ids, 0)
    while rank_of(ids) > 1:
        data, ids = (x.values for x in _same_rows(data, ids))
    ensure(ops.Equal(row_count(data), row_count(ids)), "There must be one id for each row of data.")
    return data, ids


def stack_dynamic_partitions(
    data: Any, partitions: Any, num_partitions: Any, name: str | None = None
) -> RaggedTensor:
    """A ragged tensor whose row `i` holds the slices of `data` that are in partition `i`."""
    partitions = as_values(partitions)
    dtype = (
        splits_dtype(data, partitions)
        if is_ragged(data) or is_ragged(partitions)
        else partitions.dtype
    )
    data, ids = ungrouped(data, partitions)
    ids, count = as_type(ids, dtype), as_type(num_partitions, dtype)
    ensure((ids >= 0) & (ids < count), f"partitions must be in [0, {num_partitions}).")
    order = ops.TopKV2(-ids, row_count(ids))[1]
    return cut_lengths(take(data, order), ops.UnsortedSegmentSum(ops.OnesLike(ids), ids, count))


def dynamic_partition(
    data: Any, partitions: Any, num_partitions: int, name: str | None = None
) -> Any:
    """A list whose item `i` holds the slices of `data` that are in partition `i`."""
    stacked = stack_dynamic_partitions(data, partitions, num_partitions)
    return [stacked[row] for row in range(num_partitions)]


def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Any:
    """`x` or `y` by the condition; with neither, the coordinates at which it holds."""
    if (x is None) != (y is None):
        raise ValueError("Give both x and y, or neither.")
    if x is None:
        sparse = condition.to_sparse()
        return take(sparse.indices, ops.Where(sparse.values)[:, 0])
    return elementwise(lambda x, y, c: ops.SelectV2(c, x, y), x, y, as_values(condition))
