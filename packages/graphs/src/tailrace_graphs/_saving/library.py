"""The functions of one file, which are named by their order in it.

A custom gradient is a Python function until now. It is traced here, and registered under a name
that its node carries. What it needs from that node's function, it names as captured tensors.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from typing import Any

from tailrace_formats import protos, schemas
from tailrace_gradients.extend import dense
from tailrace_graphs._building.function_graphs import FunctionGraph
from tailrace_graphs._building.functions import GRADIENT_ATTR, Function, needed
from tailrace_graphs._building.graph import Graph
from tailrace_graphs._building.operations import Operation, SymbolicTensor
from tailrace_graphs._compiler.source import CALLEES
from tailrace_graphs._tracing.concrete import ConcreteFunction
from tailrace_tensors import TensorSpec, convert_to_tensor

Gradient = tuple[str, ConcreteFunction, list[Any]]  # Its name, its trace and what it captures.


def shapes_attr(tensors: Any) -> Any:
    """The value of `_output_shapes`, without which TensorFlow knows nothing of a call's results."""
    return schemas.encode_attr([y.known.shape for y in tensors], "list(shape)")


def _gradient_of(op: Operation) -> ConcreteFunction | None:
    """None if there is no such gradient, as when the node was loaded from a file without it."""
    assert op.rule is not None
    graph = FunctionGraph("custom_gradient", op.graph)
    with graph.as_default():
        seeds = [graph.add_input(y.dtype, y.known._replace(value=None)) for y in op.outputs]
        try:
            found = op.rule(op._record(), seeds, [True] * len(op.inputs))
        except Exception as error:
            if type(error) is LookupError:
                return None
            raise ValueError(
                f"The custom gradient of {op.name!r} cannot be traced: {error} To save without "
                "it, pass tf.saved_model.SaveOptions(experimental_custom_gradients=False)."
            ) from error
        results = [g if g is None else convert_to_tensor(dense(g)) for g in found]
        function = graph.finish(g for g in results if g is not None)
    takes = tuple(map(TensorSpec.from_tensor, seeds))
    gives = [g if g is None else TensorSpec.from_tensor(g) for g in results]
    return ConcreteFunction.of(function, (takes, {}), gives, [x.op.name for x in seeds])


class FunctionLibrary:
    """Fills a `FunctionDefLibrary` with the functions that are named, and all that they run."""

    def __init__(self, proto: Any, with_gradients: bool) -> None:
        self._proto, self._with_gradients = proto, with_gradients
        self._names: dict[Hashable, str] = {}
        self._pending: list[tuple[str, Function]] = []
        self._resources: dict[Graph, int] = {}
        self._written = self._rules = 0

    def name(self, function: Function, is_own: bool = False) -> str:
        """A function's name in the file.

        Views that differ only in what they capture share it, unless they ask for their own.
        """
        body = (*map(id, function.inputs), None, *map(id, function.outputs), *function.effects)
        if (key := function if is_own else (function.graph, body)) not in self._names:
            label = re.sub("[^A-Za-z0-9_]", "_", function.label)
            self._names[key] = name = f"__inference_{label}_{len(self._pending)}"
            self._names.setdefault((function.graph, body), name)
            self._pending.append((name, function))
        return self._names[key]

    def creates(self, function: Function, resource: int) -> None:
        """Have the resource that a function makes shared under a name that no other one has."""
        self._resources |= dict.fromkeys((f.graph for f in function.reachable()), resource)

    def finish(self) -> Iterator[Gradient]:
        """Write the functions that were named since the last time. Gives their custom gradients."""
        while self._written < len(self._pending):
            self._written += 1
            yield from self._write(*self._pending[self._written - 1])

    def _write(self, name: str, function: Function) -> Iterator[Gradient]:
        ruled = [op for op in function.operations() if op.rule]
        gradients = {op: g for op in ruled if self._with_gradients and (g := _gradient_of(op))}
        inner = [x for g in gradients.values() for x in g.captured_inputs if _is_in(x, function)]
        if inner:  # What only the gradient uses has to be there, though no call runs it.
            there = {*function.operations(), *(x.op for x in function.inputs)}
            extra = [op for op in needed([x.op for x in inner], function.inputs) if op not in there]
            whole = function.but(effects=[*function.effects, *extra])
        source, callees = (whole if inner else function)._stored
        proto = self._proto.function.add()
        proto.CopyFrom(source)
        proto.signature.name = name
        proto.signature.control_output[:] = effects = [op.name for op in function.effects]
        for unused in set(proto.control_ret) - set(effects):
            del proto.control_ret[unused]
        renamed = {callee.name: self.name(callee) for callee in callees}
        results = {y.op.name for y in function.outputs}
        for index, node in enumerate(proto.node_def):
            op = function.graph.get_operation_by_name(node.name)
            self._adapt(node, renamed)
            if node.op in CALLEES or node.name in results:
                node.attr["_output_shapes"].CopyFrom(shapes_attr(op.outputs))
            if function.graph in self._resources and "shared_name" in op.attrs:
                node.attr["shared_name"].s = b"resource_%d_%d" % (self._resources[op.graph], index)
            if op.rule:
                self._rules += 1
                node.attr[GRADIENT_ATTR].s = (kind := f"CustomGradient-{self._rules}").encode()
                if gradient := gradients.get(op):
                    yield self._register(kind, gradient, function, proto)

    @staticmethod
    def _adapt(node: Any, renamed: dict[str, str]) -> None:
        """Devices and colocation mean nothing here, and may name what is no longer there."""
        node.op, node.device = renamed.get(node.op, node.op), ""
        node.attr.pop("_class", None)
        for value in node.attr.values() if renamed else ():
            for callee in (value.func, *value.list.func):
                if callee.name in renamed:
                    callee.name = renamed[callee.name]

    def _register(
        self, kind: str, gradient: ConcreteFunction, forward: Function, proto: Any
    ) -> Gradient:
        name = self.name(gradient._function, is_own=True)
        self._proto.registered_gradients.add(gradient_func=name, registered_op_type=kind)
        inputs = {id(x): f"{a.name}:0" for x, a in zip(forward.inputs, proto.signature.input_arg)}
        captures = [
            protos.CapturedTensor(
                name=inputs.get(id(x), x.name), concrete_function=proto.signature.name
            )
            if _is_in(x, forward)
            else x
            for x in gradient.captured_inputs
        ]
        return name, gradient, captures


def _is_in(tensor: Any, function: Function) -> bool:
    return isinstance(tensor, SymbolicTensor) and tensor.graph is function.graph
