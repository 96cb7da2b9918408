"""Embedding bags: gather rows, and reduce the runs that share a segment id."""

from __future__ import annotations

import numpy as np

from tailrace_tensors._kernels.array.indexing import gather
from tailrace_tensors._kernels.sparse.indices import check_bounds, positions, scatter
from tailrace_tensors._kernels.strings.elements import scalar
from tailrace_tensors._runtime import Array, Namespace, check, host_kernel, kernel, require

_OPS = ("SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN")


def _require_shapes(data: Array, indices: Array, ids: Array) -> None:
    if not data.ndim or indices.ndim != 1 or indices.shape != ids.shape:
        require(
            False,
            "data must have rows, and indices and segment_ids must be vectors of one length, but "
            f"their shapes are {list(data.shape)}, {list(indices.shape)} and {list(ids.shape)}.",
        )


def _scaled(xp: Namespace, op: str, sums: Array, ids: Array) -> Array:
    """Each segment divided by its size or by the root of that, as the op's name says."""
    if "Sum" in op:
        return sums
    sizes = xp.maximum(scatter(xp, "add", len(sums), ids, xp.ones(len(ids), sums.dtype)), 1)
    return (sums.T / (sizes if "Mean" in op else xp.sqrt(sizes))).T


@host_kernel(*_OPS, widen=True)
@kernel(*(f"{op}WithNumSegments" for op in _OPS), static=("num_segments",), widen=True)
def reduce(
    xp: Namespace, data: Array, indices: Array, ids: Array, num_segments: Array = None, *, op: str
) -> Array:
    _require_shapes(data, indices, ids)
    if num_segments is None:
        count = ids.item(-1) + 1 if ids.size else 0
    else:
        count = scalar(num_segments, "num_segments")
    require(count >= 0, "segment ids and num_segments must not be negative.")
    if not ids.size:
        return xp.zeros((count, *data.shape[1:]), data.dtype)
    if (
        xp is np
        and len(ids) == count
        and ids.tobytes() == np.arange(count, dtype=ids.dtype).tobytes()
    ):
        return gather(np, data, indices)  # Each segment is one row.
    steps = ids[1:] - ids[:-1]
    check(steps.min(initial=ids[0]) >= 0, "segment_ids must be sorted and not negative.")
    check(ids[-1] < count, "segment_ids must be below num_segments.")
    rows = data.take(positions(xp, indices[:, None], data.shape[:1]), 0)
    if xp is not np:
        return _scaled(xp, op, scatter(xp, "add", count, ids, rows), ids)
    (ends,) = steps.nonzero()
    starts = np.concatenate([[0], ends + 1])
    sums = np.zeros((count, *data.shape[1:]), data.dtype)
    if rows.size > 2**15 * len(starts):  # reduceat walks down each column, which is slow when long.
        sums[ids[starts]] = [run.sum(0) for run in np.split(rows, starts[1:])]
    else:
        sums[ids[starts]] = np.add.reduceat(rows, starts)
    return _scaled(xp, op, sums, ids)


def _row_gradients(
    xp: Namespace, op: str, grad: Array, indices: Array, ids: Array, size: int
) -> Array:
    _require_shapes(grad, indices, ids)
    check_bounds(indices, size)
    check_bounds(ids, len(grad))
    return _scaled(xp, op, grad, ids)[ids]


@kernel(*(f"{op}Grad" for op in _OPS), static=("output_dim0",), widen=True)
def grad(xp: Namespace, grad: Array, indices: Array, ids: Array, rows: Array, *, op: str) -> Array:
    size = scalar(rows, "output_dim0")
    return scatter(xp, "add", size, indices, _row_gradients(xp, op, grad, indices, ids, size))


@host_kernel(*(f"{op}GradV2" for op in _OPS), widen=True)
def sparse_grad(
    xp: Namespace, grad: Array, indices: Array, ids: Array, rows: Array, *, op: str
) -> tuple[Array, Array]:
    updates = _row_gradients(xp, op, grad, indices, ids, scalar(rows, "dense_output_dim0"))
    unique, places = np.unique(indices, return_inverse=True)
    return scatter(xp, "add", len(unique), places, updates), unique
