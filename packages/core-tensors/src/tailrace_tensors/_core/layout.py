"""The same elements in another arrangement: reshaped, joined, split, repeated or padded."""

from __future__ import annotations

import numbers
from typing import Any

from tailrace_base.errors import InvalidArgumentError
from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import (
    axis_count,
    axis_of,
    dimension,
    joined,
    positive_axis,
    span,
    static_axes,
    static_value,
)
from tailrace_tensors._operands import as_type, integers
from tailrace_tensors._overloads import overloadable
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor


@overloadable
def reshape(tensor: Any, shape: Any, name: str | None = None) -> Tensor:
    """The elements in another shape, one size of which may be -1."""
    return ops.Reshape(convert_to_tensor(tensor), integers(shape))


@overloadable
def expand_dims(input: Any, axis: Any, name: str | None = None) -> Tensor:
    """`input` with a new axis of size 1."""
    return ops.ExpandDims(convert_to_tensor(input), axis)


@overloadable
def squeeze(input: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """`input` without these axes of size 1, or without all such."""
    axes = None if axis is None else tuple(static_axes(axis))
    return ops.Squeeze(convert_to_tensor(input), squeeze_dims=axes)


@overloadable
def transpose(a: Any, perm: Any = None, conjugate: bool = False, name: str = "transpose") -> Tensor:
    """`a` with its axes in the order `perm`, or reversed."""
    a = convert_to_tensor(a)
    op = ops.ConjugateTranspose if conjugate and a.dtype.is_complex else ops.Transpose
    return op(a, integers(span(0, axis_count(a))[::-1] if perm is None else perm))


@overloadable
def broadcast_to(input: Any, shape: Any, name: str | None = None) -> Tensor:
    """`input`, repeated along its missing axes and those of size 1."""
    return ops.BroadcastTo(convert_to_tensor(input), integers(shape))


@overloadable
def concat(values: Any, axis: Any, name: str = "concat") -> Tensor:
    """Tensors joined along an axis that they have."""
    values = values if isinstance(values, (list, tuple)) else [values]
    return ops.Identity(values[0]) if len(values) == 1 else ops.ConcatV2(values, axis)


@overloadable
def stack(values: Any, axis: int = 0, name: str = "stack") -> Tensor:
    """Tensors of one shape, joined along a new axis."""
    if not axis:
        return convert_to_tensor(values)
    values = list(values)
    if (rank := convert_to_tensor(values[0]).ndim) is not None:
        positive_axis(axis, rank + 1)
    return ops.Pack(values, axis=axis)


def parallel_stack(values: Any, name: str = "parallel_stack") -> Tensor:
    """The same as `stack` along the first axis."""
    return ops.Pack(values)


@overloadable
def unstack(
    value: Any, num: int | None = None, axis: int = 0, name: str = "unstack"
) -> list[Tensor]:
    """The slices along an axis, each without that axis."""
    value = convert_to_tensor(value)
    if num is None and value.ndim is not None:
        num = value.shape[positive_axis(axis, value.ndim)]
    if num is None:
        raise ValueError(f"unstack needs `num`, since the shape {value.shape} does not tell it.")
    return ops.Unpack(value, num=num, axis=axis)


@overloadable
def split(
    value: Any, num_or_size_splits: Any, axis: Any = 0, num: int | None = None, name: str = "split"
) -> list[Tensor]:
    """`value` cut along an axis into so many equal parts, or into parts of these sizes."""
    value = convert_to_tensor(value)
    if isinstance(num_or_size_splits, numbers.Integral):
        return ops.Split(axis, value, num_split=num_or_size_splits)
    sizes = integers(num_or_size_splits)
    if sizes.ndim == 0:
        raise ValueError("num_or_size_splits must be an int or a vector, but is a scalar tensor.")
    if (num := sizes.shape[0] if num is None else num) is None:
        raise ValueError("split needs `num`, since the number of sizes is not known.")
    return ops.SplitV(value, sizes, axis, num_split=num)


@overloadable
def tile(input: Any, multiples: Any, name: str | None = None) -> Tensor:
    """The whole of `input`, repeated so many times along each axis."""
    return ops.Tile(convert_to_tensor(input), integers(multiples))


def repeat(input: Any, repeats: Any, axis: int | None = None, name: str | None = None) -> Tensor:
    """Each slice along an axis, so many times. With no axis, `input` is flattened first."""
    x, counts = convert_to_tensor(input), as_type(integers(repeats), dtypes.int32)
    if axis is None or x.ndim == 0:
        x, axis = ops.Reshape(x, [-1]), 0
    size = dimension(x, axis := axis_of(x, axis))
    if (counts.ndim or 0) > 1:
        raise ValueError(f"repeats must be a scalar or a vector, but has shape {counts.shape}.")
    if counts.ndim and counts.shape[0] != 1 and type(size) is int:
        counts.shape.assert_is_compatible_with([size])
    if (known := static_value(counts)) is not None and (known < 0).any():
        raise InvalidArgumentError(f"repeats must be at least 0, but has {known.min()}.")
    if counts.shape.num_elements() == 1:  # These ops know the size of their result.
        count = ops.Reshape(counts, joined())
        return ops.GatherV2(x, ops.Range(0, size * count, 1) // ops.Maximum(count, 1), axis)
    counts = ops.BroadcastTo(counts, [size])
    positions = ops.Range(0, ops.Sum(counts, 0), 1)
    return ops.GatherV2(x, ops.UpperBound(ops.Cumsum(counts, 0)[None], positions[None])[0], axis)


def pad(
    tensor: Any,
    paddings: Any,
    mode: str = "CONSTANT",
    constant_values: Any = 0,
    name: str | None = None,
) -> Tensor:
    """`tensor` with a margin before and after each axis: CONSTANT, REFLECT or SYMMETRIC."""
    tensor, paddings, mode = convert_to_tensor(tensor), integers(paddings), mode.upper()
    if mode in ("REFLECT", "SYMMETRIC"):
        return ops.MirrorPad(tensor, paddings, mode=mode)
    if mode != "CONSTANT":
        raise ValueError(f"mode must be CONSTANT, REFLECT or SYMMETRIC, but is {mode!r}.")
    if isinstance(constant_values, numbers.Number) and not constant_values:
        return ops.Pad(tensor, paddings)
    return ops.PadV2(tensor, paddings, constant_values)


def roll(input: Any, shift: Any, axis: Any, name: str | None = None) -> Tensor:
    """`input` shifted along some axes. What leaves one end enters at the other."""
    return ops.Roll(input, shift, axis)


@overloadable
def reverse(tensor: Any, axis: Any, name: str | None = None) -> Tensor:
    """`tensor` backwards along these axes."""
    return ops.ReverseV2(convert_to_tensor(tensor), integers(axis))


def reverse_sequence(
    input: Any,
    seq_lengths: Any,
    seq_axis: int | None = None,
    batch_axis: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Each sequence of a batch with its first `seq_lengths` elements reversed."""
    return ops.ReverseSequence(input, seq_lengths, seq_dim=seq_axis, batch_dim=batch_axis)


def space_to_batch_nd(
    input: Any, block_shape: Any, paddings: Any, name: str | None = None
) -> Tensor:
    """`input` padded, with the positions within each spatial block moved to the batch axis."""
    return ops.SpaceToBatchND(input, block_shape, paddings)


def batch_to_space(input: Any, block_shape: Any, crops: Any, name: str | None = None) -> Tensor:
    """The inverse of `space_to_batch`. An int is the size of a square block."""
    blocks = [block_shape] * 2 if isinstance(block_shape, int) else block_shape
    return ops.BatchToSpaceND(input, blocks, crops)


def required_space_to_batch_paddings(
    input_shape: Any, block_shape: Any, base_paddings: Any = None, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The paddings that make sizes multiples of the block's, and the crops that undo the extra."""
    sizes, blocks = (convert_to_tensor(x, dtypes.int32) for x in (input_shape, block_shape))
    sizes.shape.assert_is_compatible_with(blocks.shape.with_rank(1))
    none = ops.ZerosLike(sizes)
    base = ops.Pack([none, none], axis=1) if base_paddings is None else base_paddings
    base = convert_to_tensor(base, dtypes.int32)
    crops = ops.Pack([none, -(sizes + ops.Sum(base, 1)) % blocks], axis=1)
    return base + crops, crops
