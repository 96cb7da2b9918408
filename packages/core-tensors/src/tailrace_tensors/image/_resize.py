"""Resampling images. A pixel's centre is half a pixel in from its corner."""

from __future__ import annotations

from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import require
from tailrace_tensors._core.mapping import map_fn
from tailrace_tensors._core.shapes import computed, dimensions
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.ragged import RaggedTensor
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.image._geometry import at_least_zero, pad_to_bounding_box
from tailrace_tensors.image._pixels import as_images, on_batch, ranked_images

__all__ = ["ResizeMethod", "crop_and_resize", "resize", "resize_with_pad"]


class ResizeMethod:
    """The names that `resize` takes as its `method`."""

    AREA = "area"
    BICUBIC = "bicubic"
    BILINEAR = "bilinear"
    GAUSSIAN = "gaussian"
    LANCZOS3 = "lanczos3"
    LANCZOS5 = "lanczos5"
    MITCHELLCUBIC = "mitchellcubic"
    NEAREST_NEIGHBOR = "nearest"


_METHODS = [method for name, method in vars(ResizeMethod).items() if name.isupper()]
_KERNELS = {"bilinear": "triangle", "bicubic": "keyscubic"}  # ScaleAndTranslate's own names.


def _floats(sizes: Any) -> Tensor:
    return as_type(sizes, dtypes.float32)


def _plane(images: Tensor) -> Tensor:
    return _floats(ops.Shape(images)[-3:-1])


def _fitted(plane: Tensor, size: Tensor) -> Tensor:
    plane = _floats(plane)
    return as_type(ops.Round(ops.Min(_floats(size) / plane, 0) * plane), dtypes.int32)


def _resample(images: Tensor, size: Tensor, method: str, antialias: bool) -> Tensor:
    if method == "area":
        return ops.ResizeArea(images, size)
    if method == "nearest":
        return ops.ResizeNearestNeighbor(images, size, half_pixel_centers=True)
    if method in _KERNELS and not antialias:
        return getattr(ops, f"Resize{method.title()}")(images, size, half_pixel_centers=True)
    kernel, scale = _KERNELS.get(method, method), _floats(size) / _plane(images)
    return ops.ScaleAndTranslate(
        images, size, scale, [0.0, 0.0], kernel_type=kernel, antialias=antialias
    )


def resize(
    images: Any,
    size: Any,
    method: str = ResizeMethod.BILINEAR,
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
    name: str | None = None,
) -> Tensor:
    """Resample to `size`, or to fit inside it. The result is float32, except with "nearest"."""
    if method not in _METHODS:
        raise ValueError(f"method must be one of {', '.join(_METHODS)}, but is {method!r}.")
    if isinstance(images, RaggedTensor):

        def each(image: Any) -> Tensor:
            image = image.to_tensor() if isinstance(image, RaggedTensor) else image
            return resize(image, size, method, preserve_aspect_ratio, antialias)

        dtype = images.dtype if method == "nearest" else dtypes.float32
        return map_fn(each, images, fn_output_signature=dtype)
    images, size = as_images(images), convert_to_tensor(size, dtype_hint=dtypes.int32)
    if size.dtype is not dtypes.int32 or not size.shape.is_compatible_with([2]):
        raise ValueError(f"size must be an int32 height and width, but is {size!r}.")
    if preserve_aspect_ratio:
        size = computed(_fitted, ops.Shape(images)[-3:-1], size)
    return on_batch(lambda batch: _resample(batch, size, method, antialias), images)


def resize_with_pad(
    image: Any,
    target_height: Any,
    target_width: Any,
    method: str = ResizeMethod.BILINEAR,
    antialias: bool = False,
) -> Tensor:
    """Resample to fit inside a size without distortion, and centre the result on zeros."""
    image = ranked_images(image)
    require((target_height > 0) & (target_width > 0), "The target's sides must be at least 1.")
    plane, target = _floats(dimensions(image)[-3:-1]), _floats([target_height, target_width])
    exact = plane / ops.Max(plane / target, 0)
    image = resize(image, as_type(exact, dtypes.int32), method, antialias=antialias)
    offsets = at_least_zero(as_type((target - exact) / 2, dtypes.int32))
    return pad_to_bounding_box(image, offsets[0], offsets[1], target_height, target_width)


def crop_and_resize(
    image: Any,
    boxes: Any,
    box_indices: Any,
    crop_size: Any,
    method: str = "bilinear",
    extrapolation_value: float = 0.0,
    name: str | None = None,
) -> Tensor:
    """Resample boxes, [top, left, bottom, right] from 0 to 1, of the images that they index."""
    return ops.CropAndResize(
        image, boxes, box_indices, crop_size, method=method, extrapolation_value=extrapolation_value
    )
