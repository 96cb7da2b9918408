"""A function as plain JAX code, traced under the caller's own transformations and settings.

Pure code cannot raise, so checks are left out. With JAX's 64-bit mode off, JAX itself narrows
64-bit arrays; what that would change is refused here.
"""

from __future__ import annotations

import warnings
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from tailrace_formats import DType, dtypes
from tailrace_graphs._compiler import passes, rewrites, tracing
from tailrace_graphs._compiler.builder import Builder
from tailrace_graphs._compiler.ir import Apply, Block, Missing, Node, Value
from tailrace_graphs._compiler.partition import find_concrete, mark_host_control_flow
from tailrace_tensors.extend import Effect, NotCompilable, collecting_checks, jax

_WIDE = (dtypes.float64, dtypes.complex128, dtypes.uint64)
_HOW = "Turn on jax_enable_x64."


def require_narrow(name: str, value: Any) -> None:
    """Refuse an array that JAX would change by narrowing it to 32 bits."""
    if jax.config.jax_enable_x64 or not isinstance(value, (np.ndarray, np.generic)):
        return
    is_large = value.dtype == np.int64 and (value.astype(np.int32) != value).any()
    if is_large or value.dtype in [dtype.np for dtype in _WIDE]:
        raise TypeError(f"{name} holds 64-bit data, of {value.dtype}. {_HOW}")


def _require_narrow_node(node: Node) -> None:
    types: list[DType | None] = [value.dtype for value in node.inputs + node.outputs]
    # Random bits are made with 64-bit arithmetic, and these ops look at an integer's high bits.
    uses_bits = any(word in node.kind for word in ("Random", "Stateless", "Rng")) or (
        node.kind.startswith(("Bitcast", "LeftShift")) and dtypes.int64 in types
    )
    if uses_bits or any(dtype in _WIDE for dtype in types):
        raise TypeError(f"{node.kind} works on 64-bit data. {_HOW} [node {node.name}]")


def _drop_checks(block: Block) -> None:
    for node in block.walk():
        if isinstance(node, Apply) and node.effect is Effect.CHECKS:
            node.effect = Effect.NONE


class PureProgram:
    """What a builder holds, with these parameters."""

    def __init__(self, name: str, builder: Builder, parameters: Sequence[Value]) -> None:
        self._name, self._block, self._parameters = name, builder.block, parameters
        _drop_checks(self._block)
        passes.prune(self._block)
        with np.errstate(all="ignore"):
            passes.hoist(self._block, takes_variables=False)
            rewrites.multiply_by_reciprocals(builder)
        self._outside, self._slots = list(passes.find_captures(self._block)), builder.slots
        nodes = list(self._block.walk())
        self._refuse(
            {n.op_name for n in nodes if isinstance(n, Missing)}
            | {n.kind for n in nodes if isinstance(n, Apply) and n.on_host},
            "XLA cannot run",
        )
        self._refuse(
            {n.kind for n in nodes if isinstance(n, Apply) and n.op.kernel.state},
            "keep state of their own (use tf.random's stateless functions)",
        )
        mark_host_control_flow(self._block)
        self._concrete = find_concrete(self._block)

    def _refuse(self, ops: Collection[str], why: str) -> None:
        if ops:
            raise ValueError(f"{self._name} has ops that {why}: {', '.join(sorted(ops))}.")

    def __call__(self, arguments: Sequence[Any]) -> list[Any]:
        env: list[Any] = [None] * self._slots
        for value in self._outside:
            env[value.slot] = value.constant
        if not jax.config.jax_enable_x64:
            self._require_narrow()
        for parameter, argument in zip(self._parameters, arguments, strict=True):
            env[parameter.slot] = argument
        try:
            with collecting_checks(), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Explicitly requested dtype")
                return tracing.trace(self._block, env)
        except NotCompilable as refusal:
            raise ValueError(
                f"XLA cannot run {self._name} as one program: {refusal}. "
                f"[node {refusal.culprit.name}]"
            ) from None

    def _require_narrow(self) -> None:
        for node in self._block.walk():
            _require_narrow_node(node)
            for value in node.inputs:
                if value not in self._concrete:
                    require_narrow(f"A constant of {node.name}", value.constant)
        for value in self._block.results:
            require_narrow("A constant result", value.constant)
