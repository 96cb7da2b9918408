"""Joining and splitting arrays, reordering their axes and elements, and padding them."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from tailrace_base.errors import InvalidArgumentError
from tailrace_formats import Shape
from tailrace_tensors._kernels.array.operands import (
    allocatable,
    axis_of,
    pairs,
    ranked,
    scalar,
    updated,
    vector,
    zero,
    zeros,
)
from tailrace_tensors._runtime import Array, Namespace, check, kernel, lax, require


@kernel("ConcatV2", static=("axis",))
def concat(xp: Namespace, values: list[Array], axis: Array) -> Array:
    return xp.concatenate(values, axis_of(scalar(axis, "axis"), values[0].ndim))


kernel("Concat", static=("concat_dim",))(lambda xp, axis, values: concat(xp, values, axis))


@kernel("ParallelConcat")
def parallel_concat(xp: Namespace, values: list[Array], *, shape: Shape) -> Array:
    result = xp.concatenate(values)
    require(result.shape == shape, f"the values make shape {result.shape}, not {shape}.")
    return result


@kernel("ConcatOffset", static=("concat_dim", "shape"))
def concat_offset(xp: Namespace, concat_dim: Array, shapes: list[Array]) -> list[Array]:
    lists = [vector(shape, "shape") for shape in shapes]
    axis = axis_of(ranked(concat_dim, "concat_dim", 0).item(), len(lists[0]))
    others = {(len(shape), *shape[:axis], *shape[axis + 1 :]) for shape in lists}
    require(len(others) == 1, f"shapes {lists} must differ only on axis {axis}.")
    starts = itertools.accumulate((shape[axis] for shape in lists[:-1]), initial=0)
    return [start * (np.arange(len(lists[0])) == axis) for start in starts]


@kernel("Pack")
def pack(xp: Namespace, values: list[Array], *, axis: int) -> Array:
    if xp is np and not hasattr(values[0], "ndim"):  # A scalar variant is a bare value.
        return np.fromiter(values, object, len(values))
    axis = axis_of(axis, values[0].ndim + 1)
    if xp is np and not axis and not values[0].dtype.hasobject:
        return np.array(values)  # Shapes are packed all the time, and `stack` takes 5 times longer.
    return xp.stack(values, axis)


@kernel("Unpack")
def unpack(xp: Namespace, x: Array, *, num: int, axis: int) -> list[Array]:
    axis = axis_of(axis, x.ndim)
    if x.shape[axis] != num:
        raise InvalidArgumentError(f"axis {axis} of shape {x.shape} must have size {num}.")
    return [x[(slice(None),) * axis + (i, ...)] for i in range(num)]


@functools.lru_cache(256)
def _pieces(lengths: tuple[int, ...], axis: int) -> list[tuple[slice, ...]]:
    edges = itertools.pairwise(itertools.accumulate(lengths, initial=0))
    return [(slice(None),) * axis + (slice(*edge),) for edge in edges]


def _cut(x: Array, lengths: Sequence[int], axis: int) -> list[Array]:
    if sum(lengths) != x.shape[axis] or min(lengths) < 0:
        raise InvalidArgumentError(f"axis {axis} of shape {x.shape} does not split into {lengths}.")
    return [x[index] for index in _pieces(tuple(lengths), axis)]


@kernel("Split", static=("split_dim",))
def split(xp: Namespace, split_dim: Array, x: Array, *, num_split: int) -> list[Array]:
    axis = axis_of(ranked(split_dim, "split_dim", 0).item(), x.ndim)
    return _cut(x, [x.shape[axis] // num_split] * num_split, axis)


@kernel("SplitV", static=("size_splits", "split_dim"))
def split_v(
    xp: Namespace, x: Array, size_splits: Array, split_dim: Array, *, num_split: int
) -> list[Array]:
    axis, lengths = axis_of(scalar(split_dim, "axis"), x.ndim), vector(size_splits, "size_splits")
    require(len(lengths) == num_split, f"size_splits {lengths} must have {num_split} entries.")
    if -1 in lengths:
        lengths[lengths.index(-1)] = x.shape[axis] - sum(lengths) - 1
    return _cut(x, lengths, axis)


@kernel("Transpose", "ConjugateTranspose", static=("perm",))
def transpose(xp: Namespace, x: Array, perm: Array, *, op: str) -> Array:
    x = x.transpose(vector(perm, "perm"))
    return x.conj() if op != "Transpose" and x.dtype.kind == "c" else x


@kernel("InvertPermutation")
def invert_permutation(xp: Namespace, x: Array) -> Array:
    inverse = xp.argsort(ranked(x, "x", 1))
    check(x[inverse] == xp.arange(len(x)), lambda: f"{x} is not a permutation.")
    return inverse


@kernel("ReverseV2", static=("axis",))
def reverse(xp: Namespace, x: Array, axis: Array) -> Array:
    if not x.ndim or not x.size:
        return x
    return xp.flip(x, tuple(axis_of(a, x.ndim) for a in vector(axis, "axis")))


@kernel("Reverse", static=("dims",))
def reverse_by_mask(xp: Namespace, x: Array, dims: Array) -> Array:
    require(not x.ndim or dims.shape == (x.ndim,), f"dims needs a flag for each of {x.shape}.")
    return reverse(xp, x, np.flatnonzero(dims))


@kernel("ReverseSequence")
def reverse_sequence(
    xp: Namespace, x: Array, lengths: Array, *, seq_dim: int, batch_dim: int
) -> Array:
    axes = batch_dim, seq_dim
    require(min(axes) >= 0, f"batch_dim and seq_dim must not be negative, but are {axes}.")
    x = xp.moveaxis(x, axes, (0, 1))
    batch, steps = x.shape[:2]
    require(lengths.shape == (batch,), f"seq_lengths has shape {lengths.shape}, not ({batch},).")
    check((lengths >= 0) & (lengths <= steps), lambda: f"seq_lengths {lengths} leave [0, {steps}].")
    step, ends = xp.arange(steps), lengths[:, None]
    x = x[xp.arange(batch)[:, None], xp.where(step < ends, ends - 1 - step, step)]
    return xp.moveaxis(x, (0, 1), axes)


@kernel("Roll", static=("axis",))
def roll(xp: Namespace, x: Array, shift: Array, axis: Array) -> Array:
    require(x.ndim, "the input must not be a scalar.")
    require(shift.shape == axis.shape, f"shift has shape {shift.shape}, but axis {axis.shape}.")
    for amount, along in zip(shift.ravel(), ranked(axis, "axis", 0, 1).ravel().tolist()):
        x = xp.roll(x, amount, axis_of(along, x.ndim))
    return x


def padded(xp: Namespace, x: Array, widths: Sequence[Sequence[int]], value: Array = None) -> Array:
    """`x` with `value`, or zero, before and after each axis."""
    if not any(map(any, widths)):
        return x
    shape = allocatable([size + sum(width) for size, width in zip(x.shape, widths)])
    value = zero(x.dtype) if value is None else value
    if xp is not np:
        return lax.pad(x, value, [(before, after, 0) for before, after in widths])
    result = np.full(shape, value)
    result[tuple(slice(before, before + size) for size, (before, _) in zip(x.shape, widths))] = x
    return result


@kernel("Pad", "PadV2", static=("paddings",))
def pad(xp: Namespace, x: Array, paddings: Array, value: Array = None) -> Array:
    if value is not None:
        ranked(value, "constant_values", 0)
    return padded(xp, x, pairs(paddings, x.ndim, "paddings"), value)


def _mirrored(size: int, width: Sequence[int], mode: str) -> Array:
    """Where each element of a mirror-padded axis comes from."""
    most = size - (mode == "REFLECT")
    require(max(width) <= most, f"{mode} pads an axis of {size} by at most {most}, not {width}.")
    return np.pad(np.arange(size), width, mode.lower())  # type: ignore[call-overload]


@kernel("MirrorPad", static=("paddings",))
def mirror_pad(xp: Namespace, x: Array, paddings: Array, *, mode: str) -> Array:
    for axis, width in enumerate(pairs(paddings, x.ndim, "paddings")):
        if any(width):
            x = x.take(_mirrored(x.shape[axis], width, mode), axis, mode="clip")
    return x


@kernel("MirrorPadGrad", static=("paddings",))
def mirror_pad_grad(xp: Namespace, x: Array, paddings: Array, *, mode: str) -> Array:
    for axis, width in enumerate(pairs(paddings, x.ndim, "paddings")):
        if any(width):
            size = x.shape[axis] - sum(width)
            index = (slice(None),) * axis + (_mirrored(size, width, mode),)
            total = zeros(xp, (*x.shape[:axis], size, *x.shape[axis + 1 :]), x.dtype)
            x = updated(xp, total, index, x, "add")
    return x
