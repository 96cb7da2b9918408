"""Hashes of strings. Trained embeddings are indexed by them, so every bit has to match."""

from __future__ import annotations

import functools
import struct
from collections.abc import Sequence

import numpy as np

from tailrace_tensors._kernels.strings.elements import each
from tailrace_tensors._runtime import Array, Namespace, host_kernel, native, require

MASK = 2**64 - 1
MULTIPLIER = 0xC6A4A7935BD1E995
_MANY = 24  # Strings, from which one call into C is quicker than one for each.


def fingerprints(strings: Array) -> Array:
    """FarmHash's Fingerprint64 of each string."""
    if strings.size >= _MANY and (kernels := native.cpu_kernels()):
        return kernels.fingerprints(strings)
    import farmhash

    return each(farmhash.fingerprint64, strings, np.uint64)


def keyed_hashes(strings: Array, key: Sequence[int]) -> Array:
    """SipHash-2-4 of each string."""
    import siphashc

    require(len(key) == 2, f"the key must be two integers, but has {len(key)}.")
    secret = struct.pack("<2Q", *(half & MASK for half in key))
    return each(functools.partial(siphashc.siphash, secret), strings, np.uint64)


def murmur(data: bytes) -> int:
    """MurmurHash64A, with TensorFlow's seed."""
    state = 0xDECAFCAFFE ^ len(data) * MULTIPLIER & MASK
    words, rest = divmod(len(data), 8)
    for word in struct.unpack_from(f"<{words}Q", data):
        word = word * MULTIPLIER & MASK
        state = (state ^ (word ^ word >> 47) * MULTIPLIER) * MULTIPLIER & MASK
    if rest:
        state = (state ^ int.from_bytes(data[-rest:], "little")) * MULTIPLIER & MASK
    state = (state ^ state >> 47) * MULTIPLIER & MASK
    return state ^ state >> 47


@host_kernel("StringToHashBucketFast")
def bucket_fast(xp: Namespace, strings: Array, *, num_buckets: int) -> Array:
    return fingerprints(strings) % num_buckets


@host_kernel("StringToHashBucketStrong")
def bucket_strong(xp: Namespace, strings: Array, *, num_buckets: int, key: Sequence[int]) -> Array:
    return keyed_hashes(strings, key) % num_buckets


@host_kernel("StringToHashBucket")
def bucket(xp: Namespace, strings: Array, *, num_buckets: int) -> Array:
    return each(murmur, strings, np.uint64) % num_buckets
