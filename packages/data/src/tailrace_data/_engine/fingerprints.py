"""A number for what a pipeline computes, which is the same in every process."""

from __future__ import annotations

import dataclasses
import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from tailrace_data._engine.chunks import Chunk
from tailrace_data._engine.functions import Function
from tailrace_data._engine.stages import Stage
from tailrace_formats import DType
from tailrace_tensors.extend import Cell, to_host


def _parts(value: Any) -> list[Any] | None:
    """What a value is made of, or None if its text tells all."""
    match value:
        case Stage():
            return list(value.settings().values())
        case Function():
            return [repr(value.callee.identity()), *value.captures]
        case Chunk():
            return list(value.columns)
        case np.ndarray():
            flat = value.ravel().tolist() if value.dtype.hasobject else [value.tobytes()]
            return [str(value.dtype), value.shape, *flat]
        case list() | tuple():
            return list(value)
        case Cell():  # As in TensorFlow, a resource counts by what it is, not by what it holds.
            return [value.name]
        case None | bool() | int() | float() | str() | bytes() | DType():
            return None
    is_record = dataclasses.is_dataclass(value)
    return [getattr(value, field.name) for field in dataclasses.fields(value)] if is_record else []


def _pieces(value: Any, seen: dict[Stage, int]) -> Iterator[bytes]:
    value = to_host(value)
    if isinstance(value, Stage) and value in seen:
        value = seen[value]
    elif isinstance(value, Stage):
        seen[value] = len(seen)
    if (parts := _parts(value)) is None:
        text = value if type(value) is bytes else repr(value).encode()
        yield from (b"%d:" % len(text), text)
    else:
        yield f"{type(value).__name__}/{len(parts)}:".encode()
        for part in parts:
            yield from _pieces(part, seen)


def fingerprint(value: Any) -> int:
    """64 bits for stages, functions and tensors. The contents of files play no part."""
    digest = hashlib.blake2b(digest_size=8)
    for piece in _pieces(value, {}):
        digest.update(piece)
    return int.from_bytes(digest.digest())
