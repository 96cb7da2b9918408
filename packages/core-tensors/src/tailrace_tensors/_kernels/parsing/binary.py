"""Tensors from raw bytes, from compressed bytes, and to and from protos."""

from __future__ import annotations

import functools
import json
import zlib
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from tailrace_base import errors
from tailrace_formats import MAX_TENSOR_BYTES, DType, make_ndarray, make_tensor_proto, protos
from tailrace_tensors._kernels.parsing.wire import parse_each
from tailrace_tensors._kernels.strings.elements import each, scalar
from tailrace_tensors._runtime import Array, Namespace, host_kernel, require


def _reinterpret(rows: Array, dtype: DType, little_endian: bool) -> Array:
    """The last axis, of bytes, as numbers."""
    size = rows.shape[-1]
    require(size % dtype.size == 0, f"{size} bytes are not a whole number of {dtype.name} values.")
    numbers = rows.view(dtype.np)
    return numbers if little_endian else numbers.byteswap()


@host_kernel("DecodeRaw")
def decode_raw(xp: Namespace, strings: Array, *, out_type: DType, little_endian: bool) -> Array:
    texts = strings.ravel().tolist()
    size, *others = sorted(set(map(len, texts))) or [0]
    require(not others, f"the strings must have one length, but have {[size, *others[:4]]}.")
    rows = np.frombuffer(b"".join(texts), np.uint8).reshape(*strings.shape, size)
    return _reinterpret(rows, out_type, little_endian)


@host_kernel("DecodePaddedRaw")
def decode_padded(
    xp: Namespace, strings: Array, length: Array, *, out_type: DType, little_endian: bool
) -> Array:
    size = scalar(length, "fixed_length")
    require(size > 0, f"fixed_length must be positive, but is {size}.")
    rows = strings.ravel().astype(f"S{size}").view(np.uint8).reshape(*strings.shape, size)
    return _reinterpret(rows, out_type, little_endian)


@host_kernel("DecodeCompressed")
def decompress(xp: Namespace, strings: Array, *, compression_type: str) -> Array:
    def expand(data: bytes) -> bytes:
        pieces, room = [], MAX_TENSOR_BYTES
        while data:  # A gzip file may be several streams, end to end.
            stream = zlib.decompressobj(zlib.MAX_WBITS + 16 * (compression_type == "GZIP"))
            pieces.append(stream.decompress(data, room + 1))
            data, room = stream.unused_data, room - len(pieces[-1])
            if room < 0:
                raise errors.ResourceExhaustedError(f"it expands past {MAX_TENSOR_BYTES:,} bytes.")
            require(stream.eof, "the compressed data is cut short.", errors.DataLossError)
        return b"".join(pieces)

    def unzstd(data: bytes) -> bytes:
        import cramjam

        room: Array = np.empty(
            min(len(data) * 2**15, MAX_TENSOR_BYTES), np.uint8
        )  # Untouched, so free.
        try:
            return room[: cramjam.zstd.decompress_into(data, room)].tobytes()
        except cramjam.DecompressionError as error:
            raise errors.InvalidArgumentError(
                f"the input is not ZSTD data within 2 GiB: {error}"
            ) from None

    methods: dict[str, Any] = {"": bytes, "ZLIB": expand, "GZIP": expand, "ZSTD": unzstd}
    require(compression_type in methods, f"compression_type must be one of {list(methods)}.")
    try:
        return each(methods[compression_type], strings)
    except zlib.error as error:
        raise errors.DataLossError(f"the input is not {compression_type} data: {error}") from None


@functools.cache
def _unpacked_example() -> Any:
    """`Example` under proto2's rules, which tag each number as TensorFlow's converter does."""
    pool, own = descriptor_pool.DescriptorPool(), protos.Example.DESCRIPTOR
    for file in (*own.file.dependencies, own.file):
        copy = descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb)
        copy.syntax = "proto2"
        pool.Add(copy)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(own.full_name))


@host_kernel("DecodeJSONExample")
def decode_json(xp: Namespace, strings: Array) -> Array:
    from google.protobuf import json_format

    def convert(text: bytes) -> bytes:
        try:
            example = json_format.ParseDict({**json.loads(text)}, _unpacked_example()())
        except (json_format.ParseError, ValueError, TypeError, RecursionError) as error:
            raise errors.InvalidArgumentError(
                f"{text!r:.80} is not an Example in JSON: {error!s:.200}"
            ) from None
        return example.SerializeToString(deterministic=True)

    return each(convert, strings)


@host_kernel("SerializeTensor")
def serialize_tensor(xp: Namespace, tensor: Array, *, T: DType) -> bytes:
    return make_tensor_proto(tensor, T).SerializeToString()


@host_kernel("ParseTensor")
def parse_tensor(xp: Namespace, serialized: Array, *, out_type: DType) -> Array:
    (proto,) = parse_each(
        protos.TensorProto.FromString, [scalar(serialized, "serialized")], "tensor"
    )
    tensor = make_ndarray(proto)
    if proto.dtype != out_type.as_datatype_enum:
        require(False, f"expected a tensor of {out_type.name}, but got {DType(proto.dtype).name}.")
    return tensor
