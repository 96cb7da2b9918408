"""`tf.function`."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from tailrace_graphs._building.calls import call
from tailrace_graphs._building.function_graphs import FunctionGraph
from tailrace_graphs._building.operations import Operation
from tailrace_tensors import Tensor, convert_to_tensor, extend, nest


def function(func: Any = None, input_signature: Any = None, autograph: bool = True) -> Any:
    """A function that runs `func` as a graph, which it traces for each kind of arguments."""
    if func is None:
        return functools.partial(function, input_signature=input_signature)
    traces: dict[Any, Any] = {}

    def run(*args: Any, **kwargs: Any) -> Any:
        leaves = nest.flatten((args, kwargs), expand_composites=True)
        leaves = [convert_to_tensor(x) if isinstance(x, np.ndarray) else x for x in leaves]
        tensors = [x for x in leaves if isinstance(x, Tensor)]
        specs = nest.flatten(input_signature, True) if input_signature else tensors
        shapes = [tuple(s.shape) if s.shape else None for s in specs]
        key = (*shapes, *(x.dtype if isinstance(x, Tensor) else repr(x) for x in leaves))
        if key not in traces:
            graph, known = FunctionGraph(func.__name__), map(extend.Partial, shapes)
            with graph.as_default():
                inner = [
                    graph.add_input(x.dtype, next(known)) if isinstance(x, Tensor) else x
                    for x in leaves
                ]
                args, kwargs = nest.pack_sequence_as((args, kwargs), inner, True)
                result = func(*args, **kwargs)
                flat = [None if isinstance(y, Operation) else y for y in nest.flatten(result, True)]
                traces[key] = graph.finish([y for y in flat if y is not None]), result, flat
        traced, result, flat = traces[key]
        outputs = iter(call(traced, tensors))
        return nest.pack_sequence_as(
            result, [y if y is None else next(outputs) for y in flat], True
        )

    return functools.wraps(func)(run)
