"""Philox 4x32-10 (Salmon et al., 2011), and TensorFlow's way of turning its bits into numbers.

A stream is three uint64s, laid out as in `tf.random.Generator`: the counter's low and high halves,
then the key. Each value of the counter gives one block of four 32-bit words.
"""

from __future__ import annotations

import math
from typing import Any

import ml_dtypes
import numpy as np

from tailrace_tensors._runtime import Array, Namespace

_MULTIPLIERS = np.uint64(0xD2511F53), np.uint64(0xCD9E8D57)
_KEY_STEPS = np.uint32(0x9E3779B9), np.uint32(0xBB67AE85)


def _halves(x: Array) -> tuple[Array, Array]:
    return x.astype(np.uint32), (x >> 32).astype(np.uint32)


def joined(low: Array, high: Array) -> Array:
    """Pairs of words as uint64."""
    return high.astype(np.uint64) << 32 | low.astype(np.uint64)


def _counter(stream: Array, offsets: Array) -> tuple[Array, Array]:
    low = stream[:1] + offsets
    return low, stream[1:2] + (low < offsets)


def skipped(xp: Namespace, stream: Array, count: Array) -> Array:
    """The stream after `count` blocks."""
    return xp.concatenate([*_counter(stream, xp.asarray(count, np.uint64)), stream[2:]])


def blocks(xp: Namespace, stream: Array, offsets: Array) -> Array:
    """The blocks at these offsets into the stream, along a new last axis."""
    (a, b), (c, d) = map(_halves, _counter(stream, offsets.astype(np.uint64)))
    k0, k1 = _halves(stream[2:])
    for _ in range(10):
        (low0, high0), (low1, high1) = _halves(a * _MULTIPLIERS[0]), _halves(c * _MULTIPLIERS[1])
        a, b, c, d = high1 ^ b ^ k0, low1, high0 ^ d ^ k1, low0
        k0, k1 = k0 + _KEY_STEPS[0], k1 + _KEY_STEPS[1]
    if xp is np:
        return np.stack([a, b, c, d], -1)
    # XLA would compile the rounds again for each part of a stack.
    a, b, c, d, i = a[..., None], b[..., None], c[..., None], d[..., None], xp.arange(4)
    return xp.where(i < 2, xp.where(i == 0, a, b), xp.where(i == 2, c, d))


def words(xp: Namespace, stream: Array, count: int) -> Array:
    """The first `count` words of the stream."""
    return blocks(xp, stream, xp.arange(-(-count // 4))).ravel()[:count]


def words_for(dtype: np.dtype[Any]) -> int:
    """How many words one number takes."""
    return 2 if dtype.itemsize == 8 else 1


def to_unsigned(bits: Array, dtype: np.dtype[Any]) -> Array:
    """A vector of words as unsigned integers, as wide as `dtype`."""
    return joined(bits[::2], bits[1::2]) if dtype.itemsize == 8 else bits


def to_uniform(bits: Array, dtype: np.dtype[Any]) -> Array:
    """A vector of words as floats in [0, 1): the low bits of each fill a mantissa."""
    digits = ml_dtypes.finfo(dtype).nmant
    if dtype.itemsize == 8:
        return (joined(bits[1::2], bits[::2]) & (2**digits - 1)).astype(dtype) * 2.0**-digits
    return ((bits & (2**digits - 1)).astype(np.float32) * 2.0**-digits).astype(dtype)


def to_normal(xp: Namespace, bits: Array, dtype: np.dtype[Any]) -> Array:
    """A vector of whole blocks as normal floats of at least 32 bits, by Box and Muller's method."""
    u = to_uniform(bits, np.dtype(f"f{4 * words_for(dtype)}"))
    radius = xp.sqrt(-2 * xp.log(xp.maximum(u[::2], 1e-7)))
    angle = (2 * math.pi * u[1::2].astype(np.float64)).astype(u.dtype)
    return xp.stack([radius * xp.sin(angle), radius * xp.cos(angle)], -1).ravel()
