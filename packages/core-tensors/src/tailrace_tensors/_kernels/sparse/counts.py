"""Counting the values in each row of a dense, sparse or ragged tensor."""

from __future__ import annotations

import numpy as np

from tailrace_tensors._kernels.ragged.splits import coordinates, require_splits
from tailrace_tensors._kernels.sparse.indices import (
    Sparse,
    check_bounds,
    distinct,
    require_sparse,
    scatter,
)
from tailrace_tensors._kernels.strings.elements import require_rank, scalar
from tailrace_tensors._runtime import Array, Namespace, check, host_kernel, kernel, require


def _weights(xp: Namespace, values: Array, weights: Array, binary: bool) -> Array:
    """What each value adds to its count."""
    check(values >= 0, "the values to count must not be negative.")
    require(
        not weights.size or weights.shape == values.shape,
        f"weights must be empty or have shape {values.shape}, but have {weights.shape}.",
    )
    return xp.ones(values.size, weights.dtype) if binary or not weights.size else weights.ravel()


def _bincount(
    xp: Namespace, rows: Array, count: int, values: Array, size: Array, weights: Array, binary: bool
) -> Array:
    width = scalar(size, "size")
    require(width >= 0 and count >= 0, "size and the number of rows must not be negative.")
    amounts, values = _weights(xp, values, weights, binary), values.ravel()
    places = xp.where(values < width, rows * width + values, count * width)  # A bin to throw away.
    totals = scatter(xp, "max" if binary else "add", count * width + 1, places, amounts)
    return totals[:-1].reshape(count, width)


@kernel("SparseBincount", static=("dense_shape", "size"))
def sparse_bincount(
    xp: Namespace,
    indices: Array,
    values: Array,
    shape: Array,
    size: Array,
    weights: Array,
    *,
    binary_output: bool,
) -> Array:
    require_sparse(indices, values, shape)
    require(len(shape), "a scalar has no rows to count.")
    check_bounds(indices, shape)
    if len(shape) == 1:
        return _bincount(xp, 0, 1, values, size, weights, binary_output)[0]
    return _bincount(xp, indices[:, 0], shape.item(0), values, size, weights, binary_output)


@kernel("RaggedBincount", static=("size",))
def ragged_bincount(
    xp: Namespace, splits: Array, values: Array, size: Array, weights: Array, *, binary_output: bool
) -> Array:
    require(splits.ndim == 1 and splits.size, "splits must be a vector that is not empty.")
    check(
        (splits[0] == 0) & (splits[-1] == values.size) & (xp.diff(splits) >= 0).all(),
        f"splits must rise from 0 to {values.size}.",
    )
    rows = xp.searchsorted(splits, xp.arange(values.size), "right").astype(np.int64) - 1
    return _bincount(xp, rows, len(splits) - 1, values, size, weights, binary_output)


@host_kernel("DenseCountSparseOutput", "SparseCountSparseOutput", "RaggedCountSparseOutput")
def count_sparse(
    xp: Namespace, *inputs: Array, op: str, minlength: int, maxlength: int, binary_output: bool
) -> Sparse:
    if op.startswith("Ragged"):
        splits, values, weights = inputs
        require_rank(values, 1, "values")
        require(splits.size > 1, "there must be at least one row.")
        rows, batch = (
            coordinates(require_splits(splits, len(values)))[0][:, None],
            [len(splits) - 1],
        )
    else:
        if op.startswith("Dense"):
            values, weights = inputs
            indices, shape = np.argwhere(np.ones(values.shape, bool)), np.array(values.shape)
            require(values.ndim in (1, 2), f"values must have rank 1 or 2, not {values.ndim}.")
        else:
            indices, values, shape, weights = inputs
            require_sparse(indices, values, shape)
            require(len(shape), "a scalar has no rows to count.")
            check_bounds(indices, shape)
        rows, batch = indices[:, :-1][:, :1], shape[:-1][:1].tolist()
    amounts, values = _weights(xp, values, weights, binary_output), values.ravel()
    kept = values < maxlength if maxlength >= 0 else slice(None)
    unique, ids = distinct(np.column_stack([rows, values])[kept])
    totals = scatter(xp, "max" if binary_output else "add", len(unique), ids, amounts[kept])
    width = maxlength if maxlength >= 0 else max(int(values.max(initial=0)) + 1, minlength)
    return unique, totals, [*batch, width]
