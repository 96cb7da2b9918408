"""Checks of arguments, which fail at once if they can, and otherwise when the graph runs."""

from __future__ import annotations

from typing import Any

from tailrace_base import errors
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import static_value
from tailrace_tensors._values.tensors import TensorLike


def ensure(condition: Any, message: str) -> None:
    """Raise InvalidArgumentError unless every element is true."""
    if condition is True:
        return
    if (known := static_value(condition)) is None:
        ops.Assert(ops.All(ops.Reshape(condition, [-1]), 0), [message])
    elif not known.all():
        raise errors.InvalidArgumentError(message)


def require(condition: Any, message: str) -> None:
    """`ensure`, except that a test of Python's numbers raises ValueError."""
    if isinstance(condition, TensorLike):
        ensure(condition, message)
    elif not condition:
        raise ValueError(message)
