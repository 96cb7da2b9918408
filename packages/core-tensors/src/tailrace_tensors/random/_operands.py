"""What the stateful ops, the stateless ops and generators have in common."""

from __future__ import annotations

import enum
from typing import Any

import numpy as np

from tailrace_formats import DType, dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor


class Algorithm(enum.Enum):
    """A generator of bits. As in TensorFlow without XLA, only Philox runs."""

    PHILOX = 1
    THREEFRY = 2
    AUTO_SELECT = 3


def algorithm_number(alg: Any) -> int:
    """The number for an Algorithm, its name or its number."""
    if not isinstance(alg, str):
        return Algorithm(alg if isinstance(alg, Algorithm) else int(alg)).value
    spelling = alg.strip().upper().replace("-", "").replace("_", "")
    for known in Algorithm:
        if known.name.replace("_", "") == spelling:
            return known.value
    raise ValueError(f"`alg` must be 'philox', 'threefry' or 'auto_select', but is {alg!r}.")


def scaled(standard: Tensor, mean: Any, stddev: Any) -> Tensor:
    """Values of mean 0 and deviation 1, moved to `mean` and `stddev`."""
    mean, stddev = (convert_to_tensor(x, standard.dtype) for x in (mean, stddev))
    return ops.AddV2(ops.Mul(standard, stddev), mean)


def stretched(unit: Tensor, minval: Any, maxval: Any) -> Tensor:
    """Values in [0, 1), moved to [minval, maxval)."""
    maxval = 1 if maxval is None else maxval
    if type(minval) is type(maxval) is int and (minval, maxval) == (0, 1):
        return unit
    low, high = (convert_to_tensor(x, unit.dtype) for x in (minval, maxval))
    return scaled(unit, low, ops.Sub(high, low))


def integer_bounds(minval: Any, maxval: Any, dtype: DType) -> tuple[Tensor, Tensor]:
    if minval is None or maxval is None:
        raise ValueError(f"Random integers need both bounds, but got {minval} and {maxval}.")
    return convert_to_tensor(minval, dtype), convert_to_tensor(maxval, dtype)


def keyed_uniform(shape: Tensor, source: Any, minval: Any, maxval: Any, dtype: Any) -> Tensor:
    """Uniform values from a key, a counter and an algorithm. Integers may go without bounds."""
    dtype = dtypes.as_dtype(dtype)
    if not dtype.is_integer:
        return stretched(ops.StatelessRandomUniformV2(shape, *source, dtype=dtype), minval, maxval)
    if minval is None and maxval is None:
        return ops.StatelessRandomUniformFullIntV2(shape, *source, dtype=dtype)
    return ops.StatelessRandomUniformIntV2(shape, *source, *integer_bounds(minval, maxval, dtype))


def with_rate(standard: Tensor, beta: Tensor) -> Tensor:
    """Gamma values of rate 1, moved to the rate `beta` and kept above 0."""
    return ops.Maximum(ops.RealDiv(standard, beta), float(np.finfo(beta.dtype.np).tiny))
