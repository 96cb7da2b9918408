"""Joining, repeating, splitting and reordering ragged tensors."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import ensure
from tailrace_tensors._core.creation import zeros
from tailrace_tensors._core.shapes import computed, positive_axis, shaped, size_of, static_axes
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.partitions import RowPartition, count_to, ensure_same_rows
from tailrace_tensors._values.ragged_factories import row_count
from tailrace_tensors.ragged._rows import (
    align,
    cut,
    cut_lengths,
    deepen,
    expand_dims,
    is_ragged,
    operands,
    rank_of,
    repeats,
    splits_dtype,
    take,
)
from tailrace_tensors.ragged._slicing import ALL, sliced


def _axes(axis: Any, x: Any) -> list[int]:
    return [positive_axis(each, rank_of(x)) for each in static_axes(axis)]


def _concat(xs: list[Any], axis: int) -> Any:
    if not any(map(is_ragged, xs)):
        return ops.ConcatV2(xs, axis) if len(xs) > 1 else xs[0]
    first, *others = xs = align(xs)
    if axis > 1:
        for other in others:
            ensure_same_rows(first._row_partition, other._row_partition)
        return first.with_values(_concat([x.values for x in xs], axis - 1))
    lengths = [x.row_lengths() for x in xs]
    joined = cut_lengths(_concat([x.values for x in xs], 0), _concat(lengths, 0))
    if not axis:
        return joined
    if any(not x.shape[:1].is_compatible_with(first.shape[:1]) for x in others):
        raise ValueError(
            f"The tensors must have as many rows, but have {[x.shape[0] for x in xs]}."
        )
    count = row_count(max(xs, key=lambda x: x.shape[0] is not None))
    order = ops.Reshape(count_to(joined.nrows(), lengths[0].dtype), [len(xs), count])
    rows = take(joined, ops.Reshape(ops.Transpose(order, [1, 0]), [-1]))
    shaped(rows.flat_values, joined.flat_values.shape)
    return cut(rows.values, RowPartition(rows.row_splits[:: len(xs)]))


def _of_one_rank(values: Any) -> list[Any]:
    xs = operands(values if isinstance(values, (list, tuple)) else [values])
    if len(ranks := set(map(rank_of, xs))) != 1:
        raise ValueError(f"One or more tensors of one rank are needed, but the ranks are {ranks}.")
    return xs


def concat(values: Sequence[Any], axis: Any, name: str | None = None) -> Any:
    """Tensors joined along an axis that they have."""
    xs = _of_one_rank(values)
    return _concat(xs, positive_axis(axis, rank_of(xs[0])))


def stack(values: Sequence[Any], axis: int = 0, name: str | None = None) -> Any:
    """Tensors of one rank, whose sizes may differ, joined along a new axis."""
    xs = _of_one_rank(values)
    rank, dtype = rank_of(xs[0]), splits_dtype(*xs)
    axis = positive_axis(axis, rank + 1)
    if not any(map(is_ragged, xs)) and axis >= max(rank - 1, min(rank, 1)):
        return ops.Pack(xs, axis=axis)
    if rank > 1:
        xs = align(xs)
    else:
        dtype = dtypes.int32  # As in TensorFlow, for vectors alone.
    return _concat([deepen(expand_dims(x, axis), 1, dtype) for x in xs], axis)


def batch(rows: Sequence[Any], spec: Any) -> Any:
    """A ragged tensor of rows that fit `spec`. Unlike `stack`, it keeps dense axes dense."""
    dtype = getattr(spec, "row_splits_dtype", dtypes.int64)
    if not rows:
        depth = spec.ragged_rank + 1
        inner = [size or 0 for size in spec.shape[depth:]] if spec.shape else []
        return cut(zeros([0, *inner], spec.dtype), *[RowPartition(as_type([0], dtype))] * depth)
    return _concat([deepen(expand_dims(row, 0), 1, dtype) for row in rows], 0)


def tile(input: Any, multiples: Any, name: str | None = None) -> Any:
    """`input` repeated along each axis. Along a ragged axis, each row is repeated within itself."""
    if not is_ragged(input):
        return ops.Tile(input, multiples)
    dtype = input.row_splits.dtype
    times = as_type(multiples, dtype)
    if not times.shape.is_compatible_with([rank_of(input)]):
        raise ValueError(f"multiples must have {rank_of(input)} items, but is {multiples}.")
    ensure(times >= 0, "multiples must not be negative.")
    x = input.with_values(tile(input.values, ops.ConcatV2([[1], times[2:]], 0)))
    rows = take(x, repeats(ops.Fill([row_count(x)], times[1])))
    length = None if x.uniform_row_length is None else x.uniform_row_length * times[1]
    x = cut(rows.values, RowPartition(x.row_splits * times[1], uniform_row_length=length))
    return take(x, ops.Tile(count_to(x.nrows(), dtype), times[:1]))


def _squeeze(x: Any, axis: int) -> Any:
    if not is_ragged(x):
        return ops.Squeeze(x, squeeze_dims=(axis,))
    if axis > 1:
        return x.with_values(_squeeze(x.values, axis - 1))
    ensure(ops.Equal(x.row_lengths(axis), 1), "Only an axis of size 1 can be squeezed.")
    return x.values


def squeeze(input: Any, axis: Any = None, name: str | None = None) -> Any:
    """`input` without these axes, each of which has size 1 throughout."""
    if axis is None:
        raise ValueError("squeeze needs an axis for a ragged tensor.")
    for each in sorted(set(_axes(axis, input)), reverse=True):
        input = _squeeze(input, each)
    return input


def reverse(tensor: Any, axis: Any, name: str | None = None) -> Any:
    """`tensor` with these axes backwards."""
    axes = _axes(axis, tensor)
    return sliced(
        tensor, [slice(None, None, -1) if i in axes else ALL for i in range(rank_of(tensor))]
    )


def split(
    value: Any, num_or_size_splits: Any, axis: Any = 0, num: Any = None, name: str | None = None
) -> list[Any]:
    """`value` cut along an axis that is not ragged, into equal parts or parts of these sizes."""
    [axis], sizes = _axes(axis, value), as_type(num_or_size_splits, dtypes.int32)
    if 0 < axis <= value.ragged_rank and not value._partitions[axis - 1].is_uniform():
        raise ValueError(f"Axis {axis} is ragged, so it cannot be split.")
    total = value.shape[axis]
    total = value.bounding_shape(axis, out_type=dtypes.int32) if total is None else total
    if sizes.ndim == 0:
        sizes = ops.Fill(sizes[None], total // sizes)

    def resolved(sizes: Any, total: Any) -> Any:
        sizes = ops.SelectV2(ops.Equal(sizes, -1), total - ops.Sum(sizes, 0) - 1, sizes)
        fits = ops.Equal(ops.Sum(sizes, 0), total) & (sizes >= 0)
        ensure(fits, f"Cannot split axis {axis} of {value.shape} by {num_or_size_splits}.")
        return ops.Cumsum(sizes, 0)

    ends = ops.Unpack(computed(resolved, sizes, total), num=num or sizes.shape[0])
    bounds = itertools.pairwise([0, *map(size_of, ends)])
    return [sliced(value, [ALL] * axis + [slice(*pair)]) for pair in bounds]
