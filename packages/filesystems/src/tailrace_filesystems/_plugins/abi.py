"""The structures of TensorFlow's filesystem_interface.h, as far as they are used."""

from __future__ import annotations

import ctypes
from ctypes import (
    CFUNCTYPE,
    POINTER,
    c_bool,
    c_char_p,
    c_int,
    c_int64,
    c_size_t,
    c_uint64,
    c_void_p,
)
from typing import Any, NamedTuple

ABI = API = 0  # Of every table.
Handle = c_void_p * 1  # A filesystem or a file: one pointer, which the plugin sets.


class Statistics(ctypes.Structure):
    _fields_ = (("length", c_int64), ("mtime_nsec", c_int64), ("is_directory", c_bool))


_P = _STATUS = c_void_p
_CLEANUP = CFUNCTYPE(None, _P)
_ON_HANDLE = CFUNCTYPE(None, _P, _STATUS)
_ON_PATH = CFUNCTYPE(None, _P, c_char_p, _STATUS)
_ON_PATHS = CFUNCTYPE(None, _P, c_char_p, c_char_p, _STATUS)
_INTO = CFUNCTYPE(None, _P, c_char_p, _P, _STATUS)

# Each table's functions, in order, up to the last that is called. None marks one that is not.
TABLES: dict[str, dict[str, Any]] = {
    "filesystem": {
        "init": _ON_HANDLE,
        "cleanup": _CLEANUP,
        "new_random_access_file": _INTO,
        "new_writable_file": _INTO,
        "new_appendable_file": _INTO,
        "new_read_only_memory_region_from_file": _INTO,
        "create_dir": _ON_PATH,
        "recursively_create_dir": _ON_PATH,
        "delete_file": _ON_PATH,
        "delete_dir": _ON_PATH,
        "delete_recursively": CFUNCTYPE(None, _P, c_char_p, _P, _P, _STATUS),
        "rename_file": _ON_PATHS,
        "copy_file": _ON_PATHS,
        "path_exists": None,
        "paths_exist": None,
        "stat": _INTO,
        "is_directory": None,
        "get_file_size": None,
        "translate_name": CFUNCTYPE(c_void_p, _P, c_char_p),
        "get_children": CFUNCTYPE(c_int, _P, c_char_p, _P, _STATUS),
    },
    "random_access_file": {
        "cleanup": _CLEANUP,
        "read": CFUNCTYPE(c_int64, _P, c_uint64, c_size_t, _P, _STATUS),
    },
    "writable_file": {
        "cleanup": _CLEANUP,
        "append": CFUNCTYPE(None, _P, c_char_p, c_size_t, _STATUS),
        "tell": CFUNCTYPE(c_int64, _P, _STATUS),
        "flush": _ON_HANDLE,
        "sync": _ON_HANDLE,
        "close": _ON_HANDLE,
    },
    "read_only_memory_region": {"cleanup": _CLEANUP},
}
# The table that the file from each opener needs.
OPENERS = {
    "new_random_access_file": "random_access_file",
    "new_writable_file": "writable_file",
    "new_appendable_file": "writable_file",
    "new_read_only_memory_region_from_file": "read_only_memory_region",
}


class Table(ctypes.Structure):
    _fields_ = (("abi", c_int), ("api", c_int), ("size", c_size_t), ("slots", POINTER(c_void_p)))


class Scheme(ctypes.Structure):
    _fields_ = (("name", c_void_p), ("tables", Table * len(TABLES)))


class PluginInfo(ctypes.Structure):
    _fields_ = (
        ("count", c_size_t),
        ("schemes", POINTER(Scheme)),
        ("allocate", c_void_p),
        ("free", _CLEANUP),
    )


class Functions(NamedTuple):
    """What a plugin gave for one scheme: by table and by name, the functions that are not null."""

    scheme: str
    tables: dict[str, dict[str, Any]]
    free: Any


def functions_in(table: Table, prototypes: dict[str, Any]) -> dict[str, Any]:
    """A table from an older header may be shorter, and one from a newer header longer."""
    addresses = table.slots[: min(table.size // ctypes.sizeof(c_void_p), len(prototypes))]
    return {
        name: prototype(address)
        for (name, prototype), address in zip(prototypes.items(), addresses)
        if prototype and address
    }
