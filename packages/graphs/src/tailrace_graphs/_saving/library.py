"""The functions of one file, which are named by their order in it.

A custom gradient is a Python function until now. It is traced here, and registered under a name
that its node carries. What it needs from that node's function, it names as captured tensors.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from typing import Any, TypeGuard

from tailrace_formats import protos, schemas
from tailrace_gradients.extend import dense
from tailrace_graphs._building.function_graphs import FunctionGraph
from tailrace_graphs._building.functions import GRADIENT_ATTR, Function, needed, output_names
from tailrace_graphs._building.operations import Operation, SymbolicTensor
from tailrace_graphs._compiler.source import CALLEES
from tailrace_graphs._tracing.concrete import ConcreteFunction
from tailrace_tensors import TensorSpec, convert_to_tensor

Gradient = tuple[str, ConcreteFunction, list[Any]]  # Its name, its trace and what it captures.


def shapes_attr(tensors: Any) -> Any:
    """The value of `_output_shapes`, without which TensorFlow knows nothing of a call's results."""
    return schemas.encode_attr([y.known.shape for y in tensors], "list(shape)")


def _resource_of(op: Operation) -> Hashable:
    """What the nodes that stand for one resource have in common: its name, within their file."""
    if (schema := schemas.find(op.type)) is None or "shared_name" not in schema.attrs:
        return None
    file = None if isinstance(op.graph, FunctionGraph) else op.graph._library
    return (
        op
        if op.attrs["shared_name"] in ("", schemas.ANONYMOUS)
        else (file, op.attrs["shared_name"])
    )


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
        self._shared: dict[Hashable, bytes] = {}
        self._rules = 0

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

    def creates(self, function: Function) -> None:
        """Have the resource that a function makes shared under a name that no other one has."""
        for op in (op for inner in function.reachable() for op in inner.operations()):
            if key := _resource_of(op):
                self._shared_name(key)

    def _shared_name(self, resource: Hashable) -> bytes:
        """What came from a file is renamed too, since another file may use the same name."""
        return self._shared.setdefault(resource, b"resource_%d" % len(self._shared))

    def finish(self) -> list[Gradient]:
        """Write the functions that were named since the last time. Gives their custom gradients.

        As in TensorFlow those are of the first order, since a gradient may well use itself.
        """
        found = self._write_pending()
        self._with_gradients = False
        gradients = [self._register(*gradient) for gradient in found]
        self._write_pending()
        return gradients

    def _write_pending(self) -> list[tuple[Any, ...]]:
        found: list[tuple[Any, ...]] = []
        while (written := len(self._proto.function)) < len(self._pending):
            found += self._write(*self._pending[written])
        return found

    def _write(self, name: str, function: Function) -> Iterator[tuple[Any, ...]]:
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
        for node in proto.node_def:
            op = function.graph.get_operation_by_name(node.name)
            if node.op in CALLEES or node.name in results:
                # A gradient may have given the node more outputs since this definition was made.
                count = len(output_names(node.op, node, function.graph._library))
                node.attr["_output_shapes"].CopyFrom(shapes_attr(op.outputs[:count]))
            self._adapt(node, renamed)
            if (key := _resource_of(op)) in self._shared or (type(key) is tuple and key[0]):
                node.attr["shared_name"].s = self._shared_name(key)
                node.attr.pop("container", None)
            if op.rule:
                self._rules += 1
                node.attr[GRADIENT_ATTR].s = (kind := f"CustomGradient-{self._rules}").encode()
                if gradient := gradients.get(op):
                    yield kind, gradient, function, proto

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


def _is_in(tensor: Any, function: Function) -> TypeGuard[SymbolicTensor]:
    return isinstance(tensor, SymbolicTensor) and tensor.graph is function.graph
