"""Reading and writing at positions that tensors give. `slice` here is TensorFlow's."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import (
    axis_count,
    joined,
    ones,
    outer_shape,
    size_of,
    static_value,
)
from tailrace_tensors._operands import as_type, integers
from tailrace_tensors._overloads import overloadable
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors._values.variables import assignable


@overloadable
def gather(
    params: Any,
    indices: Any,
    validate_indices: Any = None,
    axis: Any = None,
    batch_dims: int = 0,
    name: str | None = None,
) -> Tensor:
    """The slices at `indices` along an axis. Both share their first `batch_dims` axes."""
    if (
        hasattr(params, "sparse_read")
        and not batch_dims
        and (axis is None or static_value(axis) == 0)
    ):
        return params.sparse_read(integers(indices))  # So that its gradient stays sparse.
    params, indices = convert_to_tensor(params), integers(indices)
    if batch_dims < 0 and indices.ndim is not None:
        batch_dims += indices.ndim
    return ops.GatherV2(
        params, indices, batch_dims if axis is None else axis, batch_dims=batch_dims
    )


@overloadable
def gather_nd(
    params: Any,
    indices: Any,
    batch_dims: int = 0,
    name: str | None = None,
    bad_indices_policy: str = "",
) -> Tensor:
    """The slices at the coordinates in the last axis of `indices`."""
    params, indices, batch_dims = convert_to_tensor(params), integers(indices), size_of(batch_dims)
    if batch_dims:
        if batch_dims < 0 or any(batch_dims >= (x.ndim or math.inf) for x in (params, indices)):
            raise ValueError(
                f"batch_dims must be at least 0 and less than the ranks of params {params.shape} "
                f"and indices {indices.shape}, but is {batch_dims}."
            )
        sizes, rank = joined(outer_shape(indices, -1), [1]), axis_count(indices)
        batch = [
            ops.Reshape(ops.Range(0, sizes[axis], 1), joined([-1], ones(rank - 1 - axis)))
            for axis in range(batch_dims)
        ]
        batch = [ops.BroadcastTo(as_type(column, indices.dtype), sizes) for column in batch]
        indices = ops.ConcatV2([*batch, indices], -1)
    return ops.GatherNd(params, indices, bad_indices_policy=bad_indices_policy)


@overloadable
def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """`x` where the condition holds and `y` elsewhere, or with neither, where it holds."""
    if x is None and y is None:
        return ops.Where(convert_to_tensor(condition))
    if x is None or y is None:
        raise ValueError("where needs both x and y, or neither.")
    return ops.SelectV2(condition, x, y)


def slice(input_: Any, begin: Any, size: Any, name: str | None = None) -> Tensor:
    """The block of this size from `begin`. A size of -1 reaches the end."""
    return ops.Slice(input_, begin, size)


def strided_slice(
    input_: Any,
    begin: Any,
    end: Any,
    strides: Any = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    var: Any = None,
    name: str | None = None,
) -> Tensor:
    """Python's indexing as vectors and bit masks. With `var`, the result can be assigned to."""
    if strides is None:
        first = integers(begin)
        strides = ops.Fill(ops.Shape(first), as_type(1, first.dtype))
    bounds = begin, end, strides
    masks = {
        "begin_mask": begin_mask,
        "end_mask": end_mask,
        "ellipsis_mask": ellipsis_mask,
        "new_axis_mask": new_axis_mask,
        "shrink_axis_mask": shrink_axis_mask,
    }
    part = ops.StridedSlice(input_, *bounds, **masks)
    return part if var is None else assignable(part, var, lambda: (*bounds, masks))


def scatter_nd(
    indices: Any, updates: Any, shape: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """Zeros of this shape, with `updates` added at the coordinates in `indices`."""
    return ops.ScatterNd(indices, updates, shape, bad_indices_policy=bad_indices_policy)


def tensor_scatter_nd_update(
    tensor: Any, indices: Any, updates: Any, name: str | None = None
) -> Tensor:
    """A copy of `tensor` that has `updates` at the coordinates in `indices`."""
    return ops.TensorScatterUpdate(tensor, indices, updates)


def _scatter(word: str, how: str) -> Callable[..., Tensor]:
    def scatter(
        tensor: Any,
        indices: Any,
        updates: Any,
        bad_indices_policy: str = "",
        name: str | None = None,
    ) -> Tensor:
        op = getattr(ops, f"TensorScatter{word}")
        return op(tensor, indices, updates, bad_indices_policy=bad_indices_policy)

    scatter.__name__ = scatter.__qualname__ = f"tensor_scatter_nd_{word.lower()}"
    scatter.__doc__ = f"A copy of `tensor`, {how} `updates` at the coordinates in `indices`."
    return scatter


tensor_scatter_nd_add = _scatter("Add", "increased by")
tensor_scatter_nd_sub = _scatter("Sub", "decreased by")
tensor_scatter_nd_max = _scatter("Max", "raised to at least")
tensor_scatter_nd_min = _scatter("Min", "lowered to at most")


@overloadable
def dynamic_partition(
    data: Any, partitions: Any, num_partitions: int, name: str | None = None
) -> list[Tensor]:
    """The slices of `data`, dealt to the parts that `partitions` names."""
    return ops.DynamicPartition(data, partitions, num_partitions=num_partitions)


def dynamic_stitch(indices: Any, data: Any, name: str | None = None) -> Tensor:
    """One tensor that has the slices of each of `data` at the rows in each of `indices`."""
    return ops.DynamicStitch(indices, data)


def unravel_index(indices: Any, dims: Any, name: str | None = None) -> Tensor:
    """The coordinates, one to a column, of flat positions in the shape `dims`."""
    return ops.UnravelIndex(indices, dims)
