"""Reading the inputs that hold shapes and axes, and making arrays in NumPy or JAX alike."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tailrace_base.errors import InvalidArgumentError, ResourceExhaustedError
from tailrace_tensors._runtime import Array, Namespace

# A broadcast view or an XLA program of any size is made at once, and would hang its first reader.
MAX_ELEMENTS = 2**36
_UFUNCS = {"min": "minimum", "max": "maximum"}


def ranked(x: Array, name: str, *ranks: int) -> Array:
    """`x`, which must have one of these ranks."""
    if x.ndim not in ranks:
        wanted = " or ".join(map(str, ranks))
        raise InvalidArgumentError(f"{name} must have rank {wanted}, but has shape {x.shape}.")
    return x


def scalar(x: Array, name: str) -> int:
    """A static input of one element."""
    if x.size != 1:
        raise InvalidArgumentError(f"{name} must be one number, but has shape {x.shape}.")
    return x.item()


def vector(x: Array, name: str) -> list[int]:
    """A static input of rank 1."""
    return ranked(x, name, 1).tolist()


def pairs(x: Array, count: int, name: str) -> list[list[int]]:
    """A static input with an amount before and after each of `count` axes."""
    if x.shape != (count, 2) or (x < 0).any():
        raise InvalidArgumentError(
            f"{name} must be {count} pairs of numbers that are not negative, but is {x.tolist()}."
        )
    return x.tolist()


def axis_of(axis: int, rank: int, name: str = "axis") -> int:
    """An axis counted from the front."""
    if not -rank <= axis < rank:
        raise InvalidArgumentError(f"{name} must be in [{-rank}, {rank}), but is {axis}.")
    return axis % rank


def allocatable(shape: Sequence[int]) -> tuple[int, ...]:
    """The shape of a result, which must be one that a machine can hold."""
    size = math.prod(shape)
    if min(shape, default=0) < 0 or size >= 2**63:
        raise InvalidArgumentError(f"{list(shape)} is not a shape: a size is negative or too big.")
    if size > MAX_ELEMENTS:
        raise ResourceExhaustedError(f"shape {list(shape)} has over {MAX_ELEMENTS} elements.")
    return tuple(shape)


def sizes(x: Array, name: str = "shape") -> tuple[int, ...]:
    """A static input that gives the shape of a result."""
    return allocatable(vector(x, name))


def zero(dtype: np.dtype[Any]) -> Array:
    """The scalar that fills gaps: 0, False or the empty string."""
    return np.array(b"" if dtype.hasobject else 0, dtype)


def zeros(xp: Namespace, shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    """An array of `zero`."""
    return filled(xp, shape, zero(dtype))


def filled(xp: Namespace, shape: Sequence[int], value: Array) -> Array:
    """An array of one scalar. In NumPy a large one takes no memory, and a small one less time."""
    if xp is np and math.prod(shape) <= 2**15:
        (array := np.empty(shape, value.dtype))[...] = value
        return array
    return xp.broadcast_to(value, shape)


def updated(xp: Namespace, x: Array, index: Any, values: Array, how: str = "set") -> Array:
    """A copy of `x` with `values` at `index`. `how` names a method of JAX's `x.at[index]`."""
    if xp is not np:
        return getattr(x.at[index], "max" if how == "add" and x.dtype == bool else how)(values)
    x = x.copy()
    if how == "set":
        x[index] = values
    else:
        getattr(np, _UFUNCS.get(how, how)).at(x, index, values)
    return x
