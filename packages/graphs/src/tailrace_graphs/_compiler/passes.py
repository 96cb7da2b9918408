"""Passes over a whole plan: drop what nothing needs, and take out what need not be repeated."""

from __future__ import annotations

from tailrace_base.errors import OpError
from tailrace_formats import dtypes
from tailrace_graphs._compiler.ir import Apply, Block, Branch, Loop, Node, Value
from tailrace_tensors.extend import Cell, Effect


def _gather_effects(block: Block) -> Effect:
    for node in block.nodes:
        if node.blocks:
            node.effect = max(map(_gather_effects, node.blocks))
    return max((node.effect for node in block.nodes), default=Effect.NONE)


def prune(block: Block) -> None:
    """Drop the nodes, loop variables and branch results that no result and no effect needs.

    Exported loops and branches carry what their gradients would want, which is often most of them.
    """
    _gather_effects(block)
    live: set[Node | Value] = set()
    pending: list[Node | Value] = [*block.results]
    pending += [node for node in block.walk() if node.effect >= Effect.CHECKS]
    while pending:
        if (item := pending.pop()) in live:
            continue
        live.add(item)
        if isinstance(item, Node):
            pending += item.predicates()
            pending += item.blocks[0].results if isinstance(item, Loop) else item.inputs
        elif (node := item.node) is not None:
            pending.append(node)
            if isinstance(node, Loop):
                sides = (node.inputs, node.parameters, node.outputs, node.blocks[1].results)
                pending += [side[item.index] for side in sides]
            elif isinstance(node, Branch):
                pending += [branch.results[item.index] for branch in node.blocks]

    def sweep(block: Block) -> None:
        block.nodes = [node for node in block.nodes if node in live]
        for node in block.nodes:
            if node.blocks:
                kept = [index for index, output in enumerate(node.outputs) if output in live]
                lists = [node.outputs, *(b.results for b in node.blocks[isinstance(node, Loop) :])]
                parameters = node.parameters if isinstance(node, Loop) else []
                for values in lists + [node.inputs, parameters] * isinstance(node, Loop):
                    values[:] = [values[index] for index in kept]
                for index, value in *enumerate(node.outputs), *enumerate(parameters):
                    value.index = index
                for inner in node.blocks:
                    sweep(inner)

    sweep(block)


def hoist(block: Block, takes_variables: bool) -> list[Apply]:
    """Fold constants, and take out what follows from variables that the plan only reads.

    Returns those nodes, which have to run again whenever one of the variables has changed.
    """
    handles = [
        value
        for node in block.walk()
        if isinstance(node, Apply) and node.effect is Effect.WRITES
        for value in node.inputs
        if value.dtype is dtypes.resource
    ]
    written = {id(handle.constant) for handle in handles}
    all_known = all(handle.constant is not None or _is_made_here(handle) for handle in handles)
    prologue: list[Apply] = []

    def is_weight(node: Apply) -> bool:
        cell = node.inputs[0].constant if node.op.name == "ReadVariableOp" else None
        return (
            takes_variables
            and isinstance(cell, Cell)
            and all_known
            and id(cell) not in written
            and cell.value is not None
        )

    def stays(node: Node, is_conditional: bool) -> bool:
        for inner in node.blocks:
            visit(inner, is_conditional or bool(node.guard) or isinstance(node, Branch))
        if not isinstance(node, Apply):
            return True
        # A tensor list that came from outside would keep its users on the host.
        makes_list = any(output.dtype is dtypes.variant for output in node.outputs)
        is_pure = node.effect is Effect.NONE and not (node.op.kernel.state or makes_list)
        if is_pure and not node.guard and all(v.constant is not None for v in node.inputs):
            return not _fold(node)
        # Work on a side that is not taken may well be invalid, but a read cannot fail.
        is_certain = not (is_conditional or node.guard)
        if is_weight(node) or (is_pure and is_certain and all(v.invariant for v in node.inputs)):
            prologue.append(node)
            node.guard = ()
            for output in node.outputs:
                output.node, output.invariant = None, True
            return False
        return True

    def visit(block: Block, is_conditional: bool) -> None:
        block.nodes = [node for node in block.nodes if stays(node, is_conditional)]

    visit(block, False)
    return prologue


def _is_made_here(handle: Value) -> bool:
    """Whether a handle is to something new, such as a TensorArray, and so to no variable."""
    return isinstance(handle.node, Apply) and handle.node.op.kernel.runs == "host"


def _fold(node: Apply) -> bool:
    try:
        results = node.op.run([value.constant for value in node.inputs])
    except OpError:
        return False  # It is raised again if a call gets this far.
    for output, result in zip(node.outputs, results):
        output.node, output.constant, output.invariant = None, result, True
    return True


def find_captures(block: Block) -> dict[Value, None]:
    """Fill in every node's captures. Returns the values that `block` takes from outside."""
    used: dict[Value, None] = {}
    for node in block.nodes:
        own = set(node.parameters) if isinstance(node, Loop) else ()
        if node.blocks:
            node.captures = list(
                {v: None for b in node.blocks for v in find_captures(b) if v not in own}
            )
        used |= dict.fromkeys(node.uses())
    used |= dict.fromkeys(block.results)
    for node in block.nodes:
        for output in node.outputs:
            used.pop(output, None)
    return used
