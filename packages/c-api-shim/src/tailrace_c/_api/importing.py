"""Importing a `GraphDef`. One that is refused leaves the graph as it was."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

from tailrace_base.errors import InvalidArgumentError
from tailrace_c._api.graphs import Graph, Operation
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


def _check(graph: Graph, names: set[str], options: Options, prefix: str) -> None:
    if prefix and not options.uniquify_prefix and graph.has_scope(prefix):
        raise InvalidArgumentError(f"the graph uses the prefix {prefix!r} already.")
    if not (prefix or options.uniquify_names) and (taken := names & graph.nodes.keys()):
        raise InvalidArgumentError(f"the graph has an operation named {min(taken)!r} already.")
    wanted = [port[0] for port in options.outputs if port not in options.mapping]
    if missing := {*wanted, *options.operations} - names:
        raise InvalidArgumentError(
            f"{min(missing)!r} is to be returned, but the GraphDef lacks it."
        )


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
    known, prefix = {node.name for node in graph_def.node}, options.prefix.removesuffix("/")
    with graph.lock:
        _check(graph, known, options, prefix)
        while prefix and graph.has_scope(graph.graph.unique_name(prefix, mark_as_used=False)):
            graph.graph.unique_name(prefix)
        used = {port: to for port, to in options.mapping.items() if port[0] in known}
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
