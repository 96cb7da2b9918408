"""Random changes to images. Each has a stateless twin, whose seed is a pair of integers."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors import random
from tailrace_tensors._assertions import require
from tailrace_tensors._core.shapes import axis_count, joined, outer_shape, shaped
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.image import _colour
from tailrace_tensors.image._pixels import as_images
from tailrace_tensors.random._seeds import seed_attributes

__all__ = [
    "random_brightness",
    "random_contrast",
    "random_crop",
    "random_flip_left_right",
    "random_flip_up_down",
    "random_hue",
    "random_jpeg_quality",
    "random_saturation",
    "sample_distorted_bounding_box",
    "stateless_random_brightness",
    "stateless_random_contrast",
    "stateless_random_crop",
    "stateless_random_flip_left_right",
    "stateless_random_flip_up_down",
    "stateless_random_hue",
    "stateless_random_jpeg_quality",
    "stateless_random_saturation",
    "stateless_sample_distorted_bounding_box",
]

Sampler = Callable[..., Tensor]


def _stateful(seed: int | None) -> Sampler:
    return functools.partial(random.uniform, seed=seed)


def _stateless(seed: Any) -> Sampler:
    return functools.partial(random.stateless_uniform, seed=seed)


def _brightness(image: Any, limit: Any, uniform: Sampler) -> Tensor:
    require(limit >= 0, "max_delta must be at least 0.")
    return _colour.adjust_brightness(image, uniform([], minval=-limit, maxval=limit))


def _hue(image: Any, limit: Any, uniform: Sampler) -> Tensor:
    require((limit >= 0) & (limit <= 0.5), "max_delta must be within [0, 0.5].")
    return _colour.adjust_hue(image, uniform([], minval=-limit, maxval=limit))


def _factor(lower: Any, upper: Any, uniform: Sampler) -> Tensor:
    require((lower >= 0) & (lower < upper), "lower must be at least 0, and less than upper.")
    return uniform([], minval=lower, maxval=upper)


def _quality(image: Any, lower: Any, upper: Any, uniform: Sampler) -> Tensor:
    require((lower >= 0) & (lower < upper) & (upper <= 100), "Qualities must rise within [0, 100].")
    quality = uniform([], minval=lower, maxval=upper, dtype=dtypes.int32)
    return _colour.adjust_jpeg_quality(image, quality)


def _flip(image: Any, axis: int, uniform: Sampler) -> Tensor:
    image = as_images(image)
    # TensorFlow flips one image on a low draw, but the images of a batch on a high one.
    draws = uniform(joined(outer_shape(image, -3)))
    flips = ops.SelectV2(axis_count(image) > 3, draws > 0.5, draws < 0.5)[..., None, None, None]
    return shaped(ops.SelectV2(flips, ops.ReverseV2(image, [axis]), image), image.shape)


def _crop(value: Any, size: Any, uniform: Sampler) -> Tensor:
    value, size = convert_to_tensor(value), convert_to_tensor(size, dtypes.int32)
    room = ops.Shape(value) - size
    require(ops.All(room >= 0, 0), f"The crop does not fit inside the shape {value.shape}.")
    draws = uniform(ops.Shape(room), maxval=dtypes.int32.max, dtype=dtypes.int32)
    return ops.Slice(value, draws % (room + 1), size)


def random_brightness(image: Any, max_delta: Any, seed: int | None = None) -> Tensor:
    """`adjust_brightness` by up to `max_delta` either way."""
    return _brightness(image, max_delta, _stateful(seed))


def stateless_random_brightness(image: Any, max_delta: Any, seed: Any) -> Tensor:
    """`random_brightness`, decided by the seed alone."""
    return _brightness(image, max_delta, _stateless(seed))


def random_contrast(image: Any, lower: Any, upper: Any, seed: int | None = None) -> Tensor:
    """`adjust_contrast` by a factor in [lower, upper)."""
    return _colour.adjust_contrast(image, _factor(lower, upper, _stateful(seed)))


def stateless_random_contrast(image: Any, lower: Any, upper: Any, seed: Any) -> Tensor:
    """`random_contrast`, decided by the seed alone."""
    return _colour.adjust_contrast(image, _factor(lower, upper, _stateless(seed)))


def random_hue(image: Any, max_delta: Any, seed: int | None = None) -> Tensor:
    """`adjust_hue` by up to `max_delta` either way."""
    return _hue(image, max_delta, _stateful(seed))


def stateless_random_hue(image: Any, max_delta: Any, seed: Any) -> Tensor:
    """`random_hue`, decided by the seed alone."""
    return _hue(image, max_delta, _stateless(seed))


def random_saturation(image: Any, lower: Any, upper: Any, seed: int | None = None) -> Tensor:
    """`adjust_saturation` by a factor in [lower, upper)."""
    return _colour.adjust_saturation(image, _factor(lower, upper, _stateful(seed)))


def stateless_random_saturation(image: Any, lower: Any, upper: Any, seed: Any = None) -> Tensor:
    """`random_saturation`, decided by the seed alone."""
    return _colour.adjust_saturation(image, _factor(lower, upper, _stateless(seed)))


def random_jpeg_quality(
    image: Any, min_jpeg_quality: Any, max_jpeg_quality: Any, seed: int | None = None
) -> Tensor:
    """`adjust_jpeg_quality` to a quality in this range."""
    return _quality(image, min_jpeg_quality, max_jpeg_quality, _stateful(seed))


def stateless_random_jpeg_quality(
    image: Any, min_jpeg_quality: Any, max_jpeg_quality: Any, seed: Any
) -> Tensor:
    """`random_jpeg_quality`, decided by the seed alone."""
    return _quality(image, min_jpeg_quality, max_jpeg_quality, _stateless(seed))


def random_flip_left_right(image: Any, seed: int | None = None) -> Tensor:
    """Reverse the columns of each image, or not, at even odds."""
    return _flip(image, -2, _stateful(seed))


def stateless_random_flip_left_right(image: Any, seed: Any) -> Tensor:
    """`random_flip_left_right`, decided by the seed alone."""
    return _flip(image, -2, _stateless(seed))


def random_flip_up_down(image: Any, seed: int | None = None) -> Tensor:
    """Reverse the rows of each image, or not, at even odds."""
    return _flip(image, -3, _stateful(seed))


def stateless_random_flip_up_down(image: Any, seed: Any) -> Tensor:
    """`random_flip_up_down`, decided by the seed alone."""
    return _flip(image, -3, _stateless(seed))


def random_crop(value: Any, size: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    """A block of this size from anywhere in a tensor."""
    return _crop(value, size, _stateful(seed))


def stateless_random_crop(value: Any, size: Any, seed: Any, name: str | None = None) -> Tensor:
    """`random_crop`, decided by the seed alone."""
    return _crop(value, size, _stateless(seed))


def sample_distorted_bounding_box(
    image_size: Any,
    bounding_boxes: Any,
    seed: int = 0,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = None,
    area_range: Any = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """The start and size of a random crop that covers enough of some box, and its own box."""
    return ops.SampleDistortedBoundingBoxV2(
        image_size,
        bounding_boxes,
        min_object_covered,
        **(seed_attributes(seed) if seed else {}),
        aspect_ratio_range=aspect_ratio_range,
        area_range=area_range,
        max_attempts=max_attempts,
        use_image_if_no_bounding_boxes=use_image_if_no_bounding_boxes,
    )


def stateless_sample_distorted_bounding_box(
    image_size: Any,
    bounding_boxes: Any,
    seed: Any,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = None,
    area_range: Any = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """`sample_distorted_bounding_box`, decided by the seed alone."""
    return ops.StatelessSampleDistortedBoundingBox(
        image_size,
        bounding_boxes,
        min_object_covered,
        seed,
        aspect_ratio_range=aspect_ratio_range,
        area_range=area_range,
        max_attempts=max_attempts,
        use_image_if_no_bounding_boxes=use_image_if_no_bounding_boxes,
    )
