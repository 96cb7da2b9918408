"""Arithmetic on two tensors or more. Shapes broadcast as in NumPy, and dtypes are never mixed."""

from __future__ import annotations

import functools
import operator

import numpy as np

from tailrace_tensors._kernels.math.tables import register
from tailrace_tensors._kernels.math.unary import log1p
from tailrace_tensors._runtime import Array, Namespace, check, kernel, lax, require


def _divisor(x: Array, y: Array) -> Array:
    if y.dtype.kind in "iu" and x.size:
        check(y != 0, "Integer division by zero.")
    return y


def _divide(xp: Namespace, x: Array, y: Array) -> Array:
    """Integers round toward zero, as in C."""
    return (x - xp.fmod(x, _divisor(x, y))) // y if x.dtype.kind in "iu" else x / y


def _floor_divide(xp: Namespace, x: Array, y: Array) -> Array:
    """The quotient of floats is rounded first: 1 by 0.1 is 10, where NumPy says 9."""
    return x // _divisor(x, y) if x.dtype.kind in "iu" else xp.floor(x / y)


def _truncate_divide(xp: Namespace, x: Array, y: Array) -> Array:
    return _divide(xp, x, y) if x.dtype.kind in "iu" else xp.trunc(x / y)


def _power(xp: Namespace, x: Array, y: Array) -> Array:
    if y.dtype.kind == "i" and x.size:
        check(y >= 0, "Integers to negative integer powers are not allowed.")
    if xp is np and y.ndim == 0 and y == 3:  # GELU's cube, on which `power` is many times slower.
        return x * x * x
    return xp.power(x, y)


def _squared_difference(xp: Namespace, x: Array, y: Array) -> Array:
    difference = x - y
    return difference * (difference.conj() if x.dtype.kind == "c" else difference)


def _complex(xp: Namespace, real: Array, imag: Array) -> Array:
    parts = xp.broadcast_arrays(real, imag)  # real + 1j * imag would turn infinity into NaN.
    if xp is not np:
        return lax.complex(*parts)
    return np.stack(parts, -1).view(np.result_type(real, 1j))[..., 0]


register(
    {
        "Add AddV2": lambda xp, x, y: x + y,
        "Atan2": "arctan2",
        "Complex": _complex,
        "Div RealDiv": _divide,
        "DivNoNan": lambda xp, x, y: xp.where(y == 0, 0, x / y),
        "FloorDiv": _floor_divide,
        "FloorMod": lambda xp, x, y: x % _divisor(x, y),
        "Maximum": "maximum",
        "Minimum": "minimum",
        "Mod TruncateMod": lambda xp, x, y: xp.fmod(x, _divisor(x, y)),
        "Mul": lambda xp, x, y: x * y,
        "MulNoNan": lambda xp, x, y: xp.where(y == 0, 0, x * y),
        "NextAfter": "nextafter",
        "Pow": _power,
        "SquaredDifference": _squared_difference,
        "Sub": lambda xp, x, y: x - y,
        "TruncateDiv": _truncate_divide,
        "Xdivy": lambda xp, x, y: xp.where(x == 0, 0, x / y),
        "Xlog1py": lambda xp, x, y: xp.where(x == 0, 0, x * log1p(xp, y)),
        "Xlogy": lambda xp, x, y: xp.where(x == 0, 0, x * xp.log(y)),
    },
    widen=True,
)


@kernel("AddN", "AccumulateNV2", widen=True)
def add_n(xp: Namespace, inputs: list[Array]) -> Array:
    """Variants, such as tensor lists, are summed by their own `+`."""
    shapes = {x.shape for x in inputs if hasattr(x, "ndim")}
    require(len(shapes) <= 1, f"the inputs must have one shape, but have {shapes}.")
    return functools.reduce(operator.add, inputs)


@kernel("ClipByValue", widen=True)
def clip(xp: Namespace, x: Array, low: Array, high: Array) -> Array:
    require(
        {low.shape, high.shape} <= {(), x.shape},
        f"each bound must be a scalar or have shape {x.shape}, not {low.shape} and {high.shape}.",
    )
    if x.dtype.kind == "c":
        real = clip(xp, x.real, low.real, high.real)
        return _complex(xp, real, clip(xp, x.imag, low.imag, high.imag))
    return xp.maximum(xp.minimum(x, high), low)
