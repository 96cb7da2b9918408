"""`tf.random.experimental`: stateless shuffles."""

from __future__ import annotations

from typing import Any

from tailrace_tensors import _ops as ops
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.random._stateless import keyed

__all__ = ["index_shuffle", "stateless_shuffle"]

_SEED_FILLER = 498247692  # The op takes three numbers for a seed, and this is the first.


def stateless_shuffle(
    value: Any, seed: Any, alg: Any = "auto_select", name: str | None = None
) -> Tensor:
    """The rows in an order that follows from `seed`."""
    return ops.StatelessShuffle(value, *keyed(seed, alg))


def index_shuffle(index: Any, seed: Any, max_index: Any) -> Tensor:
    """Where `index` goes in a permutation of 0 to `max_index`, which is never built."""
    seed = convert_to_tensor(seed)
    padded = ops.PadV2(seed, [[1, 0]] + [[0, 0]] * (seed.ndim - 1), _SEED_FILLER)
    return ops.RandomIndexShuffle(index, padded, max_index)
