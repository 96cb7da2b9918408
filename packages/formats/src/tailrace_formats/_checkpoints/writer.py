"""Writes V2 checkpoints so that a prefix holds a whole one, old or new, at every moment.

Moving the index into place is the one step that changes what a reader finds. The names of the
shards say how many there are, and so does the index. To replace a checkpoint whose shards have the
names that the new ones need, the new one is first published as if it had one more shard.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tailrace_base.errors import (
    DataLossError,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    UnimplementedError,
)
from tailrace_filesystems import Path, durable, gfile
from tailrace_formats import dtypes, protos
from tailrace_formats._checkpoints import slices, table
from tailrace_formats._checkpoints.bundle import VERSION, Bundle, shard_path
from tailrace_formats._checksums import checksum
from tailrace_formats._paths import is_uri, split_path
from tailrace_formats._tensor_protos import shape_to_proto
from tailrace_formats._varints import to_varints
from tailrace_formats.dtypes import DType

_SHARD = r"\.data-\d+-of-\d+"
_Entries = dict[bytes, Any]


class CheckpointEntry(NamedTuple):
    """A tensor to write, or the part of one that a spec such as "10 4 0,5:-" places.

    Only a quantized tensor needs `dtype`. Strings are arrays of `bytes` objects.
    """

    name: str | bytes
    value: Any
    dtype: DType | None = None
    shape_and_slice: str | bytes = ""


def write_checkpoint(prefix: Path, tensors: Iterable[tuple[Any, ...]]) -> None:
    """Write tensors, each given as a `CheckpointEntry` or as a name and an array.

    Each goes to the file as it comes. If this fails or is killed, the prefix is as it was.
    """
    prefix, entries = _prepare(prefix), _Entries()
    if is_uri(prefix):
        return _upload(prefix, _encode(tensors, entries), entries)
    with durable.Drafts() as drafts:
        shard = drafts.write(shard_path(prefix, 0, 1), _encode(tensors, entries))
        _publish(drafts, prefix, [shard], entries)


def merge_checkpoints(prefixes: Sequence[Path], destination: Path) -> None:
    """Make one checkpoint of several that share no tensor. Their own files are then removed."""
    sources = [os.fsdecode(prefix) for prefix in prefixes]
    destination, entries, shards = _prepare(destination), _Entries(), list[str]()
    for source in sources:
        bundle = Bundle(source)
        for key, entry in bundle.entries.items():
            entry.shard_id += len(shards)
            _add(entries, key, entry)
        shards += [shard_path(source, i, bundle.shard_count) for i in range(bundle.shard_count)]
    with durable.Drafts() as drafts:
        copies = [drafts.duplicate(shard_path(destination, 0, 1), shard) for shard in shards]
        _publish(drafts, destination, copies, entries)
    for source in sources:
        if len({os.path.abspath(p.removeprefix("file://")) for p in (source, destination)}) > 1:
            remove_checkpoint(source)


def remove_checkpoint(prefix: Path) -> None:
    """Delete a checkpoint, index first, so that an interruption leaves no half of one."""
    prefix = os.fsdecode(prefix)
    _remove([f"{prefix}.index", *_shards_of(prefix)])


def _remove(paths: Iterable[str]) -> None:
    for path in paths:
        with contextlib.suppress(NotFoundError):
            gfile.remove(path)


def _shards_of(prefix: str) -> list[str]:
    (folder, name), names = split_path(prefix), []
    with contextlib.suppress(NotFoundError):
        names = gfile.listdir(folder or ".")
    is_shard = re.compile(re.escape(name) + _SHARD).fullmatch
    return [prefix + found.removeprefix(name) for found in filter(is_shard, names)]


def _prepare(prefix: Path) -> str:
    """Make the folder, and free the space that killed saves to this prefix took."""
    folder, name = split_path(prefix := os.fsdecode(prefix))
    try:
        durable.remove_drafts(folder, rf"{re.escape(name)}(\.index|{_SHARD})")
    except (NotFoundError, FailedPreconditionError):
        gfile.makedirs(folder)
    return prefix


def _add(entries: _Entries, key: bytes, entry: Any) -> None:
    """A name may come twice only to list more slices of the same tensor."""
    if (known := entries.get(key)) is None:
        entries[key] = entry
    elif known.slices and entry.slices and (known.dtype, known.shape) == (entry.dtype, entry.shape):
        known.slices.extend(entry.slices)
    else:
        raise InvalidArgumentError(
            f"A checkpoint holds each name once, but {slices.to_name(key)!r} came twice."
        )


def _encode(tensors: Iterable[tuple[Any, ...]], entries: _Entries) -> Iterator[Any]:
    """The bytes of a shard. Where each tensor lies is added to `entries`."""
    offset = 0
    for tensor in tensors:
        name, value, dtype, spec = CheckpointEntry(*tensor)
        name, spec = slices.to_name(name), slices.to_name(spec)
        if name[:1] in ("", "\0"):
            raise InvalidArgumentError(f"{name!r} cannot be the name of a tensor in a checkpoint.")
        array = np.asarray(value, object if isinstance(value, (bytes, str)) else None)
        dtype = dtype or dtypes.as_dtype(array.dtype.newbyteorder("="))
        if not dtype.is_numpy_compatible:
            raise UnimplementedError(f"{name!r} is a {dtype.name} tensor, which cannot be saved.")
        array = array.astype(dtype.np, copy=False)
        key = _place(entries, name, spec, array, dtype) if spec else slices.to_key(name)
        chunks, crc = _strings(array) if dtype is dtypes.string else _numbers(array)
        entry = _entry(dtype, array.shape, offset=offset, size=sum(map(len, chunks)), crc32c=crc)
        _add(entries, key, entry)
        offset += entry.size
        yield from chunks


def _entry(dtype: DType, shape: tuple[int, ...], **place: int) -> Any:
    number = dtype.base_dtype.as_datatype_enum
    return protos.BundleEntryProto(dtype=number, shape=shape_to_proto(shape), **place)


def _place(entries: _Entries, name: str, spec: str, array: np.ndarray, dtype: DType) -> bytes:
    """List a slice under its tensor's name, and give the key that its own bytes go under."""
    shape = slices.shape_in(spec)
    box = slices.from_spec(spec, name, shape)
    if slices.shape_of(box) != array.shape:
        raise InvalidArgumentError(
            f"The slice {spec!r} of {name!r} has shape {list(slices.shape_of(box))}, but its "
            f"value has shape {list(array.shape)}."
        )
    if box == slices.whole(shape):
        return slices.to_key(name)
    whole = _entry(dtype, shape)
    part = whole.slices.add(extent=[{"start": axis.start, "length": len(axis)} for axis in box])
    _add(entries, slices.to_key(name), whole)
    return slices.from_proto(part, name, shape, spec)[1]


def _numbers(array: np.ndarray) -> tuple[list[Any], int]:
    data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return [data.data], checksum(data)


def _strings(array: np.ndarray) -> tuple[list[Any], int]:
    """Every length, a checksum of these, and every string. Checksums take a length as 4 bytes."""
    strings = [s.encode() if isinstance(s, str) else s for s in array.flat]
    lengths = [len(s) for s in strings]
    fixed = np.array(lengths, "<u4")
    rest = [checksum(fixed).to_bytes(4, "little"), b"".join(strings)]
    return [to_varints(lengths), *rest], checksum(fixed, *rest)


def _claims(prefix: str, count: int) -> list[int]:
    """The numbers of shards that the index gives, in turn, on the way to `count`."""
    with contextlib.suppress(NotFoundError, DataLossError):
        header = table.Table(index := f"{prefix}.index").get(b"") or b""
        if protos.parse(protos.BundleHeaderProto, header, index).num_shards == count:
            return [count + 1, count]
    return [count]


def _index(entries: _Entries, count: int) -> bytes:
    header = protos.BundleHeaderProto(num_shards=count, version={"producer": VERSION})
    rows = entries | {b"": header}
    return table.encode({key: row.SerializeToString() for key, row in rows.items()})


def _upload(prefix: str, chunks: Iterable[Any], entries: _Entries) -> None:
    """In a store a move is a copy, so the shard goes straight to a name that no index gives yet."""
    path = ""
    for claimed in _claims(prefix, 1):
        last, path = path, shard_path(prefix, 0, claimed)
        gfile.copy(last, path, overwrite=True) if last else durable.replace(path, chunks)
        durable.replace(f"{prefix}.index", [_index(entries, claimed)])
    _remove(set(_shards_of(prefix)) - {path})


def _publish(drafts: durable.Drafts, prefix: str, shards: list[str], entries: _Entries) -> None:
    """Make drafts the shards at a prefix. All that needs space is done before the first move."""
    index, count, moves = f"{prefix}.index", len(shards), list[tuple[str, str]]()
    for claimed in _claims(prefix, count):
        paths = [shard_path(prefix, number, claimed) for number in range(count)]
        for shard, path in zip(shards, paths):
            moves.append((shard if claimed == count else drafts.duplicate(path, shard), path))
        moves.append((drafts.write(index, [_index(entries, claimed)]), index))
    for draft, path in moves:
        drafts.publish(draft, path)
    _remove(set(_shards_of(prefix)) - set(paths))
