"""Numbers in seven bits a byte, and the string tensors whose lengths are written that way."""

from __future__ import annotations

import itertools
from collections.abc import Sequence


def varints(data: bytes, position: int, count: int) -> tuple[list[int], int]:
    """Decode `count` varints; also gives the position after them. IndexError if there are fewer."""
    head = data[position : position + count]
    if len(head) == count and head.isascii():
        return list(head), position + count
    values = []
    for _ in range(count):
        value = 0
        for shift in range(0, 64, 7):
            byte = data[position]
            value, position = value | (byte & 0x7F) << shift, position + 1
            if byte < 0x80:
                break
        else:
            raise IndexError("varint too long")
        values.append(value)
    return values, position


def to_varints(values: Sequence[int]) -> bytes:
    """Encode numbers that are not negative."""
    if max(values, default=0) < 0x80:
        return bytes(values)
    data = bytearray()
    for value in values:
        while value >= 0x80:
            data.append(value & 0x7F | 0x80)
            value >>= 7
        data.append(value)
    return bytes(data)


def packed_strings(data: bytes, count: int, gap: int = 0) -> list[bytes]:
    """Split every length, `gap` other bytes, and then every string. ValueError if they disagree."""
    try:
        lengths, start = varints(data, 0, count)
    except IndexError:
        raise ValueError("too few lengths") from None
    if start + gap + sum(lengths) != len(data):
        raise ValueError("wrong lengths")
    ends = itertools.accumulate(lengths, initial=start + gap)
    return [data[begin:end] for begin, end in itertools.pairwise(ends)]
