"""DLPack's code for each dtype, and the packing of elements that are narrower than a byte."""

import numpy as np

from tailrace_formats import aligned_empty

# A dtype's name, to its code and its bits.
CODES = {
    **{f"int{bits}": (0, bits) for bits in (2, 4, 8, 16, 32, 64)},
    **{f"uint{bits}": (1, bits) for bits in (2, 4, 8, 16, 32, 64)},
    **{f"float{bits}": (2, bits) for bits in (16, 32, 64)},
    "bfloat16": (4, 16),
    "complex64": (5, 64),
    "complex128": (5, 128),
    "bool": (6, 8),
    "float8_e4m3b11fnuz": (9, 8),
    "float8_e4m3fn": (10, 8),
    "float8_e4m3fnuz": (11, 8),
    "float8_e5m2": (12, 8),
    "float8_e5m2fnuz": (13, 8),
    "float4_e2m1fn": (17, 4),
}
NAMES = {code: name for name, code in CODES.items()}


def packed(array: np.ndarray, bits: int) -> np.ndarray:
    """Bytes that hold the low `bits` of each element, the first in the lowest place."""
    digits = np.unpackbits(array.reshape(-1, 1).view(np.uint8), 1, bits, "little")
    return compact(np.packbits(digits, bitorder="little"))


def unpacked(data: np.ndarray, bits: int) -> np.ndarray:
    """The inverse of `packed`, as one byte for each element."""
    shifts = np.arange(0, 8, bits, dtype=np.uint8)
    return ((data[:, None] >> shifts) & (2**bits - 1)).ravel()


def compact(array: np.ndarray) -> np.ndarray:
    """A row-major copy, aligned so that XLA can use it where it lies."""
    copy = aligned_empty(array.shape, array.dtype)
    copy[...] = array
    return copy
