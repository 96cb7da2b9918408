"""An element's components as `TensorProto`s, in the form in which TensorFlow saves datasets."""

from __future__ import annotations

from typing import Any

import numpy as np

from tailrace_base.errors import DataLossError, UnimplementedError
from tailrace_formats import DType, dtypes, make_ndarray, make_tensor_proto, protos, shape_to_proto
from tailrace_tensors import extend

_RAGGED, _PLAIN = "RaggedTensorVariant", "tensorflow::Tensor"


def _variant(value: Any) -> Any:
    if isinstance(value, extend.Ragged):
        name, parts = _RAGGED, [*value.nested_splits, value.values]
    elif isinstance(value, extend.Boxed):
        name, parts = _PLAIN, [value.array]
    else:
        raise UnimplementedError(
            f"Only dense, sparse and ragged tensors can be written to a file, not a "
            f"{type(value).__name__}. Turn windows into tensors first, with flat_map and batch."
        )
    tensors = [make_tensor_proto(np.asarray(part)) for part in parts]
    return protos.VariantTensorDataProto(type_name=name, tensors=tensors)


def encode_tensor(value: Any, dtype: DType) -> bytes:
    """A serialized `TensorProto`."""
    if dtype.is_numpy_compatible:
        return protos.serialize(make_tensor_proto(np.asarray(value), dtype))
    items = value.ravel() if type(value) is np.ndarray else [value]
    shape = shape_to_proto(value.shape if type(value) is np.ndarray else ())
    fields = {"dtype": dtype.as_datatype_enum, "tensor_shape": shape}
    return protos.serialize(protos.TensorProto(variant_val=map(_variant, items), **fields))


def _value(proto: Any) -> Any:
    parts = list(map(make_ndarray, proto.tensors))
    if proto.type_name == _RAGGED and parts:
        return extend.Ragged(parts[:-1], parts[-1])
    if proto.type_name == _PLAIN and parts:
        return extend.Boxed(parts[0], dtypes.from_enum(proto.tensors[0].dtype))
    raise UnimplementedError(f"tailrace cannot read a saved {proto.type_name!r}.")


def decode_tensor(data: bytes, dtype: DType | None, source: str) -> Any:
    """The inverse of `encode_tensor`. `source` names the file, for errors."""
    proto = protos.parse(protos.TensorProto, data, f"A record of {source}")
    if dtype and proto.dtype != dtype.as_datatype_enum:
        raise DataLossError(
            f"{source} holds other dtypes than the dataset's, such as {dtype.name}."
        )
    if proto.dtype != dtypes.variant.as_datatype_enum:
        return make_ndarray(proto)
    stored = proto.variant_val
    if proto.tensor_content:  # Variants are packed as strings are: lengths, and then bytes.
        proto.dtype = dtypes.string.as_datatype_enum
        kind = protos.VariantTensorDataProto
        stored = [protos.parse(kind, item, source) for item in make_ndarray(proto).ravel()]
    items, shape = list(map(_value, stored)), [dim.size for dim in proto.tensor_shape.dim]
    if len(items) != np.prod(shape):
        raise DataLossError(f"{source} holds {len(items)} variants for the shape {shape}.")
    return np.fromiter(items, object, len(items)).reshape(shape) if shape else items[0]
