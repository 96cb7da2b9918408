"""Running nodes under JAX, where branches and loops become `lax.switch` and `lax.while_loop`.

Besides its own values, a branch or a loop carries the contents of the cells that it uses, and the
flag of its checks. A failed check ends a loop. One that holds a collective goes the same way on
every replica, with a check that each would have.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from tailrace_graphs._compiler.chains import Chain, nodes_of, with_chains
from tailrace_graphs._compiler.ir import Apply, Block, Branch, Loop, Merge, Node, holds, truth
from tailrace_tensors.extend import (
    Cell,
    Composite,
    NotCompilable,
    agreed,
    check,
    collecting_checks,
    flatten,
    is_traced,
    jax,
    jnp,
    lax,
    lowest,
    unflatten,
)


def merge(node: Merge, env: Sequence[Any]) -> list[Any]:
    """A Merge's outputs. Its predicates are concrete, so this serves the host as well."""
    for value, option, label in zip(node.inputs, node.options, node.labels):
        if holds(option, env):
            return [env[value.slot], np.array(label, np.int32)]
    return [None, None]


def chosen_block(node: Branch, selector: Any) -> int:
    """The position of the block that a concrete selector picks."""
    if not node.is_case:
        return int(truth(selector))
    check(selector.ndim == 0, f"Case: the branch index must be a scalar. [node {node.name}]")
    return int(selector) if 0 <= selector < len(node.blocks) else len(node.blocks) - 1


def trace(block: Block, env: list[Any]) -> list[Any]:
    """A block's results. NotCompilable names the outermost node that is to blame."""
    for item in with_chains(block.nodes, block.results, is_traced=True):
        done = item.run(jax.numpy, env) if isinstance(item, Chain) else 0
        for node in nodes_of(item)[done:]:
            _trace_node(node, env)
    return [env[value.slot] for value in block.results]


def _trace_node(node: Node, env: list[Any]) -> None:
    try:
        if any(is_traced(env[predicate.slot]) for predicate in node.predicates()):
            raise NotCompilable("a TF1 conditional depends on the data")
        results = _outputs(node, env) if holds(node.guard, env) else [None] * len(node.outputs)
    except NotCompilable as refusal:
        refusal.culprit = node
        raise
    for output, result in zip(node.outputs, results):
        env[output.slot] = result


def _outputs(node: Node, env: list[Any]) -> Sequence[Any]:
    inputs = [env[value.slot] for value in node.inputs]
    if isinstance(node, Apply):
        if node.folds and not any(map(is_traced, inputs)):
            return node.op.apply(np, inputs)
        return node.op.trace(inputs)
    if isinstance(node, Merge):
        return merge(node, env)
    if isinstance(node, Branch):
        return _branch(node, inputs[0], env)
    assert isinstance(node, Loop)
    return _loop(node, inputs, env)


class _Carrier:
    """Turns values, with the contents of a node's cells, into a flat list of arrays and back."""

    def __init__(self, node: Node, env: Sequence[Any]) -> None:
        captured = (env[value.slot] for value in node.captures)
        self.cells = list({value: None for value in captured if isinstance(value, Cell)})

    def pack(self, values: Sequence[Any]) -> tuple[list[Hashable], list[Any]]:
        arrays: list[Any] = []
        forms = [flatten(v, arrays, []) for v in (*values, *(cell.value for cell in self.cells))]
        return forms, [jnp.asarray(array) for array in arrays]

    def unpack(self, forms: Sequence[Hashable], arrays: Sequence[Any]) -> list[Any]:
        """The values. The cells are set too, but this does not count as a write."""
        items = iter(arrays)
        values = [unflatten(form, items, ()) for form in forms]
        count = len(values) - len(self.cells)
        for cell, value in zip(self.cells, values[count:]):
            cell.value = value
        return values[:count]


class _Reshaped(Exception):
    """Branches, or a loop's start and its body, gave values of different shapes."""


def _laid_out(value: Any, like: Any) -> Any:
    """An empty tensor list learns the shape of its items only from another."""
    return value.laid_out_like(like) if isinstance(value, Composite) else value


def _filled_in(node: Branch, at: int, value: Any, is_fake: bool, seen: list[list[Any]]) -> Any:
    """A branch's result, in the form that the branches were seen to need in that place."""
    real = [row[at] for block, row in zip(node.blocks, seen) if not block.results[at].is_fake]
    if is_fake and real:
        arrays: list[Any] = []
        form = flatten(real[0], arrays, [])
        value = unflatten(form, (jnp.zeros(array.shape, array.dtype) for array in arrays), ())
    return functools.reduce(_laid_out, real, value)


def _branch(node: Branch, selector: Any, env: list[Any], like: Any = None) -> list[Any]:
    if not is_traced(selector) or selector.ndim:
        return trace(node.blocks[chosen_block(node, selector)], env)
    carrier = _Carrier(node, env)
    before = carrier.pack([])
    seen: list[list[Hashable]] = []
    flags, results = [], []

    def run(block: Block) -> tuple[list[Any], Any]:
        carrier.unpack(*before)
        with collecting_checks() as flag:
            values = trace(block, env)
        for at, result in enumerate(block.results if like else ()):
            values[at] = _filled_in(node, at, values[at], result.is_fake, like)
        forms, arrays = carrier.pack(values)
        seen.append(forms)
        flags.append(flag.ok)
        results.append(values)
        if len(seen) == len(node.blocks) and seen.count(forms) < len(seen):
            raise _Reshaped
        return arrays, jnp.asarray(flag.ok)

    if node.is_case:  # lax.switch clamps the index, which is right for one that is too large.
        index = jnp.where(selector < 0, len(node.blocks), selector)
    else:
        index = truth(selector).astype(np.int32)
    index = agreed(index) if node.meets_replicas() else index
    branches: list[Callable[[], Any]] = [functools.partial(run, block) for block in node.blocks]
    try:
        arrays, ok = lax.switch(index, branches)
    except _Reshaped:
        if like:
            raise NotCompilable("its branches give different shapes") from None
        carrier.unpack(*before)
        return _branch(node, selector, env, results)
    _hand_on(ok, flags)
    return carrier.unpack(seen[0], arrays)


def _hand_on(ok: Any, flags: Sequence[Any]) -> None:
    """Pass a flag outward if it can fall. One in a loop's condition keeps the loop on the host."""
    if any(map(is_traced, flags)):
        check(ok, "")


def _loop(node: Loop, initial: list[Any], env: list[Any], may_retry: bool = True) -> list[Any]:
    carrier = _Carrier(node, env)
    forms, arrays = carrier.pack(initial)
    flags, meets = [], node.meets_replicas()

    def enter(block: Block, arrays: list[Any]) -> list[Any]:
        for parameter, value in zip(node.parameters, carrier.unpack(forms, arrays)):
            env[parameter.slot] = value
        return trace(block, env)

    def goes_on(carry: tuple[list[Any], Any]) -> Any:
        versions = [cell.version for cell in carrier.cells]
        with collecting_checks() as flag:
            [answer] = enter(node.blocks[0], carry[0])
        if flag.ok is not True or versions != [cell.version for cell in carrier.cells]:
            raise NotCompilable("its condition has effects")
        return lowest(carry[1] & truth(answer)) if meets else carry[1] & truth(answer)

    def step(carry: tuple[list[Any], Any]) -> tuple[list[Any], Any]:
        with collecting_checks() as flag:
            results = enter(node.blocks[1], carry[0])
        flags.append(flag.ok)
        results = results if may_retry else list(map(_laid_out, results, initial))
        new_forms, new_arrays = carrier.pack(results)
        if new_forms != forms:
            raise _Reshaped(results)
        return new_arrays, carry[1] & flag.ok

    try:
        final, ok = lax.while_loop(goes_on, step, (arrays, jnp.asarray(True)))
    except _Reshaped as reshaped:
        if not may_retry:
            raise NotCompilable("its values change shape as it goes") from None
        carrier.unpack(forms, arrays)
        return _loop(node, list(map(_laid_out, initial, reshaped.args[0])), env, may_retry=False)
    _hand_on(ok, flags)
    if meets:
        check(~jnp.asarray(truth(*enter(node.blocks[0], final))), "")
    return carrier.unpack(forms, final)
