"""What ops there are: their definitions, their kernels, and the names that bindings give them."""

from __future__ import annotations

import re
from typing import Any

from tailrace_base.errors import FailedPreconditionError, InvalidArgumentError, NotFoundError
from tailrace_c._api.graphs import Graph
from tailrace_c._api.nodes import element_kind, schema_of
from tailrace_c._bridge.arguments import Buffer, new_buffer
from tailrace_c._bridge.calls import api, deleted_by
from tailrace_c._bridge.memory import FOREVER
from tailrace_formats import protos, schemas
from tailrace_graphs import supported_ops

_HERE_DOCUMENT = re.compile(r":[ \t]*<<(\w+)\n(.*?)\n?^\1", re.DOTALL | re.MULTILINE)


def _argument(argument: schemas.Argument) -> dict[str, Any]:
    is_mixed = argument.is_list and not argument.count_attr
    return {
        "name": argument.name,
        "type": argument.dtype.as_datatype_enum if argument.dtype else 0,
        "type_list_attr" if is_mixed else "type_attr": argument.type_attr,
        "number_attr": argument.count_attr,
        "is_ref": argument.is_ref,
    }


def op_def(schema: schemas.Schema) -> Any:
    definition = protos.OpDef(
        name=schema.name,
        input_arg=list(map(_argument, schema.inputs)),
        output_arg=list(map(_argument, schema.outputs)),
        is_stateful=schema.stateful,
    )
    for name, (kind, allowed, minimum) in schema.attrs.items():
        attr = definition.attr.add(name=name, type=kind)
        attr.has_minimum, attr.minimum = minimum is not None, minimum or 0
        if name in schema.defaults:
            attr.default_value.CopyFrom(schemas.encode_attr(schema.defaults[name], kind))
        if allowed:
            values = sorted(allowed, key=lambda value: getattr(value, "as_datatype_enum", value))
            attr.allowed_values.CopyFrom(schemas.encode_attr(values, f"list({element_kind(kind)})"))
    return definition


@api()
def TF_GetAllOpList() -> int:
    return new_buffer(protos.OpList(op=[op_def(schema_of(op, {})) for op in schemas.op_names()]))


@api()
def TF_GraphGetOpDef(graph: Graph, op: str, out: Buffer) -> None:
    out.fill(graph.functions[op].signature if op in graph.functions else op_def(schema_of(op, {})))


@api()
def TF_GetNumberAttrForOpListInput(op: str, index: int) -> int:
    if not 0 <= index < len(inputs := schema_of(op, {}).inputs):
        raise InvalidArgumentError(f"{op} has {len(inputs)} inputs, so no input {index}.")
    if not inputs[index].count_attr:
        raise NotFoundError(f"no attribute counts the input {inputs[index].name!r} of {op}.")
    return FOREVER.text(inputs[index].count_attr)


def _kernels(ops: frozenset[str]) -> int:
    return new_buffer(
        protos.KernelList(kernel=[{"op": op, "device_type": "CPU"} for op in sorted(ops)])
    )


api("TF_OpIsStateful")(lambda op: schema_of(op, {}).stateful)
api("TF_GetAllRegisteredKernels")(lambda: _kernels(supported_ops()))
api("TF_GetRegisteredKernelsForOp")(lambda op: _kernels(supported_ops() & {op}))


class ApiDefs:
    """For each op, what a generator of bindings should call it, and say of it."""

    def __init__(self, buffer: Buffer) -> None:
        self.definitions, self.is_read = {}, False
        for op in buffer.parse(protos.OpList).op:
            named = {
                field: [{"name": item.name, "rename_to": item.name} for item in items]
                for field, items in {
                    "in_arg": op.input_arg,
                    "out_arg": op.output_arg,
                    "attr": op.attr,
                }.items()
            }
            order = [argument.name for argument in op.input_arg]
            definition = protos.ApiDef(graph_op_name=op.name, arg_order=order, **named)
            definition.visibility = protos.ApiDef.VISIBLE
            definition.endpoint.add(name=op.name)
            for attr, own in zip(op.attr, definition.attr):
                if attr.HasField("default_value"):
                    own.default_value.CopyFrom(attr.default_value)
            self.definitions[op.name] = definition

    def put(self, text: bytes) -> None:
        if self.is_read:
            raise FailedPreconditionError("nothing can be put once something has been got.")
        quoted = _HERE_DOCUMENT.sub(
            lambda match: f": {match[2].encode()!r}".replace(" b", " ", 1), text.decode()
        )
        try:
            changes = protos.parse_text(protos.ApiDefs, quoted.encode(), "the text")
        except Exception as error:
            raise InvalidArgumentError(str(error)) from None
        for change in changes.op:
            if change.graph_op_name in self.definitions:
                _merge(self.definitions[change.graph_op_name], change)

    def get(self, name: bytes) -> int:
        self.is_read = True
        return new_buffer(found) if (found := self.definitions.get(name.decode())) else 0


def _merge(definition: Any, change: Any) -> None:
    for field in ("in_arg", "out_arg", "attr"):
        own = {item.name: item for item in getattr(definition, field)}
        for item in getattr(change, field):
            if item.name not in own:
                raise FailedPreconditionError(
                    f"{change.graph_op_name} has no {field} {item.name!r}."
                )
            own[item.name].MergeFrom(item)
        change.ClearField(field)
    if change.arg_order and sorted(change.arg_order) != sorted(definition.arg_order):
        raise FailedPreconditionError(f"the arg_order of {change.graph_op_name} is not its inputs.")
    for field in ("endpoint", "arg_order"):
        if getattr(change, field):
            definition.ClearField(field)
    parts = change.description_prefix, change.description or definition.description
    change.description = "\n".join(filter(None, [*parts, change.description_suffix]))
    change.description_prefix = change.description_suffix = ""
    definition.MergeFrom(change)


api("TF_NewApiDefMap")(ApiDefs)
api("TF_ApiDefMapPut")(ApiDefs.put)
api("TF_ApiDefMapGet")(ApiDefs.get)
deleted_by("TF_DeleteApiDefMap")
