"""What is known of a tensor before it is computed, for functions that must also build graphs."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._context import context
from tailrace_tensors._operands import as_type, integers
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor, wrap


def dimensions(x: Any) -> list[Any]:
    """The size of each axis: an int where it is known, and an int32 scalar tensor elsewhere."""
    x = convert_to_tensor(x)
    sizes = x.shape.as_list()
    if None not in sizes:
        return sizes
    actual = ops.Shape(x)
    return [actual[axis] if size is None else size for axis, size in enumerate(sizes)]


def dimension(x: Any, axis: Any) -> Any:
    """One of `dimensions`, which needs no known rank."""
    x = convert_to_tensor(x)
    size = x.shape[axis] if type(axis) is int else None
    return ops.Shape(x)[axis] if size is None else size


def axis_count(x: Any) -> Any:
    """A dense tensor's rank: an int if it is known, or else an int32 tensor."""
    return ops.Rank(x) if x.ndim is None else x.ndim


def outer_shape(x: Any, stop: Any) -> Any:
    """The sizes of the axes before `stop`, as a part for `joined`."""
    return ops.Shape(x)[:stop] if x.ndim is None or type(stop) is not int else dimensions(x)[:stop]


def inner_shape(x: Any, start: Any) -> Any:
    """The sizes of the axes from `start` on, as a part for `joined`."""
    is_known = x.ndim is not None and type(start) is int
    return dimensions(x)[start:] if is_known else ops.Shape(x)[start:]


def joined(*parts: Any) -> Any:
    """One int32 vector of some vectors, each of which is a tensor or a list of sizes."""
    if all(type(part) is list for part in parts):
        return convert_to_tensor([size for part in parts for size in part], dtypes.int32)
    vectors = [as_type(part, dtypes.int32) for part in parts]
    return ops.ConcatV2(vectors, 0) if len(vectors) > 1 else vectors[0]


def span(start: Any, stop: Any) -> Any:
    """The axes from `start` up to `stop`, as a part for `joined`."""
    is_known = type(start) is type(stop) is int
    return list(range(start, stop)) if is_known else ops.Range(start, stop, 1)


def ones(count: Any) -> Any:
    """So many sizes of 1, as a part for `joined`."""
    return [1] * count if type(count) is int else ops.Fill([count], 1)


def axis_of(x: Any, axis: Any, extra: int = 0) -> Any:
    """`positive_axis` in a tensor, or in one with `extra` more axes. It may be a tensor itself."""
    axis, rank = size_of(axis), axis_count(x) + extra
    if type(axis) is type(rank) is int:
        return positive_axis(axis, rank)
    return axis if type(axis) is int and axis >= 0 else ops.SelectV2(axis < 0, axis + rank, axis)


def padded(x: Any, axis: Any, before: Any, after: Any, value: Any = 0) -> Any:
    """`x` with a margin at the ends of one axis."""
    rank, axis = axis_count(x), axis_of(x, axis)
    if type(rank) is type(axis) is int:
        margins = [[before, after] if i == axis else [0, 0] for i in range(rank)]
    else:
        margins = ops.OneHot(axis, rank, 1, 0)[:, None] * [before, after]
    return ops.PadV2(x, margins, value)


def shaped(x: Any, shape: Any) -> Any:
    """`x`, of which a graph is told what the shape rules of its ops cannot work out."""
    if type(x) is not Tensor:
        x.set_shape(shape)
    return x


def static_value(x: Any) -> Any:
    """The value as an array that must not be changed, or None if only running a graph tells it."""
    return convert_to_tensor(x)._static_value()


def static_axes(axes: Any) -> list[int]:
    """One axis or several, where they decide which ops there are and so have to be known."""
    if (known := static_value(integers(axes))) is None:
        raise ValueError(f"The axes must be known while a graph is built, but are {axes}.")
    return known.ravel().tolist()


def computed(function: Callable[..., Any], *values: Any) -> Any:
    """`function` of some tensors, run at once if all their values are known, even in a graph."""
    tensors = list(map(convert_to_tensor, values))
    if context.graph is None or any(x._static_value() is None for x in tensors):
        return function(*tensors)
    with context.using(None):
        return function(*(wrap(x._static_value(), x._dtype) for x in tensors))


def positive_axis(axis: Any, rank: int, name: str = "axis") -> int:
    """An axis that may count from the end, as one that counts from the start."""
    [axis] = [axis] if type(axis) is int else static_axes(axis)
    if not -rank <= axis < rank:
        raise ValueError(f"{name} must be in [{-rank}, {rank}), but is {axis}.")
    return axis % rank


def size_of(x: Any) -> Any:
    """A scalar as `dimensions` gives a size: an int if it is known, or else an int32 tensor."""
    value = x if type(x) is int else static_value(x)
    return as_type(x, dtypes.int32) if value is None else operator.index(value)


def larger(a: Any, b: Any) -> Any:
    """The greater of two sizes, as an int if both are."""
    return max(a, b) if type(a) is type(b) is int else ops.Maximum(a, b)
