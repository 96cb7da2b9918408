"""Ops that move elements about, join, cut, pad or repeat them. Each gradient moves them back."""

from __future__ import annotations

from typing import Any

import numpy as np

import tailrace_tensors as tf
from tailrace_formats import dtypes
from tailrace_gradients._registry import gradient
from tailrace_gradients._rules.common import shape_of, unbroadcast
from tailrace_gradients._spaces import dense
from tailrace_tensors.dtypes import cast
from tailrace_tensors.extend import Record, ops, static_value
from tailrace_tensors.math import reduce_sum

# The gradient of each is the other, with the same attributes and further inputs.
_ADJOINTS = {
    "SpaceToBatch": "BatchToSpace",
    "SpaceToBatchND": "BatchToSpaceND",
    "SpaceToDepth": "DepthToSpace",
    "MirrorPad": "MirrorPadGrad",
    "Diag": "DiagPart",
    **{op: op for op in ("Reverse", "ReverseV2", "ReverseSequence", "MatrixBandPart")},
}
_ADJOINTS |= {adjoint: op for op, adjoint in _ADJOINTS.items()}


def settings(op: Record) -> dict[str, Any]:
    """An op's attributes, less the types that its inputs decide."""
    return {name: value for name, value in op.attrs.items() if name[0].islower()}


@gradient(*_ADJOINTS)
def adjoint(g: Any, x: Any, *others: Any, op: Record) -> Any:
    return getattr(ops, _ADJOINTS[op.type])(g, *others, **settings(op))


@gradient("Reshape", "ExpandDims", "Squeeze")
def reshape(g: Any, x: Any, *_: Any) -> Any:
    sizes = list(x.shape) if x.shape.rank else []
    if sizes.count(None) == 1 and 0 not in sizes:  # Spares a call or a loop from keeping `x`.
        return ops.Reshape(g, [size or -1 for size in sizes])
    return ops.Reshape(g, shape_of(x))


@gradient("Transpose", "ConjugateTranspose")
def transpose(g: Any, x: Any, perm: Any, *, op: Record) -> Any:
    if (order := static_value(perm)) is None:
        return getattr(ops, op.type)(
            g, ops.InvertPermutation(perm % ops.Size(perm, out_type=perm.dtype))
        )
    return getattr(ops, op.type)(g, np.argsort(order % max(order.size, 1)).astype(np.int32))


@gradient("Roll")
def roll(g: Any, x: Any, shift: Any, axis: Any) -> Any:
    return ops.Roll(g, -shift, axis)


@gradient("Pack")
def pack(g: Any, values: list[Any], *, axis: int) -> Any:
    return ops.Unpack(g, num=len(values), axis=axis)


@gradient("Unpack")
def unpack(g: list[Any], value: Any, *, axis: int) -> Any:
    return ops.Pack(g, axis=axis)


@gradient("Split")
def split(g: list[Any], axis: Any, value: Any) -> Any:
    return None, tf.concat(g, axis)


@gradient("SplitV")
def split_by_sizes(g: list[Any], value: Any, sizes: Any, axis: Any) -> Any:
    return tf.concat(g, axis)


@gradient("ConcatV2", sparse=True)
def concat(g: Any, values: list[Any], axis: Any) -> Any:
    known, rank = static_value(axis), values[0].shape.rank
    if known is None or rank is None:
        g, sizes = dense(g), [ops.Shape(x)[axis] for x in values]
    else:
        axis = known.item() % rank
        sizes = [ops.Shape(x)[axis] if x.shape[axis] is None else x.shape[axis] for x in values]
    if type(g) is not tf.IndexedSlices:
        return ops.SplitV(g, sizes, cast(axis, dtypes.int32), num_split=len(values))
    if axis:
        parts = ops.SplitV(g.values, sizes, axis, num_split=len(values))
        return [tf.IndexedSlices(part, g.indices, ops.Shape(x)) for part, x in zip(parts, values)]
    parts, rows = [], g.indices
    for x, size in zip(values, sizes):
        size = cast(size, rows.dtype)
        own = ops.Where((rows >= 0) & (rows < size))[:, 0]
        parts.append(tf.IndexedSlices(tf.gather(g.values, own), tf.gather(rows, own), ops.Shape(x)))
        rows -= size
    return parts


gradient("Concat", sparse=True)(lambda g, axis, values: (None, concat(g, values, axis)))


@gradient("Pad", "PadV2")
def pad(g: Any, x: Any, paddings: Any, *_: Any) -> Any:
    return ops.Slice(g, paddings[:, 0], shape_of(x, paddings.dtype))


@gradient("Slice")
def slice_(g: Any, x: Any, begin: Any, size: Any) -> Any:
    rest = ops.Shape(x, out_type=begin.dtype) - ops.Shape(g, out_type=begin.dtype)
    if static_value(begin) is not None or x.shape.rank == 0:
        return ops.Pad(g, ops.Pack([begin, rest - begin], axis=1))
    # A loop may move `begin`, and is compiled only if the paddings stay fixed.
    padded = ops.Pad(g, ops.Pack([ops.ZerosLike(rest), rest], axis=1))
    return ops.Roll(padded, begin, ops.Range(0, ops.Size(begin), 1))


@gradient("StridedSlice")
def strided_slice(g: Any, x: Any, *bounds: Any, op: Record) -> Any:
    return ops.StridedSliceGrad(shape_of(x, bounds[0].dtype), *bounds, g, **settings(op))


@gradient("StridedSliceGrad")
def strided_slice_grad(g: Any, shape: Any, *rest: Any, op: Record) -> Any:
    return None, None, None, None, ops.StridedSlice(g, *rest[:3], **settings(op))


@gradient("TensorStridedSliceUpdate")
def strided_update(g: Any, x: Any, *rest: Any, op: Record) -> Any:
    *bounds, value = rest
    part = ops.StridedSlice(g, *bounds, **settings(op))
    return (
        lambda: ops.TensorStridedSliceUpdate(g, *bounds, ops.ZerosLike(part), **settings(op)),
        *[None] * len(bounds),
        lambda: unbroadcast(part, value),
    )


@gradient("Fill")
def fill(g: Any, dims: Any, value: Any) -> Any:
    return None, ops.Reshape(reduce_sum(g), shape_of(value))


gradient("BroadcastTo")(lambda g, x, shape: unbroadcast(g, x))


@gradient("Tile")
def tile(g: Any, x: Any, multiples: Any) -> Any:
    pairs = ops.Pack([multiples, ops.Shape(x, out_type=multiples.dtype)], axis=1)
    return ops.Sum(ops.Reshape(g, ops.Reshape(pairs, [-1])), ops.Range(0, 2 * tf.rank(x), 2))
