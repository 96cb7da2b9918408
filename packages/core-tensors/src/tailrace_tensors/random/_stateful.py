"""Random ops that give new values on each call. `seed` and `set_seed` make them repeatable."""

from __future__ import annotations

from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._operands import integers
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.random._operands import (
    integer_bounds,
    scaled,
    stretched,
    with_rate,
)
from tailrace_tensors.random._seeds import seed_attributes

__all__ = ["categorical", "gamma", "normal", "poisson", "shuffle", "truncated_normal", "uniform"]


def uniform(
    shape: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Values spread evenly over [minval, maxval). For floats, `maxval` is 1 by default."""
    shape, dtype = integers(shape), dtypes.as_dtype(dtype)
    if dtype.is_integer:
        bounds = integer_bounds(minval, maxval, dtype)
        return ops.RandomUniformInt(shape, *bounds, **seed_attributes(seed))
    return stretched(ops.RandomUniform(shape, dtype=dtype, **seed_attributes(seed)), minval, maxval)


def normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Normally distributed values."""
    standard = ops.RandomStandardNormal(integers(shape), dtype=dtype, **seed_attributes(seed))
    return scaled(standard, mean, stddev)


def truncated_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Normally distributed values, without those over two deviations from the mean."""
    standard = ops.TruncatedNormal(integers(shape), dtype=dtype, **seed_attributes(seed))
    return scaled(standard, mean, stddev)


def gamma(
    shape: Any,
    alpha: Any,
    beta: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`shape` gamma values for each pair of a concentration, `alpha`, and a rate, `beta`."""
    alpha, beta = (convert_to_tensor(x, dtype) for x in (alpha, 1 if beta is None else beta))
    alpha = ops.AddV2(alpha, ops.ZerosLike(beta))
    return with_rate(ops.RandomGamma(integers(shape), alpha, **seed_attributes(seed)), beta)


def poisson(
    shape: Any,
    lam: Any,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`shape` Poisson counts for each rate in `lam`."""
    return ops.RandomPoissonV2(integers(shape), lam, dtype=dtype, **seed_attributes(seed))


def categorical(
    logits: Any,
    num_samples: Any,
    dtype: Any = None,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`num_samples` class indices for each row of unnormalized log-probabilities."""
    return ops.Multinomial(logits, num_samples, output_dtype=dtype, **seed_attributes(seed))


def shuffle(value: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    """The rows in a random order."""
    return ops.RandomShuffle(value, **seed_attributes(seed))
