"""Sums, extremes, statistics and products. `sum`, `max`, `min`, `all` and `any` are NumPy's."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import tailrace_tensors as tf
from tailrace_tensors import _ops as ops
from tailrace_tensors import linalg, math
from tailrace_tensors.experimental.numpy import _elementwise as each
from tailrace_tensors.experimental.numpy._layout import along, diagonal, moveaxis, ravel
from tailrace_tensors.experimental.numpy._promotion import asarray, inexact_array, promoted
from tailrace_tensors.experimental.numpy._selecting import where


def _widened(a: Any, dtype: Any) -> Any:
    """What is added up: by default, integers and bools are 64 bits wide."""
    a = asarray(a, dtype)
    if dtype is None and (a.dtype.is_integer or a.dtype.is_bool):
        return asarray(a, "uint64" if a.dtype.is_unsigned else "int64")
    return a


def _no(out: Any) -> None:
    if out is not None:
        raise ValueError("Tensors cannot be changed, so out must be None.")


def _extreme(reduce: Callable[..., Any], of_bools: Callable[..., Any]) -> Callable[..., Any]:
    def function(a: Any, axis: Any = None, keepdims: Any = None) -> Any:
        a = asarray(a)
        return (of_bools if a.dtype.is_bool else reduce)(a, axis, bool(keepdims))

    return function


max, min = _extreme(math.reduce_max, math.reduce_any), _extreme(math.reduce_min, math.reduce_all)


def amax(a: Any, axis: Any = None, out: None = None, keepdims: Any = None) -> Any:
    _no(out)
    return max(a, axis, keepdims)


def amin(a: Any, axis: Any = None, out: None = None, keepdims: Any = None) -> Any:
    _no(out)
    return min(a, axis, keepdims)


def ptp(a: Any, axis: Any = None, keepdims: Any = None) -> Any:
    return max(a, axis, keepdims) - min(a, axis, keepdims)


def all(a: Any, axis: Any = None, keepdims: Any = None) -> Any:
    return min(asarray(a, bool), axis, keepdims)


def any(a: Any, axis: Any = None, keepdims: Any = None) -> Any:
    return max(asarray(a, bool), axis, keepdims)


def allclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False) -> Any:
    return all(each.isclose(a, b, rtol, atol, equal_nan))


def array_equal(a1: Any, a2: Any) -> Any:
    a1, a2 = promoted(a1, a2)
    fits = all(ops.Equal(tf.shape(a1), tf.shape(a2))) if a1.ndim == a2.ndim else False
    return all(ops.Equal(a1, a2, incompatible_shape_error=False)) & fits


def sum(a: Any, axis: Any = None, dtype: Any = None, keepdims: Any = None) -> Any:
    return math.reduce_sum(_widened(a, dtype), axis, bool(keepdims))


def prod(a: Any, axis: Any = None, dtype: Any = None, keepdims: Any = None) -> Any:
    return math.reduce_prod(_widened(a, dtype), axis, bool(keepdims))


def cumsum(a: Any, axis: Any = None, dtype: Any = None) -> Any:
    return math.cumsum(*along(_widened(a, dtype), axis))


def cumprod(a: Any, axis: Any = None, dtype: Any = None) -> Any:
    return math.cumprod(*along(_widened(a, dtype), axis))


def count_nonzero(a: Any, axis: Any = None) -> Any:
    return sum(asarray(a, bool), axis)


def nansum(a: Any, axis: Any = None, dtype: Any = None, keepdims: Any = False) -> Any:
    return sum(where(each.isnan(a), 0, a), axis, dtype, keepdims)


def nanprod(a: Any, axis: Any = None, dtype: Any = None, keepdims: Any = False) -> Any:
    return prod(where(each.isnan(a), 1, a), axis, dtype, keepdims)


def nanmean(a: Any, axis: Any = None, dtype: Any = None, keepdims: Any = None) -> Any:
    a = inexact_array(asarray(a, dtype))
    return nansum(a, axis, None, keepdims) / sum(~each.isnan(a), axis, a.dtype, keepdims)


def mean(
    a: Any, axis: Any = None, dtype: Any = None, out: None = None, keepdims: Any = None
) -> Any:
    _no(out)
    return math.reduce_mean(asarray(a, dtype) if dtype else inexact_array(a), axis, bool(keepdims))


def average(a: Any, axis: Any = None, weights: Any = None, returned: bool = False) -> Any:
    a, weights = map(inexact_array, promoted(a, 1 if weights is None else weights))
    if weights.ndim == 1 and a.ndim > 1:
        weights = moveaxis(weights[(None,) * (a.ndim - 1)], -1, axis)
    total = sum(ops.BroadcastTo(weights, tf.shape(a)), axis)
    result = sum(a * weights, axis) / total
    return (result, total) if returned else result


def var(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: None = None,
    ddof: int = 0,
    keepdims: Any = None,
) -> Any:
    _no(out)
    a = inexact_array(asarray(a, dtype))
    variance = math.reduce_variance(a, axis, bool(keepdims))
    count = asarray(tf.size(a) / tf.size(variance), variance.dtype)
    return variance * count / (count - ddof) if ddof else variance


def std(a: Any, axis: Any = None, keepdims: Any = None) -> Any:
    return ops.Sqrt(var(a, axis, keepdims=keepdims))


def diff(a: Any, n: int = 1, axis: int = -1) -> Any:
    a = moveaxis(a, axis, 0)
    for _ in range(n):
        a = (operator.ne if a.dtype.is_bool else operator.sub)(a[1:], a[:-1])
    return moveaxis(a, 0, axis)


def trace(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Any:
    return sum(diagonal(a, offset, axis1, axis2), -1, dtype)


def tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    a, b = promoted(a, b)
    return linalg.tensordot(a, b, axes)


def dot(a: Any, b: Any) -> Any:
    a, b = promoted(a, b)
    return a * b if 0 in (a.ndim, b.ndim) else tensordot(a, b, [[-1], [-1 - (b.ndim > 1)]])


def inner(a: Any, b: Any) -> Any:
    a, b = promoted(a, b)
    return a * b if 0 in (a.ndim, b.ndim) else tensordot(a, b, [[-1], [-1]])


def vdot(a: Any, b: Any) -> Any:
    return dot(each.conj(ravel(a)), ravel(b))


def outer(a: Any, b: Any) -> Any:
    return each.multiply(ravel(a)[:, None], ravel(b))


def matmul(x1: Any, x2: Any) -> Any:
    x1, x2 = promoted(x1, x2)
    return dot(x1, x2) if 1 in (x1.ndim, x2.ndim) else linalg.matmul(x1, x2)


def einsum(subscripts: str, *operands: Any, **kwargs: Any) -> Any:
    return linalg.einsum(
        subscripts, *(asarray(x, kwargs.get("dtype")) for x in promoted(*operands))
    )


def polyval(p: Any, x: Any) -> Any:
    p, x = promoted(p, x)
    return math.polyval(tf.unstack(p), x) + ops.ZerosLike(x)
