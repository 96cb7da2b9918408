"""Ops that go back to Python: to print, or to call a function. `print` here is TensorFlow's."""

from __future__ import annotations

import builtins
import functools
import logging
import pprint
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from tailrace_base import errors
from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors import nest
from tailrace_tensors._values.ragged import RaggedTensor
from tailrace_tensors._values.sparse import SparseTensor
from tailrace_tensors._values.specs import CompositeTensor
from tailrace_tensors._values.tensors import Operand, Tensor, convert_to_tensor

# What an error within `py_function` becomes. Any other is an UnknownError.
_ERRORS: dict[Any, type[errors.OpError]] = {
    (ValueError, TypeError): errors.InvalidArgumentError,
    StopIteration: errors.OutOfRangeError,
    MemoryError: errors.ResourceExhaustedError,
    NotImplementedError: errors.UnimplementedError,
}


class _Verbatim(str):
    def __repr__(self) -> str:
        return self


def _text(item: Any, summarize: int) -> str:
    def shown(x: Any) -> Any:
        if isinstance(x, SparseTensor):
            indices, values, shape = map(shown, (x.indices, x.values, x.dense_shape))
            return _Verbatim(f"'SparseTensor(indices={indices}, values={values}, shape={shape})'")
        if isinstance(x, RaggedTensor):
            return x.to_list()
        if not isinstance(x, Operand):
            return x
        text = ops.StringFormat([x], template="%s", summarize=summarize).numpy()
        return _Verbatim(text.decode(errors="backslashreplace"))

    return item if isinstance(item, str) else pprint.pformat(nest.map_structure(shown, item))


def print(*inputs: Any, **kwargs: Any) -> None:
    """Write tensors and other values to `output_stream`, by default standard error.

    It also takes `sep`, `end` and `summarize`: the elements to show at each end of an axis, or -1.
    """
    if unknown := kwargs.keys() - {"output_stream", "summarize", "sep", "end", "name"}:
        raise ValueError(f"print has no argument {min(unknown)!r}.")
    stream, summarize = kwargs.get("output_stream", sys.stderr), kwargs.get("summarize", 3)
    match inputs:
        case [Tensor(dtype=dtypes.string, ndim=0) as alone]:  # Only then has a string no quotes.
            inputs = (alone.numpy().decode(errors="backslashreplace"),)
    text = kwargs.get("sep", " ").join(_text(item, summarize) for item in inputs)
    text += kwargs.get("end", "\n")
    if isinstance(stream, str) and stream.startswith("file://"):
        with open(stream.removeprefix("file://"), "a", encoding="utf-8") as file:
            file.write(text)
    elif hasattr(stream, "write"):
        builtins.print(text, end="", file=stream, flush=True)
    else:
        raise ValueError(f"output_stream must be a stream or 'file://PATH', but is {stream!r}.")


def get_logger() -> logging.Logger:
    """The logger that programs written for TensorFlow configure and write to."""
    return logging.getLogger("tensorflow")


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


def _tensor(x: Any, dtype: Any = None) -> Any:
    return x if isinstance(x, CompositeTensor) else convert_to_tensor(x, dtype)


def py_function(
    func: Any = None, inp: Any = None, Tout: Any = None, name: str | None = None
) -> Any:
    """Call a Python function on tensors, for results of the types `Tout`. It is a decorator too."""
    is_list = isinstance(Tout, (list, tuple))
    types = [getattr(t, "dtype", t) for t in (Tout if is_list else [Tout])]

    def call(func: Any, inputs: Any) -> Any:
        arguments = [_tensor(x) for x in inputs]
        try:
            result = func(*arguments)
            results = result if isinstance(result, (list, tuple)) else [result]
            if result is None or not types:
                return [] if is_list else None
            tensors = [_tensor(*pair) for pair in zip(results, types, strict=True)]
        except errors.OpError:
            raise
        except Exception as error:
            kinds = (kind for causes, kind in _ERRORS.items() if isinstance(error, causes))
            raise next(kinds, errors.UnknownError)(f"{type(error).__name__}: {error}") from error
        return tensors if is_list else tensors[0]

    return _now_or_decorator(call, func, inp, Tout)


def numpy_function(
    func: Any = None,
    inp: Any = None,
    Tout: Any = None,
    stateful: bool = True,
    name: str | None = None,
) -> Any:
    """Call a Python function on arrays, and make tensors of its results. It is a decorator too."""

    def call(func: Any, inputs: Any) -> Any:
        leaves = nest.flatten(func(*map(np.array, inputs)))
        results = [x if x is None else convert_to_tensor(x) for x in leaves]
        return results[0] if len(results) == 1 else results

    return _now_or_decorator(call, func, inp, Tout)
