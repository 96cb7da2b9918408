"""Images as arguments: their ranks, and the range that each dtype's pixels have.

Integer pixels run from 0 to the dtype's maximum, and floating-point ones from 0 to 1.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import ensure
from tailrace_tensors._core.shapes import shaped
from tailrace_tensors._operands import as_type
from tailrace_tensors._overloads import overloadable
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.dtypes import saturate_cast

__all__ = ["convert_image_dtype"]


def as_images(images: Any, ranks: tuple[int, ...] = (3, 4)) -> Tensor:
    """A tensor that ends in [height, width, channels]. No `ranks` allows any batch axes."""
    images = convert_to_tensor(images)
    rank = images.shape.rank
    if rank is not None and (rank not in ranks if ranks else rank < 3):
        wanted = " or ".join(map(str, ranks)) or "at least 3"
        raise ValueError(
            f"Images need {wanted} axes, ending in [height, width, channels], but the shape is "
            f"{images.shape}."
        )
    if rank is None:
        ensure(ops.Rank(images) >= 3, "Images need at least 3 axes: [height, width, channels].")
    return shaped(images, [None] * ranks[0]) if len(ranks) == 1 else images


def ranked_images(images: Any) -> Tensor:
    """`as_images`, where a tensor of unknown rank counts as one image, as in TensorFlow."""
    images = as_images(images)
    return ops.EnsureShape(images, shape=[None] * 3) if images.ndim is None else images


def on_batch(function: Callable[[Tensor], Tensor], images: Any) -> Tensor:
    """Apply a function of a batch of images to a batch, or to a single image."""
    images = ranked_images(images)
    if images.shape.rank == 4:
        return function(images)
    return ops.Squeeze(function(ops.ExpandDims(images, 0)), squeeze_dims=(0,))


@overloadable
def convert_image_dtype(
    image: Any, dtype: Any, saturate: bool = False, name: str | None = None
) -> Tensor:
    """Change an image's dtype, and scale its pixels to that dtype's range."""
    image, dtype = convert_to_tensor(image), dtypes.as_dtype(dtype)
    if not (dtype.is_floating or dtype.is_integer):
        raise AttributeError(f"Pixels must be floating-point or integers, not {dtype.name}.")
    cast = saturate_cast if saturate else as_type
    if not image.dtype.is_integer:
        if dtype.is_floating:
            return as_type(image, dtype)
        return cast(image * (dtype.max + 0.5), dtype)
    if dtype.is_floating:
        return as_type(image, dtype) * (1 / image.dtype.max)
    levels, wanted = int(image.dtype.max) + 1, int(dtype.max) + 1
    if levels == wanted:
        return image
    if levels > wanted:
        return cast(image // (levels // wanted), dtype)
    return cast(image, dtype) * (wanted // levels)
