"""Sparse tensors as triples of strings or variants, so that queues and datasets can batch them."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from tailrace_formats import DType, dtypes, make_tensor_proto
from tailrace_tensors._kernels.parsing.binary import parse_tensor
from tailrace_tensors._kernels.parsing.wire import varint
from tailrace_tensors._kernels.sparse.indices import (
    Sparse,
    check_bounds,
    check_order,
    require_sparse,
)
from tailrace_tensors._kernels.strings.elements import require_rank
from tailrace_tensors._runtime import Array, Namespace, host_kernel, require


@dataclasses.dataclass(frozen=True, eq=False)
class Boxed:
    """A tensor as one element of a variant tensor."""

    array: Array
    dtype: DType


def _pack(array: Array, dtype: DType, out_type: DType) -> bytes | Boxed:
    if out_type is dtypes.variant:
        return Boxed(array, dtype)
    proto = make_tensor_proto(array, dtype)
    if strings := proto.string_val[:]:  # Here even strings are raw content: lengths, then bytes.
        proto.tensor_content = b"".join([*map(varint, map(len, strings)), *strings])
        proto.ClearField("string_val")
    return proto.SerializeToString()


def _unpack(item: Any, dtype: DType) -> Array:
    if isinstance(item, bytes):
        return parse_tensor(np, np.array(item, object), out_type=dtype)
    require(isinstance(item, Boxed) and item.dtype is dtype, f"expected a {dtype.name} tensor.")
    return item.array


@host_kernel("SerializeSparse")
def serialize(xp: Namespace, *parts: Array, T: DType, out_type: DType) -> Array:
    require_rank(parts[0], 2, "sparse_indices")
    require(parts[1].ndim == parts[2].ndim == 1, "the values and the shape must be vectors.")
    types = dtypes.int64, T, dtypes.int64
    return np.array([_pack(part, dtype, out_type) for part, dtype in zip(parts, types)], object)


@host_kernel("SerializeManySparse")
def serialize_rows(
    xp: Namespace, indices: Array, values: Array, shape: Array, *, T: DType, out_type: DType
) -> Array:
    require_sparse(indices, values, shape)
    require(len(shape) > 1, f"the input must have rank 2 or more, but has rank {len(shape)}.")
    check_bounds(indices, shape)
    check_order(xp, indices)
    result = np.empty((shape[0], 3), object)
    splits = indices[:, 0].searchsorted(np.arange(shape[0] + 1))
    for row, part in enumerate(map(slice, splits[:-1], splits[1:])):
        parts = indices[part, 1:], values[part], shape[1:]
        result[row] = serialize(xp, *parts, T=T, out_type=out_type)
    return result


@host_kernel("DeserializeSparse", "DeserializeManySparse")
def deserialize(xp: Namespace, serialized: Array, *, op: str, dtype: DType) -> Sparse:
    """The tensors stacked along the leading axes, and as large as the largest of them."""
    if op == "DeserializeManySparse":
        require_rank(serialized, 2, "serialized_sparse")
    require(
        serialized.size and serialized.shape[-1:] == (3,),
        f"the input must hold one or more triples, but has shape {list(serialized.shape)}.",
    )
    types, batch = (dtypes.int64, dtype, dtypes.int64), serialized.shape[:-1]
    tensors = [tuple(map(_unpack, triple, types)) for triple in serialized.reshape(-1, 3)]
    for tensor in tensors:
        require_sparse(*tensor)
    indices, values, shapes = zip(*tensors)
    require(len(set(map(len, shapes))) == 1, "the sparse tensors must have one rank.")
    places = np.argwhere(np.ones(batch, bool)).repeat(list(map(len, values)), 0)
    shape = [*batch, *np.max(shapes, 0)]
    return np.hstack([places, np.concatenate(indices)]), np.concatenate(values), shape
