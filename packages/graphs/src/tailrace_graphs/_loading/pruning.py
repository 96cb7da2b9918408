"""Part of a TF1 graph as a function, which captures the variables and tables that it uses.

A function cannot take TF1's references. So a reference becomes a handle, an op that updates through
one becomes its successor for handles, and any other user reads the variable first.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tailrace_base.errors import UnimplementedError
from tailrace_formats import dtypes, protos, schemas
from tailrace_graphs._building import shapes
from tailrace_graphs._building.functions import Function, needed
from tailrace_graphs._building.graph import Graph
from tailrace_graphs._building.operations import Operation, SymbolicTensor
from tailrace_tensors import Variable
from tailrace_tensors.extend import kernels

_FORWARDS = ("RefIdentity", "RefSwitch", "RefEnter", "RefExit", "RefMerge", "RefNextIteration")
_SUCCESSORS = {
    "Assign": "AssignVariableOp",
    "AssignAdd": "AssignAddVariableOp",
    "AssignSub": "AssignSubVariableOp",
    "IsVariableInitialized": "VarIsInitializedOp",
}


def maker_of(op: Operation) -> Operation | None:
    """What makes the variable or table that a node stands for: itself, or a node that it calls."""
    found = [op]
    if op.type.endswith("PartitionedCall") and not op.inputs and len(op.outputs) == 1:
        callees = op.attrs["f"].reachable() if op.outputs[0].dtype is dtypes.resource else ()
        found = [inner for function in callees for inner in function.operations()]
    table = kernels()
    return next((x for x in found if x.type in table and table[x.type].runs == "resource"), None)


def _is_reference(x: SymbolicTensor) -> bool:
    """A variable's snapshot counts, since it sees later updates."""
    is_snapshot = x.op.type == "Identity" and x.op.inputs[0].op.type in ("Variable", "VariableV2")
    return is_snapshot or x.dtype is not x.dtype.base_dtype


class _Copy:
    """The function's graph, whose nodes keep the names that they have in the source."""

    def __init__(self, source: Graph) -> None:
        self.graph = graph = Graph()
        graph._library, graph._versions = source._library, source._versions
        graph._functions, graph.building_function = source._functions, True
        graph._scopes = dict.fromkeys(source._nodes, 0)
        self._given: dict[int, str] = {}
        self._fed: set[int] = set()

    def add(self, op: str, name: str, inputs: Sequence[str], attrs: Mapping[str, Any]) -> str:
        schema = schemas.find(op)
        assert schema is not None
        kept = {
            k: schemas.encode_attr(attrs[k], a.kind) for k, a in schema.attrs.items() if k in attrs
        }
        self.graph._nodes[name] = protos.NodeDef(name=name, op=op, input=inputs, attr=kept)
        return name

    def input(self, x: SymbolicTensor, handle: Any = None) -> SymbolicTensor:
        """A placeholder for a tensor that is fed, or for a resource."""
        dtype, known = (
            (x._dtype, x.known) if handle is None else (handle.dtype, shapes.of_value(handle))
        )
        is_whole = handle is not None or x.op.type.startswith("Placeholder")
        name = x.op.name if is_whole else self.graph.unique_name(x.op.name)
        self._given[id(x)] = self.add(
            "Placeholder", name, (), {"dtype": dtype, "shape": known.shape}
        )
        self._fed |= {id(x)} if handle is None else set()
        stand_in = self.graph.get_tensor_by_name(f"{name}:0")
        stand_in.known = shapes.common([known])
        return stand_in

    def edge(self, x: SymbolicTensor) -> str:
        return self._given.get(id(x), x.name)

    def value(self, x: SymbolicTensor, after: Sequence[str] = ()) -> str:
        """The edge for a tensor's value, which for a reference is read when it is used."""
        if id(x) in self._fed or not _is_reference(x):
            return self.edge(x)
        name = self.graph.unique_name(f"{x.op.name}/value")
        return self.add("ReadVariableOp", name, [self.edge(x), *after], {"dtype": x._dtype})

    def copy(self, op: Operation) -> None:
        after = [f"^{other.name}" for other in op.control_inputs]
        schema = schemas.find(op.type)
        references = sum(a.is_ref for a in schema.inputs) if schema else 0
        if op.type in _FORWARDS or (op.type == "Identity" and _is_reference(op.outputs[0])):
            inputs = [self.edge(x) if _is_reference(x) else self.value(x) for x in op.inputs]
            attrs = op.attrs | {"T": dtypes.resource}
            self.add(op.type.removeprefix("Ref"), op.name, inputs + after, attrs)
        elif references:
            self._succeed(op, references, after)
        else:
            node = self.graph._nodes[op.name] = op.node_def
            node.input[:] = [self.value(x, after) for x in op.inputs] + after

    def _succeed(self, op: Operation, references: int, after: list[str]) -> None:
        options = (_SUCCESSORS.get(op.type, ""), f"Resource{op.type}", f"{op.type}V2")
        if (successor := next(filter(schemas.find, options), None)) is None:
            raise UnimplementedError(f"{op.name!r} is a {op.type}, which cannot be in a function.")
        handles = list(map(self.edge, op.inputs[:references]))
        inputs = handles + [self.value(x, after) for x in op.inputs[references:]] + after
        attrs = {"dtype": op.attrs.get("T")} | op.attrs | {"validate_shape": False}
        if not any(map(_is_reference, op.outputs)):
            self.add(successor, op.name, inputs, attrs)
            return
        update = self.add(successor, self.graph.unique_name(f"{op.name}/update"), inputs, attrs)
        self.add("Identity", op.name, [handles[0], f"^{update}"], {"T": dtypes.resource})


def pruned(
    label: str,
    source: Graph,
    feeds: Sequence[SymbolicTensor],
    fetches: Sequence[Any],
    owner: Callable[[Operation], Any],
) -> Function:
    """The function from `feeds` to `fetches`. `owner` gives the variable or table of a node."""
    copy, tensors = _Copy(source), [y for y in fetches if isinstance(y, SymbolicTensor)]
    targets = [y for y in fetches if isinstance(y, Operation)]
    inputs, fed = [copy.input(x) for x in feeds], set(map(id, feeds))
    operations = needed([y.op for y in tensors if id(y) not in fed] + targets, feeds)
    owners = {op: owner(op) for op in operations if maker_of(op)}
    handles = [x.handle if isinstance(x, Variable) else x.resource_handle for x in owners.values()]
    inputs += [copy.input(op.outputs[0], handle) for op, handle in zip(owners, handles)]
    for op in operations:
        if op.name not in copy.graph._nodes:
            copy.copy(op)
    names = [
        copy.add("Identity", copy.graph.unique_name("Identity"), [copy.value(y)], {"T": y._dtype})
        for y in tensors
    ]
    outputs = [copy.graph.get_tensor_by_name(f"{name}:0") for name in names]
    effects = [copy.graph.get_operation_by_name(op.name) for op in targets]
    variables = [x for x in owners.values() if isinstance(x, Variable)]
    return Function(label, copy.graph, inputs, outputs, effects, handles, variables)
