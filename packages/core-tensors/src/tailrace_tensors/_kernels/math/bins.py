"""Sorting values into bins, and counting them."""

from __future__ import annotations

import numpy as np

from tailrace_tensors._kernels.math.segments import reduce_segments
from tailrace_tensors._runtime import Array, Namespace, check, kernel, require


@kernel("Bincount", "DenseBincount", static=("size",))
def bincount(
    xp: Namespace, x: Array, size: Array, weights: Array, *, op: str, binary_output: bool = False
) -> Array:
    """Values from `size` up are left out. DenseBincount counts each row of a matrix apart."""
    require(size.ndim == 0 and size >= 0, f"size must be a count, but is {size}.")
    require(op == "Bincount" or x.ndim <= 2, f"the input's shape {x.shape} has over 2 dimensions.")
    require(
        weights.shape == x.shape or not weights.size,
        f"weights must be empty or have the input's shape {x.shape}, but has {weights.shape}.",
    )
    check(x >= 0, lambda: f"the input must not be negative, but holds {x.min()}.")
    if binary_output or not weights.size:
        weights = xp.ones(x.shape, weights.dtype)
    by_row, size = op == "DenseBincount" and x.ndim == 2, int(size)
    rows = len(x) if by_row else 1
    if by_row:
        x = xp.where(x < size, x + size * np.arange(rows)[:, None], -1)
    bins = reduce_segments(xp, "Sum", weights.ravel(), x.ravel(), rows * size)
    bins = bins.reshape(rows, size) if by_row else bins
    return bins > 0 if binary_output else bins


@kernel("HistogramFixedWidth", static=("nbins",))
def histogram(xp: Namespace, values: Array, bounds: Array, nbins: Array) -> Array:
    """Values beyond the range count toward the first or the last bin."""
    require(bounds.shape == (2,), f"value_range must have shape (2,), but has {bounds.shape}.")
    require(nbins.ndim == 0 and nbins > 0, f"nbins must be a positive scalar, but is {nbins}.")
    check(bounds[0] < bounds[1], lambda: f"value_range must rise, but is {bounds}.")
    check(~xp.isnan(values), "the values must not hold NaN.")
    count, (low, high) = int(nbins), bounds.astype(np.float64)
    offsets = (xp.maximum(values.ravel(), bounds[0]) - bounds[0]).astype(np.float64)
    ids = xp.minimum(offsets / (high / count - low / count), count - 1).astype(np.int64)
    return reduce_segments(xp, "Sum", xp.ones_like(ids), ids, count)


@kernel("Bucketize")
def bucketize(xp: Namespace, x: Array, *, boundaries: tuple[float, ...]) -> Array:
    require(list(boundaries) == sorted(boundaries), "the boundaries must be sorted.")
    dtype = np.float64 if x.dtype == np.float64 else np.float32
    return xp.searchsorted(np.array(boundaries, dtype), x.astype(dtype), side="right")
