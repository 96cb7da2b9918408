"""Between `TensorProto` and NumPy.

A proto holds either raw bytes or a list of values. A list may be short: its last value repeats to
fill the shape, so a few bytes can claim any size, and `MAX_TENSOR_BYTES` bounds the claim.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tailrace_base.errors import InvalidArgumentError, ResourceExhaustedError
from tailrace_formats import dtypes, protos
from tailrace_formats._varints import packed_strings
from tailrace_formats.dtypes import DType

Shape = tuple[int | None, ...] | None
MAX_TENSOR_BYTES = 2**31  # No protocol buffer can hold more than this in full.
MAX_RANK = 64  # NumPy's limit.

# The field of values and the type of its items, for types that are not kept in `int_val`.
_VALUE_FIELDS = {
    "float32": ("float_val", np.float32),
    "float64": ("double_val", np.float64),
    "float16": ("half_val", np.uint16),
    "bfloat16": ("half_val", np.uint16),
    "complex64": ("scomplex_val", np.float32),
    "complex128": ("dcomplex_val", np.float64),
    "int64": ("int64_val", np.int64),
    "uint32": ("uint32_val", np.uint32),
    "uint64": ("uint64_val", np.uint64),
    "bool": ("bool_val", np.bool_),
    "string": ("string_val", object),
}


def shape_from_proto(proto: Any) -> Shape:
    """A `TensorShapeProto` as a tuple, with None for an unknown size or an unknown rank."""
    if proto.unknown_rank:
        return None
    return tuple([dim.size if dim.size >= 0 else None for dim in proto.dim])


def shape_to_proto(shape: Shape) -> Any:
    """The inverse of `shape_from_proto`."""
    if shape is None:
        return protos.TensorShapeProto(unknown_rank=True)
    return protos.TensorShapeProto(dim=[{"size": -1 if size is None else size} for size in shape])


def listed_values(proto: Any, dtype: DType) -> np.ndarray:
    """The values in a `TensorProto`'s list for this type, as a vector."""
    if dtype.is_floating and dtype.size == 1:
        return np.frombuffer(proto.float8_val, dtype.np)
    if dtype.name not in _VALUE_FIELDS:
        return np.array(proto.int_val, np.int32).astype(dtype.np)
    field, item = _VALUE_FIELDS[dtype.name]
    values = getattr(proto, field)
    if item is object:
        return np.array(values[:], object)
    items: np.ndarray = np.array(values, np.int32 if field == "half_val" else item).astype(
        item, copy=False
    )
    return (items[: len(items) // 2 * 2] if dtype.is_complex else items).view(dtype.np)


def make_ndarray(proto: Any) -> np.ndarray:
    """The array that a `TensorProto` holds. It may be read-only."""
    try:
        dtype = dtypes.from_enum(proto.dtype).base_dtype
    except TypeError as error:
        raise InvalidArgumentError(f"A stored tensor has no valid type: {error}") from None
    shape = [dim.size for dim in proto.tensor_shape.dim]
    if len(shape) > MAX_RANK or min(shape, default=0) < 0 or not dtype.is_numpy_compatible:
        raise InvalidArgumentError(f"No array holds a {dtype.name} tensor of shape {shape!s:.200}.")
    count = math.prod(shape)
    if math.prod(filter(None, shape)) * dtype.size > (MAX_TENSOR_BYTES if count else 2**62):
        raise ResourceExhaustedError(
            f"A stored {dtype.name} tensor claims the shape {shape}, which is past the limit of "
            f"{MAX_TENSOR_BYTES:,} bytes for a constant."
        )
    if content := proto.tensor_content:
        if dtype is dtypes.string:
            return _packed_strings(content, count).reshape(shape)
        if len(content) != count * dtype.size:
            raise InvalidArgumentError(
                f"A stored {dtype.name} tensor of shape {shape} needs {count * dtype.size} bytes, "
                f"but has {len(content)}."
            )
        return np.frombuffer(content, dtype.np).reshape(shape)
    values = listed_values(proto, dtype)[:count]
    if len(values) == count:
        return values.reshape(shape)
    last = values[-1] if len(values) else b"" if dtype is dtypes.string else 0
    filled = np.empty(count, dtype.np)
    filled[: len(values)] = values
    filled[len(values) :].fill(last)
    return filled.reshape(shape)


def _packed_strings(content: bytes, count: int) -> np.ndarray:
    try:
        return np.array(packed_strings(content, count), object)
    except ValueError:
        raise InvalidArgumentError(
            "The lengths in a stored string tensor do not match its bytes."
        ) from None


def make_tensor_proto(array: np.ndarray, dtype: DType | None = None) -> Any:
    """A `TensorProto` that holds `array`. `dtype` is needed only for the quantized types."""
    dtype = dtype or dtypes.as_dtype(array.dtype)
    proto = protos.TensorProto(
        dtype=dtype.as_datatype_enum, tensor_shape=shape_to_proto(array.shape)
    )
    if dtype is dtypes.string:
        proto.string_val.extend(array.ravel().tolist())
    else:
        proto.tensor_content = array.tobytes()
    return proto
