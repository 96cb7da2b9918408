"""A plan: one set of feeds and fetches of a graph, or one function, ready to be called."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tailrace_base.errors import InvalidArgumentError, NotFoundError, OpError
from tailrace_formats import DType, schemas
from tailrace_graphs._compiler import passes, rewrites
from tailrace_graphs._compiler.builder import Builder, Edge
from tailrace_graphs._compiler.execution import Program, host_steps
from tailrace_graphs._compiler.ir import OWN_OPS, Apply, Block, Missing, Value
from tailrace_graphs._compiler.lowering import STRUCTURAL_OPS, Scope, inline
from tailrace_graphs._compiler.outline import Part, outline
from tailrace_graphs._compiler.partition import find_concrete, mark_host_control_flow
from tailrace_graphs._compiler.settings import WISHES, Setting, Wishes
from tailrace_graphs._compiler.source import CONTROL, Body, Library, Port
from tailrace_tensors.extend import Cell, Effect, Resources, compile_mode, kernels

_Lower = Callable[[], tuple[Builder, list[Value]]]  # Writes the nodes, and gives the parameters.
# What is computed ahead from variables is given up if they change more often than once in 4 calls.
_PATIENCE, _COST_OF_A_CHANGE = 32, 4


def supported_ops() -> frozenset[str]:
    """The name of every op that tailrace can run from a file, which holds no Python functions."""
    stored = (op for op in kernels() if not op.startswith(OWN_OPS))
    return STRUCTURAL_OPS.union(stored) - {"EagerPyFunc", "PyFunc", "PyFuncStateless"}


class MissingKernels(NotFoundError):
    """A plan needs the `ops` that tailrace lacks."""

    ops: frozenset[str] = frozenset()


def _refuse(name: str, ops: set[str]) -> MissingKernels:
    names = [op if schemas.find(op) else f"{op} (a custom op)" for op in sorted(ops)]
    error = MissingKernels(
        f"{name} needs ops that tailrace has no kernel for: {', '.join(names)}. Parts of the model "
        "that do not reach them still run."
    )
    error.ops = frozenset(ops)
    return error


class Plan:
    """Call it with a value for each parameter. Any number of threads may do so at once.

    A plan that is run only `once`, such as a restore, is never compiled. One that `writes` to
    a variable, a table or a queue may keep its arguments.
    """

    def __init__(
        self,
        name: str,
        lower: _Lower,
        once: bool,
        hoists: bool = True,
        wishes: Wishes | None = None,
    ) -> None:
        builder, parameters = lower()
        wishes = wishes or (Wishes() if once else WISHES.get(Wishes()))
        self._unhoisted = functools.cache(lambda: Plan(name, lower, once, False, wishes))
        self._block = block = builder.block
        passes.prune(block)
        if missing := {node.op_name for node in block.walk() if isinstance(node, Missing)}:
            raise _refuse(name, missing)
        applied = (node.op for node in block.walk() if isinstance(node, Apply))
        self.writes = any(op.kernel.effect is Effect.WRITES for op in applied)
        with np.errstate(all="ignore"):
            if wishes.bfloat16:
                rewrites.round_factors(builder, block)
            prologue = passes.hoist(block, hoists)
            rewrites.multiply_by_reciprocals(builder)
            if not once:
                rewrites.merge_repeats(block)
                rewrites.fold_padding(builder)
                rewrites.name_gates(block)
                rewrites.multiply_ahead(builder, prologue)
                passes.prune(block)
        outside = list(passes.find_captures(block))
        mark_host_control_flow(block)
        mode = "never" if once else compile_mode()
        setting = Setting(name, mode, builder.slots + 1, find_concrete(block), wishes.profile)
        self._setting = setting
        self._name, self._program = name, Program(block, setting, is_outermost=True)
        self._parameters = [value.slot for value in parameters]
        self._constants: list[Any] = [None] * setting.slots
        for value in outside + [value for node in prologue for value in node.inputs]:
            self._constants[value.slot] = value.constant
        self._prologue = host_steps(prologue, outside, setting)
        self._variables = [
            v.constant for n in prologue for v in n.inputs if isinstance(v.constant, Cell)
        ]
        self._start: list[Any] = [None]
        self._patience = _PATIENCE

    @classmethod
    def of_graph(
        cls,
        name: str,
        nodes: Mapping[str, Any],
        library: Library,
        resources: Resources,
        feeds: Sequence[tuple[Port, DType]],
        fetches: Sequence[Port],
        targets: Sequence[str] = (),
        *,
        once: bool = False,
        bound: Sequence[tuple[Port, DType, Any]] = (),
    ) -> Plan:
        """The plan that takes `feeds`, runs `targets` and gives `fetches`.

        `bound` are the tensors that are fed the same value for good.
        """

        def lower() -> tuple[Builder, list[Value]]:
            builder = Builder(library, resources)
            parameters = [builder.value(dtype) for _, dtype in feeds]
            given = {port: Edge(value) for (port, _), value in zip(feeds, parameters)}
            given |= {port: Edge(builder.value(dtype, value)) for port, dtype, value in bound}
            for port in list(given):
                if port.node in nodes and nodes[port.node].op.startswith("Placeholder"):
                    given[Port(port.node, CONTROL)] = given[port]
            ends = [Port(target, CONTROL) for target in targets]
            body = Body(nodes, [*fetches, *ends], given)
            builder.finish(name, Scope(builder, body, given).fetch(fetches, ends))
            return builder, parameters

        return cls(name, lower, once)

    @classmethod
    def of_function(
        cls,
        name: str,
        function: str,
        library: Library,
        resources: Resources,
        types: Sequence[DType],
        captures: Sequence[tuple[DType, Any]],
        *,
        once: bool = False,
        hoists: bool = True,
    ) -> Plan:
        """The plan that calls a function with arguments of these types, followed by `captures`.

        A resource that could not be made is captured as the MissingKernels that says why.
        """
        resources.follow_seed()

        def lower() -> tuple[Builder, list[Value]]:
            builder = Builder(library, resources)
            parameters = [builder.value(dtype) for dtype in types]
            arguments = parameters + [builder.value(dtype, value) for dtype, value in captures]
            for index, (_, value) in enumerate(captures, len(parameters)):
                for op in value.ops if isinstance(value, MissingKernels) else ():
                    node = Missing(name=name, op_name=op, inputs=[arguments[index]])
                    [arguments[index]] = builder.add(node, [None]).outputs
            builder.finish(
                name, inline(builder, function, [Edge(v) for v in arguments], function, ())
            )
            return builder, parameters

        return cls(name, lower, once, hoists)

    def parts(self) -> tuple[Block, Setting, list[int], list[Any]]:
        """For another way to run a plan that hoists no variable: its block and its setting, the
        slots of its parameters, and the environment in which a call starts.
        """
        start = self._constants.copy()
        for step in self._prologue:
            step(start)
        return self._block, self._setting, self._parameters, start

    def outline(self) -> list[Part]:
        """What a call runs, in order, and where."""
        return outline(self._block, self._setting.concrete, is_outermost=True)

    def __call__(self, arguments: Sequence[Any]) -> list[Any]:
        if self._patience < 0:
            return self._unhoisted()(arguments)
        with np.errstate(all="ignore"):
            start, versions = self._start, [cell.version for cell in self._variables]
            if start[-1] == versions:
                self._patience += self._patience < _PATIENCE
            else:
                self._patience -= _COST_OF_A_CHANGE
                start = self._constants.copy()
                try:
                    for step in self._prologue:
                        step(start)
                except OpError:  # In its own place the op may fail later, or never be reached.
                    return self._unhoisted()(arguments)
                start[-1], self._start = versions, start
            if self._patience < 0:
                self._start = [None]  # It holds the variables' arrays, which others want to reuse.
            env = start.copy()
            for slot, argument in zip(self._parameters, arguments):
                env[slot] = argument
            results = self._program(env)
        for index, result in enumerate(results):
            if result is None:
                raise InvalidArgumentError(
                    f"Result {index} of {self._name} has no value: it lies on the side of a "
                    "conditional that was not taken."
                )
        return results
