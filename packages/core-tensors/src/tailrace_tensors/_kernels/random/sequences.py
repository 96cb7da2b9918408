"""Sequences that only look random: a permutation of indices, and Sobol's points."""

from __future__ import annotations

import numpy as np

from tailrace_tensors._kernels.array.operands import allocatable, ranked
from tailrace_tensors._runtime import Array, Namespace, check, host_kernel, lax, require, xla_kernel

_SIMON_Z = 0x7369F885192C0EF5


@xla_kernel("RandomIndexShuffle")
def index_shuffle(xp: Namespace, index: Array, seed: Array, last: Array, *, rounds: int) -> Array:
    """Encrypt with Simon (Beaulieu et al., 2013), cut to size, until the result is in range."""
    require(rounds in range(4, 1001, 2), f"rounds must be even and in [4, 1000], not {rounds}.")
    require(ranked(seed, "seed", 1, 2).shape[-1] == 3, f"a seed is 3 numbers, not {seed.shape}.")
    ok = (ranked(index, "index", 0, 1) >= 0) & (index <= ranked(last, "max_index", 0, 1))
    check(ok, lambda: f"index {index} must be between 0 and max_index {last}.")
    parts = (x.astype(np.uint64) for x in (xp.where(ok, index, 0), last, *seed.T))
    start, last, *key = xp.broadcast_arrays(*parts)
    width = xp.maximum((65 - lax.clz(xp.maximum(last, 1) - 1)) // 2, 8)
    mask = (1 << width) - 1

    def rotated(x: Array, by: Array) -> Array:
        return (x << by | x >> (width - by)) & mask

    def next_key(keys: list[Array], i: Array) -> tuple[list[Array], Array]:
        constant = 0xFFFFFFFC & mask ^ (_SIMON_Z & mask) >> i & 1
        new = constant ^ keys[0] ^ rotated(keys[2], width - 3) ^ rotated(keys[2], width - 4)
        return [*keys[1:], new], keys[0]

    def feistel(halves: tuple[Array, Array], key: Array) -> tuple[tuple[Array, Array], None]:
        left, right = halves
        return (right, left ^ rotated(right, 1) & rotated(right, 8) ^ rotated(right, 2) ^ key), None

    def encrypt(x: Array) -> Array:
        (left, right), _ = lax.scan(feistel, (x >> width & mask, x & mask), schedule)
        return left << width | right

    _, schedule = lax.scan(next_key, [k & mask for k in key], np.arange(rounds, dtype=np.uint64))
    return lax.while_loop(
        lambda x: (x > last).any(), lambda x: xp.where(x > last, encrypt(x), x), encrypt(start)
    )


@host_kernel("SobolSample")
def sobol_sample(xp: Namespace, *inputs: Array) -> Array:
    from scipy.stats import qmc

    dim, count, skip = (ranked(x, "each input", 0).item() for x in inputs)
    require(1 <= dim <= 21200, f"dim must be in [1, 21200], but is {dim}.")
    require(count > 0 <= skip < 2**31 - 1 - count, f"cannot give {count} points after {skip}.")
    # SciPy's public way to skip visits every point, so only its direction numbers are taken.
    directions = qmc.Sobol(dim, scramble=False, bits=31)._sv.T
    points = np.zeros(allocatable((count, dim)), directions.dtype)
    numbers = np.arange(count) + skip + 1
    for bit in range((count + skip).bit_length()):
        points[(numbers ^ numbers >> 1) >> bit & 1 == 1] ^= directions[bit]
    return points / 2**31
