"""Seeds: the global one, and how it joins an op's own to pick the op's sequence.

Calls of an op with equal seeds share one sequence, which `set_seed` restarts. In a graph each
node has a sequence of its own, and the nodes without a seed are numbered from 0.
"""

from __future__ import annotations

import random
from typing import Any

from tailrace_tensors import _dispatch
from tailrace_tensors._context import Context, context
from tailrace_tensors._runtime.state import restart_nodes

__all__ = ["set_seed"]

_LIMIT = 2**31 - 1
_DEFAULT_SEED = 87654321
_op_seeds = random.Random()


def set_seed(seed: Any) -> None:
    """Make all later random ops repeatable, with TensorFlow's numbers. None undoes that.

    Within a graph or a function, this is the seed of that alone.
    """
    seed = None if seed is None else int(seed)
    if context.graph is not None:
        context.graph.seed = seed
        return
    Context.global_seed = seed
    _op_seeds.seed(seed)
    _dispatch.restart_sequences()
    restart_nodes()


def seed_attributes(seed: Any) -> dict[str, int]:
    """`seed` and `seed2` for a random op. Without them, it seeds itself from the system."""
    shared, graph = context.seed, context.graph
    if seed is None and shared is None:
        return {}
    is_drawn = seed is None and graph is None
    if seed is None:
        seed = _op_seeds.randint(0, _LIMIT) if is_drawn else next(graph.op_seeds)
    first, second = (_DEFAULT_SEED if shared is None else shared) % _LIMIT, int(seed) % _LIMIT
    second = second if first or second else _LIMIT
    return {"seed": first, "seed2": _dispatch.SingleUseSeed(second) if is_drawn else second}
