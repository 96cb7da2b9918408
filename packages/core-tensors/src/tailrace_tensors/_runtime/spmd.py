"""Compiling a function of kernel values as one program for all the replicas of a mesh.

It is `staging` with a row of values for each local replica. The copies of a variable go to the mesh
as one array, which the program overwrites, and which stays there until one of them is read.
"""

from __future__ import annotations

import collections
import functools
import operator
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any

import numpy as np

from tailrace_base.errors import OpError
from tailrace_tensors._runtime.backend import Array, jax, matmul_precision
from tailrace_tensors._runtime.checks import NotCompilable, check, collecting_checks
from tailrace_tensors._runtime.meshes import Mesh, lowest
from tailrace_tensors._runtime.staging import (
    MAX_PROGRAMS,
    NO_WEIGHTS,
    Program,
    Staged,
    array_form,
    compiler_options,
    flatten,
    forms_of,
    may_lend,
    unflatten,
)
from tailrace_tensors._runtime.state import Cell, locked
from tailrace_tensors._runtime.workers import Workers

_Copies = tuple[Cell, ...]


def _on_mesh(copies: _Copies, mesh: Mesh) -> Array | None:
    """The array that holds all these cells' values, if none has been written since it did."""
    array: Any = copies[0].away and copies[0].away[0]
    is_whole = all(c.away and c.away[0] is array and c.away[1] == i for i, c in enumerate(copies))
    return array if is_whole and array.sharding == mesh.sharding else None


class _Call:
    """All local replicas' arguments, taken apart. `key` is None unless they have the same forms."""

    weights, lenders = NO_WEIGHTS, ()

    def __init__(self, rows: Sequence[Sequence[Any]], static: Collection[int], mesh: Mesh) -> None:
        self.mesh, self.key = mesh, None
        self.cells: list[list[Cell]] = [[] for _ in rows]
        self.kept: list[_Copies] = []
        arrays: list[list[Array]] = [[] for _ in rows]
        forms = {forms_of(row, static, *own) for row, *own in zip(rows, arrays, self.cells)}
        contents: list[Hashable] = []
        for copies in zip(*self.cells):
            first, is_own = copies[0], len(set(copies)) == len(copies)
            if (array := _on_mesh(copies, mesh)) is not None:
                held, is_kept = {array_form(array.shape[1:], array.dtype)}, True
            else:
                is_kept = is_own and all(may_lend(cell, cell.value) for cell in copies)
                held = {flatten(c.value, [] if is_kept else a, []) for c, a in zip(copies, arrays)}
            if len(held) > 1:
                return
            self.kept += [copies] * is_kept
            contents.append((first.dtype.name, first.shape, held.pop(), is_kept))
        if len(forms) == 1:
            self.key = forms.pop(), tuple(contents), NO_WEIGHTS.key, matmul_precision()
            self.columns = list(zip(*arrays))


class _Program(Program):
    def _compile(self, traced: Callable[..., Any], call: _Call, lent: list[Array]) -> None:
        mesh = call.mesh
        jitted = mesh.jit(traced, donate_argnums=1, compiler_options=compiler_options())
        arrays = [mesh.like(column[0].shape, column[0].dtype) for column in call.columns]
        lent = [mesh.like(first.shape or (), first.dtype.np) for first, *_ in call.kept]
        lowered = jitted.lower(arrays, lent, [])
        for index, _ in self.writes:
            if len({cells[index] for cells in call.cells}) < len(call.cells):
                raise NotCompilable(f"each writes {call.cells[0][index]!r}, made outside the scope")
        self.run = lowered.compile()


class Spmd(Staged):
    """A function from values to values that all replicas run at once, with JAX's collectives.

    With `workers`, all have to make the same calls in one order. Unless their functions have one
    `recipe`, none runs: the collectives of different programs would wait for each other for ever.
    """

    _new_program = _Program

    def __init__(
        self,
        function: Callable[..., Sequence[Any]],
        recipe: str,
        static: Collection[int],
        mesh: Mesh,
        workers: Workers | None,
        report: Callable[[float], object],
    ) -> None:
        super().__init__(functools.partial(_failing_together, function), "step", static, (), report)
        self._recipe, self._mesh, self._workers = recipe, mesh, workers
        self._refused = collections.deque[Hashable](maxlen=MAX_PROGRAMS)
        self._spread: dict[int, tuple[Sequence[Array], Array]] = {}

    def run_on_all(self, rows: Sequence[Sequence[Any]]) -> list[list[Any]] | None:
        """Each local replica's results.

        None, with nothing written, if the replicas' shapes differ or a check failed on any. The
        first call of a kind that XLA cannot run raises NotCompilable, and later ones give None too.
        """
        with locked({value for row in rows for value in row if type(value) is Cell}):
            call: Any = _Call(rows, self._static, self._mesh)
            is_alike = call.key is not None
            if self._workers:
                is_alike &= self._workers.agree(repr((self._recipe, call.key and call.key[:2])))
            if not is_alike or (program := self._program_if_any(call)) is None:
                return None
            job = functools.partial(self._execute, program, call)
            if (outputs := self._workers.guarded(job) if self._workers else job()) is None:
                return None
            results = []
            for index, cells in enumerate(call.cells):
                arrays = (parts[index] for parts in outputs)
                results.append([unflatten(form, arrays, cells) for form in program.results])
                for position, form in program.writes:
                    cells[position].write(unflatten(form, arrays, ()))
            return results

    def _program_if_any(self, call: Any) -> Program | None:
        if call.key in self._refused:
            return None
        try:
            return self._program(call)
        except OpError:  # The op may never be reached. If it is, it fails again on the host.
            return None
        except NotCompilable as refusal:
            self._refused.extend([] if refusal.culprit else [call.key])
            raise

    def _argument(self, position: int, column: Sequence[Array]) -> Array:
        """Constants, and variables that all replicas share, are sent only when they change."""
        last, array = self._spread.get(position, ((), None))
        if array is None or not all(map(operator.is_, last, column)):
            self._spread[position] = column, (array := self._mesh.spread(column))
        return array

    def _execute(self, program: Any, call: _Call) -> list[list[np.ndarray]] | None:
        mesh, done = self._mesh, list[Any]()
        with jax.enable_x64(True):
            arrays = [self._argument(*pair) for pair in enumerate(call.columns)]
            lent = [_on_mesh(copies, mesh) for copies in call.kept]
            for index, copies in enumerate(call.kept):
                if lent[index] is None:
                    lent[index] = mesh.spread([np.array(cell.value) for cell in copies])
            try:  # The result is stored before a KeyboardInterrupt can come, and lose variables.
                done += map(program.run, [arrays], [lent], [[]])
            finally:
                for copies, array in zip(call.kept, done[0][1] if done else ()):
                    for shard, cell in enumerate(copies):
                        cell.send_away(array, shard)
        outputs, kept, ok = done[0]
        jax.block_until_ready(kept[:1])
        if ok is not None and not mesh.parts(ok)[0]:
            return None
        return [mesh.parts(array) for array in outputs]


def _failing_together(function: Callable[..., Sequence[Any]], values: Sequence[Any]) -> Any:
    with collecting_checks() as flag:
        results = function(values)
    if flag.ok is not True:
        check(lowest(flag.ok), "")
    return results
