"""Strings that hold other data: raw bytes, base64, compressed data, CSV, tensors and messages."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._values.composites import map_values, parts
from tailrace_tensors._values.sparse import SparseTensor
from tailrace_tensors._values.tensors import Tensor
from tailrace_tensors.io._files import path_names

__all__ = [
    "decode_base64",
    "decode_compressed",
    "decode_csv",
    "decode_proto",
    "decode_raw",
    "deserialize_many_sparse",
    "encode_base64",
    "encode_proto",
    "parse_tensor",
    "serialize_many_sparse",
    "serialize_sparse",
    "serialize_tensor",
]


def decode_raw(
    input_bytes: Any,
    out_type: Any,
    little_endian: bool = True,
    fixed_length: Any = None,
    name: str | None = None,
) -> Tensor:
    """Each string's bytes as a vector of numbers, after cutting or padding to any fixed length."""
    attrs = {"out_type": out_type, "little_endian": little_endian}
    if fixed_length is None:
        return ops.DecodeRaw(input_bytes, **attrs)
    return ops.DecodePaddedRaw(input_bytes, fixed_length, **attrs)


def decode_base64(input: Any, name: str | None = None) -> Tensor:
    """The bytes that web-safe base64 stands for, whether it is padded or not."""
    return map_values(ops.DecodeBase64, input)


def encode_base64(input: Any, pad: bool = False, name: str | None = None) -> Tensor:
    """Strings in web-safe base64, which has "-" and "_" for "+" and "/"."""
    return map_values(lambda x: ops.EncodeBase64(x, pad=pad), input)


def decode_compressed(bytes: Any, compression_type: str = "", name: str | None = None) -> Tensor:
    """Undo the "ZLIB" or "GZIP" compression of each string."""
    return map_values(lambda x: ops.DecodeCompressed(x, compression_type=compression_type), bytes)


def decode_csv(
    records: Any,
    record_defaults: Sequence[Any],
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    select_cols: Sequence[int] | None = None,
    name: str | None = None,
) -> list[Tensor]:
    """A tensor for each column, of its default's dtype. An empty default makes it required."""
    if select_cols is not None and (
        len(select_cols) != len(record_defaults)
        or any(a >= b for a, b in itertools.pairwise([-1, *select_cols]))
    ):
        raise ValueError(
            f"select_cols must rise from 0 or more, with a column for each of the "
            f"{len(record_defaults)} defaults, but is {select_cols}."
        )
    return ops.DecodeCSV(
        records,
        record_defaults,
        field_delim=field_delim,
        use_quote_delim=use_quote_delim,
        na_value=na_value,
        select_cols=select_cols,
    )


def serialize_tensor(tensor: Any, name: str | None = None) -> Tensor:
    """A tensor as a serialized `TensorProto`."""
    return ops.SerializeTensor(tensor)


def parse_tensor(serialized: Any, out_type: Any, name: str | None = None) -> Tensor:
    """The inverse of `serialize_tensor`."""
    return ops.ParseTensor(serialized, out_type=out_type)


def decode_proto(
    bytes: Any,
    message_type: str,
    field_names: Sequence[str],
    output_types: Sequence[Any],
    descriptor_source: Any = "local://",
    message_format: str = "binary",
    sanitize: bool = False,
    name: str | None = None,
) -> Any:
    """The `sizes` and `values` of these fields of each serialized protocol buffer."""
    return ops.DecodeProtoV2(
        bytes,
        message_type=message_type,
        field_names=field_names,
        output_types=output_types,
        descriptor_source=path_names(descriptor_source),
        message_format=message_format,
        sanitize=sanitize,
    )


def encode_proto(
    sizes: Any,
    values: Sequence[Any],
    field_names: Sequence[str],
    message_type: str,
    descriptor_source: Any = "local://",
    name: str | None = None,
) -> Tensor:
    """The inverse of `decode_proto`."""
    return ops.EncodeProto(
        sizes,
        values,
        field_names=field_names,
        message_type=message_type,
        descriptor_source=path_names(descriptor_source),
    )


def serialize_sparse(
    sp_input: Any, out_type: Any = dtypes.string, name: str | None = None
) -> Tensor:
    """A sparse tensor's indices, values and shape, serialized as a vector of three."""
    return ops.SerializeSparse(*parts(sp_input), out_type=out_type)


def serialize_many_sparse(
    sp_input: Any, out_type: Any = dtypes.string, name: str | None = None
) -> Tensor:
    """`serialize_sparse` of each row of a sparse tensor."""
    return ops.SerializeManySparse(*parts(sp_input), out_type=out_type)


def deserialize_many_sparse(
    serialized_sparse: Any, dtype: Any, rank: int | None = None, name: str | None = None
) -> SparseTensor:
    """The inverse of `serialize_many_sparse`."""
    return SparseTensor(*ops.DeserializeManySparse(serialized_sparse, dtype=dtype))
