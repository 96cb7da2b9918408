"""Floats to quantized integers and back.

MIN_COMBINED and MIN_FIRST spread the integers over the range, and MIN_FIRST shifts it so that zero
is exact. SCALED only multiplies, by the largest factor that keeps the range within the integers.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from tailrace_base.errors import UnimplementedError
from tailrace_formats import DType
from tailrace_tensors._kernels.nn.operands import require_shape
from tailrace_tensors._runtime import Array, Namespace, check, kernel, require


def round_away(xp: Namespace, x: Array) -> Array:
    """The nearest whole number, with halves going away from zero."""
    whole = xp.trunc(x)
    return whole + xp.trunc(2 * (x - whole))


def along(x: Array, axis: int, low: Array, high: Array) -> tuple[Array, Array]:
    """A range that broadcasts over `x`: one for all if `axis` is -1, or else one for each slice."""
    if axis == -1:
        require(low.size == high.size == 1, "with no axis, each end of the range is one number.")
        return low.reshape(()), high.reshape(())
    require(0 <= axis < x.ndim, f"an input of shape {list(x.shape)} has no axis {axis}.")
    require_shape((x.shape[axis],), minimum=low, maximum=high)
    shape = (x.shape[axis], *[1] * (x.ndim - 1 - axis))
    return low.reshape(shape), high.reshape(shape)


def fitting_scales(xp: Namespace, low: Array, high: Array, least: Any, most: Any) -> list[Array]:
    """For each end of a range, the factor that takes it to the integers' end, or a huge one."""
    huge = np.finfo(low.dtype).max
    return [xp.where(to * end > 0, to / end, huge) for end, to in ((low, least), (high, most))]


def _limits(dtype: DType, mode: str, axis: int, narrow_range: bool) -> tuple[float, float]:
    require(mode != "MIN_FIRST" or axis == -1, "MIN_FIRST takes no axis.", UnimplementedError)
    info = np.iinfo(dtype.np)
    return float(info.min + (narrow_range and mode == "SCALED")), float(info.max)


@kernel("QuantizeV2")
def quantize(
    xp: Namespace,
    x: Array,
    minimum: Array,
    maximum: Array,
    *,
    T: DType,
    mode: str,
    round_mode: str,
    narrow_range: bool,
    axis: int,
    ensure_minimum_range: float,
) -> tuple[Array, Array, Array]:
    require(mode == "SCALED" or round_mode != "HALF_TO_EVEN", "HALF_TO_EVEN needs mode SCALED.")
    least, most = _limits(T, mode, axis, narrow_range)
    low, high = along(x, axis, minimum, maximum)
    check(~(high < low), "max_range must not be below min_range.")
    margin = xp.maximum(xp.maximum(abs(low), abs(high)), 1) * ensure_minimum_range
    low = xp.minimum(low, 0)
    high = xp.maximum(xp.maximum(high, low + margin), 0)
    scale = (most - least) / (high - low)
    if mode == "SCALED":
        scale = xp.minimum(*fitting_scales(xp, low, high, least, most))
        low, high = least / scale, most / scale
        x = xp.clip(x, low, high) * scale
        x = xp.rint(x) if round_mode == "HALF_TO_EVEN" else round_away(xp, x)
    elif mode == "MIN_FIRST":
        x = round_away(xp, x * scale) - (round_away(xp, low * scale) - least)
    else:
        x = round_away(xp, (xp.clip(x, low, high) - low) * scale + least)
    shape = () if axis == -1 else -1
    return xp.clip(x.astype(np.float64), least, most), low.reshape(shape), high.reshape(shape)


@kernel("Dequantize")
def dequantize(
    xp: Namespace,
    x: Array,
    minimum: Array,
    maximum: Array,
    *,
    T: DType,
    mode: str,
    narrow_range: bool,
    axis: int,
) -> Array:
    least, most = _limits(T, mode, axis, narrow_range)
    low, high = along(x, axis, minimum, maximum)
    x, step = x.astype(np.float32), (high - low) / (most - least)
    if mode == "SCALED":
        return x * (xp.maximum(low / least, high / most) if least < 0 else high / most)
    if mode == "MIN_FIRST":
        low = xp.where(step == 0, low, round_away(xp, low / step) * step)
        return x * step + (low - least * step)
    return (x - least) * step + low
