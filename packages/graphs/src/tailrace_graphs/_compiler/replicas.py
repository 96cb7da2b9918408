"""A plan for all the replicas of a strategy, which go through its stages together.

A segment is one SPMD program on the replicas' mesh, with its collectives within. Host nodes run
for one replica after another. So does a segment in which their shapes differ, as in a short last
batch, or a check failed: it is then cut at its collectives, at which the replicas meet on the host.
Workers whose steps differ, as when only the chief prints, run them that way too.
"""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from tailrace_base import get_logger
from tailrace_formats import DType, dtypes
from tailrace_graphs._compiler.execution import Program
from tailrace_graphs._compiler.ir import COLLECTIVES, Apply, Block, Node, Value
from tailrace_graphs._compiler.partition import passes_host_values
from tailrace_graphs._compiler.plan import Plan
from tailrace_graphs._compiler.segments import Traceable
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

    @property
    def local_mesh(self) -> Mesh | None:
        """Those of this worker, if it has several."""

    def in_turns(self, job: Callable[[int], Any]) -> list[Any]:
        """`job(index)` for each local replica, which may meet the others."""

    def note(self, took_turns: bool) -> None:
        """Hear whether what could have been one program was."""


class _Team(NamedTuple):
    """Who runs a plan together. One that has no collective does not involve the other workers."""

    replicas: Replicas
    mesh: Mesh
    workers: extend.Workers | None


def _recipe(block: Block, pinned: Collection[Node] = ()) -> str:
    """A digest of what a block would compile to, without the names and seeds, which may differ."""
    digest, numbers = hashlib.sha256(), dict[Value, int]()

    def described(value: Value) -> Any:
        known = value.constant
        if type(known) is np.ndarray and not known.dtype.hasobject:
            digest.update(known.tobytes())
        return numbers.setdefault(value, len(numbers)), value.dtype, getattr(known, "shape", None)

    for node in block.walk():
        is_compiled = isinstance(node, Apply) and not _needs_host(node)
        attrs = node.op.attrs if isinstance(node, Apply) and is_compiled else {}
        values = [*node.uses(), *node.outputs, *(y for b in node.blocks for y in b.results)]
        settings = sorted((key, x) for key, x in attrs.items() if not key.startswith("seed"))
        digest.update(repr((node.kind, node in pinned, settings, *map(described, values))).encode())
    digest.update(repr(list(map(described, block.results))).encode())
    return digest.hexdigest()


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
        team: _Team,
        demote: Callable[[Node, Block, _Envs], None],
    ) -> None:
        super().__init__(block, setting)
        self._replicas, mesh, workers = team
        self._demote, self._alone = demote, Program(block, setting, is_outermost=True)
        message = "%s: compiled a program of %d ops for %d replicas in %.2f s"
        report = functools.partial(_log.vlog, 1, message, setting.name, len(block.nodes), mesh.size)
        recipe = _recipe(block) if workers else ""
        self._spmd = extend.Spmd(self._trace, recipe, self._concrete, mesh, workers, report)

    def __call__(self, envs: _Envs) -> None:
        slots, rows = self._slots + self._weights, None
        try:
            rows = self._spmd.run_on_all([[env[slot] for slot in slots] for env in envs])
        except NotCompilable as refusal:
            if refusal.culprit:
                _log.vlog(1, "%s stays on the host: %s", refusal.culprit.name, refusal)
                return self._demote(refusal.culprit, self._block, envs)
            _log.warning("The replicas take turns at a step, which is slow, since %s.", refusal)
        self._replicas.note(took_turns=rows is None)
        if rows is None:
            self._replicas.in_turns(lambda index: self._alone(envs[index]))
        for env, row in zip(envs, rows or ()):
            for value, result in zip(self._block.results, row):
                env[value.slot] = result
        return None


class _Lockstep(Program):
    """Its steps take `_Envs`. All workers must cut the block alike, so it has its own `pinned`."""

    _pinned: set[Node]

    def __init__(self, block: Block, setting: Setting, team: _Team, pinned: set[Node]) -> None:
        super().__init__(block, setting, is_outermost=True)
        self._team, self._pinned, self._recipe = team, pinned, ""

    def _arranged(self) -> list[Step]:
        if self._steps is None:
            self._recipe = _recipe(self._block, self._pinned) if self._team.workers else ""
            self._steps = self._arrange(self._block)
        return self._steps

    def is_shared(self) -> bool:
        """Whether all workers have these stages. A lone segment finds that out as it runs."""
        steps, workers = self._arranged(), self._team.workers
        return not workers or [*map(type, steps)] == [_Segment] or workers.agree(self._recipe)

    def __call__(self, envs: _Envs) -> list[Any]:
        for step in self._arranged():
            step(envs)
        return [env[slot] for env in envs for slot in self._results]

    def _on_host(self, stage: Block) -> list[Step]:
        steps = super()._on_host(stage)

        def run(env: list[Any]) -> None:
            for step in steps:
                step(env)

        def in_turns(envs: _Envs) -> None:
            self._team.replicas.in_turns(lambda index: run(envs[index]))

        return [in_turns]

    def _on_xla(self, stage: Block) -> Step:
        return _Segment(stage, self._setting, self._team, self._move_to_host)

    def _move_to_host(self, culprit: Node, segment: Block, envs: _Envs) -> None:
        self._pinned.add(culprit)
        _Lockstep(segment, self._setting, self._team, self._pinned)(envs)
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
        workers = replicas.workers if any(node.meets_replicas() for node in block.nodes) else None
        self._lockstep = None
        if setting.mode != "never" and (mesh := replicas.mesh if workers else replicas.local_mesh):
            pinned = set(filter(_needs_host, block.nodes))
            self._lockstep = _Lockstep(block, setting, _Team(replicas, mesh, workers), pinned)

    def __call__(self, arguments: Sequence[Any]) -> list[Any]:
        envs, given = [start.copy() for start in self._starts], iter(arguments)
        for env in envs:
            for slot, argument in zip(self._parameters, given):
                env[slot] = argument
        if self._lockstep:
            if self._lockstep.is_shared():
                return self._lockstep(envs)
            self._replicas.note(took_turns=True)
        return [y for row in self._replicas.in_turns(lambda i: self._alone(envs[i])) for y in row]
