"""Forward-mode differentiation, with no rules of its own.

An op's gradient rule is linear in the outputs' gradients, so the gradient of that rule is the map
from the inputs' tangents to the outputs'. Only recorders that began earlier see this work, which
is what keeps nested derivatives apart.
"""

from __future__ import annotations

import functools
import weakref
from collections.abc import Sequence
from typing import Any, Self

import tailrace_tensors as tf
from tailrace_gradients._backprop import UnconnectedGradients, carrier, wants_zeros, zeros_like
from tailrace_gradients._recording import Listener, Tape
from tailrace_gradients._registry import rule_for
from tailrace_gradients._spaces import Gradient, dense, is_differentiable, zeros_for
from tailrace_tensors.extend import Record, context, ops


def _probe(y: Any) -> Gradient:
    """Any gradient for an output, at which to differentiate the rule."""
    return ops.OnesLike(y) if y.dtype.is_floating or y.dtype.is_complex else zeros_for(y)


def _pushed_forward(op: Record, tangents: Sequence[Gradient]) -> list[Gradient]:
    rule, tape, wanted = rule_for(op), Tape(), [t is not None for t in tangents]
    probes = list(map(_probe, op.outputs))
    for probe in filter(tf.is_tensor, probes):
        tape.watch(probe)
    with tape.listening():
        # An eager call's last outputs only serve its gradients, and refuse to be differentiated.
        for count in range(len(probes), 0, -1):
            try:
                found = rule(op, probes[:count] + [None] * (len(probes) - count), wanted)
                break
            except LookupError:
                if count == 1 or op.type != "StatefulPartitionedCall" or op.node is not None:
                    raise
        pairs = [(dense(g), t) for g, t in zip(found, tangents) if not (g is None or t is None)]
        targets = [tf.convert_to_tensor(g) for g, _ in pairs]
    return list(map(dense, tape.walk(targets, [t for _, t in pairs], probes, is_last=True)))


class _Tangents(Listener):
    """The tangent of each tensor, for as long as that tensor lives."""

    orders = 1

    def __init__(self) -> None:
        self._known: dict[int, tuple[Any, Gradient]] = {}
        self._nodes: dict[int, tuple[Record, int, tuple[Any, ...]]] = {}

    def set(self, tensor: Any, tangent: Gradient) -> None:
        forget = functools.partial(self._known.pop, id(tensor))
        self._known[id(tensor)] = weakref.ref(tensor, forget), tangent

    def get(self, tensor: Any) -> Gradient:
        # A call, a branch or a loop gains outputs when it is differentiated.
        late = self._nodes.get(id(getattr(tensor, "op", None)))
        if late and tensor.value_index >= late[1]:
            self._advance(late[0].node._record(), *late[1:])
        return self._known.get(id(tensor), (None, None))[1]

    def tracks(self, tensor: Any) -> bool:
        return self.get(tensor) is not None

    def record(self, op: Record) -> None:
        if any(map(is_differentiable, op.outputs)) and any(map(self.tracks, op.inputs)):
            self._advance(op, 0, context.recorders[: context.recorders.index(self)])

    def _advance(self, op: Record, start: int, earlier: tuple[Any, ...]) -> None:
        """Work out the tangents of an op's outputs from `start` on."""
        outputs = list(op.outputs)
        if op.node is not None:
            self._nodes[id(op.node)] = op, len(outputs), earlier
        with context.using(op.node and op.node.graph, earlier):
            tangents = _pushed_forward(op, given := list(map(self.get, op.inputs)))
        if op.type == "IdentityN":  # As in TensorFlow, a custom gradient only fills in the gaps.
            tangents = [custom if own is None else own for own, custom in zip(given, tangents)]
        for y, tangent in zip(outputs[start:], tangents[start:]):
            if tangent is not None:
                self.set(y, tangent)


class ForwardAccumulator:
    """Computes, beside each op in its block, how the result moves as the primals move.

    `tangents` has the structure of `primals`, which are tensors or variables, and gives the
    direction. Unlike a tape, it keeps nothing of a tensor that is no longer used.
    """

    def __init__(self, primals: Any, tangents: Any) -> None:
        self._tangents = _Tangents()

        def watch(primal: Any, tangent: Any) -> None:
            if self._tangents.tracks(tensor := carrier(primal)):
                raise ValueError("A primal is given twice. Give it once, with the tangents' sum.")
            if is_differentiable(tensor):
                self._tangents.set(tensor, tf.convert_to_tensor(tangent, primal.dtype))

        tf.nest.map_structure(watch, primals, tangents)

    def __enter__(self) -> Self:
        if self._tangents.is_listening:
            raise ValueError("This accumulator is recording already, so it cannot be entered.")
        self._tangents.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._tangents.stop()

    def jvp(self, primals: Any, unconnected_gradients: Any = UnconnectedGradients.NONE) -> Any:
        """The tangent of each tensor in a structure: its Jacobian times the given tangents."""
        fills = wants_zeros(unconnected_gradients)

        def tangent(primal: Any) -> Gradient:
            found = self._tangents.get(tensor := carrier(primal))
            return zeros_like(tensor) if found is None and fills else found

        return tf.nest.map_structure(tangent, primals)
