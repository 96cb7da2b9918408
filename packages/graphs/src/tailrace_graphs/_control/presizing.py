"""Giving a growing TensorArray its final size before a loop, so that XLA can take that loop.

It is done if the steps can be counted, and each writes the next element and looks at no other.
"""

from __future__ import annotations

from tailrace_formats import dtypes
from tailrace_graphs._building.functions import needed
from tailrace_graphs._control.counting import count_steps, stride_of
from tailrace_graphs._control.flow import origin
from tailrace_graphs._control.nodes import Loop, within
from tailrace_tensors import Tensor
from tailrace_tensors.extend import ops


def _presized(loop: Loop, at: int) -> Loop | None:
    body, write = loop.body, origin(loop.body.outputs[at]).op
    if write.type != "TensorListSetItem" or not write.attrs["resize_if_index_out_of_bounds"]:
        return None
    items, index, item = map(origin, write.inputs)
    position = next((k for k, x in enumerate(body.inputs) if x is index), None)
    appends = index.op.type == "TensorListLength" and origin(index.op.inputs[0]) is items
    if items is not body.inputs[at] or not (
        appends or (position and stride_of(loop, position) == 1)
    ):
        return None
    others = [item, *body.outputs[:at], *body.outputs[at + 1 :]]
    used = [*needed([*(y.op for y in others), *body.effects]), *needed(loop.cond.effects)]
    if {items.op, loop.cond.inputs[at].op} & {*used, *needed([loop.cond.outputs[0].op])}:
        return None
    if (count := count_steps(loop)).bound is None or not count.is_exact:
        return None
    length = ops.TensorListLength(loop.inputs[at])
    first: Tensor = length if position is None else loop.inputs[position]
    size = ops.Maximum(length, ops.SelectV2(count.bound > 0, first + count.bound, 0))
    loop = loop.carrying([first], lambda index: [index + 1])
    with within(body.graph):
        written = ops.TensorListSetItem(items, loop.body.inputs[-1], write.inputs[2])
    outputs, inputs = list(loop.body.outputs), list(loop.inputs)
    outputs[at], inputs[at] = written, ops.TensorListResize(inputs[at], size)
    return Loop(loop.cond, loop.body.but(outputs=outputs), inputs)


def presized(loop: Loop) -> Loop:
    """A loop that gives the same, perhaps with more variables at the end."""
    for at, x in enumerate(loop.inputs):
        if x._dtype is dtypes.variant:
            loop = _presized(loop, at) or loop
    return loop
