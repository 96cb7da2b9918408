"""The sorted table of byte strings, in LevelDB's layout, that both checkpoint formats are kept in.

A footer points to an index block, whose values point to the data blocks. Blocks may not overlap and
may grow only so far when they are decoded, so the work is in proportion to the size of the file.
"""

from __future__ import annotations

import bisect
import io
import itertools
import os
import struct
from collections.abc import Iterable, Iterator, Mapping
from typing import BinaryIO

from tailrace_base.errors import DataLossError
from tailrace_filesystems import open_binary
from tailrace_formats import _foreign
from tailrace_formats._checksums import checksum
from tailrace_formats._varints import to_varints, varints

# Snappy cannot make a block more than 22 times smaller, nor TensorFlow's sharing of prefixes its
# keys more than 16 times.
MAX_BLOCK_EXPANSION = 32
_MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")
_FOOTER_BYTES = 48
_TRAILER_BYTES = 5  # After each block: how it is compressed, and a checksum.
_BLOCK_BYTES = 1 << 18
_KEPT_BYTES = 1 << 20  # A file up to this size is read in one request, and kept.


def is_table(path: str) -> bool:
    """Whether a file ends as a table does."""
    with open_binary(path) as file:
        file.seek(max(file.seek(0, os.SEEK_END) - len(_MAGIC), 0))
        return file.read() == _MAGIC


def _block_of(rows: Iterable[tuple[bytes, bytes]]) -> bytes:
    """A block with its trailer. No key shares a prefix, so each is a restart point."""
    entries = [to_varints([0, len(key), len(value)]) + key + value for key, value in rows]
    starts = [0, *itertools.accumulate(map(len, entries[:-1]))]
    block = b"".join(entries) + struct.pack(f"<{len(starts) + 1}IB", *starts, len(starts), 0)
    return block + checksum(block).to_bytes(4, "little")


def encode(rows: Mapping[bytes, bytes]) -> bytes:
    """The table file that holds these rows."""
    file = bytearray()

    def add(block: bytes) -> bytes:
        handle = to_varints([len(file), len(block) - _TRAILER_BYTES])
        file.extend(block)
        return handle

    groups: dict[int, list[tuple[bytes, bytes]]] = {}
    size = 0
    for key, value in sorted(rows.items()):
        groups.setdefault(size // _BLOCK_BYTES, []).append((key, value))
        size += len(key) + len(value)
    index = [(group[-1][0], add(_block_of(group))) for group in groups.values()]
    handles = add(_block_of([])) + add(_block_of(index))  # The first would list filters.
    return bytes(file) + handles.ljust(_FOOTER_BYTES - len(_MAGIC), b"\0") + _MAGIC


class Table:
    """One table file. It holds no open file, so threads can share it."""

    def __init__(self, path: str) -> None:
        self.path = path
        with open_binary(path) as file:
            is_small = file.seek(0, os.SEEK_END) <= _KEPT_BYTES
            file.seek(0)
            self._kept = file.read() if is_small else None
        with self._open() as file:
            end = file.seek(0, os.SEEK_END) - _FOOTER_BYTES
            file.seek(max(end, 0))
            footer = file.read()
            if end < 0 or not footer.endswith(_MAGIC):
                cause = _foreign.describe(path) or "is cut short, or is another kind of file."
                raise DataLossError(f"Cannot read a checkpoint: {path} {cause}")
            try:
                offset, size = varints(footer, 0, 4)[0][2:]
                if offset + size + _TRAILER_BYTES > end:
                    raise self._corrupt("its index lies past the end of the file")
                index = list(self._entries(file, offset, size))
                self._blocks = [varints(handle, 0, 2)[0] for _, handle in index]
            except IndexError:
                raise self._corrupt("the position of a block is malformed") from None
        self._last_keys = [key for key, _ in index]
        self._last_block: tuple[int, dict[bytes, bytes]] = -1, {}
        free = 0
        for start, length in [*self._blocks, (offset, size)]:
            if start < free:
                raise self._corrupt("its blocks overlap")
            free = start + length + _TRAILER_BYTES

    def items(self) -> Iterator[tuple[bytes, bytes]]:
        """Every key and value."""
        with self._open() as file:
            for offset, size in self._blocks:
                yield from self._entries(file, offset, size)

    def get(self, key: bytes) -> bytes | None:
        """The value for one key, whose block is kept for the keys that follow it."""
        number = bisect.bisect_left(self._last_keys, key)
        if number == len(self._blocks):
            return None
        kept, entries = self._last_block
        if kept != number:
            with self._open() as file:
                entries = dict(self._entries(file, *self._blocks[number]))
            self._last_block = number, entries
        return entries.get(key)

    def _open(self) -> BinaryIO:
        return open_binary(self.path) if self._kept is None else io.BytesIO(self._kept)

    def _corrupt(self, cause: str) -> DataLossError:
        return DataLossError(f"{self.path} is corrupt: {cause}. Copy or download it again.")

    def _block(self, file: BinaryIO, offset: int, size: int) -> bytes:
        file.seek(offset)
        block, compression, stored = file.read(size), file.read(1), file.read(4)
        if checksum(block, compression).to_bytes(4, "little") != stored:
            raise self._corrupt(f"the block at byte {offset:,} fails its checksum")
        if compression == b"\0":
            return block
        if compression != b"\1":
            raise self._corrupt(f"a block has the unknown compression {compression[0]}")
        import cramjam

        if (claimed := varints(block, 0, 1)[0][0]) > MAX_BLOCK_EXPANSION * size:
            raise self._corrupt(f"a compressed block of {size:,} bytes claims to hold {claimed:,}")
        try:
            return bytes(cramjam.snappy.decompress_raw(block))
        except cramjam.DecompressionError as error:
            raise self._corrupt(f"a block cannot be decompressed ({error})") from None

    def _entries(self, file: BinaryIO, offset: int, size: int) -> Iterator[tuple[bytes, bytes]]:
        try:
            block = self._block(file, offset, size)
            # The block ends with its restart points, which only a search within it would need.
            end = len(block) - 4 * (int.from_bytes(block[-4:], "little") + 1)
            position, key, allowance = 0, b"", MAX_BLOCK_EXPANSION * len(block)
            while position < end:
                (shared, fresh, length), start = varints(block, position, 3)
                position, allowance = start + fresh + length, allowance - shared
                if shared > len(key) or position > end or allowance < 0:
                    break
                key = key[:shared] + block[start : start + fresh]
                yield key, block[start + fresh : position]
            else:
                if end >= 0:
                    return
        except IndexError:
            pass
        raise self._corrupt(f"the block at byte {offset:,} claims impossible lengths")
