"""The values that a gradient needs from within a call, a branch or a loop's body.

The node is made to give as few as possible, since a loop has to keep one of each for every step:

- What follows from shapes, constants and a loop's invariants is computed again. That also keeps it
  concrete for XLA, which it would not be after passing through a branch or a list.
- A variable that the node only reads is read once more, just before the node.
- A list that is needed only for its length is replaced by the earliest one that is as long.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeGuard

from tailrace_formats import dtypes, schemas
from tailrace_gradients.extend import is_differentiable
from tailrace_graphs._building.calls import Backward
from tailrace_graphs._building.functions import Function, effect_of, needed
from tailrace_graphs._building.operations import Operation, SymbolicTensor, functions_in
from tailrace_graphs._compiler.source import CALLEES
from tailrace_graphs._control.flow import (
    HandsOn,
    escaping,
    invariants,
    is_copy,
    keeps_length,
    origin,
)
from tailrace_graphs._control.nodes import LOOP_OPS, Loop, within
from tailrace_tensors import Tensor
from tailrace_tensors.extend import Record, add_node, ops, wrap

_READS = frozenset({"ReadVariableOp", "ResourceGather", "ResourceGatherNd", "VariableShape"})
_MEASURES_LIST = frozenset({"TensorListLength", "TensorListElementShape", "ZerosLike"})
_FREE = _MEASURES_LIST | {"Shape", "ShapeN", "Size", "Rank", "TensorListFromTensor"}


def _is_in(x: Any, function: Function) -> TypeGuard[SymbolicTensor]:
    return getattr(x, "graph", None) is function.graph


def _is_pure(op: Operation) -> bool:
    schema = schemas.find(op.type)
    is_plain = schema and not schema.stateful and op.type not in (*CALLEES, "Placeholder")
    return bool(is_plain) and op.rule is None and not effect_of(op.type, {})


class Replay:
    """How to have some tensors of `function` outside it. `kept` are those that it has to give.

    Args:
        given: values from outside, by the id of the tensor that they stand for.
        steady: the ids of those from which it pays to compute again.
        lists: like `given`, but these lists have only the right length.
    """

    def __init__(
        self,
        function: Function,
        needs: Sequence[Tensor],
        given: Mapping[int, Tensor],
        steady: Collection[int],
        lists: Mapping[int, Tensor],
    ) -> None:
        self._needs, self._given, self._lists = needs, dict(given), lists
        inner = [origin(x) for x in needs if _is_in(x, function)]
        operations, steady = needed([x.op for x in inner], function.inputs, False), set(steady)
        for op in filter(_is_pure, operations):
            if op.type in _FREE or all(id(origin(x)) in steady for x in op.inputs):
                steady.update(map(id, op.outputs))
        kept, replayed = dict[int, SymbolicTensor](), set[Operation]()
        self._function = function
        while inner:
            if id(x := inner.pop()) in self._given or x.op in replayed:
                continue
            if not is_differentiable(x) and (value := x._static_value()) is not None:
                self._given[id(x)] = wrap(value, x._dtype)
            elif id(x) in steady:
                replayed.add(x.op)
                inner += [y for y in self._inputs(x.op) if _is_in(y, function)]
            else:
                kept[id(x)] = x
        self.kept = list(kept.values())
        self._replayed = [op for op in operations if op in replayed]

    def _inputs(self, op: Operation) -> list[Any]:
        if op.type in _MEASURES_LIST:
            return [_as_long(op.inputs[0], self._lists)]
        return list(map(origin, op.inputs))

    def values(self, kept: Sequence[Tensor]) -> list[Tensor]:
        """What is needed, as tensors of the current graph or around it, given what was kept."""
        values = self._given | dict(zip(map(id, self.kept), kept, strict=True))
        for op in self._replayed:
            inputs = [values.get(id(x), x) for x in self._inputs(op)]
            values |= zip(map(id, op.outputs), add_node(op.type, inputs, dict(op.attrs)).outputs)
        return [values[id(origin(x))] if _is_in(x, self._function) else x for x in self._needs]


def _as_long(x: SymbolicTensor, lists: Mapping[int, Tensor]) -> Any:
    """The earliest tensor that has the form of `x`, which may lie outside the function."""
    first = origin(x, keeps_length) if x._dtype is dtypes.variant else origin(x)
    return lists.get(id(first), first)


def _fixed_inputs(op: Record, hands_on: HandsOn = is_copy) -> dict[int, Tensor]:
    """By position, the inputs of a node's functions that are the same whenever they are called."""
    if op.type in LOOP_OPS:
        return invariants(Loop.of_node(op), hands_on)
    return dict(enumerate(op.inputs[len(op.inputs) - len(functions_in(op.attrs)[0].inputs) :]))


def _reads_before(op: Record, function: Function, needs: Sequence[Any]) -> dict[int, Tensor]:
    """Read, just before the node, the variables whose unchanging values `needs` depend on."""
    node, outside = op.node, _fixed_inputs(op)
    if not node.graph.building_function:  # Only there do control edges give the whole order.
        return {}
    others = functions_in(node.attrs)
    written = {
        id(outside[at])
        for f in others
        for at in escaping(f, _READS, op.type in LOOP_OPS).intersection(outside)
    }
    handles = {id(function.inputs[at]): x for at, x in outside.items() if id(x) not in written}
    ends = [x.op for x in needs if _is_in(x, function)]
    reads, found, after = {}, {}, node.control_inputs
    for read in needed(ends, function.inputs, control=False):
        if read.type == "ReadVariableOp" and (key := id(origin(read.inputs[0]))) in handles:
            if key not in reads:
                with within(node.graph):
                    reads[key] = ops.ReadVariableOp(handles[key], dtype=read.attrs["dtype"])
                reads[key].op._run_after(after)
            found[id(read.outputs[0])] = reads[key]
    node._run_after([*after, *(x.op for x in reads.values())])
    return found


def replay_for(
    op: Record, function: Function, gradient: Backward, forms: Sequence[SymbolicTensor] = ()
) -> Replay:
    """What gives the `needs` of the gradient of one of a node's functions, and then `forms`.

    For those, any tensor of the same shape or list of the same length will do.
    """
    given = {id(function.inputs[at]): x for at, x in _fixed_inputs(op).items()}
    lists = {id(function.inputs[at]): x for at, x in _fixed_inputs(op, keeps_length).items()}
    lists = {key: x for key, x in lists.items() if x._dtype is dtypes.variant}
    opened = escaping(gradient.function, _MEASURES_LIST)
    needs = [
        _as_long(x, lists) if at not in opened and _is_in(x, function) else x
        for at, x in enumerate(gradient.needs, sum(gradient.seeded))
    ] + [_as_long(x, lists) for x in forms]
    reads = _reads_before(op, function, needs)
    if op.type in LOOP_OPS:
        steady = list(itertools.chain(given, reads))
    else:  # Here only what may be a shape is worth computing twice.
        steady = [id(x) for x in function.inputs if x._dtype.is_integer and x.shape.rank in (0, 1)]
    return Replay(function, needs, given | reads, steady, lists)
