"""The variables of a TF1 graph. Their values belong to each session that runs the graph."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from tailrace_formats import DType, protos
from tailrace_graphs._building.graph import Graph, get_default_graph
from tailrace_graphs._building.operations import Operation, SymbolicTensor
from tailrace_tensors import Tensor, TensorShape, Variable, convert_to_tensor, name_scope, raw_ops
from tailrace_tensors.extend import Operand, cell_of, context, ops


class GraphVariable(Operand):
    """The nodes that a `VariableDef` names: a variable from a file, or those of a `Variable`."""

    def __init__(self, graph: Graph, proto: Any, prefix: str) -> None:
        self.graph, self.name, self.trainable = graph, prefix + proto.variable_name, proto.trainable
        self._proto, self._prefix = proto, prefix

    def __repr__(self) -> str:
        return f"<tf.Variable {self.name!r} shape={self.shape} dtype={self.dtype.name}>"

    __eq__, __ne__, __hash__ = object.__eq__, object.__ne__, object.__hash__

    def __bool__(self) -> bool:
        return True

    @property
    def op(self) -> Operation:
        """The node that holds it."""
        return self.graph.get_operation_by_name(self.name.partition(":")[0])

    @property
    def handle(self) -> SymbolicTensor:
        """That node's output: a resource, or a TF1 reference."""
        return self.op.outputs[0]

    @property
    def initializer(self) -> Operation:
        """The operation that gives it its first value."""
        return self.graph.get_operation_by_name(self._prefix + self._proto.initializer_name)

    @property
    def initial_value(self) -> SymbolicTensor:
        """Its first value."""
        return self.initializer.inputs[1]

    @property
    def dtype(self) -> DType:
        """The type of the elements, which for a TF1 variable is marked as a reference."""
        return self.op.get_attr("dtype") if self._proto.is_resource else self.handle.dtype

    _dtype = property(lambda self: self.dtype.base_dtype)
    _value = property(lambda self: self.handle._value)

    @property
    def shape(self) -> TensorShape:
        """The declared shape."""
        return TensorShape(self.op.get_attr("shape"))

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        if self._proto.is_resource:
            return ops.ReadVariableOp(self.handle, dtype=self.dtype)
        return ops.Identity(self.handle)

    def eval(self, session: Any = None) -> Any:
        """Its value in a session, by default the default one."""
        return self._as_graph_element().eval(session=session)

    def _as_graph_element(self) -> SymbolicTensor:
        snapshot = self._prefix + self._proto.snapshot_name
        return self.graph.get_tensor_by_name(snapshot if self._proto.is_resource else self.name)


def add_variable(graph: Graph, variable: Variable, initial_value: Tensor) -> None:
    """Give a new variable its nodes, and add it to the collections."""
    cell = cell_of(variable)
    with context.using(graph), graph.control_dependencies(None), name_scope(""):
        cell.name = graph.unique_name(cell.name, mark_as_used=False)
        handle = raw_ops.VarHandleOp(
            dtype=cell.dtype, shape=cell.shape, shared_name=cell.name, name=cell.name
        )
        with name_scope(cell.name):
            start = raw_ops.AssignVariableOp(resource=handle, value=initial_value, name="Assign")
            read = raw_ops.ReadVariableOp(resource=handle, dtype=cell.dtype, name="Read")
    proto = protos.VariableDef(
        variable_name=handle.name,
        initializer_name=start.name,
        snapshot_name=read.name,
        is_resource=True,
        trainable=variable.trainable,
    )
    variable._handle, variable._nodes = handle, GraphVariable(graph, proto, "")
    for key in ["variables", "trainable_variables"][: 1 + variable.trainable]:
        graph.add_to_collection(key, variable)


def _updater(op: str, how: str) -> Callable[..., Any]:
    def update(ref: Any, value: Any, use_locking: Any = None, name: str | None = None) -> Any:
        if isinstance(ref, Variable):
            return getattr(ref, how)(value, name=name)
        handle = ref.handle if isinstance(ref, GraphVariable) else ref
        value = convert_to_tensor(value, ref.dtype)
        if handle.dtype.name != "resource":
            return getattr(raw_ops, op)(ref=handle, value=value, name=name)
        done = getattr(raw_ops, f"{op}VariableOp")(resource=handle, value=value, name=name)
        with done.graph.control_dependencies([done]):
            return convert_to_tensor(ref)

    update.__name__ = update.__qualname__ = how
    update.__doc__ = f"The value of a variable, or of a TF1 reference, after its `{how}`."
    return update


assign_add, assign_sub = _updater("AssignAdd", "assign_add"), _updater("AssignSub", "assign_sub")


def assign(
    ref: Any,
    value: Any,
    validate_shape: Any = None,
    use_locking: Any = None,
    name: str | None = None,
) -> Any:
    """The value of a variable, or of a TF1 reference, after it has been replaced."""
    return _updater("Assign", "assign")(ref, value, name=name)


def global_variables(scope: str | None = None) -> list[Any]:
    """The variables of the default graph that checkpoints keep."""
    return get_default_graph().get_collection("variables", scope)


def local_variables(scope: str | None = None) -> list[Any]:
    """The variables of the default graph that checkpoints leave out."""
    return get_default_graph().get_collection("local_variables", scope)


def trainable_variables(scope: str | None = None) -> list[Any]:
    """The variables of the default graph that training changes."""
    return get_default_graph().get_collection("trainable_variables", scope)


def initializers(items: Iterable[Any]) -> list[Operation]:
    """The operations that set up some variables or tables."""
    found = (getattr(item, "initializer", item) for item in items)
    return [getattr(item, "op", item) for item in found if item is not None]


def variables_initializer(var_list: Iterable[Any], name: str = "init") -> Operation:
    """An operation that gives these variables their first values."""
    graph = get_default_graph()
    with graph.control_dependencies(initializers(var_list)):
        return graph.add_op("NoOp", (), {}, name)


def global_variables_initializer() -> Operation:
    """An operation that gives every global variable its first value."""
    return variables_initializer(global_variables())


def local_variables_initializer() -> Operation:
    """An operation that gives every local variable its first value."""
    return variables_initializer(local_variables())


def tables_initializer(name: str = "init_all_tables") -> Operation:
    """An operation that fills every lookup table."""
    return variables_initializer(get_default_graph().get_collection("table_initializer"), name)
