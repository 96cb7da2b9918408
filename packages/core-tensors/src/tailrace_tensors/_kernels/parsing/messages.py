"""Fields of any protocol buffer as tensors, and back. A nested message stays serialized.

A field's values lie along a last axis, padded with its default, and `sizes` counts them.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message, message_factory

from tailrace_base import errors
from tailrace_filesystems import read_bytes
from tailrace_formats import DType, protos
from tailrace_tensors._kernels.strings.elements import raw
from tailrace_tensors._runtime import Array, Namespace, host_kernel, require


@functools.lru_cache(64)
def _pool_of(data: bytes) -> Any:
    pool = descriptor_pool.DescriptorPool()
    for file in protos.parse(descriptor_pb2.FileDescriptorSet, data, "descriptor_source").file:
        pool.Add(file)
    return pool


def _pool(source: str) -> Any:
    """TensorFlow's own messages, or a `FileDescriptorSet`: after "bytes://", or in a file."""
    if source in ("", "local://"):
        return protos.Example.DESCRIPTOR.file.pool
    before, marker, data = source.partition("bytes://")
    return _pool_of(raw(data) if marker and not before else read_bytes(source))


def _described(source: str, name: str, field_names: Sequence[str]) -> tuple[Any, list[Any]]:
    try:
        descriptor = _pool(source).FindMessageTypeByName(name)
    except KeyError:
        raise errors.InvalidArgumentError(f"the descriptors have no message {name!r}.") from None
    unknown = [field for field in field_names if field not in descriptor.fields_by_name]
    require(not unknown, f"{name} has no field {', '.join(unknown)}.")
    fields = [descriptor.fields_by_name[field] for field in field_names]
    return message_factory.GetMessageClass(descriptor), fields


def _is_map(field: Any) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def _items(record: Any, field: Any) -> list[Any]:
    value = getattr(record, field.name)
    if _is_map(field):
        items = [value.GetEntryClass()(key=key, value=value[key]) for key in sorted(value)]
    elif isinstance(field.default_value, list):
        items = list(value)
    else:
        items = [value] if (record.HasField(field.name) if field.has_presence else value) else []
    return [item.SerializeToString() for item in items] if field.message_type else items


def _column(rows: list[list[Any]], field: Any, dtype: DType) -> Array:
    is_text = field.cpp_type in (field.CPPTYPE_STRING, field.CPPTYPE_MESSAGE)
    require(is_text == dtype.np.hasobject, f"the field {field.name} cannot be {dtype.name}.")
    width, padding = max([1, *map(len, rows)]), field.default_value or (b"" if is_text else 0)
    items = [item for row in rows for item in row + [padding] * (width - len(row))]
    if is_text:
        items = [item.encode() if isinstance(item, str) else item for item in items]
    return np.array(items, object if is_text else None).astype(dtype.np).reshape(-1, width)


@host_kernel("DecodeProtoV2")
def decode_proto(
    xp: Namespace,
    strings: Array,
    *,
    message_type: str,
    field_names: Sequence[str],
    output_types: Sequence[DType],
    descriptor_source: str,
    message_format: str,
) -> tuple[Array, list[Array]]:
    require(len(field_names) == len(output_types), "each field needs one output type.")
    require(message_format in ("binary", "text"), "message_format must be 'binary' or 'text'.")
    cls, fields = _described(descriptor_source, message_type, field_names)
    parse = protos.parse if message_format == "binary" else protos.parse_text
    records = [parse(cls, data, f"Record {i}") for i, data in enumerate(strings.flat)]
    rows = [[_items(record, field) for record in records] for field in fields]
    sizes = np.array([list(map(len, column)) for column in rows]).T
    columns = map(_column, rows, fields, output_types)
    return (
        sizes.reshape(*strings.shape, len(fields)),
        [column.reshape(strings.shape + column.shape[1:]) for column in columns],
    )


def _field_value(field: Any, items: list[Any]) -> Any:
    if field.message_type:
        items = list(map(message_factory.GetMessageClass(field.message_type).FromString, items))
    if _is_map(field):
        return {entry.key: entry.value for entry in items}
    return items if isinstance(field.default_value, list) else items[-1]


@host_kernel("EncodeProto")
def encode_proto(
    xp: Namespace,
    sizes: Array,
    values: list[Array],
    *,
    field_names: Sequence[str],
    message_type: str,
    descriptor_source: str,
) -> Array:
    cls, fields = _described(descriptor_source, message_type, field_names)
    require(
        sizes.shape[-1:] == (len(fields),) == (len(values),)
        and all(x.ndim and x.shape[:-1] == sizes.shape[:-1] for x in values)
        and ((sizes >= 0) & (sizes <= [x.shape[-1] for x in values])).all(),
        "each field needs values of the batch's shape and one more axis, and sizes within it.",
    )
    result = np.empty(sizes.shape[:-1], object)
    for at in np.ndindex(result.shape):
        try:
            given = {
                field.name: _field_value(field, x[at][:size].tolist())
                for field, x, size in zip(fields, values, sizes[at])
                if size
            }
        except message.DecodeError as error:
            raise errors.InvalidArgumentError(f"a nested message is corrupt: {error}") from None
        result[at] = cls(**given).SerializeToString(deterministic=True)
    return result
