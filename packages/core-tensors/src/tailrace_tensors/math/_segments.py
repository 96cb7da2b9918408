"""Reductions over groups of rows, and counts of values. An id says which group a row is in."""

from __future__ import annotations

from typing import Any, Protocol

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import ensure
from tailrace_tensors._core.shapes import axis_count, joined, ones, size_of
from tailrace_tensors._factories import named
from tailrace_tensors._operands import as_type
from tailrace_tensors._overloads import overloadable
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

__all__ = [
    "bincount", "confusion_matrix", "segment_max", "segment_mean", "segment_min", "segment_prod",
    "segment_sum", "unsorted_segment_max", "unsorted_segment_mean", "unsorted_segment_min",
    "unsorted_segment_prod", "unsorted_segment_sqrt_n", "unsorted_segment_sum",
]  # fmt: skip


class _Sorted(Protocol):
    def __call__(self, data: Any, segment_ids: Any, name: str | None = None) -> Tensor: ...


class _Unsorted(Protocol):
    def __call__(
        self, data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
    ) -> Tensor: ...


def _sorted(kind: str, result: str) -> _Sorted:
    def function(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
        return getattr(ops, f"Segment{kind}")(data, segment_ids)

    return named(function, f"segment_{kind.lower()}", f"Each group's {result}. The ids are sorted.")


def _unsorted(kind: str, result: str) -> _Unsorted:
    def function(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
        data, ids = convert_to_tensor(data), convert_to_tensor(segment_ids)
        return getattr(ops, f"UnsortedSegment{kind}")(data, ids, num_segments)

    doc = f"Each group's {result}. A row with a negative id is dropped."
    return overloadable(named(function, f"unsorted_segment_{kind.lower()}", doc))


segment_max = _sorted("Max", "maximum")
segment_mean = _sorted("Mean", "mean")
segment_min = _sorted("Min", "minimum")
segment_prod = _sorted("Prod", "product")
segment_sum = _sorted("Sum", "sum")
unsorted_segment_max = _unsorted("Max", "maximum")
unsorted_segment_min = _unsorted("Min", "minimum")
unsorted_segment_prod = _unsorted("Prod", "product")
unsorted_segment_sum = _unsorted("Sum", "sum")


def _sums_and_sizes(data: Any, ids: Any, count: Any) -> tuple[Tensor, Tensor]:
    data, ids = convert_to_tensor(data), convert_to_tensor(ids)
    sums = ops.UnsortedSegmentSum(data, ids, count)
    sizes = ops.UnsortedSegmentSum(as_type(ops.OnesLike(ids), data.dtype), ids, count)
    return sums, ops.Reshape(
        ops.Maximum(sizes, 1), joined([size_of(count)], ones(axis_count(sums) - 1))
    )


@overloadable
def unsorted_segment_mean(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """Each group's mean, or 0 if it is empty."""
    sums, sizes = _sums_and_sizes(data, segment_ids, num_segments)
    return sums / sizes


@overloadable
def unsorted_segment_sqrt_n(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """Each group's sum, divided by the square root of its size."""
    sums, sizes = _sums_and_sizes(data, segment_ids, num_segments)
    return ops.RealDiv(sums, ops.Sqrt(sizes))


def _count_of_values(ids: Tensor) -> Tensor:
    """One more than the greatest id, or 0 if there are none."""
    return ops.Maximum(ops.AddV2(ops.Max(ops.Reshape(ids, [-1]), 0), 1), 0)


@overloadable
def bincount(
    arr: Any,
    weights: Any = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
    axis: int | None = None,
    binary_output: bool = False,
) -> Tensor:
    """How often each of 0, 1, ... occurs, or the sum of its weights. `axis=-1` counts by row."""
    arr = convert_to_tensor(arr)
    if weights is not None and binary_output:
        raise ValueError("`binary_output` has no use for `weights`: give only one of them.")
    if axis not in (None, 0, -1):
        raise ValueError(f"`axis` must be None, 0 or -1, but is {axis}.")
    weights = convert_to_tensor([], dtype) if weights is None else convert_to_tensor(weights)
    arr = arr if arr.dtype.is_integer else as_type(arr, dtypes.int32)
    size = _count_of_values(arr)
    if minlength is not None:
        size = ops.Maximum(size, as_type(minlength, arr.dtype))
    if maxlength is not None:
        size = ops.Minimum(size, as_type(maxlength, arr.dtype))
    if not axis:
        arr, weights = ops.Reshape(arr, [-1]), ops.Reshape(weights, [-1])
    return ops.DenseBincount(arr, size, weights, binary_output=binary_output)


def confusion_matrix(
    labels: Any,
    predictions: Any,
    num_classes: Any = None,
    weights: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """How often each label (the row) was given each prediction (the column)."""
    columns = [ops.Reshape(as_type(x, dtypes.int64), [-1]) for x in (labels, predictions)]
    pairs = ops.Pack(columns, axis=1)
    size = _count_of_values(pairs) if num_classes is None else as_type(num_classes, dtypes.int64)
    ensure(ops.GreaterEqual(pairs, 0), "Labels and predictions must not be negative.")
    ensure(ops.Less(pairs, size), "Labels and predictions must be below `num_classes`.")
    weights = ops.OnesLike(columns[0]) if weights is None else convert_to_tensor(weights)
    weights.shape.assert_is_compatible_with(columns[0].shape)
    return ops.ScatterNd(pairs, as_type(weights, dtype), ops.Pack([size, size]))
