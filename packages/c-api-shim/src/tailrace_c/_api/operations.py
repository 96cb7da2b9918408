"""Looking at an operation: its edges and its attributes."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any

from tailrace_base.errors import InvalidArgumentError, NotFoundError
from tailrace_c._api.graphs import Operation
from tailrace_c._api.nodes import FIELDS, element_kind, length_of
from tailrace_c._bridge import tensors
from tailrace_c._bridge.arguments import Buffer, Endpoint, Pointer, new_buffer
from tailrace_c._bridge.calls import api
from tailrace_c._bridge.memory import write_bytes
from tailrace_formats import dtypes, make_ndarray, schemas


def _sources(operation: Operation) -> list[Endpoint]:
    return list(map(operation.graph.endpoint, operation.op.inputs))


def _consumers(output: Endpoint) -> list[Endpoint]:
    return output.operation.graph.consumers(output.operation.op.name, output.position)


def _control_inputs(operation: Operation) -> list[Operation]:
    return [operation.graph.operation(other.name) for other in operation.op.control_inputs]


def _control_outputs(operation: Operation) -> list[Operation]:
    return [user.operation for user in _consumers(Endpoint(operation, -1))]


def _define_list(count: str, listing: str, items: Callable[[Any], list[Any]]) -> None:
    api(f"TF_Operation{count}")(lambda owner: len(items(owner)))

    @api(f"TF_Operation{listing}")
    def write_some(owner: Any, out: Pointer, most: int) -> int:
        out.write((found := items(owner))[: max(most, 0)])
        return len(found)


_define_list("NumInputs", "AllInputs", _sources)
_define_list("OutputNumConsumers", "OutputConsumers", _consumers)
_define_list("NumControlInputs", "GetControlInputs", _control_inputs)
_define_list("NumControlOutputs", "GetControlOutputs", _control_outputs)

api("TF_OperationName")(lambda operation: operation.text(operation.op.name))
api("TF_OperationOpType")(lambda operation: operation.text(operation.op.type))
api("TF_OperationDevice")(lambda operation: operation.text(operation.op.device))
api("TF_OperationNumOutputs")(lambda operation: len(operation.op.outputs))
api("TF_OperationOutputType")(lambda output: output.tensor.dtype.as_datatype_enum)
api("TF_OperationToNodeDef")(lambda operation, buffer: buffer.fill(operation.node))


@api()
def TF_OperationInput(target: Endpoint) -> Endpoint:
    return target.operation.graph.endpoint(target.among(target.operation.op.inputs, "input"))


@api()
def TF_OperationInputType(target: Endpoint) -> int:
    schema, attrs = target.operation.schema, target.operation.op.attrs
    numbers = [d.as_datatype_enum + 100 * a.is_ref for a in schema.inputs for d in a.dtypes(attrs)]
    return target.among(numbers, "input")


@api()
def TF_OperationInputListLength(operation: Operation, name: str) -> int:
    return length_of(name, operation.schema.inputs, operation.op.attrs)


@api()
def TF_OperationOutputListLength(operation: Operation, name: str) -> int:
    return length_of(name, operation.schema.outputs, operation.op.attrs)


def _names(operation: Operation) -> list[str]:
    schema = schemas.find(operation.op.type)
    return sorted({*operation.node.attr, *(schema.defaults if schema else ())})


def _value(operation: Operation, name: str, missing: Any = InvalidArgumentError) -> Any:
    """The `AttrValue`. A file leaves out those that have their defaults."""
    if name in operation.node.attr:
        return operation.node.attr[name]
    if name not in _names(operation):
        raise missing(f"{operation.op.name!r} has no attribute {name!r}.")
    return schemas.encode_attr(operation.schema.defaults[name], operation.schema.attrs[name].kind)


def _kind(operation: Operation, name: str, value: Any) -> tuple[str, bool]:
    """What an attribute holds, and whether it is a list. Only its op can tell for an empty one."""
    is_list = value.WhichOneof("value") in ("list", None)
    for field, _ in (value.list if is_list else value).ListFields():
        return next(kind for kind in FIELDS if FIELDS[kind] == field.name), is_list
    declared = operation.schema.attrs.get(name)
    return element_kind(declared.kind) if declared else "int", True


def _items(
    operation: Operation, name: str, kind: str, is_list: bool, missing: Any = InvalidArgumentError
) -> list[Any]:
    if _kind(operation, name, value := _value(operation, name, missing)) != (kind, is_list):
        wanted = f"list of {kind}" if is_list else kind
        raise InvalidArgumentError(
            f"the attribute {name!r} of {operation.op.name!r} is no {wanted}."
        )
    return list(getattr(value.list, FIELDS[kind])) if is_list else [getattr(value, FIELDS[kind])]


def _rank(shape: Any) -> int:
    return -1 if shape.unknown_rank else len(shape.dim)


def _tensor(proto: Any) -> int:
    return tensors.new(make_ndarray(proto), dtypes.from_enum(proto.dtype))


def _define_getters(ending: str, kind: str, convert: Callable[[Any], Any]) -> None:
    @api(f"TF_OperationGetAttr{ending}")
    def get_one(operation: Operation, name: str, out: Pointer) -> None:
        out.write(map(convert, _items(operation, name, kind, False, NotFoundError)))

    @api(f"TF_OperationGetAttr{ending}List")
    def get_list(operation: Operation, name: str, out: Pointer, most: int) -> None:
        missing = NotFoundError if kind == "tensor" else InvalidArgumentError
        out.write(map(convert, _items(operation, name, kind, True, missing)[: max(most, 0)]))


_define_getters("Int", "int", int)
_define_getters("Float", "float", float)
_define_getters("Bool", "bool", int)
_define_getters("Type", "type", int)
_define_getters("Tensor", "tensor", _tensor)


@api()
def TF_OperationGetAttrMetadata(operation: Operation, name: str) -> tuple[int, int, int, int]:
    kind, is_list = _kind(operation, name, _value(operation, name))
    items, total = _items(operation, name, kind, is_list), -1
    if kind == "string":
        total = sum(map(len, items))
    elif kind == "shape" and items:
        total = sum(len(shape.dim) for shape in items) if is_list else _rank(items[0])
    return is_list, len(items) if is_list else -1, list(FIELDS).index(kind), total


@api()
def TF_OperationGetAttrString(operation: Operation, name: str, out: Pointer, most: int) -> None:
    write_bytes(out.address, _items(operation, name, "string", False)[0][:most])


def _pack(pieces: list[bytes], storage: Pointer, size: int) -> list[int]:
    """Put pieces one after another in the caller's storage, and give their addresses."""
    if (needed := sum(map(len, pieces))) > size:
        raise InvalidArgumentError(f"the storage has {size} bytes, but {needed} are needed.")
    write_bytes(storage.address, b"".join(pieces))
    addresses = [storage.address]
    for piece in pieces:
        addresses.append(addresses[-1] + len(piece))
    return addresses[:-1]


@api()
def TF_OperationGetAttrStringList(
    operation: Operation,
    name: str,
    values: Pointer,
    lengths: Pointer,
    most: int,
    storage: Pointer,
    size: int,
) -> None:
    strings = _items(operation, name, "string", True)[: max(most, 0)]
    values.write(_pack(strings, storage, size))
    lengths.write(map(len, strings))


@api()
def TF_OperationGetAttrShape(operation: Operation, name: str, dims: Pointer, most: int) -> None:
    [shape] = _items(operation, name, "shape", False, NotFoundError)
    dims.write([d.size for d in shape.dim][: max(most, 0)])


@api()
def TF_OperationGetAttrShapeList(
    operation: Operation,
    name: str,
    dims: Pointer,
    ranks: Pointer,
    most: int,
    storage: Pointer,
    size: int,
) -> None:
    shapes = _items(operation, name, "shape", True, NotFoundError)[: max(most, 0)]
    pieces = [struct.pack(f"{len(s.dim)}q", *(d.size for d in s.dim)) for s in shapes]
    dims.write(_pack(pieces, storage, 8 * size))
    ranks.write(map(_rank, shapes))


@api()
def TF_OperationGetAttrTensorShapeProto(operation: Operation, name: str, out: Buffer) -> None:
    out.fill(_items(operation, name, "shape", False)[0])


@api()
def TF_OperationGetAttrTensorShapeProtoList(
    operation: Operation, name: str, out: Pointer, most: int
) -> None:
    out.write(map(new_buffer, _items(operation, name, "shape", True)[: max(most, 0)]))


api("TF_OperationGetAttrValueProto")(lambda operation, name, out: out.fill(_value(operation, name)))
api("TF_OperationGetNumAttrs")(lambda operation: len(_names(operation)))


@api()
def TF_OperationGetAttrNameLength(operation: Operation, index: int) -> int:
    return len(names[index].encode()) if 0 <= index < len(names := _names(operation)) else -1


@api()
def TF_OperationGetAttrName(operation: Operation, index: int, out: Pointer) -> None:
    write_bytes(
        out.address, Endpoint(operation, index).among(_names(operation), "attribute").encode()
    )
