"""Applying a Python function to each element of a tensor, with the loop in C."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tailrace_tensors._runtime import Array, require


def each(function: Callable[[Any], Any], x: Array, dtype: Any = object) -> Array:
    """`function` of every element of `x`, which it gets as plain Python values."""
    results = map(function, x.ravel().tolist())
    if dtype is np.uint64:  # `fromiter` is slow with integers past 63 bits.
        return np.array(list(results), dtype).reshape(x.shape)
    return np.fromiter(results, dtype, x.size).reshape(x.shape)


def scalar(x: Array, name: str) -> Any:
    """The Python value of an input that has to be a scalar."""
    require_rank(x, 0, name)
    return x.item()


def require_rank(x: Array, rank: int, name: str) -> None:
    if x.ndim != rank:
        require(False, f"{name} must have rank {rank}, but has shape {list(x.shape)}.")


def raw(attribute: str) -> bytes:
    """The bytes of a string attribute, which need not be UTF-8."""
    return attribute.encode(errors="surrogateescape")
