"""Graphs: adding operations, changing them, and what is known of their tensors."""

from __future__ import annotations

import collections
import functools
import re
import threading
from collections.abc import Iterable
from typing import Any

import tailrace_graphs
from tailrace_base.errors import InvalidArgumentError, OpError
from tailrace_c._api.nodes import Description, schema_of
from tailrace_c._bridge import handles, tensors
from tailrace_c._bridge.arguments import Buffer, Endpoint, Pointer
from tailrace_c._bridge.calls import api
from tailrace_c._bridge.memory import Owner
from tailrace_formats import protos, schemas
from tailrace_graphs import extend

NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_./>-]*")


class Operation(Owner):
    """A `TF_Operation`. `node` is the graph's own `NodeDef`."""

    def __init__(self, graph: Graph, op: Any) -> None:
        self.graph, self.op, self.handle = graph, op, handles.new(self)

    @property
    def node(self) -> Any:
        return extend.node_of(self.op)

    @functools.cached_property
    def schema(self) -> schemas.Schema:
        return schema_of(self.op.type, self.graph.functions)


class Graph:
    """A `TF_Graph`, which lives until its own handle and all of its sessions have been deleted."""

    def __init__(self) -> None:
        self.graph, self.lock = tailrace_graphs.Graph(), threading.RLock()
        self.functions, self.nodes = extend.functions_of(self.graph), extend.nodes_of(self.graph)
        self.gradient_names: dict[str, str] = {}
        self.edits = 0  # Changes to nodes that a session may have planned with.
        self._users = 1
        self._operations: dict[str, Operation] = {}
        self._indexed: list[str] = []
        self._consumers = collections.defaultdict[tuple[str, int], list[Endpoint]](list)
        self._linked = 0

    def count_user(self, change: int) -> None:
        with self.lock:
            self._users += change
            for operation in () if self._users else self._operations.values():
                handles.delete(operation.handle)

    def operation(self, name: str) -> Operation:
        with self.lock:
            if name not in self._operations:
                self._operations[name] = Operation(self, self.graph.get_operation_by_name(name))
            return self._operations[name]

    def endpoint(self, tensor: Any) -> Endpoint:
        return Endpoint(self.operation(tensor.op.name), tensor.value_index)

    def own(self, endpoints: Iterable[Endpoint]) -> list[Any]:
        """The tensors, which must be this graph's."""
        found = [endpoint.tensor for endpoint in endpoints]
        for tensor in found:
            if tensor.graph is not self.graph:
                raise InvalidArgumentError(f"{tensor.name!r} belongs to another graph.")
        return found

    def names(self) -> list[str]:
        """Those of the nodes, in the order in which they were added."""
        with self.lock:
            if len(self._indexed) != len(self.nodes):
                self._indexed = list(self.nodes)
            return self._indexed

    def consumers(self, name: str, position: int) -> list[Endpoint]:
        """The inputs that take an output, or with the position -1, that wait for an operation."""
        with self.lock:
            for consumer in self.names()[self._linked :]:
                for index, text in enumerate(self.nodes[consumer].input):
                    user = Endpoint(self.operation(consumer), index)
                    self._consumers[extend.parse_port(text)[:2]].append(user)
            self._linked = len(self.nodes)
            return self._consumers[name, position]

    def edited(self, operation: Operation) -> None:
        extend.forget_inputs_and_attrs(operation.op)
        self._consumers.clear()
        self.edits, self._linked = self.edits + 1, 0

    def has_scope(self, prefix: str) -> bool:
        return any(name == prefix or name.startswith(f"{prefix}/") for name in self.names())


class NewNode(Description):
    """A `TF_OperationDescription`. Its inputs are checked only when it is finished."""

    def __init__(self, graph: Graph, op: str, name: str) -> None:
        super().__init__(op)
        self.graph, self.name = graph, name
        self.after: list[Operation] = []

    def finish(self) -> Operation:
        graph = self.graph
        if not NAME.fullmatch(self.name):
            raise InvalidArgumentError(f"{self.name!r} cannot be the name of an operation.")
        if self.name in graph.nodes:
            raise InvalidArgumentError(f"the graph has an operation named {self.name!r} already.")
        try:
            schema = schema_of(self.op, graph.functions)
            self.inputs = [
                graph.own(x) if type(x) is list else graph.own([x])[0] for x in self.inputs
            ]
            attrs = self.settled_attrs(schema)
        except OpError as error:
            raise InvalidArgumentError(f"{error.message} [node {self.name}]") from None
        edges = [x.name.removesuffix(":0") for x in self.flat_inputs()]
        edges += dict.fromkeys(f"^{other.op.name}" for other in self.after)
        encoded = {
            name: schemas.encode_attr(value, schema.attrs[name].kind)
            for name, value in attrs.items()
            if name not in self.attrs
        }
        node = {"name": self.name, "op": self.op, "device": self.device, "input": edges}
        extend.add_node_def(graph.graph, protos.NodeDef(**node, attr=encoded | self.attrs))
        return graph.operation(self.name)


api("TF_NewGraph")(Graph)
api("TF_NewOperation", "TF_NewOperationLocked")(NewNode)


@api(raw=True)
def TF_DeleteGraph(handle: int) -> None:
    if graph := handles.delete(handle):
        graph.count_user(-1)


@api()
def TF_AddInput(node: NewNode, source: Endpoint) -> None:
    node.inputs.append(source)


@api()
def TF_AddInputList(node: NewNode, sources: Pointer, count: int) -> None:
    node.inputs.append(sources.read(count))


@api()
def TF_AddControlInput(node: NewNode, operation: Operation) -> None:
    node.after.append(operation)


@api()
def TF_ColocateWith(node: NewNode, operation: Operation) -> None:
    places = node.attrs.setdefault("_class", protos.AttrValue()).list.s
    places[:] = sorted({*places, f"loc:@{operation.op.name}".encode()})


@api("TF_FinishOperation", "TF_FinishOperationLocked", raw=True)
def finish_operation(handle: int) -> Operation:
    node = handles.get(handle)
    handles.delete(handle)
    with node.graph.lock:
        return node.finish()


@api()
def TF_GraphOperationByName(graph: Graph, name: str) -> Operation | None:
    return graph.operation(name) if name in graph.nodes else None


@api()
def TF_GraphNextOperation(graph: Graph, position: Pointer) -> Operation | None:
    [index], names = position.read(1), graph.names()
    position.write([index + (index < len(names))])
    return graph.operation(names[index]) if index < len(names) else None


@api()
def TF_GraphToGraphDef(graph: Graph, buffer: Buffer) -> None:
    with graph.lock:
        graph_def = graph.graph.as_graph_def()
    for function, gradient in graph.gradient_names.items():
        graph_def.library.gradient.add(function_name=function, gradient_func=gradient)
    buffer.fill(graph_def)


@api()
def TF_GraphVersions(graph: Graph, buffer: Buffer) -> None:
    buffer.fill(extend.versions_of(graph.graph))


def _shape(graph: Graph, output: Endpoint) -> list[int] | None:
    with graph.lock:
        shape = graph.own([output])[0].shape
    return None if shape.rank is None else [-1 if n is None else n for n in shape]


@api()
def TF_GraphGetTensorNumDims(graph: Graph, output: Endpoint) -> int:
    return -1 if (shape := _shape(graph, output)) is None else len(shape)


@api()
def TF_GraphGetTensorShape(graph: Graph, output: Endpoint, dims: Pointer, rank: int) -> None:
    if rank != (known := TF_GraphGetTensorNumDims(graph, output)):
        raise InvalidArgumentError(f"{output.tensor.name!r} has rank {known}, not {rank}.")
    dims.write(_shape(graph, output) or ())


@api()
def TF_GraphSetTensorShape(graph: Graph, output: Endpoint, dims: Pointer, rank: int) -> None:
    shape = None if rank < 0 else [None if n < 0 else n for n in dims.read(rank)]
    with graph.lock:
        graph.own([output])[0].set_shape(shape)


@api()
def TF_TryEvaluateConstant(graph: Graph, output: Endpoint, result: Pointer) -> bool:
    with graph.lock:
        value = extend.constant_value(tensor := graph.own([output])[0])
    result.write([0 if value is None else tensors.new(value, tensor.dtype)])
    return value is not None


def _define_edit(function: Any) -> None:
    @api(function.__name__)
    def edit(graph: Graph, operation: Operation, *arguments: Any) -> None:
        with graph.lock:
            function(operation.node, *arguments)
            graph.edited(operation)


@_define_edit
def TF_AddOperationControlInput(node: Any, other: Operation) -> None:
    node.input[:] = [*(i for i in node.input if i != f"^{other.op.name}"), f"^{other.op.name}"]


@_define_edit
def TF_RemoveAllControlInputs(node: Any) -> None:
    node.input[:] = [text for text in node.input if not text.startswith("^")]


@_define_edit
def TF_SetAttr(node: Any, name: str, value: Buffer) -> None:
    node.attr[name].CopyFrom(value.parse(protos.AttrValue))


@_define_edit
def TF_ClearAttr(node: Any, name: str) -> None:
    node.attr.pop(name, None)


@_define_edit
def TF_SetFullType(node: Any, full_type: Buffer) -> None:
    node.experimental_type.CopyFrom(full_type.parse(protos.FullTypeDef))


@_define_edit
def TF_SetRequestedDevice(node: Any, device: str) -> None:
    node.device = device


@api()
def TF_UpdateEdge(graph: Graph, source: Endpoint, target: Endpoint) -> None:
    with graph.lock:
        [new], old = graph.own([source]), target.among(target.operation.op.inputs, "input")
        if new.dtype.base_dtype != old.dtype.base_dtype or not new.shape.is_compatible_with(
            old.shape
        ):
            raise InvalidArgumentError(f"{new!r} cannot take the place of {old!r}.")
        target.operation.node.input[target.position] = new.name.removesuffix(":0")
        graph.edited(target.operation)


@api()
def TF_SetRequireShapeInferenceFns(graph: Graph, require: bool) -> None:
    """An op that has no shape rule is always accepted."""
