"""Feature crosses: for each row, every way to pick one value from each column.

A column is its values and the length of each row. Values are hashed or spelled out once, before
they are combined, and the last column varies fastest.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from tailrace_formats import DType, dtypes
from tailrace_tensors._kernels.ragged.splits import (
    coordinates,
    require_splits,
    rows_to_sparse,
    splits_of,
)
from tailrace_tensors._kernels.sparse.indices import Sparse, check_bounds, require_sparse
from tailrace_tensors._kernels.strings.elements import each, require_rank, scalar
from tailrace_tensors._kernels.strings.hashing import MASK, MULTIPLIER, fingerprints, keyed_hashes
from tailrace_tensors._runtime import Array, Namespace, host_kernel, require

Column = tuple[Array, list[int]]


def _sparse_column(indices: Array, values: Array, shape: Array) -> Column:
    require_sparse(indices, values, shape)
    require(len(shape) == 2, "a sparse column must be a matrix.")
    rows, count = indices[:, 0], shape.item(0)
    if len(rows) == count and rows.tolist() == list(range(count)):
        return values, [1] * count
    check_bounds(rows, count)
    return values[rows.argsort(kind="stable")], np.bincount(rows, minlength=count).tolist()


def _dense_column(matrix: Array) -> Column:
    require_rank(matrix, 2, "a dense column")
    return matrix.ravel(), [matrix.shape[1]] * len(matrix)


def _ragged_column(values: Array, splits: Array) -> Column:
    require_rank(values, 1, "a ragged column's values")
    return values, require_splits(splits, len(values)).tolist()


def _columns(
    indices: list[Array], values: list[Array], shapes: list[Array], dense: list[Array]
) -> list[Column]:
    require(len(indices) == len(values), "each sparse column needs indices, values and a shape.")
    return [*map(_sparse_column, indices, values, shapes), *map(_dense_column, dense)]


def _combinations(columns: Sequence[Column]) -> tuple[list[Array], list[int]]:
    """Each column's value in every combination, and how many combinations each row has."""
    if not columns:
        return [np.zeros(0, np.uint64)], []
    batches = {len(lengths) for _, lengths in columns}
    if len(batches) != 1:
        require(False, f"the columns must have one batch size, but have {sorted(batches)}.")
    ones = [1] * batches.pop()
    if all(lengths == ones for _, lengths in columns):
        return [values for values, _ in columns], ones
    counts = np.array([lengths for _, lengths in columns], np.int64)
    require(counts.prod(0, float).sum() < 2**62, "the number of crosses overflows.")
    totals = counts.prod(0)
    rows, remaining = coordinates(totals)
    picked = []
    for (values, _), count in zip(columns[::-1], counts[::-1]):
        remaining, position = np.divmod(remaining, count[rows])
        picked.append(values[(count.cumsum() - count)[rows] + position])
    return picked[::-1], totals.tolist()


def _joined(columns: Sequence[Column], separator: bytes = b"_X_") -> Column:
    spelled = [(x if x.dtype.hasobject else each(b"%d".__mod__, x), n) for x, n in columns]
    picked, lengths = _combinations(spelled)
    return np.fromiter(map(separator.join, zip(*(x.tolist() for x in picked))), object), lengths


def _hashed(columns: Sequence[Column], buckets: int, key: int | None = None) -> Column:
    """Fingerprints folded from the left, starting with the key if there is one."""
    codes = [(fingerprints(x) if x.dtype.hasobject else x.view(np.uint64), n) for x, n in columns]
    picked, lengths = _combinations(codes)
    state: Array = picked.pop(0) if key is None else key & MASK
    multiplier, shift = np.array(MULTIPLIER, np.uint64), np.array(47, np.uint64)
    for code in picked:
        code = code * multiplier
        state = (state ^ multiplier ^ (code ^ code >> shift) * multiplier) * multiplier
        state = (state ^ state >> shift) * multiplier
        state ^= state >> shift
    return (state % (buckets if buckets > 0 else 2**63 - 1)).view(np.int64), lengths


def _crossed(columns: Sequence[Column], hashed: bool, dtype: DType, *hashing: int) -> Column:
    require(hashed == (dtype is dtypes.int64), "hashed output is int64, and any other is string.")
    return _hashed(columns, *hashing) if hashed else _joined(columns)


@host_kernel("SparseCross")
def cross(
    xp: Namespace,
    *inputs: list[Array],
    hashed_output: bool,
    num_buckets: int,
    hash_key: int,
    out_type: DType,
) -> Sparse:
    columns = _columns(*inputs)
    return rows_to_sparse(*_crossed(columns, hashed_output, out_type, num_buckets, hash_key))


@host_kernel("SparseCrossV2")
def cross_with_separator(xp: Namespace, *inputs: Array) -> Sparse:
    return rows_to_sparse(*_joined(_columns(*inputs[:4]), scalar(inputs[4], "sep")))


@host_kernel("SparseCrossHashed")
def cross_salted(xp: Namespace, *inputs: Array) -> Sparse:
    buckets, strong, salt = inputs[4:]
    columns = []
    for index, (values, lengths) in enumerate(_columns(*inputs[:4])):
        if not values.dtype.hasobject and (strong or index < len(inputs[0])):
            # Only an integer's low half is hashed, and trained weights depend on that.
            values = each(lambda number: (number % 2**32).to_bytes(4, "little"), values)
        columns.append((keyed_hashes(values, salt.tolist()) if strong else values, lengths))
    return rows_to_sparse(*_hashed(columns, scalar(buckets, "num_buckets")))


@host_kernel("RaggedCross")
def ragged_cross(
    xp: Namespace,
    ragged: list[Array],
    splits: list[Array],
    *inputs: list[Array],
    input_order: str,
    hashed_output: bool,
    num_buckets: int,
    hash_key: int,
    out_values_type: DType,
) -> tuple[Array, Array]:
    kinds = "R" * len(ragged) + "S" * len(inputs[0]) + "D" * len(inputs[3])
    require(len(ragged) == len(splits), "each ragged column needs values and row splits.")
    require(sorted(input_order) == sorted(kinds), f"input_order must be some order of {kinds!r}.")
    given = [*map(_ragged_column, ragged, splits), *_columns(*inputs)]
    places = {kind: itertools.count(kinds.find(kind)) for kind in "RSD"}
    columns = [given[next(places[kind])] for kind in input_order]
    values, lengths = _crossed(columns, hashed_output, out_values_type, num_buckets, hash_key)
    return values, splits_of(lengths)
