"""Special functions. Those with parameters mostly have a gradient for their argument alone."""

from __future__ import annotations

import math
from typing import Any

from tailrace_gradients._rules.common import partials, slopes
from tailrace_tensors.extend import ops

_ROOT_PI = math.sqrt(math.pi)


def _filled(slope: Any, x: Any, hole: float, limit: float) -> Any:
    """A slope whose formula is 0 / 0 where x is `hole`."""
    return ops.SelectV2(ops.Equal(x, hole), limit, slope)


slopes(
    {
        "BesselI0": lambda x, y: ops.BesselI1(x),
        "BesselI0e": lambda x, y: ops.BesselI1e(x) - ops.Sign(x) * y,
        # The true slope at 0 is a half. TensorFlow says 1.
        "BesselI1": lambda x, y: _filled(ops.BesselI0(x) - y / x, x, 0, 1),
        "BesselI1e": lambda x, y: _filled(ops.BesselI0e(x) - y * (ops.Sign(x) + 1 / x), x, 0, 0.5),
        "BesselJ0": lambda x, y: -ops.BesselJ1(x),
        "BesselJ1": lambda x, y: _filled(ops.BesselJ0(x) - y / x, x, 0, 0.5),
        "BesselK0": lambda x, y: -ops.BesselK1(x),
        "BesselK0e": lambda x, y: y - ops.BesselK1e(x),
        "BesselK1": lambda x, y: -ops.BesselK0(x) - y / x,
        "BesselK1e": lambda x, y: y * (1 - 1 / x) - ops.BesselK0e(x),
        "BesselY0": lambda x, y: -ops.BesselY1(x),
        "BesselY1": lambda x, y: ops.BesselY0(x) - y / x,
        "Dawsn": lambda x, y: 1 - 2 * x * y,
        "Digamma": lambda x, y: ops.Polygamma(1, x),
        "Erf": lambda x, y: 2 / _ROOT_PI * ops.Exp(-x * x),
        "Erfc": lambda x, y: -2 / _ROOT_PI * ops.Exp(-x * x),
        "Erfinv": lambda x, y: _ROOT_PI / 2 * ops.Exp(y * y),
        "Expint": lambda x, y: ops.Exp(x) / x,
        "FresnelCos": lambda x, y: ops.Cos(math.pi / 2 * (x * x)),
        "FresnelSin": lambda x, y: ops.Sin(math.pi / 2 * (x * x)),
        "Lgamma": lambda x, y: ops.Digamma(x),
        "Ndtri": lambda x, y: math.sqrt(math.tau) * ops.Exp(y * y / 2),
        "Spence": lambda x, y: _filled(ops.Log(x) / (1 - x), x, 1, -1),
    }
)


def _gamma_density(a: Any, x: Any) -> Any:
    return ops.Exp((a - 1) * ops.Log(x) - x - ops.Lgamma(a))


def _beta_density(a: Any, b: Any, x: Any) -> Any:
    log_beta = ops.Lgamma(a) + ops.Lgamma(b) - ops.Lgamma(a + b)
    return ops.Exp(ops.Xlogy(a - 1, x) + ops.Xlog1py(b - 1, -x) - log_beta)


partials(
    {
        "Betainc": (None, None, lambda g, a, b, x: g * _beta_density(a, b, x)),
        "Igamma": (
            lambda g, a, x: g * ops.IgammaGradA(a, x),
            lambda g, a, x: g * _gamma_density(a, x),
        ),
        "Igammac": (
            lambda g, a, x: -g * ops.IgammaGradA(a, x),
            lambda g, a, x: -g * _gamma_density(a, x),
        ),
        "Polygamma": (None, lambda g, n, x: g * ops.Polygamma(n + 1, x)),
        "Zeta": (None, lambda g, x, q: g * (-x * ops.Zeta(x + 1, q))),
    }
)
