"""Finding and comparing elements. Most results have a size that depends on the values."""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np

from tailrace_tensors._kernels.array.operands import allocatable, axis_of, ranked, vector
from tailrace_tensors._runtime import Array, Namespace, host_kernel, jax, kernel, require


@host_kernel("Where")
def where(xp: Namespace, x: Array) -> Array:
    require(x.ndim, "the condition must not be a scalar.")
    return np.array(x.nonzero()).T


@host_kernel("Unique", "UniqueV2", "UniqueWithCounts", "UniqueWithCountsV2")
def unique(xp: Namespace, x: Array, axis: Array = None) -> tuple[Array, ...]:
    """The values come in order of first appearance, and no NaN equals another."""
    axes = [] if axis is None else vector(axis, "axis")
    require(len(axes) <= 1, f"there may be only one axis, but there are {axes}.")
    along = axis_of(axes[0], x.ndim) if axes else ranked(x, "x", 1).ndim - 1
    keys = x.tolist() if x.ndim == 1 else [tuple(r.ravel().tolist()) for r in x.swapaxes(0, along)]
    seen: dict[Any, int] = {}
    places = np.fromiter(map(seen.setdefault, keys, itertools.count()), np.int64, len(keys))
    firsts = np.fromiter(seen.values(), np.int64, len(seen))
    ids = firsts.searchsorted(places)
    return x.take(firsts, along), ids, np.bincount(ids)


@host_kernel("ListDiff")
def list_diff(xp: Namespace, x: Array, y: Array) -> tuple[Array, Array]:
    unwanted = set(vector(y, "y"))
    kept = np.flatnonzero([value not in unwanted for value in vector(x, "x")])
    return x[kept], kept


@kernel("LowerBound", "UpperBound", widen=True)
def bound(xp: Namespace, rows: Array, values: Array, *, op: str) -> Array:
    same = len(ranked(rows, "sorted_inputs", 2)) == len(ranked(values, "values", 2))
    require(same, f"sorted_inputs {rows.shape} and values {values.shape} must have as many rows.")

    def search(row: Array, wanted: Array) -> Array:
        if op == "UpperBound":
            return xp.searchsorted(row, wanted, "right")
        return xp.searchsorted(row, wanted) * (wanted == wanted)  # Nothing is less than NaN.

    if xp is np:
        return np.reshape(list(map(search, rows, values)), values.shape)
    return jax.vmap(search)(rows, values)


def _sequences(indices: Array, values: Array, shape: Array) -> dict[tuple[int, ...], Array]:
    """The rows of a sparse tensor along its last axis, by their position."""
    wanted = (len(ranked(values, "values", 1)), len(ranked(shape, "shape", 1)))
    require(indices.shape == wanted, f"indices must have shape {wanted}, not {indices.shape}.")
    groups = itertools.groupby(range(len(values)), lambda i: tuple(indices[i, :-1].tolist()))
    return {position: values[list(members)] for position, members in groups}


def _levenshtein(a: Array, b: Array) -> int:
    row = steps = np.arange(len(b) + 1)
    for i in range(len(a)):
        row = np.append(i + 1, np.minimum(row[1:] + 1, row[:-1] + (b != a[i : i + 1])))
        row = np.minimum.accumulate(row - steps) + steps  # Insertions, all at once.
    return row[-1]


@host_kernel("EditDistance")
def edit_distance(xp: Namespace, *sparse: Array, normalize: bool) -> Array:
    guesses, truths = _sequences(*sparse[:3]), _sequences(*sparse[3:])
    shapes = sparse[2].tolist(), sparse[5].tolist()
    require(len(shapes[0]) == len(shapes[1]) >= 2, f"shapes {shapes} need one rank, of 2 or more.")
    result = np.zeros(allocatable(np.maximum(*shapes)[:-1].tolist()), np.float32)
    for position in guesses | truths:
        require(min(position) >= 0, f"the index {position} is negative.")
        guess, truth = (rows.get(position, sparse[1][:0]) for rows in (guesses, truths))
        result[position] = _levenshtein(guess, truth) / np.float32(len(truth) if normalize else 1)
    return result


@host_kernel("Fingerprint")
def fingerprint(xp: Namespace, data: Array, method: Array) -> Array:
    import farmhash

    def digest(content: bytes) -> bytes:
        return farmhash.fingerprint64(content).to_bytes(8, "little")

    def content(row: Array) -> bytes:
        if not row.dtype.hasobject:
            return row.tobytes()
        return row[0] if len(row) == 1 else b"".join(map(digest, row))

    name = ranked(method, "method", 0).item()
    require(name == b"farmhash64", f"the only method is farmhash64, not {name!r}.")
    require(data.ndim, "the data must have a batch axis.")
    rows = data.reshape(len(data), math.prod(data.shape[1:]))
    return np.frombuffer(b"".join(digest(content(row)) for row in rows), np.uint8).reshape(-1, 8)
