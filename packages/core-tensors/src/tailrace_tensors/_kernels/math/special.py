"""Special functions, from SciPy or from JAX, with TensorFlow's answers outside their domains."""

from __future__ import annotations

import math

import numpy as np

from tailrace_tensors._kernels.math.tables import register
from tailrace_tensors._runtime import Array, Namespace, lax, require, special, xla_kernel


def _is_pole(xp: Namespace, x: Array) -> Array:
    return (x <= 0) & (x == xp.floor(x))


def _digamma(xp: Namespace, x: Array) -> Array:
    return xp.where(_is_pole(xp, x), math.nan, special(xp).digamma(x))


def _expint(xp: Namespace, x: Array) -> Array:
    """Ei, by its power series and then its asymptotic one. JAX's own is slow to compile and run."""
    x, k = x.astype(np.float64), np.arange(1.0, 121)
    factorials = k.cumprod()
    near = np.euler_gamma + xp.log(x) + x * xp.polyval(1 / (k * factorials)[::-1], x)
    far = xp.exp(x - xp.log(x)) * (1 + xp.polyval(factorials[:38][::-1], 1 / x) / x)
    return xp.where(x < 40, near, far)


def _zeta(xp: Namespace, x: Array, q: Array) -> Array:
    """The terms below zero are summed by reflection: JAX is wrong there, and SciPy slow."""
    zeta, fraction = special(xp).zeta, q % 1
    below = (1 - 2 * (x % 2)) * (zeta(x, 1 - fraction) - zeta(x, 1 + abs(q)))
    value = zeta(x, xp.where(q > 0, q, fraction)) + xp.where(q > 0, 0, below)
    value = xp.where(_is_pole(xp, q), xp.where(x % 2 == 0, math.inf, math.nan), value)
    value = xp.where((x < 1) | ((q < 0) & (x % 1 != 0)), math.nan, value)
    return xp.where(x == 1, math.inf, value)


def _polygamma(xp: Namespace, n: Array, x: Array) -> Array:
    higher = (2 * (n % 2) - 1) * xp.exp(special(xp).gammaln(n + 1)) * _zeta(xp, n + 1, x)
    return xp.where(n == 0, _digamma(xp, x), xp.where(n == xp.floor(n), higher, math.nan))


def _lower_gamma(xp: Namespace, a: Array, x: Array, value: Array) -> Array:
    return xp.where(x == 0, 0, xp.where(a > 0, value, math.nan))


def _beta(xp: Namespace, a: Array, b: Array, x: Array) -> Array:
    require(
        len({a.shape, b.shape, x.shape} - {()}) <= 1,
        f"a, b and x must be scalars or have one shape, but have {a.shape}, {b.shape}, {x.shape}.",
    )
    value = special(xp).betainc(*[v.astype(np.float64) for v in (a, b, x)])
    return xp.where((a > 0) & (b > 0), value, math.nan)


register(
    {
        "Betainc": _beta,
        "Dawsn": lambda xp, x: special(xp).dawsn(x),
        "Digamma": _digamma,
        "Erfinv": lambda xp, x: special(xp).erfinv(x),
        "Expint": _expint,
        "FresnelCos": lambda xp, x: special(xp).fresnel(x)[1],
        "FresnelSin": lambda xp, x: special(xp).fresnel(x)[0],
        "Igamma": lambda xp, a, x: _lower_gamma(xp, a, x, special(xp).gammainc(a, x)),
        "Igammac": lambda xp, a, x: xp.where(a > 0, special(xp).gammaincc(a, x), math.nan),
        "Lgamma": lambda xp, x: xp.where(xp.isinf(x), math.inf, special(xp).gammaln(x)),
        "Ndtri": lambda xp, x: special(xp).ndtri(x),
        "Polygamma": _polygamma,
        "Spence": lambda xp, x: special(xp).spence(x),
        "Zeta": _zeta,
    },
    widen=True,
)


@xla_kernel("IgammaGradA")
def igamma_grad(xp: Namespace, a: Array, x: Array) -> Array:
    slope = lax.igamma_grad_a(*xp.broadcast_arrays(a, xp.where(x == math.inf, 0, x)))
    return _lower_gamma(xp, a, x, slope)
