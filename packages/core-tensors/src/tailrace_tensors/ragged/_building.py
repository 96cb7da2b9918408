"""Ragged tensors from Python lists, ranges and feature crosses."""

from __future__ import annotations

import builtins
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors import nest
from tailrace_tensors._operands import as_type
from tailrace_tensors._values import tensors
from tailrace_tensors._values.partitions import RowPartition, ensure_same_rows
from tailrace_tensors._values.ragged import RaggedTensor
from tailrace_tensors._values.sparse import SparseTensor
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.ragged._rows import cut, is_ragged, splits_dtype
from tailrace_tensors.sparse._features import DEFAULT_HASH_KEY, as_feature


def _is_row(item: Any) -> bool:
    return isinstance(item, (list, tuple)) or bool(getattr(item, "ndim", 0))


def _levels(pylist: Any) -> tuple[list[list[int]], list[Any]]:
    """The lengths of the lists at each depth, and the scalars under them all."""
    lengths: list[list[int]] = []
    items, outer = [pylist], set[int]()
    while True in (kinds := set(map(_is_row, items))):
        lists = {id(item) for item in items if isinstance(item, list) and item}
        if len(kinds) > 1 or lists & outer:  # The second is a list that contains itself.
            raise ValueError("Every scalar in pylist must be nested to the same, finite depth.")
        outer |= lists
        lengths.append(list(map(len, items)))
        items = list(itertools.chain.from_iterable(items))
    return lengths, items


def constant(
    pylist: Any,
    dtype: Any = None,
    ragged_rank: int | None = None,
    inner_shape: Sequence[int] | None = None,
    name: str | None = None,
    row_splits_dtype: Any = dtypes.int64,
) -> Any:
    """A ragged tensor from nested lists. Every axis but the first is ragged, unless told."""
    if is_ragged(pylist):
        raise TypeError("pylist must be nested lists, but is a RaggedTensor already.")
    lengths, scalars = _levels(pylist)
    if ragged_rank is None:
        ragged_rank = max(len(lengths) - 1 - len(inner_shape or ()), 0)
    if ragged_rank < 0 or (scalars and ragged_rank and ragged_rank >= len(lengths)):
        raise ValueError(f"Values at depth {len(lengths)} cannot have ragged_rank {ragged_rank}.")
    lengths += [[]] * (ragged_rank + 1 - len(lengths) if lengths else 0)
    found = [set(level) for level in lengths[ragged_rank + 1 :]]
    inner = [max(sizes) for sizes in found] if inner_shape is None else list(inner_shape)
    if (
        any(sizes != {size} for sizes, size in zip(found, inner))
        or len(found) > len(inner)
        or (scalars and len(found) < len(inner))
    ):
        raise ValueError(
            f"The values under ragged_rank {ragged_rank} must all have the shape {inner}."
        )
    scalars = [int(x) if type(x) is np.int64 else x for x in scalars]  # int32, if they fit.
    shape = [sum(lengths[ragged_rank]), *inner] if lengths else []
    values = ops.Reshape(tensors.constant(scalars, dtype), np.array(shape, np.int64))
    splits = (np.cumsum([0, *level]) for level in lengths[1 : ragged_rank + 1])
    return cut(values, *(RowPartition(convert_to_tensor(s, row_splits_dtype)) for s in splits))


def range(
    starts: Any,
    limits: Any = None,
    deltas: Any = 1,
    dtype: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = dtypes.int64,
) -> RaggedTensor:
    """One range in each row. The bounds are scalars, or vectors of one length."""
    given = (0, starts, deltas) if limits is None else (starts, limits, deltas)
    bounds = [convert_to_tensor(bound, dtype) for bound in given]
    order = [dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64]
    widest = max((bound.dtype for bound in bounds), key=order.index)
    splits, values = ops.RaggedRange(
        *(as_type(b, widest) for b in bounds), Tsplits=row_splits_dtype
    )
    return cut(values, RowPartition(splits))


def map_flat_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Call `op` with each ragged argument's flat values, and give the result their shared rows."""
    ragged = [x for x in nest.flatten((args, kwargs)) if is_ragged(x)]
    if not ragged:
        return op(*args, **kwargs)
    first = ragged[0].with_row_splits_dtype(splits_dtype(*ragged))
    for other in ragged[1:]:
        counts = first.flat_values.shape[:1], other.flat_values.shape[:1]
        if other.ragged_rank != first.ragged_rank or not counts[0].is_compatible_with(counts[1]):
            raise ValueError("The ragged arguments must have one ragged_rank and as many values.")
        for pair in zip(first._partitions, other._partitions):
            ensure_same_rows(*pair)
    args, kwargs = nest.map_structure(
        lambda x: x.flat_values if is_ragged(x) else x, (args, kwargs)
    )
    return first.with_flat_values(op(*args, **kwargs))


def row_splits_to_segment_ids(splits: Any, name: str | None = None, out_type: Any = None) -> Tensor:
    """The row of each value, from where the rows start and end."""
    rows = RowPartition.from_row_splits(splits, validate=False)
    return as_type(rows.value_rowids(), out_type or rows.dtype)


def segment_ids_to_row_splits(
    segment_ids: Any, num_segments: Any = None, out_type: Any = None, name: str | None = None
) -> Tensor:
    """Where the rows start and end, from the row of each value."""
    rows = RowPartition.from_value_rowids(segment_ids, num_segments, validate=False)
    return as_type(rows.row_splits(), out_type or rows.dtype)


def _cross(inputs: Sequence[Any], out_type: Any, num_buckets: int, hash_key: int | None) -> Any:
    features = [as_feature(x) for x in inputs]
    kinds = "".join(
        "R" if is_ragged(x) else "S" if isinstance(x, SparseTensor) else "D" for x in features
    )
    ragged, sparse, dense = ([x for x, k in zip(features, kinds) if k == kind] for kind in "RSD")
    key = DEFAULT_HASH_KEY if hash_key is None else hash_key
    values, splits = ops.RaggedCross(
        [x.values for x in ragged],
        [x.row_splits for x in ragged],
        *([x._parts[part] for x in sparse] for part in builtins.range(3)),
        dense,
        input_order=kinds,
        hashed_output=out_type is dtypes.int64,
        num_buckets=num_buckets,
        hash_key=key - 2**64 if key >= 2**63 else key,
        out_values_type=out_type,
        out_row_splits_type=splits_dtype(*ragged),
    )
    return cut(values, RowPartition(splits))


def cross(inputs: Sequence[Any], name: str | None = None) -> RaggedTensor:
    """For each row, every combination of one value from each input, joined by `_X_`."""
    return _cross(inputs, dtypes.string, 0, 0)


def cross_hashed(
    inputs: Sequence[Any],
    num_buckets: int = 0,
    hash_key: int | None = None,
    name: str | None = None,
) -> RaggedTensor:
    """For each row, a hash of every combination of one value from each input."""
    return _cross(inputs, dtypes.int64, num_buckets, hash_key)
