"""`x[index]`: Python's indexing, as the arguments of a strided slice.

Making those arguments takes longer than slicing does, so they are kept for each plain index.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._context import context
from tailrace_tensors._core.shapes import inner_shape, joined, outer_shape, size_of
from tailrace_tensors._overloads import overloadable
from tailrace_tensors._values.tensors import Tensor, TensorLike, convert_to_tensor, wrap

Slice = tuple[Tensor, Tensor, Tensor, dict[str, int]]
_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")
_BOUNDS = frozenset({int, type(None)})
_MAX_KEPT = 4096
_KEPT: dict[Any, Slice] = {}


def _position(value: Any) -> Any:
    if isinstance(value, (int, np.integer)):
        return int(value)
    if isinstance(value, (TensorLike, np.ndarray)):
        tensor = convert_to_tensor(value)
        if tensor.dtype.is_integer and not tensor.shape.rank:
            return tensor
    raise TypeError(
        "An index must be an integer, a slice, an ellipsis, tf.newaxis or an integer scalar "
        f"tensor, but is {value!r:.60}. To pick several positions, use tf.gather."
    )


def parse(index: Any) -> Slice:
    """The begin, end, strides and masks that an index stands for."""
    rows, masks = [], dict.fromkeys(_MASKS, 0)
    for i, item in enumerate(index if isinstance(index, (tuple, list)) else (index,)):
        row: list[Any] = [0, 0, 1]
        if isinstance(item, slice):
            given = item.start, item.stop, item.step
            row = [usual if x is None else _position(x) for x, usual in zip(given, row)]
            masks["begin_mask"] |= (item.start is None) << i
            masks["end_mask"] |= (item.stop is None) << i
        elif item is None or item is ...:
            masks["ellipsis_mask" if item is ... else "new_axis_mask"] |= 1 << i
        else:
            row[:2] = (position := _position(item)), position + 1
            masks["shrink_axis_mask"] |= 1 << i
        rows.append(row)
    flat = [x for row in rows for x in row]
    is_wide = any(abs(x) >= 2**31 if type(x) is int else x.dtype.size == 8 for x in flat)
    dtype = dtypes.int64 if is_wide else dtypes.int32
    flat = [x if type(x) is int or x.dtype is dtype else ops.Cast(x, DstT=dtype) for x in flat]
    begin, end, strides = (convert_to_tensor(flat[i::3], dtype) for i in range(3))
    return begin, end, strides, {name: bits for name, bits in masks.items() if bits}


def _key(item: Any) -> Any:
    """An index in a form that can be hashed, and in which 1, 1.0 and True differ."""
    if type(item) is slice:
        start, stop, step = item.start, item.stop, item.step
        return start, stop, step, type(start), type(stop), type(step)
    if type(item) is tuple:
        return tuple(map(_key, item))
    return item if type(item) is int else (item, type(item))


def _is_plain(item: Any) -> bool:
    """Whether an index has only Python's integers, slices of them, and None."""
    if type(item) is slice:
        return {type(item.start), type(item.stop), type(item.step)} <= _BOUNDS
    if type(item) is tuple:
        return tuple not in map(type, item) and all(map(_is_plain, item))
    return type(item) in _BOUNDS


def getitem(self: Any, index: Any) -> Tensor:
    """A slice, or the elements where a boolean index is true."""
    if type(self) is Tensor and not context.is_observed and _is_plain(index):
        try:  # Such an index means to NumPy what it does to the op, which gives any error.
            if type(x := self._value) is np.ndarray and not x.dtype.hasobject:
                return wrap(x[(*index, ...) if type(index) is tuple else (index, ...)], self._dtype)
        except (IndexError, ValueError):
            pass
    try:
        begin, end, strides, masks = _KEPT[_key(index)]
    except (KeyError, TypeError) as miss:
        if isinstance(index, bool) or getattr(index, "dtype", None) == np.dtype(bool):
            return boolean_mask(self, index)
        begin, end, strides, masks = parsed = parse(index)
        if isinstance(miss, KeyError):
            if len(_KEPT) >= _MAX_KEPT:
                _KEPT.clear()
            _KEPT[_key(index)] = parsed
    return ops.StridedSlice(self, begin, end, strides, **masks)


@overloadable
def boolean_mask(tensor: Any, mask: Any, axis: Any = None, name: str = "boolean_mask") -> Any:
    """The slices where `mask` is true. Its axes are those of `tensor` from `axis` on."""
    tensor, mask = convert_to_tensor(tensor), convert_to_tensor(mask)
    if not (rank := mask.shape.rank):
        raise ValueError("A mask needs at least one axis, and a known number of them.")
    axis = 0 if axis is None else size_of(axis)
    if type(axis) is int:
        tensor.shape[axis : axis + rank].assert_is_compatible_with(mask.shape)
    sizes = outer_shape(tensor, axis), [ops.Size(mask)], inner_shape(tensor, axis + rank)
    tensor = ops.Reshape(tensor, joined(*sizes))  # It also makes the gradient dense.
    chosen = ops.Squeeze(ops.Where(ops.Reshape(mask, [-1])), squeeze_dims=(1,))
    return ops.GatherV2(tensor, chosen, axis)
