"""Running blocks: op by op on NumPy, and in XLA segments where that pays.

Everything that runs is a step, a function of the environment. A segment is a step that holds the
steps of its own nodes, and falls back on them for a new shape, or to raise a failed check.
"""

from __future__ import annotations

import collections
import functools
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tailrace_base import get_logger
from tailrace_base.errors import InvalidArgumentError, OpError
from tailrace_formats import dtypes
from tailrace_graphs._compiler import tracing
from tailrace_graphs._compiler.ir import (
    Apply,
    Block,
    Branch,
    Loop,
    Merge,
    Node,
    Value,
    holds,
    truth,
)
from tailrace_graphs._compiler.partition import partition
from tailrace_tensors.extend import (
    Call,
    Cell,
    Effect,
    NotCompilable,
    Records,
    Staged,
    Weights,
    is_wide_weight,
    locked,
)

Step = Callable[[list[Any]], None]
_log = get_logger(__name__)
_EMBEDDED_SIZE = 64  # A larger constant is an argument: it compiles sooner, and runs as fast.


class Setting(NamedTuple):
    """What the blocks of one plan share. The environment's last slot marks the weights' version."""

    name: str
    mode: str
    slots: int
    concrete: set[Value]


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


def steps_of(nodes: Sequence[Node], kept: Sequence[Value], setting: Setting) -> list[Step]:
    """A step for each node. Values that are not `kept` are let go after their last use."""
    spent = _last_uses(nodes, kept)
    return [_step(node, spent[node], setting) for node in nodes]


def _step(node: Node, spent: list[int], setting: Setting) -> Step:
    inputs, outputs = [v.slot for v in node.inputs], [v.slot for v in node.outputs]
    guard, absent = node.guard, [None] * len(outputs)
    kernel = node.op.run if isinstance(node, Apply) else None
    control = None if kernel else _control_flow(node, setting)

    def step(env: list[Any]) -> None:
        if guard and not holds(guard, env):
            results = absent
        elif control:
            results = control(env)
        elif kernel:
            try:
                results = kernel([env[slot] for slot in inputs])
            except OpError as error:
                raise type(error)(f"{error.message} [node {node.name}]") from None
        for slot, result in zip(outputs, results):
            env[slot] = result
        for slot in spent:
            env[slot] = None

    return step


def _control_flow(node: Node, setting: Setting) -> Callable[[list[Any]], list[Any]]:
    if isinstance(node, Merge):
        return functools.partial(tracing.merge, node)
    programs = [Program(block, setting) for block in node.blocks]
    if isinstance(node, Branch):
        return lambda env: programs[tracing.chosen_block(node, env[node.inputs[0].slot])](env)
    assert isinstance(node, Loop)
    condition, body = programs
    parameters = [value.slot for value in node.parameters]

    def loop(env: list[Any]) -> list[Any]:
        state = [env[value.slot] for value in node.inputs]
        while True:
            for slot, value in zip(parameters, state):
                env[slot] = value
            [answer] = condition(env)
            if answer is None or any(value is None for value in state):
                raise InvalidArgumentError(
                    f"A loop uses a tensor from a side not taken. [node {node.name}]"
                )
            if not truth(answer):
                return state
            state = body(env)

    return loop


class Program:
    """A block that the host runs: its host nodes and segments, in order."""

    def __init__(self, block: Block, setting: Setting, is_outermost: bool = False) -> None:
        self._block, self._setting, self._is_outermost = block, setting, is_outermost
        self._results = [value.slot for value in block.results]
        self._steps: list[Step] | None = None

    def __call__(self, env: list[Any]) -> list[Any]:
        steps = self._steps
        if steps is None:
            steps = self._steps = self._arrange(self._block)
        for step in steps:
            step(env)
        return [env[slot] for slot in self._results]

    def _arrange(self, block: Block) -> list[Step]:
        if self._setting.mode == "never":
            return steps_of(block.nodes, block.results, self._setting)
        stages = partition(block, self._setting.concrete, self._is_outermost)
        if _log.is_on(1):
            host = collections.Counter(n.kind for s in stages if s.on_host for n in s.nodes)
            _log.vlog(
                1,
                "%s: %d XLA segment(s) of %d ops; on the host: %s",
                self._setting.name,
                sum(not stage.on_host for stage in stages),
                len(block.nodes) - host.total(),
                ", ".join(f"{count} {kind}" for kind, count in host.most_common()) or "nothing",
            )
        needed, steps = set(block.results), collections.deque[Step]()
        for nodes, on_host in reversed(stages):
            kept = [value for node in nodes for value in node.outputs if value in needed]
            if on_host:
                steps.extendleft(reversed(steps_of(nodes, kept, self._setting)))
            else:
                steps.appendleft(_Segment(nodes, kept, self._setting, self._move_to_host))
            needed.update(value for node in nodes for value in node.uses())
        return list(steps)

    def _move_to_host(self, culprit: Node, segment: Block, env: list[Any]) -> None:
        """Finish a segment that XLA refused without the node to blame, and cut the block anew."""
        culprit.on_host = True
        Program(segment, self._setting)(env)
        self._steps = None


def _right_factors(nodes: Sequence[Node]) -> set[int]:
    """The slots of the values that these nodes use only on the right of a plain matrix product."""
    factors, others = set[int](), set[int]()
    for node in nodes:
        is_plain = (
            isinstance(node, Apply)
            and node.kind.startswith(("MatMul", "BatchMatMul"))
            and not node.op.attrs.get("transpose_b", node.op.attrs.get("adj_y"))
        )
        for position, value in enumerate(node.uses()):
            (factors if is_plain and position == 1 else others).add(value.slot)
    return factors - others


class _Segment:
    """Nodes that XLA can run as one program."""

    def __init__(
        self,
        nodes: list[Node],
        outputs: list[Value],
        setting: Setting,
        demote: Callable[[Node, Block, list[Any]], None],
    ) -> None:
        self._block, self._setting, self._demote = Block(nodes, outputs), setting, demote
        made = {value for node in nodes for value in node.outputs}
        used = {value: None for node in nodes for value in node.uses() if value not in made}
        self._embedded, self._arguments, self._weights = [], [], []
        for value in used:
            constant = value.constant
            if type(constant) is np.ndarray and (
                constant.size <= _EMBEDDED_SIZE or value in setting.concrete
            ):
                self._embedded.append(value)
            elif (
                value.invariant and value not in setting.concrete and not isinstance(constant, Cell)
            ):
                self._weights.append(value.slot)
            else:
                self._arguments.append(value)
        self._right_factors = _right_factors(nodes).intersection(self._weights)
        self._slots = [value.slot for value in self._arguments]
        static = [i for i, value in enumerate(self._arguments) if value in setting.concrete]
        writers = (
            n for n in self._block.walk() if isinstance(n, Apply) and n.effect is Effect.WRITES
        )
        targets = {
            value for node in writers for value in node.inputs if value.dtype is dtypes.resource
        }
        written = [i for i, value in enumerate(self._arguments) if value in targets]
        self._staged = Staged(self._trace, "segment", static, written)
        self._handles = [v.slot for v in self._arguments if v.dtype is dtypes.resource]
        self._steps = steps_of(nodes, outputs, setting._replace(mode="never"))
        self._bound: tuple[object, Weights | None] = (None, None)
        self._records = Records()

    def _trace(self, values: Sequence[Any]) -> list[Any]:
        env: list[Any] = [None] * self._setting.slots
        for value in self._embedded:
            env[value.slot] = value.constant
        for slot, item in zip(self._slots + self._weights, values):
            env[slot] = item
        tracing.trace(self._block.nodes, env)
        return [env[value.slot] for value in self._block.results]

    def __call__(self, env: list[Any]) -> None:
        if not self._handles:
            return self._run(env)
        with locked([env[slot] for slot in self._handles]):
            return self._run(env)

    def _run(self, env: list[Any]) -> None:
        version, weights = self._bound
        if weights is None or version is not env[-1]:
            factors = filter(is_wide_weight, [env[slot] for slot in self._right_factors])
            weights = Weights([env[slot] for slot in self._weights], list(factors))
            self._bound = env[-1], weights
        call = self._staged.prepare([env[slot] for slot in self._slots], weights)
        record, start = self._records[call.key], time.perf_counter()
        wants_xla = (
            not record.is_refused if self._setting.mode == "always" else record.prefers_xla()
        )
        try:
            results = self._run_compiled(call) if wants_xla else None
        except (NotCompilable, OpError) as refusal:
            culprit = getattr(refusal, "culprit", None)
            what = culprit.name if culprit else "a call"
            _log.vlog(1, "%s: %s stays on the host: %s", self._setting.name, what, refusal)
            if culprit:
                return self._demote(culprit, self._block, env)
            results, record.is_refused = None, True
        if results is None:
            for step in self._steps:
                step(env)
        for value, result in zip(self._block.results, results or ()):
            env[value.slot] = result
        return record.ran(time.perf_counter() - start, wants_xla)

    def _run_compiled(self, call: Call) -> list[Any] | None:
        if not _log.is_on(1) or self._staged.is_compiled(call):
            return self._staged.run(call)
        start, results = time.perf_counter(), self._staged.run(call)
        seconds, size = time.perf_counter() - start, len(self._block.nodes)
        _log.vlog(
            1, "%s: compiled a segment of %d ops in %.2f s", self._setting.name, size, seconds
        )
        return results
