"""Projective transforms of images, as in Keras's random rotations, zooms and shifts."""

from __future__ import annotations

from tailrace_tensors._kernels.array.operands import allocatable, ranked, vector
from tailrace_tensors._runtime import Array, Namespace, kernel, require


def _inside(xp: Namespace, at: Array, size: int, fill_mode: str) -> Array:
    """Coordinates outside an axis, brought back in. CONSTANT leaves them out."""
    if fill_mode == "REFLECT":
        above = xp.where(at > size - 1, xp.fmod(at, 2 * size), at)
        below = xp.where(at < -2 * size, xp.fmod(at, 2 * size), at)
        at = xp.where(
            at < 0,
            xp.where(below < -size, below + 2 * size, -below - 1),
            xp.where(above >= size, 2 * size - above - 1, above),
        )
    elif fill_mode == "WRAP" and size > 1:
        turns = xp.trunc(xp.abs(at) / (size - 1))
        at = xp.where(
            at < 0, at + size * (turns + 1), xp.where(at > size - 1, at - size * turns, at)
        )
    return at if fill_mode == "CONSTANT" else xp.clip(at, 0, size - 1)


@kernel(
    "ImageProjectiveTransformV2", "ImageProjectiveTransformV3", static=("output_shape",), widen=True
)
def project(
    xp: Namespace,
    images: Array,
    transforms: Array,
    output_shape: Array,
    fill_value: Array = 0,
    *,
    interpolation: str,
    fill_mode: str,
) -> Array:
    batch, height, width, channels = ranked(images, "images", 4).shape
    require(
        transforms.shape in ((1, 8), (batch, 8)),
        f"transforms must have shape [1, 8] or [{batch}, 8], not {transforms.shape}.",
    )
    require(
        interpolation in ("NEAREST", "BILINEAR"), f"there is no interpolation {interpolation!r}."
    )
    require(
        fill_mode in ("CONSTANT", "REFLECT", "WRAP", "NEAREST"),
        f"there is no fill_mode {fill_mode!r}.",
    )
    size = vector(output_shape, "output_shape")
    require(
        len(size) == 2 and min(size) > 0, f"output_shape must be two positive numbers, not {size}."
    )
    allocatable((batch, *size, channels))
    fill = xp.asarray(fill_value).astype(images.dtype)
    rows, columns = (
        xp.arange(size[0], dtype="float32")[:, None],
        xp.arange(size[1], dtype="float32"),
    )
    t = transforms.T[..., None, None]
    depth = t[6] * columns + t[7] * rows + 1
    x = _inside(xp, (t[0] * columns + t[1] * rows + t[2]) / depth, width, fill_mode)
    y = _inside(xp, (t[3] * columns + t[4] * rows + t[5]) / depth, height, fill_mode)

    def pixel(y: Array, x: Array) -> Array:
        is_there = (y >= 0) & (y < height) & (x >= 0) & (x < width)
        y, x = (xp.where(is_there, at, 0).astype("int32") for at in (y, x))
        return xp.where(is_there[..., None], images[xp.arange(batch)[:, None, None], y, x], fill)

    if interpolation == "NEAREST":
        result = pixel(*(xp.trunc(at + xp.copysign(0.5, at)) for at in (y, x)))
    else:
        top, left = xp.floor(y), xp.floor(x)
        upper, lower = (
            (left + 1 - x)[..., None] * pixel(row, left).astype("float32")
            + (x - left)[..., None] * pixel(row, left + 1).astype("float32")
            for row in (top, top + 1)
        )
        result = (top + 1 - y)[..., None] * upper + (y - top)[..., None] * lower
    return xp.where((depth == 0)[..., None], fill, result.astype(images.dtype))
