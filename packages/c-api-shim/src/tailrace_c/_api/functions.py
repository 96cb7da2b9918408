"""Functions: making one of a graph, and keeping them in a graph's library."""

from __future__ import annotations

import dataclasses
import hashlib
import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Any

from tailrace_base.errors import InvalidArgumentError
from tailrace_c._api.graphs import Graph
from tailrace_c._api.nodes import schema_of
from tailrace_c._bridge.arguments import Buffer, Pointer, parse
from tailrace_c._bridge.calls import api, deleted_by
from tailrace_c._bridge.memory import Owner
from tailrace_formats import protos, schemas
from tailrace_graphs import extend


@dataclasses.dataclass
class Function(Owner):
    definition: Any


def _copy(definition: Any) -> Any:
    return protos.FunctionDef.FromString(definition.SerializeToString())


def _free_name(wanted: str, taken: set[str]) -> str:
    name = re.sub(r"^[^a-z]+", "", re.sub(r"[^a-z0-9]", "_", wanted.lower())) or "unknown"
    options = itertools.chain([name], (f"{name}_{n}" for n in itertools.count()))
    taken.add(name := next(option for option in options if option not in taken))
    return name


def _check_ends(inputs: Sequence[Any], outputs: Sequence[Any], names: Sequence[str]) -> None:
    for tensor in (*inputs, *outputs):
        if tensor.dtype is not tensor.dtype.base_dtype:
            raise InvalidArgumentError(
                f"{tensor.name!r} is a reference, which no function can pass."
            )
    if len(set(inputs)) < len(inputs):
        raise InvalidArgumentError("the same tensor is more than one of the function's inputs.")
    if len(set(names)) < len(names):
        raise InvalidArgumentError(f"the outputs' names must differ: {names}.")


def function_of(
    graph: Graph,
    name: str,
    inputs: Sequence[Any],
    outputs: Sequence[Any],
    body: Sequence[Any] | None = None,
    output_names: Sequence[str] = (),
    effects: Mapping[str, Any] | None = None,
) -> Any:
    """The `FunctionDef` of some of a graph's operations, by default all but those of `inputs`."""
    _check_ends(inputs, outputs, output_names)
    if body is None:
        sources = {x.op for x in inputs}
        if several := [op.name for op in sources if len(op.outputs) > 1]:
            raise InvalidArgumentError(f"the input {several[0]!r} has more than one output.")
        body = [op for op in graph.graph.get_operations() if op not in sources]
    definition = protos.FunctionDef(signature={"name": name})
    signature, taken = definition.signature, {*output_names}
    output_names = output_names or [_free_name(y.op.name, taken) for y in outputs]
    edges = {x: _free_name(x.op.name, taken) for x in inputs}
    names = {x.op: edge for x, edge in edges.items()}
    for x, edge in edges.items():
        signature.input_arg.add(name=edge, type=x.dtype.as_datatype_enum)
    for op in body:
        names[op] = op.name if op.name not in taken else _free_name(op.name, taken)
        taken.add(names[op])
        for y, suffix in zip(op.outputs, extend.output_names_of(op)):
            edges.setdefault(y, f"{names[op]}:{suffix}")

    def within(table: Mapping[Any, str], item: Any) -> str:
        if item not in table:
            raise InvalidArgumentError(f"{item.name!r} is needed, but is not part of the function.")
        return table[item]

    for op in body:
        (node := definition.node_def.add()).CopyFrom(extend.node_of(op))
        node.name, node.input[:] = names[op], [within(edges, x) for x in op.inputs]
        node.input.extend(f"^{within(names, other)}" for other in op.control_inputs)
        schema = schema_of(op.type, graph.functions)
        signature.is_stateful |= schema.stateful
        for key, value in node.attr.items():
            if value.placeholder not in ("", *(attr.name for attr in signature.attr)):
                signature.attr.add(name=value.placeholder, type=schema.attrs[key].kind)
    for y, label in zip(outputs, output_names):
        signature.output_arg.add(name=label, type=y.dtype.as_datatype_enum)
        definition.ret[label] = within(edges, y)
    for label, op in (effects or {}).items():
        signature.control_output.append(label)
        definition.control_ret[label] = within(names, op)
    return definition


@api()
def TF_GraphToFunctionWithControlOutputs(graph: Graph, name: str, *arguments: Any) -> Function:
    hashes, size, body, n, inputs, m, outputs, names, k, effects, labels, _, description = arguments
    ops = [operation.op for operation in effects.read(k)] if k else []
    with graph.lock:
        definition = function_of(
            graph,
            name,
            graph.own(inputs.read(n)),
            graph.own(outputs.read(m)),
            None if size == -1 else [operation.op for operation in body.read(size)],
            names.read(m) if names.address else (),
            dict(zip(labels.read(k) if k and labels.address else [op.name for op in ops], ops)),
        )
    definition.signature.description = description or ""
    if hashes:
        digest = hashlib.sha256(definition.SerializeToString(deterministic=True)).hexdigest()
        definition.signature.name += f"_{digest[:11]}"
    return Function(definition)


@api()
def TF_GraphToFunction(*arguments: Any) -> Function:
    return TF_GraphToFunctionWithControlOutputs(*arguments[:-2], 0, None, None, *arguments[-2:])


def add_functions(library: dict[str, Any], *definitions: Any) -> None:
    """Add copies of all of them, or if a name means something else already, of none."""
    copies = {definition.signature.name: _copy(definition) for definition in definitions}
    for name, copy in copies.items():
        if schemas.find(name) or library.get(name, copy) != copy:
            raise InvalidArgumentError(
                f"there is an op or another function named {name!r} already."
            )
    library |= copies


@api()
def TF_GraphCopyFunction(graph: Graph, function: Function, gradient: Function | None) -> None:
    name = function.definition.signature.name
    with graph.lock:
        add_functions(graph.functions, *(f.definition for f in (function, gradient) if f))
        if gradient:
            other = gradient.definition.signature.name
            if graph.gradient_names.setdefault(name, other) != other:
                raise InvalidArgumentError(f"{name!r} has another gradient already.")


@api()
def TF_GraphGetFunctions(graph: Graph, out: Pointer, most: int) -> int:
    found = list(graph.functions.values())[: max(most, 0)]
    out.write(Function(_copy(definition)) for definition in found)
    return len(found)


@api()
def TF_FunctionSetAttrValueProto(function: Function, name: str, data: bytes) -> None:
    function.definition.attr[name].CopyFrom(parse(protos.AttrValue, data))


@api()
def TF_FunctionGetAttrValueProto(function: Function, name: str, out: Buffer) -> None:
    if name not in function.definition.attr:
        raise InvalidArgumentError(f"the function has no attribute {name!r}.")
    out.fill(function.definition.attr[name])


api("TF_GraphNumFunctions")(lambda graph: len(graph.functions))
api("TF_FunctionName")(lambda function: function.text(function.definition.signature.name))
api("TF_FunctionToFunctionDef")(lambda function, out: out.fill(function.definition))
api("TF_FunctionImportFunctionDef")(lambda data: Function(parse(protos.FunctionDef, data)))
deleted_by("TF_DeleteFunction")
