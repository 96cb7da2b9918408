"""Non-maximum suppression: keep the best boxes, and drop those that overlap a kept one.

Of equal scores the earlier box wins. A box's two corners may come in either order.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tailrace_tensors._kernels.array.operands import allocatable
from tailrace_tensors._kernels.nn.operands import require_rank, require_shape
from tailrace_tensors._runtime import Array, Namespace, host_kernel, require

Overlap = Callable[[int, Array], Array]  # Of one box with several, all given by index.


def _intersection_over_union(boxes: Array) -> Overlap:
    corners = boxes.T.reshape(2, 2, -1)
    low, high = corners.min(0), corners.max(0)
    areas = (high - low).prod(0)

    def overlap(box: int, others: Array) -> Array:
        sides = np.minimum(high[:, box, None], high[:, others])
        sides -= np.maximum(low[:, box, None], low[:, others])
        shared = np.maximum(sides, 0).prod(0)
        return np.where(shared > 0, shared / (areas[box] + areas[others] - shared), 0)

    return overlap


def _select(
    scores: Array, overlap: Overlap, limit: Array, threshold: Array, least: Array, sigma: Array = 0
) -> tuple[Array, Array]:
    """The kept indices and scores. With `sigma`, an overlap lowers a score and drops nothing."""
    rest = np.flatnonzero(scores > least)
    scores, kept, kept_scores = scores[rest], [], []
    for _ in range(limit):
        if not len(rest):
            break
        best = scores.argmax()
        kept.append(rest[best])
        kept_scores.append(scores[best])
        overlaps = overlap(rest[best], rest)
        if sigma > 0:
            scores = scores * np.exp(-0.5 / sigma * overlaps * overlaps)
        alive = scores > least if sigma > 0 else ~(overlaps > threshold)
        alive[best] = False
        rest, scores = rest[alive], scores[alive]
    return np.array(kept, np.int32), np.array(kept_scores, np.float32)


def _require_settings(limit: Array, iou: Array, least: Array) -> None:
    require_rank(0, max_output_size=limit, iou_threshold=iou, score_threshold=least)
    require(0 <= iou <= 1, f"iou_threshold must be within [0, 1], not {iou}.")


@host_kernel("NonMaxSuppression", *(f"NonMaxSuppressionV{n}" for n in (2, 3, 4, 5)), widen=True)
def suppress(
    xp: Namespace,
    boxes: Array,
    scores: Array,
    limit: Array,
    *settings: Array,
    op: str,
    iou_threshold: float = 0,
    pad_to_max_output_size: bool = False,
) -> Array:
    """Each version takes as an input one more of the settings that the first one fixes."""
    defaults = np.array([iou_threshold, -np.inf, 0], np.float32)
    iou, least, sigma = settings + tuple(defaults[len(settings) :])
    require_shape((None, 4), boxes=boxes)
    require_shape(boxes.shape[:1], scores=scores)
    _require_settings(limit, iou, least)
    require(limit >= 0 and not sigma.ndim and sigma >= 0, "the size and sigma must be at least 0.")
    kept, scores = _select(scores, _intersection_over_union(boxes), limit, iou, least, sigma)
    count = len(kept)
    if pad_to_max_output_size:
        kept, scores = (np.pad(x, (0, limit - count)) for x in (kept, scores))
    return {"4": (kept, count), "5": (kept, scores, count)}.get(op[-1], kept)


@host_kernel("NonMaxSuppressionWithOverlaps")
def suppress_by_overlaps(
    xp: Namespace, overlaps: Array, scores: Array, limit: Array, threshold: Array, least: Array
) -> Array:
    require_rank(1, scores=scores)
    require_shape(scores.shape * 2, overlaps=overlaps)
    require_rank(0, max_output_size=limit, overlap_threshold=threshold, score_threshold=least)
    return _select(scores, lambda box, others: overlaps[others, box], limit, threshold, least)[0]


@host_kernel("CombinedNonMaxSuppression")
def suppress_each_class(
    xp: Namespace,
    boxes: Array,
    scores: Array,
    class_limit: Array,
    total_limit: Array,
    iou: Array,
    least: Array,
    *,
    pad_per_class: bool,
    clip_boxes: bool,
) -> tuple[Array, Array, Array, Array]:
    require_rank(3, scores=scores)
    batch, count, classes = scores.shape
    require_shape((batch, count, None, 4), boxes=boxes)
    require(boxes.shape[2] in (1, classes), f"axis 2 of boxes must have size 1 or {classes}.")
    _require_settings(class_limit, iou, least)
    require(class_limit > 0 and not total_limit.ndim and total_limit > 0, "sizes must be positive.")
    total = min(int(total_limit), int(class_limit) * classes if pad_per_class else 2**31)
    found = np.zeros(allocatable((batch, total, 6)), np.float32)  # Box, score and class.
    counts = np.zeros(batch, np.int32)
    for image in range(batch):
        overlaps = [_intersection_over_union(some) for some in boxes[image].swapaxes(0, 1)]
        rows, bar = np.empty((0, 6), np.float32), least
        for label in range(classes):
            own = label % len(overlaps)
            kept, best = _select(scores[image, :, label], overlaps[own], class_limit, iou, bar)
            new = np.column_stack([boxes[image, kept, own], best, np.full_like(best, label)])
            rows = np.concatenate([rows, new])
            rows = rows[np.argsort(-rows[:, 4], kind="stable")[:total]]
            if len(rows) == total:  # Later classes need not look at what cannot get in.
                bar = rows[-1, 4]
        found[image, : len(rows)], counts[image] = rows, len(rows)
    corners = found[..., :4].clip(0, 1) if clip_boxes else found[..., :4]
    return corners, found[..., 4], found[..., 5], counts
