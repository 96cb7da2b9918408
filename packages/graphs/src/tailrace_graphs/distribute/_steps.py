"""A step within a `tf.function`: traced once, and run by one node for all the replicas."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

import tailrace_tensors as tf
from tailrace_formats import schemas
from tailrace_gradients.extend import flat_gradient
from tailrace_graphs._autograph.conversion import convert
from tailrace_graphs._building import shapes
from tailrace_graphs._building.function_graphs import FunctionGraph
from tailrace_graphs._building.operations import Operation
from tailrace_graphs._compiler.ir import OWN_OPS
from tailrace_graphs._tracing.function import Function
from tailrace_graphs.distribute._contexts import Place
from tailrace_graphs.distribute._replicas import NeedsTurns, Replica, in_turns
from tailrace_graphs.distribute._values import map_arguments, regroup, select
from tailrace_tensors import Tensor, extend, nest
from tailrace_tensors.extend import Callback, CompositeTensor, Effect, add_node, context

if TYPE_CHECKING:
    from tailrace_graphs.distribute._strategy import Strategy

_Step = Callable[..., Any]
_OP = f"{OWN_OPS}Replicate"
_PLAIN = type(None), int, float, str, bytes, np.ndarray, np.generic, extend.TensorLike
_ATTRS = {"Tin": "list(type)", "Tout": "list(type)", "f": "func", "replicas": "string"}
schemas.define(_OP, ["inputs: Tin"], ["outputs: Tout"], _ATTRS, {}, True)


@extend.host_kernel(_OP, effect=Effect.WRITES)
def _replicate(xp: Any, inputs: list[Any], *, f: Any, replicas: str) -> Any:
    """Its inputs and outputs are those of `f`, for one local replica after another."""
    return Callback.named(replicas).function([f, inputs])


@flat_gradient(_OP)
def _no_gradient(*_: Any) -> NoReturn:
    raise LookupError("Strategy.run has no gradient. Open the tape within the step.")


def _is_made_of_tensors(value: Any) -> bool:
    return isinstance(value, (Tensor, CompositeTensor))


class _Inputs:
    """Gives a graph its placeholders, and keeps what each replica feeds to them."""

    def __init__(self, graph: FunctionGraph, count: int) -> None:
        self._graph, self.rows = graph, [list[Tensor]() for _ in range(count)]

    def placeholder(self, parts: Sequence[Tensor]) -> Tensor:
        """One input."""
        for row, part in zip(self.rows, parts, strict=True):
            row.append(part)
        result = self._graph.add_input(
            parts[0].dtype, shapes.common([*map(shapes.of_value, parts)])
        )
        self._graph.first_values[id(result)] = parts[0]
        return result

    def __call__(self, value: Any) -> Any:
        """What the step is given for a value that has parts."""
        first, *others = parts = value.values
        if len(parts) != len(self.rows):
            raise ValueError(f"A value has {len(parts)} parts, for {len(self.rows)} replicas.")
        if not all(map(_is_made_of_tensors, parts)):
            if any(other is not first for other in others):
                raise NeedsTurns
            return first
        specs: list[Any] = list(map(tf.type_spec_from_value, parts))
        if (spec := specs[0].most_specific_common_supertype(specs[1:])) is None:
            raise NeedsTurns
        result = spec._from_components(
            [self.placeholder(column) for column in zip(*map(spec._to_components, parts))]
        )
        if isinstance(result, tf.SparseTensor):
            result.set_shape(spec.shape)
        return result


def _traced_once(
    strategy: Strategy, fn: _Step, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
    ids, graph = strategy._replicas.ids, FunctionGraph(getattr(fn, "__name__", "step"))
    inputs, numbers = _Inputs(graph, len(ids)), [tf.constant(number) for number in ids]
    with graph.as_default():
        replica = Replica(strategy, inputs.placeholder(numbers))
        args, kwargs = map_arguments(inputs, args, kwargs)
        with Place(strategy, replica, 0).entered():
            result = fn(*args, **kwargs)
        leaves = [None if isinstance(y, Operation) else y for y in nest.flatten(result)]
        if not all(_is_made_of_tensors(y) or isinstance(y, _PLAIN) for y in leaves):
            raise NeedsTurns  # An object, such as a tape, may hold one replica's tensors.
        specs = {i: tf.type_spec_from_value(y) for i, y in enumerate(leaves) if _is_own(y, graph)}
        function = graph.finish(y for i, s in specs.items() for y in s._to_components(leaves[i]))
    graph.first_values.clear()
    for variable in function.variables:
        context.accessed(variable)
    flat = [
        x for i, row in enumerate(inputs.rows) for x in (*row, *function.on_replica(i).captured)
    ]
    outputs = function.outputs * len(ids)
    types = {"Tin": tuple(x.dtype for x in flat), "Tout": tuple(y.dtype for y in outputs)}
    node = add_node(_OP, flat, {"f": function, "replicas": strategy._replicas.token, **types})
    for outer, inner in zip(node.outputs, outputs):
        outer.known = shapes.common([inner.known])
    given, rows = iter(node.outputs), [leaves.copy() for _ in ids]
    for row in rows:
        for i, spec in specs.items():
            row[i] = spec._from_components([next(given) for _ in spec._component_specs])
    return regroup([nest.pack_sequence_as(result, row) for row in rows])


def _is_own(value: Any, graph: FunctionGraph) -> bool:
    """Whether each replica has its own result, and not one from outside that all share."""
    parts = nest.flatten(value, expand_composites=True) if _is_made_of_tensors(value) else ()
    return any(getattr(part, "graph", None) is graph for part in parts)


def run_in_turns(
    strategy: Strategy, fn: _Step, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
    """Call the step for each local replica."""

    def job(index: int) -> Any:
        own_args, own_kwargs = select(index, args, kwargs)
        return fn(*own_args, **own_kwargs)

    return regroup(in_turns(strategy, job))


def run_in_graph(
    strategy: Strategy, fn: _Step, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
    """Add the step to the graph: once, or if its Python tells the replicas apart, for each."""
    try:
        return _traced_once(strategy, fn, args, kwargs)
    except NeedsTurns:
        if isinstance(fn, Function):
            body = fn.python_function
            fn = convert(body, True, fn._features) if fn._autograph else body
    return run_in_turns(strategy, fn, args, kwargs)


class Wrapper:
    """The `tf.function` through which eager code runs another on all the replicas.

    The other keeps it, among the attributes that a method's views share. So it must not hold one.
    """

    def __init__(self, strategy: Strategy, fn: Any) -> None:
        def on_replicas(*args: Any, **kwargs: Any) -> Any:
            return run_in_graph(strategy, self._fn(), args, kwargs)

        on_replicas.__name__ = getattr(fn, "__name__", "step")
        widens = getattr(fn, "_reduce_retracing", False)
        self._function = Function(on_replicas, autograph=False, reduce_retracing=widens)

    def __call__(self, fn: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        self._fn: Callable[[], Any] = weakref.ref(fn)
        return self._function(*args, **kwargs)
