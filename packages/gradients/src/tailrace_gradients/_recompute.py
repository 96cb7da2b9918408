"""`tf.recompute_grad`: run a function again for its gradient, in place of keeping its tensors.

Only what its random ops drew is kept. The second run is given the same numbers, so dropout gets
the gradient of the mask that it used, which in TensorFlow it does not.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import tailrace_tensors as tf
from tailrace_formats import dtypes
from tailrace_gradients._backprop import gradients_of
from tailrace_gradients._custom import VariableWatcher, with_gradient
from tailrace_gradients._recording import Listener, Tape
from tailrace_gradients._spaces import Gradient, dense
from tailrace_tensors.extend import Record, context, ops


def _draws(op: Record) -> bool:
    return "seed2" in op.attrs or op.type == "RngReadAndSkip"


class _FirstRun(VariableWatcher):
    def __init__(self) -> None:
        super().__init__()
        self.drawn: list[Sequence[Any]] = []

    def record(self, op: Record) -> None:
        if _draws(op):
            self.drawn.append(op.outputs)


class _SecondRun(Listener):
    def __init__(self, drawn: Iterable[Sequence[Any]]) -> None:
        self._drawn = iter(drawn)

    def record(self, op: Record) -> None:
        if _draws(op):
            with context.using(context.graph):
                op.outputs = list(map(ops.Identity, next(self._drawn, op.outputs)))


def _is_inexact(x: Any) -> bool:
    return isinstance(x, tf.Tensor) and (x.dtype.is_floating or x.dtype.is_complex)


def _again(leaves: list[Any], gradients: Sequence[Gradient]) -> list[Any]:
    """The arguments for the second run, with a tensor of its own for each float.

    In a graph they hang on a gradient, by a test that is never true. Otherwise the compiler would
    merge the two runs, and keep the tensors after all.
    """
    first = next(filter(_is_inexact, map(dense, gradients)), None)
    if context.graph is None or first is None:
        return [ops.Identity(x) if _is_inexact(x) else x for x in leaves]
    never = ops.Cast(ops.Sum(ops.Reshape(first, (-1,))[:1], 0), DstT=dtypes.float32) > math.inf
    return [ops.SelectV2(never, 0, x) if _is_inexact(x) else x for x in leaves]


def recompute_grad(f: Callable[..., Any]) -> Callable[..., Any]:
    """A function like `f` that spends time to save memory: its gradient calls `f` again.

    So any effect of `f` happens twice. Gradients reach its arguments and the variables that it
    reads, but not the tensors that it takes from the code around it.
    """

    @functools.wraps(f, updated=())
    def forgetful(*args: Any, **kwargs: Any) -> Any:
        with context.using(context.graph, (first := _FirstRun(),)):
            result = f(*args, **kwargs)
        leaves = tf.nest.flatten((args, kwargs))
        variables = first.besides(leaves)

        def gradient(*given: Gradient) -> list[Gradient]:
            fresh, tape = _again(leaves, given), Tape()
            sources = [x for x in fresh + variables if tf.is_tensor(x)]
            for source in sources:
                tape.watch(source)
            new_args, new_kwargs = tf.nest.pack_sequence_as((args, kwargs), fresh)
            with context.using(context.graph, (_SecondRun(first.drawn), *context.recorders, tape)):
                targets = tf.nest.flatten(f(*new_args, **new_kwargs))
            walk = functools.partial(tape.walk, is_last=True)
            found = iter(gradients_of(walk, targets, sources, given, "zero"))
            return [next(found) if tf.is_tensor(x) else None for x in fresh + variables]

        return with_gradient(result, leaves + variables, gradient)

    return forgetful
