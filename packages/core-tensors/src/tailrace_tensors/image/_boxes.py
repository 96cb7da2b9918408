"""Bounding boxes, as [top, left, bottom, right]: drawing them, and choosing among them."""

from __future__ import annotations

import math
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.mapping import map_fn
from tailrace_tensors._core.shapes import dimension, joined, outer_shape, size_of
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

__all__ = [
    "combined_non_max_suppression",
    "draw_bounding_boxes",
    "non_max_suppression",
    "non_max_suppression_overlaps",
    "non_max_suppression_padded",
    "non_max_suppression_with_scores",
]


def draw_bounding_boxes(images: Any, boxes: Any, colors: Any, name: str | None = None) -> Tensor:
    """Outline each image's boxes, whose corners run from 0 to 1, in the colours by turn."""
    if colors is None:
        return ops.DrawBoundingBoxes(images, boxes)
    return ops.DrawBoundingBoxesV2(images, boxes, colors)


def non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    name: str | None = None,
) -> Tensor:
    """The indices of the best boxes, leaving out any that overlaps a better one too much."""
    return ops.NonMaxSuppressionV3(boxes, scores, max_output_size, iou_threshold, score_threshold)


def non_max_suppression_with_scores(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    soft_nms_sigma: Any = 0.0,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The chosen indices and their scores. With a sigma, an overlap only lowers a score."""
    return ops.NonMaxSuppressionV5(
        boxes, scores, max_output_size, iou_threshold, score_threshold, soft_nms_sigma
    )[:2]


def non_max_suppression_overlaps(
    overlaps: Any,
    scores: Any,
    max_output_size: Any,
    overlap_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    name: str | None = None,
) -> Tensor:
    """`non_max_suppression`, given the overlap of every pair of boxes."""
    return ops.NonMaxSuppressionWithOverlaps(
        overlaps, scores, max_output_size, overlap_threshold, score_threshold
    )


def non_max_suppression_padded(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    pad_to_max_output_size: bool = False,
    name: str | None = None,
    sorted_input: bool = False,
    canonicalized_coordinates: bool = False,
    tile_size: int = 512,
) -> tuple[Tensor, Tensor]:
    """The chosen indices, padded with zeros if asked, and their count. There may be batch axes."""
    boxes, scores = as_type(boxes, dtypes.float32), as_type(scores, dtypes.float32)
    batch, count = joined(outer_shape(boxes, -2)), dimension(boxes, -2)
    if boxes.ndim not in (2, None) and not pad_to_max_output_size:
        raise ValueError("Batches of boxes need pad_to_max_output_size=True.")
    # Here a box with no positive coordinate is padding, and an overlap at the threshold suppresses.
    scores = ops.SelectV2(ops.Any(boxes > 0, -1), scores, -math.inf)
    limits = ops.NextAfter(convert_to_tensor(iou_threshold, dtypes.float32), 0), score_threshold
    size = ops.Prod(batch, 0)
    groups = ops.Reshape(boxes, [size, count, 4]), ops.Reshape(scores, [size, count])

    def choose(group: tuple[Tensor, Tensor]) -> Any:
        padded = {"pad_to_max_output_size": pad_to_max_output_size}
        return tuple(ops.NonMaxSuppressionV4(*group, max_output_size, *limits, **padded))

    if boxes.ndim == 2 or not pad_to_max_output_size:
        return choose((boxes, scores))
    indices, counts = map_fn(choose, groups, fn_output_signature=(dtypes.int32,) * 2)
    return ops.Reshape(indices, joined(batch, [size_of(max_output_size)])), ops.Reshape(
        counts, batch
    )


def combined_non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output_size_per_class: Any,
    max_total_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    pad_per_class: bool = False,
    clip_boxes: bool = True,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Suppress within each class of each image: the best boxes, scores, classes and the count."""
    limits = max_output_size_per_class, max_total_size, iou_threshold, score_threshold
    return ops.CombinedNonMaxSuppression(
        boxes, scores, *limits, pad_per_class=pad_per_class, clip_boxes=clip_boxes
    )
