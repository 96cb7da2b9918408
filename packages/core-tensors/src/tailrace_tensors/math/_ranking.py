"""Order along an axis: the greatest elements, and softmax as their smooth form."""

from __future__ import annotations

import collections
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._formulas import along_last_axis
from tailrace_tensors._overloads import overloadable
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

__all__ = [
    "approx_max_k", "approx_min_k", "argmax", "argmin", "in_top_k", "invert_permutation",
    "is_non_decreasing", "is_strictly_increasing", "log_softmax", "softmax", "top_k",
]  # fmt: skip

ApproxTopK = collections.namedtuple("ApproxTopK", ["values", "indices"])


def argmax(
    input: Any, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """The first index of the greatest element along `axis`, which is 0 by default."""
    return ops.ArgMax(input, 0 if axis is None else axis, output_type=output_type)


def argmin(
    input: Any, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """The first index of the least element along `axis`, which is 0 by default."""
    return ops.ArgMin(input, 0 if axis is None else axis, output_type=output_type)


def top_k(
    input: Any,
    k: Any = 1,
    sorted: bool = True,
    index_type: Any = dtypes.int32,
    name: str | None = None,
) -> Any:
    """The `values` and `indices` of the `k` greatest elements along the last axis."""
    return ops.TopKV2(input, k, sorted=sorted, index_type=index_type)


def in_top_k(targets: Any, predictions: Any, k: Any, name: str | None = None) -> Tensor:
    """Whether each row's target class is among its `k` best predictions."""
    return ops.InTopKV2(predictions, targets, k)


def approx_max_k(
    operand: Any,
    k: int,
    reduction_dimension: int = -1,
    recall_target: float = 0.95,
    reduction_input_size_override: int = -1,
    aggregate_to_topk: bool = True,
    name: str | None = None,
) -> ApproxTopK:
    """`top_k` along any axis. The answer is exact, so it meets every `recall_target`."""
    return ApproxTopK(*along_last_axis(lambda x: top_k(x, k), operand, reduction_dimension))


def approx_min_k(
    operand: Any,
    k: int,
    reduction_dimension: int = -1,
    recall_target: float = 0.95,
    reduction_input_size_override: int = -1,
    aggregate_to_topk: bool = True,
    name: str | None = None,
) -> ApproxTopK:
    """The `k` least elements along an axis. The answer is exact, as that of `approx_max_k` is."""
    values, indices = approx_max_k(ops.Neg(operand), k, reduction_dimension)
    return ApproxTopK(ops.Neg(values), indices)


@overloadable
def softmax(logits: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """`exp(logits)`, scaled to sum to 1 along `axis`, which is the last by default."""
    return along_last_axis(ops.Softmax, convert_to_tensor(logits), axis)


def log_softmax(logits: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """`log(softmax(logits, axis))`, without underflow."""
    return along_last_axis(ops.LogSoftmax, logits, axis)


def _is_ordered(compare: Any, x: Any) -> Tensor:
    flat = ops.Reshape(x, [-1])
    return ops.All(compare(flat[:-1], flat[1:]), 0)


def is_non_decreasing(x: Any, name: str | None = None) -> Tensor:
    """Whether no element, in row-major order, is below the one before it."""
    return _is_ordered(ops.LessEqual, x)


def is_strictly_increasing(x: Any, name: str | None = None) -> Tensor:
    """Whether each element, in row-major order, is above the one before it."""
    return _is_ordered(ops.Less, x)


def invert_permutation(x: Any, name: str | None = None) -> Tensor:
    """The `y` for which `y[x[i]] == i`."""
    return ops.InvertPermutation(x)
