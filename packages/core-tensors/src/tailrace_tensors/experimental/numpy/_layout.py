"""The same elements, arranged otherwise."""

from __future__ import annotations

import functools
import itertools
from typing import Any

import numpy as np

import tailrace_tensors as tf
from tailrace_tensors import _ops as ops
from tailrace_tensors import linalg
from tailrace_tensors._core.shapes import axis_count, positive_axis, static_axes
from tailrace_tensors.experimental.numpy._creation import array, sizes
from tailrace_tensors.experimental.numpy._promotion import asarray, promoted


def along(a: Any, axis: Any) -> tuple[Any, Any]:
    """An array and an axis of it. With no axis, the array is flattened."""
    return (ravel(a), 0) if axis is None else (asarray(a), axis)


def shape(a: Any) -> Any:
    return tf.shape(asarray(a))


def ndim(a: Any) -> Any:
    return axis_count(asarray(a))


def size(x: Any, axis: Any = None) -> Any:
    count = (x := asarray(x)).shape.num_elements() if axis is None else shape(x)[axis]
    return tf.size(x) if count is None else count


def reshape(a: Any, newshape: Any, order: str = "C") -> Any:
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', but is {order!r}.")
    if order == "F":
        return transpose(reshape(transpose(a), sizes(newshape)[::-1]))
    return ops.Reshape(asarray(a), sizes(newshape))


def ravel(a: Any) -> Any:
    return reshape(a, -1)


def flatten(a: Any, order: str = "C") -> Any:
    return reshape(a, -1, order)


def transpose(a: Any, axes: Any = None) -> Any:
    return tf.transpose(asarray(a), axes)


def swapaxes(a: Any, axis1: int, axis2: int) -> Any:
    order = list(range((a := asarray(a)).ndim))
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return transpose(a, order)


def moveaxis(a: Any, source: Any, destination: Any) -> Any:
    rank = (a := asarray(a)).ndim
    old, new = ([positive_axis(n, rank) for n in static_axes(x)] for x in (source, destination))
    order = [axis for axis in range(rank) if axis not in old]
    for place, axis in sorted(zip(new, old, strict=True)):
        order.insert(place, axis)
    return transpose(a, order)


def expand_dims(a: Any, axis: Any) -> Any:
    return tf.expand_dims(asarray(a), axis)


def squeeze(a: Any, axis: Any = None) -> Any:
    return tf.squeeze(asarray(a), axis)


def broadcast_to(array: Any, shape: Any) -> Any:
    return ops.BroadcastTo(asarray(array), sizes(shape))


def broadcast_arrays(*args: Any, **kwargs: Any) -> list[Any]:
    common = functools.reduce(ops.BroadcastArgs, map(shape, args))
    return [broadcast_to(x, common) for x in args]


def _one_or_all(arrays: list[Any]) -> Any:
    return arrays[0] if len(arrays) == 1 else arrays


def atleast_1d(*arys: Any) -> Any:
    return _one_or_all([array(x, ndmin=1) for x in arys])


def atleast_2d(*arys: Any) -> Any:
    return _one_or_all([array(x, ndmin=2) for x in arys])


def atleast_3d(*arys: Any) -> Any:
    return _one_or_all([x if x.ndim > 2 else x[..., None] for x in map(atleast_2d, arys)])


def concatenate(arys: Any, axis: Any = 0) -> Any:
    return tf.concat([along(x, axis)[0] for x in promoted(*arys)], axis or 0)


def append(arr: Any, values: Any, axis: Any = None) -> Any:
    return concatenate([asarray(arr), asarray(values)], axis)


def stack(arrays: Any, axis: int = 0) -> Any:
    return tf.stack(promoted(*arrays), axis)


def hstack(tup: Any) -> Any:
    arrays = list(map(atleast_1d, tup))
    return concatenate(arrays, int(arrays[0].ndim > 1))


def vstack(tup: Any) -> Any:
    return concatenate(list(map(atleast_2d, tup)))


def dstack(tup: Any) -> Any:
    return concatenate(list(map(atleast_3d, tup)), 2)


def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Any]:
    ary = asarray(ary)
    if isinstance(indices_or_sections, (int, np.integer)):
        return tf.split(ary, int(indices_or_sections), axis)
    before = (slice(None),) * positive_axis(axis, ary.ndim)
    bounds = itertools.pairwise([None, *indices_or_sections, None])
    return [ary[(*before, slice(start, stop))] for start, stop in bounds]


def hsplit(ary: Any, indices_or_sections: Any) -> list[Any]:
    return split(ary, indices_or_sections, int(ndim(ary) > 1))


def vsplit(ary: Any, indices_or_sections: Any) -> list[Any]:
    return split(ary, indices_or_sections, 0)


def dsplit(ary: Any, indices_or_sections: Any) -> list[Any]:
    return split(ary, indices_or_sections, 2)


def tile(a: Any, reps: Any) -> Any:
    a = array(a, ndmin=len(reps := sizes(reps)))
    return tf.tile(a, tf.pad(reps, [[a.ndim - len(reps), 0]], constant_values=1))


def repeat(a: Any, repeats: Any, axis: Any = None) -> Any:
    return tf.repeat(asarray(a), repeats, axis)


def flip(m: Any, axis: Any = None) -> Any:
    return tf.reverse(asarray(m), tf.range(ndim(m)) if axis is None else sizes(axis))


def fliplr(m: Any) -> Any:
    return flip(m, 1)


def flipud(m: Any) -> Any:
    return flip(m, 0)


def rot90(m: Any, k: int = 1, axes: Any = (0, 1)) -> Any:
    for _ in range(k % 4):
        m = swapaxes(flip(m, axes[1]), *axes)
    return asarray(m)


def roll(a: Any, shift: Any, axis: Any = None) -> Any:
    rolled, axis = along(a, axis)
    return reshape(tf.roll(rolled, shift, axis), shape(a))


def pad(array: Any, pad_width: Any, mode: str, **kwargs: Any) -> Any:
    widths = broadcast_to(pad_width, [ndim(array := asarray(array)), 2])
    return tf.pad(array, widths, mode.upper(), **kwargs)


def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    return linalg.diag_part(moveaxis(a, [axis1, axis2], [-2, -1]), k=offset)
