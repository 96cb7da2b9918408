"""`TFE_TensorHandle`, which is a tensor of tailrace's, and its ways in and out."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from typing import Any

from tailrace_base.errors import InvalidArgumentError
from tailrace_c._api.devices import CPU, require_cpu
from tailrace_c._bridge import handles, tensors
from tailrace_c._bridge.arguments import Buffer, Pointer
from tailrace_c._bridge.calls import api, deleted_by
from tailrace_c._bridge.memory import FOREVER, MEMORY, native, required
from tailrace_formats import dtypes, make_ndarray, protos
from tailrace_tensors import Tensor
from tailrace_tensors.extend import unwrap, wrap

_CPU_DEVICE = FOREVER.space(8)  # A DLDevice.
struct.pack_into("ii", MEMORY, _CPU_DEVICE, 1, 0)


def _of_any(answer: int) -> Callable[[Tensor], int]:
    """The same for every tensor. A null pointer is none."""
    return lambda tensor: required(answer if tensor is not None else 0)


def _size(shape: Any, axis: int) -> int:
    if not 0 <= axis < len(shape):
        raise InvalidArgumentError(f"a tensor of shape {list(shape)} has no axis {axis}.")
    return shape[axis]


api("TFE_NewTensorHandle")(lambda tensor: wrap(*tensors.read(tensor)))
api("TFE_TensorHandleResolve")(lambda tensor: tensors.new(unwrap(tensor), tensor.dtype))
api("TFE_TensorHandleDataType")(lambda tensor: tensor.dtype.as_datatype_enum)
api("TFE_TensorHandleNumDims")(lambda tensor: tensor.shape.rank)
api("TFE_TensorHandleNumElements")(lambda tensor: math.prod(tensor.shape))
api("TFE_TensorHandleDim")(lambda tensor, axis: _size(tensor.shape, axis))
api("TFE_TensorHandleDeviceName", "TFE_TensorHandleBackingDeviceName")(_of_any(FOREVER.text(CPU)))
api("TFE_TensorHandleCopySharingTensor")(lambda tensor: wrap(unwrap(tensor), tensor.dtype))
api("TFE_TensorHandleTensorDebugInfo")(lambda tensor: list(tensor.shape))
api("TFE_TensorDebugInfoOnDeviceNumDims")(len)
api("TFE_TensorDebugInfoOnDeviceDim")(_size)
api("TFE_GetDLDevice")(_of_any(_CPU_DEVICE))
deleted_by("TFE_DeleteTensorDebugInfo")


@api(raw=True)
def TFE_DeleteTensorHandle(handle: int) -> None:
    handles.delete(handle)
    tensors.release()


@api()
def TFE_TensorHandleCopyToDevice(tensor: Tensor, context: Any, device: str) -> Tensor:
    require_cpu(device)
    return tensor


@api()
def TF_TensorFromProto(buffer: Buffer, target: int) -> None:
    proto = buffer.parse(protos.TensorProto)
    required(target)
    made = tensors.new(make_ndarray(proto), dtypes.from_enum(proto.dtype))
    native.tailrace_share_tensor(made, target)
    native.TF_DeleteTensor(made)


@api()
def TFE_HandleToDLPack(tensor: Tensor) -> int:
    from tailrace_dlpack.extend import export_pointer

    return export_pointer(tensor)


@api()
def TFE_HandleFromDLPack(managed: Pointer, context: Any) -> Tensor:
    from tailrace_dlpack.extend import import_pointer

    return import_pointer(required(managed.address))
