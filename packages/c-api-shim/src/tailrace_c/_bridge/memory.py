"""The host's memory, and the library's own C functions."""

from __future__ import annotations

import ctypes
import functools
import sys
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from typing import Any

from tailrace_base.errors import InvalidArgumentError

# All of it, by address. Slicing this is several times quicker than any call through ctypes.
MEMORY = memoryview((ctypes.c_char * sys.maxsize).from_address(0)).cast("B")

_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "TF_SetStatus": (None, c_void_p, c_int, c_char_p),
    "TF_NewBufferFromString": (c_void_p, c_char_p, c_size_t),
    "TF_AllocateTensor": (c_void_p, c_int, c_void_p, c_int, c_size_t),
    "TF_DeleteTensor": (None, c_void_p),
    "TF_StringGetDataPointer": (c_void_p, c_void_p),
    "TF_StringGetSize": (c_size_t, c_void_p),
    "tailrace_fill_buffer": (None, c_void_p, c_char_p, c_size_t),
    "tailrace_copy_tensor": (c_void_p, c_int, c_char_p, c_int, c_void_p, c_char_p),
    "tailrace_share_tensor": (None, c_void_p, c_void_p),
}


class _Native:
    """The functions above, once `load` has been called."""

    def load(self, library: str) -> None:
        # A deallocator is the host's code, which may wait for another thread that needs the GIL.
        holding, releasing = ctypes.PyDLL(library), ctypes.CDLL(library)
        for name, (result, *arguments) in _SIGNATURES.items():
            function = getattr(releasing if name == "TF_DeleteTensor" else holding, name)
            function.restype, function.argtypes = result, arguments
            setattr(self, name, function)


native: Any = _Native()


def required(address: int) -> int:
    if not address:
        raise InvalidArgumentError("a pointer is null, where one is needed.")
    return address


def read_bytes(address: int, size: int) -> bytes:
    if size < 0:
        raise InvalidArgumentError(f"a length is {size}, but cannot be negative.")
    return bytes(MEMORY[required(address) : address + size]) if size else b""


def write_bytes(address: int, data: bytes) -> None:
    if data:
        MEMORY[required(address) : address + len(data)] = data


def read_text(address: int) -> str | None:
    return ctypes.string_at(address).decode(errors="surrogateescape") if address else None


class Owner:
    """An object whose strings and arrays, once handed to C, live as long as it does."""

    @functools.cached_property
    def _kept(self) -> dict[Any, Any]:
        return {}

    def text(self, text: str) -> int:
        """The address of a string."""
        if text not in self._kept:
            data = text.encode(errors="surrogateescape")
            self._kept.setdefault(text, ctypes.create_string_buffer(data))
        return ctypes.addressof(self._kept[text])

    def space(self, size: int) -> int:
        """The address of some new zeros."""
        self._kept[object()] = block = (ctypes.c_int64 * (size // 8 + 1))()
        return ctypes.addressof(block)


FOREVER = Owner()
