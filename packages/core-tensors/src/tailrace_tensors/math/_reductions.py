"""Reductions and scans along axes. `axis=None` reduces them all."""

from __future__ import annotations

import functools
from typing import Any, Protocol

import numpy as np

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import shaped, span
from tailrace_tensors._factories import named
from tailrace_tensors._formulas import conjugate, real_part
from tailrace_tensors._operands import as_type
from tailrace_tensors._overloads import overloadable
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

__all__ = [
    "count_nonzero", "cumprod", "cumsum", "cumulative_logsumexp", "l2_normalize", "lbeta",
    "reduce_all", "reduce_any", "reduce_euclidean_norm", "reduce_logsumexp", "reduce_max",
    "reduce_mean", "reduce_min", "reduce_prod", "reduce_std", "reduce_sum", "reduce_variance",
    "zero_fraction",
]  # fmt: skip


class _Reduction(Protocol):
    def __call__(
        self, input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
    ) -> Tensor: ...


class _Scan(Protocol):
    def __call__(
        self,
        x: Any,
        axis: Any = 0,
        exclusive: bool = False,
        reverse: bool = False,
        name: str | None = None,
    ) -> Tensor: ...


@functools.cache
def _axes_up_to(rank: int) -> Tensor:
    return convert_to_tensor(np.arange(rank, dtype=np.int32))


def _reduction(op: str, public_name: str, doc: str) -> _Reduction:
    def function(
        input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
    ) -> Tensor:
        x = input_tensor if type(input_tensor) is Tensor else convert_to_tensor(input_tensor)
        if axis is None:
            if (rank := x.ndim) is None:
                result = getattr(ops, op)(x, span(0, ops.Rank(x)), keep_dims=bool(keepdims))
                return shaped(result, None if keepdims else ())
            axis = _axes_up_to(rank)
        elif type(axis) is not int:
            axis = convert_to_tensor(axis, dtype_hint=dtypes.int32)
        return getattr(ops, op)(x, axis, keep_dims=True) if keepdims else getattr(ops, op)(x, axis)

    return overloadable(named(function, public_name, doc))


def _scan(op: str, public_name: str, doc: str) -> _Scan:
    def function(
        x: Any,
        axis: Any = 0,
        exclusive: bool = False,
        reverse: bool = False,
        name: str | None = None,
    ) -> Tensor:
        return getattr(ops, op)(convert_to_tensor(x), axis, exclusive=exclusive, reverse=reverse)

    return overloadable(named(function, public_name, doc))


reduce_all = _reduction("All", "reduce_all", "Whether every element is true.")
reduce_any = _reduction("Any", "reduce_any", "Whether some element is true.")
reduce_euclidean_norm = _reduction("EuclideanNorm", "reduce_euclidean_norm", "The length.")
reduce_max = _reduction("Max", "reduce_max", "The greatest element.")
reduce_mean = _reduction("Mean", "reduce_mean", "The mean. That of integers is truncated.")
reduce_min = _reduction("Min", "reduce_min", "The least element.")
reduce_prod = _reduction("Prod", "reduce_prod", "The product.")
reduce_sum = _reduction("Sum", "reduce_sum", "The sum.")
cumprod = _scan("Cumprod", "cumprod", "The running product.")
cumsum = _scan("Cumsum", "cumsum", "The running sum.")
cumulative_logsumexp = _scan(
    "CumulativeLogsumexp", "cumulative_logsumexp", "`log(cumsum(exp(x)))`, without overflow."
)


def _squared_magnitude(x: Tensor) -> Tensor:
    return real_part(ops.Mul(conjugate(x), x)) if x.dtype.is_complex else ops.Square(x)


@overloadable
def reduce_variance(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The mean squared distance from the mean."""
    x = convert_to_tensor(input_tensor)
    if x.dtype.is_integer:
        raise TypeError(f"The input must be real or complex, but is {x.dtype.name}: cast it.")
    return reduce_mean(_squared_magnitude(ops.Sub(x, reduce_mean(x, axis, True))), axis, keepdims)


@overloadable
def reduce_std(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The square root of the variance."""
    return ops.Sqrt(reduce_variance(input_tensor, axis, keepdims))


def reduce_logsumexp(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """`log(reduce_sum(exp(input_tensor)))`, without overflow or underflow."""
    peak = reduce_max(input_tensor, axis, True)
    peak = ops.StopGradient(ops.SelectV2(ops.IsFinite(peak), peak, 0))
    rest = ops.Log(reduce_sum(ops.Exp(ops.Sub(input_tensor, peak)), axis, keepdims))
    return ops.AddV2(rest, ops.Reshape(peak, ops.Shape(rest)))


def count_nonzero(
    input: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    dtype: Any = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """How many elements are not 0, False or the empty string."""
    x = convert_to_tensor(input)
    counts = as_type(ops.NotEqual(x, ops.ZerosLike(x)), dtypes.int64)
    return as_type(reduce_sum(counts, axis, bool(keepdims)), dtype)


def zero_fraction(value: Any, name: str | None = None) -> Tensor:
    """The share of the elements that are 0, as float32. It is NaN if there are none."""
    size = ops.Size(convert_to_tensor(value), out_type=dtypes.int64)
    zeros = ops.Sub(size, count_nonzero(value))
    return ops.RealDiv(as_type(zeros, dtypes.float32), as_type(size, dtypes.float32))


def lbeta(x: Any, name: str | None = None) -> Tensor:
    """The logarithm of the multivariate beta function's magnitude, over the last axis."""
    return ops.Sub(reduce_sum(ops.Lgamma(x), -1), ops.Lgamma(reduce_sum(x, -1)))


def l2_normalize(
    x: Any, axis: Any = None, epsilon: Any = 1e-12, name: str | None = None, dim: Any = None
) -> Tensor:
    """`x` divided by its length along `axis`, or by `sqrt(epsilon)` if that is greater."""
    if axis is not None and dim is not None:
        raise ValueError("`dim` is an old name for `axis`: give only one of them.")
    x = convert_to_tensor(x)
    total = reduce_sum(_squared_magnitude(x), dim if axis is None else axis, True)
    return ops.Mul(x, as_type(ops.Rsqrt(ops.Maximum(total, epsilon)), x.dtype))
