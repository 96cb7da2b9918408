"""Colour spaces, and adjustments to each pixel's colour."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import ensure
from tailrace_tensors._core.shapes import computed, dimension, shaped
from tailrace_tensors._operands import as_type
from tailrace_tensors._overloads import overloadable
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.image._pixels import as_images, convert_image_dtype

__all__ = [
    "adjust_brightness",
    "adjust_contrast",
    "adjust_gamma",
    "adjust_hue",
    "adjust_jpeg_quality",
    "adjust_saturation",
    "grayscale_to_rgb",
    "hsv_to_rgb",
    "per_image_standardization",
    "rgb_to_grayscale",
    "rgb_to_hsv",
    "rgb_to_yiq",
    "rgb_to_yuv",
    "yiq_to_rgb",
    "yuv_to_rgb",
]

# Each row gives one channel of the result.
_GREY = [[0.2989, 0.587, 0.114]]
_LUMA = [0.299, 0.587, 0.114]
_TO_YIQ = [_LUMA, [0.59590059, -0.27455667, -0.32134392], [0.2115, -0.52273617, 0.31119955]]
_TO_YUV = [_LUMA, [-0.14714119, -0.28886916, 0.43601035], [0.61497538, -0.51496512, -0.10001026]]
_FROM_YIQ = [
    [1, 0.95598634, 0.6208248],
    [1, -0.27201283, -0.64720424],
    [1, -1.10674021, 1.70423049],
]
_FROM_YUV = [[1, 0, 1.13988303], [1, -0.394642334, -0.58062185], [1, 2.03206185, 0]]


def _mixed(images: Any, weights: Any) -> Tensor:
    images = convert_to_tensor(images)
    pixels = ops.MatMul(ops.Reshape(images, [-1, ops.Shape(images)[-1]]), weights, transpose_b=True)
    return ops.Reshape(pixels, ops.ConcatV2([ops.Shape(images)[:-1], [len(weights)]], 0))


def rgb_to_grayscale(images: Any, name: str | None = None) -> Tensor:
    """The brightness of each pixel, as one channel."""
    images = convert_to_tensor(images)
    grey = _mixed(convert_image_dtype(images, dtypes.float32), _GREY)
    return convert_image_dtype(grey, images.dtype)


def grayscale_to_rgb(images: Any, name: str | None = None) -> Tensor:
    """Repeat the only channel three times."""
    images = convert_to_tensor(images)
    if images.shape.rank in (0, 1) or images.shape[-1] not in (1, None):
        raise ValueError(f"Grey images must have one channel, but the shape is {images.shape}.")
    ensure(computed(ops.Equal, dimension(images, -1), 1), "Grey images must have one channel.")
    return shaped(ops.ConcatV2([images] * 3, -1), images.shape[:-1].concatenate([3]))


def rgb_to_hsv(images: Any, name: str | None = None) -> Tensor:
    """Hue, saturation and value, each from 0 to 1."""
    return ops.RGBToHSV(images)


def hsv_to_rgb(images: Any, name: str | None = None) -> Tensor:
    """The inverse of `rgb_to_hsv`."""
    return ops.HSVToRGB(images)


def rgb_to_yiq(images: Any) -> Tensor:
    """Luma and NTSC's two chroma channels."""
    return _mixed(images, _TO_YIQ)


def yiq_to_rgb(images: Any) -> Tensor:
    """The inverse of `rgb_to_yiq`."""
    return _mixed(images, _FROM_YIQ)


def rgb_to_yuv(images: Any) -> Tensor:
    """Luma and PAL's two chroma channels."""
    return _mixed(images, _TO_YUV)


def yuv_to_rgb(images: Any) -> Tensor:
    """The inverse of `rgb_to_yuv`."""
    return _mixed(images, _FROM_YUV)


def _in_floats(function: Callable[..., Tensor], image: Any, *settings: Any) -> Tensor:
    """Adjust the floating-point form of an image, and give the result the image's dtype."""
    image = convert_to_tensor(image)
    x = image if image.dtype is dtypes.float16 else convert_image_dtype(image, dtypes.float32)
    return convert_image_dtype(function(x, *settings), image.dtype, saturate=True)


@overloadable
def adjust_brightness(image: Any, delta: Any) -> Tensor:
    """Add `delta` to every channel, on a scale from 0 to 1."""
    return _in_floats(lambda x: x + as_type(delta, x.dtype), image)


def adjust_contrast(images: Any, contrast_factor: Any) -> Tensor:
    """Multiply each channel's distance from its mean in that image."""
    return _in_floats(ops.AdjustContrastv2, images, contrast_factor)


@overloadable
def adjust_gamma(image: Any, gamma: Any = 1, gain: Any = 1) -> Tensor:
    """`gain * image ** gamma`, on a scale from 0 to 1."""
    if isinstance(gamma, (int, float)) and gamma < 0:
        raise ValueError(f"gamma must be at least 0, but is {gamma}.")
    return _in_floats(lambda x: x**gamma * gain, image)


def adjust_hue(image: Any, delta: Any, name: str | None = None) -> Tensor:
    """Turn the hue by `delta` of a full circle."""
    if isinstance(delta, (int, float)) and abs(delta) > 1:
        raise ValueError(f"delta must be within [-1, 1], but is {delta}.")
    return _in_floats(ops.AdjustHue, image, delta)


def adjust_saturation(image: Any, saturation_factor: Any, name: str | None = None) -> Tensor:
    """Multiply the saturation."""
    return _in_floats(ops.AdjustSaturation, image, saturation_factor)


def adjust_jpeg_quality(
    image: Any, jpeg_quality: Any, dct_method: str = "", name: str | None = None
) -> Tensor:
    """An image as it comes back from a JPEG file of a quality from 0 to 100."""
    image = convert_to_tensor(image)
    pixels = convert_image_dtype(image, dtypes.uint8, saturate=True)
    encoded = ops.EncodeJpegVariableQuality(pixels, jpeg_quality)
    pixels = ops.DecodeJpeg(encoded, channels=image.shape[-1], dct_method=dct_method)
    return convert_image_dtype(pixels, image.dtype, saturate=True)


def per_image_standardization(image: Any) -> Tensor:
    """Each image in float32, with a mean of 0 and, unless it is uniform, a variance of 1."""
    image, axes = as_type(as_images(image, ()), dtypes.float32), [-3, -2, -1]
    centred = image - ops.Mean(image, axes, keep_dims=True)
    deviation = ops.Sqrt(ops.Mean(ops.Square(centred), axes, keep_dims=True))
    count = as_type(ops.Prod(ops.Shape(image)[-3:], 0), dtypes.float32)
    return centred / ops.Maximum(deviation, ops.Rsqrt(count))
