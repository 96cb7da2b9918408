"""`tf.experimental.numpy.random`: NumPy's older functions, on TensorFlow's random ops."""

from __future__ import annotations

from typing import Any

from tailrace_tensors import random as _random
from tailrace_tensors.experimental.numpy._creation import sizes
from tailrace_tensors.experimental.numpy._promotion import asarray, result_type

__all__ = ["poisson", "rand", "randint", "randn", "random", "seed", "standard_normal", "uniform"]


def _shape(size: Any) -> Any:
    return sizes([] if size is None else size)


def seed(s: int) -> None:
    _random.set_seed(int(s))


def standard_normal(size: Any = None) -> Any:
    return _random.normal(_shape(size), dtype="float64")


def randn(*args: Any) -> Any:
    return standard_normal(args)


def uniform(low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    low, high = asarray(low, float), asarray(high, float)
    return _random.uniform(
        _shape((high - low).shape if size is None else size), low, high, "float64"
    )


def random(size: Any = None) -> Any:
    return uniform(size=size)


def rand(*size: Any) -> Any:
    return uniform(size=size)


def randint(low: int, high: int | None = None, size: Any = None, dtype: Any = int) -> Any:
    low, high = (0, low) if high is None else (low, high)
    return _random.uniform(_shape(size), low, high, result_type(dtype))


def poisson(lam: Any = 1.0, size: Any = None) -> Any:
    return _random.poisson(_shape(size), lam, "int64")
