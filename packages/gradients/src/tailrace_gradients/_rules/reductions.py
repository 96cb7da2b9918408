"""Reductions and scans along axes. The elements that tie for Max or Min share its gradient."""

from __future__ import annotations

import math
from typing import Any

import tailrace_tensors as tf
from tailrace_formats import dtypes
from tailrace_gradients._registry import gradient
from tailrace_gradients._rules.common import conj, shape_of
from tailrace_tensors.extend import dimensions, ops, static_value


def _known_axes(x: Any, axes: Any) -> list[int] | None:
    rank, given = x.shape.rank, static_value(axes)
    return None if rank is None or given is None else [a % rank for a in given.ravel().tolist()]


def _computed_axes(x: Any, axes: Any) -> Any:
    return ops.Reshape(ops.Cast(axes, DstT=dtypes.int32), [-1]) % ops.Maximum(ops.Rank(x), 1)


def _aligned(y: Any, x: Any, axes: Any, keep_dims: bool) -> Any:
    """Something shaped like a reduction of `x`, made ready to broadcast against `x`."""
    if keep_dims or y.shape.rank == 0:
        return y
    if (known := _known_axes(x, axes)) is not None:
        for axis in sorted(known):
            y = ops.ExpandDims(y, axis)
        return y
    matches = ops.Equal(ops.ExpandDims(_computed_axes(x, axes), 1), ops.Range(0, ops.Rank(x), 1))
    return ops.Reshape(y, ops.SelectV2(ops.Any(matches, 0), 1, ops.Shape(x)))


def _count(x: Any, axes: Any) -> Any:
    """How many elements are reduced to one: an int if that is known, and otherwise a tensor."""
    if (known := _known_axes(x, axes)) is None:
        return ops.Prod(ops.GatherV2(ops.Shape(x), _computed_axes(x, axes), 0), 0)
    sizes = dimensions(x)
    return math.prod(sizes[axis] for axis in known)


@gradient("Sum")
def total(g: Any, x: Any, axes: Any, *, keep_dims: bool) -> Any:
    return ops.BroadcastTo(_aligned(g, x, axes, keep_dims), shape_of(x))


@gradient("Mean")
def mean(g: Any, x: Any, axes: Any, *, keep_dims: bool) -> Any:
    count = _count(x, axes)
    share = g / (count if type(count) is int else ops.Cast(count, DstT=g.dtype))
    return total(share, x, axes, keep_dims=keep_dims)


@gradient("Max", "Min")
def extreme(g: Any, x: Any, axes: Any, *, keep_dims: bool, out: Any) -> Any:
    winners = ops.Cast(ops.Equal(x, _aligned(out, x, axes, keep_dims)), DstT=g.dtype)
    return winners / ops.Sum(winners, axes, keep_dims=True) * _aligned(g, x, axes, keep_dims)


@gradient("EuclideanNorm")
def norm(g: Any, x: Any, axes: Any, *, keep_dims: bool, out: Any) -> Any:
    return x / _aligned(out / g, x, axes, keep_dims)


@gradient("Prod")
def product(g: Any, x: Any, axes: Any, *, keep_dims: bool, out: Any) -> Any:
    """Each slope is the product of what comes before and after, so zeros need no special care."""
    if (known := _known_axes(x, axes)) is not None:
        order = known + [axis for axis in range(x.shape.rank) if axis not in known]
    else:
        first = _computed_axes(x, axes)
        order = ops.ConcatV2([first, ops.ListDiff(ops.Range(0, ops.Rank(x), 1), first)[0]], 0)
    perm = tf.convert_to_tensor(order, dtypes.int32)
    moved = ops.Transpose(conj(x), perm)
    rows = ops.Reshape(moved, [_count(x, axes), ops.Size(out)])
    before, after = (ops.Cumprod(rows, 0, exclusive=True, reverse=way) for way in (False, True))
    slope = ops.Transpose(ops.Reshape(before * after, shape_of(moved)), ops.InvertPermutation(perm))
    return _aligned(g, x, axes, keep_dims) * ops.Reshape(slope, shape_of(x))


@gradient("Cumsum")
def cumsum(g: Any, x: Any, axis: Any, *, exclusive: bool, reverse: bool) -> Any:
    return ops.Cumsum(g, axis, exclusive=exclusive, reverse=not reverse)


@gradient("Cumprod")
def cumprod(g: Any, x: Any, axis: Any, *, exclusive: bool, reverse: bool, out: Any) -> Any:
    """As in TensorFlow, an element that is 0 gets 0, and nothing is conjugated."""
    return ops.DivNoNan(ops.Cumsum(g * out, axis, exclusive=exclusive, reverse=not reverse), x)


@gradient("CumulativeLogsumexp")
def logsumexp(g: Any, x: Any, axis: Any, *, exclusive: bool, reverse: bool, out: Any) -> Any:
    """The sums of `g * exp(x - out)` are taken in logarithms, so each sign of g has its own."""

    def positive_part(g: Any) -> Any:
        logs = ops.SelectV2(g > 0, ops.Log(g), tf.constant(g.dtype.min, g.dtype)) - out
        sums = ops.CumulativeLogsumexp(logs, axis, exclusive=exclusive, reverse=not reverse)
        return ops.Exp(sums + x)

    return positive_part(g) - positive_part(-g)
