"""`ragged[...]`. A slice applies to each row as Python's would, whatever the row's length."""

from __future__ import annotations

from typing import Any

from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import static_value
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.partitions import RowPartition, count_to
from tailrace_tensors._values.ragged_factories import row_count
from tailrace_tensors.ragged._rows import cut, expand_dims, is_ragged, ranges, rank_of, take

ALL = slice(None)


def _is_all(key: slice) -> bool:
    return key.start is None and key.stop is None and key.step is None


def _integer(key: Any, dtype: Any) -> Any:
    index = (
        as_type(key, getattr(key, "dtype", None) or dtype) if not isinstance(key, float) else None
    )
    if index is None or not index.dtype.is_integer or index.shape.rank:
        raise TypeError(f"An index must be an integer, a slice, None or ..., but is {key!r:.60}.")
    return as_type(index, dtype)


def _positions(key: slice, starts: Any, lengths: Any) -> Any:
    """What a slice picks from each of these rows."""
    step = _integer(1 if key.step is None else key.step, lengths.dtype)
    is_backward = step < 0
    low = -as_type(is_backward, lengths.dtype)
    high = lengths + low

    def bound(given: Any, forward: Any, backward: Any) -> Any:
        if given is None:
            return starts + ops.SelectV2(is_backward, backward, forward)
        index = _integer(given, lengths.dtype)
        index = ops.SelectV2(index < 0, index + lengths, index)
        return starts + ops.Minimum(ops.Maximum(index, low), high)

    return ranges(bound(key.start, low, high), bound(key.stop, high, low), step)


def _row_range(x: Any, key: slice) -> Any:
    if _is_all(key):
        return x
    if not is_ragged(x):
        return x[key]
    if key.step is not None:
        return take(x, count_to(row_count(x), x.row_splits.dtype)[key])
    # A run of rows costs only its own size, so that a loop over the rows is linear.
    splits = x.row_splits
    starts, limits = splits[:-1][key], splits[1:][key]
    splits = ops.ConcatV2([starts[:1], limits, splits[:1]], 0)[: row_count(limits) + 1]
    values = _row_range(x.values, slice(splits[0], splits[-1]))
    return cut(values, RowPartition(splits - splits[0], uniform_row_length=x.uniform_row_length))


def _row(x: Any, key: Any) -> Any:
    index = _integer(key, x.row_splits.dtype)
    known, count = static_value(index), x.shape[0]
    if known is not None and count is not None and not -count <= known < count:
        raise IndexError(f"There is no row {known} among {count}.")
    return _row_range(x.values, slice(x.row_starts()[index], x.row_limits()[index]))


def _within_rows(x: Any, keys: list[Any]) -> Any:
    """`x[:, *keys]`."""
    if not keys:
        return x
    if not is_ragged(x):
        return x[(ALL, *keys)]
    key, *rest = keys
    if key is None:
        return expand_dims(_within_rows(x, rest), 1)
    length = x.uniform_row_length
    if not isinstance(key, slice):
        if length is None:
            raise ValueError(
                "A ragged dimension cannot be indexed, as some rows may be too short: slice it."
            )
        offset = count_to(length, length.dtype)[_integer(key, length.dtype)]
        return _within_rows(take(x.values, x.row_starts() + offset), rest)
    if not _is_all(key):
        picked = _positions(key, x.row_starts(), x.row_lengths())
        if length is not None:
            length = ops.Size(count_to(length, length.dtype)[key], out_type=length.dtype)
        splits = as_type(picked.row_splits, x.row_splits.dtype)
        x = cut(take(x.values, picked.values), RowPartition(splits, uniform_row_length=length))
    return x.with_values(_within_rows(x.values, rest))


def sliced(x: Any, keys: list[Any]) -> Any:
    """`x[*keys]`."""
    if not keys:
        return x
    if not is_ragged(x):
        return x[tuple(keys)]
    spare = rank_of(x) - sum(key is not None and key is not ... for key in keys)
    if spare < 0:
        raise IndexError(f"Too many indices for a RaggedTensor of rank {rank_of(x)}.")
    key, *rest = [each for key in keys for each in ([ALL] * spare if key is ... else [key])] or [
        ALL
    ]
    if key is None:
        return expand_dims(sliced(x, rest), 0)
    if isinstance(key, slice):
        return _within_rows(_row_range(x, key), rest)
    return sliced(_row(x, key), rest)
