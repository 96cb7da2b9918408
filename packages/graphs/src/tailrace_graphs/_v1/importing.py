"""Adding a stored graph to the default graph: a `GraphDef`, a `MetaGraphDef` or a SavedModel.

Importing checks names and edges, but not ops: one without a kernel matters only if a run needs it.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tailrace_base.errors import InvalidArgumentError
from tailrace_filesystems import Path, gfile
from tailrace_formats import (
    asset_paths,
    init_op_name,
    protos,
    read_meta_graph,
    read_saved_model,
    select_meta_graph,
)
from tailrace_graphs._building.graph import Graph, get_default_graph
from tailrace_graphs._compiler.source import CONTROL, ENTERS, parse_port
from tailrace_graphs._v1.session import Session
from tailrace_graphs._v1.variables import GraphVariable, initializers


def _copy(cls: Any, proto: Any) -> Any:
    """Our own copy of a caller's proto, which they remain free to change."""
    copy = cls()
    copy.CopyFrom(protos.adopt(cls, proto))
    return copy


def _as_symbolic(graph: Graph, value: Any) -> Any:
    is_variable = hasattr(value, "_as_graph_element")
    return graph.as_graph_element(value) if is_variable else graph.capture(value)


def _places(node: Any) -> Any:
    """The nodes that one must be placed with."""
    return node.attr["_class"].list.s if "_class" in node.attr else ()


def merge_graph_def(
    graph: Graph, graph_def: Any, scope: str, input_map: Mapping[str, Any]
) -> dict[str, str]:
    """Move the nodes of a `GraphDef` that we own into `graph`. Returns the name that each got.

    A `scope` that ends in "/" is used as it is, and any other is made unique.
    """
    prefix = scope if scope.endswith("/") else scope and f"{graph.unique_name(scope)}/"
    mapped = {
        parse_port(name): _as_symbolic(graph, value).name for name, value in input_map.items()
    }
    nodes = {node.name: node for node in graph_def.node}
    if len(nodes) < len(graph_def.node):
        repeated = next(node.name for node in graph_def.node if nodes[node.name] is not node)
        raise ValueError(f"The GraphDef has more than one node named {repeated!r}.")
    if strays := [port.node for port in mapped if port.node not in nodes]:
        raise ValueError(f"input_map names {strays}, which the GraphDef does not have.")
    names = {name: prefix + name for name in nodes}
    for name in [name for name in nodes if names[name] in graph._nodes]:
        while names[name] in graph._nodes or names[name].removeprefix(prefix) in nodes:
            names[name] = graph.unique_name(names[name])
    is_renamed = bool(mapped) or any(old != new for old, new in names.items())
    for node in nodes.values():
        for position, text in enumerate(node.input):
            port = parse_port(text)
            if port.node not in nodes:
                raise ValueError(
                    f"The node {node.name!r} takes {text!r}, which the GraphDef does not have."
                )
            if is_renamed:
                renamed = text.replace(port.node, names[port.node], 1)
                node.input[position] = (
                    renamed if port.position == CONTROL else mapped.get(port, renamed)
                )
        if is_renamed:
            node.name = names[node.name]
            for index, place in enumerate(places := _places(node)):
                if (other := place.removeprefix(b"loc:@").decode()) in names:
                    places[index] = f"loc:@{names[other]}".encode()
        if node.op in ENTERS and graph._nodes:  # Loops are told apart by this name alone.
            node.attr["frame_name"].s += f"@{len(graph._nodes)}".encode()
    functions = {function.signature.name: function for function in graph_def.library.function}
    for name in functions.keys() & graph._library.functions:
        if functions[name] != graph._library[name]:
            raise InvalidArgumentError(f"The graph already has another function named {name!r}.")
    if not graph._nodes or graph_def.versions.producer < graph._versions.producer:
        graph._versions.CopyFrom(graph_def.versions)
    graph._add({node.name: node for node in nodes.values()})
    graph._library.functions |= functions
    return names | {"": prefix}


def _element(graph: Graph, names: Mapping[str, str], name: str) -> Any:
    node, colon, index = name.partition(":")
    if not node or node not in names:
        raise ValueError(f"The GraphDef has no node named {node!r}.")
    try:
        return graph.as_graph_element(names[node] + colon + index)
    except KeyError as error:
        raise ValueError(error.args[0]) from None


def import_graph_def(
    graph_def: Any,
    input_map: Mapping[str, Any] | None = None,
    return_elements: Sequence[str] | None = None,
    name: str | None = None,
    op_dict: Any = None,
    producer_op_list: Any = None,
) -> list[Any] | None:
    """Add a graph's nodes to the default graph, under the scope `name` ("import" by default).

    `input_map` puts other tensors in place of named ones. Returns what `return_elements` names.
    """
    graph, scope = get_default_graph(), "import" if name is None else name
    names = merge_graph_def(graph, _copy(protos.GraphDef, graph_def), scope, input_map or {})
    return None if return_elements is None else [_element(graph, names, n) for n in return_elements]


class Saver:
    """Restores a checkpoint through the ops that a graph was saved with."""

    def __init__(self, saver_def: Any) -> None:
        self.saver_def = saver_def

    def restore(self, sess: Session, save_path: Path) -> None:
        """Give the session's variables the values in the checkpoint with this prefix."""
        if save_path is None:
            raise ValueError("There is no checkpoint to restore: save_path is None.")
        path = os.fsdecode(save_path)
        if not (gfile.exists(f"{path}.index") or gfile.glob(path)):
            raise ValueError(f"{path} is not the prefix of a checkpoint: there is no {path}.index.")
        sess._run_once(
            [self.saver_def.restore_op_name],
            {self.saver_def.filename_tensor_name: os.fsencode(path)},
        )


def add_meta_graph(
    graph: Graph, meta_graph: Any, scope: str = "", input_map: Mapping[str, Any] | None = None
) -> tuple[Saver | None, dict[str, str]]:
    """Move a `MetaGraphDef` that we own into `graph`. Returns its saver, and its nodes' names."""
    names = merge_graph_def(graph, meta_graph.graph_def, scope, input_map or {})
    variables: dict[str, GraphVariable] = {}
    for key, collection in meta_graph.collection_def.items():
        kind = collection.WhichOneof("kind")
        values = list(getattr(collection, kind).value) if kind else []
        if kind == "node_list":
            values = [_element(graph, names, n) for n in values if n.partition(":")[0] in names]
        elif kind == "bytes_list" and key.endswith(("variables", "global_step")):
            found = [
                protos.parse(protos.VariableDef, data, f"A variable in {key!r}") for data in values
            ]
            values = [
                variables.setdefault(v.variable_name, GraphVariable(graph, v, names[""]))
                for v in found
            ]
            for variable in values:
                variable.trainable |= key == "trainable_variables"
        graph.get_collection_ref(key).extend(values)
    saver_def = _copy(protos.SaverDef, meta_graph.saver_def)
    if not saver_def.restore_op_name:
        return None, names
    for field in ("filename_tensor_name", "restore_op_name"):
        setattr(saver_def, field, _element(graph, names, getattr(saver_def, field)).name)
    return Saver(saver_def), names


def import_meta_graph(
    meta_graph_or_file: Any,
    clear_devices: bool = False,
    import_scope: str | None = None,
    *,
    input_map: Mapping[str, Any] | None = None,
) -> Saver | None:
    """Add a MetaGraph and its collections to the default graph. Returns its saver, if it has one.

    The devices that a file names never have an effect, so `clear_devices` is not needed.
    """
    if isinstance(meta_graph_or_file, (str, bytes, os.PathLike)):
        meta_graph = read_meta_graph(meta_graph_or_file)
    else:
        meta_graph = _copy(protos.MetaGraphDef, meta_graph_or_file)
    return add_meta_graph(get_default_graph(), meta_graph, import_scope or "", input_map)[0]


def restore_saved_model(
    sess: Session,
    meta_graph: Any,
    export_dir: Path,
    scope: str = "",
    input_map: Mapping[str, Any] | None = None,
    default_init: Iterable[str] = (),
) -> None:
    """Move a SavedModel's MetaGraph into a session, restore its variables and run its init op."""
    graph = sess.graph
    saver, names = add_meta_graph(graph, meta_graph, scope, input_map)
    folder = gfile.join(export_dir, "variables")
    if saver and (
        gfile.exists(gfile.join(folder, "variables.index"))
        or any(n.op.startswith("Var") for n in meta_graph.graph_def.node)
    ):
        path = os.fsencode(gfile.join(folder, "variables"))
        sess._run_once(
            [saver.saver_def.restore_op_name], {saver.saver_def.filename_tensor_name: path}
        )
    assets = {
        _element(graph, names, n).name: os.fsencode(p)
        for n, p in asset_paths(meta_graph, export_dir).items()
    }
    if init_op := init_op_name(meta_graph):
        sess._run_once([_element(graph, names, init_op).name], assets)
    else:
        items = [item for key in default_init for item in graph.get_collection(key)]
        sess._run_once([op.name for op in initializers(items)], assets)


def load_into_session(
    sess: Session,
    tags: Iterable[str],
    export_dir: Path,
    import_scope: str | None = None,
    *,
    input_map: Mapping[str, Any] | None = None,
    clear_devices: bool = False,
) -> Any:
    """Load a SavedModel into a session, ready to run. Returns its `MetaGraphDef`."""
    saved_model = read_saved_model(export_dir)
    try:
        meta_graph = select_meta_graph(saved_model, tags)
    except ValueError as error:
        raise RuntimeError(error) from None
    restore_saved_model(
        sess, _copy(protos.MetaGraphDef, meta_graph), export_dir, import_scope or "", input_map
    )
    return meta_graph
