"""Fractional pooling (Graham, 2014): cells of uneven size, whose edges are drawn at random."""

from __future__ import annotations

import math

import numpy as np

from tailrace_base.errors import UnimplementedError
from tailrace_tensors._kernels.nn.operands import require_rank, require_shape, sizes
from tailrace_tensors._kernels.nn.pooling import scatter_sum
from tailrace_tensors._kernels.nn.windows import Ints
from tailrace_tensors._kernels.random import philox
from tailrace_tensors._runtime import Array, Effect, Namespace, host_kernel, require


def seeded(*, seed: int, seed2: int) -> Array:
    """A node's own Philox stream, which its kernel moves on in place. With no seed it is random."""
    if not (seed or seed2):
        seed, seed2 = np.random.default_rng().integers(2**63, size=2)
    return np.array([0, seed2, seed], np.int64).astype(np.uint64)


def _edges(stream: Array, length: int, count: int, pseudo_random: bool) -> tuple[Array, Array]:
    """The edges of `count` cells, and the stream after drawing them."""
    size, spare = divmod(length, count)
    if not spare:
        return np.arange(count + 1) * size, stream
    if pseudo_random:
        ratio = length / count
        most = min((size + 2) / ratio - 1, (length + 1 - size) / ratio - (count - 1))
        phase = philox.numbers(np, stream, (), np.dtype(np.float64), philox.to_uniform) * most
        edges = [0, *np.ceil(ratio * (np.arange(1, count) + phase)).astype(int) - 1, length]
    else:
        widths = [size + (i < spare) for i in range(count)]
        words = philox.numbers(np, stream, (count,), np.dtype(np.uint32), philox.to_unsigned)
        for i, word in enumerate(words.tolist()):
            j = i + word % (count - i)
            widths[i], widths[j] = widths[j], widths[i]
        edges = [0, *np.cumsum(widths)]
    return np.array(edges), philox.skipped(np, stream, 1 if pseudo_random else -(-count // 4))


def _cells(shape: Ints, rows: Array, columns: Array, overlapping: bool) -> tuple[Array, Array]:
    """The flat indices in each cell, along a last axis, and which are not just filling."""
    require_rank(1, row_pooling_sequence=rows, col_pooling_sequence=columns)
    spans = []
    for edges, length in zip((rows, columns), shape[1:]):
        first, last = edges[:-1, None], np.minimum(edges[1:, None] - (not overlapping), length - 1)
        require(
            len(first) and (first >= 0).all() and (first <= last).all(),
            f"the edges {edges.tolist()} do not cut {length} pixels into cells.",
        )
        places = first + np.arange((last - first).max() + 1)
        spans.append((np.minimum(places, last), places <= last))
    (y, real_y), (x, real_x) = spans
    each_row, each_column = np.s_[:, None, None, :, None], np.s_[:, None, None, :]
    corners = np.arange(shape[0])[:, None] * math.prod(shape[1:]) + np.arange(shape[3])
    corners = corners.reshape(shape[0], 1, 1, shape[3], 1, 1)
    index = corners + (y[each_row] * shape[2] + x[each_column]) * shape[3]
    real = real_y[each_row] & real_x[each_column]
    size = y.shape[1] * x.shape[1]
    return index.reshape(*index.shape[:4], size), real.reshape(*real.shape[:3], size)


@host_kernel("FractionalAvgPool", "FractionalMaxPool", effect=Effect.READS, state=seeded)
def pool(
    xp: Namespace,
    x: Array,
    state: Array,
    *,
    op: str,
    pooling_ratio: tuple[float, ...],
    pseudo_random: bool,
    overlapping: bool,
    deterministic: bool,
    seed: int,
    seed2: int,
) -> tuple[Array, Array, Array]:
    require_rank(4, value=x)
    require(deterministic or not (seed or seed2), "a seed needs deterministic=True.")
    require(
        len(pooling_ratio) == 4 and all(1 <= r <= n for r, n in zip(pooling_ratio, x.shape)),
        f"pooling_ratio must be 4 numbers from 1 to {list(x.shape)}, not {list(pooling_ratio)}.",
    )
    require(pooling_ratio[::3] == (1, 1), "only spatial axes can be pooled.", UnimplementedError)
    counts = [int(n / np.float32(ratio)) for n, ratio in zip(x.shape, pooling_ratio)]
    rows, stream = _edges(state, x.shape[1], counts[1], pseudo_random)
    columns, stream = _edges(stream, x.shape[2], counts[2], pseudo_random)
    if not deterministic:
        state[:] = stream
    index, real = _cells(x.shape, rows, columns, overlapping)
    values = x.ravel()[index]
    pooled = values.max(-1) if "Max" in op else values.sum(-1, where=real) / real.sum(-1)
    return pooled, rows, columns


@host_kernel("FractionalAvgPoolGrad")
def average_grad(
    xp: Namespace,
    input_shape: Array,
    grad: Array,
    rows: Array,
    columns: Array,
    *,
    overlapping: bool,
) -> Array:
    shape = sizes("orig_input_tensor_shape", input_shape, 4)
    index, real = _cells(shape, rows, columns, overlapping)
    require_shape(index.shape[:4], out_backprop=grad)
    return scatter_sum(np, shape, index, (grad / real.sum(-1))[..., None] * real)


@host_kernel("FractionalMaxPoolGrad")
def max_grad(
    xp: Namespace, x: Array, y: Array, grad: Array, *edges: Array, overlapping: bool
) -> Array:
    require_rank(4, orig_input=x)
    index, _ = _cells(x.shape, edges[0], edges[1], overlapping)
    require_shape(index.shape[:4], orig_output=y, out_backprop=grad)
    best = x.ravel()[index].argmax(-1, keepdims=True)
    return scatter_sum(np, x.shape, np.take_along_axis(index, best, -1), grad)
