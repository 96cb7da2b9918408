"""Inverses, and systems of linear equations `matrix @ x == rhs`."""

from __future__ import annotations

import math
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import dimension, inner_shape, padded
from tailrace_tensors._formulas import conjugate
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.linalg._factorizations import rounding_error, rows_in_order, svd, unit_lower
from tailrace_tensors.linalg._matrices import diag_part, eye, matrix_transpose
from tailrace_tensors.linalg._products import matmul

__all__ = [
    "banded_triangular_solve", "cholesky_solve", "inv", "lstsq",
    "lu_matrix_inverse", "lu_solve", "pinv", "solve", "triangular_solve", "tridiagonal_matmul",
    "tridiagonal_solve",
]  # fmt: skip


def inv(input: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The inverse."""
    return ops.MatrixInverse(input, adjoint=adjoint)


def pinv(a: Any, rcond: Any = None, validate_args: bool = False, name: str | None = None) -> Tensor:
    """The pseudo-inverse. Singular values up to `rcond` times the greatest count as 0."""
    a = convert_to_tensor(a)
    s, u, v = svd(a)
    rcond = (
        10 * rounding_error(inner_shape(a, -2), a.dtype)
        if rcond is None
        else as_type(rcond, s.dtype)
    )
    s = ops.SelectV2(s > (rcond * ops.Max(s, -1))[..., None], s, math.inf)
    return matmul(v * as_type(1 / s, a.dtype)[..., None, :], u, adjoint_b=True)


def solve(matrix: Any, rhs: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The solution for a square matrix, or for a LinearOperator."""
    if hasattr(matrix, "solvevec"):
        return matrix.solve(rhs, adjoint)
    return ops.MatrixSolve(matrix, rhs, adjoint=adjoint)


def lstsq(
    matrix: Any, rhs: Any, l2_regularizer: Any = 0.0, fast: bool = True, name: str | None = None
) -> Tensor:
    """The least-squares solution. `fast` needs full rank; without it, nothing is regularized."""
    return ops.MatrixSolveLs(matrix, rhs, as_type(l2_regularizer, dtypes.float64), fast=fast)


def triangular_solve(
    matrix: Any, rhs: Any, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Tensor:
    """The solution for a triangular matrix. The other triangle is not read."""
    return ops.MatrixTriangularSolve(matrix, rhs, lower=lower, adjoint=adjoint)


def banded_triangular_solve(
    bands: Any, rhs: Any, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Tensor:
    """The solution for a triangular matrix, given as diagonals aligned "LEFT_RIGHT"."""
    return ops.BandedTriangularSolve(bands, rhs, lower=lower, adjoint=adjoint)


def cholesky_solve(chol: Any, rhs: Any, name: str | None = None) -> Tensor:
    """The solution for the matrix whose Cholesky factor is `chol`."""
    return triangular_solve(chol, triangular_solve(chol, rhs), adjoint=True)


def lu_solve(
    lower_upper: Any, perm: Any, rhs: Any, validate_args: bool = False, name: str | None = None
) -> Tensor:
    """The solution for the matrix that `lu` was given."""
    factors = convert_to_tensor(lower_upper, dtype_hint=dtypes.float32)
    rhs = rows_in_order(convert_to_tensor(rhs, dtype_hint=factors.dtype), perm)
    return triangular_solve(factors, triangular_solve(unit_lower(factors), rhs), lower=False)


def lu_matrix_inverse(
    lower_upper: Any, perm: Any, validate_args: bool = False, name: str | None = None
) -> Tensor:
    """The inverse of the matrix that `lu` was given."""
    factors = convert_to_tensor(lower_upper, dtype_hint=dtypes.float32)
    return lu_solve(factors, perm, eye(dimension(factors, -1), dtype=factors.dtype))


def compact_diagonals(diagonals: Any, form: str) -> Tensor:
    """A tridiagonal matrix as three rows: above (last unused), main, and below (first unused)."""
    if form == "compact":
        return convert_to_tensor(diagonals)
    if form == "matrix":
        return diag_part(diagonals, k=(-1, 1), align="LEFT_RIGHT")
    if form != "sequence":
        raise ValueError(f"The format must be 'compact', 'sequence' or 'matrix', but is {form!r}.")
    if not isinstance(diagonals, (list, tuple)) or len(diagonals) != 3:
        raise ValueError("In the format 'sequence', `diagonals` must be a list of three tensors.")
    above, main, below = map(convert_to_tensor, diagonals)
    size = dimension(main, -1)
    missing = [size - dimension(x, -1) for x in (above, below)]
    if any(isinstance(count, int) and count not in (0, 1) for count in missing):
        raise ValueError(f"The outer diagonals need {size} elements, or one fewer.")
    above, below = padded(above, -1, 0, missing[0]), padded(below, -1, missing[1], 0)
    return ops.Pack([above, main, below], axis=-2)


def tridiagonal_matmul(
    diagonals: Any, rhs: Any, diagonals_format: str = "compact", name: str | None = None
) -> Tensor:
    """A tridiagonal matrix times `rhs`."""
    rows = ops.Split(-2, compact_diagonals(diagonals, diagonals_format), num_split=3)
    return ops.TridiagonalMatMul(*rows, rhs)


def tridiagonal_solve(
    diagonals: Any,
    rhs: Any,
    diagonals_format: str = "compact",
    transpose_rhs: bool = False,
    conjugate_rhs: bool = False,
    name: str | None = None,
    partial_pivoting: bool = True,
    perturb_singular: bool = False,
) -> Tensor:
    """The solution for a tridiagonal matrix. `rhs` holds vectors or matrices."""
    if perturb_singular and not partial_pivoting:
        raise ValueError("`perturb_singular` needs `partial_pivoting`.")
    diagonals = compact_diagonals(diagonals, diagonals_format)
    rhs = convert_to_tensor(rhs, dtype_hint=diagonals.dtype)
    is_vector = diagonals.ndim is not None and rhs.ndim == diagonals.ndim - 1
    rhs = rhs[..., None] if is_vector else matrix_transpose(rhs) if transpose_rhs else rhs
    if not rhs.shape[:-1].is_compatible_with(diagonals.shape[:-2] + diagonals.shape[-1:]):
        raise ValueError(f"Diagonals of shape {diagonals.shape} do not fit `rhs`, {rhs.shape}.")
    result = ops.TridiagonalSolve(
        diagonals,
        conjugate(rhs) if conjugate_rhs else rhs,
        partial_pivoting=partial_pivoting,
        perturb_singular=perturb_singular,
    )
    return result[..., 0] if is_vector else result
