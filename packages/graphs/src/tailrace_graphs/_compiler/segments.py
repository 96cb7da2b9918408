"""Segments: nodes that XLA can run as one program, and the choice of how each call runs them.

A segment falls back on the steps of its nodes while its code is being compiled, where those are
quicker, and to raise a failed check.
"""

from __future__ import annotations

import functools
import math
import time
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from tailrace_base import get_logger
from tailrace_base.errors import OpError
from tailrace_formats import dtypes
from tailrace_graphs._compiler import tracing
from tailrace_graphs._compiler.chains import takes_layout
from tailrace_graphs._compiler.ir import Apply, Block, Node, Value
from tailrace_graphs._compiler.settings import Setting, Step
from tailrace_graphs._compiler.slicing import rows_in_a_slice
from tailrace_tensors.extend import (
    Cell,
    Effect,
    NotCompilable,
    Records,
    Staged,
    Weights,
    accelerated,
    flatten,
    locked,
)

_log = get_logger("execution")  # One name in TF_CPP_VMODULE tells all that a plan does.
_EMBEDDED_SIZE = 64  # A larger constant is an argument: it compiles sooner, and runs as fast.
LEAST_SECONDS_TO_SLICE = 0.02  # Of a call, below which it is not worth working out shapes.


def title_of(segment: Block) -> str:
    """How reports name a segment."""
    count = sum(1 for _ in segment.walk())
    return (
        f"{count} op{'s' * (count > 1)}, up to {'/'.join(segment.nodes[-1].name.split('/')[-3:])}"
    )


def _right_factors(block: Block) -> set[int]:
    """The slots of the values that are used only as a filter, or on the right of a product."""
    factors, others = set[int](), set[int]()
    for node in block.walk():
        is_plain = takes_layout(node)
        for position, value in enumerate(node.inputs):
            (factors if is_plain and position == 1 else others).add(value.slot)
    return factors - others


def _kind(value: Any) -> Hashable:
    value = value.value if type(value) is Cell else value
    return value.shape if hasattr(value, "ndim") else flatten(value, [], [])


class Traceable:
    """A block as a function for JAX, of the values in its `_slots` and then its `_weights`."""

    def __init__(self, block: Block, setting: Setting) -> None:
        self._block, self._setting = block, setting
        made = {value for node in block.nodes for value in node.outputs}
        self._used = {v: None for node in block.nodes for v in node.uses() if v not in made}
        self._embedded, self._arguments, self._weights = [], [], []
        for value in self._used:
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
        self._slots = [value.slot for value in self._arguments]
        self._concrete = [i for i, value in enumerate(self._arguments) if value in setting.concrete]

    def _trace(self, values: Sequence[Any]) -> list[Any]:
        env: list[Any] = [None] * self._setting.slots
        for value in self._embedded:
            env[value.slot] = value.constant
        for slot, item in zip(self._slots + self._weights, values):
            env[slot] = item
        return tracing.trace(self._block, env)


class Segment(Traceable):
    """A step. `demote` finishes a call in which XLA has refused a node."""

    def __init__(
        self,
        block: Block,
        setting: Setting,
        steps_of: Callable[[Sequence[Node], Sequence[Value]], list[Step]],
        demote: Callable[[Node, Block, list[Any]], None],
    ) -> None:
        super().__init__(block, setting)
        self._demote = demote
        self._right_factors = _right_factors(block).intersection(self._weights)
        self._static = [self._slots[index] for index in self._concrete]
        writers = (n for n in block.walk() if isinstance(n, Apply) and n.effect is Effect.WRITES)
        targets = {
            value for node in writers for value in node.inputs if value.dtype is dtypes.resource
        }
        written = [i for i, value in enumerate(self._arguments) if value in targets]
        message = "%s: compiled a segment of %d ops in %.2f s"
        report = functools.partial(_log.vlog, 1, message, setting.name, len(block.nodes))
        self._staged = Staged(self._trace, "segment", self._concrete, written, report)
        self._run_compiled = setting.timed(self._staged.run, "xla", title_of(block))
        self._handles = [v.slot for v in self._arguments if v.dtype is dtypes.resource]
        self._steps = steps_of(block.nodes, block.results)
        self._bound: tuple[object, Weights | None] = (None, None)
        self._records = Records()

    def __call__(self, env: list[Any]) -> None:
        if not self._handles:
            return self._run(env)
        with locked([env[slot] for slot in self._handles]):
            return self._run(env)

    def _run(self, env: list[Any], may_slice: bool = True) -> None:
        version, weights = self._bound
        if weights is None or version is not env[-1]:
            factors = [env[slot] for slot in self._right_factors]
            weights = Weights([env[slot] for slot in self._weights], factors)
            self._bound = env[-1], weights
        arguments = [env[slot] for slot in self._slots]
        key = weights.key, *[x.shape if type(x) is np.ndarray else _kind(x) for x in arguments]
        if self._static:
            key += tuple([np.asarray(env[slot]).tobytes() for slot in self._static])
        record = self._records[key]
        if may_slice and LEAST_SECONDS_TO_SLICE <= min(record.on_numpy, record.on_xla) < math.inf:
            record.notes = record.notes or self._slicing(env)
            if self._run_in_slices(env, *record.notes):
                return
        is_forced, results, call = self._setting.mode == "always", None, None
        if not record.is_refused if is_forced else record.prefers_xla():
            call = self._staged.prepare(arguments, weights)
            call = None if not is_forced and self._staged.would_wait(call) else call
        start = time.perf_counter()
        try:
            results = self._run_compiled(call) if call else None
        except (NotCompilable, OpError) as refusal:
            culprit = getattr(refusal, "culprit", None)
            what = culprit.name if culprit else "a call"
            _log.vlog(1, "%s: %s stays on the host: %s", self._setting.name, what, refusal)
            if culprit:
                culprit.refusal = str(refusal)
                return self._demote(culprit, self._block, env)
            record.is_refused = True
        if results is None:
            for step in self._steps:
                step(env)
        else:
            for value, result in zip(self._block.results, results):
                env[value.slot] = result
        return record.ran(time.perf_counter() - start, call is not None)

    def _slicing(self, env: list[Any]) -> tuple[list[Value], int | None]:
        """The arguments that hold a batch, going by the largest, and the rows to run at once."""
        arrays = {v: x for v in self._arguments if type(x := env[v.slot]) is np.ndarray and x.ndim}
        count = len(max(arrays.values(), key=np.size, default=()))
        if count < 2 or self._static or accelerated():
            return [], None
        batched = [value for value, array in arrays.items() if len(array) == count]
        given = {value: env[value.slot] for value in self._used}
        return batched, rows_in_a_slice(self._block, given, batched)

    def _run_in_slices(self, env: list[Any], batched: list[Value], rows: int | None) -> bool:
        """Gives False, having changed nothing, if the batch has to run whole."""
        if not rows:
            return False
        parts = []
        for start in range(0, len(env[batched[0].slot]), rows):
            own = env.copy()
            for value in batched:
                own[value.slot] = env[value.slot][start : start + rows]
            try:
                self._run(own, may_slice=False)
            except OpError:  # Its message would count rows from the slice's first.
                return False
            parts.append([own[value.slot] for value in self._block.results])
        for value, pieces in zip(self._block.results, zip(*parts)):
            env[value.slot] = np.concatenate(pieces)
        return True
