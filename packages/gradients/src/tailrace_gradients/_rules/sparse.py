"""Ops on sparse tensors. Only their values have gradients."""

from __future__ import annotations

from typing import Any

import tailrace_tensors as tf
from tailrace_formats import dtypes
from tailrace_gradients._registry import flat_gradient, gradient, not_differentiable
from tailrace_gradients._rules.common import conj, unbroadcast
from tailrace_tensors.dtypes import cast
from tailrace_tensors.extend import Record, ops
from tailrace_tensors.math import reduce_sum

_BAGS = ("SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN")


@gradient(*_BAGS, *(f"{op}WithNumSegments" for op in _BAGS))
def bags(
    g: Any, data: Any, indices: Any, ids: Any, *_: Any, op: Record, sparse_gradient: bool
) -> Any:
    name, shape = op.type.removesuffix("WithNumSegments"), ops.Shape(data)
    if sparse_gradient:
        values, rows = getattr(ops, f"{name}GradV2")(g, indices, ids, shape[0])
        return tf.IndexedSlices(values, rows, shape)
    return getattr(ops, f"{name}Grad")(g, indices, ids, shape[0])


@gradient("SparseReorder")
def reorder(g: list[Any], indices: Any, values: Any, shape: Any) -> Any:
    _, order = ops.SparseReorder(indices, ops.Range(0, ops.Size(values), 1), shape)
    return None, ops.GatherV2(g[1], ops.InvertPermutation(order), 0)


@gradient("SparseSlice")
def slice_(
    g: list[Any], indices: Any, values: Any, shape: Any, start: Any, size: Any, *, out: Any
) -> Any:
    return None, ops.SparseSliceGrad(g[1], indices, start, out[0])


@gradient("SparseFillEmptyRows", "RaggedFillEmptyRows")
def fill_empty_rows(g: list[Any], *_: Any, op: Record, out: Any) -> Any:
    for_values, for_default = getattr(ops, f"{op.type}Grad")(out[3], g[1])
    return None, for_values, None, for_default


@gradient("SparseAdd")
def add(g: list[Any], *inputs: Any, out: Any) -> Any:
    for_a, for_b = ops.SparseAddGrad(g[1], inputs[0], inputs[3], out[0])
    return None, for_a, None, None, for_b


@gradient("SparseToDense")
def to_dense(g: Any, indices: Any, shape: Any, values: Any, default: Any) -> Any:
    taken = ops.GatherNd(g, ops.Reshape(indices, [-1, ops.Size(shape)]))
    return None, None, unbroadcast(taken, values), lambda: reduce_sum(g) - reduce_sum(taken)


@gradient("SparseTensorDenseAdd")
def add_dense(g: Any, indices: Any, values: Any, shape: Any, dense: Any) -> Any:
    return None, lambda: ops.GatherNd(g, indices), None, g


def _broadcast_indices(indices: Any, shape: Any) -> Any:
    """Where each entry finds its partner in a tensor of this shape, which is broadcast."""
    return ops.Minimum(indices[:, ops.Shape(indices)[1] - ops.Size(shape) :], shape - 1)


@gradient("SparseDenseCwiseMul", "SparseDenseCwiseDiv")
def scale(g: Any, indices: Any, values: Any, shape: Any, dense: Any, *, op: Record) -> Any:
    """As in TensorFlow, complex operands are not conjugated."""
    sizes = ops.Shape(dense, out_type=dtypes.int64)
    places = _broadcast_indices(indices, sizes)
    factors = ops.GatherNd(dense, places)
    if op.type.endswith("Mul"):
        for_values, for_factors = g * factors, g * values
    else:
        for_values, for_factors = g / factors, -g * values / ops.Square(factors)
    return (
        None,
        for_values,
        None,
        lambda: ops.TensorScatterAdd(ops.ZerosLike(dense), places, for_factors),
    )


@gradient("SparseReduceSum")
def sum_over(g: Any, indices: Any, values: Any, shape: Any, axes: Any) -> Any:
    rank = ops.Size(shape)
    is_reduced = ops.Any(ops.Equal(ops.Range(0, rank, 1)[:, None], axes % rank), 1)
    kept = ops.SelectV2(is_reduced, ops.OnesLike(shape), shape)
    return None, ops.GatherNd(ops.Reshape(g, kept), ops.Minimum(indices, kept - 1))


@gradient("SparseSoftmax")
def softmax(g: Any, indices: Any, values: Any, shape: Any, *, out: Any) -> Any:
    sums = ops.SparseReduceSum(indices, g * out, shape, -1)
    return None, (g - ops.GatherNd(sums, indices[:, :-1])) * out


@gradient("SparseTensorDenseMatMul")
def matmul(
    g: Any, indices: Any, values: Any, shape: Any, b: Any, *, adjoint_a: bool, adjoint_b: bool
) -> Any:
    def for_values() -> Any:
        rows, columns = ops.Unpack(indices, num=2, axis=1)[:: -1 if adjoint_a else 1]
        right = ops.Transpose(b, [1, 0]) if adjoint_b else conj(b)
        sums = ops.Sum(ops.GatherV2(g, rows, 0) * ops.GatherV2(right, columns, 0), 1)
        return conj(sums) if adjoint_a else sums

    def for_b() -> Any:
        product = ops.SparseTensorDenseMatMul(indices, values, shape, g, adjoint_a=not adjoint_a)
        return ops.ConjugateTranspose(product, [1, 0]) if adjoint_b else product

    return None, for_values, None, for_b


@gradient("SparseMatMul")
def dense_matmul(g: Any, a: Any, b: Any, *, transpose_a: bool, transpose_b: bool) -> Any:
    def product(x: Any, y: Any, flip_x: bool, flip_y: bool, like: Any, flipped: bool) -> Any:
        result = ops.SparseMatMul(x, y, transpose_a=flip_x, transpose_b=flip_y)
        return cast(ops.Transpose(result, [1, 0]) if flipped else result, like.dtype)

    return (
        lambda: product(g, b, False, not transpose_b, a, transpose_a),
        lambda: product(a, g, not transpose_a, False, b, transpose_b),
    )


@flat_gradient("SparseDenseCwiseAdd", "SparseSparseMaximum", "SparseSparseMinimum")
def refuse(op: Record, *_: Any) -> Any:
    raise NotImplementedError(f"{op.type} has no gradient, as in TensorFlow. Use dense tensors.")


not_differentiable("SparseAddGrad SparseConcat")
