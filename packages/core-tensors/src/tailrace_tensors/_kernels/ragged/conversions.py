"""Building ragged tensors, gathering their rows, and turning them dense or sparse."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tailrace_formats import DType
from tailrace_tensors._kernels.ragged.splits import coordinates, require_splits, splits_of
from tailrace_tensors._kernels.strings.elements import require_rank, scalar
from tailrace_tensors._runtime import Array, Namespace, check, host_kernel, require


def nested_lengths(nested_splits: Sequence[Array], values: Array) -> list[Array]:
    """The row lengths of each ragged dimension, given that each divides the next."""
    require(values.ndim, "the values of a ragged tensor must have rank 1 or more.")
    sizes = [splits.size - 1 for splits in nested_splits[1:]] + [len(values)]
    return list(map(require_splits, nested_splits, sizes))


@host_kernel("RaggedRange")
def ragged_range(xp: Namespace, *bounds: Array, Tsplits: DType) -> tuple[Array, Array]:
    shapes = {x.shape for x in bounds if x.ndim}
    if len(shapes) > 1 or any(x.ndim > 1 for x in bounds):
        require(False, f"the bounds must be scalars or vectors of one length, but got {shapes}.")
    starts, limits, deltas = np.broadcast_arrays(*map(np.atleast_1d, bounds))
    require(deltas.all(), "deltas must not be 0.")
    if starts.dtype.kind == "i":  # Unsigned, so that the widest span does not overflow.
        low, high = np.minimum(starts, limits), np.maximum(starts, limits)
        span = high.astype(np.uint64) - low.astype(np.uint64)
        whole, rest = np.divmod(span, abs(deltas.astype(np.int64)).astype(np.uint64))
        lengths = whole + (rest > 0)
    else:
        lengths = np.ceil(abs((limits - starts) / deltas))
    lengths = np.where(np.where(deltas > 0, limits < starts, limits > starts), 0, lengths)
    require(lengths.sum(dtype=float) <= Tsplits.max, f"the ranges overflow {Tsplits.name} splits.")
    lengths = lengths.astype(np.int64)
    rows, steps = coordinates(lengths)
    return splits_of(lengths), starts[rows] + steps * deltas[rows]


@host_kernel("RaggedGather")
def gather(
    xp: Namespace, nested: list[Array], values: Array, indices: Array, *, OUTPUT_RAGGED_RANK: int
) -> tuple[list[Array], Array]:
    nested_lengths(nested, values)
    count, picked = len(nested[0]) - 1, indices.ravel()
    check((picked >= 0) & (picked < count), f"indices must be in [0, {count}).")
    rank = indices.ndim - 1 + len(nested)
    require(rank == OUTPUT_RAGGED_RANK, f"OUTPUT_RAGGED_RANK must be {rank} for these inputs.")
    outer = np.cumprod(indices.shape)
    result = [np.arange(rows + 1) * width for rows, width in zip(outer, indices.shape[1:])]
    for splits in nested:
        starts = splits[picked]
        lengths = splits[picked + 1] - starts
        rows, positions = coordinates(lengths)
        picked = starts[rows] + positions
        result.append(splits_of(lengths))
    return result[len(result) - rank :], values[picked]


@host_kernel("RaggedTensorToSparse")
def to_sparse(xp: Namespace, nested: list[Array], values: Array) -> tuple[Array, Array, Array]:
    all_lengths = nested_lengths(nested, values)
    shape = [len(all_lengths[0]), *(x.max(initial=0) for x in all_lengths), *values.shape[1:]]
    columns = [np.arange(shape[0])]
    for lengths in all_lengths + list(values.shape[1:]):
        rows, positions = coordinates(np.broadcast_to(lengths, len(columns[0])))
        columns = [*(column[rows] for column in columns), positions]
    return np.stack(columns, 1), values.ravel(), shape


def _partition(kind: str, tensor: Array, most: int) -> tuple[Array, Array]:
    """The row and the position of each item that a partition divides, up to `most` items."""
    require_rank(tensor, 1, "a row partition")
    if kind == "ROW_SPLITS":
        return coordinates(require_splits(tensor, min(tensor[-1], most)) if tensor.size else tensor)
    if kind != "VALUE_ROWIDS":
        require(False, f"a row partition must be ROW_SPLITS or VALUE_ROWIDS, but is {kind}.")
    falls = tensor.size and (tensor[0] < 0 or np.count_nonzero(tensor[1:] < tensor[:-1]))
    require(not falls, "value_rowids must be sorted and not negative.")
    return tensor, np.arange(len(tensor)) - tensor.searchsorted(tensor)


@host_kernel("RaggedTensorToTensor")
def to_dense(
    xp: Namespace,
    shape: Array,
    values: Array,
    default: Array,
    partitions: list[Array],
    *,
    row_partition_types: Sequence[str],
) -> Array:
    kinds = list(row_partition_types)
    require(len(kinds) == len(partitions), "each row partition needs one row_partition_type.")
    if kinds[0] == "FIRST_DIM_SIZE":
        count, kinds, partitions = scalar(partitions[0], "nrows"), kinds[1:], partitions[1:]
    else:
        require(kinds[0] == "ROW_SPLITS", "the first partition must give the number of rows.")
        count = partitions[0].size - 1
    require(values.ndim and kinds and count >= 0, "the values or the row partitions are missing.")
    places: list[Array] = []  # Each item's coordinate along each dimension so far.
    natural, items = [count], count
    most = max(map(len, [values, *partitions]))
    for kind, tensor in zip(kinds, partitions):
        rows, positions = _partition(kind, tensor, most)
        require(not rows.size or rows[-1] < items, "a partition has more rows than there are.")
        places = [*([place[rows] for place in places] or [rows]), positions]
        natural.append(int(positions.max(initial=-1)) + 1)
        items = len(rows)
    require(items <= len(values), "the row partitions cover more values than there are.")
    natural += values.shape[1:]
    wanted = shape.tolist() if shape.ndim else [shape.item()] * len(natural)
    if len(wanted) != len(natural) or min(wanted) < -1 or not (shape.ndim or shape == -1):
        require(False, f"shape must be -1 or have {len(natural)} sizes, but is {shape}.")
    sizes = [have if want < 0 else want for want, have in zip(wanted, natural)]
    if tuple(sizes[len(places) :]) != values.shape[1:] or default.ndim >= values.ndim:
        require(False, f"values {values.shape} do not fit {wanted} and default {default.shape}.")
    result = np.empty(sizes, values.dtype)
    result[...] = default
    values = values[:items]
    if any(size < have for size, have in zip(sizes, natural)):
        inside = np.logical_and.reduce([place < size for place, size in zip(places, sizes)])
        places, values = [place[inside] for place in places], values[inside]
    result[tuple(places)] = values
    return result
