"""Sampling images within boxes, or around points, that are themselves data."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tailrace_base.errors import OutOfRangeError
from tailrace_tensors._kernels.array.operands import allocatable
from tailrace_tensors._kernels.nn.operands import require_rank, require_shape, sizes
from tailrace_tensors._runtime import (
    Array,
    Namespace,
    NotCompilable,
    check,
    jax,
    kernel,
    require,
    xla_kernel,
)


def _samples(xp: Namespace, start: Array, end: Array, length: int, count: int) -> Array:
    """The coordinates, in pixels, of `count` samples across each box."""
    if count == 1:
        return 0.5 * (start + end) * (length - 1)
    step = (end - start) * (length - 1) / (count - 1)
    return start * (length - 1) + xp.arange(count, dtype=np.float32) * step


def _crop(
    xp: Namespace,
    images: Array,
    boxes: Array,
    owners: Array,
    size: Sequence[int],
    method: str,
    outside: float = 0,
) -> Array:
    require_rank(4, image=images)
    require_shape((None, 4), boxes=boxes)
    require_shape(boxes.shape[:1], box_ind=owners)
    batch, height, width, channels = images.shape
    require(min(height, width, *size) > 0, "the images and the crops must not be empty.")
    allocatable((len(boxes), *size, channels))
    check(
        (owners >= 0) & (owners < batch), f"box_ind must be within [0, {batch}).", OutOfRangeError
    )
    check(xp.isfinite(boxes), "boxes must be finite.")
    y = _samples(xp, boxes[:, 0:1], boxes[:, 2:3], height, size[0])[:, :, None]
    x = _samples(xp, boxes[:, 1:2], boxes[:, 3:4], width, size[1])[:, None, :]
    inside = (y >= 0) & (y <= height - 1) & (x >= 0) & (x <= width - 1)
    pixels = images.reshape(batch * height * width, channels)

    def at(row: Array, column: Array) -> Array:
        index = (owners[:, None, None] * height + row.astype(int)) * width + column.astype(int)
        return xp.take(pixels, index, 0, mode="clip").astype(np.float32, copy=False)

    def blend(low: Array, high: Array, position: Array) -> Array:
        return low + (high - low) * (position - xp.floor(position))[..., None]

    if method == "nearest":
        crops = at(xp.floor(y + 0.5), xp.floor(x + 0.5))
    else:
        top, bottom = (
            blend(at(row, xp.floor(x)), at(row, xp.ceil(x)), x) for row in (xp.floor(y), xp.ceil(y))
        )
        crops = blend(top, bottom, y)
    return xp.where(inside[..., None], crops, outside)


@kernel("CropAndResize", static=("crop_size",))
def crop_and_resize(
    xp: Namespace,
    images: Array,
    boxes: Array,
    owners: Array,
    size: Array,
    *,
    method: str,
    extrapolation_value: float,
) -> Array:
    return _crop(
        xp, images, boxes, owners, sizes("crop_size", size, 2), method, extrapolation_value
    )


@xla_kernel("CropAndResizeGradImage", static=("image_size",))
def image_grad(
    xp: Namespace, grad: Array, boxes: Array, owners: Array, image_size: Array, *, method: str
) -> Array:
    require_rank(4, grads=grad)
    images = xp.zeros(sizes("image_size", image_size, 4), np.float32)
    _, pull_back = jax.vjp(lambda x: _crop(xp, x, boxes, owners, grad.shape[1:3], method), images)
    return pull_back(grad)[0]


@xla_kernel("CropAndResizeGradBoxes")
def boxes_grad(
    xp: Namespace, grad: Array, images: Array, boxes: Array, owners: Array, *, method: str
) -> Array:
    require_rank(4, grads=grad)
    _, pull_back = jax.vjp(lambda b: _crop(xp, images, b, owners, grad.shape[1:3], method), boxes)
    return pull_back(grad)[0]


@kernel("ExtractGlimpse", "ExtractGlimpseV2", static=("size",))
def glimpse(
    xp: Namespace,
    images: Array,
    size: Array,
    offsets: Array,
    *,
    op: str,
    centered: bool,
    normalized: bool,
    uniform_noise: bool,
    noise: str,
) -> Array:
    require(noise in ("uniform", "gaussian", "zero", ""), f"there is no noise called {noise!r}.")
    require(not uniform_noise or noise in ("uniform", ""), f"uniform_noise rules out {noise!r}.")
    require_rank(4, input=images)
    require_shape((len(images), 2), offsets=offsets)
    shape = allocatable((len(images), *sizes("size", size, 2), images.shape[3]))
    extent, half = np.array(images.shape[1:3], np.float32), size.astype(np.float32) / 2
    if normalized:
        offsets = offsets * extent
    if op == "ExtractGlimpse" or (centered and normalized):  # The offsets are the middles.
        offsets = (offsets / 2 + extent / 2 if centered else offsets) - half
    elif centered:
        offsets = offsets + extent / 2
    corners = offsets.astype(int)
    y = (corners[:, :1] + xp.arange(shape[1]))[:, :, None]
    x = (corners[:, 1:] + xp.arange(shape[2]))[:, None, :]
    inside = ((y >= 0) & (y < extent[0]) & (x >= 0) & (x < extent[1]))[..., None]
    seen = images[xp.arange(len(images))[:, None, None], y % images.shape[1], x % images.shape[2]]
    if noise == "zero":
        return xp.where(inside, seen, 0)
    if xp is not np:
        raise NotCompilable("a glimpse's noise is drawn on the host")
    random, each_image = np.random.default_rng(), {"axis": (1, 2), "keepdims": True}
    low, high = images.min(**each_image), images.max(**each_image)
    if uniform_noise or noise == "uniform":
        return np.where(inside, seen, random.uniform(low, high, shape))
    filler = random.normal(images.mean(**each_image), images.std(**each_image), shape)
    return np.where(inside, seen, filler.clip(low, high))
