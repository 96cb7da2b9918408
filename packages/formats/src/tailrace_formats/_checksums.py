"""CRC32C as TensorFlow stores it, in checkpoints and in TFRecord files."""

from __future__ import annotations

from typing import Any

import google_crc32c


def masked(crc: Any) -> Any:
    """The stored form of a CRC, or of each in an array of int64."""
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def checksum(*parts: Any) -> int:
    """The masked CRC32C of some buffers."""
    crc = 0
    for part in parts:
        crc = google_crc32c.extend(crc, part)
    return masked(crc)
