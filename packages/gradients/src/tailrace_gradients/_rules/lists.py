"""Tensor lists and optionals, through which loops and branches are differentiated.

A list's gradient is a list of the same length, in which an unset item stands for zeros. So whoever
reads from one names the item's shape.
"""

from __future__ import annotations

from typing import Any

import tailrace_tensors as tf
from tailrace_formats import dtypes
from tailrace_gradients._registry import gradient, not_differentiable
from tailrace_gradients._rules.common import shape_of
from tailrace_gradients._spaces import is_differentiable
from tailrace_tensors.extend import ops


def _row_shape(x: Any) -> Any:
    rest = x.shape[1:]
    return tf.constant(list(rest), dtypes.int32) if rest.is_fully_defined() else ops.Shape(x)[1:]


def _element_shape(items: Any) -> Any:
    return ops.TensorListElementShape(items, shape_type=dtypes.int32)


def _unset_like(items: Any, dtype: Any) -> Any:
    length = ops.TensorListLength(items)
    return ops.TensorListReserve(_element_shape(items), length, element_dtype=dtype)


@gradient("TensorListFromTensor")
def from_tensor(g: Any, tensor: Any, element_shape: Any) -> Any:
    length = tensor.shape[0] or -1
    return ops.TensorListStack(
        g, _row_shape(tensor), element_dtype=tensor.dtype, num_elements=length
    )


@gradient("TensorListStack")
def stack(g: Any, items: Any, element_shape: Any) -> Any:
    return ops.TensorListFromTensor(g, _row_shape(g))


@gradient("TensorListGetItem")
def get_item(g: Any, items: Any, index: Any, element_shape: Any) -> Any:
    return ops.TensorListSetItem(_unset_like(items, g.dtype), index, g)


@gradient("TensorListSetItem")
def set_item(
    g: Any, items: Any, index: Any, item: Any, *, resize_if_index_out_of_bounds: bool
) -> Any:
    if not is_differentiable(item):
        return g
    taken = ops.TensorListGetItem(g, index, shape_of(item), element_dtype=item.dtype)

    def rest() -> Any:
        cleared = ops.TensorListSetItem(g, index, ops.ZerosLike(taken))
        return resize(cleared, items) if resize_if_index_out_of_bounds else cleared

    return rest, None, taken


@gradient("TensorListResize")
def resize(g: Any, items: Any, *_: Any) -> Any:
    return ops.TensorListResize(g, ops.TensorListLength(items))


@gradient("TensorListPushBack")
def push_back(g: Any, items: Any, item: Any) -> Any:
    return tuple(ops.TensorListPopBack(g, shape_of(item), element_dtype=item.dtype))


@gradient("TensorListPopBack")
def pop_back(g: list[Any], items: Any, element_shape: Any, *, out: list[Any]) -> Any:
    return ops.TensorListPushBack(g[0], ops.ZerosLike(out[1]) if g[1] is None else g[1])


@gradient("TensorListGather")
def gather(g: Any, items: Any, indices: Any, element_shape: Any) -> Any:
    return ops.TensorListScatterIntoExistingList(_unset_like(items, g.dtype), g, indices)


@gradient("TensorListScatter", "TensorListScatterV2")
def scatter(g: Any, tensor: Any, indices: Any, *_: Any) -> Any:
    return ops.TensorListGather(g, indices, _row_shape(tensor), element_dtype=tensor.dtype)


@gradient("TensorListScatterIntoExistingList")
def scatter_into(g: Any, items: Any, tensor: Any, indices: Any) -> Any:
    taken = scatter(g, tensor, indices)
    cleared = ops.TensorListScatterIntoExistingList(g, ops.ZerosLike(taken), indices)
    return lambda: resize(cleared, items), taken


@gradient("TensorListSplit")
def split(g: Any, tensor: Any, element_shape: Any, lengths: Any) -> Any:
    shape = ops.ConcatV2([[-1], _row_shape(tensor)], 0)
    return ops.TensorListConcatV2(g, shape, lengths, element_dtype=tensor.dtype).tensor


@gradient("TensorListConcat", "TensorListConcatV2")
def concat(g: list[Any], items: Any, *_: Any, out: list[Any]) -> Any:
    return ops.TensorListSplit(g[0], _element_shape(items), out[1])


@gradient("OptionalFromValue")
def optional(g: Any, components: list[Any]) -> Any:
    types, shapes = zip(*[(x.dtype, x.shape) for x in components])
    return ops.OptionalGetValue(g, output_types=types, output_shapes=shapes)


@gradient("OptionalGetValue")
def get_value(g: list[Any], value: Any, *, out: list[Any]) -> Any:
    return ops.OptionalFromValue([ops.ZerosLike(y) if d is None else d for y, d in zip(out, g)])


not_differentiable("TensorListConcatLists")
