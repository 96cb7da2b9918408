"""Capsules into tensors. What is refused stays with its owner, untouched."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from tailrace_base.errors import InvalidArgumentError
from tailrace_dlpack._capsules import Loan, claim, new_capsule, unclaim
from tailrace_dlpack._elements import NAMES, compact, unpacked
from tailrace_dlpack._structs import (
    HOST_KINDS,
    PADDED,
    VERSION,
    Description,
    Legacy,
    Managed,
    row_major,
)
from tailrace_formats import DType, dtypes
from tailrace_tensors import Tensor
from tailrace_tensors.extend import jax, wrap

_MAX_RANK = 64  # NumPy's.


def from_dlpack(dlcapsule: Any) -> Tensor:
    """A tensor over the memory of a DLPack capsule, or of an array that has `__dlpack__`.

    Memory that is row-major and aligned for its dtype is shared, and must not change afterwards.
    Any other is copied. A capsule can be consumed once.
    """
    capsule = dlcapsule
    if hasattr(dlcapsule, "__dlpack__"):
        if dlcapsule.__dlpack_device__()[0] not in HOST_KINDS:
            return _through_jax(dlcapsule)
        try:
            capsule = dlcapsule.__dlpack__(max_version=VERSION)
        except TypeError:  # The standard's way to tell a producer from before version 1.
            capsule = dlcapsule.__dlpack__()
    if type(capsule).__name__ != "PyCapsule":
        raise TypeError(
            "from_dlpack needs a DLPack capsule or an array with __dlpack__, "
            f"but got a {type(capsule).__name__}."
        )
    managed = claim(capsule)
    if (major := managed.major) != VERSION[0]:
        Loan().accept(managed)  # The standard has the consumer delete it.
        raise InvalidArgumentError(f"The capsule is of DLPack {major}, but only 1 can be read.")
    try:
        return _adopt(managed)
    except Exception:
        unclaim(capsule, managed)
        raise


def import_pointer(address: int) -> Tensor:
    """The tensor of a `DLManagedTensor`, whose deleter runs when nothing uses the memory any more.

    After an InvalidArgumentError the caller still owns it.
    """
    if not address:
        raise InvalidArgumentError("The pointer to a DLPack tensor is null.")
    return _adopt(Legacy.from_address(address))


def _adopt(managed: Managed) -> Tensor:
    description, loan = managed.description, Loan()
    dtype = _dtype_of(description)
    if description.device_kind in HOST_KINDS:
        is_packed = description.bits < 8 and not managed.flags & PADDED
        try:
            tensor = wrap(_host_array(description, dtype, is_packed, loan), dtype)
        except (ValueError, OverflowError) as error:
            raise InvalidArgumentError(f"The DLPack tensor cannot be read: {error}") from None
    else:
        # In a capsule of our own, so that the loan is not JAX's to end if it fails.
        producer = SimpleNamespace(
            __dlpack__=lambda **_: new_capsule(description, loan),
            __dlpack_device__=lambda: (description.device_kind, description.device_index),
        )
        tensor = _through_jax(producer)
    loan.accept(managed)
    return tensor


def _dtype_of(description: Description) -> DType:
    code, bits, lanes = description.code, description.bits, description.lanes
    if lanes != 1 or (code, bits) not in NAMES:
        raise InvalidArgumentError(
            f"No dtype matches DLPack's type code {code} with {bits} bits and {lanes} lanes."
        )
    return dtypes.as_dtype(NAMES[code, bits])


def _host_array(description: Description, dtype: DType, is_packed: bool, loan: Loan) -> np.ndarray:
    rank = description.rank
    if not 0 <= rank <= _MAX_RANK:
        raise ValueError(f"its rank must be from 0 to {_MAX_RANK}, but is {rank}.")
    if rank and not description.shape:
        raise ValueError("its shape is null.")
    shape = description.shape[:rank]
    if any(size < 0 for size in shape):
        raise ValueError(f"its shape {shape} has a negative size.")
    if not math.prod(shape):
        return np.empty(shape, dtype.np)
    if not description.data:
        raise ValueError(f"its shape is {shape}, but its data is null.")

    # The elements lie from `low` to `high`, counted from the first. `low` is at most 0.
    strides = description.strides[:rank] if description.strides else row_major(shape)
    reaches = [(size - 1) * stride for size, stride in zip(shape, strides)]
    low, high = sum(min(r, 0) for r in reaches), sum(max(r, 0) for r in reaches) + 1
    bits = description.bits if is_packed else 8 * dtype.size
    start, stop = low * bits // 8, -(-high * bits // 8)
    memory = loan.bytes_at(description.data + description.byte_offset + start, stop - start)
    if is_packed:
        memory, start = unpacked(memory, bits), start * 8 // bits
    array = np.ndarray(shape, dtype.np, memory, -start, [s * dtype.size for s in strides])
    return array if array.flags.c_contiguous and array.flags.aligned else compact(array)


def _through_jax(producer: Any) -> Tensor:
    try:
        with jax.enable_x64(True):
            array = jax.dlpack.from_dlpack(producer)
            # JAX keeps a transposed layout, which a program compiled for the shape would refuse.
            if array.format.layout.major_to_minor != tuple(range(array.ndim)):
                array = array.ravel().reshape(array.shape)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        device = tuple(map(int, producer.__dlpack_device__()))
        raise InvalidArgumentError(
            f"JAX cannot take this tensor from DLPack device {device}: {error}"
        ) from None
    return wrap(array, dtypes.as_dtype(array.dtype))
