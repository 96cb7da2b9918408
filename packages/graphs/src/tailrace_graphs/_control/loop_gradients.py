"""The gradient of a loop, which is a loop over the gradient of its body, last step first.

The forward loop gains a counter, and a list for each residual. Lists are reserved if the steps can
be counted beforehand, and otherwise grow. The backward loop carries the gradients of the variables
that change, and sums up those of the invariants.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from tailrace_formats import dtypes
from tailrace_gradients.extend import add_all, dense, filled, is_differentiable, zeros_for
from tailrace_graphs._building import shapes
from tailrace_graphs._building.calls import backward
from tailrace_graphs._building.function_graphs import trace
from tailrace_graphs._building.functions import Function
from tailrace_graphs._building.operations import SymbolicTensor
from tailrace_graphs._control.counting import Count, count_steps
from tailrace_graphs._control.flow import invariants
from tailrace_graphs._control.nodes import Loop, within
from tailrace_graphs._control.residuals import replay_for
from tailrace_tensors import IndexedSlices, Tensor, constant
from tailrace_tensors.extend import Partial, Record, ops

_STOPS = ("StopGradient", "ZerosLike", "OnesLike")


def _bits(positions: Iterable[int]) -> int:
    return functools.reduce(operator.or_, (1 << at for at in positions), 0)


def _active(body: Function, seeded: Sequence[bool], wanted: Sequence[bool]) -> list[int]:
    """The loop variables on a way, over any number of steps, from a wanted one to a seeded one."""
    sources = {id(x): 1 << at for at, x in enumerate(body.inputs) if is_differentiable(x)}
    for op in body.operations():
        found = functools.reduce(operator.or_, (sources.get(id(x), 0) for x in op.inputs), 0)
        if found and op.type not in _STOPS:
            sources |= {id(y): found for y in op.outputs if is_differentiable(y)}
    reach = [sources.get(id(y), 0) for y in body.outputs]
    useful, varied = (_bits(at for at, x in enumerate(side) if x) for side in (seeded, wanted))
    before = None
    while before != (useful, varied):
        before = useful, varied
        for at, inputs in enumerate(reach):
            useful |= inputs if useful >> at & 1 else 0
            varied |= 1 << at if inputs & varied else 0
    return [at for at in range(len(reach)) if (useful & varied) >> at & 1]


class _Memory(NamedTuple):
    """What a loop keeps for its gradient: the positions of its counter, and of each list by id."""

    steps: Count
    counter: int
    lists: dict[int, int]


def _carry(op: Record, initial: Sequence[Tensor], step: Any) -> None:
    """Give a loop more variables, which `step` takes from one value to the next."""
    op.node._extend(Loop.of_node(op).carrying(initial, step).attrs, initial)


def _remember(op: Record, residuals: Sequence[SymbolicTensor]) -> _Memory:
    """Make a loop keep the value that these tensors of its body have at each step."""
    if (memory := op.attrs["body"].derived.get(_Memory)) is None:
        with within(op.node.graph):
            memory = _Memory(count_steps(Loop.of_node(op)), len(op.node.inputs), {})
            _carry(op, [constant(0)], lambda counter: [counter + 1])
    bound, counter = memory.steps.bound, op.attrs["body"].inputs[memory.counter]
    if new := [x for x in residuals if id(x) not in memory.lists and x is not counter]:
        make, size = (ops.EmptyTensorList, -1) if bound is None else (ops.TensorListReserve, bound)

        def put(items: Tensor, x: Tensor) -> Tensor:
            if bound is None:
                return ops.TensorListPushBack(items, x)
            return ops.TensorListSetItem(items, counter, x)

        memory.lists.update({id(x): at for at, x in enumerate(new, len(op.node.inputs))})
        with within(op.node.graph):
            empty = [make(-1, size, element_dtype=x._dtype) for x in new]
        _carry(op, empty, lambda *lists: map(put, lists, new))
    op.attrs["body"].derived[_Memory] = memory
    return memory


def _recall(op: Record, memory: _Memory, x: SymbolicTensor, index: Tensor) -> Tensor:
    if id(x) not in memory.lists:
        return index  # It is the counter.
    item = ops.TensorListGetItem(op.outputs[memory.lists[id(x)]], index, -1, element_dtype=x._dtype)
    item.known = x.known
    return item


def _plus(total: Tensor, gradient: Any) -> Tensor:
    if isinstance(gradient, IndexedSlices):
        return ops.TensorScatterAdd(total, ops.ExpandDims(gradient.indices, -1), gradient.values)
    return total if gradient is None else add_all([total, gradient])


def of_loop(op: Record, gradients: Sequence[Any], wanted: Sequence[bool]) -> list[Any]:
    """The rule of While."""
    _, body, inputs = loop = Loop.of_node(op)
    fixed = invariants(loop)
    active = _active(body, [g is not None for g in gradients], wanted)
    carried = [at for at in active if at not in fixed]
    if any(inputs[at]._dtype is dtypes.resource for at in carried):
        raise LookupError("A loop that changes which variable a handle names has no gradient.")
    ends = [inputs[at] if at in fixed else op.outputs[at] for at in active]
    seeds = dict(zip(active, map(dense, filled(ends, [gradients[at] for at in active]))))
    seeds = {at: seed for at, seed in seeds.items() if seed is not None}  # A table has none.
    found: dict[int, Any] = _walk_back(op, body, seeds, carried) if carried else seeds
    # As in TensorFlow, what goes into a loop and has no effect gets zeros, and not None.
    return [
        found[at] if at in found else zeros_for(x) if is_wanted else None
        for at, (x, is_wanted) in enumerate(zip(inputs, wanted))
    ]


def _walk_back(
    op: Record, body: Function, seeds: dict[int, Tensor], carried: list[int]
) -> dict[int, Tensor]:
    every = range(len(body.inputs))
    gradient = backward(body, [at in carried for at in every], [at in seeds for at in every])
    # A variable that the body overwrites gets zeros, in the shape that it had at that step.
    lost = [at for at in carried if not gradient.parts[at]]
    lost = [at for at in lost if not _is_of_one_shape(body.inputs[at])]
    replay = replay_for(op, body, gradient, [body.inputs[at] for at in lost])
    memory = _remember(op, replay.kept)
    steps = memory.steps.bound if memory.steps.is_exact else op.outputs[memory.counter]

    def step(done: Tensor, steps: Tensor, *values: Tensor) -> list[Tensor]:
        state, index = dict(zip(seeds, values)), steps - 1 - done
        needs = replay.values([_recall(op, memory, x, index) for x in replay.kept])
        forms = dict(zip(lost, needs[len(gradient.needs) :]))
        found = gradient.apply([state[at] for at in carried], needs[: len(gradient.needs)])
        for at, before in state.items():
            if at not in carried:
                state[at] = _plus(before, found[at])
            else:
                state[at] = dense(*filled([forms.get(at, before)], [found[at]]))
        return [done + 1, steps, *state.values()]

    like = [(dtypes.int32, Partial(()))] * 2 + [
        (g._dtype, shapes.common([body.inputs[at].known if at in carried else shapes.of_value(g)]))
        for at, g in seeds.items()
    ]
    cond = trace("gradient_cond", lambda done, steps, *_: [done < steps], like)
    initial: list[Any] = [constant(0), steps, *seeds.values()]
    results = Loop.of_traces(cond, trace("gradient_body", step, like), initial).add("gradient")
    return dict(zip(seeds, results[2:]))


def _is_of_one_shape(x: SymbolicTensor) -> bool:
    return x.shape.is_fully_defined() and x._dtype is not dtypes.variant
