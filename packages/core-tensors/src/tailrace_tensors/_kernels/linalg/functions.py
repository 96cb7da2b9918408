"""The principal square root and logarithm of a matrix, computed in complex128."""

from __future__ import annotations

import importlib
import math

import numpy as np

from tailrace_tensors._kernels.linalg.matrices import require_square
from tailrace_tensors._runtime import Array, Namespace, kernel, lax

_ROOTS = 6  # Brings eigenvalues from 1e-40 to 1e40 near enough to 1 for the quadrature.
_NODES = 16


def _root(xp: Namespace, x: Array) -> Array:
    linalg = importlib.import_module("scipy.linalg" if xp is np else "jax.scipy.linalg")
    return xp.vectorize(linalg.sqrtm, signature="(n,n)->(n,n)")(x)


def _logarithm(xp: Namespace, x: Array) -> Array:
    """log(I + Y) is the integral of Y / (I + tY) over t from 0 to 1."""
    if xp is np:
        for _ in range(_ROOTS):
            x = _root(xp, x)
    else:
        x = lax.fori_loop(0, _ROOTS, lambda _, value: _root(xp, value), x)
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    identity = np.eye(x.shape[-1])
    y = (x - identity)[..., None, :, :]
    terms = xp.linalg.solve(identity + (nodes[:, None, None] + 1) / 2 * y, y)
    return 2**_ROOTS * (terms * weights[:, None, None] / 2).sum(-3)


@kernel("MatrixSquareRoot", "MatrixLogarithm", widen=True)
def matrix_function(xp: Namespace, x: Array, *, op: str) -> Array:
    """A matrix that is not finite gives NaN, and so does a real one whose root is not real."""
    require_square(x)
    if not x.size:
        return x
    valid = xp.isfinite(x).all((-2, -1), keepdims=True)
    function = _root if op == "MatrixSquareRoot" else _logarithm
    result = function(xp, xp.where(valid, x, np.eye(x.shape[-1])).astype(np.complex128))
    if x.dtype.kind != "c":
        real, imaginary = (abs(p).max((-2, -1), keepdims=True) for p in (result.real, result.imag))
        valid, result = valid & (imaginary <= real * np.finfo(x.dtype).eps ** 0.4), result.real
    return xp.where(valid, result, math.nan)
