"""Reading Examples with as few Python objects as protobuf allows.

Protobuf merges a singular message that occurs many times. So a schema that calls a map's entries
singular, and their keys and values repeated, yields a whole map as two lists of bytes. In the same
way, features joined end to end parse as one feature that holds a whole column.
"""

from __future__ import annotations

import functools
import itertools
import os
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
_NO_HEADER = b"\0"
_MOST_TO_JOIN = 2**13  # Bytes in the mean record. Copying larger ones costs more than it saves.
_MARK = os.urandom(8)  # The key and the value of an entry that is put after each record.
_MARK_RECORD = b"\n\x16\n\x14\n\x08" + _MARK + b"\x12\x08" + _MARK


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
def _map_parser(number: int) -> Any:
    file: Any = descriptor_pb2.FileDescriptorProto(name="maps", syntax="proto3")
    entries = file.message_type.add(name="Entries")
    for index, name in enumerate(["keys", "values"], 1):
        entries.field.add(name=name, number=index, type="TYPE_BYTES", label="LABEL_REPEATED")
    for name, index, inner in [("Map", 1, ".Entries"), ("Record", number, ".Map")]:
        file.message_type.add(name=name).field.add(name="inner", number=index, type_name=inner)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Record")).FromString


def _map_reader(number: int) -> Callable[[bytes], FeatureMap]:
    parse = _map_parser(number)

    def read(record: bytes) -> FeatureMap:
        entries = parse(record).inner.inner
        return dict(zip(entries.keys[:], entries.values[:], strict=True))

    return read


def _aligned_features(records: Sequence[bytes]) -> dict[bytes, list[bytes]] | None:
    """By one parse of all the records, if they have the same keys in the same order."""
    try:
        entries = _map_parser(1)(_MARK_RECORD.join([*records, b""])).inner.inner
    except DecodeError:
        return None
    keys, values, count = entries.keys[:], entries.values[:], len(records)
    width = max(len(keys) // count, 1)
    is_marked = keys[width - 1 : width] * count == values[width - 1 :: width] == [_MARK] * count
    if not (is_marked and len(values) == len(keys) and keys == keys[:width] * count):
        return None
    return {key: values[place::width] for place, key in enumerate(keys[: width - 1])}


def features_by_key(records: Sequence[bytes]) -> Callable[[bytes], list[bytes]]:
    """What gives one serialized feature of each Example, or of each SequenceExample's context."""
    is_small = 4 < len(records) > sum(map(len, records)) / _MOST_TO_JOIN
    if is_small and (columns := _aligned_features(records)) is not None:
        return lambda key: columns.get(key) or [b""] * len(records)
    maps = parse_each(_map_reader(1), records, "Example")
    return lambda key: [features.get(key, b"") for features in maps]


def feature_list_maps(records: Sequence[bytes]) -> list[FeatureMap]:
    """The serialized feature lists of each SequenceExample."""
    return parse_each(_map_reader(2), records, "SequenceExample")


def steps_of(feature_lists: Sequence[bytes]) -> list[list[bytes]]:
    """The serialized features in each FeatureList, which has the layout of a BytesList."""
    return [x.value[:] for x in parse_each(protos.BytesList.FromString, feature_lists, "list")]


def varint(number: int) -> bytes:
    """A number in seven bits a byte."""
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


@functools.lru_cache(4096)
def _header(kind: str, size: int) -> bytes:
    """How a feature of this size starts if it is one string, or one packed run of numbers."""
    tag = list(_KINDS.values()).index(kind) + 1 << 3 | 2
    for length in range(4, min(size, 13)):
        run = b"\n" + varint(size - length)
        if len(header := bytes([tag]) + varint(len(run) + size - length) + run) == length:
            return header if kind != "float_list" or (size - length) % 4 == 0 else _NO_HEADER
    return _NO_HEADER if size else b""


def _joined_column(key: bytes, dtype: DType, features: list[bytes]) -> Column | None:
    """The column with at most one parse, if every feature has the usual layout or is missing."""
    kind, sizes = _KINDS[dtype.name], list(map(len, features))
    by_size = {size: _header(kind, size) for size in set(sizes)}
    headers = list(map(by_size.__getitem__, sizes))
    if _NO_HEADER in by_size.values() or not all(map(bytes.startswith, features, headers)):
        return None
    missing = [row for row, size in enumerate(sizes) if not size] if 0 in by_size else []
    runs = map(bytes.removeprefix, features, headers)
    if kind == "float_list":
        lengths = list(map({n: (n - len(x)) // 4 for n, x in by_size.items()}.__getitem__, sizes))
        return Column(key, np.frombuffer(b"".join(runs), "<f4"), lengths, missing)
    try:
        values = getattr(protos.Feature.FromString(b"".join(features)), kind).value[:]
    except DecodeError:
        return None
    if len(values) + len(missing) == len(sizes):
        lengths = [size and 1 for size in sizes] if missing else [1] * len(sizes)
    else:
        lengths = [len(run.translate(None, _NOT_LAST_IN_VARINT)) for run in runs]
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
