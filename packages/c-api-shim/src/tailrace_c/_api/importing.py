"""Importing a `GraphDef`. One that is refused leaves the graph as it was."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any

from tailrace_base.errors import InvalidArgumentError
from tailrace_c._api.graphs import NAME, Graph, Operation
from tailrace_c._api.nodes import schema_of
from tailrace_c._bridge.arguments import Buffer, Endpoint, Pointer, kind_of
from tailrace_c._bridge.calls import api, api_table, deleted_by
from tailrace_c._bridge.memory import Owner
from tailrace_formats import protos
from tailrace_graphs import extend

_CONTROL = -1


@dataclasses.dataclass
class Options:
    prefix: str = ""
    device: str = ""
    uniquify_names: bool = False
    uniquify_prefix: bool = False
    mapping: dict[tuple[str, int], Endpoint] = dataclasses.field(default_factory=dict)
    after: list[Operation] = dataclasses.field(default_factory=list)
    outputs: list[tuple[str, int]] = dataclasses.field(default_factory=list)
    operations: list[str] = dataclasses.field(default_factory=list)


@dataclasses.dataclass
class Results(Owner):
    outputs: list[Endpoint]
    operations: list[Operation]
    unused: list[tuple[str, int]]

    def hand_over(self, items: Sequence[Any], c_type: str, count: Pointer, out: Pointer) -> None:
        kind = kind_of(c_type)
        (array := Pointer(kind, self.space(len(items) * kind.layout.size))).write(items)
        count.write([len(items)])
        out.write([array.address])


def _prefix(graph: Graph, options: Options) -> str:
    if not (wanted := options.prefix.removesuffix("/")):
        return ""
    if not NAME.fullmatch(wanted):
        raise InvalidArgumentError(f"{wanted!r} cannot start the name of an operation.")
    choices = itertools.chain([wanted], (f"{wanted}_{count}" for count in itertools.count(1)))
    return next(f"{c}/" for c in choices if not (options.uniquify_prefix and graph.has_scope(c)))


def _output_types(node: Any, functions: dict[str, Any]) -> dict[int, Any]:
    attrs = (schema := schema_of(node.op, functions)).node_attrs(node)
    return dict(enumerate(dtype for output in schema.outputs for dtype in output.dtypes(attrs)))


def _add_control_edges(graph: Graph, names: dict[str, str], options: Options) -> None:
    """Remap control inputs, and have the nodes that start the imported graph wait for `after`."""
    remapped = {
        f"^{names[name]}": f"^{target.operation.op.name}"
        for (name, position), target in options.mapping.items()
        if position == _CONTROL and name in names
    }
    imported = set(names.values())
    for node in (graph.nodes[name] for name in imported):
        edges = [remapped.get(text, text) for text in node.input]
        if imported.isdisjoint(extend.parse_port(text).node for text in edges):
            edges += [f"^{operation.op.name}" for operation in options.after]
        node.input[:], node.device = edges, node.device or options.device


def import_graph_def(graph: Graph, graph_def: Any, options: Options) -> Results:
    nodes = {node.name: node for node in graph_def.node}
    functions = graph.functions | {f.signature.name: f for f in graph_def.library.function}

    def has(name: str, position: int) -> bool:
        return name in nodes and (
            position == _CONTROL or position in _output_types(nodes[name], functions)
        )

    with graph.lock:
        prefix = _prefix(graph, options)
        taken = graph.nodes.keys() & {prefix + name for name in nodes}
        if taken and not options.uniquify_names:
            raise InvalidArgumentError(f"the graph has an operation named {min(taken)!r} already.")
        for port in [*options.outputs, *((name, _CONTROL) for name in options.operations)]:
            if port not in options.mapping and not has(*port):
                raise InvalidArgumentError(f"{port} is to be returned, but the GraphDef lacks it.")
        used = {port: to for port, to in options.mapping.items() if has(*port)}
        for (name, position), to in used.items():
            wanted = position != _CONTROL and _output_types(nodes[name], functions)[position]
            if wanted and wanted is not to.tensor.dtype.base_dtype:
                raise InvalidArgumentError(f"{to.tensor!r} cannot stand for a {wanted.name}.")
        data = {f"{n}:{i}": graph.own([to])[0] for (n, i), to in used.items() if i != _CONTROL}
        gradients = {g.function_name: g.gradient_func for g in graph_def.library.gradient}
        names = extend.merge_graph_def(graph.graph, graph_def, prefix, data)
        del names[""]
        graph.gradient_names |= gradients
        if options.after or options.device or len(used) > len(data):
            _add_control_edges(graph, names, options)
    return Results(
        [
            options.mapping.get((name, position))
            or Endpoint(graph.operation(names[name]), position)
            for name, position in options.outputs
        ],
        [graph.operation(names[name]) for name in options.operations],
        [port for port in options.mapping if port not in used],
    )


@api("TF_GraphImportGraphDefWithResults", "TF_GraphImportGraphDef")
def import_buffer(graph: Graph, buffer: Buffer, options: Options) -> Results:
    return import_graph_def(graph, buffer.parse(protos.GraphDef), options)


@api()
def TF_GraphImportGraphDefWithReturnOutputs(
    graph: Graph, buffer: Buffer, options: Options, out: Pointer, count: int
) -> None:
    if count != len(options.outputs):
        raise InvalidArgumentError(f"{len(options.outputs)} outputs were asked for, not {count}.")
    out.write(import_buffer(graph, buffer, options).outputs)


api("TF_NewImportGraphDefOptions")(Options)
deleted_by("TF_DeleteImportGraphDefOptions", "TF_DeleteImportGraphDefResults")

api_table(
    "TF_ImportGraphDefOptions",
    {
        "SetPrefix": lambda o, prefix: setattr(o, "prefix", prefix),
        "SetDefaultDevice": lambda o, device: setattr(o, "device", device),
        "SetUniquifyNames": lambda o, flag: setattr(o, "uniquify_names", flag),
        "SetUniquifyPrefix": lambda o, flag: setattr(o, "uniquify_prefix", flag),
        "AddInputMapping": lambda o, name, position, to: o.mapping.update({(name, position): to}),
        "RemapControlDependency": lambda o, name, to: o.mapping.update(
            {(name, _CONTROL): Endpoint(to, _CONTROL)}
        ),
        "AddControlDependency": lambda o, operation: o.after.append(operation),
        "AddReturnOutput": lambda o, name, position: o.outputs.append((name, position)),
        "AddReturnOperation": lambda o, name: o.operations.append(name),
        "NumReturnOutputs": lambda o: len(o.outputs),
        "NumReturnOperations": lambda o: len(o.operations),
    },
)


@api()
def TF_ImportGraphDefResultsReturnOutputs(results: Results, count: Pointer, out: Pointer) -> None:
    results.hand_over(results.outputs, "TF_Output", count, out)


@api()
def TF_ImportGraphDefResultsReturnOperations(
    results: Results, count: Pointer, out: Pointer
) -> None:
    results.hand_over(results.operations, "TF_Operation*", count, out)


@api()
def TF_ImportGraphDefResultsMissingUnusedInputMappings(
    results: Results, count: Pointer, names: Pointer, positions: Pointer
) -> None:
    results.hand_over([results.text(name) for name, _ in results.unused], "char*", count, names)
    results.hand_over([position for _, position in results.unused], "int", count, positions)
