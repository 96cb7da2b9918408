"""Comparisons, choices, and operations on booleans and bits."""

from __future__ import annotations

import numpy as np

from tailrace_tensors._kernels.math.tables import register
from tailrace_tensors._runtime import Array, Namespace, kernel, require


def _places(xp: Namespace, shift: Array) -> Array:
    return xp.clip(shift, 0, 8 * shift.dtype.itemsize - 1)


register(
    {
        "BitwiseAnd LogicalAnd": "bitwise_and",
        "BitwiseOr LogicalOr": "bitwise_or",
        "BitwiseXor": "bitwise_xor",
        "Greater": "greater",
        "GreaterEqual": "greater_equal",
        "Invert LogicalNot": "invert",
        "IsFinite": "isfinite",
        "IsInf": "isinf",
        "IsNan": "isnan",
        "LeftShift": lambda xp, x, y: x << _places(xp, y),
        "Less": "less",
        "LessEqual": "less_equal",
        "PopulationCount": lambda xp, x: xp.bitwise_count(x.astype(f"u{x.dtype.itemsize}")),
        "RightShift": lambda xp, x, y: x >> _places(xp, y),
        "SelectV2": "where",
    }
)


@kernel("Equal", "NotEqual")
def equal(xp: Namespace, x: Array, y: Array, *, op: str, incompatible_shape_error: bool) -> Array:
    if not incompatible_shape_error and y.ndim:
        try:
            np.broadcast_shapes(x.shape, y.shape)
        except ValueError:
            return op == "NotEqual"
    if xp is np and y.dtype.hasobject and not y.ndim and not y.item():  # Twice as quick.
        return x.astype(bool) == (op == "NotEqual")
    return xp.equal(x, y) if op == "Equal" else xp.not_equal(x, y)


@kernel("ApproximateEqual")
def approximately_equal(xp: Namespace, x: Array, y: Array, *, tolerance: float) -> Array:
    require(x.shape == y.shape, f"x has shape {x.shape}, but y has shape {y.shape}.")
    return abs(x - y) < tolerance


@kernel("Select")
def select(xp: Namespace, condition: Array, x: Array, y: Array) -> Array:
    """Unlike in SelectV2, nothing broadcasts, but a vector of conditions picks whole rows."""
    if x.shape != y.shape or condition.shape not in (x.shape, (), x.shape[:1]):
        require(
            False,
            f"the choices must have one shape, and the condition that shape, its first dimension "
            f"or none, but they have {x.shape}, {y.shape} and {condition.shape}.",
        )
    return xp.where(condition.reshape(condition.shape + (1,) * (x.ndim - condition.ndim)), x, y)
