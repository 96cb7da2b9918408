"""Resizing, cropping and warping images, and converting their colours."""

from __future__ import annotations

from typing import Any

from tailrace_formats import dtypes
from tailrace_gradients._registry import gradient, not_differentiable
from tailrace_gradients._rules.common import shape_of
from tailrace_gradients._rules.siblings import sibling
from tailrace_tensors.extend import Record, ops


@gradient("ResizeNearestNeighbor")
def resize_nearest(g: Any, images: Any, size: Any, *, op: Record) -> Any:
    return sibling(op, "ResizeNearestNeighborGrad", g, shape_of(images)[1:3])


@gradient("ResizeBilinear", "ResizeBicubic", "ScaleAndTranslate")
def resize(g: Any, images: Any, size: Any, *placement: Any, op: Record) -> Any:
    if op.type == "ResizeBicubic" and images.dtype not in (dtypes.float32, dtypes.float64):
        return None
    return sibling(op, f"{op.type}Grad", g, images, *placement)


@gradient("CropAndResize")
def crop_and_resize(g: Any, images: Any, boxes: Any, owners: Any, size: Any, *, method: str) -> Any:
    """The boxes get the gradient of bilinear sampling, whatever the method."""
    return (
        lambda: ops.CropAndResizeGradImage(
            g, boxes, owners, shape_of(images), T=images.dtype, method=method
        ),
        lambda: ops.CropAndResizeGradBoxes(g, images, boxes, owners),
    )


@gradient("ImageProjectiveTransformV2", "ImageProjectiveTransformV3")
def project(g: Any, images: Any, transforms: Any, size: Any, *fill: Any, op: Record) -> Any:
    """TensorFlow warps the gradient back, which is exact only if whole pixels move."""
    entries = ops.PadV2(ops.Reshape(transforms, (-1, 8)), ((0, 0), (0, 1)), 1.0)
    inverse = ops.Reshape(ops.MatrixInverse(ops.Reshape(entries, (-1, 3, 3))), (-1, 9))
    back = inverse[:, :8] / inverse[:, 8:]
    return sibling(op, op.type, g, back, shape_of(images)[1:3], *[0.0] * len(fill))


@gradient("RGBToHSV")
def rgb_to_hsv(g: Any, rgb: Any) -> Any:
    """Of equal channels, the first counts as the brightest and the last as the darkest."""

    def total(x: Any) -> Any:
        return ops.Sum(x, -1, keep_dims=True)

    def mask(condition: Any) -> Any:
        return ops.Cast(condition, DstT=rgb.dtype)

    def first(chosen: Any, reverse: bool) -> Any:
        return mask(chosen) * mask(ops.Cumsum(mask(chosen), -1, reverse=reverse) < 2)

    high, low = ops.Max(rgb, -1, keep_dims=True), ops.Min(rgb, -1, keep_dims=True)
    brightest, darkest = first(rgb >= high, False), first(rgb <= low, True)
    # The hue is, but for a constant, the difference of the two other channels over the range.
    others = ops.Roll(brightest, 1, -1) - ops.Roll(brightest, -1, -1)
    turn = ops.DivNoNan(total(others * rgb), high - low)
    hue = ops.DivNoNan(others - turn * (brightest - darkest), 6 * (high - low)) * mask(high > 0)
    saturation = ops.DivNoNan(brightest * ops.DivNoNan(low, high) - darkest, high) * mask(rgb > 0)
    return g[..., :1] * hue + g[..., 1:2] * saturation + g[..., 2:] * brightest


not_differentiable(
    "DrawBoundingBoxes ExtractGlimpse HSVToRGB ResizeBilinearGrad SampleDistortedBoundingBox "
    "SampleDistortedBoundingBoxV2"
)
