"""Random ops whose values follow from their arguments alone. A seed is two integers."""

from __future__ import annotations

from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._operands import integers
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.random._operands import (
    algorithm_number,
    keyed_uniform,
    scaled,
    with_rate,
)

__all__ = [
    "fold_in", "split", "stateless_binomial", "stateless_categorical", "stateless_gamma",
    "stateless_normal", "stateless_parameterized_truncated_normal", "stateless_poisson",
    "stateless_truncated_normal", "stateless_uniform",
]  # fmt: skip


def keyed(seed: Any, alg: Any) -> tuple[Tensor, Tensor, int]:
    """The key, the counter and the algorithm that the stateless ops take."""
    key, counter = ops.StatelessRandomGetKeyCounter(seed)
    return key, counter, algorithm_number("auto_select" if alg is None else alg)


def stateless_uniform(
    shape: Any,
    seed: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """Values spread evenly over [minval, maxval). With both None, integers take any value."""
    return keyed_uniform(integers(shape), keyed(seed, alg), minval, maxval, dtype)


def stateless_normal(
    shape: Any,
    seed: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """Normally distributed values."""
    standard = ops.StatelessRandomNormalV2(integers(shape), *keyed(seed, alg), dtype=dtype)
    return scaled(standard, mean, stddev)


def stateless_truncated_normal(
    shape: Any,
    seed: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """Normally distributed values, without those over two deviations from the mean."""
    standard = ops.StatelessTruncatedNormalV2(integers(shape), *keyed(seed, alg), dtype=dtype)
    return scaled(standard, mean, stddev)


def stateless_parameterized_truncated_normal(
    shape: Any,
    seed: Any,
    means: Any = 0.0,
    stddevs: Any = 1.0,
    minvals: Any = -2.0,
    maxvals: Any = 2.0,
    name: str | None = None,
) -> Tensor:
    """Normally distributed values, without those outside [minvals, maxvals]."""
    settings = (means, stddevs, minvals, maxvals)
    return ops.StatelessParameterizedTruncatedNormal(integers(shape), seed, *settings)


def stateless_gamma(
    shape: Any,
    seed: Any,
    alpha: Any,
    beta: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """Gamma values of concentration `alpha` and rate `beta`, whose shapes end `shape`."""
    alpha, beta = (convert_to_tensor(x, dtype) for x in (alpha, 1 if beta is None else beta))
    alpha = ops.AddV2(alpha, ops.ZerosLike(beta))
    standard = ops.StatelessRandomGammaV3(integers(shape), *keyed(seed, None), alpha)
    return with_rate(standard, beta)


def stateless_poisson(
    shape: Any, seed: Any, lam: Any, dtype: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """Poisson counts for the rates `lam`, whose shape ends `shape`."""
    return ops.StatelessRandomPoisson(integers(shape), seed, lam, dtype=dtype)


def stateless_binomial(
    shape: Any,
    seed: Any,
    counts: Any,
    probs: Any,
    output_dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """How many of `counts` trials succeed, each with the chance `probs`."""
    probs = convert_to_tensor(probs, dtype_hint=dtypes.float32)
    return ops.StatelessRandomBinomial(integers(shape), seed, counts, probs, dtype=output_dtype)


def stateless_categorical(
    logits: Any, num_samples: Any, seed: Any, dtype: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """`num_samples` class indices for each row of unnormalized log-probabilities."""
    return ops.StatelessMultinomial(logits, num_samples, seed, output_dtype=dtype)


def split(seed: Any, num: Any = 2, alg: Any = "auto_select") -> Tensor:
    """`num` independent seeds, as rows."""
    seed = convert_to_tensor(seed)
    return stateless_uniform([num, 2], seed, None, None, seed.dtype, alg=alg)


def fold_in(seed: Any, data: Any, alg: Any = "auto_select") -> Tensor:
    """A new seed, made from `seed` and the integer `data`."""
    data = convert_to_tensor(data)
    return ops.Pack([stateless_uniform([], seed, None, None, data.dtype, alg=alg), data])
