"""Erf and Erfc, which every GELU reaches.

On NumPy, float32 is computed from polynomials that are fitted to the standard library's functions
on first use. That is quicker than SciPy's loop, and saves importing it.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np

from tailrace_tensors._runtime import Array, Namespace, kernel, special

_BLOCK = 1 << 15  # Elements that stay in the cache through a polynomial's many passes.
_ERF_IS_ONE = 5.0  # Here and below, as far as float32 can tell.
_ERFC_IS_ZERO = 10.5


@functools.cache
def _erf_coefficients() -> Array:
    """P in erf(x) = tanh(x P(x²)), weighted for the relative error of the result."""
    x = np.linspace(1e-3, 4, 200)
    erf = np.vectorize(math.erf)(x)
    return np.polyfit(x * x, np.arctanh(erf) / x, 6, w=(1 - erf * erf) * x / erf).astype("f4")


@functools.cache
def _erfc_coefficients() -> Array:
    """P in erfc(x) = exp(-x²) P(t) for x ≥ 0, where t = x / (x + 2)."""
    t = np.linspace(0, _ERFC_IS_ZERO / (_ERFC_IS_ZERO + 2), 200)
    x = 2 * t / (1 - t)
    scaled = np.vectorize(math.erfc)(x) * np.exp(x * x)
    return np.append(np.polyfit(t, scaled, 9, w=1 / scaled)[:-1], 1).astype("f4")


def _polynomial(coefficients: Array, x: Array) -> Array:
    total = x * coefficients[0]
    for coefficient in coefficients[1:-1]:
        total += coefficient
        total *= x
    total += coefficients[-1]
    return total


def _erf(x: Array) -> Array:
    x = x.clip(-_ERF_IS_ONE, _ERF_IS_ONE)
    return np.tanh(x * _polynomial(_erf_coefficients(), x * x))


def _erfc(x: Array) -> Array:
    size = np.minimum(abs(x), _ERFC_IS_ZERO)
    tail = np.exp(-size * size) * _polynomial(_erfc_coefficients(), size / (size + 2))
    return abs((x < 0) * np.float32(2) - tail)


def _by_block(function: Callable[[Array], Array], x: Array) -> Array:
    flat, result = x.ravel(), np.empty(x.size, x.dtype)
    for start in range(0, x.size, _BLOCK):
        result[start : start + _BLOCK] = function(flat[start : start + _BLOCK])
    return result.reshape(x.shape)


@kernel("Erf", "Erfc", widen=True)
def error_function(xp: Namespace, x: Array, *, op: str) -> Array:
    if xp is np and x.dtype == np.float32:
        return _by_block(_erf if op == "Erf" else _erfc, x)
    return getattr(special(xp), op.lower())(x)
