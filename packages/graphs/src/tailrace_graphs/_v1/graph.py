"""`tf.Graph`, and its operations and tensors, which are views of stored `NodeDef`s.

A graph only grows: no node changes once it is added, so whatever was compiled from it stays valid.
"""

from __future__ import annotations

import contextlib
import functools
import re
import threading
from collections.abc import Iterator
from typing import Any

from tailrace_base.errors import NotFoundError
from tailrace_formats import DType, dtypes, protos, schemas, shape_from_proto
from tailrace_graphs._compiler.source import CONTROL, Library, Port, parse_port
from tailrace_tensors import TensorShape


class _Defaults(threading.local):
    """What each thread has made the default, the innermost last."""

    def __init__(self) -> None:
        self.graphs: list[Graph] = []
        self.sessions: list[Any] = []


defaults = _Defaults()


class Graph:
    """Operations by name, the functions that they call, and named collections."""

    def __init__(self) -> None:
        self._nodes: dict[str, Any] = {}
        self._library = Library()
        self._operations: dict[str, Operation] = {}
        self._collections: dict[str, list[Any]] = {}
        self._scopes: set[str] = set()
        self._versions = protos.VersionDef()
        self._finalized = False

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Graph]:
        """Within the block, this thread imports into this graph."""
        defaults.graphs.append(self)
        try:
            yield self
        finally:
            defaults.graphs.pop()

    def finalize(self) -> None:
        """Refuse any further node."""
        self._finalized = True

    @property
    def finalized(self) -> bool:
        """Whether `finalize` has been called."""
        return self._finalized

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        """`name`, or if a node or a scope has it, the first of name_1, name_2... that is free."""
        unique, count = name, 0
        while unique in self._nodes or unique in self._scopes:
            count += 1
            unique = f"{name}_{count}"
        if mark_as_used:
            self._scopes.add(unique)
        return unique

    def _add(self, nodes: dict[str, Any]) -> None:
        if self._finalized:
            raise RuntimeError("The graph is finalized, so it takes no more nodes.")
        self._nodes.update(nodes)

    def get_operation_by_name(self, name: str) -> Operation:
        """The operation with this name, such as "dense/MatMul"."""
        if ":" in name:
            raise ValueError(
                f"{name!r} names a tensor. Its operation is {name.partition(':')[0]!r}."
            )
        if name not in self._nodes:
            import difflib

            close = difflib.get_close_matches(name, list(self._nodes)[:5000])
            close += [node for node in self._nodes if node.endswith(f"/{name}")][:3]
            hint = f" Is {' or '.join(map(repr, dict.fromkeys(close)))} meant?" if close else ""
            raise KeyError(f"The graph has no operation named {name!r}.{hint}")
        return self._operations.get(name) or self._operations.setdefault(
            name, Operation(self, name)
        )

    def get_tensor_by_name(self, name: str) -> SymbolicTensor:
        """The tensor with this name, such as "dense/MatMul:0"."""
        node, _, index = name.partition(":")
        if not index.isdecimal():
            raise ValueError(f"{name!r} is not a tensor's name, which is written like '{node}:0'.")
        return self.get_operation_by_name(node)._output(int(index))

    def as_graph_element(self, obj: Any) -> Any:
        """The tensor or operation of this graph that a name or an object stands for."""
        if isinstance(obj, (str, bytes)):
            name = obj if isinstance(obj, str) else obj.decode()
            return (
                self.get_tensor_by_name(name) if ":" in name else self.get_operation_by_name(name)
            )
        element = obj._as_graph_element() if hasattr(obj, "_as_graph_element") else obj
        if not isinstance(element, (SymbolicTensor, Operation)):
            raise TypeError(
                f"Expected a graph's tensor or operation, or its name, but got {obj!r:.60}."
            )
        if element.graph is not self:
            raise ValueError(f"{element!r} belongs to another graph.")
        return element

    def get_operations(self) -> list[Operation]:
        """Every operation, in the order in which they were added."""
        return list(map(self.get_operation_by_name, list(self._nodes)))

    def as_graph_def(self) -> Any:
        """A copy of this graph as a `GraphDef`."""
        library = {"function": self._library.functions.values()}
        return protos.GraphDef(node=self._nodes.values(), library=library, versions=self._versions)

    def add_to_collection(self, name: str, value: Any) -> None:
        """Append to a named list that is kept with the graph."""
        self.get_collection_ref(name).append(value)

    def get_collection_ref(self, name: str) -> list[Any]:
        """A collection itself."""
        return self._collections.setdefault(name, [])

    def get_collection(self, name: str, scope: str | None = None) -> list[Any]:
        """A copy of a collection, or of its items whose names start with the pattern `scope`."""
        items = self._collections.get(name, [])
        return [
            item for item in items if scope is None or re.match(scope, getattr(item, "name", ""))
        ]

    def get_all_collection_keys(self) -> list[str]:
        """The names of the collections."""
        return list(self._collections)


class Operation:
    """One node of a graph."""

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph, self.name = graph, name
        self._node_def = graph._nodes[name]
        self._tensors: dict[int, SymbolicTensor] = {}

    def __repr__(self) -> str:
        return f"<tf.Operation {self.name!r} type={self.type}>"

    @property
    def type(self) -> str:
        """The op's name, such as "MatMul"."""
        return self._node_def.op

    @property
    def device(self) -> str:
        """The device that the file asks for. It has no effect."""
        return self._node_def.device

    @property
    def node_def(self) -> Any:
        """A copy of the stored node."""
        return protos.NodeDef.FromString(self._node_def.SerializeToString())

    @property
    def inputs(self) -> tuple[SymbolicTensor, ...]:
        """The tensors that it takes."""
        ports = (port for port in map(parse_port, self._node_def.input) if port.position != CONTROL)
        return tuple(self.graph.get_operation_by_name(p.node)._output(p.position) for p in ports)

    @property
    def control_inputs(self) -> list[Operation]:
        """The operations that have to run before it."""
        return [
            self.graph.get_operation_by_name(i[1:]) for i in self._node_def.input if i[0] == "^"
        ]

    @property
    def outputs(self) -> list[SymbolicTensor]:
        """The tensors that it gives."""
        if self._types is None:
            raise NotFoundError(
                f"{self.name!r} is a {self.type}, a custom op whose outputs are unknown."
            )
        return [self._output(index) for index in range(len(self._types))]

    def values(self) -> tuple[SymbolicTensor, ...]:
        """The same as `outputs`."""
        return tuple(self.outputs)

    def get_attr(self, name: str) -> Any:
        """An attribute's value, with strings as bytes and shapes and tensors as protos."""
        schema = schemas.find(self.type)
        if name in self._node_def.attr:
            value = self._node_def.attr[name]
        elif schema and name in schema.defaults:
            value = schemas.encode_attr(schema.defaults[name], schema.attrs[name].kind)
        else:
            raise ValueError(f"The operation {self.name!r} has no attribute {name!r}.")
        is_list = value.WhichOneof("value") in ("list", None)
        for field, item in (value.list if is_list else value).ListFields():
            convert = dtypes.from_enum if field.name == "type" else lambda item: item
            return list(map(convert, item)) if is_list else convert(item)
        return []

    def run(self, feed_dict: Any = None, session: Any = None) -> None:
        """Run this operation in a session, by default the default one."""
        _session(session).run(self, feed_dict)

    @functools.cached_property
    def _types(self) -> list[DType] | None:
        if (schema := schemas.find(self.type)) is None:
            function = self.graph._library.functions.get(self.type)
            return function and [dtypes.from_enum(a.type) for a in function.signature.output_arg]
        attrs = dict(schema.defaults)
        for name in {name for a in schema.outputs for name in (a.type_attr, a.count_attr)} - {""}:
            if name in self._node_def.attr:
                attrs[name] = schemas.decode_attr(
                    self._node_def.attr[name], schema.attrs[name].kind
                )
            kind = attrs.get(name)
            if None in (kind if type(kind) is tuple else [kind]):
                raise ValueError(f"The node {self.name!r} lacks the attribute {name!r}.")
        return [
            dtypes.as_dtype(f"{dtype.name}_ref") if argument.is_ref else dtype
            for argument in schema.outputs
            for dtype in argument.dtypes(attrs)
        ]

    def _output(self, index: int) -> SymbolicTensor:
        if self._types is not None and index >= len(self._types):
            raise KeyError(
                f"{self.name!r} has {len(self._types)} outputs, so there is no {self.name}:{index}."
            )
        return self._tensors.get(index) or self._tensors.setdefault(
            index, SymbolicTensor(self, index)
        )


class SymbolicTensor:
    """One output of an operation. It has a value only while a session runs."""

    def __init__(self, op: Operation, value_index: int) -> None:
        self.op, self.value_index, self.graph = op, value_index, op.graph
        self.name = f"{op.name}:{value_index}"
        self._port = Port(op.name, value_index)

    def __repr__(self) -> str:
        return f"<tf.Tensor {self.name!r} shape={self.shape} dtype={self.dtype.name}>"

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        self.op.outputs  # noqa: B018 - It raises for a custom op.
        assert self.op._types is not None
        return self.op._types[self.value_index]

    @functools.cached_property
    def shape(self) -> TensorShape:
        """What the file says of the shape. Nothing is inferred from other nodes."""
        op, attrs = self.op.type, self.op._node_def.attr
        if op == "Const" and "value" in attrs:
            return TensorShape(attrs["value"].tensor.tensor_shape)
        if op.startswith(("Placeholder", "Variable")) and "shape" in attrs:
            sizes = shape_from_proto(attrs["shape"].shape)
            if sizes:
                return TensorShape(sizes)
            if sizes == () and op != "Variable" and self.graph._versions.producer > 21:
                return TensorShape(())  # Older graphs write an unknown shape as a scalar's.
        recorded = attrs["_output_shapes"].list.shape if "_output_shapes" in attrs else ()
        return TensorShape(recorded[self.value_index] if self.value_index < len(recorded) else None)

    def get_shape(self) -> TensorShape:
        """The same as `shape`."""
        return self.shape

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        """This tensor's value in a session, by default the default one."""
        return _session(session).run(self, feed_dict)


class _Global:
    graph = Graph()


def get_default_graph() -> Graph:
    """The graph of the innermost `as_default` block or session, or else the global one."""
    return defaults.graphs[-1] if defaults.graphs else _Global.graph


def reset_default_graph() -> None:
    """Replace the global graph with an empty one."""
    if defaults.graphs:
        raise AssertionError("The default graph cannot be reset within `as_default` or a session.")
    _Global.graph = Graph()


def get_default_session() -> Any:
    """The session of the innermost `with` block, or None."""
    return defaults.sessions[-1] if defaults.sessions else None


def _session(session: Any) -> Any:
    if not (session := session or get_default_session()):
        raise ValueError("There is no default session. Pass one, or use `with Session():`.")
    return session
