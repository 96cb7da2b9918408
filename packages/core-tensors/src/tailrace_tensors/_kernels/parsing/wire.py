"""Reading Examples with as few Python objects as protobuf allows.

Protobuf merges a singular message that occurs many times. So a schema that calls a map's entries
singular, and their keys and values repeated, yields a whole map as two lists of bytes. In the same
way, features joined end to end parse as one feature that holds a whole column.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from tailrace_base.errors import InvalidArgumentError
from tailrace_formats import DType, protos
from tailrace_tensors._kernels.parsing.columns import Column
from tailrace_tensors._runtime import require

FeatureMap = dict[bytes, bytes]
_Parsed = TypeVar("_Parsed")
_KINDS = {"string": "bytes_list", "float32": "float_list", "int64": "int64_list"}
_NOT_LAST_IN_VARINT = bytes(range(128, 256))
_SHORT = 130  # Below this size, both of a feature's length prefixes are single bytes.


def parse_each(
    parse: Callable[[bytes], _Parsed], items: Sequence[bytes], what: str
) -> list[_Parsed]:
    """`parse` of each item. The error for a corrupt one says that it is not a serialized `what`."""
    parsed: list[_Parsed] = []
    try:
        parsed += map(parse, items)
    except (DecodeError, ValueError):
        raise InvalidArgumentError(
            f"item {len(parsed)} is not a serialized {what}: it starts with "
            f"{items[len(parsed)][:40]!r}."
        ) from None
    return parsed


@functools.cache
def _map_reader(number: int) -> Callable[[bytes], FeatureMap]:
    file: Any = descriptor_pb2.FileDescriptorProto(name="maps", syntax="proto3")
    entries = file.message_type.add(name="Entries")
    for index, name in enumerate(["keys", "values"], 1):
        entries.field.add(name=name, number=index, type="TYPE_BYTES", label="LABEL_REPEATED")
    for name, index, inner in [("Map", 1, ".Entries"), ("Record", number, ".Map")]:
        file.message_type.add(name=name).field.add(name="inner", number=index, type_name=inner)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    parse: Any = message_factory.GetMessageClass(pool.FindMessageTypeByName("Record")).FromString

    def read(record: bytes) -> FeatureMap:
        entries = parse(record).inner.inner
        return dict(zip(entries.keys[:], entries.values[:], strict=True))

    return read


def feature_maps(records: Sequence[bytes]) -> list[FeatureMap]:
    """The serialized features of each Example, or the context of each SequenceExample."""
    return parse_each(_map_reader(1), records, "Example")


def feature_list_maps(records: Sequence[bytes]) -> list[FeatureMap]:
    """The serialized feature lists of each SequenceExample."""
    return parse_each(_map_reader(2), records, "SequenceExample")


def steps_of(feature_lists: Sequence[bytes]) -> list[list[bytes]]:
    """The serialized features in each FeatureList, which has the layout of a BytesList."""
    return [x.value[:] for x in parse_each(protos.BytesList.FromString, feature_lists, "list")]


@functools.cache
def _headers(kind: str) -> list[bytes]:
    """By size, how a feature starts if it is one string or one packed run of numbers."""
    tag = list(_KINDS.values()).index(kind) + 1 << 3 | 2
    impossible = [b"longer than the feature"] * 4
    return [b"", *impossible, *(bytes([tag, n - 2, 10, n - 4]) for n in range(5, _SHORT))]


def _joined_column(key: bytes, dtype: DType, features: list[bytes]) -> Column | None:
    """The column in one parse, if every feature has the usual layout or is missing."""
    kind, sizes = _KINDS[dtype.name], list(map(len, features))
    headers = map(_headers(kind).__getitem__, sizes)
    if max(sizes) >= _SHORT or not all(map(bytes.startswith, features, headers)):
        return None
    try:
        values = getattr(protos.Feature.FromString(b"".join(features)), kind).value[:]
    except DecodeError:
        return None
    missing = [row for row, size in enumerate(sizes) if not size] if 0 in sizes else []
    if len(values) + len(missing) == len(sizes):
        lengths = [size and 1 for size in sizes] if missing else [1] * len(sizes)
    elif kind == "float_list":
        lengths = [size and size // 4 - 1 for size in sizes]
    else:
        lengths = [len(x[4:].translate(None, _NOT_LAST_IN_VARINT)) for x in features]
    return Column(key, np.fromiter(values, dtype.np, len(values)), lengths, missing)


def column_of(key: bytes, dtype: DType, features: list[bytes]) -> Column:
    """The column of these serialized features. One that has no kind counts as missing."""
    if len(features) > 2 and (column := _joined_column(key, dtype, features)):
        return column
    kind, parsed = _KINDS[dtype.name], parse_each(protos.Feature.FromString, features, "Feature")
    rows = [getattr(feature, kind).value[:] for feature in parsed]
    lengths, missing = list(map(len, rows)), []
    for row, feature in enumerate(parsed) if 0 in lengths else ():
        if not (found := feature.WhichOneof("kind")):
            missing.append(row)
        elif found != kind:
            require(False, f"feature {key!r} must be a {kind}, but row {row} has a {found}.")
    return Column(key, np.fromiter(itertools.chain.from_iterable(rows), dtype.np), lengths, missing)
