"""DLPack's C structs and numbers, as of its version 1.1."""

import ctypes
import itertools
import operator
from collections.abc import Sequence
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p

VERSION = (1, 1)
READ_ONLY, COPIED, PADDED = 1, 2, 4  # Flags. PADDED gives each element a byte, however narrow.
CPU = (1, 0)
HOST_KINDS = (1, 3, 11)  # The CPU's own memory, and that which CUDA and ROCm have pinned.


class Description(ctypes.Structure):
    """`DLTensor`, flattened: where the elements are, and of what type."""

    _fields_ = (
        ("data", c_void_p),
        ("device_kind", c_int32),
        ("device_index", c_int32),
        ("rank", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class Legacy(ctypes.Structure):
    """`DLManagedTensor`."""

    _fields_ = (("description", Description), ("context", c_void_p), ("deleter", c_void_p))
    major, flags = VERSION[0], 0


class Versioned(ctypes.Structure):
    """`DLManagedTensorVersioned`. In another major version, nothing after `deleter` is known."""

    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("context", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("description", Description),
    )


Managed = Legacy | Versioned


def row_major(shape: Sequence[int]) -> list[int]:
    """The strides, in elements, of an array without gaps."""
    return list(itertools.accumulate(reversed(shape), operator.mul, initial=1))[-2::-1]
