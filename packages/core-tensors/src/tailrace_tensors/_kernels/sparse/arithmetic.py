"""Arithmetic between sparse tensors, and reductions of one. Absent entries take no part."""

from __future__ import annotations

import math

import numpy as np

from tailrace_tensors._kernels.sparse.indices import (
    Sparse,
    distinct,
    group_ids,
    positions,
    require_sparse,
    row_major,
    scatter,
)
from tailrace_tensors._kernels.strings.elements import require_rank
from tailrace_tensors._runtime import Array, Namespace, check, host_kernel, kernel, require


def _aligned(a: Sparse, b: Sparse) -> tuple[Array, Array, Array, Array]:
    """The union of the indices, how many of the two have each, and both tensors' values there."""
    require_sparse(*a)
    require_sparse(*b)
    require(len(a[2]), "a sparse operand must have rank 1 or more.")
    require(np.array_equal(a[2], b[2]), f"the shapes {a[2]} and {b[2]} must be the same.")
    union, ids = distinct(np.concatenate([a[0], b[0]]))
    left, right = np.split(ids, [len(a[0])])
    size = len(union)
    values = scatter(np, "add", size, left, a[1]), scatter(np, "add", size, right, b[1])
    return union, np.bincount(ids, minlength=size), *values


@host_kernel("SparseAdd")
def add(xp: Namespace, *inputs: Array) -> Sparse:
    require_rank(inputs[6], 0, "thresh")
    union, counts, left, right = _aligned(inputs[:3], inputs[3:6])
    sums = left + right
    kept = (counts == 1) | (abs(sums) >= inputs[6])
    return union[kept], sums[kept], inputs[2]


@host_kernel("SparseSparseMaximum", "SparseSparseMinimum")
def extreme(xp: Namespace, *inputs: Array, op: str) -> tuple[Array, Array]:
    union, _, left, right = _aligned(inputs[:3], inputs[3:])
    return union, (np.maximum if op.endswith("Maximum") else np.minimum)(left, right)


def _values_at(xp: Namespace, indices: Array, values: Array, wanted: Array) -> Array:
    """The entries of a sparse tensor at the `wanted` indices, and 0 where it has none."""
    require(
        indices.ndim == 2 and values.shape == indices.shape[:1],
        f"the gradient {values.shape} needs a value for each of the indices {indices.shape}.",
    )
    ids = group_ids(xp, xp.concatenate([indices, wanted]))
    return scatter(xp, "add", len(ids), ids[: len(indices)], values)[ids[len(indices) :]]


@kernel("SparseAddGrad")
def add_grad(xp: Namespace, grad: Array, a: Array, b: Array, total: Array) -> tuple[Array, Array]:
    return _values_at(xp, total, grad, a), _values_at(xp, total, grad, b)


@kernel("SparseSliceGrad")
def slice_grad(xp: Namespace, grad: Array, indices: Array, start: Array, sliced: Array) -> Array:
    require(start.shape == indices.shape[1:], "input_start needs one item for each axis.")
    return _values_at(xp, sliced, grad, indices - start)


@kernel("SparseSoftmax", widen=True)
def softmax(xp: Namespace, indices: Array, values: Array, shape: Array) -> Array:
    """The result is in row-major order, whatever the order of the input."""
    require_sparse(indices, values, shape)
    require(len(shape) >= 2, f"the input must have rank 2 or more, but has rank {len(shape)}.")
    check(shape >= 0, lambda: f"the shape {shape} has a negative size.")
    ids, size = group_ids(xp, indices[:, :-1]), len(values)
    powers = xp.exp(values - scatter(xp, "max", size, ids, values)[ids])
    return (powers / scatter(xp, "add", size, ids, powers)[ids])[row_major(xp, indices)]


def _reduced(
    indices: Array, values: Array, shape: Array, axes: Array, keep_dims: bool
) -> tuple[Array, Array]:
    """Where each entry goes in the result, and the result's shape."""
    require_sparse(indices, values, shape)
    rank = len(shape)
    require(
        axes.ndim < 2 and ((axes >= -rank) & (axes < rank)).all(),
        f"the axes {axes} are out of range for rank {rank}.",
    )
    require((shape >= 0).all(), f"the shape {shape} has a negative size.")
    kept = np.ones(rank, bool)
    kept[axes] = False
    if keep_dims:
        return indices * kept, np.where(kept, shape, 1)
    return indices[:, kept], shape[kept]


@kernel("SparseReduceSum", "SparseReduceMax", static=("input_shape", "reduction_axes"), widen=True)
def reduce(
    xp: Namespace,
    indices: Array,
    values: Array,
    shape: Array,
    axes: Array,
    *,
    op: str,
    keep_dims: bool,
) -> Array:
    places, shape = _reduced(indices, values, shape, axes, keep_dims)
    how, sizes = "add" if "Sum" in op else "max", shape.tolist()
    return scatter(xp, how, math.prod(sizes), positions(xp, places, sizes), values).reshape(sizes)


@host_kernel("SparseReduceSumSparse", "SparseReduceMaxSparse", widen=True)
def reduce_to_sparse(
    xp: Namespace,
    indices: Array,
    values: Array,
    shape: Array,
    axes: Array,
    *,
    op: str,
    keep_dims: bool,
) -> Sparse:
    places, shape = _reduced(indices, values, shape, axes, keep_dims)
    unique, ids = distinct(places)
    return unique, scatter(xp, "add" if "Sum" in op else "max", len(unique), ids, values), shape
