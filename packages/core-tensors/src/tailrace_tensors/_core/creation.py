"""Tensors made from a shape or a rule. `range` here is TensorFlow's, not Python's."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from tailrace_formats import DType, dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import (
    axis_count,
    axis_of,
    dimension,
    inner_shape,
    joined,
    size_of,
)
from tailrace_tensors._operands import as_type, integers
from tailrace_tensors._overloads import overloadable
from tailrace_tensors._values.tensors import Tensor, TensorLike, convert_to_tensor, wrap

_RANGE_TYPES = ("int32", "int64", "float16", "bfloat16", "float32", "float64")  # Later ones win.


@functools.cache
def _scalar(value: int, dtype: Any) -> Tensor:
    dtype = dtypes.as_dtype(dtype).base_dtype
    if dtype is dtypes.string and not value:
        return convert_to_tensor(b"")
    if dtype.np.hasobject:
        raise TypeError(f"A {dtype.name} tensor cannot hold the number {value}.")
    return wrap(np.array(value, dtype.np), dtype)


def _filled(shape: Any, value: Tensor) -> Tensor:
    sizes = integers(shape)
    return ops.Fill(sizes if sizes.ndim else ops.Reshape(sizes, [-1]), value)


@overloadable
def zeros(
    shape: Any, dtype: Any = dtypes.float32, name: str | None = None, layout: Any = None
) -> Tensor:
    """A tensor of zeros, of False or of empty strings."""
    return _filled(shape, _scalar(0, dtype))


@overloadable
def ones(
    shape: Any, dtype: Any = dtypes.float32, name: str | None = None, layout: Any = None
) -> Tensor:
    """A tensor of ones."""
    return _filled(shape, _scalar(1, dtype))


@overloadable
def fill(dims: Any, value: Any, name: str | None = None, layout: Any = None) -> Tensor:
    """A tensor with one scalar everywhere."""
    return ops.Fill(integers(dims), convert_to_tensor(value))


@overloadable
def zeros_like(
    input: Any, dtype: Any = None, name: str | None = None, layout: Any = None
) -> Tensor:
    """Zeros in the shape of `input`, and by default in its dtype."""
    x = convert_to_tensor(input)
    if dtype is None or x.dtype == dtype:
        return ops.ZerosLike(x)
    return ops.Fill(ops.Shape(x), _scalar(0, dtype))


@overloadable
def ones_like(input: Any, dtype: Any = None, name: str | None = None, layout: Any = None) -> Tensor:
    """Ones in the shape of `input`, and by default in its dtype."""
    x = convert_to_tensor(input)
    return ops.Fill(ops.Shape(x), _scalar(1, x.dtype if dtype is None else dtype))


def range(
    start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None, name: str = "range"
) -> Tensor:
    """Numbers from `start` in steps of `delta`, short of `limit`. One argument is the limit."""
    bounds = (0, start, delta) if limit is None else (start, limit, delta)
    if dtype is None:
        found = {convert_to_tensor(bound).dtype.name for bound in bounds}
        if unfit := found.difference(_RANGE_TYPES):
            raise TypeError(f"A range is of {', '.join(_RANGE_TYPES)}, but got {min(unfit)}.")
        dtype = max(found, key=_RANGE_TYPES.index)
    # A tensor is cast, but a Python number must fit the dtype.
    exact = (x if isinstance(x, TensorLike) else convert_to_tensor(x, dtype) for x in bounds)
    return ops.Range(*(as_type(bound, dtype) for bound in exact))


def linspace(start: Any, stop: Any, num: Any, name: str | None = None, axis: Any = 0) -> Tensor:
    """`num` evenly spaced values along a new axis, with both ends. Integers give floats."""
    start = convert_to_tensor(start)
    stop, num = convert_to_tensor(stop, start.dtype), convert_to_tensor(num)
    delta = (stop - start) / as_type(ops.Maximum(num - 1, 1), start.dtype)
    sizes, dtype, axis = joined(inner_shape(delta, 0)), delta.dtype, axis_of(delta, axis, 1)
    along = joined([size_of(num)], ops.Fill([axis_count(delta) - axis], 1))
    start, stop, delta = (
        ops.ExpandDims(ops.BroadcastTo(as_type(x, dtype), sizes), axis)
        for x in (start, stop, delta)
    )
    steps = ops.Reshape(range(num), along)
    values = ops.SelectV2(ops.Equal(steps, num - 1), stop, start + delta * as_type(steps, dtype))
    return ops.SelectV2(ops.Equal(steps, 0), start, values)  # The ends are exact.


def meshgrid(*args: Any, **kwargs: Any) -> list[Tensor]:
    """A grid for each vector. With `indexing="xy"`, the default, the first two axes are swapped."""
    indexing = kwargs.pop("indexing", "xy")
    if unknown := kwargs.keys() - {"name"}:
        raise TypeError(f"meshgrid has no argument {min(unknown)!r}.")
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', but is {indexing!r}.")
    axes = np.arange(len(args)).tolist()
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    vectors = [ops.Reshape(x, [-1]) for x in args]
    sizes = [dimension(vectors[axis], 0) for axis in axes]
    return [
        ops.BroadcastTo(ops.Reshape(vector, [-1, *[1] * (len(axes) - 1 - axis)]), sizes)
        for vector, axis in zip(vectors, axes)
    ]


@overloadable
def one_hot(
    indices: Any,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: int | None = None,
    dtype: Any = None,
    name: str | None = None,
) -> Tensor:
    """A new axis of size `depth`, which has `on_value` at each index and `off_value` elsewhere."""
    indices = integers(indices)
    hint: DType | None = None if dtype is None else dtypes.as_dtype(dtype)
    given = [v if v is None else convert_to_tensor(v, None, hint) for v in (on_value, off_value)]
    types = {hint, *(value.dtype for value in given if value is not None)} - {None}
    if len(types) > 1:
        raise TypeError(f"on_value, off_value and dtype must agree, but are of {types}.")
    dtype = types.pop() if types else dtypes.float32
    on, off = (_scalar(usual, dtype) if v is None else v for v, usual in zip(given, (1, 0)))
    return ops.OneHot(indices, depth, on, off, axis=axis)


def sequence_mask(
    lengths: Any, maxlen: Any = None, dtype: Any = dtypes.bool, name: str | None = None
) -> Tensor:
    """A last axis of size `maxlen` that is true for the first `lengths` positions."""
    lengths = convert_to_tensor(lengths)
    if maxlen is None:
        maxlen = ops.Maximum(ops.Max(ops.Reshape(lengths, [-1]), 0), 0)
    maxlen = convert_to_tensor(maxlen)
    if maxlen.shape.rank:
        raise ValueError(f"maxlen must be a scalar, but has shape {maxlen.shape}.")
    mask = ops.Range(0, maxlen, 1) < as_type(ops.ExpandDims(lengths, -1), maxlen.dtype)
    return as_type(mask, dtypes.as_dtype(dtype))
