"""TensorFlow's protocol buffers by name: `protos.GraphDef`, `protos.Example`, and so on.

The classes are built on first use from a table of field numbers. They live in a private descriptor
pool, so a real TensorFlow can share the process. Its messages do not compare or copy with ours:
`adopt` carries one across as bytes.
"""

from __future__ import annotations

import contextlib
import functools
import json
from importlib import resources
from typing import Any

from google.protobuf import (
    any_pb2,
    descriptor_pb2,
    descriptor_pool,
    duration_pb2,
    message,
    message_factory,
    wrappers_pb2,
)

from tailrace_base.errors import DataLossError

__all__ = [
    "MAX_BYTES",
    "MAX_TEXT_NESTING",
    "add_table",
    "adopt",
    "parse",
    "parse_text",
    "serialize",
]

MAX_BYTES = 2**31 - 1  # Of one message. No reader takes more.
MAX_TEXT_NESTING = 100  # The same as protobuf's limit for the binary form.
_ENUMS: set[str] = set()
_Field = descriptor_pb2.FieldDescriptorProto


def _add_field(owner: Any, row: str, enums: set[str]) -> None:
    number, name, kind, *rest = row.split()
    field = owner.field.add(number=int(number), name=name, label=_Field.LABEL_OPTIONAL)
    if kind.startswith("."):
        field.type_name = kind
        field.type = _Field.TYPE_ENUM if kind in enums else _Field.TYPE_MESSAGE
    else:
        field.type = _Field.Type.Value(f"TYPE_{kind.upper()}")
    if rest == ["repeated"]:
        field.label = _Field.LABEL_REPEATED
    elif rest:
        groups = [group.name for group in owner.oneof_decl]
        if rest[0] not in groups:
            owner.oneof_decl.add(name=rest[0])
        field.oneof_index = [*groups, rest[0]].index(rest[0])


def _enum_names(table: dict[str, Any], scope: str) -> set[str]:
    nested = (_enum_names(t, f"{scope}.{name}") for name, t in table.get("messages", {}).items())
    return {f"{scope}.{name}" for name in table.get("enums", {})}.union(*nested)


def _fill(messages: Any, enum_types: Any, table: dict[str, Any], enums: set[str]) -> None:
    for name, values in table.get("enums", {}).items():
        enum = enum_types.add(name=name)
        if len(set(values.values())) < len(values):
            enum.options.allow_alias = True
        for label, number in values.items():
            enum.value.add(name=label, number=number)
    for name, body in table.get("messages", {}).items():
        owner = messages.add(name=name)
        if body.get("map"):
            owner.options.map_entry = True
        for row in body["fields"]:
            _add_field(owner, row, enums)
        _fill(owner.nested_type, owner.enum_type, body, enums)


@functools.cache
def _pool() -> descriptor_pool.DescriptorPool:
    pool = descriptor_pool.DescriptorPool()
    for module in (any_pb2, duration_pb2, wrappers_pb2):
        pool.AddSerializedFile(module.DESCRIPTOR.serialized_pb)
    _add_files(pool, (resources.files(__package__) / "_tables/protos.json").read_bytes())
    return pool


def _add_files(pool: descriptor_pool.DescriptorPool, text: bytes) -> None:
    for name, table in json.loads(text).items():
        _ENUMS.update(_enum_names(table, f".{table['package']}"))
        file = descriptor_pb2.FileDescriptorProto(
            name=name, package=table["package"], dependency=table["imports"], syntax="proto3"
        )
        _fill(file.message_type, file.enum_type, table, _ENUMS)
        pool.Add(file)


def add_table(table: bytes) -> None:
    """Add the messages of a sibling package's table, which may import TensorFlow's."""
    _add_files(_pool(), table)


def _unpickle(name: str, data: bytes) -> Any:
    return __getattr__(name).FromString(data)


def _reduce(self: Any) -> tuple[Any, ...]:
    name = self.DESCRIPTOR.full_name.removeprefix("tensorflow.")
    return _unpickle, (name, self.SerializeToString())


def __getattr__(name: str) -> Any:
    try:
        descriptor = None if name[0] == "_" else _pool().FindMessageTypeByName(f"tensorflow.{name}")
    except KeyError:
        descriptor = None
    if descriptor is None:
        raise AttributeError(f"TensorFlow has no protocol buffer named {name!r}.")
    cls: Any = message_factory.GetMessageClass(descriptor)
    cls.__reduce__ = _reduce
    globals()[name] = cls
    return cls


def adopt(cls: Any, value: Any) -> Any:
    """`value` as one of our messages of class `cls`, though it may be a real TensorFlow's."""
    if isinstance(value, cls):
        return value
    name = cls.DESCRIPTOR.full_name
    if not isinstance(value, message.Message) or value.DESCRIPTOR.full_name != name:
        raise TypeError(f"Expected a {cls.DESCRIPTOR.name} proto, but got {type(value).__name__}.")
    return cls.FromString(value.SerializeToString())


def parse(cls: Any, data: bytes, source: str) -> Any:
    """Decode a binary message. `source` names where the bytes came from, for the error."""
    try:
        return cls.FromString(data)
    except message.DecodeError as error:
        raise DataLossError(
            f"{source} is not a whole {cls.DESCRIPTOR.name}: it is cut short, corrupt, or another "
            f"kind of file ({error})."
        ) from None


def parse_text(cls: Any, data: bytes, source: str) -> Any:
    """Decode a message in text format. `source` names where it came from, for the error."""
    from google.protobuf import text_format

    try:
        text = data.decode("utf-8-sig")
        return text_format.Parse(
            text, cls(), descriptor_pool=_pool(), max_recursion_depth=MAX_TEXT_NESTING
        )
    except (text_format.ParseError, ValueError) as error:
        raise DataLossError(
            f"{source} is not a {cls.DESCRIPTOR.name} in text format: {error!s:.300}"
        ) from None


def serialize(proto: Any, as_text: bool = False) -> bytes:
    """Encode a message. Equal messages give equal bytes."""
    if as_text:
        from google.protobuf import text_format

        return text_format.MessageToBytes(proto)
    with contextlib.suppress(message.EncodeError):
        if len(data := proto.SerializeToString(deterministic=True)) <= MAX_BYTES:
            return data
    raise ValueError(
        f"The {proto.DESCRIPTOR.name} is past the limit of {MAX_BYTES:,} bytes. Keep large "
        "constants in variables, and large vocabularies in files."
    )
