"""Running blocks: their host nodes and segments in turn, and the branches and loops among them."""

from __future__ import annotations

import collections
import functools
from collections.abc import Callable, Sequence
from typing import Any

from tailrace_base import get_logger
from tailrace_base.errors import InvalidArgumentError
from tailrace_graphs._compiler import tracing
from tailrace_graphs._compiler.ir import Block, Branch, Loop, Merge, Node, Value, truth
from tailrace_graphs._compiler.partition import partition
from tailrace_graphs._compiler.segments import Segment
from tailrace_graphs._compiler.settings import Setting, Step
from tailrace_graphs._compiler.steps import steps_of

_log = get_logger(__name__)


def host_steps(nodes: Sequence[Node], kept: Sequence[Value], setting: Setting) -> list[Step]:
    """Steps that run these nodes one by one. What is not `kept` is let go after its last use."""
    return steps_of(nodes, kept, setting, _control_flow)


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

    _pinned: set[Node] | None = None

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
            return self._on_host(block)
        stages = partition(block, self._setting.concrete, self._is_outermost, self._pinned)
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
            stage = Block(nodes, [y for node in nodes for y in node.outputs if y in needed])
            steps.extendleft(reversed(self._on_host(stage) if on_host else [self._on_xla(stage)]))
            needed.update(value for node in nodes for value in node.uses())
        return list(steps)

    def _on_host(self, stage: Block) -> list[Step]:
        return host_steps(stage.nodes, stage.results, self._setting)

    def _on_xla(self, stage: Block) -> Step:
        uncompiled = functools.partial(host_steps, setting=self._setting._replace(mode="never"))
        return Segment(stage, self._setting, uncompiled, self._move_to_host)

    def _move_to_host(self, culprit: Node, segment: Block, env: list[Any]) -> None:
        """Finish a segment that XLA refused without the node to blame, and cut the block anew."""
        culprit.on_host = True
        Program(segment, self._setting)(env)
        self._steps = None
