"""Matrices given by their diagonals. Entry i of each diagonal lies in row i of the matrix."""

from __future__ import annotations

import math

import numpy as np

from tailrace_tensors._kernels.linalg.matrices import require_matrices
from tailrace_tensors._runtime import Array, Namespace, check, kernel, lax, require, xla_kernel


@kernel("TridiagonalMatMul")
def tridiagonal_matmul(xp: Namespace, above: Array, main: Array, below: Array, rhs: Array) -> Array:
    require_matrices(rhs)
    shape = (*rhs.shape[:-2], 1, rhs.shape[-2])
    shapes = above.shape, main.shape, below.shape
    require(set(shapes) == {shape}, f"the diagonals must have shape {shape}, but have {shapes}.")
    edge = xp.zeros_like(rhs[..., :1, :])
    return (
        main.mT * rhs
        + xp.concatenate([(above.mT * xp.roll(rhs, -1, -2))[..., :-1, :], edge], -2)
        + xp.concatenate([edge, (below.mT * xp.roll(rhs, 1, -2))[..., 1:, :]], -2)
    )


@xla_kernel("TridiagonalSolve")
def tridiagonal_solve(
    xp: Namespace, diagonals: Array, rhs: Array, *, partial_pivoting: bool, perturb_singular: bool
) -> Array:
    """Always pivots. A singular system gives NaN."""
    require_matrices(rhs)
    size = rhs.shape[-2]
    shape = (*rhs.shape[:-2], 3, size)
    require(diagonals.shape == shape, f"diagonals must have shape {shape}, not {diagonals.shape}.")
    require(partial_pivoting or not perturb_singular, "perturb_singular needs partial_pivoting.")
    if not rhs.size:
        return rhs
    above, main, below = xp.moveaxis(diagonals, -2, 0)
    x = lax.linalg.tridiagonal_solve(
        below.at[..., 0].set(0),
        main,
        above.at[..., -1].set(0),
        rhs,
        perturb_singular=perturb_singular,
    )
    return xp.where(xp.isfinite(x).all((-2, -1), keepdims=True), x, math.nan)


@xla_kernel("BandedTriangularSolve", widen=True)
def banded_solve(xp: Namespace, bands: Array, rhs: Array, *, lower: bool, adjoint: bool) -> Array:
    """The bands run from the highest diagonal to the lowest."""
    require_matrices(bands, rhs)
    count, size = bands.shape[-2:]
    require(
        0 < count <= size == rhs.shape[-2],
        f"bands of shape {bands.shape} do not fit a right side of shape {rhs.shape}.",
    )
    batch = np.broadcast_shapes(bands.shape[:-2], rhs.shape[:-2])
    bands = bands if lower else bands[..., ::-1, :]  # Band k is now k away from the main diagonal.
    distance, row = np.ogrid[:count, :size]
    if adjoint:
        bands = bands[..., distance, (row + distance if lower else row - distance) % size].conj()
    backward = lower == adjoint
    bands = xp.where(distance <= (size - 1 - row if backward else row), bands, 0)
    check(abs(bands[..., 0, :]) > 0, "the matrix is not invertible.")

    def substitute(recent: Array, equation: tuple[Array, Array]) -> tuple[Array, Array]:
        weights, total = equation
        x = (total - (weights[..., 1:, None] * recent).sum(-2)) / weights[..., :1]
        return xp.concatenate([x[..., None, :], recent], -2)[..., :-1, :], x

    start = xp.zeros((*batch, count - 1, rhs.shape[-1]), rhs.dtype)
    equations = xp.moveaxis(bands, -1, 0), xp.moveaxis(rhs, -2, 0)
    return xp.moveaxis(lax.scan(substitute, start, equations, reverse=backward)[1], 0, -2)
