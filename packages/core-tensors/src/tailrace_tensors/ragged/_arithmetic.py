"""Reductions, scans and products of ragged tensors. A reduction is a segment op over the rows."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import ensure
from tailrace_tensors._core.shapes import positive_axis, shaped, static_axes
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.partitions import largest
from tailrace_tensors._values.ragged import RaggedTensor
from tailrace_tensors.ragged._gathering import ungrouped
from tailrace_tensors.ragged._rows import (
    cut_lengths,
    deepen,
    expand_dims,
    is_ragged,
    operands,
    rank_of,
    take,
)

Function = Callable[..., Any]


def by_segment(segment_op: Function, data: Any, ids: Any, count: Any) -> Any:
    """Combine the rows of `data` that share an id, element by element, out to the longest."""
    data, ids = ungrouped(data, ids)
    if not is_ragged(data):
        return segment_op(data, ids, count)
    lengths = ops.Maximum(ops.UnsortedSegmentMax(data.row_lengths(), ids, count), 0)
    starts = ops.Cumsum(lengths, 0, exclusive=True)
    ids = take(ids, data.value_rowids())
    places = take(starts, ops.Maximum(ids, 0)) + data._row_partition.offsets_in_rows()
    places = ops.SelectV2(ids < 0, -1, places)  # A negative id drops its row.
    return cut_lengths(by_segment(segment_op, data.values, places, ops.Sum(lengths, 0)), lengths)


def _along(dense: Function, segment_op: Function, x: Any, axis: int) -> Any:
    if not is_ragged(x):
        return dense(x, axis)
    if axis > 1:
        return x.with_values(_along(dense, segment_op, x.values, axis - 1))
    if axis:
        return by_segment(segment_op, x.values, x.value_rowids(), x.nrows())
    return by_segment(
        segment_op, x.values, x._row_partition.offsets_in_rows(), largest(x.row_lengths())
    )


def reduce(dense: Function, segment_op: Function, x: Any, axis: Any, keepdims: bool) -> Any:
    """Reduce with `dense(x, axis)` along dense axes, and with `segment_op` along the others."""
    if axis is None:
        axes, x = list(range(rank_of(x))), dense(x.flat_values, None)
    else:
        axes = sorted({positive_axis(each, rank_of(x)) for each in static_axes(axis)})
        x = functools.reduce(functools.partial(_along, dense, segment_op), reversed(axes), x)
    return functools.reduce(expand_dims, axes, x) if keepdims else x


def cumsum(
    x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Any:
    """Running sums. Across rows, a place that a row lacks counts as 0."""
    axis = positive_axis(axis, rank_of(x))
    scan = functools.partial(ops.Cumsum, exclusive=exclusive, reverse=reverse)
    if axis > x.ragged_rank:
        return x.with_flat_values(scan(x.flat_values, axis - x.ragged_rank))
    if axis > 1:
        return x.with_values(cumsum(x.values, axis - 1, exclusive, reverse))
    sums = RaggedTensor.from_tensor(scan(x.to_tensor(), axis), x.nested_row_lengths())
    return x.with_flat_values(shaped(sums.flat_values, x.flat_values.shape))


def _matrix_sizes(x: Any) -> tuple[Any, Any]:
    """The height and width of each matrix in a batch. A matrix may not be ragged in itself."""
    x = deepen(x, 2)
    rows, batch = x.values.row_lengths(), x.value_rowids()
    widths = ops.Maximum(ops.UnsortedSegmentMax(rows, batch, x.nrows()), 0)
    ensure(ops.Equal(rows, take(widths, batch)), "The rows of each matrix must have one length.")
    return x.row_lengths(), widths


def matmul(
    dense: Function,
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """Products of matrices that are whole in themselves, but whose sizes vary over the batch."""

    def product(a: Any, b: Any) -> Any:
        if not (is_ragged(a) or is_ragged(b)):
            return dense(a, b, transpose_a, transpose_b, adjoint_a, adjoint_b, *args, **kwargs)
        if rank_of(a) > 3:
            a, b = deepen(a), deepen(b)
            return a.with_values(product(a.values, b.values))
        if rank_of(a) == 2:
            sizes = a.shape[1 if transpose_a or adjoint_a else 0], None
            return shaped(product(expand_dims(a, 0), expand_dims(b, 0)).to_tensor()[0], sizes)
        flip_a, flip_b = transpose_a or adjoint_a, transpose_b or adjoint_b
        heights, inner_a = _matrix_sizes(a)[:: -1 if flip_a else 1]
        inner_b, widths = _matrix_sizes(b)[:: -1 if flip_b else 1]
        is_fit = ops.Equal(inner_a, as_type(inner_b, inner_a.dtype)) | ops.Equal(heights, 0)
        ensure(is_fit, "The inner sizes of each pair of matrices must agree.")
        padded = product(*(x.to_tensor() if is_ragged(x) else x for x in (a, b)))
        rows = RaggedTensor.from_tensor(padded, heights)
        if is_ragged(a) and not flip_a:
            shaped(rows.values, [a.values.shape[0], None])
        if deepen(b, 2)._partitions[0 if flip_b else 1].is_uniform():
            return rows
        return rows.with_values(
            RaggedTensor.from_tensor(rows.values, take(widths, rows.value_rowids()))
        )

    a, b = operands([a, b])
    if rank_of(a) != rank_of(b) or rank_of(a) < 2:
        raise ValueError(f"a {a.shape} and b {b.shape} must have one rank, of 2 or more.")
    return product(a, b)
