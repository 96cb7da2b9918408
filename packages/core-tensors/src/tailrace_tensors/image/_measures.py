"""Measures of an image's edges, and of how alike two images are."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import require
from tailrace_tensors._core.shapes import dimension, dimensions, inner_shape, joined, outer_shape
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.tensors import Tensor
from tailrace_tensors.image._pixels import as_images, convert_image_dtype

__all__ = ["image_gradients", "psnr", "sobel_edges", "ssim", "ssim_multiscale", "total_variation"]

_SOBEL = np.outer([-1, 0, 1], [1, 2, 1])


def _differences(images: Tensor) -> tuple[Tensor, Tensor]:
    return images[..., 1:, :, :] - images[..., :-1, :, :], images[..., 1:, :] - images[..., :-1, :]


def total_variation(images: Any, name: str | None = None) -> Tensor:
    """The sum of the absolute differences between neighbouring pixels, in each image."""
    down, across = (ops.Sum(ops.Abs(x), [-3, -2, -1]) for x in _differences(as_images(images)))
    return down + across


def image_gradients(image: Any) -> tuple[Tensor, Tensor]:
    """The step from each pixel to the one below, and to the one on its right; 0 at the edge."""
    down, across = _differences(as_images(image, (4,)))
    none, one = [0, 0], [0, 1]
    return ops.Pad(down, [none, one, none, none]), ops.Pad(across, [none, none, one, none])


def _filtered(images: Tensor, taps: np.ndarray) -> Tensor:
    """Each channel of a batch under each of the filters in `taps`, [height, width, filters]."""
    filters = ops.Tile(as_type(taps[:, :, None], images.dtype), [1, 1, dimensions(images)[3], 1])
    return ops.DepthwiseConv2dNative(images, filters, strides=(1, 1, 1, 1), padding="VALID")


def sobel_edges(image: Any) -> Tensor:
    """The vertical and horizontal Sobel filters of each channel, on a new last axis."""
    image = as_images(image, (4,))
    padded = ops.MirrorPad(image, [[0, 0], [1, 1], [1, 1], [0, 0]], mode="REFLECT")
    return ops.Reshape(_filtered(padded, np.dstack([_SOBEL, _SOBEL.T])), [*dimensions(image), 2])


def _comparable(a: Any, b: Any, max_val: Any) -> list[Tensor]:
    """Two images and their greatest value, on the scale of float32 pixels."""
    a, b = as_images(a, ()), as_images(b, ())
    a.shape[-3:].assert_is_compatible_with(b.shape[-3:])
    return [convert_image_dtype(x, dtypes.float32) for x in (a, b, as_type(max_val, a.dtype))]


def psnr(a: Any, b: Any, max_val: Any, name: str | None = None) -> Tensor:
    """The peak signal-to-noise ratio of each pair of images, in decibels."""
    a, b, peak = _comparable(a, b, max_val)
    noise = ops.Mean(ops.SquaredDifference(a, b), [-3, -2, -1])
    return (2 * ops.Log(peak) - ops.Log(noise)) * (10 / math.log(10))


def _flat_batch(function: Any, images: Tensor) -> Tensor:
    """Apply a function of one batch axis to images with any number of them."""
    result = function(ops.Reshape(images, [-1, *(dimension(images, i) for i in (-3, -2, -1))]))
    return ops.Reshape(result, joined(outer_shape(images, -3), inner_shape(result, 1)))


def _likeness(
    a: Tensor, b: Tensor, peak: Tensor, size: int, sigma: float, k1: float, k2: float
) -> tuple[Tensor, Tensor]:
    """Maps of the likeness in luminance, and in contrast and structure (Wang and others, 2004)."""
    require(
        ops.Min(ops.Shape(a)[-3:-1], 0) >= size,
        f"Images must be at least {size} pixels wide and high.",
    )
    bell = np.exp(-0.5 * ((np.arange(size) - (size - 1) / 2) / sigma) ** 2)
    bell /= bell.sum()

    def blur(x: Tensor) -> Tensor:
        return _filtered(_filtered(x, bell[:, None, None]), bell[None, :, None])

    mean_a, mean_b, products, squares = (_flat_batch(blur, x) for x in (a, b, a * b, a * a + b * b))
    shared, own = 2 * mean_a * mean_b, mean_a * mean_a + mean_b * mean_b
    c1, c2 = (k1 * peak) ** 2, (k2 * peak) ** 2
    return (shared + c1) / (own + c1), (2 * products - shared + c2) / (squares - own + c2)


def ssim(
    img1: Any,
    img2: Any,
    max_val: Any,
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
    return_index_map: bool = False,
) -> Tensor:
    """The structural similarity of each pair of images, or of each window: 1 if they are equal."""
    a, b, peak = _comparable(img1, img2, max_val)
    luminance, structure = _likeness(a, b, peak, filter_size, filter_sigma, k1, k2)
    return ops.Mean(luminance * structure, -1 if return_index_map else [-3, -2, -1])


def _halved(images: Tensor) -> Tensor:
    return ops.AvgPool(images, ksize=(1, 2, 2, 1), strides=(1, 2, 2, 1), padding="SAME")


def ssim_multiscale(
    img1: Any,
    img2: Any,
    max_val: Any,
    power_factors: Sequence[float] = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333),
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
) -> Tensor:
    """`ssim` over scales that halve, each raised to its power. Luminance counts at the last."""
    a, b, peak = _comparable(img1, img2, max_val)
    product: Any = 1.0
    for scale, power in enumerate(power_factors, 1):
        luminance, likeness = _likeness(a, b, peak, filter_size, filter_sigma, k1, k2)
        if scale == len(power_factors):
            likeness = likeness * luminance
        else:
            a, b = _flat_batch(_halved, a), _flat_batch(_halved, b)
        product = product * ops.Relu(ops.Mean(likeness, [-3, -2])) ** power
    return ops.Mean(product, -1)
