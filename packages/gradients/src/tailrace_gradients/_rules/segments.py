"""Reductions of the rows that share an id. The rows that tie for Max or Min share its gradient."""

from __future__ import annotations

from typing import Any

from tailrace_gradients._registry import gradient
from tailrace_tensors.extend import ops


def _spread(y: Any, ids: Any, count: Any) -> Any:
    """For each row of the data, that of its segment. Unsorted ids may be negative, and get 0."""
    if count is None:
        return ops.GatherV2(y, ids, 0)
    nothing = ops.Sum(y[:0], 0, keep_dims=True)
    return ops.GatherV2(ops.ConcatV2([nothing, y], 0), ops.Maximum(ids, -1) + 1, 0)


def _over_segment(how: str, x: Any, ids: Any, count: Any) -> Any:
    """For each row of x, the Sum or Prod of its whole segment."""
    if count is None:
        return _spread(getattr(ops, f"Segment{how}")(x, ids), ids, count)
    return _spread(getattr(ops, f"UnsortedSegment{how}")(x, ids, count), ids, count)


@gradient("SegmentSum", "UnsortedSegmentSum")
def total(g: Any, x: Any, ids: Any, count: Any = None) -> Any:
    return _spread(g, ids, count)


@gradient("SegmentMean")
def mean(g: Any, x: Any, ids: Any) -> Any:
    return _spread(g, ids, None) / _over_segment("Sum", ops.OnesLike(x), ids, None)


@gradient("SegmentMax", "SegmentMin", "UnsortedSegmentMax", "UnsortedSegmentMin")
def extreme(g: Any, x: Any, ids: Any, count: Any = None, *, out: Any) -> Any:
    wins = ops.Equal(x, _spread(out, ids, count))
    winners = _over_segment("Sum", ops.Cast(wins, DstT=g.dtype), ids, count)
    return ops.SelectV2(wins, _spread(g, ids, count), 0) / ops.Maximum(winners, 1)


@gradient("SegmentProd", "UnsortedSegmentProd")
def product(g: Any, x: Any, ids: Any, count: Any = None) -> Any:
    """The product of the others is 0 if one of them is. As in TensorFlow, it is not conjugated."""
    is_zero = ops.Equal(x, 0)
    zeros, nonzero = ops.Cast(is_zero, DstT="int32"), ops.SelectV2(is_zero, 1, x)
    others = _over_segment("Prod", nonzero, ids, count) / nonzero
    vanishes = _over_segment("Sum", zeros, ids, count) > zeros
    return _spread(g, ids, count) * ops.SelectV2(vanishes, 0, others)
