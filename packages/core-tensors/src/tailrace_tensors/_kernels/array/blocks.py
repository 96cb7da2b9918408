"""Moving blocks of space into the batch or the channels, and back."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tailrace_tensors._kernels.array.layout import padded
from tailrace_tensors._kernels.array.operands import allocatable, pairs, ranked, vector, zeros
from tailrace_tensors._runtime import Array, Namespace, kernel, require


def _blocks(x: Array, block_shape: Array) -> list[int]:
    blocks = vector(block_shape, "block_shape")
    require(min(blocks, default=1) > 0, f"block_shape must be positive, but is {blocks}.")
    require(x.ndim > len(blocks), f"shape {x.shape} has too few axes for blocks of {blocks}.")
    return blocks


def _interleave(first: Sequence[int], second: Sequence[int]) -> list[int]:
    return [n for pair in zip(first, second) for n in pair]


@kernel("SpaceToBatchND", static=("block_shape", "paddings"))
def space_to_batch(xp: Namespace, x: Array, block_shape: Array, paddings: Array) -> Array:
    blocks = _blocks(x, block_shape)
    n = len(blocks)
    x = padded(xp, x, [(0, 0), *pairs(paddings, n, "paddings"), *[(0, 0)] * (x.ndim - n - 1)])
    batch, space, rest = len(x), x.shape[1 : n + 1], x.shape[n + 1 :]
    require(not np.mod(space, blocks).any(), f"blocks of {blocks} must divide the padded {space}.")
    grid = [size // block for size, block in zip(space, blocks)]
    x = x.reshape(batch, *_interleave(grid, blocks), math.prod(rest))
    x = x.transpose(*range(2, 2 * n + 1, 2), 0, *range(1, 2 * n + 2, 2))
    return x.reshape(batch * math.prod(blocks), *grid, *rest)


@kernel("BatchToSpaceND", static=("block_shape", "crops"))
def batch_to_space(xp: Namespace, x: Array, block_shape: Array, crops: Array) -> Array:
    blocks = _blocks(x, block_shape)
    n = len(blocks)
    (batch, left), grid, rest = (
        divmod(len(x), math.prod(blocks)),
        x.shape[1 : n + 1],
        x.shape[n + 1 :],
    )
    require(not left, f"a batch of {len(x)} is not a whole number of blocks of {blocks}.")
    space = [size * block for size, block in zip(grid, blocks)]
    kept = [slice(a, size - b) for size, (a, b) in zip(space, pairs(crops, n, "crops"))]
    require(all(s.start <= s.stop for s in kept), f"crops {crops.tolist()} exceed {space}.")
    x = x.reshape(*blocks, batch, *grid, math.prod(rest))
    x = x.transpose(n, *_interleave(range(n + 1, 2 * n + 1), range(n)), 2 * n + 1)
    return x.reshape(batch, *space, *rest)[:, *kept]


@kernel("SpaceToBatch", "BatchToSpace", static=("paddings", "crops"))
def square_blocks(xp: Namespace, x: Array, edges: Array, *, op: str, block_size: int) -> Array:
    move = space_to_batch if op == "SpaceToBatch" else batch_to_space
    return move(xp, ranked(x, "the input", 4), np.array([block_size] * 2), edges)


@kernel("SpaceToDepth", "DepthToSpace")
def depth_blocks(xp: Namespace, x: Array, *, op: str, block_size: int, data_format: str) -> Array:
    require(data_format != "NCHW_VECT_C", "data_format must be NHWC or NCHW.")
    channels = data_format.index("C")
    x = xp.moveaxis(ranked(x, "the input", 4), channels, 3)
    (batch, height, width, depth), b = x.shape, block_size
    if op == "SpaceToDepth":
        require(height % b == width % b == 0, f"{b} must divide the size {height} by {width}.")
        x = x.reshape(batch, height // b, b, width // b, b, depth)
        shape = batch, height // b, width // b, depth * b * b
    else:
        require(depth % (b * b) == 0, f"{b * b} must divide the depth {depth}.")
        x = x.reshape(batch, height, width, b, b, depth // (b * b))
        shape = batch, height * b, width * b, depth // (b * b)
    return xp.moveaxis(x.swapaxes(2, 3).reshape(shape), 3, channels)


@kernel("ExtractImagePatches", "ExtractVolumePatches")
def extract_patches(
    xp: Namespace,
    x: Array,
    *,
    op: str,
    ksizes: tuple[int, ...],
    strides: tuple[int, ...],
    padding: str,
    rates: tuple[int, ...] = (1,) * 5,
) -> Array:
    rank = ranked(x, "the input", 4 if op == "ExtractImagePatches" else 5).ndim
    for steps in (ksizes, strides, rates):
        spatial = len(steps) == rank and steps[0] == steps[-1] == 1 and min(steps) > 0
        require(spatial, f"{list(steps)} must be {rank} positive numbers, with 1 at both ends.")
    widths, counts = [], []
    for size, window, stride, rate in zip(x.shape, ksizes, strides, rates):
        reach = (window - 1) * rate + 1
        count = int((size - (1 if padding == "SAME" else reach) + stride) / stride)
        extra = max((count - 1) * stride + reach - size, 0)
        widths.append((extra // 2, extra - extra // 2))
        counts.append(count)
    shape = allocatable((*counts[:-1], math.prod(ksizes) * x.shape[-1]))
    if not all(shape):
        return zeros(xp, shape, x.dtype)
    x = padded(xp, x, widths)
    for axis in range(rank - 2, 0, -1):
        starts = np.arange(counts[axis])[:, None] * strides[axis]
        x = x.take(starts + np.arange(ksizes[axis]) * rates[axis], axis, mode="clip")
    return x.transpose(0, *range(1, x.ndim - 1, 2), *range(2, x.ndim, 2), x.ndim - 1).reshape(shape)
