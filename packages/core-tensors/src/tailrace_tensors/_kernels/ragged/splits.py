"""Rows of unequal length, laid end to end: their lengths, their splits and their coordinates."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from tailrace_tensors._runtime import Array, require


def splits_of(lengths: Array) -> Array:
    """Where each row starts, and where the last one ends."""
    splits = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=splits[1:], dtype=np.int64)
    return splits


def require_splits(splits: Array, size: int) -> Array:
    """The lengths of the rows, given that `splits` divides exactly `size` values."""
    if splits.ndim == 1 and splits.size and splits[0] == 0 and splits[-1] == size:
        lengths = splits[1:] - splits[:-1]
        if not lengths.size or lengths.min() >= 0:
            return lengths
    require(False, f"row splits must be a vector that rises from 0 to {size}, but are {splits}.")


def coordinates(lengths: Array) -> tuple[Array, Array]:
    """The row of each value, and its position in that row."""
    lengths = np.asarray(lengths, np.int64)
    rows = np.arange(len(lengths)).repeat(lengths)
    return rows, np.arange(len(rows)) - (lengths.cumsum() - lengths)[rows]


@functools.lru_cache(maxsize=8)
def _one_in_each_row(count: int) -> tuple[Array, Array]:
    """Most features of a batch have this layout, and can share it since no kernel writes to it."""
    return np.arange(count)[:, None] * [1, 0], np.array([count, 1])


def rows_to_sparse(values: Array, lengths: Sequence[int]) -> tuple[Array, Array, Array]:
    """The sparse matrix that has `values` at the start of its rows."""
    if 0 < len(values) == len(lengths) and 0 not in lengths:
        indices, shape = _one_in_each_row(len(values))
        return indices, values, shape
    indices = np.empty((len(values), 2), np.int64)
    indices[:, 0], indices[:, 1] = coordinates(lengths)
    return indices, values, np.array([len(lengths), max(lengths, default=0)])
