"""An op that is being described, for a graph or to run eagerly, and its attributes' setters."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tailrace_base.errors import InvalidArgumentError, NotFoundError
from tailrace_c._bridge import tensors
from tailrace_c._bridge.arguments import Pointer, parse
from tailrace_c._bridge.calls import api
from tailrace_c._bridge.memory import Owner
from tailrace_formats import DType, dtypes, make_tensor_proto, protos, schemas

# The field of an `AttrValue` for each kind of attribute, in the order of `TF_AttrType`.
FIELDS = {
    "string": "s",
    "int": "i",
    "float": "f",
    "bool": "b",
    "type": "type",
    "shape": "shape",
    "tensor": "tensor",
    "placeholder": "placeholder",
    "func": "func",
}


def element_kind(kind: str) -> str:
    return kind.removeprefix("list(").removesuffix(")")


def schema_of(op: str, functions: Mapping[str, Any]) -> schemas.Schema:
    """That of an op, or of one of `functions`."""
    if schema := schemas.find(op):
        return schema
    if op not in functions:
        raise NotFoundError(f"there is no op or function named {op!r}.")
    signature = functions[op].signature
    inputs, outputs = (
        tuple(
            schemas.Argument(a.name, dtypes.from_enum(a.type), "", "", False, False) for a in side
        )
        for side in (signature.input_arg, signature.output_arg)
    )
    attrs = {attr.name: schemas.Attribute(attr.type, None, None) for attr in signature.attr}
    return schemas.Schema(op, inputs, outputs, attrs, {}, signature.is_stateful)


def length_of(name: str, arguments: Sequence[schemas.Argument], attrs: Mapping[str, Any]) -> int:
    """How many tensors an input or an output has."""
    for argument in arguments:
        if argument.name == name:
            return len(argument.dtypes(attrs)) if argument.is_list else 1
    raise InvalidArgumentError(f"{name!r} is none of {[a.name for a in arguments]}.")


class Description(Owner):
    """`inputs` has a tensor, or a list of them, for each call that added some."""

    def __init__(self, op: str) -> None:
        self.op, self.device = op, ""
        self.attrs: dict[str, Any] = {}
        self.inputs: list[Any] = []

    def set_attr(self, name: str, value: Any) -> None:
        self.attrs[name] = value

    def flat_inputs(self) -> list[Any]:
        return [x for item in self.inputs for x in (item if type(item) is list else [item])]

    def given_attrs(self, schema: schemas.Schema) -> dict[str, Any]:
        """The attributes that were set, as plain values. Those that the op lacks are ignored."""
        given = {}
        for name, value in self.attrs.items():
            if name not in schema.attrs or value.HasField("placeholder"):
                continue
            kind = schema.attrs[name].kind
            field = FIELDS[element_kind(kind)]
            held = value.list if kind.startswith("list") and value.HasField("list") else value
            if any(found.name != field for found, _ in held.ListFields()) or (
                kind.startswith("list") and held is value and value.WhichOneof("value")
            ):
                raise InvalidArgumentError(f"the attribute {name!r} of {self.op} must be a {kind}.")
            given[name] = schemas.decode_attr(value, kind)
        return given

    def groups(self, schema: schemas.Schema, attrs: Mapping[str, Any]) -> list[list[Any]]:
        """The tensors of each input. A list may come one by one if its length was set."""
        items, groups = iter(self.inputs), []
        for argument in schema.inputs:
            size = (
                attrs.get(argument.count_attr or argument.type_attr, 1) if argument.is_list else 1
            )
            size = size if isinstance(size, int) else len(size)
            group = list(itertools.islice(items, 1))
            if group and type(group[0]) is list:
                group = group[0]
            elif not group and size:
                raise InvalidArgumentError(f"{self.op} lacks its input {argument.name!r}.")
            else:
                group += itertools.islice(items, max(size - 1, 0))
            if not argument.is_list and len(group) != 1:
                raise InvalidArgumentError(f"the input {argument.name!r} of {self.op} is no list.")
            groups.append(group)
        if next(items, None) is not None:
            raise InvalidArgumentError(f"{self.op} takes {len(groups)} inputs, but has more.")
        return groups

    def settled_attrs(self, schema: schemas.Schema) -> dict[str, Any]:
        """Every attribute: as set, or else as the inputs imply, or else its default."""
        attrs = self.given_attrs(schema)
        for argument, group in zip(schema.inputs, self.groups(schema, attrs)):
            types: tuple[DType, ...] = tuple(x.dtype.base_dtype for x in group)
            if argument.count_attr:
                attrs.setdefault(argument.count_attr, len(group))
            if argument.is_list and not argument.count_attr:
                attrs.setdefault(argument.type_attr, types)
            elif argument.type_attr and types:
                attrs.setdefault(argument.type_attr, types[0])
            wanted = argument.dtypes(attrs) if types else ()
            if types != wanted or (argument.is_ref and any(x.dtype in wanted for x in group)):
                raise InvalidArgumentError(
                    f"the input {argument.name!r} of {self.op} must be "
                    f"{[d.name + '_ref' * argument.is_ref for d in wanted]}, but is "
                    f"{[x.dtype.name for x in group]}."
                )
        schema.check(attrs := schema.defaults | attrs)
        return attrs


def shape_proto(dims: Pointer, rank: int) -> Any:
    sizes = dims.read(max(rank, 0))
    return protos.TensorShapeProto(dim=[{"size": n} for n in sizes], unknown_rank=rank < 0)


def _tensor_proto(tensor: int) -> Any:
    return make_tensor_proto(*tensors.read(tensor))


def _strings(values: Pointer, lengths: Pointer, count: int) -> list[bytes]:
    return [value.bytes(length) for value, length in zip(values.read(count), lengths.read(count))]


def _function(op: Description) -> Any:
    return protos.NameAttrList(name=op.op, attr=op.attrs)


def _each(make: Callable[[Any], Any]) -> Callable[[Pointer, int], list[Any]]:
    return lambda values, count: list(map(make, values.read(count)))


# By the end of a setter's name: the field that it sets, and that field's value from its arguments.
_SETTERS: dict[str, tuple[str, Callable[..., Any]]] = {
    "String": ("s", bytes),
    "Int": ("i", int),
    "Float": ("f", float),
    "Bool": ("b", bool),
    "Type": ("type", int),
    "Placeholder": ("placeholder", str),
    "Shape": ("shape", shape_proto),
    "Tensor": ("tensor", _tensor_proto),
    "TensorShapeProto": ("shape", lambda data: parse(protos.TensorShapeProto, data)),
    "Function": ("func", _function),
    **dict.fromkeys(["FuncName", "FunctionName"], ("func", lambda name: {"name": name.decode()})),
    "StringList": ("s", _strings),
    "IntList": ("i", Pointer.read),
    "FloatList": ("f", Pointer.read),
    "BoolList": ("b", _each(bool)),
    "TypeList": ("type", Pointer.read),
    "TensorList": ("tensor", _each(_tensor_proto)),
    "FunctionList": ("func", _each(_function)),
    "ShapeList": (
        "shape",
        lambda dims, ranks, count: list(map(shape_proto, dims.read(count), ranks.read(count))),
    ),
    "TensorShapeProtoList": (
        "shape",
        lambda *given: [parse(protos.TensorShapeProto, data) for data in _strings(*given)],
    ),
}


def _define_setter(ending: str, field: str, make: Callable[..., Any]) -> None:
    @api(f"TF_SetAttr{ending}", f"TFE_OpSetAttr{ending}")
    def set_attribute(description: Description, name: str, *arguments: Any) -> None:
        fields = {field: make(*arguments)}
        is_list = ending.endswith("List")
        description.set_attr(name, protos.AttrValue(**({"list": fields} if is_list else fields)))


for _ending, _row in _SETTERS.items():
    _define_setter(_ending, *_row)


@api()
def TF_SetAttrValueProto(description: Description, name: str, data: bytes) -> None:
    description.set_attr(name, parse(protos.AttrValue, data))


@api("TF_SetDevice", "TFE_OpSetDevice")
def set_device(description: Description, device: str | None) -> None:
    description.device = device or ""
