"""Conversions that several namespaces apply to their arguments."""

from __future__ import annotations

from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._values.tensors import (
    CompositeArgument,
    Tensor,
    TensorLike,
    convert_to_tensor,
)


def alike(*values: Any) -> list[Tensor]:
    """Tensors, where each plain value takes the dtype of the first tensor, as an op's inputs do."""
    leader = convert_to_tensor(next((x for x in values if isinstance(x, TensorLike)), values[0]))
    return [
        convert_to_tensor(x, None if isinstance(x, TensorLike) else leader.dtype) for x in values
    ]


def operand(x: Any, hint: Any = None) -> Any:
    """`x` as a tensor. A composite stays as it is, for the ops' own overloads to handle."""
    try:
        return convert_to_tensor(x, dtype_hint=hint)
    except CompositeArgument:
        return x


def as_type(x: Any, dtype: Any) -> Any:
    """`x` in `dtype`. Python's numbers go there directly, and so keep their precision."""
    dtype = dtypes.as_dtype(dtype)
    x = operand(x, None if hasattr(x, "dtype") else dtype)
    return x if x.dtype is dtype else ops.Cast(x, DstT=dtype)


def integers(x: Any) -> Tensor:
    """A shape, axes or indices as a tensor. An empty list, which has no type, becomes int32.

    So does a list with float tensors in it, as in TensorFlow's eager ops, on which Keras relies.
    """
    tensor = convert_to_tensor(x)
    if not tensor.dtype.is_floating or isinstance(x, TensorLike):
        return tensor
    if tensor.dtype is dtypes.float32 and 0 in tensor.shape:
        return convert_to_tensor(x, dtypes.int32)
    has_tensors = isinstance(x, list | tuple) and any(isinstance(size, Tensor) for size in x)
    return as_type(tensor, dtypes.int32) if has_tensors else tensor
