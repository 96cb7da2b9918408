"""Philox 4x32-10 (Salmon et al., 2011), and TensorFlow's way of turning its bits into numbers.

A stream is three uint64s, laid out as in `tf.random.Generator`: the counter's low and high halves,
then the key. Each value of the counter gives one block of four 32-bit words. Blocks are kept as
lanes, one array for each place in a block, which are interleaved only at the end.
"""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np

from tailrace_tensors._runtime import Array, Namespace

Lanes: TypeAlias = list[Array]
_MULTIPLIERS = np.uint64(0xD2511F53), np.uint64(0xCD9E8D57)
_KEY_STEPS = np.uint32(0x9E3779B9), np.uint32(0xBB67AE85)


def _halves(x: Array) -> tuple[Array, Array]:
    return x.astype(np.uint32), (x >> 32).astype(np.uint32)


def _joined(low: Array, high: Array) -> Array:
    return high.astype(np.uint64) << 32 | low.astype(np.uint64)


def _counter(stream: Array, offsets: Array) -> tuple[Array, Array]:
    low = stream[:1] + offsets
    return low, stream[1:2] + (low < offsets)


def skipped(xp: Namespace, stream: Array, count: Array) -> Array:
    """The stream after `count` blocks."""
    return xp.concatenate([*_counter(stream, xp.asarray(count, np.uint64)), stream[2:]])


def blocks(stream: Array, offsets: Array) -> Lanes:
    """The blocks at these offsets into the stream."""
    (a, b), (c, d) = map(_halves, _counter(stream, offsets.astype(np.uint64)))
    k0, k1 = _halves(stream[2:])
    for _ in range(10):
        (low0, high0), (low1, high1) = _halves(a * _MULTIPLIERS[0]), _halves(c * _MULTIPLIERS[1])
        a, b, c, d = high1 ^ b ^ k0, low1, high0 ^ d ^ k1, low0
        k0, k1 = k0 + _KEY_STEPS[0], k1 + _KEY_STEPS[1]
    return [a, b, c, d]


def interleaved(xp: Namespace, lanes: Lanes) -> Array:
    """The lanes as one vector, in the stream's order."""
    if xp is np:
        return np.stack(lanes, -1).ravel()
    result = lanes[0][..., None]
    for i in range(1, len(lanes)):  # XLA would repeat the rounds for each part of a stack.
        result = xp.where(xp.arange(len(lanes)) == i, lanes[i][..., None], result)
    return result.ravel()


def per_block(dtype: np.dtype[Any]) -> int:
    """How many numbers one block makes."""
    return 2 if dtype.itemsize == 8 else 4


def to_unsigned(xp: Namespace, words: Lanes, dtype: np.dtype[Any]) -> Lanes:
    """Unsigned integers as wide as `dtype`."""
    return list(map(_joined, words[::2], words[1::2])) if dtype.itemsize == 8 else words


def to_uniform(xp: Namespace, words: Lanes, dtype: np.dtype[Any]) -> Lanes:
    """Floats in [0, 1), whose mantissas are the low bits."""
    digits = 7 if dtype.name == "bfloat16" else np.finfo(dtype).nmant
    wide = np.promote_types(dtype, np.float32)
    if dtype.itemsize == 8:
        words = list(map(_joined, words[1::2], words[::2]))
    return [(bits & (2**digits - 1)).astype(wide) * 2.0**-digits for bits in words]


def to_normal(xp: Namespace, words: Lanes, dtype: np.dtype[Any]) -> Lanes:
    """Normal floats of at least 32 bits, by Box and Muller's method."""
    uniform, lanes = to_uniform(xp, words, np.promote_types(dtype, np.float32)), []
    for u, v in zip(uniform[::2], uniform[1::2]):
        radius = xp.sqrt(-2 * xp.log(xp.maximum(u, 1e-7)))
        angle = (2 * math.pi * v.astype(np.float64)).astype(v.dtype)
        lanes += [radius * xp.sin(angle), radius * xp.cos(angle)]
    return lanes


def numbers(
    xp: Namespace, stream: Array, shape: tuple[int, ...], dtype: np.dtype[Any], kind: Any
) -> Array:
    """An array from the start of the stream. `kind` is one of the `to_` functions."""
    count = math.prod(shape)
    words = blocks(stream, xp.arange(-(-count // per_block(dtype))))
    return interleaved(xp, kind(xp, words, dtype))[:count].reshape(shape)
