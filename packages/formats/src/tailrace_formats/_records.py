"""The framing of TFRecord files, which event files share.

Each record is its length, that length's checksum, its bytes and theirs.
"""

from __future__ import annotations

import functools
import struct
from collections.abc import Iterator
from typing import IO

import numpy as np
from google_crc32c import value as crc32c

from tailrace_base.errors import DataLossError, ResourceExhaustedError
from tailrace_formats._checksums import checksum, masked

_HEADER, _FOOTER = 12, 4
_BLOCK = 2**18
_MAX_RECORD_BYTES = 2**31


def frame_record(data: bytes) -> bytes:
    """A record as a file holds it."""
    size = struct.pack("<Q", len(data))
    first, second = (struct.pack("<I", checksum(part)) for part in (size, data))
    return b"".join([size, first, data, second])


@functools.lru_cache(4096)
def _length(header: bytes) -> int:
    """The size that a header gives, or -1 if it is corrupt."""
    size, crc = struct.unpack("<QI", header)
    return size if checksum(header[:8]) == crc else -1


def split_records(data: bytes) -> tuple[list[bytes], int, bool]:
    """The sound records at the start, where they end, and whether a corrupt one comes next."""
    records, footers, position, end, size = [], [], 0, len(data), 0
    while (start := position + _HEADER) <= end:
        size = _length(data[position:start])
        if size < 0 or (stop := start + size) + _FOOTER > end:
            break
        position = stop + _FOOTER
        records.append(data[start:stop])
        footers.append(data[stop:position])
    found = masked(np.fromiter(map(crc32c, records), np.int64, len(records)))
    for first in np.flatnonzero(found != np.frombuffer(b"".join(footers), "<u4"))[:1].tolist():
        return records[:first], sum(map(len, records[:first])) + (_HEADER + _FOOTER) * first, True
    return records, position, size < 0


def read_records(file: IO[bytes], name: str) -> Iterator[bytes]:
    """Each record of an open file. An error has its `name`, and counts records from 1."""
    rest, count, is_corrupt = b"", 0, False
    # A long record is read by doubling.
    while not is_corrupt and (block := file.read(max(_BLOCK, len(rest)))):
        records, used, is_corrupt = split_records(data := rest + block)
        yield from records
        rest, count = data[used:], count + len(records)
        if not is_corrupt and len(rest) >= _HEADER and _length(rest[:_HEADER]) > _MAX_RECORD_BYTES:
            raise ResourceExhaustedError(f"{name}, record {count + 1} is past the limit of 2 GiB.")
    if rest:
        hint = "" if count else " The file may be compressed, or no TFRecord file."
        raise DataLossError(
            f"{name}, record {count + 1} is {'corrupt' if is_corrupt else 'cut short'}.{hint}"
        )
