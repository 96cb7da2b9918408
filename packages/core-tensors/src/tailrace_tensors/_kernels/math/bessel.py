"""Bessel functions of orders 0 and 1.

JAX has only I. For J, Y and K, what is left of SciPy's function without its logarithm near zero, or
without its wave far from zero, is smooth, so compiled code evaluates a Chebyshev series for that.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tailrace_tensors._runtime import Array, Namespace, jnp, kernel, lax, special

_FAR = 4.0


def _series(function: Callable[[Array], Array], t: Array) -> Array:
    """A function that is smooth on [0, 1], at traced points."""
    terms = np.polynomial.chebyshev.chebinterpolate(lambda u: function((u + 1) / 2), 24)
    u, zero = 2 * t - 1, jnp.zeros(t.shape, terms.dtype)

    def clenshaw(sums: tuple[Array, Array], term: Array) -> tuple[Any, None]:
        return (term + 2 * u * sums[0] - sums[1], sums[0]), None

    (first, second), _ = lax.scan(clenshaw, (zero, zero), terms[::-1])
    return first - u * second


def _traced(kind: str, order: int, x: Array) -> Array:
    """J, Y, or K times exp(x), for x ≥ 0."""
    scipy = special(np)

    def near(function: Callable[[Array], Array]) -> Array:
        return _series(lambda t: function(_FAR * t**0.5), (x / _FAR) ** 2)

    scaled = scipy.kve if kind == "k" else scipy.hankel1e
    far = _series(lambda t: scaled(order, _FAR / t) / t**0.5, _FAR / x) * (_FAR / x) ** 0.5
    first, second = (scipy.iv, scipy.kv) if kind == "k" else (scipy.jv, scipy.yv)
    value = near(lambda z: first(order, z) / z**order) * x**order
    if kind != "j":
        weight = 2 * order - 1 if kind == "k" else 2 / math.pi
        rest = near(lambda z: z**order * (second(order, z) - weight * np.log(z) * first(order, z)))
        value = weight * jnp.log(x) * value + rest / x**order
    if kind == "k":
        return jnp.where(x < _FAR, value * jnp.exp(x), far)
    wave = far * jnp.exp(1j * x)
    return jnp.where(x < _FAR, value, wave.real if kind == "j" else wave.imag)


@kernel(
    *[f"Bessel{name}" for name in ("I0", "I0e", "I1", "I1e", "J0", "J1")],
    *[f"Bessel{name}" for name in ("K0", "K0e", "K1", "K1e", "Y0", "Y1")],
    widen=True,
)
def bessel(xp: Namespace, x: Array, *, op: str) -> Array:
    name = op.removeprefix("Bessel").lower()
    if name == "y1" and x.dtype != np.float64:  # There TensorFlow's formula is undefined at 0.
        x = xp.where(x == 0, math.nan, x)
    kind, order, x = name[0], int(name[1]), x.astype(np.float64)
    if xp is np or kind == "i":
        value = getattr(special(xp), name)(x)
    else:
        value = _traced(kind, order, abs(x)) * xp.sign(x) ** order
        value = value * xp.exp(-x) if name in ("k0", "k1") else value
    if kind in "ky":
        return xp.where(x <= 0, math.inf if kind == "k" else -math.inf, value)
    return value
