"""Joining strings: across tensors, along axes, and by segment."""

from __future__ import annotations

import math

import numpy as np

from tailrace_base.errors import OutOfRangeError
from tailrace_tensors._kernels.strings.elements import raw, scalar
from tailrace_tensors._runtime import Array, Namespace, check, host_kernel, require


@host_kernel("StringJoin")
def join(xp: Namespace, inputs: list[Array], *, separator: str) -> Array:
    shapes = {x.shape for x in inputs if x.ndim}
    if len(shapes) > 1:
        require(False, f"inputs must be scalars or have one shape, but have {sorted(shapes)}.")
    shape = shapes.pop() if shapes else ()
    size = math.prod(shape)
    columns = [x.ravel().tolist() * (1 if x.ndim else size) for x in inputs] or [[b""]]
    return np.fromiter(map(raw(separator).join, zip(*columns)), object, size).reshape(shape)


@host_kernel("ReduceJoin")
def reduce_join(
    xp: Namespace, strings: Array, axes: Array, *, keep_dims: bool, separator: str
) -> Array:
    rank, given = strings.ndim, axes.ravel().tolist()
    if not all(-rank <= axis < rank for axis in given):
        require(False, f"axes {given} are out of range for rank {rank}.", OutOfRangeError)
    joined = [axis % rank for axis in reversed(given)]  # The axis named first varies fastest.
    require(len(set(joined)) == len(joined), f"the axes {given} repeat.")
    kept = [axis for axis in range(rank) if axis not in joined]
    sizes = [math.prod(strings.shape[axis] for axis in group) for group in (kept, joined)]
    rows = strings.transpose(kept + joined).reshape(sizes).tolist()
    shape = [n if i in kept else 1 for i, n in enumerate(strings.shape) if keep_dims or i in kept]
    return np.fromiter(map(raw(separator).join, rows), object).reshape(shape)


@host_kernel("UnsortedSegmentJoin")
def segment_join(
    xp: Namespace, strings: Array, ids: Array, num_segments: Array, *, separator: str
) -> Array:
    count, inner = scalar(num_segments, "num_segments"), strings.shape[ids.ndim :]
    require(
        strings.ndim and ids.ndim and strings.shape[: ids.ndim] == ids.shape,
        f"the shape {list(strings.shape)} must start with segment_ids' {list(ids.shape)}.",
    )
    check((ids >= 0) & (ids < count), f"segment_ids must be in [0, {count}).")
    width = math.prod(inner)
    result = np.full((count, width), b"", object)
    segments: dict[int, list[list[bytes]]] = {}
    for segment, row in zip(ids.ravel().tolist(), strings.reshape(ids.size, width).tolist()):
        segments.setdefault(segment, []).append(row)
    for segment, rows in segments.items():
        result[segment] = np.fromiter(map(raw(separator).join, zip(*rows)), object)
    return result.reshape(count, *inner)
