"""Making sparse tensors, moving their elements, and making them dense."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import ensure
from tailrace_tensors._core.shapes import computed, dimension, positive_axis, size_of, static_value
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.composites import parts
from tailrace_tensors._values.partitions import count_to
from tailrace_tensors._values.sparse import SparseTensor
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor


def _int64(value: Any) -> Tensor:
    return as_type(value, dtypes.int64)


def _zero(dtype: Any) -> np.ndarray:
    return np.array(b"" if dtype is dtypes.string else 0, dtype.np)


def from_dense(tensor: Any, name: str | None = None) -> SparseTensor:
    """The elements of a dense tensor that are not zero, false or empty."""
    tensor = convert_to_tensor(tensor)
    indices = ops.Where(ops.NotEqual(tensor, _zero(tensor.dtype)))
    return SparseTensor(
        indices, ops.GatherNd(tensor, indices), ops.Shape(tensor, out_type=dtypes.int64)
    )


def to_dense(
    sp_input: SparseTensor,
    default_value: Any = None,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    """A dense tensor, with `default_value` or zero where no element is listed."""
    indices, values, shape = parts(sp_input)
    default = _zero(values.dtype) if default_value is None else default_value
    return ops.SparseToDense(indices, shape, values, default, validate_indices=validate_indices)


def eye(
    num_rows: Any, num_columns: Any = None, dtype: Any = dtypes.float32, name: str | None = None
) -> SparseTensor:
    """A matrix with ones on its diagonal."""
    shape = ops.Pack([_int64(num_rows), _int64(num_rows if num_columns is None else num_columns)])
    steps = count_to(ops.Min(shape, 0), dtypes.int64)
    return SparseTensor(
        ops.Pack([steps, steps], axis=1), as_type(ops.OnesLike(steps), dtype), shape
    )


def reorder(sp_input: SparseTensor, name: str | None = None) -> SparseTensor:
    """The same tensor with its elements in row-major order, which most ops need."""
    indices, values = ops.SparseReorder(*parts(sp_input))
    return SparseTensor(indices, values, sp_input.dense_shape)


def reshape(sp_input: SparseTensor, shape: Any, name: str | None = None) -> SparseTensor:
    """The same elements in another shape. One size may be -1."""
    indices, values, old = parts(sp_input)
    indices, shape = ops.SparseReshape(indices, old, _int64(shape))
    return SparseTensor(indices, values, shape)


def reset_shape(sp_input: SparseTensor, new_shape: Any = None) -> SparseTensor:
    """The same elements at the same indices in a larger shape, or in the least that holds them."""
    indices, values, shape = parts(sp_input)
    if new_shape is None:
        return SparseTensor(indices, values, ops.Maximum(ops.Max(indices, 0) + 1, 0))
    result = SparseTensor(indices, values, _int64(new_shape))
    is_larger = computed(ops.GreaterEqual, result.dense_shape, shape)
    if (fits := static_value(is_larger)) is not None and not fits.all():
        raise ValueError(f"new_shape {result.shape} must be no smaller than {sp_input.shape}.")
    ensure(is_larger, "new_shape must be no smaller than the old shape.")
    return result


def transpose(sp_input: SparseTensor, perm: Any = None, name: str | None = None) -> SparseTensor:
    """The axes in the order `perm`, or reversed."""
    indices, values, shape = parts(sp_input)
    perm = count_to(ops.Size(shape), dtypes.int32)[::-1] if perm is None else perm
    return reorder(
        SparseTensor(ops.GatherV2(indices, perm, 1), values, ops.GatherV2(shape, perm, 0))
    )


def expand_dims(sp_input: SparseTensor, axis: Any = None, name: str | None = None) -> SparseTensor:
    """A new axis of size 1, by default the last."""
    indices, values, shape = parts(sp_input)
    rank, axis = dimension(shape, 0) + 1, size_of(-1 if axis is None else axis)
    axis = positive_axis(axis, rank) if type(axis) is type(rank) is int else axis % rank
    zeros = ops.Fill([ops.Size(values), 1], _int64(0))
    return SparseTensor(
        ops.ConcatV2([indices[:, :axis], zeros, indices[:, axis:]], 1),
        values,
        ops.ConcatV2([shape[:axis], [1], shape[axis:]], 0),
    )


def concat(
    axis: int,
    sp_inputs: Sequence[SparseTensor],
    expand_nonconcat_dims: bool = False,
    name: str | None = None,
) -> SparseTensor:
    """Tensors joined along an axis. With `expand_nonconcat_dims`, their other sizes may differ."""
    if not isinstance(sp_inputs, (list, tuple)):
        raise TypeError(f"sp_inputs must be a list, but is a {type(sp_inputs).__name__}.")
    indices, values, shapes = zip(*map(parts, sp_inputs))
    if len(sp_inputs) == 1:
        return sp_inputs[0]
    if expand_nonconcat_dims:
        most, rank = ops.Max(ops.Pack(shapes), 0), ops.Size(shapes[0])
        is_joined = ops.Equal(count_to(rank, dtypes.int32), axis % rank)
        shapes = tuple(ops.SelectV2(is_joined, shape, most) for shape in shapes)
    return SparseTensor(*ops.SparseConcat(indices, values, shapes, concat_dim=axis))


def split(
    sp_input: Any = None, num_split: Any = None, axis: Any = None, name: str | None = None
) -> list[SparseTensor]:
    """`num_split` parts along an axis. If the size does not divide, the first parts are larger."""
    if sp_input is None or num_split is None or axis is None:
        raise ValueError("sparse.split needs sp_input, num_split and axis.")
    return list(map(SparseTensor, *ops.SparseSplit(axis, *parts(sp_input), num_split=num_split)))


def slice(sp_input: SparseTensor, start: Any, size: Any, name: str | None = None) -> SparseTensor:
    """The box of this `size` whose first corner is `start`."""
    return SparseTensor(*ops.SparseSlice(*parts(sp_input), start, size))


def retain(sp_input: SparseTensor, to_retain: Any) -> SparseTensor:
    """Only the elements whose flag in `to_retain` is true."""
    indices, values, shape = parts(sp_input)
    (flags := convert_to_tensor(to_retain)).shape.assert_is_compatible_with(values.shape)
    kept = ops.Where(flags)
    return SparseTensor(ops.GatherNd(indices, kept), ops.GatherNd(values, kept), shape)


def fill_empty_rows(
    sp_input: SparseTensor, default_value: Any, name: str | None = None
) -> tuple[SparseTensor, Tensor]:
    """A matrix with `default_value` at the start of each empty row, and which rows those were."""
    indices, values, was_empty, _ = ops.SparseFillEmptyRows(*parts(sp_input), default_value)
    return SparseTensor(indices, values, sp_input.dense_shape), was_empty


def mask(a: Any, mask_indices: Any, name: str | None = None) -> Any:
    """The `IndexedSlices` `a` without the slices at `mask_indices`."""
    indices, kept = ops.ListDiff(a.indices, mask_indices)
    return type(a)(ops.GatherV2(a.values, kept, 0), indices, a.dense_shape)
