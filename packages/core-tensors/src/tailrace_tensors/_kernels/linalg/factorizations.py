"""Factorizations and determinants.

Vectors are defined only up to a sign or phase, and LAPACK's choice may not be TensorFlow's. An
output that was not asked for is a scalar zero.
"""

from __future__ import annotations

import math

import numpy as np

from tailrace_tensors._kernels.linalg.matrices import hermitian, require_matrices, require_square
from tailrace_tensors._runtime import Array, Namespace, check, kernel, lax, require, xla_kernel


@kernel("Cholesky", widen=True)
def cholesky(xp: Namespace, x: Array) -> Array:
    """Only the lower triangle is read. A matrix that is not positive definite gives NaN."""
    require_square(x)
    if xp is not np:
        return lax.linalg.cholesky(x, symmetrize_input=False)
    try:
        return np.linalg.cholesky(x)
    except np.linalg.LinAlgError:
        if x.ndim > 2:
            return np.stack([cholesky(np, item) for item in x])
        return np.tril(np.full_like(x, math.nan))


@kernel("CholeskyGrad", widen=True)
def cholesky_grad(xp: Namespace, factor: Array, grad: Array) -> Array:
    require_square(factor)
    require(factor.shape == grad.shape, f"l has shape {factor.shape}, but grad has {grad.shape}.")
    factor = xp.tril(factor)
    inverse, middle = xp.linalg.inv(factor), factor.mT @ xp.tril(grad)
    return inverse.mT @ (xp.tril(middle) + xp.tril(middle, -1).mT) @ inverse / 2


@xla_kernel("Lu", widen=True)
def lu(xp: Namespace, x: Array) -> tuple[Array, Array]:
    require_square(x)
    factors, _, permutation = lax.linalg.lu(x)
    check(abs(xp.linalg.diagonal(factors)) > 0, "the input is not invertible.")
    return factors, permutation


@kernel("Qr", widen=True)
def qr(xp: Namespace, x: Array, *, full_matrices: bool) -> tuple[Array, Array]:
    require_matrices(x)
    return xp.linalg.qr(x, "complete" if full_matrices else "reduced")


@kernel("Svd", widen=True)
def svd(xp: Namespace, x: Array, *, compute_uv: bool, full_matrices: bool) -> tuple[Array, ...]:
    """A matrix that is not finite gives NaN, and is kept from LAPACK, which may never return."""
    require_matrices(x)
    finite = xp.isfinite(x).all((-2, -1), keepdims=True)
    x, spoil = xp.where(finite, x, 0), xp.where(finite, 0, math.nan).astype(x.dtype)
    if not compute_uv:
        return xp.linalg.svdvals(x) + spoil[..., 0], 0, 0
    u, s, vh = xp.linalg.svd(x, full_matrices=full_matrices)
    return s + spoil[..., 0], u + spoil, hermitian(vh) + spoil


@kernel("SelfAdjointEigV2", widen=True)
def eigh(xp: Namespace, x: Array, *, compute_v: bool) -> tuple[Array, Array]:
    """Only the lower triangle is read."""
    require_square(x)
    x = xp.tril(x) + hermitian(xp.tril(x, -1))
    check(~xp.isnan(x), "the input holds NaN.")
    return xp.linalg.eigh(x) if compute_v else (xp.linalg.eigvalsh(x), 0)


@kernel("Eig")
def eig(xp: Namespace, x: Array, *, compute_v: bool) -> tuple[Array, Array]:
    """The eigenvalues of a complex matrix come by size; those of a real one in no set order."""
    require_square(x)
    check(xp.isfinite(x), "the input is not finite.")
    values, vectors = xp.linalg.eig(x) if compute_v else (xp.linalg.eigvals(x), 0)
    if x.dtype.kind == "c":
        order = xp.argsort(abs(values), stable=True)
        values = xp.take_along_axis(values, order, -1)
        vectors = xp.take_along_axis(vectors, order[..., None, :], -1) if compute_v else 0
    return values, vectors


@kernel("LogMatrixDeterminant", widen=True)
def log_determinant(xp: Namespace, x: Array) -> tuple[Array, Array]:
    """JAX's own multiplies small matrices out, which overflows."""
    require_square(x)
    if xp is np:
        return np.linalg.slogdet(x)
    factors, pivots, _ = lax.linalg.lu(x)
    diagonal, swapped = xp.linalg.diagonal(factors), pivots != np.arange(x.shape[-1])
    sign = xp.sign(xp.where(swapped, -diagonal, diagonal)).prod(-1)
    return sign, xp.log(abs(diagonal)).sum(-1)


@kernel("MatrixDeterminant", widen=True)
def determinant(xp: Namespace, x: Array) -> Array:
    sign, logarithm = log_determinant(xp, x)
    return sign * xp.exp(logarithm)
