"""Inverses, and systems of linear equations with dense matrices."""

from __future__ import annotations

import math

import numpy as np

from tailrace_tensors._kernels.linalg.factorizations import cholesky, log_determinant
from tailrace_tensors._kernels.linalg.matrices import hermitian, require_matrices, require_square
from tailrace_tensors._runtime import Array, Namespace, check, kernel, lax, require, xla_kernel


def _check_invertible(xp: Namespace, x: Array) -> None:
    check(log_determinant(xp, x)[1] > -math.inf, "the matrix is not invertible.")


def _require_system(matrix: Array, rhs: Array) -> None:
    require_matrices(matrix, rhs)
    require(
        matrix.shape[:-1] == rhs.shape[:-1],
        f"matrix and rhs may differ only in the last axis, but are {matrix.shape} and {rhs.shape}.",
    )


@kernel("MatrixInverse", widen=True)
def inverse(xp: Namespace, x: Array, *, adjoint: bool) -> Array:
    _check_invertible(xp, x)
    return xp.linalg.inv(hermitian(x) if adjoint else x)


@kernel("MatrixSolve", widen=True)
def solve(xp: Namespace, matrix: Array, rhs: Array, *, adjoint: bool) -> Array:
    _require_system(matrix, rhs)
    if rhs.size:
        _check_invertible(xp, matrix)
    return xp.linalg.solve(hermitian(matrix) if adjoint else matrix, rhs) if rhs.size else rhs


@xla_kernel("MatrixTriangularSolve", widen=True)
def triangular_solve(
    xp: Namespace, matrix: Array, rhs: Array, *, lower: bool, adjoint: bool
) -> Array:
    require_square(matrix)
    require_matrices(rhs)
    batch = np.broadcast_shapes(matrix.shape[:-2], rhs.shape[:-2])
    matrix, rhs = (xp.broadcast_to(x, batch + x.shape[-2:]) for x in (matrix, rhs))
    return lax.linalg.triangular_solve(
        matrix, rhs, left_side=True, lower=lower, transpose_a=adjoint, conjugate_a=adjoint
    )


@kernel("MatrixSolveLs", widen=True)
def least_squares(xp: Namespace, matrix: Array, rhs: Array, l2: Array, *, fast: bool) -> Array:
    """The fast way solves the normal equations. The other allows any rank, and ignores `l2`."""
    _require_system(matrix, rhs)
    require(l2.ndim == 0, f"l2_regularizer must be a scalar, but has shape {l2.shape}.")
    check(l2 >= 0, lambda: f"l2_regularizer must not be negative, but is {l2}.")
    rows, columns = matrix.shape[-2:]
    if not (matrix.size and rhs.size):
        return xp.zeros((*rhs.shape[:-2], columns, rhs.shape[-1]), rhs.dtype)
    if not fast:
        return xp.linalg.pinv(matrix, rtol=min(rows, columns) * np.finfo(matrix.dtype).eps) @ rhs
    adjoint, tall = hermitian(matrix), rows >= columns
    gram = adjoint @ matrix if tall else matrix @ adjoint
    gram = gram + (l2 * np.eye(gram.shape[-1])).astype(gram.dtype)
    check(
        xp.isfinite(cholesky(xp, gram)).all() | ~xp.isfinite(gram).all(),
        "the matrix is rank deficient or ill-conditioned. Set fast=False or raise l2_regularizer.",
    )
    return xp.linalg.solve(gram, adjoint @ rhs) if tall else adjoint @ xp.linalg.solve(gram, rhs)
