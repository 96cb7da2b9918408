"""Sorting, searching and counting. TensorFlow has no op that sorts: it takes all the top k."""

from __future__ import annotations

from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import axis_of, dimension
from tailrace_tensors._formulas import along_last_axis
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor


def _sorted(x: Any, axis: Any, greatest: bool) -> list[Tensor]:
    """The values in order along an axis, and their positions."""
    x = convert_to_tensor(x)
    if not (x.dtype.is_floating or x.dtype.is_integer):
        raise ValueError(f"Only real numbers can be sorted, but got {x.dtype.name}.")
    axis = axis_of(x, axis) if x.ndim is not None else axis

    def flip(y: Tensor) -> Tensor:  # Unlike negation, ~ reverses the order of every integer.
        return y if greatest else -y if y.dtype.is_floating else ~y

    def rank_all(y: Tensor) -> Any:
        return ops.TopKV2(flip(y), dimension(y, -1))

    values, positions = along_last_axis(rank_all, x, axis)
    return [flip(values), positions]


def _descends(direction: str) -> bool:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"direction must be ASCENDING or DESCENDING, but is {direction!r}.")
    return direction == "DESCENDING"


def sort(
    values: Any, axis: Any = -1, direction: str = "ASCENDING", name: str | None = None
) -> Tensor:
    """The values in order along an axis."""
    return _sorted(values, axis, _descends(direction))[0]


def argsort(
    values: Any,
    axis: Any = -1,
    direction: str = "ASCENDING",
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """The positions that put the values in order along an axis. Equal ones keep their order."""
    return _sorted(values, axis, _descends(direction))[1]


def searchsorted(
    sorted_sequence: Any,
    values: Any,
    side: str = "left",
    out_type: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """Where each value would go in its row of `sorted_sequence`, left or right of its equals."""
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', but is {side!r}.")
    values = convert_to_tensor(values)
    rows, wanted = (ops.Reshape(x, [-1, dimension(x, -1)]) for x in (sorted_sequence, values))
    op = ops.LowerBound if side == "left" else ops.UpperBound
    return ops.Reshape(op(rows, wanted, out_type=out_type), ops.Shape(values))


def unique(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> Any:
    """A vector's distinct values `y` as they first appear, and each element's place `idx` there."""
    return ops.Unique(x, out_idx=out_idx)


def unique_with_counts(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> Any:
    """`unique`, with the `count` of each value."""
    return ops.UniqueWithCounts(x, out_idx=out_idx)


def histogram_fixed_width(
    values: Any,
    value_range: Any,
    nbins: Any = 100,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """How many values fall in each of `nbins` equal bins. Outliers go to the first or last."""
    return ops.HistogramFixedWidth(values, value_range, nbins, dtype=dtype)


def histogram_fixed_width_bins(
    values: Any,
    value_range: Any,
    nbins: Any = 100,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """The bin of `histogram_fixed_width` that each value falls in."""
    low, high = ops.Unpack(value_range, num=2)
    nbins = convert_to_tensor(nbins, dtypes.int32)
    ops.Assert(nbins > 0, ["nbins must be positive, but is", nbins])
    share = (convert_to_tensor(values) - low) / (high - low)
    count = as_type(nbins, share.dtype)
    return as_type(ops.ClipByValue(ops.Floor(count * share), 0, count - 1), dtypes.int32)


def edit_distance(
    hypothesis: Any, truth: Any, normalize: bool = True, name: str = "edit_distance"
) -> Tensor:
    """The Levenshtein distance between sparse sequences, by default per element of `truth`."""
    if not all(hasattr(x, "dense_shape") for x in (hypothesis, truth)):
        raise TypeError("hypothesis and truth must be SparseTensors.")
    parts = [part for x in (hypothesis, truth) for part in (x.indices, x.values, x.dense_shape)]
    return ops.EditDistance(*parts, normalize=normalize)
