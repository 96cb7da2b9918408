"""Gathers and scatters. Whole rows of a tensor or a variable have a sparse gradient."""

from __future__ import annotations

import math
from typing import Any

import tailrace_tensors as tf
from tailrace_formats import dtypes
from tailrace_gradients._registry import gradient
from tailrace_gradients._rules.common import shape_of
from tailrace_gradients._rules.layout import settings
from tailrace_tensors.dtypes import cast
from tailrace_tensors.extend import Record, ops, static_value, unwrap


def _dense_shape(x: Any, dtype: Any = dtypes.int32) -> Any:
    """The shape of a tensor, or of the variable behind a handle, as a tensor."""
    if x.dtype is not dtypes.resource:
        return ops.Shape(x, out_type=dtype)
    if not tf.is_symbolic_tensor(x):
        shape = unwrap(x).shape
    else:
        shape = x.known.held[0][0] if x.known.held else None
    if shape is None or None in shape:
        return ops.VariableShape(x, out_type=dtype)
    return tf.constant(shape, dtype)


def _rows(g: Any, params: Any, indices: Any) -> Any:
    """The gradient of gathering along the first axis."""
    shape = _dense_shape(params)
    if indices.shape.rank != 1:
        indices = ops.Reshape(indices, [-1])
        g = ops.Reshape(g, ops.ConcatV2([ops.Shape(indices), shape[1:]], 0))
    return tf.IndexedSlices(g, indices, shape)


def _count(sizes: Any) -> Any:
    return math.prod(sizes) if type(sizes) is list else ops.Prod(sizes, 0)


def _along(g: Any, params: Any, indices: Any, axis: Any, batch_dims: Any) -> Any:
    """The gradient of any gather, seen as one from [batch, outer, size, inner]."""
    if batch_dims < 0:
        batch_dims += indices.shape.rank or ops.Rank(indices)
    shape, picks = _dense_shape(params), ops.Shape(indices)
    if type(axis) is type(batch_dims) is int and (known := static_value(shape)) is not None:
        shape = known.tolist()
    batch, outer = _count(shape[:batch_dims]), _count(shape[batch_dims:axis])
    size, inner, picked = shape[axis], _count(shape[axis:][1:]), _count(picks[batch_dims:])
    starts = cast(ops.Range(0, batch, 1)[:, None] * size, indices.dtype)
    rows = ops.Transpose(ops.Reshape(g, [batch, outer, picked, inner]), [0, 2, 1, 3])
    sums = ops.UnsortedSegmentSum(
        rows, ops.Reshape(indices, [batch, picked]) + starts, batch * size
    )
    sums = ops.Transpose(ops.Reshape(sums, [batch, size, outer, inner]), [0, 2, 1, 3])
    return ops.Reshape(sums, shape)


@gradient("Gather", "ResourceGather")
def gather_rows(g: Any, params: Any, indices: Any, *, batch_dims: int = 0) -> Any:
    if batch_dims:
        return _along(g, params, indices, batch_dims, batch_dims)
    return _rows(g, params, indices)


@gradient("GatherV2")
def gather(g: Any, params: Any, indices: Any, axis: Any, *, batch_dims: int) -> Any:
    if indices.dtype is dtypes.int16:
        indices = cast(indices, dtypes.int32)
    if (known := static_value(axis)) is None:
        return _along(g, params, indices, cast(axis, dtypes.int32), batch_dims)
    if known == 0:
        return _rows(g, params, indices)
    return _along(g, params, indices, int(known), batch_dims)


@gradient("GatherNd", "ResourceGatherNd")
def gather_nd(g: Any, params: Any, indices: Any, *, bad_indices_policy: str = "") -> Any:
    if indices.dtype is dtypes.int16:
        indices = cast(indices, dtypes.int32)
    shape = _dense_shape(params, indices.dtype)
    if indices.shape.rank == 2 and indices.shape[1] == 1:
        return tf.IndexedSlices(g, indices[:, 0], shape)
    return ops.ScatterNd(indices, g, shape, bad_indices_policy=bad_indices_policy)


@gradient("ScatterNd")
def scatter_nd(g: Any, indices: Any, updates: Any, shape: Any, *, op: Record) -> Any:
    return None, ops.GatherNd(g, indices, **settings(op))


@gradient("TensorScatterAdd", "ScatterNdNonAliasingAdd")
def scatter_add(g: Any, x: Any, indices: Any, updates: Any, *, op: Record) -> Any:
    return g, None, lambda: ops.GatherNd(g, indices, **settings(op))


@gradient("TensorScatterSub")
def scatter_sub(g: Any, x: Any, indices: Any, updates: Any, *, op: Record) -> Any:
    return g, None, lambda: -ops.GatherNd(g, indices, **settings(op))


@gradient("TensorScatterUpdate")
def scatter_update(g: Any, x: Any, indices: Any, updates: Any, *, op: Record) -> Any:
    taken = ops.GatherNd(g, indices, **settings(op))
    return (
        lambda: ops.TensorScatterUpdate(g, indices, ops.ZerosLike(taken), **settings(op)),
        None,
        taken,
    )


@gradient("TensorScatterMin", "TensorScatterMax")
def scatter_extreme(g: Any, x: Any, indices: Any, updates: Any, *, op: Record, out: Any) -> Any:
    """The values that tie for a place share its gradient."""
    policy = settings(op)
    kept = cast(ops.Equal(x, out), g.dtype)
    taken = cast(ops.Equal(updates, ops.GatherNd(out, indices, **policy)), g.dtype)
    share = g / ops.TensorScatterAdd(kept, indices, taken, **policy)
    return share * kept, None, ops.GatherNd(share, indices, **policy) * taken


@gradient("DynamicPartition")
def partition(g: list[Any], data: Any, partitions: Any) -> Any:
    places = ops.Reshape(ops.Range(0, ops.Size(partitions), 1), shape_of(partitions))
    places = ops.DynamicPartition(places, partitions, num_partitions=len(g))
    return ops.Reshape(ops.ParallelDynamicStitch(places, g), shape_of(data))


@gradient("DynamicStitch", "ParallelDynamicStitch")
def stitch(g: Any, indices: list[Any], data: list[Any]) -> Any:
    return None, [ops.GatherV2(g, rows, 0) for rows in indices]


@gradient("ExtractImagePatches", "ExtractVolumePatches")
def patches(g: Any, x: Any, *, op: Record) -> Any:
    """Cutting patches from the pixels' numbers tells where each came from, with 0 for padding."""
    shape = ops.Shape(x)
    batch, space, channels = shape[0], shape[1:-1], shape[-1]
    count = ops.Prod(space, 0)
    numbers = ops.Reshape(ops.Range(1, count + 1, 1), ops.ConcatV2([[1], space, [1]], 0))
    pixels = ops.Reshape(getattr(ops, op.type)(numbers, **settings(op)), [-1]) - 1
    rows = ops.Transpose(ops.Reshape(g, [batch, ops.Size(pixels), channels]), [1, 0, 2])
    return ops.Reshape(ops.Transpose(ops.UnsortedSegmentSum(rows, pixels, count), [1, 0, 2]), shape)
