"""Cutting a block into as few XLA segments as it allows, with host nodes between them.

XLA needs to know shapes, so the values that decide them must be concrete while a segment is traced.
Most follow from other shapes, and are worked out on NumPy during the trace. The rest depend on the
data: they become arguments whose values key the compiled code, and if XLA computes one, its users
go to a later segment.
"""

from __future__ import annotations

import collections
import re
from typing import NamedTuple

from tailrace_formats import dtypes
from tailrace_graphs._compiler.ir import Apply, Block, Branch, Loop, Merge, Node, Value
from tailrace_tensors.extend import Effect

# Ops whose inputs are no larger than their output. If that is a shape, they are fit to key code.
_NO_SMALLER = re.compile(
    "Pack|Unpack|Concat(V2)?|Cast|Reshape|ExpandDims|Squeeze|Add(V2)?|Sub|Mul|Neg|M(ax|in)imum"
    "|(Floor|Real)?Div|FloorMod|Floor|Ceil|Round|Select(V2)?|Logical.*"
)
_HEAVY = re.compile(".*(MatMul|Conv|Einsum).*")


class Stage(NamedTuple):
    """Nodes that run one after another, on the host or as one XLA segment."""

    nodes: list[Node]
    on_host: bool


def _is_shape_query(node: Node | None) -> bool:
    return isinstance(node, Apply) and node.op.kernel.shape_only


def _runs_on_numpy(node: Node) -> bool:
    return isinstance(node, Apply) and node.op.kernel.runs != "xla"


def find_concrete(block: Block) -> set[Value]:
    """The values that tracing needs to be concrete. Marks the nodes that it computes itself."""
    nodes = list(block.walk())
    from_shapes: set[Value] = set()

    def is_known(value: Value) -> bool:
        return value.constant is not None or value in from_shapes

    def is_plain(node: Node) -> bool:
        return _runs_on_numpy(node) and node.effect is Effect.NONE and not node.on_host

    pending: list[Value] = []
    for node in nodes:
        if _is_shape_query(node) or (is_plain(node) and all(map(is_known, node.inputs))):
            from_shapes.update(node.outputs)
        pending += node.predicates()
        if isinstance(node, Branch):
            pending += filter(is_known, node.inputs)
        elif isinstance(node, Apply) and not node.on_host:
            pending += [node.inputs[index] for index in node.op.static]
            pending += filter(is_known, [node.inputs[index] for index in node.op.prefers_static])
    concrete: set[Value] = set()
    while pending:
        if (value := pending.pop()) in concrete:
            continue
        concrete.add(value)
        source = value.node
        if source and is_plain(source) and not _is_shape_query(source):
            source.folds = value in from_shapes or bool(_NO_SMALLER.fullmatch(source.kind))
            pending += source.inputs if source.folds else ()
    return concrete


def passes_host_values(node: Node) -> bool:
    """Whether control flow takes or gives what XLA cannot."""
    passed = node.outputs if isinstance(node, (Merge, Loop)) else node.outputs + node.inputs
    return any(value.dtype in (dtypes.string, dtypes.resource) for value in passed)


def mark_host_control_flow(block: Block) -> None:
    """Keep on the host the branches and loops that hold or pass on what XLA cannot."""
    for node in reversed(list(block.walk())):
        if not isinstance(node, Apply):
            node.on_host |= passes_host_values(node)
            node.on_host |= any(inner.on_host for b in node.blocks for inner in b.nodes)


def _host_nodes(block: Block, is_outermost: bool, pinned: set[Node] | None) -> set[Node]:
    nodes = set(block.nodes)
    host = {node for node in block.nodes if node.on_host} if pinned is None else nodes & pinned
    # A tensor list that the host ever sees stays there: it would be copied whole at each crossing.
    sharers: dict[Value, list[Node]] = collections.defaultdict(list)
    for node in block.nodes:
        for value in node.uses() + node.outputs:
            if value.dtype is dtypes.variant:
                sharers[value].append(node)
    # But a plan's loops may take and give lists, which is how one hands residuals to another.
    may_cross = is_outermost and any(node.blocks for node in block.nodes)
    results = set(block.results)
    pending = [
        v
        for v, users in sharers.items()
        if host.intersection(users) or (not may_cross and (v.node not in nodes or v in results))
    ]
    while pending:
        for node in sharers.pop(pending.pop(), ()):
            if node not in host:
                host.add(node)
                pending += node.uses() + node.outputs
    # Light work that leads up to a host node is not worth a segment of its own.
    wanted_on_host: set[Node | None] = set()
    for node in reversed(block.nodes):
        if node in host or node in wanted_on_host:
            wanted_on_host.update(value.node for value in node.uses())
    for node in block.nodes:
        is_light = (
            node in wanted_on_host and _runs_on_numpy(node) and not _HEAVY.fullmatch(node.kind)
        )
        if is_light and all(v.node in host or v.node not in nodes for v in node.uses()):
            host.add(node)
    return host


def partition(
    block: Block, concrete: set[Value], is_outermost: bool, pinned: set[Node] | None = None
) -> list[Stage]:
    """Put each node in the earliest stage that it can have. Even stages are the host's.

    `pinned` are the nodes that XLA cannot run, if not those that say so.
    """
    host = _host_nodes(block, is_outermost, pinned)
    stage_of: dict[Node | None, int] = {}
    stages: dict[int, list[Node]] = collections.defaultdict(list)
    latest = latest_write = 0
    for node in block.nodes:
        # Nothing passes a write, either way: it must happen just if all before it succeeded.
        stage = latest if node.effect is Effect.WRITES else latest_write
        needs_concrete = _concrete_uses(node, concrete)
        for value in node.uses():
            if (ready := stage_of.get(value.node)) is not None:
                is_traced = not ((value.node and value.node.folds) or _is_shape_query(value.node))
                stage = max(stage, ready + (ready % 2 and is_traced and value in needs_concrete))
        stage += stage % 2 == (node in host)
        stage_of[node], latest = stage, max(latest, stage)
        stages[stage].append(node)
        if node.effect is Effect.WRITES:
            latest_write = stage
    return [Stage(stages[stage], stage % 2 == 0) for stage in sorted(stages)]


def _concrete_uses(node: Node, concrete: set[Value]) -> set[Value]:
    values = [*node.predicates(), *node.captures]
    if node.folds or isinstance(node, Branch):
        values += node.inputs
    elif isinstance(node, Apply):
        values += [node.inputs[index] for index in node.op.static + node.op.prefers_static]
    return concrete.intersection(values)
