"""Small steps that the formulas of `math`, `linalg`, `signal` and `random` share."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import static_value
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.tensors import CompositeArgument, Tensor, convert_to_tensor

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Unary(Protocol):
    def __call__(self, x: Any, name: str | None = None) -> Tensor: ...


class OfInput(Protocol):
    def __call__(self, input: Any, name: str | None = None) -> Tensor: ...


class Binary(Protocol):
    def __call__(self, x: Any, y: Any, name: str | None = None) -> Tensor: ...


def named(function: _Function, name: str, doc: str) -> _Function:
    """A factory's function, under its public name."""
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


def unary(op: str, doc: str) -> Unary:
    """The function `(x, name)` that runs an op."""

    def function(x: Any, name: str | None = None) -> Tensor:
        return getattr(ops, op)(x)

    return named(function, op.lower(), doc)


def of_input(op: str, doc: str) -> OfInput:
    """The function `(input, name)` that runs an op."""

    def function(input: Any, name: str | None = None) -> Tensor:
        return getattr(ops, op)(input)

    return named(function, op.lower(), doc)


def binary(op: str, doc: str) -> Binary:
    """The function `(x, y, name)` that runs an op."""

    def function(x: Any, y: Any, name: str | None = None) -> Tensor:
        return getattr(ops, op)(x, y)

    return named(function, op.lower(), doc)


def adopt(namespace: dict[str, Any]) -> None:
    """Name each factory-made function in a module's `__all__` after its variable."""
    for name in namespace["__all__"]:
        if getattr(function := namespace[name], "__module__", None) == __name__:
            function.__module__ = namespace["__name__"]
            function.__name__ = function.__qualname__ = name


def operand(x: Any, hint: Any = None) -> Any:
    """`x` as a tensor. A composite stays as it is, for the ops' own overloads to handle."""
    try:
        return convert_to_tensor(x, dtype_hint=hint)
    except CompositeArgument:
        return x


def cast(x: Any, dtype: Any) -> Any:
    """`x` in another dtype. A Python number goes there directly, and so keeps its precision."""
    x = operand(x, dtype if isinstance(x, (float, complex)) else None)
    return x if x.dtype == dtype else ops.Cast(x, DstT=dtype)


def size_of(x: Any) -> Any:
    """A scalar as `dimensions` gives a size: an int if it is known, or else an int32 tensor."""
    value = x if type(x) is int else static_value(x)
    return cast(x, dtypes.int32) if value is None else operator.index(value)


def larger(a: Any, b: Any) -> Any:
    """The greater of two sizes, as an int if both are."""
    return max(a, b) if type(a) is type(b) is int else ops.Maximum(a, b)


def shape_of(sizes: Any) -> Tensor:
    """A list of sizes as an integer tensor, even if it is empty."""
    sizes = sizes.as_list() if isinstance(sizes, TensorShape) else sizes
    return convert_to_tensor(sizes, dtype_hint=dtypes.int32)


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


def ensure(condition: Any, message: str) -> None:
    """Raise InvalidArgumentError, when the ops run, unless all of `condition` is true."""
    if condition is not True:
        ops.Assert(ops.All(ops.Reshape(condition, [-1]), 0), [message])
