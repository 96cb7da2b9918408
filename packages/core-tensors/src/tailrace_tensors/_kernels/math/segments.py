"""Reducing the rows of a tensor that share an id."""

from __future__ import annotations

import math

import numpy as np

from tailrace_formats import DType
from tailrace_tensors._runtime import Array, Namespace, check, host_kernel, kernel, require

# NumPy's ufunc, and the method of JAX's `at`.
_COMBINERS = {
    "Max": (np.maximum, "max"),
    "Min": (np.minimum, "min"),
    "Prod": (np.multiply, "multiply"),
    "Sum": (np.add, "add"),
}


def reduce_segments(
    xp: Namespace, how: str, rows: Array, ids: Array, count: int, start: float = 0
) -> Array:
    """Fold each row into the one of `count` rows that its id names. Other ids are dropped."""
    ufunc, method = _COMBINERS[how]
    ids = xp.where((ids < 0) | (ids >= count), count, ids.astype(np.int64))
    result = xp.full((count + 1, *rows.shape[1:]), start, rows.dtype)
    if xp is not np:
        return getattr(result.at[ids], method)(rows)[:count]
    width = math.prod(rows.shape[1:])  # `at` is quick only on vectors.
    ufunc.at(result.reshape(-1), (ids[:, None] * width + np.arange(width)).ravel(), rows.ravel())
    return result[:count]


@kernel(
    *[f"UnsortedSegment{how}" for how in _COMBINERS],
    *[f"Segment{how}V2" for how in _COMBINERS],
    static=("num_segments",),
    widen=True,
)
def unsorted_segments(
    xp: Namespace, data: Array, ids: Array, count: Array, *, op: str, T: DType
) -> Array:
    require(count.ndim == 0 and count >= 0, f"num_segments must be a count, but is {count}.")
    require(
        data.shape[: ids.ndim] == ids.shape,
        f"data's shape {data.shape} must start with the shape of segment_ids, {ids.shape}.",
    )
    count = int(count)
    check(ids < count, lambda: f"segment_ids holds {ids.max()}, which is not in [0, {count}).")
    how = op.partition("Segment")[2].removesuffix("V2")
    start = T.min if how == "Max" else T.max if how == "Min" else int(how == "Prod")
    rows = data.reshape(ids.size, *data.shape[ids.ndim :])
    return reduce_segments(xp, how, rows, ids.ravel(), count, start)


@host_kernel("SegmentMean", *[f"Segment{how}" for how in _COMBINERS], widen=True)
def sorted_segments(xp: Namespace, data: Array, ids: Array, *, op: str) -> Array:
    """The last id decides the result's size. A segment with no rows is 0, or 1 in a product."""
    require(
        ids.ndim == 1 and ids.shape == data.shape[:1],
        f"segment_ids must have an id for each row of {data.shape}, but has shape {ids.shape}.",
    )
    if not ids.size:
        return data
    steps = np.diff(ids.astype(np.int64), prepend=-1)
    require(ids[0] >= 0 and steps.min() >= 0, "segment_ids must be sorted and not negative.")
    starts, how = np.flatnonzero(steps), op.removeprefix("Segment")
    values = _COMBINERS[how.replace("Mean", "Sum")][0].reduceat(data, starts)
    if how == "Mean":
        sizes = np.diff(starts, append=ids.size).astype(values.dtype)
        whole = values.T - np.fmod(values.T, sizes) if data.dtype.kind in "iu" else None
        values = (values.T / sizes if whole is None else whole // sizes).T
    result = np.full((int(ids[-1]) + 1, *data.shape[1:]), how == "Prod", data.dtype)
    result[ids[starts]] = values
    return result
