"""What each C type is in Python.

An opaque pointer is its object, `const char*` is text, and any other pointer is a `Pointer`.
"""

from __future__ import annotations

import functools
import struct
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from tailrace_base.errors import InvalidArgumentError, OutOfRangeError
from tailrace_c._bridge import handles
from tailrace_c._bridge.memory import MEMORY, native, read_bytes, read_text, required, write_bytes
from tailrace_formats import protos


class Endpoint(NamedTuple):
    """A `TF_Output` or a `TF_Input`."""

    operation: Any
    position: int

    def among(self, items: Any, word: str) -> Any:
        if not 0 <= self.position < len(items):
            raise OutOfRangeError(
                f"{self.operation.op.name!r} has {len(items)} {word}s, not {self.position + 1}."
            )
        return items[self.position]

    @property
    def tensor(self) -> Any:
        return self.among(self.operation.op.outputs, "output")


def parse(cls: Any, data: bytes) -> Any:
    """A message that the caller serialized."""
    try:
        return protos.parse(cls, data, "the argument")
    except Exception as error:
        raise InvalidArgumentError(str(error)) from None


class Buffer(int):
    """The address of a `TF_Buffer`."""

    def parse(self, cls: Any) -> Any:
        return parse(cls, read_bytes(*struct.unpack_from("PN", MEMORY, required(self))))

    def fill(self, message: Any) -> None:
        if struct.unpack_from("P", MEMORY, required(self))[0]:
            raise InvalidArgumentError("the buffer for the result must be empty.")
        native.tailrace_fill_buffer(self, data := message.SerializeToString(), len(data))


def new_buffer(message: Any) -> int:
    return native.TF_NewBufferFromString(data := message.SerializeToString(), len(data))


class Kind(NamedTuple):
    """A C type: its layout, and what turns its fields into a Python value and back."""

    layout: struct.Struct
    load: Callable[..., Any] = lambda value: value
    store: Callable[[Any], Iterable[Any]] = lambda value: (value,)


class Pointer:
    """An array in the host's memory, whose length comes in another argument."""

    __slots__ = ("address", "kind")

    def __init__(self, kind: Kind, address: int) -> None:
        self.kind, self.address = kind, address

    def bytes(self, count: int) -> bytes:
        return read_bytes(self.address, count * self.kind.layout.size)

    def read(self, count: int) -> list[Any]:
        return [
            self.kind.load(*fields) for fields in self.kind.layout.iter_unpack(self.bytes(count))
        ]

    def write(self, values: Iterable[Any]) -> None:
        layout, _, store = self.kind
        write_bytes(self.address, b"".join([layout.pack(*store(value)) for value in values]))


_ADDRESS = struct.Struct("P")
_PLAIN = {
    **dict.fromkeys(["int", "TF_DataType", "TF_AttrType", "TFE_ContextDevicePlacementPolicy"], "i"),
    **dict.fromkeys(["TF_Tensor*", "TF_LogListener", "TF_FunctionOptions*"], "P"),
    **dict.fromkeys(["unsigned char", "bool", "char", "void"], "B"),
    "int64_t": "q",
    "uint64_t": "Q",
    "size_t": "N",
    "float": "f",
}
_RECORDS = {"TF_AttrMetadata": "Bqiq", "TF_WhileParams": "iPPPiPPPP", "TF_Buffer": "PNP"}


def _opaque(handle: int) -> Any:
    return handles.get(handle) if handle else None


def _handle(item: Any) -> tuple[int]:
    """An operation or a context has one handle for good. Anything else gets a new one."""
    return (0 if item is None else getattr(item, "handle", 0) or handles.new(item),)


@functools.cache
def kind_of(c_type: str) -> Kind:
    name = c_type.replace("const", "").replace(" *", "*").strip()
    if name in _PLAIN:
        return Kind(struct.Struct(_PLAIN[name]))
    if name in _RECORDS:
        return Kind(struct.Struct(_RECORDS[name]), lambda *fields: fields, tuple)
    if name in ("TF_Output", "TF_Input"):
        return Kind(
            struct.Struct("Pi0P"),
            lambda handle, position: Endpoint(handles.get(handle), position),
            lambda endpoint: (*_handle(endpoint[0]), endpoint[1]),
        )
    if c_type == "const char*":
        return Kind(_ADDRESS, read_text)
    if name == "TF_Buffer*":
        return Kind(_ADDRESS, Buffer)
    inner = name.removesuffix("*")
    if inner in (*_PLAIN, *_RECORDS, "TF_Output", "TF_Input") or inner.endswith("*"):
        element = kind_of("const char*" if inner == "char*" else inner)
        return Kind(_ADDRESS, functools.partial(Pointer, element))
    return Kind(_ADDRESS, _opaque, _handle)
