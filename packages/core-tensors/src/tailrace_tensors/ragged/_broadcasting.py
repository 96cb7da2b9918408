"""Ragged broadcasting, which brings operands to the same rows so that a dense op can do the rest.

Only a uniform dimension of size 1 stretches. A ragged one whose rows all have length 1 does not.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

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


def _descend(xs: list[Any]) -> tuple[RowPartition, list[Any]]:
    """The common rows of ragged tensors that have as many, and each one's values in those rows."""
    stretches = [x._row_partition.static_uniform_row_length == 1 for x in xs]
    fixed = [x._row_partition for x, stretch in zip(xs, stretches) if not stretch]
    if not fixed:
        return xs[0]._row_partition, [x.values for x in xs]
    rows = max(fixed, key=RowPartition.is_uniform)
    for other in fixed:
        ensure_same_rows(rows, other)
    return rows, [
        take(x.values, rows.value_rowids()) if stretch else x.values
        for x, stretch in zip(xs, stretches)
    ]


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
        rows, values = _descend(values)
        partitions.append(rows)
    flat = dict(enumerate(xs)) | dict(zip(reaching, values))
    return partitions[1:], list(flat.values())


def elementwise(function: Callable[..., Any], *values: Any) -> Any:
    """An elementwise function of dense tensors, applied to operands that may be ragged."""
    tensors = operands(values)
    if not any(map(is_ragged, tensors)):
        return function(*values)
    partitions, flat = broadcast(tensors)
    return cut(function(*flat), *partitions)
