"""Tracing the functions that datasets take, once each, from flat tensors to flat tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from tailrace_data._api import elements
from tailrace_graphs.extend import convert, trace
from tailrace_tensors import Tensor, extend, name_scope, nest


class Traced(NamedTuple):
    """A flat function, and the spec of the element that it gives."""

    function: Any
    gives: Any


def with_autograph(function: Any) -> Any:
    """A user's function, whose `if` and `for` work on tensors."""
    if not callable(function):
        raise TypeError(f"A function is needed, but got {function!r:.60}.")
    return convert(function, True, None)


def traced(function: Any, takes: Any, gives: Any = None, by_rows: bool = False) -> Traced:
    """Trace a function of elements. One that is a plain tuple is passed as several arguments.

    `gives` is what the results are encoded as, in place of their own spec.
    """

    def body(*inputs: Tensor) -> list[Tensor]:
        nonlocal gives
        element = elements.from_flat(takes, inputs)
        result = with_autograph(function)(*element if type(element) is tuple else (element,))
        try:
            result, own = elements.normalized(tuple(result) if type(result) is list else result)
        except (TypeError, ValueError) as error:
            raise TypeError(
                f"A dataset's function must return tensors, in tuples and dicts, but returned "
                f"{result!r:.100}. {error}"
            ) from error
        gives = own if gives is None else gives
        return elements.to_flat(gives, result, by_rows)

    like = [(spec.dtype, extend.Partial(spec.shape._dims)) for spec in elements.flat_specs(takes)]
    with name_scope(""):
        flat = trace(f"Dataset_{getattr(function, '__name__', 'function').strip('<>')}", body, like)
    return Traced(flat, gives)


def with_state(function: Callable[..., Any], state: Any, element: Any, scans: bool) -> Traced:
    """Trace `function(state, element)` until the state's spec covers the one that it returns."""
    while True:
        result = traced(function, (state, element))
        if scans and not (isinstance(result.gives, tuple) and len(result.gives) == 2):
            raise TypeError(f"scan_func must return a state and an element, not {result.gives}.")
        after = result.gives[0] if scans else result.gives
        if len(leaves := nest.flatten(after)) == len(nest.flatten(state)):
            after = nest.pack_sequence_as(state, leaves)  # As in TensorFlow, only the leaves count.
        wider = elements.covering([state, after], "The state before and after a step")
        if nest.flatten(wider) == nest.flatten(state):
            return result._replace(gives=(state, result.gives[1]) if scans else state)
        state = wider
