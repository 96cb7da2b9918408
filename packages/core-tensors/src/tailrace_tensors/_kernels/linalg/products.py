"""Products of vectors and matrices."""

from __future__ import annotations

import math

import numpy as np

from tailrace_base.errors import FailedPreconditionError
from tailrace_formats import DType
from tailrace_tensors._runtime import Array, Namespace, accelerated, kernel, lax, require

_FEW_ROWS = 32


def is_wide_weight(y: Array) -> bool:
    """Whether compiled code multiplies faster by this matrix if it is stored by columns."""
    return y.ndim == 2 and y.size >= 2**19 and y.dtype == np.float32 and not accelerated()


def product(xp: Namespace, x: Array, y: Array) -> Array:
    """`x @ y`. NumPy would call BLAS once for each matrix of x, even when y is a single one."""
    if x.shape[-1] != y.shape[-2]:
        require(False, f"cannot multiply matrices of shapes {x.shape} and {y.shape}.")
    if xp is np and x.ndim > 2 and y.ndim == 2:
        rows = x.reshape(math.prod(x.shape[:-1]), x.shape[-1])
        return (rows @ y).reshape(*x.shape[:-1], y.shape[-1])
    if xp is not np and y.ndim == 2 and is_wide_weight(y) and x.size <= _FEW_ROWS * len(y):
        # XLA repacks the right factor at every call, which costs more than multiplying a few rows.
        # The barriers keep it from swapping the factors back.
        columns = lax.optimization_barrier(x.reshape(-1, len(y)).T)
        return lax.optimization_barrier(y.T @ columns).T.reshape(*x.shape[:-1], y.shape[-1])
    return x @ y


@kernel("MatMul", widen=True)
def matmul(xp: Namespace, a: Array, b: Array, *, transpose_a: bool, transpose_b: bool) -> Array:
    if a.ndim != 2 or b.ndim != 2:
        require(False, f"a and b must be matrices, but have shapes {a.shape} and {b.shape}.")
    return product(xp, a.T if transpose_a else a, b.T if transpose_b else b)


@kernel("BatchMatMul", "BatchMatMulV2", "BatchMatMulV3", widen=True)
def batch_matmul(
    xp: Namespace,
    x: Array,
    y: Array,
    *,
    op: str,
    adj_x: bool,
    adj_y: bool,
    Tout: DType | None = None,
) -> Array:
    if min(x.ndim, y.ndim) < 2 or (op == "BatchMatMul" and x.shape[:-2] != y.shape[:-2]):
        require(False, f"shapes {x.shape} and {y.shape} are not matching batches of matrices.")
    if Tout is not None:
        wide = np.float32 if Tout.is_floating and Tout.size < 4 else Tout.np
        x, y = x.astype(wide, copy=False), y.astype(wide, copy=False)
    return product(xp, x.conj().mT if adj_x else x, y.conj().mT if adj_y else y)


@kernel("Cross", widen=True)
def cross(xp: Namespace, a: Array, b: Array) -> Array:
    require(a.ndim and a.shape == b.shape, f"expected like vectors, got {a.shape} and {b.shape}.")
    require(a.shape[-1] == 3, f"the shape {a.shape} must end in 3.", FailedPreconditionError)
    return xp.cross(a, b)
