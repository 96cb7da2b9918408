"""Loading a shared object that calls functions which exist only in Python.

A plugin expects `TF_SetStatus` and its like from the process. To export them with no compiler, a
shared object is written that has no code: only symbols, at the absolute addresses of ctypes
callbacks, and a dependency on the plugin. Loading it loads the plugin, which finds those symbols
while the rest of the process does not. So a real TensorFlow can still be imported.
"""

from __future__ import annotations

import ctypes
import itertools
import mmap
import os
import struct
import tempfile
from collections.abc import Mapping

from tailrace_base.errors import FailedPreconditionError

_FRAMEWORK = "libtensorflow_framework.so.2"
_IDENTITY = b"\x7fELF\x02\x01\x01"  # 64 bits, little-endian.
_HEADER, _SEGMENT = struct.Struct("<16sHHIQQQIHHHHHH"), struct.Struct("<IIQQQQQQ")
_SYMBOL, _TAG = struct.Struct("<IBBHQQ"), struct.Struct("<qQ")
_ET_DYN, _PT_LOAD, _PT_DYNAMIC, _PT_GNU_STACK, _READ_WRITE = 3, 1, 2, 0x6474E551, 6
_GLOBAL_FUNCTION, _SHN_ABS = 0x12, 0xFFF1
_NEEDED, _HASH, _STRTAB, _SYMTAB, _STRSZ, _SYMENT, _SONAME = 1, 4, 5, 6, 10, 11, 14


def _image(machine: int, symbols: Mapping[str, int], names: Mapping[int, str]) -> bytes:
    """An ELF file. `names` has the dynamic section's entries that are text, by their tags."""
    texts = [os.fsencode(text) + b"\0" for text in ("", *symbols, *names.values())]
    offsets, count = list(itertools.accumulate(map(len, texts))), len(symbols)
    table = bytes(_SYMBOL.size) + b"".join(
        _SYMBOL.pack(offset, _GLOBAL_FUNCTION, 0, _SHN_ABS, address, 0)
        for offset, address in zip(offsets, symbols.values())
    )
    # One bucket, which starts at the last symbol and chains each to the one before it.
    hashes = struct.pack(f"<{count + 4}I", 1, count + 1, count, 0, *range(count))
    dynamic_at, dynamic_size = _HEADER.size + 3 * _SEGMENT.size, (len(names) + 6) * _TAG.size
    table_at = dynamic_at + dynamic_size
    texts_at = table_at + len(table) + len(hashes)
    tags = dict(zip(names, offsets[count:])) | {
        _SYMTAB: table_at,
        _SYMENT: _SYMBOL.size,
        _HASH: table_at + len(table),
        _STRTAB: texts_at,
        _STRSZ: offsets[-1],
        0: 0,
    }
    segments = [
        (_PT_LOAD, 0, texts_at + offsets[-1], mmap.PAGESIZE),
        (_PT_DYNAMIC, dynamic_at, dynamic_size, 8),
        (_PT_GNU_STACK, 0, 0, 16),  # Without it, the stack would have to be executable.
    ]
    sizes = _HEADER.size, _SEGMENT.size, len(segments)
    return b"".join(
        [
            _HEADER.pack(_IDENTITY, _ET_DYN, machine, 1, 0, _HEADER.size, 0, 0, *sizes, 0, 0, 0),
            *(_SEGMENT.pack(kind, _READ_WRITE, at, at, at, n, n, a) for kind, at, n, a in segments),
            *itertools.starmap(_TAG.pack, tags.items()),
            *(table, hashes, *texts),
        ]
    )


def open_library(path: str, symbols: Mapping[str, int]) -> ctypes.CDLL:
    """The library at an absolute path, linked to these addresses."""
    with open(path, "rb") as file:
        content = file.read()
    if not content.startswith(_IDENTITY):
        raise FailedPreconditionError(f"{path} is not a 64-bit shared object for Linux.")
    names = {_NEEDED: path}
    if f"\0{_FRAMEWORK}\0".encode() in content:  # It was linked to TensorFlow, so stand in for it.
        names[_SONAME] = _FRAMEWORK
    with tempfile.NamedTemporaryFile(prefix="tailrace-", suffix=".so") as file:
        file.write(_image(int.from_bytes(content[18:20], "little"), symbols, names))
        file.flush()
        try:
            return ctypes.CDLL(file.name, os.RTLD_LOCAL | os.RTLD_NOW)
        except OSError as error:
            cause = str(error).replace(file.name, path).removeprefix(f"{path}: ")
            raise FailedPreconditionError(f"{path} cannot be loaded: {cause}") from None
