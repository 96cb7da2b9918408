"""Where a function's tensors come from and go to, followed through calls, branches and loops."""

from __future__ import annotations

from collections.abc import Callable, Collection

from tailrace_graphs._building.functions import Function
from tailrace_graphs._building.operations import Operation, SymbolicTensor, functions_in
from tailrace_graphs._compiler.source import CALLEES
from tailrace_graphs._control.nodes import LOOP_OPS, Loop
from tailrace_tensors import Tensor

HandsOn = Callable[[Operation], bool]  # Whether a node's output counts as its first input.


def is_copy(op: Operation) -> bool:
    """Whether a node gives its input, and its gradient back."""
    return op.type == "Identity" and op.rule is None


def keeps_length(op: Operation) -> bool:
    """Whether a node gives a tensor list that is as long as its first input."""
    if op.type == "TensorListSetItem":
        return not op.attrs["resize_if_index_out_of_bounds"]
    return op.type in ("Identity", "AddN", "ZerosLike")


def source_position(function: Function, output: int, hands_on: HandsOn = is_copy) -> int | None:
    """The position of the input that an output merely hands on, if it does."""
    if "positions" not in function.derived:
        function.derived["positions"] = {id(x): at for at, x in enumerate(function.inputs)}
    return function.derived["positions"].get(id(origin(function.outputs[output], hands_on)))


def origin(x: SymbolicTensor, hands_on: HandsOn = is_copy) -> SymbolicTensor:
    """The earliest tensor of its graph that `x` merely hands on."""
    while True:
        op, at = x.op, x.value_index
        if hands_on(op):
            x = op.inputs[0]
        elif op.type in LOOP_OPS and source_position(op.attrs["body"], at, hands_on) == at:
            x = op.inputs[at]
        elif op.type in CALLEES and op.type not in LOOP_OPS and op.rule is None:
            callees = functions_in(op.attrs)
            first, *others = (source_position(f, at, hands_on) for f in callees)
            if first is None or any(other != first for other in others):
                return x
            x = op.inputs[first - len(callees[0].inputs)]
        else:
            return x


def invariants(loop: Loop, hands_on: HandsOn = is_copy) -> dict[int, Tensor]:
    """By position, the inputs that a loop's body merely hands on."""
    inputs = enumerate(loop.inputs)
    return {at: x for at, x in inputs if source_position(loop.body, at, hands_on) == at}


def escaping(function: Function, ops: Collection[str], is_loop: bool = False) -> set[int]:
    """The positions of the inputs that reach any op but these, or that the function gives out."""
    if (key := (ops, is_loop)) in function.derived:
        return function.derived[key]
    positions = {id(x): at for at, x in enumerate(function.inputs)}
    found = set()
    for op in function.operations():
        uses = [(at, positions[id(x)]) for at, x in enumerate(op.inputs) if id(x) in positions]
        for at, position in uses if op.type not in ops else ():
            if op.type == "Identity" or op.type in LOOP_OPS:
                positions[id(op.outputs[at])] = position
            if op.type != "Identity" and _escapes_within(op, at, ops):
                found.add(position)
    for at, y in enumerate(function.outputs):
        if id(y) in positions and not (is_loop and positions[id(y)] == at):
            found.add(positions[id(y)])
    return function.derived.setdefault(key, found)


def _escapes_within(op: Operation, at: int, ops: Collection[str]) -> bool:
    return op.type not in CALLEES or any(
        at - len(op.inputs) + len(callee.inputs) in escaping(callee, ops, op.type in LOOP_OPS)
        for callee in functions_in(op.attrs)
    )
