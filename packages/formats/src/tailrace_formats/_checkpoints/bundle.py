"""V2 checkpoints: `PREFIX.index` tells where each tensor lies in the `PREFIX.data-*` shards.

No two entries may share bytes, and an entry is held against the length of its shard before memory
is taken for it. So a checkpoint cannot claim more than it holds.
"""

from __future__ import annotations

import functools
import itertools
from typing import Any

import numpy as np

from tailrace_base.errors import DataLossError, NotFoundError, UnimplementedError
from tailrace_filesystems import gfile, open_binary
from tailrace_formats import _foreign, dtypes, protos
from tailrace_formats._checkpoints import slices
from tailrace_formats._checkpoints.slices import Box, Fill
from tailrace_formats._checkpoints.table import Table
from tailrace_formats._checksums import checksum
from tailrace_formats._varints import packed_strings

VERSION = 1


def shard_path(prefix: str, number: int, count: int) -> str:
    return f"{prefix}.data-{number:05}-of-{count:05}"


class Bundle:
    """The tensors of a V2 checkpoint."""

    def __init__(self, prefix: str) -> None:
        self._prefix, self._index = prefix, f"{prefix}.index"
        rows = dict(Table(self._index).items())
        header = protos.parse(protos.BundleHeaderProto, rows.pop(b"", b""), self._index)
        if header.num_shards < 1 and rows:
            raise DataLossError(
                f"{self._index} is not the index of a checkpoint: it has no header."
            )
        if header.version.min_consumer > VERSION or header.endianness:
            raise UnimplementedError(
                f"{self._index} was written "
                f"{'on a big-endian machine' if header.endianness else 'in a later format'}, which "
                "tailrace cannot read. Restore it with TensorFlow, and save it again."
            )
        self.shard_count = header.num_shards
        self._shard_lengths: dict[str, int] = {}
        self._parts: dict[str, dict[Box, bytes]] = {}
        self.entries = {
            key: protos.parse(protos.BundleEntryProto, value, self._index)
            for key, value in rows.items()
        }
        spans = sorted((e.shard_id, e.offset, e.size) for e in self.entries.values() if e.size)
        for (shard, offset, size), following in itertools.pairwise(spans):
            if following[:2] < (shard, offset + size):
                raise DataLossError(f"{self._index} is corrupt: two tensors claim the same bytes.")
        self.tensors = {
            (name := slices.to_name(key)): slices.describe(name, e.dtype, e.shape, self._index)
            for key, e in self.entries.items()
            if key[0]  # The key of a slice starts with a zero.
        }

    def parts(self, name: str) -> dict[Box, Any]:
        """The boxes in which a tensor is stored, each with the token that `prepare` takes."""
        key, shape = slices.to_key(name), self.tensors[name].shape
        if not (listed := self.entries[key].slices):
            return {slices.whole(shape): key}
        if name not in self._parts:
            self._parts[name] = dict(slices.from_proto(p, name, shape, self._index) for p in listed)
        return self._parts[name]

    def prepare(self, name: str, box: Box, key: bytes) -> Fill:
        """Check that the bytes of one box are there, and give the function that reads them."""
        entry, dtype, count = self.entries.get(key), self.tensors[name].dtype, slices.volume(box)
        if entry is None or entry.offset < 0 or not 0 <= entry.shard_id < self.shard_count:
            raise DataLossError(f"{self._index} is corrupt: it gives no valid place for {name!r}.")
        is_string = dtype is dtypes.string
        if entry.size < count + 4 if is_string else entry.size != count * dtype.size:
            raise DataLossError(
                f"{self._index} is corrupt: {entry.size:,} bytes cannot be the {count:,} "
                f"{dtype.name} values of {name!r}."
            )
        path = shard_path(self._prefix, entry.shard_id, self.shard_count)
        if entry.offset + entry.size > (length := self._length(path)):
            raise _damaged(
                path,
                f"is cut short: it has {length:,} bytes, but {name!r} ends at byte "
                f"{entry.offset + entry.size:,}",
            )
        return functools.partial(_fill, name, path, entry)

    def _length(self, path: str) -> int:
        if path not in self._shard_lengths:
            try:
                self._shard_lengths[path] = gfile.stat(path).length
            except NotFoundError:
                raise NotFoundError(
                    f"The checkpoint shard {path} is missing. Copy every .data-* file along with "
                    f"{self._index}."
                ) from None
        return self._shard_lengths[path]


def _damaged(path: str, cause: str) -> DataLossError:
    fallback = f"{cause}. Copy or download it again."
    return DataLossError(f"{path} {_foreign.describe(path, only_stand_ins=True) or fallback}")


def _fill(name: str, path: str, entry: Any, out: np.ndarray) -> None:
    with open_binary(path) as file:
        file.seek(entry.offset)
        if out.dtype.hasobject:
            found = _fill_strings(file.read(entry.size), out.reshape(-1))
        else:
            buffer = out.reshape(-1).view(np.uint8)
            found = checksum(buffer[: file.readinto(buffer)])  # type: ignore[attr-defined]
    if found != entry.crc32c:
        raise _damaged(path, f"is corrupt: {name!r} fails its checksum")


def _fill_strings(data: bytes, out: np.ndarray) -> int | None:
    """Strings are stored as every length, a checksum of these, and every string.

    Gives the checksum of the whole, which counts each length as four bytes and not as its varint.
    """
    try:
        out[:] = strings = packed_strings(data, len(out), gap=4)
    except ValueError:
        return None
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    return checksum(lengths.astype("<u4"), np.frombuffer(data, np.uint8)[-4 - lengths.sum() :])
