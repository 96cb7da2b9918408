"""Running nodes one by one on the host. A step is a function of the environment."""

from __future__ import annotations

import collections
import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tailrace_base.errors import OpError
from tailrace_formats import dtypes
from tailrace_graphs._compiler.chains import Chain, nodes_of, with_chains
from tailrace_graphs._compiler.ir import Apply, Node, Value, holds
from tailrace_graphs._compiler.settings import Setting, Step
from tailrace_tensors.extend import LEAST_LAYER_ON_NUMPY

Control = Callable[[Node, Setting], Callable[[list[Any]], list[Any]]]
_REMEMBERED = 16  # Results of one node of shape arithmetic, and numbers in each.
_ON_SIZES = frozenset(
    {"StridedSlice", "Slice", "GatherV2", "Pack", "ConcatV2", "Prod", "Cast", "Fill"}
)
_SIZE_TYPES = (dtypes.int32, dtypes.int64)


def _last_uses(nodes: Sequence[Node], kept: Sequence[Value]) -> dict[Node, list[int]]:
    """For each node, the slots of these nodes' outputs that are not needed after it."""
    last: dict[Value, Node] = {}
    for node in nodes:
        last |= {value: node for value in node.uses() if value in last}
        last |= dict.fromkeys(node.outputs, node)
    for value in kept:
        last.pop(value, None)
    spent = collections.defaultdict(list)
    for value, node in last.items():
        spent[node].append(value.slot)
    return spent


def steps_of(
    nodes: Sequence[Node], kept: Sequence[Value], setting: Setting, control: Control
) -> list[Step]:
    """Steps that run these nodes. Values that are not `kept` are let go after their last use."""
    items, steps = with_chains(nodes, kept), []
    spent = _last_uses([node for item in items for node in nodes_of(item)], kept)
    for item in items:
        parts = [_step(node, spent[node], setting, control) for node in nodes_of(item)]
        step = parts[0]
        if isinstance(item, Chain):
            step = _chain_step(item, parts, [spent[node] for node in item.nodes])
        steps.append(setting.timed(step, "host", " + ".join(n.kind for n in nodes_of(item))))
    return steps


def _chain_step(chain: Chain, parts: list[Step], spent: list[list[int]]) -> Step:
    (x, y), runs = [value.slot for value in chain.nodes[0].inputs], itertools.count()
    least = 0 if "Conv" in chain.nodes[0].kind else LEAST_LAYER_ON_NUMPY

    def step(env: list[Any]) -> None:
        rest, weights = parts, env[y]
        work = weights.ndim and env[x].size * weights.shape[-1]
        if work >= least and (done := chain.run(np, env, next(runs) > 0)):
            rest = parts[done:]
            for slot in itertools.chain(*spent[:done]):
                env[slot] = None
        for part in rest:
            part(env)

    return step


def _step(node: Node, spent: list[int], setting: Setting, control_flow: Control) -> Step:
    inputs, outputs = [v.slot for v in node.inputs], [v.slot for v in node.outputs]
    guard, absent = node.guard, [None] * len(outputs)
    op = node.op if isinstance(node, Apply) else None
    control = None if op else control_flow(node, setting)

    def step(env: list[Any]) -> None:
        if guard and not holds(guard, env):
            results = absent
        elif control:
            results = control(env)
        elif op:
            try:
                results = op.run([env[slot] for slot in inputs])
            except OpError as error:
                raise type(error)(f"{error.message} [node {node.name}]") from None
        for slot, result in zip(outputs, results):
            env[slot] = result
        for slot in spent:
            env[slot] = None

    if guard or not (op and op.direct and inputs):
        return step
    (function, dtype), [output], ndarray = op.direct, outputs, np.ndarray
    fetch = operator.itemgetter(*inputs if inputs[1:] else [slice(inputs[0], inputs[0] + 1)])

    def quick_step(env: list[Any]) -> None:
        try:
            y = function(np, *fetch(env))
            env[output] = y if type(y) is ndarray and y.dtype is dtype else np.asarray(y, dtype)
        except Exception:
            pass
        else:
            for slot in spent:
                env[slot] = None
            return
        step(env)

    varying = [value for value in node.inputs if value.constant is None]
    if node.kind in _ON_SIZES and all(value.dtype in _SIZE_TYPES for value in varying):
        return _remembering(quick_step, [value.slot for value in varying], output, spent)
    return quick_step


def _remembering(step: Step, inputs: list[int], output: int, spent: list[int]) -> Step:
    """A step of shape arithmetic, which looks up the result for the few numbers that it has met."""
    memory: dict[tuple[Any, ...], np.ndarray] = {}

    def remembering(env: list[Any]) -> None:
        key: tuple[Any, ...] = ()
        for slot in inputs:
            if (x := env[slot]).size > _REMEMBERED:
                return step(env)
            key += x.shape, x.tobytes()
        if (known := memory.get(key)) is not None:
            env[output] = known
            for slot in spent:
                env[slot] = None
            return
        step(env)
        if len(memory) >= _REMEMBERED:
            memory.clear()
        if env[output] is not None and env[output].size <= _REMEMBERED:
            memory[key] = env[output].copy()  # It may be a view of what a caller has fed.

    return remembering
