"""Translating axes, and vectors with an entry for each axis, between data formats."""

from __future__ import annotations

from tailrace_tensors._runtime import Array, Namespace, kernel, require


def _require_formats(source: str, target: str) -> None:
    require(
        len(set(source)) == len(source) in (4, 5) and sorted(source) == sorted(target),
        f"{source!r} and {target!r} must be two orders of the same 4 or 5 letters.",
    )


@kernel("DataFormatDimMap")
def map_axes(xp: Namespace, axes: Array, *, src_format: str, dst_format: str) -> Array:
    _require_formats(src_format, dst_format)
    return xp.asarray([dst_format.index(axis) for axis in src_format])[axes % len(src_format)]


@kernel("DataFormatVecPermute")
def permute(xp: Namespace, x: Array, *, src_format: str, dst_format: str) -> Array:
    _require_formats(src_format, dst_format)
    require(x.ndim and x.shape[1:] in ((), (2,)), f"x must be a vector or pairs, not {x.shape}.")
    if len(x) == len(src_format) - 2:  # It has only the spatial axes.
        src_format, dst_format = (
            "".join(axis for axis in axes if axis in "DHW") for axes in (src_format, dst_format)
        )
    require(len(x) == len(src_format), f"x has {len(x)} entries for the axes {src_format!r}.")
    return x[xp.asarray([src_format.index(axis) for axis in dst_format])]
