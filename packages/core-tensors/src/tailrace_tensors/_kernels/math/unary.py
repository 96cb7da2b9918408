"""Elementary functions of one tensor, and the ops that give their gradients."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tailrace_tensors._kernels.math.tables import register
from tailrace_tensors._runtime import Array, Namespace, kernel, require, special


def log1p(xp: Namespace, x: Array) -> Array:
    """NumPy's loses the real part of a small complex number."""
    return (special(np) if xp is np and x.dtype.kind == "c" else xp).log1p(x)


register(
    {
        "Abs ComplexAbs": "abs",
        "Acos": "arccos",
        "Acosh": "arccosh",
        "Angle": "angle",
        "Asin": "arcsin",
        "Asinh": "arcsinh",
        "Atan": "arctan",
        "Atanh": "arctanh",
        "Ceil": "ceil",
        "Conj": "conj",
        "Cos": "cos",
        "Cosh": "cosh",
        "Exp": "exp",
        "Expm1": "expm1",
        "Floor": "floor",
        "Imag": "imag",
        "Log": "log",
        "Log1p": log1p,
        "Neg": "negative",
        "Real": "real",
        "Reciprocal Inv": "reciprocal",
        "Rint Round": "round",
        "Rsqrt": lambda xp, x: 1 / xp.sqrt(x),
        "Sigmoid": lambda xp, x: xp.reciprocal(xp.exp(-x) + 1),
        "Sign": "sign",
        "Sin": "sin",
        "Sinh": "sinh",
        "Sqrt": "sqrt",
        "Square": "square",
        "Tan": "tan",
        "Tanh": "tanh",
    },
    widen=True,
)

# Each derivative, in terms of the function's result.
_SLOPES: dict[str, Callable[[Array], Array]] = {
    "SigmoidGrad": lambda y: y * (1 - y),
    "TanhGrad": lambda y: 1 - y * y,
}
_SLOPES_WITH_POLES: dict[str, Callable[[Array, Array], Array]] = {
    "InvGrad": lambda y, dy: -y * y * dy,
    "ReciprocalGrad": lambda y, dy: -y * y * dy,
    "RsqrtGrad": lambda y, dy: -0.5 * (dy * y) * (y * y),
    "SqrtGrad": lambda y, dy: 0.5 * dy / y,
}


@kernel(*_SLOPES, *_SLOPES_WITH_POLES, widen=True)
def gradient(xp: Namespace, y: Array, dy: Array, *, op: str) -> Array:
    require(y.size == dy.size, f"y has shape {y.shape}, but dy has shape {dy.shape}.")
    dy = dy.reshape(y.shape)
    if op in _SLOPES:
        return dy * _SLOPES[op](y)
    return xp.where(dy == 0, 0, _SLOPES_WITH_POLES[op](y.conj(), dy))
