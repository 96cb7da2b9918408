"""A plan for all the replicas of a strategy, which go through its stages together.

A segment is one SPMD program on the replicas' mesh, with its collectives within. Host nodes run
for one replica after another. So does a segment in which their shapes differ, as in a short last
batch, or a check failed: it is then cut at its collectives, at which the replicas meet on the host.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from tailrace_base import get_logger
from tailrace_formats import DType, dtypes
from tailrace_graphs._compiler.execution import Program
from tailrace_graphs._compiler.ir import COLLECTIVES, Apply, Block, Node
from tailrace_graphs._compiler.partition import passes_host_values
from tailrace_graphs._compiler.plan import Plan
from tailrace_graphs._compiler.segments import Traceable, title_of
from tailrace_graphs._compiler.settings import Setting, Step
from tailrace_graphs._compiler.source import Library
from tailrace_tensors import extend
from tailrace_tensors.extend import Cell, Mesh, NotCompilable, Resources

_log = get_logger("execution")
_Envs = list[list[Any]]  # An environment for each local replica.


class Replicas(Protocol):
    """What a plan needs of a strategy. Without a mesh, the replicas always take turns."""

    ids: range
    workers: extend.Workers | None

    @property
    def mesh(self) -> Mesh | None:
        """A device for each replica."""

    def in_turns(self, job: Callable[[int], Any]) -> list[Any]:
        """`job(index)` for each local replica, which may meet the others."""


def _needs_host(node: Node) -> bool:
    """Whether a node stays there even though collectives need not."""
    if node.kind in COLLECTIVES:
        return any(value.dtype is dtypes.string for value in node.inputs)
    if isinstance(node, Apply):
        return node.on_host
    return passes_host_values(node) or any(_needs_host(n) for b in node.blocks for n in b.nodes)


class _Segment(Traceable):
    def __init__(
        self,
        block: Block,
        setting: Setting,
        replicas: Replicas,
        demote: Callable[[Node, Block, _Envs], None],
    ) -> None:
        super().__init__(block, setting)
        assert replicas.mesh is not None
        self._replicas, self._demote = replicas, demote
        self._alone = Program(block, setting, is_outermost=True)
        message = "%s: compiled a program of %d ops for %d replicas in %.2f s"
        report = functools.partial(
            _log.vlog, 1, message, setting.name, len(block.nodes), replicas.mesh.size
        )
        title = f"the segment of {title_of(block)}"
        self._spmd = extend.Spmd(
            self._trace, title, self._concrete, replicas.mesh, replicas.workers, report
        )

    def __call__(self, envs: _Envs) -> None:
        slots, rows = self._slots + self._weights, None
        try:
            rows = self._spmd.run_on_all([[env[slot] for slot in slots] for env in envs])
        except NotCompilable as refusal:
            if refusal.culprit:
                _log.vlog(1, "%s stays on the host: %s", refusal.culprit.name, refusal)
                return self._demote(refusal.culprit, self._block, envs)
            _log.warning("The replicas take turns at a step, which is slow, since %s.", refusal)
        if rows is None:
            _log.vlog(2, "%s: the replicas take turns", self._setting.name)
            self._replicas.in_turns(lambda index: self._alone(envs[index]))
        for env, row in zip(envs, rows or ()):
            for value, result in zip(self._block.results, row):
                env[value.slot] = result
        return None


class _Lockstep(Program):
    """Its steps take `_Envs`. All workers must cut the block alike, so it has its own `pinned`."""

    _pinned: set[Node]

    def __init__(self, block: Block, setting: Setting, replicas: Replicas, pinned: set[Node]):
        super().__init__(block, setting, is_outermost=True)
        self._replicas, self._pinned = replicas, pinned

    def __call__(self, envs: _Envs) -> list[Any]:
        steps = self._steps = self._steps or self._arrange(self._block)
        for step in steps:
            step(envs)
        return [env[slot] for env in envs for slot in self._results]

    def _on_host(self, stage: Block) -> list[Step]:
        steps = super()._on_host(stage)

        def run(env: list[Any]) -> None:
            for step in steps:
                step(env)

        def in_turns(envs: _Envs) -> None:
            self._replicas.in_turns(lambda index: run(envs[index]))

        return [in_turns]

    def _on_xla(self, stage: Block) -> Step:
        return _Segment(stage, self._setting, self._replicas, self._move_to_host)

    def _move_to_host(self, culprit: Node, segment: Block, envs: _Envs) -> None:
        self._pinned.add(culprit)
        _Lockstep(segment, self._setting, self._replicas, self._pinned)(envs)
        self._steps = None


def _draws(node: Node) -> bool:
    state = node.inputs[-1].constant if isinstance(node, Apply) and node.op.kernel.state else None
    return type(state) is Cell and state.dtype is dtypes.int64


def _stream_of(node: Any, replica: int) -> Cell:
    """A random op's state, with a key that no other replica has."""
    state = node.op.new_state()
    state.write(state.value + np.array([0, 0, replica << 32], np.int64))
    return state


class ReplicatedPlan:
    """Call it with the arguments of one local replica after another. It gives results likewise."""

    def __init__(
        self,
        function: str,
        library: Library,
        resources: Resources,
        types: Sequence[DType],
        replicas: Replicas,
    ) -> None:
        plan = Plan.of_function(function, function, library, resources, types, (), hoists=False)
        block, setting, self._parameters, start = plan.parts()
        self._starts = [start.copy() for _ in replicas.ids]
        for node in filter(_draws, block.walk()):
            for env, replica in zip(self._starts, replicas.ids):
                create = functools.partial(_stream_of, node, replica)
                env[node.inputs[-1].slot] = resources.state(f"{node.name}@{replica}", create)
        self._replicas, self._alone = replicas, Program(block, setting, is_outermost=True)
        self._lockstep = None
        if setting.mode != "never" and replicas.mesh:
            self._lockstep = _Lockstep(
                block, setting, replicas, set(filter(_needs_host, block.nodes))
            )

    def __call__(self, arguments: Sequence[Any]) -> list[Any]:
        envs, given = [start.copy() for start in self._starts], iter(arguments)
        for env in envs:
            for slot, argument in zip(self._parameters, given):
                env[slot] = argument
        if self._lockstep:
            return self._lockstep(envs)
        return [y for row in self._replicas.in_turns(lambda i: self._alone(envs[i])) for y in row]
