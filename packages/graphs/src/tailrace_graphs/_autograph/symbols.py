"""Stand-ins for the variables that have no value yet, and the checks on those that blocks set."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import tailrace_tensors as tf
from tailrace_graphs._control.leaves import as_leaf
from tailrace_tensors import nest
from tailrace_tensors.extend import context


class Undefined:
    """The value of a variable before it is assigned."""

    def __init__(self, name: str) -> None:
        self.name = name


class NoReturnValue:
    """The result of a function that has not returned yet."""


class State(NamedTuple):
    """The variables that a branch or a loop assigns, and that are used afterwards."""

    get: Callable[[], Sequence[Any]]
    set: Callable[[Sequence[Any]], None]
    names: Sequence[str]


def load(value: Any) -> Any:
    """Read a variable."""
    if type(value) is Undefined:
        raise UnboundLocalError(f"{value.name!r} is used before it is assigned.")
    return value


def load_part(read: Callable[[], Any], name: str) -> Any:
    """Read an attribute or an item that need not exist."""
    try:
        return read()
    except (LookupError, AttributeError, NameError):
        return Undefined(name)


def returned(value: Any, did_return: Any) -> Any:
    """A function's result."""
    return None if type(value) is NoReturnValue else value


def is_missing(value: Any) -> bool:
    """Whether a variable holds nothing that a branch or a loop could carry."""
    return value is None or isinstance(value, (Undefined, NoReturnValue))


def is_staged(value: Any) -> bool:
    """Whether control flow on this value becomes part of a graph."""
    return isinstance(value, (tf.Tensor, tf.Variable)) and context.graph is not None


def condition(value: Any, where: str) -> tf.Tensor:
    """A tensor as a boolean scalar."""
    tensor = tf.convert_to_tensor(value)
    if not tensor.dtype.is_bool or any(size not in (1, None) for size in tensor.shape._dims or ()):
        raise ValueError(
            f"The condition of {where} must be a tf.bool scalar, but is {tensor!r}. Compare it "
            "with something, reduce it with tf.reduce_all, or test it with `is not None`."
        )
    return tensor if tensor.shape.rank == 0 else tf.reshape(tensor, [])


def label(name: str) -> str:
    """How messages call a variable."""
    return "the return value" if name.startswith("retval_") else repr(name)


def as_tensors(name: str, value: Any) -> Any:
    """A variable's value, with tensors for its leaves."""
    try:
        return nest.map_structure(as_leaf, value)
    except (TypeError, ValueError):
        raise TypeError(
            f"{label(name)} is set by control flow on tensors, so it must convert to tensors, but "
            f"is {value!r:.60}."
        ) from None


def require_alike(name: str, first: Any, second: Any, places: tuple[str, str]) -> None:
    """Raise TypeError unless two values of a variable agree in structure and dtypes."""
    try:
        nest.assert_same_structure(first, second, expand_composites=False)
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"{label(name)} must have the same nested structure {' and '.join(places)}. {error}"
        ) from None
    for x, y in zip(nest.flatten(first), nest.flatten(second)):
        if hasattr(x, "dtype") and hasattr(y, "dtype") and x.dtype != y.dtype:
            raise TypeError(
                f"{label(name)} has dtype {x.dtype.name} {places[0]}, but dtype {y.dtype.name} "
                f"{places[1]}."
            )
