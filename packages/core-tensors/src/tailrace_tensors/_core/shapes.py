"""What is known of a tensor before it is computed, for functions that must also build graphs."""

from __future__ import annotations

from typing import Any

import numpy as np

from tailrace_formats import DType, dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._values.tensors import Tensor, TensorLike, convert_to_tensor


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
    x = convert_to_tensor(x)
    return np.asarray(x._value) if type(x) is Tensor and x.dtype.is_numpy_compatible else None


def positive_axis(axis: Any, rank: int, name: str = "axis") -> int:
    """An axis that may count from the end, as one that counts from the start."""
    if not -rank <= axis < rank:
        raise ValueError(f"{name} must be in [{-rank}, {rank}), but is {axis}.")
    return int(axis) % rank


def integers(x: Any) -> Tensor:
    """A shape, axes or indices as a tensor. An empty list, which has no type, becomes int32."""
    tensor = convert_to_tensor(x)
    if tensor.dtype is dtypes.float32 and not isinstance(x, TensorLike) and 0 in tensor.shape:
        return convert_to_tensor(x, dtypes.int32)
    return tensor


def as_type(x: Any, dtype: DType) -> Tensor:
    """A tensor cast to `dtype`, or anything else converted straight to it."""
    if not isinstance(x, TensorLike):
        return convert_to_tensor(x, dtype)
    x = convert_to_tensor(x)
    return x if x.dtype is dtype else ops.Cast(x, DstT=dtype)
