"""Colour: hue, saturation and value, and contrast. A hue runs from 0 to 1."""

from __future__ import annotations

import numpy as np

from tailrace_base.errors import FailedPreconditionError, InvalidArgumentError
from tailrace_tensors._kernels.nn.operands import require_rank
from tailrace_tensors._runtime import Array, Namespace, kernel, require


def _planes(images: Array, rank: int = 1) -> tuple[Array, Array, Array]:
    """The three channels. The conversions, whose rank is 1, raise another class than the rest."""
    require(images.ndim >= rank, f"images must have at least {rank} axes, not {images.ndim}.")
    require(
        images.shape[-1] == 3,
        f"images must have 3 channels, not shape {list(images.shape)}.",
        FailedPreconditionError if rank == 1 else InvalidArgumentError,
    )
    return images[..., 0], images[..., 1], images[..., 2]


def _hue_and_range(xp: Namespace, red: Array, green: Array, blue: Array) -> tuple[Array, ...]:
    """The hue, the largest of the three, and how far below it the smallest is."""
    value = xp.maximum(xp.maximum(red, green), blue)
    spread = value - xp.minimum(xp.minimum(red, green), blue)
    unit = 1 / (6 * spread)
    hue = xp.where(green == value, unit * (blue - red) + 1 / 3, unit * (red - green) + 2 / 3)
    hue = xp.where(spread > 0, xp.where(red == value, unit * (green - blue), hue), 0)
    return xp.where(hue < 0, hue + 1, hue), value, spread


def _saturation(xp: Namespace, value: Array, spread: Array) -> Array:
    return xp.where(value > 0, spread / value, 0)


def _rgb(xp: Namespace, hue: Array, value: Array, spread: Array) -> Array:
    sixths = 6 * hue
    shares = abs(sixths - 3) - 1, 2 - abs(sixths - 2), 2 - abs(sixths - 4)
    return xp.stack([value - spread * (1 - xp.clip(share, 0, 1)) for share in shares], -1)


@kernel("RGBToHSV", widen=True)
def rgb_to_hsv(xp: Namespace, images: Array) -> Array:
    hue, value, spread = _hue_and_range(xp, *_planes(images))
    return xp.stack([hue, _saturation(xp, value, spread), value], -1)


@kernel("HSVToRGB", widen=True)
def hsv_to_rgb(xp: Namespace, images: Array) -> Array:
    hue, saturation, value = _planes(images)
    return _rgb(xp, hue, value, saturation * value)


@kernel("AdjustHue", widen=True)
def adjust_hue(xp: Namespace, images: Array, delta: Array) -> Array:
    require_rank(0, delta=delta)
    hue, value, spread = _hue_and_range(xp, *_planes(images, 3))
    return _rgb(xp, (hue + delta) % 1, value, spread)


@kernel("AdjustSaturation", widen=True)
def adjust_saturation(xp: Namespace, images: Array, scale: Array) -> Array:
    require_rank(0, scale=scale)
    hue, value, spread = _hue_and_range(xp, *_planes(images, 3))
    return _rgb(xp, hue, value, xp.clip(_saturation(xp, value, spread) * scale, 0, 1) * value)


@kernel("AdjustContrastv2", widen=True)
def adjust_contrast(xp: Namespace, images: Array, factor: Array) -> Array:
    require(images.ndim >= 3, f"images must have at least 3 axes, not shape {list(images.shape)}.")
    require_rank(0, contrast_factor=factor)
    total = images.sum(-3, np.float32, keepdims=True).sum(-2, keepdims=True)
    mean = total / (images.shape[-3] * images.shape[-2])
    return (images - mean) * factor + mean
