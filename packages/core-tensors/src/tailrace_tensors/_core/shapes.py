"""What is known of a tensor before it is computed, for functions that must also build graphs."""

from __future__ import annotations

import operator
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.tensors import convert_to_tensor


def dimensions(x: Any) -> list[Any]:
    """The size of each axis: an int where it is known, and an int32 scalar tensor elsewhere."""
    x = convert_to_tensor(x)
    sizes = x.shape.as_list()
    if None not in sizes:
        return sizes
    actual = ops.Shape(x)
    return [actual[axis] if size is None else size for axis, size in enumerate(sizes)]


def static_value(x: Any) -> Any:
    """The value as an array that must not be changed, or None if only running a graph tells it."""
    return convert_to_tensor(x)._static_value()


def positive_axis(axis: Any, rank: int, name: str = "axis") -> int:
    """An axis that may count from the end, as one that counts from the start."""
    if not -rank <= axis < rank:
        raise ValueError(f"{name} must be in [{-rank}, {rank}), but is {axis}.")
    return int(axis) % rank


def size_of(x: Any) -> Any:
    """A scalar as `dimensions` gives a size: an int if it is known, or else an int32 tensor."""
    value = x if type(x) is int else static_value(x)
    return as_type(x, dtypes.int32) if value is None else operator.index(value)


def larger(a: Any, b: Any) -> Any:
    """The greater of two sizes, as an int if both are."""
    return max(a, b) if type(a) is type(b) is int else ops.Maximum(a, b)
