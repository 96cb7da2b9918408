"""Means and variances, and normalizing by them."""

from __future__ import annotations

import math
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import dimension, static_value
from tailrace_tensors._operands import as_type, integers
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

__all__ = [
    "batch_norm_with_global_normalization",
    "batch_normalization",
    "local_response_normalization",
    "moments",
    "normalize_moments",
    "sufficient_statistics",
    "weighted_moments",
]


def _widened(x: Tensor) -> Tensor:
    """Sums of squares overflow float16."""
    return as_type(x, dtypes.float32) if x.dtype is dtypes.float16 else x


def _finished(moment: Tensor, x: Tensor, over: Any, keepdims: bool) -> Tensor:
    if keepdims:
        return as_type(moment, x.dtype)
    if (axes := static_value(over)) is None:  # A sum drops axes of size 1, whichever they are.
        return as_type(ops.Sum(moment, over), x.dtype)
    return as_type(ops.Squeeze(moment, squeeze_dims=tuple(axes.flat)), x.dtype)


def _every(axes: Any, x: Tensor) -> Any:
    return ops.Range(0, ops.Rank(x), 1) if axes is None else integers(axes)


def moments(
    x: Any, axes: Any, shift: Any = None, keepdims: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The mean and the variance over `axes`. `shift` is not used."""
    x = convert_to_tensor(x)
    wide, over = _widened(x), _every(axes, x)
    mean = ops.Mean(wide, over, keep_dims=True)
    variance = ops.Mean(ops.SquaredDifference(wide, ops.StopGradient(mean)), over, keep_dims=True)
    return _finished(mean, x, over, keepdims), _finished(variance, x, over, keepdims)


def weighted_moments(
    x: Any, axes: Any, frequency_weights: Any, keepdims: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """`moments` in which each element counts as often as its weight says."""
    x = convert_to_tensor(x)
    wide, over = _widened(x), _every(axes, x)
    weights = as_type(frequency_weights, wide.dtype) + ops.ZerosLike(wide)
    total = ops.Sum(weights, over, keep_dims=True)

    def average(values: Tensor) -> Tensor:
        return ops.DivNoNan(ops.Sum(weights * values, over, keep_dims=True), total)

    mean = average(wide)
    variance = average(ops.SquaredDifference(wide, mean))
    return _finished(mean, x, over, keepdims), _finished(variance, x, over, keepdims)


def sufficient_statistics(
    x: Any, axes: Any, shift: Any = None, keepdims: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor, Tensor, Tensor | None]:
    """The count, the sum and the sum of squares of `x - shift` over `axes`, and `shift`."""
    x, axes = convert_to_tensor(x), sorted(set(axes))
    count = as_type(math.prod(dimension(x, axis) for axis in axes), x.dtype)
    if shift is not None:
        shift = convert_to_tensor(shift)
        x = x - shift
    total, squares = (ops.Sum(y, axes, keep_dims=bool(keepdims)) for y in (x, ops.Square(x)))
    return count, total, squares, shift


def normalize_moments(
    counts: Any, mean_ss: Any, variance_ss: Any, shift: Any, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The mean and the variance, from what `sufficient_statistics` gives."""
    share = ops.Reciprocal(counts)
    mean = share * mean_ss
    return mean if shift is None else mean + shift, share * variance_ss - ops.Square(mean)


def batch_normalization(
    x: Any,
    mean: Any,
    variance: Any,
    offset: Any,
    scale: Any,
    variance_epsilon: Any,
    name: str | None = None,
) -> Tensor:
    """`scale * (x - mean) / sqrt(variance + epsilon) + offset`. Scale and offset may be None."""
    x, factor = convert_to_tensor(x), ops.Rsqrt(ops.AddV2(variance, variance_epsilon))
    if scale is not None:
        factor = factor * scale
    shift = -(factor * mean) if offset is None else ops.Sub(offset, factor * mean)
    return x * as_type(factor, x.dtype) + as_type(shift, x.dtype)


def batch_norm_with_global_normalization(
    input: Any,
    mean: Any,
    variance: Any,
    beta: Any,
    gamma: Any,
    variance_epsilon: Any,
    scale_after_normalization: bool,
    name: str | None = None,
) -> Tensor:
    """An older form of `batch_normalization`."""
    scale = gamma if scale_after_normalization else None
    return batch_normalization(input, mean, variance, beta, scale, variance_epsilon)


def local_response_normalization(
    input: Any,
    depth_radius: int = 5,
    bias: float = 1,
    alpha: float = 1,
    beta: float = 0.5,
    name: str | None = None,
) -> Tensor:
    """Divide by `(bias + alpha * sum of squares of the nearby channels) ** beta`."""
    return ops.LRN(input, depth_radius=depth_radius, bias=bias, alpha=alpha, beta=beta)
