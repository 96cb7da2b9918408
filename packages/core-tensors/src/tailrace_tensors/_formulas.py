"""Small steps that the formulas of `math`, `linalg`, `signal` and the operators share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import ensure
from tailrace_tensors._core.shapes import axis_count, size_of
from tailrace_tensors._values.tensors import convert_to_tensor


def real_part(x: Any) -> Any:
    return ops.Real(x, Tout=x.dtype.real_dtype) if x.dtype.is_complex else x


def conjugate(x: Any) -> Any:
    return ops.Conj(x) if x.dtype.is_complex else x


def to_complex(real: Any, imaginary: Any) -> Any:
    wide = real.dtype is dtypes.float64
    return ops.Complex(real, imaginary, Tout=dtypes.complex128 if wide else dtypes.complex64)


def along_last_axis(function: Callable[[Any], Any], x: Any, axis: Any) -> Any:
    """Apply `function`, which works on the last axis, to another. It may return a named tuple."""
    axis = -1 if axis is None else size_of(axis)
    if type(axis) is int and axis == -1:
        return function(x)
    x = convert_to_tensor(x)
    rank = axis_count(x)
    ensure((-rank <= axis) & (axis < rank), f"The shape {x.shape} has no axis {axis}.")
    if type(axis) is type(rank) is int:
        if axis == rank - 1:
            return function(x)
        order: Any = list(range(rank))
        order[axis], order[-1] = order[-1], order[axis]
    else:
        axes, axis = ops.Range(0, rank, 1), axis % rank
        order = ops.SelectV2(ops.Equal(axes, rank - 1), axis, axes)
        order = ops.SelectV2(ops.Equal(axes, axis), rank - 1, order)
    result = function(ops.Transpose(x, order))
    if isinstance(result, tuple):
        return type(result)(*(ops.Transpose(part, order) for part in result))
    return ops.Transpose(result, order)


def logical_xor(x: Any, y: Any) -> Any:
    return ops.LogicalAnd(ops.LogicalOr(x, y), ops.LogicalNot(ops.LogicalAnd(x, y)))
