"""Moving pixels without changing them: flips, turns, crops and padding."""

from __future__ import annotations

from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import require
from tailrace_tensors._core.shapes import (
    axis_count,
    computed,
    dimensions,
    joined,
    shaped,
    size_of,
    span,
)
from tailrace_tensors._operands import as_type, operand
from tailrace_tensors._values.tensors import Tensor, TensorLike, convert_to_tensor
from tailrace_tensors.image._pixels import as_images, ranked_images

__all__ = [
    "central_crop",
    "crop_to_bounding_box",
    "extract_glimpse",
    "extract_patches",
    "flip_left_right",
    "flip_up_down",
    "pad_to_bounding_box",
    "resize_with_crop_or_pad",
    "rot90",
    "transpose",
]


def at_least_zero(size: Any) -> Any:
    """`max(size, 0)`, which stays a Python number if it is one."""
    return ops.Maximum(size, 0) if isinstance(size, TensorLike) else max(size, 0)


def flip_left_right(image: Any) -> Tensor:
    """Reverse the columns."""
    return ops.ReverseV2(as_images(image), [-2])


def flip_up_down(image: Any) -> Tensor:
    """Reverse the rows."""
    return ops.ReverseV2(as_images(image), [-3])


def _swapped(image: Tensor, times: Any) -> Tensor:
    """An image with its rows and columns swapped once, or not at all."""
    rows = axis_count(image) - 3
    return ops.Transpose(image, joined(span(0, rows), [rows + times, rows + 1 - times, rows + 2]))


def transpose(image: Any, name: str | None = None) -> Tensor:
    """Swap rows and columns."""
    return _swapped(as_images(image), 1)


def rot90(image: Any, k: Any = 1, name: str | None = None) -> Tensor:
    """Make `k` quarter turns anticlockwise."""
    image, k = as_images(image), convert_to_tensor(k, dtypes.int32)
    k.shape.assert_is_compatible_with([])
    # The axes are computed, so that `k` need not be known while a graph is built.
    k = size_of(k) % 4
    reversed_axes = ops.Where(ops.Pack([k >= 2, (k >= 1) & (k <= 2)]))[:, 0] - 3
    turned = _swapped(shaped(ops.ReverseV2(image, reversed_axes), image.shape), k % 2)
    return shaped(turned, image.shape[:-3].concatenate([None, None, image.shape[-1]]))


def _margins(inner: tuple[Any, Any], outer: tuple[Any, Any], offsets: tuple[Any, Any]) -> Any:
    """The space before and after a box that must lie inside another, for rows and for columns."""
    margins = [[at, whole - part - at] for part, whole, at in zip(inner, outer, offsets)]
    for side, size, (before, after) in zip(("height", "width"), inner, margins):
        require(before >= 0, f"offset_{side} must be at least 0.")
        require(size > 0, f"The {side} must be at least 1.")
        require(after >= 0, f"The inner box's {side} plus its offset passes the outer one's.")
    return margins


def _sized(result: Tensor, like: Tensor, height: Any, width: Any) -> Tensor:
    sizes = [size if type(size) is int else None for size in map(size_of, (height, width))]
    return shaped(result, [*like.shape[:-3], *sizes, like.shape[-1]])


def crop_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    """The part of each image that starts at the offsets and has the target size."""
    image = ranked_images(image)
    *batch, height, width, _ = dimensions(image)
    _margins((target_height, target_width), (height, width), (offset_height, offset_width))
    begin = [0] * len(batch) + [offset_height, offset_width, 0]
    result = ops.Slice(image, begin, [-1] * len(batch) + [target_height, target_width, -1])
    return _sized(result, image, target_height, target_width)


def pad_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    """Put each image at the offsets, in a field of zeros of the target size."""
    image = ranked_images(image)
    *batch, height, width, _ = dimensions(image)
    pads = _margins((height, width), (target_height, target_width), (offset_height, offset_width))
    result = ops.Pad(image, [[0, 0]] * len(batch) + pads + [[0, 0]])
    return _sized(result, image, target_height, target_width)


def resize_with_crop_or_pad(image: Any, target_height: Any, target_width: Any) -> Tensor:
    """Reach a size by cropping or padding evenly around the centre."""
    image, targets = ranked_images(image), (target_height, target_width)
    excess = [size - target for size, target in zip(dimensions(image)[-3:], targets)]
    starts = [at_least_zero(n // 2) for n in excess]
    kept = [target - at_least_zero(-n) for target, n in zip(targets, excess)]
    image = crop_to_bounding_box(image, starts[0], starts[1], kept[0], kept[1])
    top, left = (at_least_zero(-n // 2) for n in excess)
    return pad_to_bounding_box(image, top, left, target_height, target_width)


def central_crop(image: Any, central_fraction: Any) -> Tensor:
    """The middle of each image, with this share of its height and of its width."""
    image = ranked_images(image)
    require((central_fraction > 0) & (central_fraction <= 1), "central_fraction must be in (0, 1].")

    def margin(size: Tensor, share: Tensor) -> Tensor:
        size, share = as_type(size, dtypes.float64), as_type(share, dtypes.float64)
        return as_type((size - size * share) / 2, dtypes.int32)

    share = operand(central_fraction, dtypes.float64 if type(central_fraction) is float else None)
    height, width, _ = dimensions(image)[-3:]
    top, left = (size_of(computed(margin, size, share)) for size in (height, width))
    return crop_to_bounding_box(image, top, left, height - 2 * top, width - 2 * left)


def extract_glimpse(
    input: Any,
    size: Any,
    offsets: Any,
    centered: bool = True,
    normalized: bool = True,
    noise: str = "uniform",
    name: str | None = None,
) -> Tensor:
    """One window from each image, with noise where it passes the edge."""
    return ops.ExtractGlimpseV2(
        input,
        size,
        offsets,
        centered=centered,
        normalized=normalized,
        noise=noise,
        uniform_noise=False,
    )


def extract_patches(
    images: Any, sizes: Any, strides: Any, rates: Any, padding: str, name: str | None = None
) -> Tensor:
    """Every sliding window, flattened into the channels."""
    return ops.ExtractImagePatches(
        images, ksizes=sizes, strides=strides, rates=rates, padding=padding
    )
