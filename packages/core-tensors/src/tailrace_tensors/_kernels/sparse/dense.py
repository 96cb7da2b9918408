"""Ops between a sparse tensor and a dense one."""

from __future__ import annotations

import math

import numpy as np

from tailrace_tensors._kernels.sparse.indices import (
    check_bounds,
    check_order,
    positions,
    require_sparse,
    scatter,
    strides,
)
from tailrace_tensors._kernels.strings.elements import require_rank
from tailrace_tensors._runtime import Array, Namespace, check, kernel, require


@kernel("SparseToDense", static=("output_shape",))
def to_dense(
    xp: Namespace,
    indices: Array,
    shape: Array,
    values: Array,
    default: Array,
    *,
    validate_indices: bool,
) -> Array:
    require_rank(default, 0, "default_value")
    if indices.ndim < 2:
        indices = indices.reshape(-1, 1)
    require_sparse(indices, values if values.ndim else indices[:, :1].sum(1), shape)
    sizes = shape.tolist()
    require(min(sizes, default=0) >= 0, "output_shape has a negative size.")
    places = positions(xp, indices, sizes)
    if validate_indices and (xp is not np or np.count_nonzero(places[1:] <= places[:-1])):
        check_order(xp, indices)
    result = xp.full(math.prod(sizes), default, values.dtype)
    if xp is not np:
        return result.at[places].set(values).reshape(sizes)
    result[places] = values
    return result.reshape(sizes)


@kernel("SparseTensorDenseAdd", widen=True)
def add(xp: Namespace, indices: Array, values: Array, shape: Array, dense: Array) -> Array:
    require_sparse(indices, values, shape)
    check(
        len(shape) == dense.ndim and shape == np.array(dense.shape),
        f"the sparse tensor must have the dense one's shape, {list(dense.shape)}.",
    )
    places = positions(xp, indices, dense.shape)
    return dense + scatter(xp, "add", dense.size, places, values).reshape(dense.shape)


@kernel("SparseDenseCwiseAdd", "SparseDenseCwiseMul", "SparseDenseCwiseDiv")
def elementwise(
    xp: Namespace, indices: Array, values: Array, shape: Array, dense: Array, *, op: str
) -> Array:
    """Only the dense side broadcasts."""
    require_sparse(indices, values, shape)
    sizes = np.array((1,) * (len(shape) - dense.ndim) + dense.shape, np.int64)
    check(
        0 < len(shape) == len(sizes) and ((shape == sizes) | (sizes == 1)) & (shape >= 0),
        lambda: f"the dense shape {list(dense.shape)} does not broadcast to the sparse {shape}.",
    )
    check_bounds(indices, shape)
    other = dense.ravel()[indices @ (strides(sizes.tolist()) * (sizes > 1))]
    if not op.endswith("Div"):
        return values + other if op.endswith("Add") else values * other
    if values.dtype.kind not in "iu":
        return values / other
    check(other != 0, "integer division by zero.")
    return (values - xp.fmod(values, other)) // other


@kernel("SparseTensorDenseMatMul", static=("a_shape",), widen=True)
def matmul(
    xp: Namespace,
    indices: Array,
    values: Array,
    shape: Array,
    dense: Array,
    *,
    adjoint_a: bool,
    adjoint_b: bool,
) -> Array:
    require_sparse(indices, values, shape)
    if adjoint_a:
        indices, values, shape = indices[:, ::-1], values.conj(), shape[::-1]
    if adjoint_b:
        dense = dense.T.conj()
    if len(shape) != 2 or dense.ndim != 2 or shape[1] != len(dense):
        require(False, f"matrices of shapes {shape} and {list(dense.shape)} do not multiply.")
    check_bounds(indices, shape)
    return scatter(xp, "add", shape[0], indices[:, 0], dense[indices[:, 1]] * values[:, None])


@kernel("SparseMatMul", widen=True)
def dense_matmul(
    xp: Namespace, a: Array, b: Array, *, transpose_a: bool, transpose_b: bool
) -> Array:
    """Both operands are dense: the name is only a hint that they hold many zeros."""
    require_rank(a, 2, "a")
    require_rank(b, 2, "b")
    return (a.T if transpose_a else a) @ (b.T if transpose_b else b)
