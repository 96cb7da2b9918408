"""Seeds: the global one, and how it joins an op's own to pick the op's sequence.

Calls of an op with equal seeds share one sequence, which `set_seed` restarts.
"""

from __future__ import annotations

import random
from typing import Any

from tailrace_tensors import _dispatch

__all__ = ["set_seed"]

_LIMIT = 2**31 - 1
_DEFAULT_SEED = 87654321
_global_seed: int | None = None
_op_seeds = random.Random()


def set_seed(seed: Any) -> None:
    """Make all later random ops repeatable, with TensorFlow's numbers. None undoes that."""
    global _global_seed
    _global_seed = None if seed is None else int(seed)
    _op_seeds.seed(_global_seed)
    _dispatch.restart_sequences()


def seed_attributes(seed: Any) -> dict[str, int]:
    """`seed` and `seed2` for a random op. Without them, it seeds itself from the system."""
    if seed is None and _global_seed is None:
        return {}
    first = (_DEFAULT_SEED if _global_seed is None else _global_seed) % _LIMIT
    second = (_op_seeds.randint(0, _LIMIT) if seed is None else int(seed)) % _LIMIT
    second = second if first or second else _LIMIT
    return {"seed": first, "seed2": _dispatch.SingleUseSeed(second) if seed is None else second}
