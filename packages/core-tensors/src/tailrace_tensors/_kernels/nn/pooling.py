"""Pooling and grayscale dilation.

Padding never counts: not towards an average, and never as a maximum. Of equal maxima the first in
the window wins, and gets the whole gradient.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tailrace_base.errors import UnimplementedError
from tailrace_tensors._kernels.array.operands import updated
from tailrace_tensors._kernels.nn.operands import require_rank, require_shape, sizes
from tailrace_tensors._kernels.nn.windows import Ints, Window, lowest, slide
from tailrace_tensors._runtime import (
    Array,
    Namespace,
    accelerated,
    check,
    jax,
    kernel,
    lax,
    require,
)

_STATIC = ("ksize", "strides")  # The V2 ops take these as inputs, and the others as attributes.
_FEW_TAPS = 25  # Up to here, XLA's CPU code combines slices faster than it reduces windows.


def _window(
    shape: Ints,
    inputs: Sequence[Array],
    ksize: Ints,
    strides: Ints,
    padding: str,
    data_format: str = "NHWC",
    explicit: Ints = (),
) -> Window:
    if inputs:
        ksize, strides = (tuple(value.reshape(-1).tolist()) for value in inputs)
    return _checked_window(shape, ksize, strides, padding, data_format, explicit)


@functools.lru_cache(1024)
def _checked_window(
    shape: Ints, ksize: Ints, strides: Ints, padding: str, data_format: str, explicit: Ints
) -> Window:
    require(data_format != "NCHW_VECT_C", "NCHW_VECT_C is not supported.", UnimplementedError)
    require(len(shape) == len(data_format), f"an input of {list(shape)} is not {data_format}.")
    window = slide(shape, ksize, strides, padding, explicit)
    require(ksize[0] == strides[0] == 1, "the batch axis cannot be pooled.", UnimplementedError)
    size, pads = [], []
    for n, k, stride, count, (low, high) in zip(shape, ksize, strides, window.out, window.pads):
        require(max(low, high) < k, f"the padding must be less than the window's size, {k}.")
        # Padding that every window sees is dropped, so that a huge window costs nothing.
        before, after = max(low - max(count - 1, 0) * stride, 0), max(min(k - low - n, high), 0)
        size.append(max(k - before - after, 1))
        pads.append((low - before, high - after))
    return window._replace(size=tuple(size), pads=tuple(pads))


def _reduce(xp: Namespace, x: Array, window: Window, combine: np.ufunc, initial: Any) -> Array:
    if 0 in window.out or 0 in x.shape:
        return xp.full(window.out, initial, x.dtype)
    if xp is not np:
        function = lax.add if combine is np.add else lax.max
        if window.places <= _FEW_TAPS and not accelerated():
            return functools.reduce(function, window.taps(xp, window.pad(xp, x, initial)))
        return lax.reduce_window(x, initial, function, window.size, window.strides, window.pads)
    x = window.pad(np, x, initial)
    for axis, (k, stride, count) in enumerate(zip(window.size, window.strides, window.out)):
        before, span = (slice(None),) * axis, (count - 1) * stride + 1
        taps = [x[(*before, slice(i, i + span, stride))] for i in range(k)]
        x = combine(*taps[:2]) if k > 1 else taps[0]
        for tap in taps[2:]:
            combine(x, tap, out=x)
    return x


def _counts(xp: Namespace, window: Window, dtype: Any) -> Array:
    """How many elements of the input each window holds."""
    counts = xp.ones((), dtype)
    for n, k, stride, (low, high), count in zip(
        window.shape, window.size, window.strides, window.pads, window.out
    ):
        starts = np.arange(count if low or high else 1) * stride - low
        inside = np.minimum(starts + k, n) - np.maximum(starts, 0)
        counts = counts[..., None] * np.maximum(inside, 1).astype(dtype)
    return counts


def _average(xp: Namespace, x: Array, window: Window) -> Array:
    return _reduce(xp, x, window, np.add, x.dtype.type(0)) / _counts(xp, window, x.dtype)


@kernel("AvgPool", "AvgPool3D", widen=True)
def average_pool(
    xp: Namespace, x: Array, *, ksize: Ints, strides: Ints, padding: str, data_format: str
) -> Array:
    return _average(xp, x, _window(x.shape, (), ksize, strides, padding, data_format))


@kernel("AvgPoolGrad", "AvgPool3DGrad", static=("orig_input_shape",), widen=True)
def average_pool_grad(
    xp: Namespace,
    input_shape: Array,
    grad: Array,
    *,
    ksize: Ints,
    strides: Ints,
    padding: str,
    data_format: str,
) -> Array:
    shape = sizes("orig_input_shape", input_shape, len(data_format))
    window = _window(shape, (), ksize, strides, padding, data_format)
    require_shape(window.out, grad=grad)
    if not grad.size or 0 in shape:
        return xp.zeros(shape, grad.dtype)
    if xp is np or window.places <= _FEW_TAPS:
        return window.spread(xp, lambda _, share: share, grad / _counts(xp, window, grad.dtype))
    return jax.vjp(lambda x: _average(xp, x, window), xp.zeros(shape, grad.dtype))[1](grad)[0]


@kernel("MaxPool", "MaxPoolV2", "MaxPool3D", static=_STATIC, widen=True)
def max_pool(
    xp: Namespace,
    x: Array,
    *inputs: Array,
    padding: str,
    data_format: str,
    ksize: Ints = (),
    strides: Ints = (),
    explicit_paddings: Ints = (),
) -> Array:
    window = _window(x.shape, inputs, ksize, strides, padding, data_format, explicit_paddings)
    return _reduce(xp, x, window, np.maximum, lowest(x.dtype))


def _first_best(xp: Namespace, scores: Array, window: Window) -> Array:
    """The place of the highest score in each window, for scores of shape `out + size`."""
    return scores.reshape(*window.out, window.places).argmax(-1)


def _flat_index(xp: Namespace, places: Array, window: Window) -> Array:
    """Where a place in each window lies in the flattened input."""
    index, rank = 0, len(window.out)
    for axis, offset in enumerate(xp.unravel_index(places, window.size)):
        starts = xp.arange(window.out[axis]) * window.strides[axis] - window.pads[axis][0]
        at = starts.reshape(-1, *[1] * (rank - axis - 1)) + offset * window.dilations[axis]
        index = index * window.shape[axis] + xp.clip(at, 0, window.shape[axis] - 1)
    return index


def _winners(xp: Namespace, x: Array, window: Window) -> Array:
    """The index in the flattened input of each window's maximum."""
    if not x.size:
        return xp.zeros(window.out, int)
    patches = window.patches(xp, window.pad(xp, x, lowest(x.dtype)))
    return _flat_index(xp, _first_best(xp, patches, window), window)


def _to_winners(xp: Namespace, x: Array, grad: Array, window: Window) -> Array:
    """Each window's gradient at its maximum, with no gather or scatter: both are slow."""
    best = _reduce(xp, x, window, np.maximum, lowest(x.dtype))
    padded = window.pad(xp, x, lowest(x.dtype))
    inside = window.pad(xp, xp.ones(x.shape, bool))
    taps = list(enumerate(zip(window.taps(xp, padded), window.taps(xp, inside))))
    winner = xp.zeros(window.out, np.int8)
    for place, (tap, is_inside) in reversed(taps):
        winner = xp.where((tap == best) & is_inside | (tap != tap), np.int8(place), winner)
    if xp is not np and window.is_tiling and not accelerated():  # It is one broadcast.
        coarse, fine = ([m for n in axes for m in (n, 1)] for axes in (window.out, window.size))
        places = np.arange(window.places, dtype=np.int8).reshape(1, *fine[:-1])
        # XLA would find a winner again for each place, but never repeats what ends in a root.
        winner = xp.sqrt(xp.square(winner.astype(np.int32)).astype(np.float32))
        return xp.where(
            abs(winner.reshape(coarse) - places) < 0.5, grad.reshape(coarse), 0
        ).reshape(x.shape)
    return window.spread(xp, lambda place, g, at: xp.where(at == place, g, 0), grad, winner)


def scatter_sum(xp: Namespace, shape: Ints, index: Array, values: Array) -> Array:
    """Zeros of `shape`, with each value added at its flat index."""
    zeros = xp.zeros(math.prod(shape), values.dtype)
    return updated(xp, zeros, index.ravel(), values.ravel(), "add").reshape(shape)


@kernel(
    *("MaxPoolGrad", "MaxPoolGradV2", "MaxPool3DGrad"),
    *("MaxPoolGradGrad", "MaxPoolGradGradV2", "MaxPool3DGradGrad"),
    static=_STATIC,
    widen=True,
)
def max_pool_grad(
    xp: Namespace,
    x: Array,
    y: Array,
    grad: Array,
    *inputs: Array,
    op: str,
    padding: str,
    data_format: str,
    ksize: Ints = (),
    strides: Ints = (),
    explicit_paddings: Ints = (),
) -> Array:
    window = _window(x.shape, inputs, ksize, strides, padding, data_format, explicit_paddings)
    require_shape(window.out, orig_output=y)
    require_shape(x.shape if "GradGrad" in op else window.out, grad=grad)
    if "GradGrad" in op:
        return grad.ravel()[_winners(xp, x, window)]
    if x.size and grad.size and window.places <= _FEW_TAPS:
        return _to_winners(xp, x, grad, window)
    return scatter_sum(xp, x.shape, _winners(xp, x, window), grad)


def _spatial_window(x: Array, ksize: Ints, strides: Ints, padding: str) -> Window:
    """The ops with an argmax ignore what their attributes say about the channel axis."""
    return _window(x.shape, (), (*ksize[:-1], 1), (*strides[:-1], 1), padding)


def _batch_offsets(xp: Namespace, x: Array, include_batch_in_index: bool) -> Array:
    step = 0 if include_batch_in_index else math.prod(x.shape[1:])
    return xp.arange(len(x)).reshape(-1, 1, 1, 1) * step


@kernel("MaxPoolWithArgmax", widen=True)
def max_pool_with_argmax(
    xp: Namespace,
    x: Array,
    *,
    ksize: Ints,
    strides: Ints,
    padding: str,
    include_batch_in_index: bool,
) -> tuple[Array, Array]:
    index = _winners(xp, x, _spatial_window(x, ksize, strides, padding))
    return x.ravel()[index], index - _batch_offsets(xp, x, include_batch_in_index)


@kernel("MaxPoolGradWithArgmax", "MaxPoolGradGradWithArgmax", widen=True)
def max_pool_grad_with_argmax(
    xp: Namespace,
    x: Array,
    grad: Array,
    argmax: Array,
    *,
    op: str,
    ksize: Ints,
    strides: Ints,
    padding: str,
    include_batch_in_index: bool,
) -> Array:
    out = _spatial_window(x, ksize, strides, padding).out
    require_shape(out, argmax=argmax)
    require_shape(x.shape if "GradGrad" in op else out, grad=grad)
    index = argmax + _batch_offsets(xp, x, include_batch_in_index)
    check((index >= 0) & (index < x.size), "argmax points outside the input.")
    return grad.ravel()[index] if "GradGrad" in op else scatter_sum(xp, x.shape, index, grad)


@kernel("Dilation2D", "Dilation2DBackpropInput", "Dilation2DBackpropFilter", widen=True)
def dilation(
    xp: Namespace,
    x: Array,
    weights: Array,
    grad: Array = None,
    *,
    op: str,
    strides: Ints,
    rates: Ints,
    padding: str,
) -> Array:
    require_rank(4, input=x)
    require_shape((None, None, x.shape[3]), filter=weights)
    window = slide(x.shape, (1, *weights.shape[:2], 1), strides, padding, (), rates)
    require(
        strides[::3] == rates[::3] == (1, 1),
        "the strides and rates of the batch and channel axes must be 1.",
        UnimplementedError,
    )
    inside = window.patches(xp, window.pad(xp, xp.ones(x.shape, bool)))
    heights = xp.moveaxis(weights, 2, 0)[:, None, :, :, None]
    sums = xp.where(inside, window.patches(xp, window.pad(xp, x)) + heights, lowest(x.dtype))
    if grad is None:
        return sums.max((4, 5, 6, 7))
    require_shape(window.out, out_backprop=grad)
    places = _first_best(xp, sums, window)
    if op == "Dilation2DBackpropInput":
        return scatter_sum(xp, x.shape, _flat_index(xp, places, window), grad)
    return scatter_sum(xp, weights.shape, places * x.shape[3] + xp.arange(x.shape[3]), grad)
