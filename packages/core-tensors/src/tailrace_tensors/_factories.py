"""Makers of the API functions that only run one op, with signatures that editors can see."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from tailrace_tensors import _ops as ops
from tailrace_tensors._values.tensors import Tensor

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
