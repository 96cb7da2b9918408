"""`tf.linalg.experimental`: an iterative solver."""

from __future__ import annotations

import collections
from typing import Any

from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import static_value
from tailrace_tensors._formulas import (
    conjugate,
    real_part,
)
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

__all__ = ["conjugate_gradient"]

CGState = collections.namedtuple("CGState", ["i", "x", "r", "p", "gamma"])


def conjugate_gradient(
    operator: Any,
    rhs: Any,
    preconditioner: Any = None,
    x: Any = None,
    tol: Any = 1e-5,
    max_iter: int = 20,
    name: str = "conjugate_gradient",
) -> CGState:
    """Solve for a self-adjoint positive definite LinearOperator, starting from the guess `x`.

    The result has the steps taken `i`, the solution `x` and the residual `r`. The steps end when
    each residual has shrunk to `tol` times its first length.
    """
    if not (operator.is_self_adjoint and operator.is_positive_definite):
        raise ValueError("The operator must be marked as self-adjoint and positive definite.")

    def dot(a: Tensor, b: Tensor) -> Tensor:
        return ops.Sum(conjugate(a) * b, -1)

    def conditioned(r: Tensor) -> Tensor:
        return r if preconditioner is None else preconditioner.matvec(r)

    rhs = convert_to_tensor(rhs, operator.dtype)
    x = ops.ZerosLike(rhs) if x is None else convert_to_tensor(x, operator.dtype)
    r = rhs - operator.matvec(x)
    p, goal = conditioned(r), tol**2 * real_part(dot(r, r))
    state = CGState(convert_to_tensor(0), x + ops.ZerosLike(r), r, p, dot(r, p))
    for _ in range(max_iter):
        i, x, r, p, gamma = state
        goes_on = ops.Any(ops.Reshape(real_part(dot(r, r)) > goal, [-1]), 0)
        if static_value(goes_on) is not None and not goes_on:
            break
        z = operator.matvec(p)
        step = ops.DivNoNan(gamma, dot(p, z))[..., None]
        x, r = x + step * p, r - step * z
        q = conditioned(r)
        new = i + 1, x, r, q + ops.DivNoNan(dot(r, q), gamma)[..., None] * p, dot(r, q)
        state = CGState(*(ops.SelectV2(goes_on, a, b) for a, b in zip(new, state)))
    return state
