"""New arrays."""

from __future__ import annotations

from typing import Any

import tailrace_tensors as tf
from tailrace_tensors import _ops as ops
from tailrace_tensors import linalg
from tailrace_tensors._operands import integers
from tailrace_tensors.experimental.numpy._promotion import (
    asarray,
    inexact_array,
    promoted,
    result_type,
)


def sizes(shape: Any) -> Any:
    """A shape, which may be one number, as a vector."""
    return ops.Reshape(integers(shape), [-1])


def array(val: Any, dtype: Any = None, copy: bool = True, ndmin: int = 0) -> Any:
    val = asarray(val, dtype)
    return val[(None,) * (ndmin - val.ndim)] if ndmin and ndmin > val.ndim else val


def asanyarray(a: Any, dtype: Any = None) -> Any:
    return asarray(a, dtype)


def ascontiguousarray(a: Any, dtype: Any = None) -> Any:
    return array(a, dtype, ndmin=1)


def copy(a: Any) -> Any:
    return ops.Identity(asarray(a))


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    return ops.BroadcastTo(asarray(fill_value, dtype), sizes(shape))


def full_like(
    a: Any,
    fill_value: Any,
    dtype: Any = None,
    order: str = "K",
    subok: bool = True,
    shape: Any = None,
) -> Any:
    a = asarray(a)
    return full(tf.shape(a) if shape is None else shape, fill_value, dtype or a.dtype)


def zeros(shape: Any, dtype: Any = float) -> Any:
    return full(shape, 0, dtype or float)


def ones(shape: Any, dtype: Any = float) -> Any:
    return full(shape, 1, dtype or float)


def empty(shape: Any, dtype: Any = float) -> Any:
    return zeros(shape, dtype)


def zeros_like(a: Any, dtype: Any = None) -> Any:
    return full_like(a, 0, dtype)


def ones_like(a: Any, dtype: Any = None) -> Any:
    return full_like(a, 1, dtype)


def empty_like(a: Any, dtype: Any = None) -> Any:
    return zeros_like(a, dtype)


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    start, stop, step = promoted(*((0, start) if stop is None else (start, stop)), step)
    stop = ops.SelectV2(step > 0, ops.Maximum(start, stop), ops.Minimum(start, stop))
    return asarray(ops.Range(start, stop, step), dtype)


def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = float,
    axis: int = 0,
) -> Any:
    start, stop = map(inexact_array, promoted(start, stop))
    step = (stop - start) / (num - endpoint if num > endpoint else float("nan"))
    points = tf.linspace(
        start, stop if endpoint or not num else stop - step, max(num, 1), axis=axis
    )
    points = points if num else tf.gather(points, tf.range(0), axis=axis)
    points = ops.Floor(points) if dtype and result_type(dtype).kind in "iu" else points
    return (asarray(points, dtype), step) if retstep else asarray(points, dtype)


def logspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    base: Any = 10.0,
    dtype: Any = None,
    axis: int = 0,
) -> Any:
    exponents = linspace(start, stop, num, endpoint, dtype=None, axis=axis)
    return asarray(ops.Pow(*promoted(base, exponents)), dtype)


def _offsets(rows: Any, columns: Any) -> Any:
    """The diagonal that each element of a matrix is on."""
    return tf.range(rows if columns is None else columns) - tf.range(rows)[:, None]


def eye(N: Any, M: Any = None, k: int = 0, dtype: Any = float) -> Any:
    return asarray(_offsets(N, M) == k, dtype or float)


def identity(n: Any, dtype: Any = float) -> Any:
    return eye(n, dtype=dtype)


def tri(N: Any, M: Any = None, k: int = 0, dtype: Any = None) -> Any:
    return asarray(_offsets(N, M) <= k, dtype or float)


def tril(m: Any, k: int = 0) -> Any:
    shape = tf.shape(m := asarray(m))
    return ops.SelectV2(_offsets(shape[-2], shape[-1]) <= k, m, ops.ZerosLike(m))


def triu(m: Any, k: int = 0) -> Any:
    shape = tf.shape(m := asarray(m))
    return ops.SelectV2(_offsets(shape[-2], shape[-1]) >= k, m, ops.ZerosLike(m))


def diag(v: Any, k: int = 0) -> Any:
    v = asarray(v)
    return (linalg.diag if v.ndim == 1 else linalg.diag_part)(v, k=k)


def diagflat(v: Any, k: int = 0) -> Any:
    return diag(ops.Reshape(asarray(v), [-1]), k)


def meshgrid(*xi: Any, **kwargs: Any) -> Any:
    return tf.meshgrid(*map(asarray, xi), **kwargs)
