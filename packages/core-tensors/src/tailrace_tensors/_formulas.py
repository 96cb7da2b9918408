"""Small steps that the formulas of `math`, `linalg`, `signal` and the operators share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import ensure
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
    if axis is None or (axis := int(axis)) == -1:
        return function(x)
    x = convert_to_tensor(x)
    order = list(range(x.ndim))
    ensure(-x.ndim <= axis < x.ndim, f"The axis must be in [{-x.ndim}, {x.ndim}), but is {axis}.")
    order[axis], order[-1] = order[-1], order[axis]
    result = function(ops.Transpose(x, order))
    if isinstance(result, tuple):
        return type(result)(*(ops.Transpose(part, order) for part in result))
    return ops.Transpose(result, order)


def logical_xor(x: Any, y: Any) -> Any:
    return ops.LogicalAnd(ops.LogicalOr(x, y), ops.LogicalNot(ops.LogicalAnd(x, y)))
