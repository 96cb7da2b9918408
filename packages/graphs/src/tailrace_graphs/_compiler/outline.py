"""A plan as people read it: its segments and host nodes in running order, and why each is there."""

from __future__ import annotations

import collections
from collections.abc import Iterable
from typing import NamedTuple

from tailrace_formats import dtypes
from tailrace_graphs._compiler.ir import Apply, Block, Branch, Loop, Node, Value
from tailrace_graphs._compiler.partition import partition
from tailrace_graphs._compiler.segments import title_of


class Part(NamedTuple):
    """A segment, some host nodes with one reason, or a branch or a loop that the host drives.

    Attributes:
        title: a segment's name, or else why this stays on the host.
        ops: how many there are of each kind, the most frequent first.
        blocks: the name and the parts of each block of such a branch or loop.
    """

    is_compiled: bool
    title: str
    ops: list[tuple[str, int]]
    blocks: tuple[tuple[str, list[Part]], ...] = ()


def _counted(nodes: Iterable[Node]) -> list[tuple[str, int]]:
    return collections.Counter(node.kind for node in nodes).most_common()


def _reason(node: Node) -> str:
    types = {value.dtype for value in node.inputs + node.outputs}
    reasons = {
        f"XLA refused it: {node.refusal}": node.refusal,
        "It holds work for the host": any(n.on_host for block in node.blocks for n in block.nodes),
        "It works on strings": dtypes.string in types and node.on_host,
        "It uses a table, a queue or other state of the host": (
            dtypes.resource in types and node.on_host
        ),
        "It uses a tensor list that the host keeps": dtypes.variant in types,
        "Its size depends on the data, or it has no XLA form": node.on_host,
    }
    default = "It is light work between host ops" if isinstance(node, Apply) else "It picks a value"
    return next((reason for reason, holds in reasons.items() if holds), default)


def outline(block: Block, concrete: set[Value], is_outermost: bool = False) -> list[Part]:
    """The parts of a block."""
    parts = []
    for nodes, on_host in partition(block, concrete, is_outermost):
        if not on_host:
            parts.append(Part(True, title_of(Block(nodes)), _counted(Block(nodes).walk())))
            continue
        groups: dict[tuple[str, Node | None], list[Node]] = collections.defaultdict(list)
        for node in nodes:
            groups[_reason(node), node if node.blocks else None].append(node)
        for (reason, owner), group in groups.items():
            blocks = owner.blocks if owner else ()
            names = ["condition", "body"] if isinstance(owner, Loop) else ["else", "then"]
            if isinstance(owner, Branch) and owner.is_case:
                names = [f"case {index}" for index in range(len(blocks))]
            inner = tuple((name, outline(own, concrete)) for name, own in zip(names, blocks))
            parts.append(Part(False, reason, _counted(group), inner))
    return parts
