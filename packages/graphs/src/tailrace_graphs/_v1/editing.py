"""Working on a graph by its `NodeDef`s, as the C API does."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tailrace_base.errors import InvalidArgumentError, OpError
from tailrace_formats import schemas
from tailrace_graphs._building import shapes
from tailrace_graphs._building.functions import effect_of, needed, output_names
from tailrace_graphs._building.graph import Graph
from tailrace_graphs._building.operations import Operation, SymbolicTensor
from tailrace_graphs._compiler.plan import Plan
from tailrace_graphs._compiler.source import parse_port
from tailrace_graphs._v1.session import Session, plan_of
from tailrace_tensors.extend import Resources


def nodes_of(graph: Graph) -> dict[str, Any]:
    """The graph's own nodes, by name."""
    return graph._nodes


def functions_of(graph: Graph) -> dict[str, Any]:
    """The graph's own library, by name. Functions may be added to it."""
    return graph._library.functions


def versions_of(graph: Graph) -> Any:
    """The graph's `VersionDef`."""
    return graph._versions


def node_of(op: Operation) -> Any:
    """An operation's own node. After changing it, call `forget_inputs_and_attrs`."""
    return op._node_def


def forget_inputs_and_attrs(op: Operation) -> None:
    """Have an operation read its node anew. Plans that were made before stay as they are."""
    for name in ("inputs", "attrs"):
        vars(op).pop(name, None)


def output_names_of(op: Operation) -> list[str]:
    """How a function refers to each of an operation's outputs."""
    return output_names(op.type, op._node_def, op.graph._library)


def add_node_def(graph: Graph, node: Any) -> None:
    """Add a node whose inputs and attributes have been checked, unless their shapes do not fit."""
    graph._add({node.name: node})
    op = graph.get_operation_by_name(node.name)
    try:
        for x in op.inputs:
            x.known  # noqa: B018 - One from a file is inferred now.
        if schemas.find(node.op) and not node.op.startswith(("Placeholder", "Variable")):
            for output, known in zip(op.outputs, shapes.of_outputs(op)):
                output.known = known
    except (ValueError, OpError):
        del graph._nodes[node.name], graph._operations[node.name]
        raise


def extend_graph(graph: Graph, graph_def: Any) -> None:
    """Add nodes under their own names. They may take the tensors that the graph has."""
    nodes = {node.name: node for node in graph_def.node}
    if taken := nodes.keys() & graph._nodes:
        raise InvalidArgumentError(f"The graph has a node named {min(taken)!r} already.")
    sources = {parse_port(text).node for node in nodes.values() for text in node.input}
    if missing := sources - nodes.keys() - graph._nodes.keys():
        raise InvalidArgumentError(f"A node takes {min(missing)!r}, which the graph lacks.")
    graph._add(nodes)
    graph._library.functions |= {f.signature.name: f for f in graph_def.library.function}


def constant_value(tensor: SymbolicTensor) -> Any:
    """A tensor's value, if it follows from constants and known shapes alone, or else None."""
    if (value := tensor._static_value()) is not None:
        return value
    edges = (x for op in needed([tensor.op]) for x in op.inputs if x.op.type != "Const")
    known = {x: value for x in edges if (value := x._static_value()) is not None}
    for op in needed([tensor.op], known):
        schema = schemas.find(op.type)
        if (
            not schema
            or schema.stateful
            or "Placeholder" in op.type
            or effect_of(op.type, op.attrs)
        ):
            return None
    plan = plan_of(tensor.graph, Resources(), list(known), [tensor], once=True)
    return plan(list(map(np.asarray, known.values())))[0]


def plan_in(
    session: Session, feeds: Sequence[Any], ends: Sequence[Any], done: Sequence[Operation] = ()
) -> Plan:
    """A plan over a session's variables. Control edges from the `done` operations are met."""
    return plan_of(session.graph, session._open_resources(), feeds, ends, done=done)
