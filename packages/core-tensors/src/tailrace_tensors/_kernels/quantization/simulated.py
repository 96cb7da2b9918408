"""Rounding floats to the values that quantized integers could hold, for training.

The gradients pass straight through the rounding, and stop outside the range.
"""

from __future__ import annotations

import numpy as np

from tailrace_tensors._kernels.nn.operands import require_rank, require_shape
from tailrace_tensors._kernels.quantization.integers import along, fitting_scales, round_away
from tailrace_tensors._runtime import Array, Namespace, check, kernel, require

_FAKE = [f"FakeQuantWithMinMax{form}" for form in ("Args", "Vars", "VarsPerChannel")]


def _range(op: str, x: Array, inputs: tuple[Array, ...], low: float, high: float) -> Array:
    if not inputs:
        require(low < high, f"min must be below max, but they are {low} and {high}.")
        return np.float32(low), np.float32(high)
    require_shape(x.shape[-1:] if "PerChannel" in op else (), min=inputs[0], max=inputs[1])
    return inputs


def _nudged(xp: Namespace, low: Array, high: Array, bits: int, narrow: bool) -> tuple[Array, ...]:
    """The range, moved so that zero is one of its levels; the step between levels; its inverse."""
    require(2 <= bits <= 16, f"num_bits must be from 2 to 16, not {bits}.")
    least, most = int(narrow), 2**bits - 1
    # XLA would turn a float32 division by a constant into a product, which can move zero a level.
    step = ((high - low).astype(np.float64) / (most - least)).astype(np.float32)
    zero = round_away(xp, xp.clip(least - low / step, least, most))
    return (least - zero) * step, (most - zero) * step, step, (most - least) / (high - low)


@kernel(*_FAKE)
def fake_quantize(
    xp: Namespace,
    x: Array,
    *ends: Array,
    op: str,
    num_bits: int,
    narrow_range: bool,
    min: float = 0,
    max: float = 0,
) -> Array:
    start, end = _range(op, x, ends, min, max)
    low, high, step, inverse = _nudged(xp, start, end, num_bits, narrow_range)
    shifted = xp.clip(x, low, high) - low
    levels = shifted / step if op.endswith("Vars") else shifted * inverse  # They differ at ties.
    levels = levels - xp.floor(0.5 - low * inverse)
    return xp.where((start == 0) & (end == 0), 0, xp.floor(levels + 0.5) * step)


@kernel(*(f"{op}Gradient" for op in _FAKE))
def fake_quantize_grad(
    xp: Namespace,
    grad: Array,
    x: Array,
    *ends: Array,
    op: str,
    num_bits: int,
    narrow_range: bool,
    min: float = 0,
    max: float = 0,
) -> Array:
    require_shape(x.shape, gradients=grad)
    start, end = _range(op, x, ends, min, max)
    low, high, _, _ = _nudged(xp, start, end, num_bits, narrow_range)
    below, above = x < low, x > high  # A range of [0, 0] is NaN by now, and stops nothing.
    through, axes = grad * ~(below | above), tuple(range(x.ndim - start.ndim))
    return (through, (grad * below).sum(axes), (grad * above).sum(axes)) if ends else through


@kernel(*(f"QuantizeAndDequantizeV{n}" for n in (2, 3, 4)), static=("num_bits",), widen=True)
def quantize_and_dequantize(
    xp: Namespace,
    x: Array,
    low: Array,
    high: Array,
    bits: Array = None,
    *,
    signed_input: bool,
    range_given: bool,
    narrow_range: bool,
    axis: int,
    num_bits: int = 0,
    round_mode: str = "HALF_TO_EVEN",
) -> Array:
    if bits is not None:
        require_rank(0, num_bits=bits)
        num_bits = int(bits)
    require(0 < num_bits < 63 - signed_input, f"num_bits is out of range: {num_bits}.")
    require(-1 <= axis < x.ndim, f"an input of shape {list(x.shape)} has no axis {axis}.")
    if range_given:
        low, high = along(x, axis, low, high)
        check(low <= high, "input_min must not be above input_max.")
    elif x.size:
        others = tuple(other for other in range(x.ndim) if other != axis)
        low, high = x.min(others, keepdims=True), x.max(others, keepdims=True)
    else:
        return x
    most = 2.0 ** (num_bits - signed_input) - 1
    least = -most - (not narrow_range) if signed_input else 0.0
    from_low, from_high = fitting_scales(xp, low, high, least, most)
    low_decides = from_low < from_high
    step = xp.where(low_decides, low / least, high / most)
    if range_given:
        low, high = (
            xp.where(low_decides, low, least * step),
            xp.where(low_decides, most * step, high),
        )
        x = xp.maximum(xp.minimum(x, high), low)
    x = x * xp.minimum(from_low, from_high)
    return (xp.rint(x) if round_mode == "HALF_TO_EVEN" else xp.floor(x + 0.5)) * step


@kernel("QuantizeAndDequantizeV4Grad")
def quantize_and_dequantize_grad(
    xp: Namespace, grad: Array, x: Array, minimum: Array, maximum: Array, *, axis: int
) -> tuple[Array, Array, Array]:
    require_shape(x.shape, gradients=grad)
    low, high = along(x, axis, minimum, maximum)
    return grad * ((x >= low) & (x <= high)), xp.zeros_like(minimum), xp.zeros_like(maximum)
