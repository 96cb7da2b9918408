"""Products of vectors and matrices."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tailrace_base.errors import FailedPreconditionError
from tailrace_formats import DType, dtypes
from tailrace_tensors._runtime import Array, Namespace, kernel, lax, native, require

BFLOAT16 = dtypes.bfloat16.np  # Kernels widen it, unless a float32 op has had its factors rounded.
_FEW_ROWS = 32


def product_layer(
    xp: Namespace, x: Array, y: Array, turn_x: bool = False, turn_y: bool = False
) -> Any:
    """`x @ y` for the CPU's own kernels, or None if they should not or cannot take it."""
    columns = y.shape[-1 - turn_y]
    if not (kernels := native.kernels_for(xp, x, y, x.size * columns)):
        return None
    is_batch = x.shape[:-2] == y.shape[:-2] or (y.ndim == 2 and not turn_x)
    if is_batch and (columns >= 8 or xp is not np) and x.shape[-1 - turn_x] == y.shape[-2 + turn_y]:
        return kernels.product(x, y, transpose_x=turn_x, transpose_y=turn_y)
    return None


def product(xp: Namespace, x: Array, y: Array, turn_x: bool = False, turn_y: bool = False) -> Array:
    """`x @ y`, with either transposed. Of bfloat16, the sums and the result are float32."""
    if x.dtype == BFLOAT16:
        if xp is not np:
            x, y = x.mT if turn_x else x, y.mT if turn_y else y
            return xp.matmul(x, y, preferred_element_type=np.float32)
        x, y = x.astype(np.float32), y.astype(np.float32)
    if layer := product_layer(xp, x, y, turn_x, turn_y):
        return native.with_panels(xp, layer, y).run()
    x, y = x.mT if turn_x else x, y.mT if turn_y else y
    if x.shape[-1] != y.shape[-2]:
        require(False, f"cannot multiply matrices of shapes {x.shape} and {y.shape}.")
    if xp is np:
        if x.ndim == 2 or y.ndim > 2:
            return x @ y
        # NumPy would call BLAS once for each matrix of x.
        rows = x.reshape(math.prod(x.shape[:-1]), x.shape[-1])
        return (rows @ y).reshape(*x.shape[:-1], y.shape[-1])
    if native.is_wide_weight(y) and x.size <= _FEW_ROWS * len(y):
        # XLA repacks the right factor at every call, which costs more than multiplying a few rows.
        # The barriers keep it from swapping the factors back.
        columns = lax.optimization_barrier(x.reshape(-1, len(y)).T)
        return lax.optimization_barrier(y.T @ columns).T.reshape(*x.shape[:-1], y.shape[-1])
    return x @ y


@kernel("MatMul", widen=True)
def matmul(xp: Namespace, a: Array, b: Array, *, transpose_a: bool, transpose_b: bool) -> Array:
    if a.ndim != 2 or b.ndim != 2:
        require(False, f"a and b must be matrices, but have shapes {a.shape} and {b.shape}.")
    is_small = a.size * b.shape[1 - transpose_b] < native.LEAST_LAYER_ON_NUMPY
    if xp is np and is_small and a.dtype != BFLOAT16:
        return (a.T if transpose_a else a).dot(b.T if transpose_b else b)
    return product(xp, a, b, transpose_a, transpose_b)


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
    return product(xp, _adjoined(x, adj_x), _adjoined(y, adj_y), adj_x, adj_y)


def _adjoined(x: Array, is_adjoint: bool) -> Array:
    return x.conj() if is_adjoint and x.dtype.kind == "c" else x


@kernel("Cross", widen=True)
def cross(xp: Namespace, a: Array, b: Array) -> Array:
    require(a.ndim and a.shape == b.shape, f"expected like vectors, got {a.shape} and {b.shape}.")
    require(a.shape[-1] == 3, f"the shape {a.shape} must end in 3.", FailedPreconditionError)
    return xp.cross(a, b)
