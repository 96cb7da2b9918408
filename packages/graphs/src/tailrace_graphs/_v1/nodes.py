"""The few nodes that a program adds around an imported graph, and the variables that it has."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from tailrace_formats import DType, dtypes, protos, schemas
from tailrace_graphs._building.graph import Graph, get_default_graph
from tailrace_graphs._building.operations import Operation, SymbolicTensor
from tailrace_tensors import TensorShape, convert_to_tensor


def add_node(
    graph: Graph, op: str, name: str | None, inputs: Iterable[str] = (), **attrs: Any
) -> Operation:
    """Add one node, under a name that is free."""
    schema, unique = schemas.find(op), graph.unique_name(name or op)
    assert schema is not None
    encoded = {
        key: schemas.encode_attr(value, schema.attrs[key].kind) for key, value in attrs.items()
    }
    graph._add({unique: protos.NodeDef(name=unique, op=op, input=inputs, attr=encoded)})
    return graph.get_operation_by_name(unique)


def as_symbolic(graph: Graph, value: Any) -> SymbolicTensor:
    """A tensor of the graph. A plain value or an eager tensor is added as a constant."""
    if isinstance(value, (SymbolicTensor, GraphVariable)):
        return graph.as_graph_element(value)
    tensor = convert_to_tensor(value)
    return add_node(graph, "Const", None, dtype=tensor.dtype, value=np.asarray(tensor)).outputs[0]


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> SymbolicTensor:
    """A tensor of the default graph that has to be fed."""
    known = TensorShape(shape)
    attrs: dict[str, Any] = {
        "dtype": dtypes.as_dtype(dtype),
        "shape": tuple(known) if known else None,
    }
    return add_node(get_default_graph(), "Placeholder", name, **attrs).outputs[0]


class GraphVariable:
    """A variable of an imported graph. Its value belongs to each session that runs the graph."""

    def __init__(self, graph: Graph, proto: Any, prefix: str) -> None:
        self.graph, self.name, self.trainable = graph, prefix + proto.variable_name, proto.trainable
        self._proto, self._prefix = proto, prefix

    def __repr__(self) -> str:
        return f"<tf.Variable {self.name!r} shape={self.shape} dtype={self.dtype.name}>"

    @property
    def op(self) -> Operation:
        """The node that holds it."""
        return self.graph.get_operation_by_name(self.name.partition(":")[0])

    @property
    def initializer(self) -> Operation:
        """The operation that gives it its first value."""
        return self.graph.get_operation_by_name(self._prefix + self._proto.initializer_name)

    @property
    def dtype(self) -> DType:
        """The type of the elements, which for a TF1 variable is marked as a reference."""
        return self.op.get_attr("dtype") if self._proto.is_resource else self.op.outputs[0].dtype

    @property
    def shape(self) -> TensorShape:
        """The declared shape."""
        return TensorShape(self.op.get_attr("shape"))

    def get_shape(self) -> TensorShape:
        """The same as `shape`."""
        return self.shape

    def eval(self, session: Any = None) -> Any:
        """Its value in a session, by default the default one."""
        return self._as_graph_element().eval(session=session)

    def _as_graph_element(self) -> SymbolicTensor:
        snapshot = self._prefix + self._proto.snapshot_name
        return self.graph.get_tensor_by_name(snapshot if self._proto.is_resource else self.name)


def get_collection(key: str, scope: str | None = None) -> list[Any]:
    """A collection of the default graph."""
    return get_default_graph().get_collection(key, scope)


def global_variables(scope: str | None = None) -> list[GraphVariable]:
    """The variables of the default graph that checkpoints keep."""
    return get_collection("variables", scope)


def trainable_variables(scope: str | None = None) -> list[GraphVariable]:
    """The variables of the default graph that training changes."""
    return get_collection("trainable_variables", scope)


def initializers(graph: Graph, collection: str) -> list[str]:
    """The names of the operations that set up a collection of variables or of tables."""
    items = [getattr(item, "initializer", item) for item in graph.get_collection(collection)]
    return [item.name.partition(":")[0] for item in items]


def _group(name: str, collection: str) -> Operation:
    graph = get_default_graph()
    return add_node(graph, "NoOp", name, [f"^{node}" for node in initializers(graph, collection)])


def global_variables_initializer() -> Operation:
    """An operation that gives every global variable its first value."""
    return _group("init", "variables")


def local_variables_initializer() -> Operation:
    """An operation that gives every local variable its first value."""
    return _group("init", "local_variables")


def tables_initializer(name: str = "init_all_tables") -> Operation:
    """An operation that fills every lookup table."""
    return _group(name, "table_initializer")
