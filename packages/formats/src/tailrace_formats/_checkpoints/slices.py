"""Boxes within a tensor, as checkpoints write them: in protos, in table keys and in text.

A partitioned variable is stored as several boxes, and any other as one box that is the whole.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from tailrace_base.errors import DataLossError, InternalError, InvalidArgumentError
from tailrace_formats import dtypes
from tailrace_formats._tensor_protos import MAX_RANK
from tailrace_formats.dtypes import DType

Box = tuple[range, ...]
# Reads one stored box into an array of its shape, which is contiguous.
Fill = Callable[[np.ndarray], None]


class Stored(NamedTuple):
    """The type and whole shape of a stored tensor."""

    dtype: DType
    shape: tuple[int, ...]


def describe(name: str, dtype_enum: int, shape_proto: Any, path: str) -> Stored:
    """Check what a checkpoint claims about a tensor."""
    shape = tuple([dim.size for dim in shape_proto.dim])
    try:
        dtype = dtypes.from_enum(dtype_enum).base_dtype
    except TypeError as error:
        raise DataLossError(f"{path} gives {name!r} no valid type: {error}") from None
    if (
        len(shape) > MAX_RANK
        or min(shape, default=0) < 0
        or math.prod(filter(None, shape)) * dtype.size >= 2**62
    ):
        raise DataLossError(f"{path} gives {name!r} the impossible shape {list(shape)!s:.200}.")
    return Stored(dtype, shape)


def whole(shape: Iterable[int]) -> Box:
    return tuple(map(range, shape))


def shape_of(box: Box) -> tuple[int, ...]:
    return tuple(map(len, box))


def volume(box: Box) -> int:
    return math.prod(map(len, box))


def overlap(one: Box, other: Box) -> Box:
    return tuple([range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(one, other)])


def view(array: np.ndarray, box: Box, part: Box) -> np.ndarray:
    """The `part` of an array that holds `box`."""
    index: list[Any] = [slice(p.start - b.start, p.stop - b.start) for p, b in zip(part, box)]
    return array[(*index, ...)]


def _box(extents: list[tuple[int, int]], shape: tuple[int, ...]) -> Box | None:
    """The box for pairs of start and length, where -1 is a whole axis; None if it does not fit."""
    box = tuple([range(n) if k == -1 else range(i, i + k) for (i, k), n in zip(extents, shape)])
    fits = all(0 <= axis.start <= axis.stop <= n for axis, n in zip(box, shape))
    return box if fits and len(extents) == len(shape) else None


def from_spec(spec: str, name: str, shape: tuple[int, ...]) -> Box:
    """The box that a spec such as "10 4 0,5:-" asks for: a shape, then start,length by axis."""
    number = "[0-9]{1,19}"
    extent = f"(?:-|{number},{number})"
    if not re.fullmatch(f" *(?:{number} +)+{extent}(?::{extent})* *", spec):
        raise InvalidArgumentError(
            f"The slice of {name!r} must be written like '10 4 0,5:-', but is {spec!r:.200}."
        )
    *sizes, extents = spec.split()
    if tuple(map(int, sizes)) != shape:
        raise InvalidArgumentError(
            f"The slice {spec!r} is for another shape than {name!r} has in the checkpoint, "
            f"{list(shape)}."
        )
    pairs = (text.replace("-", "0,-1").split(",") for text in extents.split(":"))
    box = _box([(int(start), int(length)) for start, length in pairs], shape)
    if box is None:
        # TensorFlow's class for this, though the fault is the caller's.
        raise InternalError(f"The slice {spec!r} does not lie within the shape of {name!r}.")
    return box


def shape_in(spec: str) -> tuple[int, ...]:
    """The whole shape that a spec begins with. `from_spec` refuses one that is malformed."""
    return tuple(int(size) for size in re.findall("(?:^| )([0-9]{1,19})(?= )", spec))


def from_proto(proto: Any, name: str, shape: tuple[int, ...], path: str) -> tuple[Box, bytes]:
    """The box that a `TensorSliceProto` stands for, and the table key that it is stored under."""
    extents = [(e.start, e.length) if e.HasField("length") else (0, -1) for e in proto.extent]
    box = _box(extents, shape)
    if box is None:
        raise DataLossError(f"{path} lists a slice of {name!r} outside its shape {list(shape)}.")
    # The key is in Google's "ordered code", whose bytes sort as the values do.
    escaped = b"\0\xff".join(p.replace(b"\xff", b"\xff\0") for p in to_key(name).split(b"\0"))
    rank = bytes([1, len(shape)]) if shape else b"\0"
    numbers = b"".join(_ordered(number) for pair in extents for number in pair)
    return box, b"\0" + escaped + b"\0\1" + rank + numbers


def _ordered(number: int) -> bytes:
    """A signed number in n bytes, of which the first n bits tell n."""
    n = max(number, ~number).bit_length() // 7 + 1
    return ((number % 256**n) ^ (2**n - 1) << 7 * n).to_bytes(n)


def to_key(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


def to_name(key: str | bytes) -> str:
    return key if isinstance(key, str) else key.decode(errors="surrogateescape")
