"""Ragged broadcasting, which brings operands to the same rows so that a dense op can do the rest.

Only a uniform dimension of size 1 stretches. A ragged one whose rows all have length 1 does not.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import ensure
from tailrace_tensors._values.partitions import RowPartition, ensure_same_rows
from tailrace_tensors.ragged._rows import (
    align,
    cut,
    expand_dims,
    is_ragged,
    operands,
    rank_of,
    take,
)


def _may_stretch(rows: RowPartition) -> bool:
    return rows.is_uniform() and rows.static_uniform_row_length in (1, None)


def _common_rows(partitions: list[RowPartition]) -> RowPartition:
    if fixed := [rows for rows in partitions if not _may_stretch(rows)]:
        return max(fixed, key=RowPartition.is_uniform)
    unknown = [rows for rows in partitions if rows.static_uniform_row_length is None]
    if len(unknown) < 2:
        return (unknown or partitions)[0]
    lengths = (rows.uniform_row_length() for rows in unknown)
    length = functools.reduce(lambda a, b: ops.SelectV2(ops.Equal(a, 1), b, a), lengths)
    return RowPartition.from_uniform_row_length(length, nrows=unknown[0].nrows(), validate=False)


def _values_in(rows: RowPartition, x: Any) -> Any:
    """The values of `x`, stretched if need be to fill these rows, of which it has as many."""
    own = x._row_partition
    if own is rows or not _may_stretch(own):
        ensure_same_rows(rows, own)
        return x.values
    if own.static_uniform_row_length == 1:
        return take(x.values, rows.value_rowids())
    length = own.uniform_row_length()
    fits = ops.Equal(length, 1) | ops.Equal(rows.row_lengths(), length)
    ensure(fits, "The ragged tensors' sizes must be equal, or else 1 in a uniform dimension.")
    offsets = ops.Minimum(rows.offsets_in_rows(), length - 1)
    return take(x.values, rows.value_rowids() * length + offsets)


def broadcast(xs: list[Any]) -> tuple[list[RowPartition], list[Any]]:
    """The result's partitions, and each operand's flat values, which broadcast in the dense way."""
    rank = max(map(rank_of, xs))
    inner = min(rank_of(x.flat_values) - 1 for x in xs if is_ragged(x))
    # A dense operand that reaches only the inner axes needs nothing done.
    reaching = {i: x for i, x in enumerate(xs) if is_ragged(x) or rank_of(x) > inner}
    layouts = {(getattr(x, "_partitions", ()), rank_of(x)) for x in reaching.values()}
    if len(layouts) == 1:  # The very same rows, as in `x * x + x`.
        return list(layouts.pop()[0]), [getattr(x, "flat_values", x) for x in xs]
    for index in reaching:
        while rank_of(reaching[index]) <= rank:  # One more, so that the first axis is rows too.
            reaching[index] = expand_dims(reaching[index], 0)
    values, partitions = align(list(reaching.values())), []
    while is_ragged(values[0]):
        partitions.append(rows := _common_rows([x._row_partition for x in values]))
        values = [_values_in(rows, x) for x in values]
    flat = dict(enumerate(xs)) | dict(zip(reaching, values))
    return partitions[1:], list(flat.values())


def elementwise(function: Callable[..., Any], *values: Any) -> Any:
    """An elementwise function of dense tensors, applied to operands that may be ragged."""
    tensors = operands(values)
    if not any(map(is_ragged, tensors)):
        return function(*values)
    partitions, flat = broadcast(tensors)
    return cut(function(*flat), *partitions)
