"""Arithmetic on sparse tensors. `reduce_max` and `softmax` do not see absent elements as zeros."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors import nest
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.composites import parts
from tailrace_tensors._values.partitions import count_to
from tailrace_tensors._values.sparse import SparseTensor
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor


def add(a: Any, b: Any, threshold: Any = 0) -> Any:
    """The sum: dense if either is, and otherwise sparse, without sums smaller than `threshold`."""
    if not isinstance(a, SparseTensor):
        a, b = b, a
    if not isinstance(b, SparseTensor):
        return ops.SparseTensorDenseAdd(*parts(a), b)
    a.shape.assert_is_compatible_with(b.shape)
    return SparseTensor(
        *ops.SparseAdd(*parts(a), *parts(b), convert_to_tensor(threshold, a.dtype.real_dtype))
    )


def maximum(sp_a: SparseTensor, sp_b: SparseTensor, name: str | None = None) -> SparseTensor:
    """The larger of each pair of elements, with 0 for one that is absent."""
    indices, values = ops.SparseSparseMaximum(*parts(sp_a), *parts(sp_b))
    return SparseTensor(indices, values, sp_a.dense_shape)


def minimum(sp_a: SparseTensor, sp_b: SparseTensor, name: str | None = None) -> SparseTensor:
    """The smaller of each pair of elements, with 0 for one that is absent."""
    indices, values = ops.SparseSparseMinimum(*parts(sp_a), *parts(sp_b))
    return SparseTensor(indices, values, sp_a.dense_shape)


def map_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> SparseTensor:
    """Call `op` with each sparse argument's values, and put the result at the first's indices."""
    sparse = [x for x in nest.flatten((args, kwargs)) if isinstance(x, SparseTensor)]
    if not sparse:
        raise ValueError("map_values needs a SparseTensor among its arguments.")
    for other in sparse[1:]:
        other.shape.assert_is_compatible_with(sparse[0].shape)
    args, kwargs = nest.map_structure(
        lambda x: x.values if isinstance(x, SparseTensor) else x, (args, kwargs)
    )
    return sparse[0].with_values(op(*args, **kwargs))


def _reduce(op: str, x: SparseTensor, axis: Any, keepdims: bool | None, is_sparse: bool) -> Any:
    indices, values, shape = parts(x)
    axis = count_to(ops.Size(shape), dtypes.int32) if axis is None else axis
    result = getattr(ops, op + "Sparse" * is_sparse)(
        indices, values, shape, axis, keep_dims=bool(keepdims)
    )
    return SparseTensor(*result) if is_sparse else result


def reduce_sum(
    sp_input: SparseTensor,
    axis: Any = None,
    keepdims: bool | None = None,
    output_is_sparse: bool = False,
    name: str | None = None,
) -> Any:
    """The sum along these axes, or all."""
    return _reduce("SparseReduceSum", sp_input, axis, keepdims, output_is_sparse)


def reduce_max(
    sp_input: SparseTensor,
    axis: Any = None,
    keepdims: bool | None = None,
    output_is_sparse: bool = False,
    name: str | None = None,
) -> Any:
    """The largest element present along these axes, or all; 0 where there is none."""
    return _reduce("SparseReduceMax", sp_input, axis, keepdims, output_is_sparse)


def softmax(sp_input: SparseTensor, name: str | None = None) -> SparseTensor:
    """The softmax over the elements present along the last axis."""
    values = ops.SparseSoftmax(*parts(sp_input))
    return sp_input.with_values(values)


def sparse_dense_matmul(
    sp_a: Any, b: Any, adjoint_a: bool = False, adjoint_b: bool = False, name: str | None = None
) -> Tensor:
    """The dense product of a sparse and a dense matrix, in either order."""
    if not isinstance(b, SparseTensor):
        return ops.SparseTensorDenseMatMul(
            *parts(sp_a), b, adjoint_a=adjoint_a, adjoint_b=adjoint_b
        )
    flipped = ops.SparseTensorDenseMatMul(
        *parts(b), sp_a, adjoint_a=not adjoint_b, adjoint_b=not adjoint_a
    )
    return ops.ConjugateTranspose(flipped, [1, 0])


def sampled_addmm(
    indices: Any,
    values: Any,
    dense_shape: Any,
    mat1: Any,
    mat2: Any,
    beta: Any = 1.0,
    alpha: Any = 1.0,
    output_type: Any = dtypes.float32,
) -> tuple[Tensor, Tensor, Tensor]:
    """`beta * values + alpha * (mat1 @ mat2)`, computed only at `indices` `[..., n, 2]`."""
    indices, dense_shape = convert_to_tensor(indices), convert_to_tensor(dense_shape)
    values, left, right = (as_type(x, output_type) for x in (values, mat1, mat2))
    batch = len(left.shape) - 2
    right = ops.Transpose(right, [*range(batch), batch + 1, batch])
    rows = ops.GatherV2(left, indices[..., 0], batch, batch_dims=batch)
    columns = ops.GatherV2(right, indices[..., 1], batch, batch_dims=batch)
    return indices, alpha * ops.Sum(rows * columns, -1) + beta * values, dense_shape


def _segment(op: str, inputs: tuple[Any, ...], count: Any, sparse_gradient: bool) -> Tensor:
    if count is not None:
        op, inputs = f"{op}WithNumSegments", (*inputs, count)
    return getattr(ops, op)(*inputs, sparse_gradient=sparse_gradient)


def segment_sum(
    data: Any,
    indices: Any,
    segment_ids: Any,
    num_segments: Any = None,
    name: str | None = None,
    sparse_gradient: bool = False,
) -> Tensor:
    """The sum of `data[indices]` in each segment."""
    return _segment("SparseSegmentSum", (data, indices, segment_ids), num_segments, sparse_gradient)


def segment_mean(
    data: Any,
    indices: Any,
    segment_ids: Any,
    num_segments: Any = None,
    name: str | None = None,
    sparse_gradient: bool = False,
) -> Tensor:
    """The mean of `data[indices]` in each segment."""
    return _segment(
        "SparseSegmentMean", (data, indices, segment_ids), num_segments, sparse_gradient
    )


def segment_sqrt_n(
    data: Any,
    indices: Any,
    segment_ids: Any,
    num_segments: Any = None,
    name: str | None = None,
    sparse_gradient: bool = False,
) -> Tensor:
    """The sum of `data[indices]` in each segment, over the root of the segment's size."""
    return _segment(
        "SparseSegmentSqrtN", (data, indices, segment_ids), num_segments, sparse_gradient
    )
