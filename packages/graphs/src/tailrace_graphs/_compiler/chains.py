"""Finding the chains of nodes that the CPU's kernels can run as one layer.

A chain starts with a product or a convolution. Each later node is the only user of the one before.
"""

from __future__ import annotations

import collections
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from tailrace_formats import dtypes
from tailrace_graphs._compiler.ir import Apply, Node, Value
from tailrace_tensors.extend import COMMUTATIVE, FOLLOWERS, HEADS, Effect, cpu_kernels, run_chain


def takes_layout(node: Node) -> bool:
    """Whether a node is quicker with its second input laid out for it."""
    if not isinstance(node, Apply) or node.kind not in HEADS or node.kind.startswith("Depthwise"):
        return False
    return not node.op.attrs.get("transpose_b", node.op.attrs.get("adj_y"))


class Chain(NamedTuple):
    """Its nodes, and for each after the first the inputs that come from outside."""

    nodes: list[Apply]
    operands: list[list[Value]]

    def run(self, xp: Any, env: list[Any], is_reused: bool = False) -> int:
        """Run as many of its nodes as one layer can take, and tell how many."""
        head = self.nodes[0]
        factors = [env[value.slot] for value in head.inputs]
        followers = (
            (node.op, [env[value.slot] for value in operands])
            for node, operands in zip(self.nodes[1:], self.operands)
        )
        is_reused = is_reused and head.inputs[1].invariant and takes_layout(head)
        count, result = run_chain(xp, head.op, factors, followers, is_reused)
        for output in self.nodes[count - 1].outputs[:1] if count else ():
            env[output.slot] = result
        return count


def with_chains(
    nodes: Sequence[Node], kept: Iterable[Value], is_traced: bool = False
) -> Sequence[Node | Chain]:
    """The nodes in a running order, with each chain in the place of its last node.

    On the host, what may fail does not move past a write. In traced code it fails before any.
    """
    if not (any(node.kind in HEADS for node in nodes) and cpu_kernels()):
        return nodes
    uses = collections.Counter([*kept, *(value for node in nodes for value in node.uses())])
    items: dict[Node, Node | Chain] = {}
    ends: dict[Value, Chain] = {}
    for node in nodes:
        items[node] = node
        if node.effect is Effect.WRITES and not is_traced:
            ends.clear()
        if not isinstance(node, Apply) or node.guard or node.on_host:
            continue
        chain = None
        if node.kind in HEADS and node.outputs[0].dtype is dtypes.float32:
            chain = Chain([node], [])
        elif node.kind in FOLLOWERS and not any(uses[value] for value in node.outputs[1:]):
            options = (
                node.inputs[1:] if node.effect else node.inputs[: 1 + (node.kind in COMMUTATIVE)]
            )
            for value in options:
                if chain := ends.pop(value, None):
                    del items[chain.nodes[-1]]
                    chain.nodes.append(node)
                    chain.operands.append([other for other in node.inputs if other is not value])
                    break
        if chain:
            items[node] = chain
            if node.outputs and uses[node.outputs[0]] == 1:
                ends[node.outputs[0]] = chain
    return list(items.values())


def nodes_of(item: Node | Chain) -> Sequence[Node]:
    """A chain's nodes, or a node alone."""
    return item.nodes if isinstance(item, Chain) else [item]
