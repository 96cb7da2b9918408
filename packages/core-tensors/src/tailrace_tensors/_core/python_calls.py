"""Calls of Python functions: eagerly at once, and in a graph each time that their node runs."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tailrace_base import errors
from tailrace_formats import dtypes
from tailrace_tensors import nest
from tailrace_tensors._context import context
from tailrace_tensors._dispatch import add_node
from tailrace_tensors._runtime.callbacks import Callback
from tailrace_tensors._values.specs import CompositeTensor, TensorSpec, TypeSpec
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

# What an error within the function becomes. Any other is an UnknownError.
_ERRORS: dict[Any, type[errors.OpError]] = {
    (ValueError, TypeError): errors.InvalidArgumentError,
    StopIteration: errors.OutOfRangeError,
    MemoryError: errors.ResourceExhaustedError,
    NotImplementedError: errors.UnimplementedError,
}
_flat = functools.partial(nest.flatten, expand_composites=True)
_packed = functools.partial(nest.pack_sequence_as, expand_composites=True)


@contextlib.contextmanager
def as_op_errors() -> Iterator[None]:
    """A block of a user's Python code, whose errors become those that TensorFlow raises."""
    try:
        yield
    except errors.OpError:
        raise
    except Exception as error:
        kinds = (kind for causes, kind in _ERRORS.items() if isinstance(error, causes))
        raise next(kinds, errors.UnknownError)(f"{type(error).__name__}: {error}") from error


def _now_or_decorator(call: Callable[..., Any], func: Any, inp: Any, Tout: Any) -> Any:
    """`call(func, inp)`, or as much of it as the arguments allow."""
    if Tout is None:
        raise TypeError("Tout must give the dtype of each result.")
    if func is None:
        return lambda func: _now_or_decorator(call, func, inp, Tout)
    if not callable(func):
        raise ValueError(f"func must be callable, but is {func!r:.60}.")
    if inp is None:
        return functools.wraps(func)(lambda *args: call(func, args))
    return call(func, inp)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, (list, tuple)) else [] if value is None else [value]


def _tensor(x: Any, dtype: Any = None) -> Any:
    return x if isinstance(x, CompositeTensor) else convert_to_tensor(x, dtype)


def _specs(Tout: Any) -> list[Any]:
    return [t if isinstance(t, TypeSpec) else TensorSpec(None, t) for t in _listed(Tout)]


def _add_call(op: str, function: Callable[..., Any], inputs: list[Any], Tout: Any) -> Any:
    """A node's results, or the node if it has none. `function` takes and gives lists."""
    flat, specs = _flat(inputs), _specs(Tout)
    given = [getattr(x, "_type_spec", None) or TensorSpec(None, x.dtype) for x in inputs]

    def run(tensors: Sequence[Tensor]) -> list[Tensor]:
        with as_op_errors():
            return _flat(function(_packed(given, tensors)))

    types = {"Tin": tuple(x._dtype for x in flat), "Tout": tuple(y.dtype for y in _flat(specs))}
    node = add_node(op, flat, {"token": Callback(run), **types})
    results = _packed(specs, node.outputs)
    return node if not results else results if isinstance(Tout, (list, tuple)) else results[0]


def py_function(
    func: Any = None, inp: Any = None, Tout: Any = None, name: str | None = None
) -> Any:
    """Call a Python function on tensors, for results of the types `Tout`. It is a decorator too.

    The function runs eagerly even within a graph, and gradients pass through its ops.
    """

    def call(func: Any, inp: Any) -> Any:
        inputs, types = list(map(_tensor, inp)), [spec.dtype for spec in _specs(Tout)]

        def run(arguments: list[Any]) -> list[Any]:
            results = _listed(func(*arguments))
            pairs = zip(results, types, strict=True) if results and types else ()
            return [_tensor(*pair) for pair in pairs]

        if context.graph is not None:
            return _add_call("EagerPyFunc", run, inputs, Tout)
        with as_op_errors():
            results = run(inputs)
        return results if isinstance(Tout, (list, tuple)) else next(iter(results), None)

    return _now_or_decorator(call, func, inp, Tout)


def _of_array(value: Any) -> Tensor:
    """A result as NumPy types it, which makes 64 bits of Python's numbers."""
    array = np.asarray(value)
    return convert_to_tensor(value, dtypes.string if array.dtype.kind in "OSU" else array.dtype)


def numpy_function(
    func: Any = None,
    inp: Any = None,
    Tout: Any = None,
    stateful: bool = True,
    name: str | None = None,
) -> Any:
    """Call a Python function on arrays, and make tensors of its results. It is a decorator too.

    A graph may drop or merge the calls of a function that is not `stateful`.
    """

    def call(func: Any, inp: Any) -> Any:
        def run(tensors: list[Tensor]) -> list[Tensor]:
            return list(map(_of_array, _listed(func(*(x.numpy() for x in tensors)))))

        if context.graph is not None:
            op = "PyFunc" if stateful else "PyFuncStateless"
            return _add_call(op, run, list(map(convert_to_tensor, inp)), Tout)
        leaves = nest.flatten(func(*map(np.array, inp)))
        results = [x if x is None else convert_to_tensor(x) for x in leaves]
        return results[0] if len(results) == 1 else results

    return _now_or_decorator(call, func, inp, Tout)
