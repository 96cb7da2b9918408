"""Elementwise ops of two or more operands, which broadcast.

On a tie, Maximum and Minimum send the whole gradient to their first operand.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tailrace_gradients._registry import gradient, not_differentiable
from tailrace_gradients._rules.common import conj, partials, unbroadcast
from tailrace_tensors.extend import ops


def _unless_zero(op: Callable[..., Any]) -> Callable[..., Any]:
    """The slope along x of an op that is `x * f(y)`, but 0 wherever x is 0."""
    return lambda g, x, y: g * op(ops.Cast(ops.NotEqual(x, 0), DstT=x.dtype), y)


def _along_exponent(g: Any, x: Any, y: Any) -> Any:
    """Where the base has no logarithm, the slope counts as 0."""
    x = conj(x)
    has_log = ops.NotEqual(x, 0) if x.dtype.is_complex else x > 0
    return g * ops.Pow(x, conj(y)) * ops.Log(ops.SelectV2(has_log, x, 1))


def _choice(first_wins: Callable[..., Any]) -> tuple[Callable[..., Any], ...]:
    return (
        lambda g, x, y: ops.SelectV2(first_wins(x, y), g, 0),
        lambda g, x, y: ops.SelectV2(first_wins(x, y), 0, g),
    )


def _quotient(divide: Callable[..., Any]) -> tuple[Callable[..., Any], ...]:
    return (
        lambda g, x, y: divide(g, conj(y)),
        lambda g, x, y: g * conj(divide(divide(-x, y), y)),
    )


partials(
    {
        "Add AddV2": (lambda g, x, y: g, lambda g, x, y: g),
        "Atan2": (
            lambda g, y, x: x * (g / (x * x + y * y)),
            lambda g, y, x: -y * (g / (x * x + y * y)),
        ),
        "Complex": (
            lambda g, x, y: ops.Real(g, Tout=x.dtype),
            lambda g, x, y: ops.Imag(g, Tout=y.dtype),
        ),
        "Div RealDiv": _quotient(ops.RealDiv),
        "DivNoNan": _quotient(ops.DivNoNan),
        "FloorMod": (lambda g, x, y: g, lambda g, x, y: -g * (x // y)),
        "Maximum": _choice(ops.GreaterEqual),
        "Minimum": _choice(ops.LessEqual),
        "Mul": (lambda g, x, y: g * conj(y), lambda g, x, y: g * conj(x)),
        "MulNoNan": (lambda g, x, y: ops.MulNoNan(g, y), lambda g, x, y: ops.MulNoNan(x, g)),
        "NextAfter": (lambda g, x, y: g, lambda g, x, y: g * 0),
        "Pow": (lambda g, x, y: g * conj(y) * conj(x) ** (conj(y) - 1), _along_exponent),
        "SelectV2": (
            None,
            lambda g, condition, x, y: ops.SelectV2(condition, g, 0),
            lambda g, condition, x, y: ops.SelectV2(condition, 0, g),
        ),
        "SquaredDifference": (lambda g, x, y: 2 * g * (x - y), lambda g, x, y: 2 * g * (y - x)),
        "Sub": (lambda g, x, y: g, lambda g, x, y: -g),
        "Xdivy": (_unless_zero(ops.Xdivy), lambda g, x, y: g * ops.Xdivy(-x, y * y)),
        "Xlog1py": (_unless_zero(ops.Xlog1py), lambda g, x, y: g * ops.Xdivy(x, y + 1)),
        "Xlogy": (_unless_zero(ops.Xlogy), lambda g, x, y: g * ops.Xdivy(x, y)),
    }
)
not_differentiable("FloorDiv TruncateDiv LinSpace Range")


@gradient("AddN", "AccumulateNV2", sparse=True)
def add_n(g: Any, inputs: list[Any]) -> Any:
    return [g] * len(inputs)


@gradient("Select")
def select(g: Any, condition: Any, x: Any, y: Any) -> Any:
    zeros = ops.ZerosLike(g)
    return None, lambda: ops.Select(condition, g, zeros), lambda: ops.Select(condition, zeros, g)


@gradient("ClipByValue")
def clip(g: Any, x: Any, low: Any, high: Any) -> Any:
    below, above = x < low, x > high
    return (
        lambda: ops.SelectV2(below | above, 0, g),
        lambda: unbroadcast(ops.SelectV2(below, g, 0), low),
        lambda: unbroadcast(ops.SelectV2(above, g, 0), high),
    )
