"""The functions that kernels run, such as the one that a dataset maps over its elements."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from tailrace_formats import DType, dtypes
from tailrace_graphs._compiler import passes
from tailrace_graphs._compiler.builder import Builder, Edge
from tailrace_graphs._compiler.ir import Apply
from tailrace_graphs._compiler.lowering import inline
from tailrace_graphs._compiler.plan import Plan
from tailrace_graphs._compiler.replicas import Replicas, ReplicatedPlan
from tailrace_graphs._compiler.source import Library, callees
from tailrace_tensors.extend import Callback, Effect, Op, Resources


class _OwnStates(Resources):
    """The states of one function's nodes. Resources with a shared name are its caller's."""

    def __init__(self, outer: Resources) -> None:
        super().__init__()
        self._outer = outer

    def get(self, name: Any, create: Callable[[], Any]) -> Any:
        is_shared = type(name) is tuple and len(name) == 3
        return self._outer.get(name, create) if is_shared else super().get(name, create)


class Listing(NamedTuple):
    """A function without control flow, over numbered slots, of which its inputs are the first.

    Attributes:
        start: a value for each slot, which is None unless it is a constant.
        steps: each op, with the slots that it reads and those that it fills.
    """

    start: list[Any]
    steps: list[tuple[Op, list[int], list[int]]]
    results: list[int]


class Callee:
    """What a kernel gets for an attribute that names a function."""

    _replicated: ReplicatedPlan | None = None

    def __init__(self, name: str, library: Library, resources: Resources) -> None:
        self.name, self._library, self._resources = name, library, _OwnStates(resources)

    @functools.cached_property
    def input_dtypes(self) -> list[DType]:
        """The types of its arguments, with those that it captured last."""
        return [dtypes.from_enum(x.type) for x in self._library[self.name].signature.input_arg]

    @functools.cached_property
    def plan(self) -> Plan:
        """Call this with a value for each input."""
        label, types = self.name, self.input_dtypes
        return Plan.of_function(label, self.name, self._library, self._resources, types, ())

    def plan_on(self, replicas: Replicas) -> ReplicatedPlan:
        """The plan in which all of these run it. A node has the same replicas at every call."""
        if self._replicated is None:
            parts = self.name, self._library, self._resources, self.input_dtypes
            self._replicated = ReplicatedPlan(*parts, replicas)
        return self._replicated

    @functools.cached_property
    def listing(self) -> Listing | None:
        """Its ops in order, if it has no control flow and changes nothing."""
        builder = Builder(self._library, self._resources)
        arguments = [Edge(builder.value(dtype)) for dtype in self.input_dtypes]
        builder.finish(self.name, inline(builder, self.name, arguments, self.name, ()))
        passes.prune(block := builder.block)
        nodes = [n for n in block.nodes if isinstance(n, Apply) and n.effect < Effect.WRITES]
        if len(nodes) < len(block.nodes) or any(node.guard for node in nodes):
            return None
        start: list[Any] = [None] * builder.slots
        for value in [*block.results, *(x for node in nodes for x in node.inputs)]:
            start[value.slot] = value.constant
        steps = [(n.op, [x.slot for x in n.inputs], [y.slot for y in n.outputs]) for n in nodes]
        return Listing(start, steps, [value.slot for value in block.results])

    def restart(self) -> None:
        """Start its random sequences again."""
        self._resources.restart()

    def identity(self) -> Hashable:
        """What it computes, in terms that are the same in every process."""
        return _identity(self.name, self._library)


def _identity(name: str, library: Library) -> Hashable:
    def of_node(node: Any) -> Hashable:
        attrs = [
            Callback.named(value.s.decode()).serial
            if key == "token"
            else (key, value.SerializeToString(deterministic=True))
            for key, value in sorted(node.attr.items())
            if not (value.func.name or value.list.func)
        ]
        inner = [_identity(callee, library) for callee in callees(node, library.functions)]
        return node.name, node.op, *node.input, *attrs, *inner

    function = library[name]
    results = [function.ret[y.name] for y in function.signature.output_arg]
    return *map(of_node, function.node_def), *results
