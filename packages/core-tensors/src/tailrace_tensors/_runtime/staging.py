"""Compiling a function of kernel values with XLA: one eager op, or a segment of a graph.

Cells and composites are taken apart into arrays on the way in and put together on the way out.
Traced code sees stand-in cells; what it writes to them comes back as extra outputs, and reaches the
real cells only if every check passed.

A variable that the code is known to write is updated in place: its array is donated to XLA, or a
copy is if anything else holds it. Such a variable comes back unchanged if a check fails.
"""

from __future__ import annotations

import collections
import functools
import math
import os
import threading
import time
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from tailrace_formats import dtypes
from tailrace_tensors._runtime import background, code_cache, native
from tailrace_tensors._runtime.backend import (
    Array,
    accelerated,
    is_jax_0_10,
    is_jax_array,
    jax,
    jnp,
    matmul_precision,
)
from tailrace_tensors._runtime.checks import NotCompilable, collecting_checks
from tailrace_tensors._runtime.state import Cell, Composite, locked

# Without this, a loop that reads an item of a list and then sets it, as the gradient of every
# TensorArray write does, copies the whole list at each step.
# The analysis relies on an order that XLA forgets when it makes a small loop one kernel: an inner
# loop would then read an outer counter that has been increased already.
_OPTIONS = {
    "xla_cpu_copy_insertion_use_region_analysis": True,
    "xla_disable_hlo_passes": "small-while-loop-hoisting",
}
# JAX 0.10 gives a CPU's convolutions to a library that uses one core for up to 64 filters. Naming
# only the other kinds of work leaves them to Eigen, which uses all.
_OPTIONS_0_10 = _OPTIONS | {
    "xla_cpu_experimental_ynn_fusion_type": (
        "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT,LIBRARY_FUSION_TYPE_REDUCE"
    )
}
MAX_PROGRAMS = 64  # Compiled programs kept for one function; the least recently used goes first.
_POLLING, _MAX_MISSES = 300e-6, 16  # Seconds, and calls.
_ARRAY, _STATIC, _CELL, _COMPOSITE, _NONE = range(5)
_OPAQUE = object()


def _is_array(value: Any) -> bool:
    return not value.dtype.hasobject if type(value) is np.ndarray else is_jax_array(value)


def flatten(value: Any, arrays: list[Array], cells: list[Cell]) -> Hashable:
    """Add a value's arrays and cells to the lists, and return the form that `unflatten` needs.

    Strings and host resources stay behind: compiled code may be handed one, but cannot use it.
    """
    if _is_array(value):
        arrays.append(value)
        return _ARRAY, value.shape, value.dtype
    if type(value) is Cell:
        if value not in cells:
            cells.append(value)
        return _CELL, cells.index(value)
    if isinstance(value, Composite):
        fixed, values = value.parts()
        return _COMPOSITE, type(value), fixed, *[flatten(v, arrays, cells) for v in values]
    if value is _OPAQUE:
        raise NotCompilable("a string or a host resource would pass through compiled code")
    return (_NONE, value is None)


def unflatten(form: Any, arrays: Iterator[Array], cells: Sequence[Cell]) -> Any:
    """The inverse of `flatten`."""
    kind = form[0]
    if kind == _ARRAY:
        return next(arrays)
    if kind == _STATIC:
        return np.frombuffer(form[3], form[2]).reshape(form[1])
    if kind == _CELL:
        return cells[form[1]]
    if kind == _COMPOSITE:
        return form[1].from_parts(form[2], [unflatten(f, arrays, cells) for f in form[3:]])
    return None if form[1] else _OPAQUE


class Weights:
    """Arguments that stay the same from call to call, and so move to the device only once.

    The factors in `by_columns` are passed in their second layout, which traced code does not see.
    """

    def __init__(self, values: Sequence[Any] = (), by_columns: Sequence[Array] = ()) -> None:
        self._arrays: list[Array] = []
        self.forms = tuple(flatten(value, self._arrays, []) for value in values)
        turned = {id(y) for y in by_columns if type(y) is np.ndarray and native.layout_shape(y)}
        self.is_turned = tuple(id(array) in turned for array in self._arrays)
        self.shapes = [array.shape for array in self._arrays]
        # Hashing hundreds of forms at each call would outlast a small model's run.
        self.key = hash((self.forms, self.is_turned))

    @functools.cached_property
    def on_device(self) -> list[Array]:
        """The arrays. On a CPU those that are aligned share NumPy's memory."""
        pairs = zip(self._arrays, self.is_turned)
        return jax.device_put(
            [native.laid_out(a) if turn else a for a, turn in pairs], may_alias=True
        )


NO_WEIGHTS = Weights()


def forms_of(
    values: Sequence[Any], static: Collection[int], arrays: list[Array], cells: list[Cell]
) -> tuple[Hashable, ...]:
    """`flatten` for each argument. The form of one that is `static` holds its value."""
    return tuple(
        [
            (_STATIC, value.shape, value.dtype, np.asarray(value).tobytes())
            if index in static and value is not None
            else flatten(value, arrays, cells)
            for index, value in enumerate(values)
        ]
    )


def array_form(shape: tuple[int, ...], dtype: Any) -> Hashable:
    """What `flatten` gives for such an array."""
    return _ARRAY, shape, dtype


def may_lend(cell: Cell, value: Any) -> bool:
    """Whether every write is sure to keep the value's form, so that it can be made in place."""
    return _is_array(value) and value.shape == cell.shape


def compiler_options() -> dict[str, Any]:
    """What XLA is told for each program."""
    return _OPTIONS_0_10 if is_jax_0_10() else _OPTIONS


class Call:
    """One set of arguments, taken apart. Calls with equal keys run the same compiled program."""

    __slots__ = ("arrays", "cells", "key", "lenders", "weights")

    def __init__(
        self,
        values: Sequence[Any],
        static: Collection[int],
        written: Collection[int],
        weights: Weights,
    ) -> None:
        arrays: list[Array] = []
        cells: list[Cell] = []
        forms = forms_of(values, static, arrays, cells)
        targets, contents = {id(values[index]) for index in written}, []
        self.lenders: list[Cell] = []
        for cell in cells:
            value = cell.resident()
            lends = id(cell) in targets and may_lend(cell, value)
            self.lenders += [cell] * lends
            form = flatten(value, [] if lends else arrays, [])
            contents.append((cell.dtype.name, cell.shape, form, lends))
        self.key = (forms, tuple(contents), weights.key, matmul_precision())
        self.arrays, self.cells, self.weights = arrays, cells, weights


class Program:
    """The function, compiled for one key."""

    def __init__(
        self, function: Callable[..., Sequence[Any]], name: str, call: Call, lent: list[Array]
    ) -> None:
        (forms, contents, _, precision), weight_forms = call.key, call.weights.forms
        layouts = list(zip(call.weights.is_turned, call.weights.shapes))

        @native.tracing(is_own=True)
        def traced(arrays: list[Array], lent: list[Array], weights: list[Array]) -> Any:
            cells = [Cell("", dtypes.as_dtype(dtype), shape) for dtype, shape, *_ in contents]
            lenders = [cell for cell, (*_, lends) in zip(cells, contents) if lends]
            weights = [
                native.restored(w, s) if turn else w for w, (turn, s) in zip(weights, layouts)
            ]
            inputs = iter(arrays + weights)
            values = [unflatten(form, inputs, cells) for form in forms]
            loans = iter(lent)
            for cell, (_, _, form, lends) in zip(cells, contents):
                cell.value = unflatten(form, loans if lends else inputs, ())
                cell.edits = [] if lends else None
            values += [unflatten(form, inputs, ()) for form in weight_forms]
            with collecting_checks() as flag, jax.default_matmul_precision(precision):
                results = function(values)
            outputs: list[Array] = []
            self.results = [flatten(result, outputs, cells) for result in results]
            if len(cells) > len(contents) or (_NONE, False) in self.results:
                raise NotCompilable("a result is not made of arrays")
            self.writes = [
                (index, flatten(cell.value, outputs, []))
                for index, cell in enumerate(cells)
                if cell.version and cell not in lenders
            ]
            kept = [_kept(flag.ok, cell, old) for cell, old in zip(lenders, lent)]
            return outputs, kept, None if flag.ok is True else flag.ok

        traced.__name__, self._misses = name, 0.0
        self._compile(traced, call, lent)

    def _compile(self, traced: Callable[..., Any], call: Any, lent: list[Array]) -> None:
        options = compiler_options()
        jitted = jax.jit(traced, donate_argnums=1, compiler_options=options)
        lowered = jitted.lower(call.arrays, lent, call.weights.on_device)
        compiled = lowered.compile() if lent else code_cache.compiled(lowered, options)
        self._run = jitted if lent else compiled  # Only `jitted` is called with no Python frame.

    def __call__(self, call: Call) -> tuple[list[Array], Array]:
        """The flat outputs, and the flag of the checks."""
        if not call.lenders:
            outputs, _, ok = self._run(call.arrays, [], call.weights.on_device)
            return outputs, ok
        loans: list[tuple[Array, bool]] = []
        done: list[Any] = []
        try:
            loans += map(Cell.lend, call.lenders)
            lent = [value if is_free else _spare(value) for value, is_free in loans]
            # The result is stored before a KeyboardInterrupt can come, and lose the variables.
            done += map(self._run, [call.arrays], [lent], [call.weights.on_device])
        finally:
            values = done[0][1] if done else [value for value, _ in loans]
            for cell, value in zip(call.lenders, values):
                cell.take_back(value, bool(done))
                cell.version += 1
        return done[0][0], done[0][2]

    def wait(self, arrays: list[Array]) -> None:
        """Wait a little without sleeping. Waking an idle core takes longer than a small program.

        One that has never been so quick needs the core itself.
        """
        if self._misses >= _MAX_MISSES or not hasattr(os, "sched_yield"):
            return
        deadline = time.perf_counter() + _POLLING
        while not (is_ready := all(array.is_ready() for array in arrays)):
            if time.perf_counter() > deadline:
                break
            os.sched_yield()
        self._misses = -math.inf if is_ready else self._misses + 1


def _kept(ok: Any, cell: Cell, old: Array) -> Array:
    """The variable's new value, or after a failed check its old one."""
    if not _is_array(new := cell.value) or (new.shape, new.dtype) != (old.shape, old.dtype):
        raise NotCompilable("a variable is given a shape that it was not declared with")
    if ok is True:
        return new
    if cell.edits is None:
        return jnp.where(ok, new, old)
    for edit, rows in cell.edits:  # Done again, or not at all, so that they cost only their rows.
        old = edit(old, jnp.where(ok, rows, len(old)))
    return old


def _spare(value: Array) -> Array:
    """What XLA may be given to overwrite in place of `value`. It copies NumPy's arrays itself."""
    return (
        value if type(value) is np.ndarray else value.copy() if accelerated() else np.asarray(value)
    )


class Staged:
    """A function from a list of values to a list of values, compiled for each kind of call.

    `static` are the positions of the arguments whose values, not just shapes, decide the program.
    `written` are those of the variables to update in place. `report` hears how long compiling took.
    """

    _new_program: Callable[..., Program] = Program

    def __init__(
        self,
        function: Callable[..., Sequence[Any]],
        name: str,
        static: Collection[int],
        written: Collection[int] = (),
        report: Callable[[float], object] = lambda seconds: None,
    ) -> None:
        self._written, self._report = written, report
        self._function, self._name, self._static = function, name, frozenset(static)
        self._programs = collections.OrderedDict[Hashable, Program | Exception]()
        self._lock, self._compiling = threading.Lock(), threading.Lock()

    def prepare(self, values: Sequence[Any], weights: Weights = NO_WEIGHTS) -> Call:
        """Take arguments apart. The function gets `values` followed by `weights`."""
        return Call(values, self._static, self._written, weights)

    def is_compiled(self, call: Call) -> bool:
        """Whether `run` would start at once."""
        return call.key in self._programs

    def _compile(self, call: Call, lent: list[Array]) -> None:
        """Keep the program, or the failure for `run` to raise."""
        with self._compiling, jax.enable_x64(True):
            if call.key in self._programs:
                return
            program: Program | Exception
            start = time.perf_counter()
            try:
                program = self._new_program(self._function, self._name, call, lent)
                self._report(time.perf_counter() - start)
            except Exception as error:
                program = error
            with self._lock:
                self._programs[call.key] = program
                if len(self._programs) > MAX_PROGRAMS:
                    self._programs.popitem(last=False)

    def would_wait(self, call: Call) -> bool:
        """Whether the call's program is yet to come from the compiler, which this asks for it."""
        if call.key in self._programs:
            return False
        job = functools.partial(self._compile, call, [cell.value for cell in call.lenders])
        if background.submit((self, call.key), job):
            return True
        job()
        return False

    def _program(self, call: Call) -> Program:
        while True:
            with self._lock:
                if isinstance(program := self._programs.get(call.key), Program):
                    self._programs.move_to_end(call.key)
                    return program
                self._programs.pop(call.key, None)
            if program:
                raise program
            self._compile(call, [cell.value for cell in call.lenders])

    def run(self, call: Call) -> list[Any] | None:
        """The function's results, or None, with nothing written, if a check failed.

        The caller holds the locks of the call's cells from before `prepare`.
        """
        program = self._program(call)
        with jax.enable_x64(True):
            outputs, ok = program(call)
        if not accelerated():
            program.wait(outputs[:1] if ok is None else [ok])
        if ok is not None and not np.asarray(ok):
            return None
        arrays = iter(outputs) if accelerated() else map(np.asarray, outputs)
        results = [unflatten(form, arrays, call.cells) for form in program.results]
        for index, form in program.writes:
            call.cells[index].write(unflatten(form, arrays, ()))
        return results

    def __call__(self, values: Sequence[Any]) -> list[Any] | None:
        """`prepare` and `run`, under the cells' locks."""
        with locked(values):
            return self.run(self.prepare(values))
