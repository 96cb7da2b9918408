"""Drawing boxes, and choosing one at random. A box is top, left, bottom and right, from 0 to 1."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from tailrace_tensors._kernels.nn.fractional import seeded
from tailrace_tensors._kernels.nn.operands import require_rank, require_shape
from tailrace_tensors._kernels.random import philox
from tailrace_tensors._kernels.random.sources import key_and_counter
from tailrace_tensors._runtime import Array, Effect, Namespace, host_kernel, kernel, require

# Yellow, blue, red, lime, purple, olive, maroon, navy, aqua and fuchsia, as RGBA in halves.
_PALETTE = "2202 0022 2002 0202 1012 1102 1002 0012 0222 2022"
MAX_ATTEMPTS = 100_000  # At choosing a box; a larger max_attempts counts as this.


@kernel("DrawBoundingBoxes", "DrawBoundingBoxesV2", widen=True)
def draw_boxes(xp: Namespace, images: Array, boxes: Array, colours: Array = None) -> Array:
    require_rank(4, images=images)
    batch, height, width, channels = images.shape
    require(channels in (1, 3, 4), f"images must have 1, 3 or 4 channels, not {channels}.")
    require_shape((batch, None, 4), boxes=boxes)
    if colours is None or not colours.size:
        colours = np.array([list(colour) for colour in _PALETTE.split()], np.float32) / 2
    require(colours.ndim == 2 and colours.shape[1] >= channels, f"colors need {channels} columns.")
    edges = xp.trunc(boxes * np.array([height - 1, width - 1] * 2, np.float32))
    y, x = np.arange(height)[:, None, None], np.arange(width)[:, None]
    for i in range(boxes.shape[1]):
        top, left, bottom, right = edges[:, i].T[..., None, None, None]
        within = ((y >= top) & (y <= bottom)) & ((x >= left) & (x <= right))
        outline = within & (((y == top) | (y == bottom)) | ((x == left) | (x == right)))
        images = xp.where(outline, colours[i % len(colours), :channels], images)
    return images


def _random_crop(
    words: Iterator[int], size: Sequence[int], areas: Array, aspects: Array
) -> list[int] | None:
    """One attempt at a box, in pixels, whose area and aspect ratio are within their ranges."""
    unit = philox.to_uniform(np, [np.uint32(next(words))], np.dtype(np.float32))[0]
    aspect, (full_height, full_width) = unit * (aspects[1] - aspects[0]) + aspects[0], size
    least, most = areas * full_width * full_height
    height, tallest = (round(np.sqrt(area / aspect)) for area in (least, most))
    if round(tallest * aspect) > full_width:
        tallest = int((full_width + 0.5 - 1e-7) / float(aspect))
        tallest -= round(tallest * aspect) > full_width
    tallest = min(tallest, full_height)
    height = height + next(words) % (tallest - height + 1) if height < tallest else tallest
    height += bool(height * round(height * aspect) < least)
    height -= bool(height * round(height * aspect) > most)
    width = round(height * aspect)
    if not (least <= height * width <= most and height <= full_height and 0 < width <= full_width):
        return None
    top, left = (
        next(words) % room if room else 0 for room in (full_height - height, full_width - width)
    )
    return [top, left, top + height, left + width]


def distorted_box(
    xp: Namespace,
    image_size: Array,
    boxes: Array,
    *inputs: Array,
    op: str,
    aspect_ratio_range: Sequence[float],
    area_range: Sequence[float],
    max_attempts: int,
    use_image_if_no_bounding_boxes: bool,
    min_object_covered: float = 0,
) -> tuple[Array, Array, Array]:
    """A random box that covers enough of one of `boxes`, or failing that the whole image."""
    *given, source = inputs
    covered = np.float32(given[0] if given else min_object_covered)
    areas, aspects = (np.array(ends, np.float32) for ends in (area_range, aspect_ratio_range))
    require_shape((3,), image_size=image_size)
    require_shape((2,), area_range=areas, aspect_ratio_range=aspects)
    require_shape((None, None, 4), bounding_boxes=boxes)
    require(
        min(*areas, *aspects, *image_size[:2], max_attempts) > 0 and max(areas) <= 1,
        "the ranges, the image's size and max_attempts must be positive, and an area at most 1.",
    )
    require(not covered.ndim and covered >= 0, "min_object_covered must be a number from 0 up.")
    require(((boxes >= 0) & (boxes <= 1)).all(), "bounding_boxes must be within [0, 1].")
    require(
        boxes.size or use_image_if_no_bounding_boxes,
        "there is no bounding box: give one, or set use_image_if_no_bounding_boxes.",
    )
    size, attempts = image_size[:2].tolist(), min(max_attempts, MAX_ATTEMPTS)
    extent = np.array(size * 2, np.float32)
    objects = np.trunc((boxes.reshape(-1, 4) if boxes.size else np.array([[0, 0, 1, 1]])) * extent)
    object_areas = (objects[:, 2:] - objects[:, :2]).prod(1)
    if op.startswith("Stateless"):
        key, counter, _ = key_and_counter(np, source)
        stream = np.append(counter, key)
    else:
        stream, source[:] = source.copy(), philox.skipped(np, source, attempts)
    drawn = philox.numbers(np, stream, (4 * attempts,), np.dtype(np.uint32), philox.to_unsigned)
    words = iter(drawn.tolist())
    for _ in range(attempts):
        if box := _random_crop(words, size, areas, aspects):
            sides = np.minimum(objects[:, 2:], box[2:]) - np.maximum(objects[:, :2], box[:2])
            shares = (np.maximum(sides, 0).prod(1) / object_areas).astype(np.float32)
            if (shares[object_areas >= 1] >= covered).any():
                break
    else:
        box = [0, 0, *size]
    top, left, bottom, right = box
    sizes = np.array([bottom - top, right - left, -1])
    return np.array([top, left, 0]), sizes, [[box / extent]]


host_kernel("StatelessSampleDistortedBoundingBox")(distorted_box)
host_kernel(
    "SampleDistortedBoundingBox",
    "SampleDistortedBoundingBoxV2",
    effect=Effect.READS,
    state=seeded,
)(distorted_box)
