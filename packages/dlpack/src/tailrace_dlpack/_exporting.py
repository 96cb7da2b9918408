"""Tensors into capsules. `Tensor.__dlpack__` finds this module through its entry point.

A capsule holds the tensor's array, so a compiled step sees that a variable's value is shared, and
does not overwrite it.
"""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np

from tailrace_base.errors import InvalidArgumentError
from tailrace_dlpack._capsules import claim, new_capsule
from tailrace_dlpack._elements import CODES, compact, packed
from tailrace_dlpack._structs import COPIED, CPU, READ_ONLY, Description, row_major
from tailrace_tensors.extend import Operand, SymbolicValue, is_traced, jax, unwrap


def to_dlpack(tf_tensor: Any) -> Any:
    """A `dltensor` capsule that shares a tensor's memory, or that of a variable's current value.

    It can be consumed once. The consumer must not write to the memory.
    """
    if not isinstance(tf_tensor, Operand):
        raise InvalidArgumentError(
            f"to_dlpack needs a tensor or a variable, but got a {type(tf_tensor).__name__}."
        )
    try:
        return capsule_of(tf_tensor)
    except BufferError as error:
        raise InvalidArgumentError(str(error)) from None


def export_pointer(tensor: Any) -> int:
    """The address of a new `DLManagedTensor`. The caller runs its deleter, on any thread."""
    return ctypes.addressof(claim(to_dlpack(tensor)))


def device_of(operand: Operand) -> tuple[int, int]:
    """`__dlpack_device__`: DLPack's number for the kind of device, and the device's index."""
    kind, index = _value_of(operand)[0].__dlpack_device__()
    return int(kind), index


def capsule_of(
    operand: Operand,
    *,
    stream: Any = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """`__dlpack__`, as the Python array API defines it."""
    value, (code, bits) = _value_of(operand)
    device = value.__dlpack_device__()
    if device != CPU and dl_device != CPU:
        with jax.enable_x64(True):
            return value.__dlpack__(
                stream=stream, max_version=max_version, dl_device=dl_device, copy=copy
            )
    if dl_device not in (None, CPU):
        raise BufferError(f"A tensor on the CPU cannot be exported to DLPack device {dl_device}.")
    if stream is not None:
        raise RuntimeError(f"The CPU has no streams, but stream is {stream!r}.")

    array = np.asarray(value)
    strides = row_major(array.shape)
    # Many consumers ignore strides, so only one that forbids a copy gets unusual ones. PyTorch
    # aborts on a negative stride.
    is_usable = array.flags.c_contiguous or (copy is False and min(array.strides) >= 0)
    is_copied = copy or device != CPU or bits < 8 or not (is_usable and array.flags.aligned)
    if is_copied and copy is False:
        raise BufferError("This tensor's device or layout needs a copy, but copy is False.")
    if is_copied:
        memory = packed(array, bits) if bits < 8 else compact(array)
    else:
        memory = array
        if not array.flags.c_contiguous:
            strides = [stride // array.itemsize for stride in array.strides]
    data = memory.ctypes.data if array.size else None
    description = Description(
        data, *CPU, array.ndim, code, bits, 1, _int64s(array.shape), _int64s(strides)
    )
    flags = COPIED if is_copied else READ_ONLY
    is_versioned = max_version is not None and max_version[0] >= 1
    return new_capsule(
        description, memory if is_copied else (memory, value), flags if is_versioned else None
    )


def _value_of(operand: Operand) -> tuple[Any, tuple[int, int]]:
    """The array, NumPy's or JAX's, and the code and bits of its elements."""
    tensor = operand.__tf_tensor__()
    if (element := CODES.get(tensor.dtype.base_dtype.name)) is None:
        raise BufferError(f"DLPack has no type for a tensor of dtype {tensor.dtype.name}.")
    try:
        if not is_traced(value := unwrap(tensor)):
            return (np.asarray(value) if isinstance(value, np.generic) else value), element
    except SymbolicValue:
        pass
    raise BufferError("A tensor that is being traced has no memory. Export the function's result.")


def _int64s(numbers: Sequence[int]) -> Any:
    return (ctypes.c_int64 * len(numbers))(*numbers)
