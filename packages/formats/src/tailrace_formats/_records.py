"""The framing of TFRecord files, which event files share."""

from __future__ import annotations

import struct

from tailrace_formats._checkpoints.table import checksum


def frame_record(data: bytes) -> bytes:
    """A record as a file holds it: its length, that length's checksum, its bytes and theirs."""
    size = struct.pack("<Q", len(data))
    first, second = (struct.pack("<I", checksum(part)) for part in (size, data))
    return b"".join([size, first, data, second])
