"""The gradient of a graph's `py_function`, which is another call of Python: of a tape's gradient.

A function whose gradient was asked for keeps the tape of its last call. It is called again only
if that call had other inputs, as in a loop, or if the gradient is itself being differentiated.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import tailrace_tensors as tf
from tailrace_gradients._registry import flat_gradient, not_differentiable
from tailrace_gradients._spaces import Gradient, dense, is_differentiable
from tailrace_gradients._tape import GradientTape
from tailrace_tensors.extend import Callback, Record, context, unwrap


def _are_same(x: Any, y: Any) -> bool:
    return np.array_equal(x, y) if x.dtype.is_numpy_compatible else unwrap(x) is unwrap(y)


class _Taped:
    """A function of tensors that remembers its last call."""

    def __init__(self, function: Callable[[Sequence[Any]], Sequence[Any]]) -> None:
        self._function = function
        self._last: tuple[Any, Any, Any] | None = None

    def _record(self, inputs: Sequence[Any]) -> tuple[Any, Any, Any]:
        with GradientTape(persistent=True, watch_accessed_variables=False) as tape:
            tape.watch(list(filter(is_differentiable, inputs)))
            return tape, inputs, self._function(inputs)

    def __call__(self, inputs: Sequence[Any]) -> Sequence[Any]:
        self._last = last = self._record(inputs)
        return last[2]

    def pull_back(self, inputs: Sequence[Any], upstream: dict[int, Any], wanted: list[int]) -> Any:
        """The gradients of the inputs at some positions, given those of some outputs."""
        last = self._last
        if last is None or context.recorders or not all(map(_are_same, inputs, last[1])):
            last = self._record(inputs)
        tape, sources, outputs = last
        targets, sources = [outputs[i] for i in upstream], [sources[i] for i in wanted]
        return tape.gradient(targets, sources, list(upstream.values()), "zero")


@flat_gradient("EagerPyFunc")
def eager_py_func(op: Record, gradients: Sequence[Gradient], wanted: Sequence[bool]) -> Any:
    callback = Callback.named(op.attrs["token"])
    taped = callback.function
    taped = callback.function = taped if isinstance(taped, _Taped) else _Taped(taped)
    upstream = {i: dense(g) for i, g in enumerate(gradients) if g is not None}
    types = {i: x.dtype for i, x in enumerate(op.inputs) if wanted[i] and x.dtype.is_numeric}
    count, targets = len(op.inputs), list(upstream)

    def pull_back(*given: Any) -> Any:
        return taped.pull_back(given[:count], dict(zip(targets, given[count:])), list(types))

    if not types:
        return [None] * count
    results = tf.py_function(pull_back, [*op.inputs, *upstream.values()], list(types.values()))
    found = dict(zip(types, results))
    for i, gradient in found.items():
        gradient.set_shape(op.inputs[i].shape)
    return list(map(found.get, range(count)))


not_differentiable("PyFunc PyFuncStateless")
