"""Calling a flat function, and the gradient of a call.

A function's gradient is another function, of its outputs' gradients and of *residuals*: whichever
of its tensors the rules ask for. The call is made to give those too. In a graph that is done
when the gradient is asked for; an eager call has to foresee it.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

from tailrace_formats import dtypes
from tailrace_gradients.extend import backprop, dense, filled, flat_gradient, is_differentiable
from tailrace_graphs._building import shapes
from tailrace_graphs._building.function_graphs import FunctionGraph
from tailrace_graphs._building.functions import Function, needed
from tailrace_graphs._building.operations import SymbolicTensor
from tailrace_graphs._compiler.plan import Plan
from tailrace_tensors import IndexedSlices, Tensor, convert_to_tensor
from tailrace_tensors.extend import Record, add_node, context, unwrap, wrap


def backprop_graph(
    targets: Sequence[SymbolicTensor],
    gradients: Sequence[Any],
    sources: Sequence[SymbolicTensor],
    constants: Sequence[SymbolicTensor] = (),
) -> list[Any]:
    """Add, to the current graph, the gradients of one graph's tensors for others of its own."""
    reached, records = set(map(id, sources)), []
    stops = set(map(id, constants))
    for op in needed([y.op for y in targets if id(y) not in stops], constants, control=False):
        if not reached.isdisjoint(map(id, op.inputs)):
            reached.update(map(id, op.outputs))
            records.append(op._record())
    return backprop(records, targets, gradients, sources)


def takes_gradient(output: Tensor) -> bool:
    """Whether a gradient can be passed in for one of a function's outputs."""
    return is_differentiable(output) and output._dtype is not dtypes.resource


class Backward(NamedTuple):
    """The gradient of a function.

    Attributes:
        function: takes the gradients of the `seeded` outputs, and then the values of `needs`.
        needs: tensors of the forward function's graph, or from around it.
        parts: for each forward input, how many tensors its gradient is: 0, 1, or 3 if sparse.
    """

    function: Function
    seeded: tuple[bool, ...]
    needs: tuple[Tensor, ...]
    parts: tuple[int, ...]

    def residuals(self, forward: Function) -> list[SymbolicTensor]:
        """What it needs from within `forward`, and that does not yet take or give."""
        there = set(map(id, forward.inputs + forward.outputs))
        inner = (x for x in self.needs if isinstance(x, SymbolicTensor))
        return [x for x in inner if x.graph is forward.graph and id(x) not in there]

    def __call__(
        self,
        forward: Function,
        inputs: Sequence[Tensor],
        outputs: Sequence[Tensor],
        gradients: Sequence[Any],
    ) -> list[Any]:
        """The gradients of the inputs of one call of `forward`, which gave all the residuals."""
        values = dict(zip(map(id, forward.outputs), outputs))
        values |= zip(map(id, forward.inputs), inputs)
        seeds = filled(*(list(itertools.compress(x, self.seeded)) for x in (outputs, gradients)))
        return self.apply(seeds, [values.get(id(x), x) for x in self.needs])

    def apply(self, seeds: Sequence[Any], needs: Sequence[Tensor]) -> list[Any]:
        """The gradient of each forward input, from those of the seeded outputs."""
        results = iter(call(self.function, [*map(dense, seeds), *needs]))
        groups = (list(itertools.islice(results, count)) for count in self.parts)
        return [IndexedSlices(*g) if len(g) > 1 else g[0] if g else None for g in groups]


def backward(forward: Function, seeded: Sequence[bool], wanted: Sequence[bool]) -> Backward:
    """The gradient of the `seeded` outputs, for the `wanted` inputs."""
    if (key := (tuple(seeded), tuple(wanted))) in forward.derived:
        return forward.derived[key]
    graph = FunctionGraph(f"gradient_of_{forward.label}", forward.graph)
    targets = list(itertools.compress(forward.outputs, seeded))
    with graph.as_default():
        seeds = [graph.add_input(y._dtype, shapes.common([y.known]), "gradient") for y in targets]
        found = iter(
            backprop_graph(targets, seeds, list(itertools.compress(forward.inputs, wanted)))
        )
        groups = [_parts(next(found)) if is_wanted else [] for is_wanted in wanted]
        function = graph.finish([part for group in groups for part in group])
    result = Backward(function.but(captured=()), key[0], function.captured, tuple(map(len, groups)))
    return forward.derived.setdefault(key, result)


def _parts(gradient: Any) -> list[Tensor]:
    if isinstance(gradient, IndexedSlices):
        parts = gradient.values, gradient.indices, gradient.dense_shape
        return [convert_to_tensor(part) for part in parts if part is not None]
    return [] if gradient is None else [gradient]


def call_attrs(function: Function) -> dict[str, Any]:
    """The attributes of a node that calls this function."""
    types = (tuple(x._dtype for x in side) for side in (function.inputs, function.outputs))
    return {"f": function, **dict(zip(("Tin", "Tout"), types))}


@flat_gradient("PartitionedCall", "StatefulPartitionedCall", "While", "StatelessWhile")
@flat_gradient("If", "StatelessIf", "Case", "StatelessCase")
def _gradient_of_node(op: Record, gradients: Sequence[Any], wanted: Sequence[bool]) -> list[Any]:
    from tailrace_graphs._control.branch_gradients import of_branches, of_call
    from tailrace_graphs._control.loop_gradients import of_loop

    rule = of_call if "f" in op.attrs else of_loop if "body" in op.attrs else of_branches
    return rule(op, gradients, wanted)


class _Recordable:
    """A function that also gives what its first few orders of gradient need."""

    def __init__(self, function: Function, wanted: Sequence[bool], orders: int) -> None:
        self._gradients: list[Backward] = []
        self._refusal = LookupError(
            f"The call of {function.label} kept only what {orders} order(s) of gradient need. "
            "Open a tape for each order before the call."
        )
        for _ in range(orders):
            try:
                gradient = backward(function, list(map(takes_gradient, function.outputs)), wanted)
            except LookupError as error:  # It matters only if that gradient is asked for.
                self._refusal = error
                break
            self._gradients.append(gradient)
            function = function.but(outputs=[*function.outputs, *gradient.residuals(function)])
        self.function = function
        # What is being differentiated is about to change, so nothing is worth computing ahead.
        self.plan = function.make_plan(hoists=False)

    def rule(self, op: Record, gradients: Sequence[Any], wanted: Sequence[bool]) -> list[Any]:
        for gradient in self._gradients:
            if all(g is None for g in gradients[len(gradient.seeded) :]):
                return gradient(self.function, op.inputs, op.outputs, gradients)
        raise LookupError(*self._refusal.args)


def _run(function: Function, plan: Plan, arguments: Sequence[Tensor]) -> list[Tensor]:
    values = plan([unwrap(x) for x in arguments])
    return [wrap(value, y._dtype) for value, y in zip(values, function.outputs)]


def call(function: Function, arguments: Sequence[Tensor]) -> list[Tensor]:
    """Run a function, or add the call to the current graph. Tapes see it as one op."""
    if not context.is_observed:
        return _run(function, function.plan, arguments)
    for variable in function.variables:
        context.accessed(variable)
    inputs = [*arguments, *function.captured]
    if context.graph is not None:
        op = "StatefulPartitionedCall" if function.is_stateful else "PartitionedCall"
        return list(add_node(op, inputs, call_attrs(function)).outputs)
    tapes = [tape for tape in context.recorders if any(map(tape.tracks, inputs))]
    if not tapes:
        return _run(function, function.plan, arguments)
    wanted = tuple(any(tape.tracks(x) for tape in tapes) for x in inputs)
    if (key := (wanted, sum(tape.orders for tape in tapes))) not in function.derived:
        function.derived[key] = _Recordable(function, *key)
    recordable = function.derived[key]
    outputs = _run(recordable.function, recordable.plan, arguments)
    context.record(Record("StatefulPartitionedCall", {}, inputs, outputs, recordable.rule))
    return outputs[: len(function.outputs)]
