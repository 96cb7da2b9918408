"""Random draws. A reparameterised one moves with its parameters so as to keep its quantile."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tailrace_gradients._registry import gradient, not_differentiable
from tailrace_gradients._rules.common import unbroadcast
from tailrace_tensors.extend import ops

not_differentiable(
    "ParameterizedTruncatedNormal RandomShuffle StatelessRandomBinomial StatelessRandomPoisson"
)


@gradient("RandomGamma", "StatelessRandomGammaV2", "StatelessRandomGammaV3")
def gamma(g: Any, *inputs: Any, out: Any) -> Any:
    *others, alpha = inputs
    return *[None for _ in others], unbroadcast(g * ops.RandomGammaGrad(alpha, out), alpha)


@gradient("StatelessParameterizedTruncatedNormal")
def truncated_normal(
    g: Any, shape: Any, seed: Any, mean: Any, stddev: Any, low: Any, high: Any, *, out: Any
) -> Any:
    a, b, z = ((value - mean) / stddev for value in (low, high, out))
    below_a, below_b, below_z = (ops.Erfc(-math.sqrt(0.5) * value) for value in (a, b, z))
    limits = np.finfo(g.dtype.np)
    quantile = ops.ClipByValue(
        (below_z - below_a) / (below_b - below_a), limits.tiny, 1 - limits.eps
    )
    return (
        None,
        None,
        lambda: unbroadcast(g, mean),
        lambda: unbroadcast(g * z, stddev),
        lambda: unbroadcast(g * ops.Exp((z * z - a * a) / 2 + ops.Log1p(-quantile)), low),
        lambda: unbroadcast(g * ops.Exp((z * z - b * b) / 2 + ops.Log(quantile)), high),
    )
