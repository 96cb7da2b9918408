"""The walk from targets back to sources, which knows no op by name.

It serves tapes and graphs alike: both hand it a list of ops, each after those that it depends on.
Tensors are told apart by identity, and the list keeps them alive until the walk has passed them.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Sequence
from typing import Any

import tailrace_tensors as tf
from tailrace_formats import dtypes
from tailrace_gradients._registry import rule_for
from tailrace_gradients._spaces import DIFFERENTIABLE, Gradient, add_all, zeros_for
from tailrace_tensors.extend import CompositeTensor, Record, ops

_READY = (tf.Tensor, tf.IndexedSlices)
_TERMS_BEFORE_ADDING = 4  # A tensor with many users would otherwise hold a gradient for each.


class UnconnectedGradients(enum.Enum):
    """What the gradient is of a source on which no target depends."""

    NONE, ZERO = "none", "zero"


class AggregationMethod:
    """TensorFlow's ways to add up a tensor's gradients. All give the same sum, in one way here."""

    ADD_N = DEFAULT = 0
    EXPERIMENTAL_TREE, EXPERIMENTAL_ACCUMULATE_N = 1, 2


def wants_zeros(unconnected_gradients: Any) -> bool:
    """Whether this argument, a member or its value, asks for zeros in place of None."""
    try:
        return UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
    except ValueError:
        raise ValueError(
            f"unconnected_gradients must be 'none' or 'zero', but is {unconnected_gradients!r}."
        ) from None


def backprop(
    records: list[Record],
    targets: Sequence[Any],
    gradients: Sequence[Gradient],
    sources: Sequence[Any],
) -> list[Gradient]:
    """Each source's gradient, or None. A target whose gradient is None starts from ones.

    `records` is emptied, which frees what only it holds as soon as the walk has used it.
    """
    kept = {id(x) for x in sources if x._dtype.name in DIFFERENTIABLE}
    reached = set(kept)
    for op in records:
        if not reached.isdisjoint(map(id, op.inputs)):
            reached.update([id(y) for y in op.outputs if y._dtype.name in DIFFERENTIABLE])
    terms: dict[int, list[Gradient]] = {}

    def send(tensor: Any, gradient: Gradient) -> None:
        held = terms.setdefault(id(tensor), [])
        held.append(gradient)
        if len(held) >= _TERMS_BEFORE_ADDING and type(gradient) is not tf.IndexedSlices:
            held[:] = [add_all(held)]

    def total(tensor: Any) -> Gradient:
        if (held := terms.pop(id(tensor), None)) is None:
            return None
        gradient = add_all(held)
        if id(tensor) in kept:
            terms[id(tensor)] = [gradient]
        return gradient

    for target, gradient in zip(targets, gradients, strict=True):
        if id(target) in reached:
            send(target, ops.OnesLike(target) if gradient is None else gradient)
    while records:
        op = records.pop()
        if terms.keys().isdisjoint(map(id, op.outputs)):
            continue
        if not any(wanted := [id(x) in reached for x in op.inputs]):
            continue
        inputs = list(op.inputs)
        found = rule_for(op)(op, list(map(total, op.outputs)), wanted)
        if len(found) != len(inputs):
            raise ValueError(
                f"The gradient of {op.type} must give {len(inputs)} values, one for each input, "
                f"but gives {len(found)}."
            )
        for x, gradient, is_wanted in zip(inputs, found, wanted):
            if is_wanted and gradient is not None:
                send(x, gradient if isinstance(gradient, _READY) else _as_tensor(gradient, x))
    return list(map(total, sources))


def _as_tensor(gradient: Any, x: Any) -> Gradient:
    return tf.convert_to_tensor(gradient, dtype_hint=x._dtype)


def carrier(value: Any) -> Any:
    """The tensor that gradients of a value go by: a variable's handle, or a composite's values."""
    if isinstance(value, tf.Variable):
        return value.handle
    if isinstance(value, (tf.RaggedTensor, tf.SparseTensor, tf.IndexedSlices)):
        return carrier(value.values)
    if isinstance(value, tf.Tensor):
        return tf.convert_to_tensor(value)
    if isinstance(handle := getattr(value, "handle", None), tf.Tensor):  # Keras's variables.
        return handle
    raise ValueError(f"Expected a tensor or a variable, but got {value!r:.60}.")


def around(source: Any, gradient: Gradient) -> Any:
    """A gradient of a composite's values, as such a composite."""
    if gradient is None or not isinstance(source, CompositeTensor):
        return gradient
    if isinstance(source, tf.IndexedSlices):
        return tf.IndexedSlices(gradient, source.indices, source.dense_shape)
    replace = "with_flat_values" if isinstance(source, tf.RaggedTensor) else "with_values"
    return getattr(source, replace)(tf.convert_to_tensor(gradient))


def gradients_of(
    walk: Callable[[list[Any], list[Gradient], list[Any]], list[Gradient]],
    target: Any,
    sources: Any,
    output_gradients: Any,
    unconnected_gradients: Any,
) -> Any:
    """Apply `walk(targets, gradients, sources)`, over tensors, to structures as users give them."""
    fills = wants_zeros(unconnected_gradients)
    leaves, flat_sources = tf.nest.flatten(target), tf.nest.flatten(sources)
    given = [None] * len(leaves) if output_gradients is None else tf.nest.flatten(output_gradients)
    if len(given) != len(leaves):
        raise ValueError(f"There are {len(leaves)} targets, but {len(given)} gradients for them.")
    targets, gradients = [], []
    for leaf, gradient in zip(leaves, given):
        if leaf is not None:
            targets.append(y := carrier(leaf if tf.is_tensor(leaf) else tf.convert_to_tensor(leaf)))
            gradients.append(_seed(leaf, y, gradient))
    if any(source is None for source in flat_sources):
        raise TypeError("A source is None. Each must be a tensor or a variable.")
    carriers = list(map(carrier, flat_sources))
    found = walk(targets, gradients, carriers)
    if fills:
        found = [zeros_like(x) if g is None else g for x, g in zip(carriers, found)]
    return tf.nest.pack_sequence_as(sources, list(map(around, flat_sources, found)))


def zeros_like(x: Any) -> Gradient:
    """The zero gradient of a source, even if it is an integer."""
    return zeros_for(x) if x.dtype is dtypes.resource else ops.ZerosLike(x)


def _seed(target: Any, y: Any, gradient: Any) -> Gradient:
    if gradient is None:
        return ops.OnesLike(target) if y.dtype is dtypes.resource else None
    if isinstance(target, CompositeTensor):
        gradient = carrier(gradient) if isinstance(gradient, CompositeTensor) else gradient
    if isinstance(gradient, tf.IndexedSlices):
        return gradient
    return tf.convert_to_tensor(gradient, dtype_hint=target.dtype)
