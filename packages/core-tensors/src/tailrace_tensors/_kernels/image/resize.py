"""Resizing, one axis at a time, by indices and weights that the sizes alone decide.

Coordinates are float32 on purpose: which pixel is the nearest depends on TensorFlow's rounding.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tailrace_tensors._kernels.array.operands import allocatable
from tailrace_tensors._kernels.nn.operands import require_rank, require_shape
from tailrace_tensors._runtime import Array, Namespace, jax, kernel, require, xla_kernel

Taps = tuple[Array, Array]  # Indices and weights, with a row for each output pixel.
_HALF = np.float32(0.5)
_CUBIC_STEPS = 1024  # TensorFlow rounds a bicubic sample to this fraction of a pixel.


def _new_size(images: Array, size: Array) -> list[int]:
    require_rank(4, images=images)
    require_shape((2,), size=size)
    if min(*(new := size.tolist()), *images.shape[1:]) < 1:
        require(False, f"cannot resize images of shape {list(images.shape)} to {new}.")
    allocatable((len(images) or 1, *new, images.shape[3]))
    return new


def _step(old: int, new: int, align_corners: bool) -> Array:
    inset = align_corners and min(old, new) > 1
    return np.float32(old - inset) / np.float32(new - inset)


def _positions(old: int, new: int, align_corners: bool, half_pixel: bool) -> Array:
    """Where each output pixel falls in the input, measured from the input's edge if half_pixel."""
    require(not (align_corners and half_pixel), "align_corners rules out half_pixel_centers.")
    return (np.arange(new, dtype=np.float32) + _HALF * half_pixel) * _step(old, new, align_corners)


def _take(xp: Namespace, x: Array, indices: Array, axis: int) -> Array:
    return xp.take(x, indices.astype(np.int32), axis, mode="clip")


def _nearest(xp: Namespace, x: Array, size: list[int], align: bool, half_pixel: bool) -> Array:
    for axis in (1, 2) if size[0] < x.shape[1] else (2, 1):
        positions = _positions(x.shape[axis], size[axis - 1], align, half_pixel)
        x = _take(xp, x, positions.astype(np.float64) + align / 2, axis)
    return x


def _interpolate(xp: Namespace, x: Array, below: Array, above: Array, part: Array) -> Array:
    """Blend pairs of slices along the axis where `part` starts, so that equal ends stay exact."""
    low, high = (_take(xp, x, i, -part.ndim).astype(np.float32, copy=False) for i in (below, above))
    high -= low
    high *= part
    high += low
    return high


def _bilinear(xp: Namespace, x: Array, size: list[int], align: bool, half_pixel: bool) -> Array:
    if list(x.shape[1:3]) == size:
        return x.astype(np.float32, copy=False)
    rows, columns = (
        _positions(old, new, align, half_pixel) - _HALF * half_pixel
        for old, new in zip(x.shape[1:], size)
    )
    pairs = np.clip([np.floor(rows), np.ceil(rows)], 0, x.shape[1] - 1)
    needed, pairs = np.unique(pairs, return_inverse=True)
    if len(needed) < x.shape[1]:
        x = _take(xp, x, needed, 1)
    part = (columns - np.floor(columns))[:, None]
    if xp is np:  # Its loops are quick only over long runs of equal shape.
        part = part.repeat(x.shape[3], 1)
    x = _interpolate(xp, x, np.floor(columns), np.ceil(columns), part)
    return _interpolate(xp, x, pairs[0], pairs[1], (rows - np.floor(rows))[:, None, None])


def _resample(xp: Namespace, x: Array, rows: Taps, columns: Taps) -> Array:
    for indices, weights in (rows, columns):
        taps, weights = _take(xp, x, indices, 1).astype(np.float32), weights.astype(np.float32)
        if xp is np:
            x = np.einsum("notwc,ot->nowc", taps, weights).swapaxes(1, 2)
        else:
            x = (taps * weights[:, :, None, None]).sum(2).swapaxes(1, 2)
    return x


def _cubic(x: Array, a: float = -0.5) -> Array:
    far = ((a * x - 5 * a) * x + 8 * a) * x - 4 * a
    return np.where(x < 1, ((a + 2) * x - (a + 3)) * x * x + 1, far * (x < 2))


def _normalized(weights: Array) -> Array:
    total = weights.sum(1, keepdims=True)
    return weights / np.where(abs(total) > 1e-35, total, np.inf)


def _bicubic_taps(old: int, new: int, align: bool, half_pixel: bool) -> Taps:
    positions = _positions(old, new, align, half_pixel)[:, None] - _HALF * half_pixel
    base, offsets = np.floor(positions), np.arange(-1, 3)
    distances = abs(np.rint((positions - base) * _CUBIC_STEPS) / _CUBIC_STEPS - offsets)
    indices = base + offsets
    if half_pixel:
        return indices, _normalized(_cubic(distances) * (indices >= 0) * (indices < old))
    return indices, _cubic(distances, -0.75)


def _area_taps(old: int, new: int, align: bool, half_pixel: bool) -> Taps:
    step = _step(old, new, align)
    edges = np.arange(new + 1, dtype=np.float32)[:, None] * step
    count = (np.ceil(edges[1:]) - np.floor(edges[:-1])).max()
    indices = np.floor(edges[:-1]) + np.arange(max(count, 1))
    covered = np.minimum(indices + 1, edges[1:]) - np.maximum(indices, edges[:-1])
    return indices, np.maximum(covered, 0) / step


def _weighted(
    taps: Callable[..., Taps], xp: Namespace, x: Array, size: list[int], *modes: bool
) -> Array:
    return _resample(xp, x, *(taps(old, new, *modes) for old, new in zip(x.shape[1:], size)))


_METHODS: dict[str, Callable[..., Array]] = {
    "ResizeNearestNeighbor": _nearest,
    "ResizeBilinear": _bilinear,
    "ResizeBicubic": functools.partial(_weighted, _bicubic_taps),
    "ResizeArea": functools.partial(_weighted, _area_taps),
}


@kernel(*_METHODS, static=("size",))
def resize(
    xp: Namespace,
    images: Array,
    size: Array,
    *,
    op: str,
    align_corners: bool,
    half_pixel_centers: bool = False,
) -> Array:
    return _METHODS[op](xp, images, _new_size(images, size), align_corners, half_pixel_centers)


def _transposed(xp: Namespace, forward: Callable[..., Array], grad: Array, size: Any) -> Array:
    """The gradient of a resize from `size` to the size of `grad`."""
    shape = allocatable((len(grad), *size, grad.shape[3]))
    if not grad.size or 0 in shape:
        return xp.zeros(shape)
    zeros = xp.zeros(shape, np.float32 if grad.dtype == np.float32 else np.float64)
    result, pull_back = jax.vjp(lambda x: forward(x, list(grad.shape[1:3])), zeros)
    return pull_back(grad.astype(result.dtype))[0]


@xla_kernel(
    "ResizeNearestNeighborGrad", "ResizeBilinearGrad", "ResizeBicubicGrad", static=("size",)
)
def resize_grad(
    xp: Namespace,
    grad: Array,
    original: Array,
    *,
    op: str,
    align_corners: bool,
    half_pixel_centers: bool,
) -> Array:
    """`original` is the images, except that the nearest neighbour's op takes only their size."""
    require_rank(4, grads=grad)
    if op == "ResizeNearestNeighborGrad":
        size = _new_size(grad, original)
    else:
        require_shape((len(grad), None, None, grad.shape[3]), original_image=original)
        size = original.shape[1:3]
    method = _METHODS[op.removesuffix("Grad")]
    return _transposed(
        xp, lambda x, new: method(xp, x, new, align_corners, half_pixel_centers), grad, size
    )


def _lanczos(radius: int) -> tuple[float, Callable[[Array], Array]]:
    return radius, lambda x: np.sinc(x) * np.sinc(x / radius) * (x < radius)


def _mitchell(x: Array) -> Array:
    far = ((-7 / 18 * x + 2) * x - 10 / 3) * x + 16 / 9
    return np.where(x < 1, (7 / 6 * x - 2) * x * x + 8 / 9, far * (x < 2))


_FILTERS: dict[str, tuple[float, Callable[[Array], Array]]] = {  # Radius, and weight by distance.
    "lanczos1": _lanczos(1),
    "lanczos3": _lanczos(3),
    "lanczos5": _lanczos(5),
    "gaussian": (1.5, lambda x: np.exp(-2 * x * x) * (x < 1.5)),
    "box": (1, lambda x: np.heaviside(0.5 - x, 0.5)),
    "triangle": (1, lambda x: np.maximum(1 - x, 0)),
    "keyscubic": (2, _cubic),
    "mitchellcubic": (2, _mitchell),
}


@functools.lru_cache(16)
def _filter_taps(old: int, new: int, scale: Array, shift: Array, name: str, smooth: bool) -> Taps:
    radius, weigh = _FILTERS[name]
    step = 1 / scale
    stretch = max(step, 1) if smooth else 1
    centres = (np.arange(new, dtype=np.float32)[:, None] + _HALF) * step - step * shift
    count = min(2 * math.ceil(min(radius * stretch, old)) + 1, old)
    first = np.clip(np.ceil(centres - radius * stretch - _HALF), 0, old - count)
    indices = first + np.arange(count, dtype=np.float32)
    weights = weigh(abs((indices + _HALF - centres) * (1 / stretch)))
    return indices, _normalized(weights * (centres >= 0) * (centres <= old))


@kernel("ScaleAndTranslate", static=("size", "scale", "translation"))
def scale_and_translate(
    xp: Namespace,
    images: Array,
    size: Array,
    scale: Array,
    translation: Array,
    *,
    kernel_type: str,
    antialias: bool,
) -> Array:
    name = kernel_type.lower()
    require(name in _FILTERS, f"kernel_type must be one of {', '.join(_FILTERS)}, not {name!r}.")
    require_shape((2,), scale=scale, translation=translation)
    require((scale > 0).all(), f"scale must be positive, not {scale.tolist()}.")
    axes = zip(images.shape[1:], _new_size(images, size), scale, translation)
    return _resample(xp, images, *(_filter_taps(*axis, name, antialias) for axis in axes))


@xla_kernel("ScaleAndTranslateGrad", static=("scale", "translation"))
def scale_and_translate_grad(
    xp: Namespace, grad: Array, images: Array, *placement: Array, kernel_type: str, antialias: bool
) -> Array:
    def forward(x: Array, size: list[int]) -> Array:
        return scale_and_translate(
            xp, x, np.array(size), *placement, kernel_type=kernel_type, antialias=antialias
        )

    require_rank(4, grads=grad, original_image=images)
    return _transposed(xp, forward, grad, images.shape[1:3])
