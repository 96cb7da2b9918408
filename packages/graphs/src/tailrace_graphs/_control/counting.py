"""How many steps a loop will take, if its condition compares counters with limits that stay put.

Knowing that before the loop, its gradient can reserve lists, which XLA turns into buffers.
"""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

from tailrace_formats import dtypes
from tailrace_graphs._building.functions import needed
from tailrace_graphs._building.operations import SymbolicTensor
from tailrace_graphs._control.flow import invariants, origin
from tailrace_graphs._control.nodes import Loop
from tailrace_graphs._control.residuals import Replay
from tailrace_tensors import Tensor
from tailrace_tensors.extend import ops

# A loop that may end early reserves for a constant bound only up to this many steps.
MAX_SPARE_STEPS = 1024
# The direction in which the left side has to move to end the loop, and whether it may be equal.
_COMPARISONS = {"Less": (1, 0), "LessEqual": (1, 1), "Greater": (-1, 0), "GreaterEqual": (-1, 1)}


class Count(NamedTuple):
    """The most steps that a loop takes, as an int32 scalar, or None if there is no fit bound."""

    bound: Tensor | None
    is_exact: bool


def _terms(x: SymbolicTensor) -> list[SymbolicTensor]:
    if (x := origin(x)).op.type == "LogicalAnd":
        return [term for side in x.op.inputs for term in _terms(side)]
    return [] if x.op.type == "Const" and x._static_value().all() else [x]


def stride_of(loop: Loop, at: int) -> int:
    """The constant that each step adds to a loop variable, or 0."""
    body = loop.body
    outside = {id(body.inputs[k]): x for k, x in invariants(loop).items()}
    update = origin(body.outputs[at]).op
    sides = list(map(origin, update.inputs))
    orders = {"Add": [sides, sides[::-1]], "AddV2": [sides, sides[::-1]], "Sub": [sides]}
    for variable, step in orders.get(update.type, ()):
        value = outside.get(id(step), step)._static_value()
        if variable is body.inputs[at] and value is not None and not value.ndim:
            return -int(value) if update.type == "Sub" else int(value)
    return 0


def _steps_allowed(loop: Loop, term: SymbolicTensor) -> Any:
    """For how many steps one term of the condition holds, or None if that cannot be told."""
    sides = list(map(origin, term.op.inputs))
    if term.op.type not in _COMPARISONS or term.shape.rank != 0 or not sides[0].dtype.is_integer:
        return None
    cond, (direction, extra) = loop.cond, _COMPARISONS[term.op.type]
    given = {id(cond.inputs[at]): x for at, x in invariants(loop).items()}
    positions = {id(x): at for at, x in enumerate(cond.inputs)}
    for (counter, limit), sign in ((sides, direction), (sides[::-1], -direction)):
        if (at := positions.get(id(counter))) is None or (
            stride := sign * stride_of(loop, at)
        ) <= 0:
            continue
        if not (replay := Replay(cond, [limit], given, given, {})).kept:
            ends = loop.inputs[at], *replay.values([])
            low, high = (ops.Cast(x, DstT=dtypes.int64) for x in ends[::sign])
            return ops.FloorDiv(high - low + (extra + stride - 1), stride)
    return None


def _follows_from_shapes(x: SymbolicTensor) -> bool:
    return any(op.type in ("Shape", "Size") for op in needed([x.op], control=False))


def count_steps(loop: Loop) -> Count:
    """Add to the current graph, which is the loop's, the nodes that count its steps."""
    allowed = [_steps_allowed(loop, term) for term in _terms(loop.cond.outputs[0])]
    bounds = [x for x in allowed if x is not None]
    if not bounds:
        return Count(None, False)
    is_exact = len(bounds) == len(allowed)
    if not is_exact and not any(
        _follows_from_shapes(x)
        if (value := x._static_value()) is None
        else value <= MAX_SPARE_STEPS
        for x in bounds
    ):
        return Count(None, False)
    least = ops.Maximum(functools.reduce(ops.Minimum, bounds), 0)
    return Count(ops.Cast(least, DstT=dtypes.int32), is_exact)
