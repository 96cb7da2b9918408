"""The gradient of a call or a branch, which is another such node.

The forward node gains an output for each residual. A branch that does not compute one gives a
`FakeParam` in its place, which only the other branch's gradient would look at.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from tailrace_gradients.extend import zeros_for
from tailrace_graphs._building.calls import backward, call_attrs, takes_gradient
from tailrace_graphs._building.functions import Function
from tailrace_graphs._building.operations import SymbolicTensor
from tailrace_graphs._control.branches import branch
from tailrace_graphs._control.flow import origin
from tailrace_graphs._control.nodes import branch_attrs, branches_of, within
from tailrace_graphs._control.residuals import Replay, replay_for
from tailrace_tensors.extend import Record, ops


def _positions(function: Function) -> dict[int, int]:
    return {id(origin(y)): at for at, y in enumerate(function.outputs)}


def _missing(function: Function, replay: Replay) -> list[SymbolicTensor]:
    there = _positions(function)
    return [x for x in replay.kept if id(x) not in there]


def _needs(op: Record, function: Function, replay: Replay) -> list[Any]:
    positions = _positions(function)
    return replay.values([op.outputs[positions[id(x)]] for x in replay.kept])


def _seeded(op: Record, gradients: Sequence[Any]) -> tuple[list[bool], list[Any]]:
    seeded = [g is not None and takes_gradient(y) for g, y in zip(gradients, op.outputs)]
    return seeded, [g for g, is_seeded in zip(gradients, seeded) if is_seeded]


def of_call(op: Record, gradients: Sequence[Any], wanted: Sequence[bool]) -> list[Any]:
    """The rule of PartitionedCall."""
    forward, (seeded, seeds) = op.attrs["f"], _seeded(op, gradients)
    gradient = backward(forward, seeded, wanted)
    replay = replay_for(op, forward, gradient)
    if missing := _missing(forward, replay):
        forward = forward.but(outputs=[*forward.outputs, *missing])
        op.node._extend(call_attrs(forward))
    return gradient.apply(seeds, _needs(op, forward, replay))


def _padded(function: Function, residuals: Sequence[SymbolicTensor], own: set[int]) -> Function:
    with within(function.graph):
        added = [
            x if at in own else ops.FakeParam(dtype=x._dtype, shape=x.shape)
            for at, x in enumerate(residuals)
        ]
    return function.but(outputs=[*function.outputs, *added])


def of_branches(op: Record, gradients: Sequence[Any], wanted: Sequence[bool]) -> list[Any]:
    """The rule of If and Case."""
    forwards, is_case = branches_of(op.attrs), "branches" in op.attrs
    (selector, *inputs), (seeded, seeds) = op.inputs, _seeded(op, gradients)
    backwards = [backward(function, seeded, wanted[1:]) for function in forwards]
    if not any(flowing := [any(parts) for parts in zip(*(b.parts for b in backwards))]):
        return [None] * len(wanted)
    replays = list(map(functools.partial(replay_for, op), forwards, backwards))
    missing = [(k, x) for k, pair in enumerate(zip(forwards, replays)) for x in _missing(*pair)]
    if missing:
        owners, residuals = zip(*missing)
        forwards = tuple(
            _padded(function, residuals, {at for at, owner in enumerate(owners) if owner == k})
            for k, function in enumerate(forwards)
        )
        op.node._extend(branch_attrs(forwards, is_case))

    def flow_back(k: int) -> list[Any]:
        found = backwards[k].apply(seeds, _needs(op, forwards[k], replays[k]))
        return [
            zeros_for(x) if g is None and flows else g
            for x, g, flows in zip(inputs, found, flowing)
        ]

    functions = [functools.partial(flow_back, k) for k in range(len(forwards))]
    return [None, *branch(selector, functions, is_case, "gradient")]
