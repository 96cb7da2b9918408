"""Slices, and assignment to them.

TensorFlow's masks are Python's own indexing written as bits, so they are turned back into an index.
In a compiled loop the position may be traced, as long as the shape of the slice stays fixed.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from tailrace_base.errors import InvalidArgumentError
from tailrace_tensors._kernels.array.operands import sizes, updated, vector, zeros
from tailrace_tensors._runtime import (
    Array,
    Namespace,
    NotCompilable,
    check,
    is_traced,
    kernel,
    lax,
    require,
)

Index = tuple[Any, ...]


@kernel("Slice", static=("size",), prefers_static=("begin",))
def slice_(xp: Namespace, x: Array, begin: Array, size: Array) -> Array:
    if not begin.shape == size.shape == (x.ndim,):
        raise InvalidArgumentError(
            f"begin and size need an entry for each axis of {x.shape}, but have shapes "
            f"{begin.shape} and {size.shape}."
        )
    lengths, traced = size.tolist(), is_traced(begin)
    if traced and min(lengths, default=0) < 0:
        raise NotCompilable("the size of a slice depends on where it begins")
    starts = list(begin) if traced else begin.tolist()
    index = []
    for start, length, whole in zip(starts, lengths, x.shape):
        stop = whole if length == -1 else start + length
        check(
            (start >= 0) & (start <= stop) & (stop <= whole),
            lambda: f"a slice of size {lengths} at {starts} does not fit in shape {x.shape}.",
        )
        index.append(slice(start, stop))
    return lax.dynamic_slice(x, starts, lengths) if traced else x[(*index, ...)]


def _index(shape: Index, begin: Array, end: Array, strides: Array, masks: Index) -> Index:
    """The Python index that the arguments of a strided slice stand for."""
    open_begin, open_end, ellipsis, new_axis, shrink = masks
    if is_traced(strides):
        raise NotCompilable("the strides of a slice depend on the data")
    steps = vector(strides, "strides")
    require(begin.shape == end.shape == strides.shape, "begin, end and strides differ in shape.")
    require(not ellipsis & (ellipsis - 1), "a slice may have only one ellipsis.")
    starts, stops = (x if is_traced(x) else x.tolist() for x in (begin, end))
    spare = len(shape) - (~(ellipsis | new_axis) & ((1 << len(steps)) - 1)).bit_count()
    if spare < 0:
        raise InvalidArgumentError(f"there are too many indices for shape {shape}.")
    index: list[Any] = []
    axis = 0
    for i, step in enumerate(steps):
        if ellipsis >> i & 1:
            index += [slice(None)] * spare
            axis += spare
        elif new_axis >> i & 1:
            index.append(None)
        elif shrink >> i & 1:
            require(step > 0, "a single index needs a positive stride.")
            index.append(_within(starts[i], shape[axis], axis))
            axis += 1
        else:
            start = None if open_begin >> i & 1 else starts[i]
            stop = None if open_end >> i & 1 else stops[i]
            if is_traced(start) or is_traced(stop):
                raise NotCompilable("the size of a slice depends on the data")
            index.append(slice(start, stop, step))
            axis += 1
    return (*index, ...)


@functools.lru_cache(maxsize=4096)
def _known_index(shape: Index, masks: Index, *vectors: Index) -> Index:
    """`_index` for plain numbers, kept because it takes far longer than NumPy does to slice."""
    begin, end, strides = (np.array(items, np.int64) for items in vectors)
    return _index(shape, begin, end, strides, masks)


def _within(i: Array, size: int, axis: int) -> Array:
    check((i >= -size) & (i < size), lambda: f"slice index {i} of dimension {axis} out of bounds.")
    return i


def strided(*ops: str, **traits: Any) -> Callable[[Callable[..., Any]], None]:
    """Register `f(xp, target, index, *values)`, where `index(shape)` gives the Python index."""

    def register(function: Callable[..., Any]) -> None:
        @kernel(*ops, prefers_static=("begin", "end", "strides"), **traits)
        def run(
            xp: Namespace,
            target: Any,
            begin: Array,
            end: Array,
            strides: Array,
            *values: Array,
            begin_mask: int,
            end_mask: int,
            ellipsis_mask: int,
            new_axis_mask: int,
            shrink_axis_mask: int,
        ) -> Any:
            masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
            if xp is np and begin.ndim == end.ndim == strides.ndim == 1:
                vectors = tuple(begin.tolist()), tuple(end.tolist()), tuple(strides.tolist())
                return function(xp, target, lambda s: _known_index(s, masks, *vectors), *values)
            return function(xp, target, lambda s: _index(s, begin, end, strides, masks), *values)

    return register


strided("StridedSlice")(lambda xp, x, index: x[index(x.shape)])
strided("TensorStridedSliceUpdate")(lambda xp, x, index, v: updated(xp, x, index(x.shape), v))


@strided("StridedSliceGrad", static=("shape",))
def strided_slice_grad(
    xp: Namespace, shape: Array, index: Callable[[Index], Index], dy: Array
) -> Array:
    x = zeros(xp, sizes(shape), dy.dtype)
    where = index(x.shape)
    wanted = x[where].shape
    require(dy.shape == wanted, f"dy must have the slice's shape {wanted}, but has {dy.shape}.")
    return updated(xp, x, where, dy)
