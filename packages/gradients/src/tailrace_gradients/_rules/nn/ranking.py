"""Order along the last axis: the top k, the nth element, and isotonic regression."""

from __future__ import annotations

from typing import Any

from tailrace_gradients._registry import gradient
from tailrace_tensors.extend import ops


def _flat_places(places: Any, x: Any) -> Any:
    """Places within the rows of `x`, as places in all of it."""
    shape = ops.Shape(x)
    starts = ops.Range(0, ops.Prod(shape[:-1], 0), 1) * shape[-1]
    return ops.Cast(places, DstT="int32") + ops.ExpandDims(ops.Reshape(starts, shape[:-1]), -1)


@gradient("TopK", "TopKV2", zeros=False)
def top_k(g: Any, x: Any, *k: Any, out: Any) -> Any:
    flat = ops.UnsortedSegmentSum(g[0], _flat_places(out[1], x), ops.Size(x))
    return ops.Reshape(flat, ops.Shape(x))


@gradient("NthElement")
def nth_element(g: Any, x: Any, n: Any, *, out: Any) -> Any:
    """Equal elements share the gradient."""
    chosen = ops.Cast(ops.Equal(x, ops.ExpandDims(out, -1)), DstT=g.dtype)
    return chosen / ops.Sum(chosen, -1, keep_dims=True) * ops.ExpandDims(g, -1)


@gradient("IsotonicRegression", zeros=False)
def isotonic_regression(g: Any, x: Any, *, out: Any) -> Any:
    """The fit is each segment's mean, which is its own transpose."""
    segments = _flat_places(out[1], x)
    sums, counts = (
        ops.GatherV2(ops.UnsortedSegmentSum(terms, segments, ops.Size(x)), segments, 0)
        for terms in (g[0], ops.OnesLike(g[0]))
    )
    return ops.Cast(sums / counts, DstT=x.dtype)
