"""`TF_Tensor`s as arrays, and the reverse."""

from __future__ import annotations

import gc
import math
import struct
import sys
from typing import Any

import numpy as np

from tailrace_base.errors import ResourceExhaustedError, UnimplementedError
from tailrace_c._bridge.memory import MEMORY, native, read_bytes, required
from tailrace_formats import DType, dtypes

_FIELDS = struct.Struct("iiPP")  # Type, rank, dims and data.
_STRING_SIZE = 24
_SMALL = 4096  # Up to this many bytes, a copy costs less than sharing.


class _Share:
    """Keeps a tensor's storage alive for the arrays that look into it."""

    def __init__(self, tensor: int, data: int, size: int) -> None:
        self._view = native.TF_AllocateTensor(1, None, 0, 4)
        native.tailrace_share_tensor(tensor, self._view)
        self.__array_interface__ = {"shape": (size,), "typestr": "u1", "data": (data, True)}

    def __del__(self) -> None:
        native.TF_DeleteTensor(self._view)


def release() -> None:
    """Give back the host's memory that JAX has done with, which it does only at a collection."""
    if "jax" in sys.modules:
        gc.collect(0)


def _unsupported(dtype: DType) -> UnimplementedError:
    return UnimplementedError(f"a TF_Tensor cannot hold a {dtype.name}. A TFE_TensorHandle can.")


def read(tensor: int, copy: bool = False) -> tuple[np.ndarray, DType]:
    """A tensor's value. Unless `copy`, a large one is a view of the host's memory."""
    number, rank, dims, data = _FIELDS.unpack_from(MEMORY, required(tensor))
    dtype, shape = dtypes.from_enum(number), struct.unpack_from(f"{rank}q", MEMORY, dims)
    if dtype is dtypes.string:
        array = np.empty(shape, object)
        array.reshape(-1)[:] = [
            read_bytes(native.TF_StringGetDataPointer(item), native.TF_StringGetSize(item))
            for item in range(data, data + array.size * _STRING_SIZE, _STRING_SIZE)
        ]
        return array, dtype
    if not dtype.is_numpy_compatible:
        raise _unsupported(dtype)
    size = math.prod(shape) * dtype.np.itemsize
    is_copied = copy or size <= _SMALL
    buffer = read_bytes(data, size) if is_copied else np.asarray(_Share(tensor, data, size))
    return np.ndarray(shape, dtype.np, buffer), dtype


def new(value: Any, dtype: DType) -> int:
    """A tensor that holds a copy of an array. The host may write to it."""
    if not dtype.is_numpy_compatible:
        raise _unsupported(dtype)
    array, sizes = np.asarray(value, dtype.np, order="C"), None
    if dtype is dtypes.string:
        data: bytes | int = b"".join(array.flat)
        sizes = np.fromiter(map(len, array.flat), np.int64, array.size).tobytes()
    else:
        data = array.tobytes() if array.nbytes <= _SMALL else array.ctypes.data
    dims = struct.pack(f"{array.ndim}q", *array.shape)
    if tensor := native.tailrace_copy_tensor(dtype.as_datatype_enum, dims, array.ndim, data, sizes):
        return tensor
    raise ResourceExhaustedError(f"there is no memory for a tensor of shape {array.shape}.")
