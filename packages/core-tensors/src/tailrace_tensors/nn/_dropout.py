"""Dropout: zero a random share of the elements, and scale up the rest to keep the mean."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Callable
from typing import Any

from tailrace_tensors import _ops as ops
from tailrace_tensors import random
from tailrace_tensors._core.shapes import dimension, shaped
from tailrace_tensors._values.composites import map_values
from tailrace_tensors._values.tensors import Tensor, TensorLike, convert_to_tensor

__all__ = ["dropout"]


def general_dropout(
    x: Any,
    rate: Any,
    uniform_sampler: Callable[..., Tensor],
    noise_shape: Any = None,
    name: str | None = None,
) -> Tensor:
    """`dropout`, with its random numbers from `uniform_sampler(shape=..., dtype=...)`."""
    is_number = isinstance(rate, numbers.Real)
    if not (0 <= rate < 1 if is_number else isinstance(rate, TensorLike)):
        raise ValueError(f"rate must be a scalar tensor or a number in [0, 1), but is {rate!r}.")

    def drop(x: Tensor) -> Tensor:
        if not x.dtype.is_floating:
            raise ValueError(f"Dropout needs a floating-point tensor, but got {x.dtype.name}.")
        if is_number and rate == 0:
            return x
        threshold = convert_to_tensor(rate, x.dtype)
        threshold.shape.assert_is_compatible_with([])
        shape = ops.Shape(x) if noise_shape is None else noise_shape
        if not isinstance(shape, TensorLike) and any(n is None for n in shape):
            x.shape.assert_has_rank(len(shape))
            shape = [dimension(x, axis) if n is None else n for axis, n in enumerate(shape)]
        scaled = x * (1 / (1 - rate)) if is_number else x / (1 - threshold)
        kept = ops.SelectV2(uniform_sampler(shape=shape, dtype=x.dtype) >= threshold, scaled, 0)
        return shaped(kept, x.shape)

    return map_values(drop, x)


def dropout(
    x: Any, rate: Any, noise_shape: Any = None, seed: int | None = None, name: str | None = None
) -> Tensor:
    """Zero each element with probability `rate`. The choices have `noise_shape`, and broadcast."""
    return general_dropout(x, rate, functools.partial(random.uniform, seed=seed), noise_shape)


def stateless_dropout(
    x: Any,
    rate: Any,
    seed: Any,
    rng_alg: Any = None,
    noise_shape: Any = None,
    name: str | None = None,
) -> Tensor:
    """`dropout` that makes the same choices for the same pair of integers, `seed`."""
    algorithm = "auto_select" if rng_alg is None else rng_alg
    sampler = functools.partial(random.stateless_uniform, seed=seed, alg=algorithm)
    return general_dropout(x, rate, sampler, noise_shape)
