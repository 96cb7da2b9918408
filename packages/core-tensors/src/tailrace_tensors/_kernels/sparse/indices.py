"""Checking, flattening, sorting and grouping the index matrix of a sparse tensor."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

import numpy as np

from tailrace_tensors._runtime import Array, Namespace, check, require

Sparse = tuple[Array, Array, Array]


def require_sparse(indices: Array, values: Array, shape: Array) -> None:
    """Demand that the three parts of a sparse tensor have shapes that agree."""
    if values.ndim != 1 or shape.ndim != 1 or indices.shape != (len(values), len(shape)):
        require(
            False,
            "a sparse tensor's indices, values and shape must have shapes [n, rank], [n] and "
            f"[rank], but have {list(indices.shape)}, {list(values.shape)}, {list(shape.shape)}.",
        )


def check_bounds(indices: Array, shape: Array) -> None:
    """Demand that each index lies within the dense shape."""
    ok = (indices >= 0) & (indices < shape)
    check(ok, lambda: f"the index {indices[np.argwhere(~ok)[0, 0]]} is outside the shape {shape}.")


def check_order(xp: Namespace, indices: Array) -> None:
    """Demand row-major order, with no index twice."""
    if len(indices) > 1 and indices.shape[1]:
        # The first column that differs outweighs all those after it.
        ok = xp.sign(indices[1:] - indices[:-1]) @ 0.5 ** np.arange(indices.shape[1]) > 0
        check(
            ok,
            lambda: (
                f"the index {indices[ok.argmin() + 1]} repeats or is out of order. "
                "tf.sparse.reorder sorts a sparse tensor."
            ),
        )


def strides(shape: Sequence[int]) -> Array:
    """What a step along each axis adds to a row-major position."""
    steps = [1] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        steps[axis - 1] = steps[axis] * shape[axis]
    return np.array(steps, np.int64)


def positions(xp: Namespace, indices: Array, shape: Sequence[int]) -> Array:
    """The row-major position of each index, which must lie within `shape`."""
    if xp is np and shape:
        with contextlib.suppress(ValueError):  # The check below has the better message.
            return np.ravel_multi_index(tuple(indices.T), shape)
    check_bounds(indices, np.array(shape, np.int64))
    return indices @ strides(shape)


def row_major(xp: Namespace, indices: Array) -> Array:
    """The stable permutation that sorts the indices."""
    return xp.lexsort(indices.T[::-1]) if indices.shape[1] else xp.arange(len(indices))


def group_ids(xp: Namespace, indices: Array) -> Array:
    """Each index's place among the distinct ones, in row-major order."""
    order = row_major(xp, indices)
    ordered = indices[order]
    changes = (ordered != xp.concatenate([ordered[:1], ordered[:-1]])).any(1)
    return scatter(xp, "add", len(indices), order, changes.cumsum(dtype=np.int64))


def distinct(indices: Array) -> tuple[Array, Array]:
    """The distinct indices in row-major order, and each index's place among them."""
    ids = group_ids(np, indices)
    unique = np.empty((ids.max(initial=-1) + 1, indices.shape[1]), np.int64)
    unique[ids] = indices
    return unique, ids


def scatter(xp: Namespace, how: str, size: int, ids: Array, rows: Array) -> Array:
    """The "add" or "max" of the rows that share each id below `size`, and 0 where there is none."""
    result = xp.zeros((size, *rows.shape[1:]), rows.dtype)
    if xp is not np:
        return (
            result.at[ids].add(rows) if how == "add" else result.at[ids].set(rows).at[ids].max(rows)
        )
    if how == "max":
        result[ids] = rows
    (np.add if how == "add" else np.maximum).at(result, ids, rows)
    return result
