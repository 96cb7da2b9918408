"""Messages between a sandbox and its worker: two lengths, a JSON header, and the bytes of arrays.

The reader trusts nothing. It takes no object that could run code, uses each byte once, and refuses
what is malformed with a ValueError, TypeError, LookupError or RecursionError.
"""

from __future__ import annotations

import json
import math
import struct
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from tailrace_base.errors import ResourceExhaustedError
from tailrace_formats import aligned_empty, dtypes
from tailrace_sandbox._limits import MB
from tailrace_sandbox._values import Ragged, Sparse, Value

MAX_HEADER = 4 * MB
MALFORMED = (ValueError, TypeError, LookupError, RecursionError, ArithmeticError)
_LENGTHS = struct.Struct("<QQ")
_ALIGNMENT = 64
_SMALL = 1 << 16  # Up to this many bytes, one write of a copy costs less than several writes.
_MAX_NESTING = 32


def _starts_with_text(value: Any) -> bool:
    """NumPy's own strings would lose the zeros at their ends."""
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return isinstance(value, str | bytes)


def _encode(value: Any, pieces: list[Any]) -> Any:
    if value is None:
        return None
    if hasattr(value, "row_splits"):
        return ["ragged", [_encode(getattr(value, part), pieces) for part in Ragged._fields]]
    if hasattr(value, "dense_shape"):
        return ["sparse", [_encode(getattr(value, part), pieces) for part in Sparse._fields]]
    parts: list[Any]
    array = np.asarray(value, object if _starts_with_text(value) else None)
    if array.dtype.kind in "OSUT":
        strings = [item.encode() if isinstance(item, str) else item for item in array.flat]
        if not all(isinstance(item, bytes) for item in strings):
            raise TypeError("an array of objects must hold only bytes and text")
        name, parts = "string", [np.array(list(map(len, strings)), "<u8"), b"".join(strings)]
    else:
        dtype = dtypes.as_dtype(array.dtype.newbyteorder("="))
        name, parts = dtype.name, [np.asarray(array, dtype.np, "C")]
    for part in parts:
        data = memoryview(part if isinstance(part, bytes) else part.reshape(-1).view(np.uint8))
        pieces += [data, bytes(-len(data) % _ALIGNMENT)]
    return [name, array.shape]


def pack(header: Mapping[str, Any], values: Mapping[str, Any] | None = None) -> list[Any]:
    """The buffers of a message."""
    pieces: list[Any] = []
    described = {}
    for name, value in (values or {}).items():
        try:
            described[name] = _encode(value, pieces)
        except (TypeError, ValueError, AttributeError) as error:
            raise TypeError(f"{name!r} is not an array of numbers or of text: {error}") from None
    text, size = json.dumps([header, described]).encode(), sum(map(len, pieces))
    pieces.insert(0, _LENGTHS.pack(len(text), size) + text)
    return [b"".join(pieces)] if size < _SMALL else pieces


class _Body:
    def __init__(self, data: np.ndarray, limit: float) -> None:
        self._data, self._position, self._items_left = data, 0, limit

    def _take(self, size: int) -> np.ndarray:
        if len(data := self._data[self._position :][:size]) < size:
            raise ValueError("an array is cut short")
        self._position += size + -size % _ALIGNMENT
        return data

    def _strings(self, count: int) -> Iterator[bytes]:
        lengths = self._take(8 * count).view("<u8").tolist()
        data, start = self._take(sum(lengths)).tobytes(), 0
        return (data[start : (start := start + length)] for length in lengths)

    def _array(self, name: str, shape: list[int]) -> np.ndarray:
        if len(shape) > 64 or not all(type(size) is int and 0 <= size < 2**63 for size in shape):
            raise ValueError("a shape is not one")
        if not (count := math.prod(shape)):  # Its rows cost nothing here, but will as lists.
            self._items_left -= math.prod(shape[: shape.index(0)])
            if self._items_left < 0:
                raise ResourceExhaustedError(f"An output of shape {shape} is past the limit.")
        dtype = dtypes.as_dtype(str(name))
        if dtype is dtypes.string:
            return np.fromiter(self._strings(count), object, count).reshape(shape)
        if not dtype.is_numpy_compatible or dtype.np.hasobject:
            raise TypeError(f"no array holds {dtype.name}")
        return self._take(count * dtype.np.itemsize).view(dtype.np).reshape(shape)

    def value(self, described: Any, depth: int = 0) -> Any:
        if described is None and not depth:
            return None
        if depth > _MAX_NESTING:
            raise ValueError("a value nests too deeply")
        kind, details = described
        if kind == "sparse":
            return Sparse(*(self._array(*part) for part in details))
        if kind != "ragged":
            return self._array(kind, details)
        inner, splits = details
        values, splits = self.value(inner, depth + 1), self._array(*splits)
        rows = len(values.row_splits) - 1 if type(values) is Ragged else len(values)
        is_list = splits.ndim == 1 and splits.dtype.kind == "i" and type(values) is not Sparse
        if not (is_list and splits[0] == 0 and splits[-1] == rows) or any(splits[1:] < splits[:-1]):
            raise ValueError("row_splits do not cut the values into rows")
        return Ragged(values, splits)


def receive(
    read_into: Callable[[memoryview], int], limit: float = math.inf
) -> tuple[dict[str, Any], dict[str, Value]]:
    """A header and some values, of at most `limit` bytes. Raises EOFError if the sender is gone."""

    def filled(buffer: Any) -> Any:
        view = memoryview(buffer)
        while view:
            if not (count := read_into(view)):
                raise EOFError
            view = view[count:]
        return buffer

    text_size, size = _LENGTHS.unpack(filled(bytearray(_LENGTHS.size)))
    if text_size > MAX_HEADER:
        raise ValueError(f"a header has {text_size:,} bytes")
    if size > limit:
        raise ResourceExhaustedError(
            f"The outputs take {size / MB:,.1f} MB, which is past the limit of {limit / MB:g} MB."
        )
    header, described = json.loads(filled(bytearray(text_size)))
    space = np.empty(size, np.uint8) if size < _SMALL else aligned_empty([size], np.uint8)
    body = _Body(filled(space), limit / 8)
    return dict(header), {name: body.value(item) for name, item in dict(described).items()}
