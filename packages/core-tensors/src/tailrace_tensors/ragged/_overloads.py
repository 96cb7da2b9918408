"""What ops and API functions do with a ragged argument.

Names in CamelCase are ops; the others are functions marked `overloadable`. Each overload is given
the dense op or function first, and most end by calling it on flat values.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import tailrace_tensors as tf
from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors import math
from tailrace_tensors._assertions import ensure
from tailrace_tensors._core.shapes import positive_axis
from tailrace_tensors._operands import as_type
from tailrace_tensors._overloads import UNARY_OPS, overload_for
from tailrace_tensors._values.partitions import ensure_same_rows
from tailrace_tensors._values.ragged import RaggedTensor
from tailrace_tensors._values.ragged_factories import as_values
from tailrace_tensors.ragged import _arithmetic, _gathering, _layout, _rows
from tailrace_tensors.ragged._broadcasting import broadcast, elementwise
from tailrace_tensors.ragged._building import map_flat_values
from tailrace_tensors.ragged._rows import cut, is_ragged, operands, rank_of
from tailrace_tensors.ragged._shapes import DynamicRaggedShape
from tailrace_tensors.sparse._features import dense_bincount

Function = Callable[..., Any]
ragged = functools.partial(overload_for, RaggedTensor)
shaped = functools.partial(overload_for, (RaggedTensor, DynamicRaggedShape))

_ON_FLAT_VALUES = """
    AddN AsString CheckNumerics ClipByValue DecodeBase64 DecodeCompressed EncodeBase64 IsFinite
    IsInf IsNan LogicalNot RegexFullMatch RegexReplace StaticRegexFullMatch StaticRegexReplace
    StringLength StringLower StringStrip StringToHashBucket StringToHashBucketFast
    StringToHashBucketStrong StringToNumber StringUpper Substr UnicodeScript UnicodeTranscode
    Bitcast add_n adjust_brightness adjust_gamma convert_image_dtype"""
_BROADCASTING_OPS = """
    Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex Div DivNoNan Equal FloorDiv FloorMod
    Greater GreaterEqual LeftShift Less LessEqual LogicalAnd LogicalOr Maximum Minimum Mod Mul
    MulNoNan NextAfter NotEqual Pow RealDiv RightShift SquaredDifference Sub TruncateDiv
    TruncateMod Xdivy Xlog1py Xlogy Zeta"""
_BROADCASTING_FUNCTIONS = """
    complex sigmoid_cross_entropy_with_logits assert_equal assert_greater assert_greater_equal
    assert_less assert_less_equal assert_near assert_none_equal"""
_SEGMENT_OPS: dict[str, Function] = {
    "reduce_sum": ops.UnsortedSegmentSum,
    "reduce_prod": ops.UnsortedSegmentProd,
    "reduce_min": ops.UnsortedSegmentMin,
    "reduce_max": ops.UnsortedSegmentMax,
    "reduce_all": lambda x, *ids: ops.UnsortedSegmentMin(as_type(x, dtypes.int32), *ids) > 0,
    "reduce_any": lambda x, *ids: ops.UnsortedSegmentMax(as_type(x, dtypes.int32), *ids) > 0,
}

ragged(*UNARY_OPS, *_ON_FLAT_VALUES.split())(map_flat_values)
ragged("matmul")(_arithmetic.matmul)
ragged("SelectV2")(lambda _, *inputs: _gathering.where(*inputs))
ragged("bincount")(dense_bincount)
for _function in (
    _arithmetic.cumsum, _rows.expand_dims, _gathering.dynamic_partition, _gathering.gather,
    _gathering.gather_nd, _gathering.where, _layout.concat, _layout.reverse, _layout.split,
    _layout.squeeze, _layout.stack, _layout.tile,
):  # fmt: skip
    ragged(_function.__name__)(lambda _, *args, own=_function, **kwargs: own(*args, **kwargs))


@ragged(*_BROADCASTING_OPS.split())
def _broadcasting_op(op: Function, *inputs: Any, **attrs: Any) -> Any:
    if attrs.get("incompatible_shape_error") is False:  # The ragged tensor's own `==` handles it.
        return NotImplemented
    return elementwise(functools.partial(op, **attrs), *inputs)


@ragged(*_BROADCASTING_FUNCTIONS.split())
def _broadcasting_function(dense: Function, *args: Any, **kwargs: Any) -> Any:
    call = inspect.signature(dense).bind(*args, **kwargs)
    partitions, flat = broadcast(operands(call.args[:2]))
    result = dense(*flat, *call.args[2:], **call.kwargs)
    return result if dense.__name__.startswith("assert") else cut(result, *partitions)


@ragged(*_SEGMENT_OPS)
def _reduce(
    dense: Function, input_tensor: Any, axis: Any = None, keepdims: bool = False, name: Any = None
) -> Any:
    return _arithmetic.reduce(dense, _SEGMENT_OPS[dense.__name__], input_tensor, axis, keepdims)


@ragged("reduce_mean")
def _mean(
    _: Any, input_tensor: Any, axis: Any = None, keepdims: bool = False, name: Any = None
) -> Any:
    total, count = (
        math.reduce_sum(x, axis, keepdims) for x in (input_tensor, tf.ones_like(input_tensor))
    )
    return total / count


@ragged("reduce_variance", "reduce_std")
def _spread(
    dense: Function, input_tensor: Any, axis: Any = None, keepdims: bool = False, name: Any = None
) -> Any:
    mean = math.reduce_mean(input_tensor, axis, keepdims)
    variance = ops.Maximum(
        math.reduce_mean(input_tensor * input_tensor, axis, keepdims) - mean * mean, 0
    )
    return variance if dense is math.reduce_variance else ops.Sqrt(variance)


@ragged(*(f"unsorted_segment_{kind}" for kind in ("sum", "prod", "min", "max")))
def _segments(
    dense: Function, data: Any, segment_ids: Any, num_segments: Any, name: Any = None
) -> Any:
    return _arithmetic.by_segment(dense, data, segment_ids, num_segments)


@ragged("unsorted_segment_mean", "unsorted_segment_sqrt_n")
def _scaled_segments(
    dense: Function, data: Any, segment_ids: Any, num_segments: Any, name: Any = None
) -> Any:
    total, count = (
        math.unsorted_segment_sum(x, segment_ids, num_segments) for x in (data, tf.ones_like(data))
    )
    return total / (count if dense is math.unsorted_segment_mean else ops.Sqrt(count))


@ragged("softmax")
def _softmax(_: Any, logits: Any, axis: Any = None, name: Any = None) -> Any:
    axis = positive_axis(-1 if axis is None else axis, rank_of(logits))
    powers = ops.Exp(logits - math.reduce_max(logits, axis, keepdims=True))
    return powers / math.reduce_sum(powers, axis, keepdims=True)


@ragged("one_hot")
def _one_hot(
    dense: Function,
    indices: Any,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: int | None = None,
    dtype: Any = None,
    name: Any = None,
) -> Any:
    axis = positive_axis(-1 if axis is None else axis, rank_of(indices) + 1) - indices.ragged_rank
    if axis < 1:
        raise ValueError("one_hot's new axis must come after the ragged ones.")
    return map_flat_values(dense, indices, depth, on_value, off_value, axis, dtype)


@ragged("size")
def _size(dense: Function, input: Any, *args: Any, **kwargs: Any) -> Any:
    return dense(input.flat_values, *args, **kwargs)


@ragged("rank")
def _rank(dense: Function, input: Any, name: Any = None) -> Any:
    return input.ragged_rank + dense(input.flat_values)


@ragged("shape")
def _shape(_: Any, input: Any, out_type: Any = None, name: Any = None) -> Any:
    return DynamicRaggedShape.from_tensor(input, out_type or dtypes.int32)


def _as_shape(shape: Any) -> DynamicRaggedShape:
    return shape if isinstance(shape, DynamicRaggedShape) else DynamicRaggedShape([], shape)


@shaped("zeros", "ones", "fill")
def _filled(dense: Function, *args: Any, **kwargs: Any) -> Any:
    shape, *rest = (call := inspect.signature(dense).bind(*args, **kwargs)).args
    if not isinstance(shape, DynamicRaggedShape):
        return NotImplemented
    return shape._over(dense(shape.inner_shape, *rest, **call.kwargs))


@shaped("reshape")
def _reshape(dense: Function, tensor: Any, shape: Any, name: Any = None) -> Any:
    shape = _as_shape(shape)
    return shape._over(dense(getattr(tensor, "flat_values", tensor), shape.inner_shape))


@shaped("broadcast_to")
def _broadcast_to(dense: Function, input: Any, shape: Any, name: Any = None) -> Any:
    x, target = as_values(input), tf.zeros(_as_shape(shape), dtypes.bool)
    result = elementwise(lambda x, like: dense(x, ops.Shape(like)), x, target)
    ensure(rank_of(result) == rank_of(target), f"Cannot broadcast {x.shape} to {target.shape}.")
    if not is_ragged(target):
        return ops.Reshape(getattr(result, "flat_values", result), ops.Shape(target))
    ensure_same_rows(result._row_partition, target._row_partition)
    return result


@shaped("broadcast_dynamic_shape")
def _broadcast_shapes(_: Any, shape_x: Any, shape_y: Any) -> Any:
    x, y = (tf.zeros(_as_shape(shape), dtypes.bool) for shape in (shape_x, shape_y))
    return DynamicRaggedShape.from_tensor(x | y, _as_shape(shape_x).dtype)
