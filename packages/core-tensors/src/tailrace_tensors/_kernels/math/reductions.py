"""Reductions and scans along axes. Integers keep their type, where NumPy would widen them."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tailrace_tensors._runtime import Array, Namespace, kernel, lax, require

_ONES = np.ones(1024, np.float32)


def _axes(x: Array, indices: Array) -> tuple[int, ...]:
    if indices.ndim:
        return _distinct(x.ndim, *indices.ravel().tolist())
    return _distinct(x.ndim, indices.item())


@functools.lru_cache(1024)
def _distinct(rank: int, *given: int) -> tuple[int, ...]:
    axes = {axis % rank for axis in given if -rank <= axis < rank}
    if len(axes) < len(given):
        require(
            False, f"the axes must be distinct and in [{-rank}, {rank}), but are {list(given)}."
        )
    return tuple(axes)


def _axis(x: Array, axis: Array) -> int:
    require(axis.ndim == 0, f"the axis must be a scalar, but has shape {axis.shape}.")
    return _axes(x, axis)[0]


def _bounds(x: Array) -> tuple[Any, Any]:
    if x.dtype.kind == "f":
        return -math.inf, math.inf
    return x.dtype.type(np.iinfo(x.dtype).min), x.dtype.type(np.iinfo(x.dtype).max)


def _total(xp: Namespace, x: Array, axis: tuple[int, ...], keepdims: bool) -> Array:
    """The sum. NumPy starts a loop for each row, which takes longer than a short one's product."""
    if xp is not np:
        return x.sum(axis, x.dtype, keepdims=keepdims)
    if axis == (x.ndim - 1,) and (size := x.shape[-1]) <= len(_ONES) and x.dtype is _ONES.dtype:
        sums = x.dot(_ONES[:size]) if x.ndim < 3 else x @ _ONES[:size]
        return sums[..., None] if keepdims else sums
    return xp.add.reduce(x, axis, x.dtype, None, keepdims)


def _mean(xp: Namespace, x: Array, axis: tuple[int, ...], keepdims: bool) -> Array:
    count = math.prod([x.shape[i] for i in axis])
    if x.dtype.kind not in "iu":
        return _total(xp, x, axis, keepdims) / count
    sums = x.sum(axis, f"{x.dtype.kind}8", keepdims=keepdims)
    return xp.sign(sums) * (abs(sums) // max(count, 1))


def _norm(xp: Namespace, x: Array, **along: Any) -> Array:
    return xp.sqrt((x * x.conj()).sum(dtype=x.dtype, **along))


_REDUCTIONS: dict[str, Callable[..., Array]] = {
    "All": lambda xp, x, **along: x.all(**along),
    "Any": lambda xp, x, **along: x.any(**along),
    "EuclideanNorm": _norm,
    "Max": lambda xp, x, **along: x.max(initial=_bounds(x)[0], **along),
    "Mean": _mean,
    "Min": lambda xp, x, **along: x.min(initial=_bounds(x)[1], **along),
    "Prod": lambda xp, x, **along: x.prod(dtype=x.dtype, **along),
    "Sum": _total,
}


@kernel(*_REDUCTIONS, static=("reduction_indices",), widen=True)
def reduce(xp: Namespace, x: Array, indices: Array, *, op: str, keep_dims: bool) -> Array:
    return _REDUCTIONS[op](xp, x, axis=_axes(x, indices), keepdims=keep_dims)


@kernel("ArgMax", "ArgMin", static=("dimension",), widen=True)
def arg_extreme(xp: Namespace, x: Array, dimension: Array, *, op: str) -> Array:
    """NaN never wins, though it does in NumPy and JAX."""
    axis = _axis(x, dimension)
    require(x.shape[axis], f"axis {axis} of shape {x.shape} is empty.")
    if x.dtype.kind == "f":
        x = xp.fmax(x, -math.inf) if op == "ArgMax" else xp.fmin(x, math.inf)
    return x.argmax(axis) if op == "ArgMax" else x.argmin(axis)


# NumPy's ufunc, the function of `lax`, and the result over no elements.
_SCANS = {
    "Cumprod": (np.multiply, "cumprod", 1),
    "Cumsum": (np.add, "cumsum", 0),
    "CumulativeLogsumexp": (np.logaddexp, "cumlogsumexp", -math.inf),
}


@kernel(*_SCANS, static=("axis",), widen=True)
def scan(xp: Namespace, x: Array, axis: Array, *, op: str, exclusive: bool, reverse: bool) -> Array:
    ufunc, name, neutral = _SCANS[op]
    axis = _axis(x, axis)
    x = xp.flip(x, axis) if reverse else x
    if exclusive:
        before = (slice(None),) * axis
        x = xp.concatenate([xp.full_like(x[*before, :1], neutral), x[*before, :-1]], axis)
    x = ufunc.accumulate(x, axis, x.dtype) if xp is np else getattr(lax, name)(x, axis)
    return xp.flip(x, axis) if reverse else x
