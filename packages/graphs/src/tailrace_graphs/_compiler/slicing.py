"""Telling whether a segment may run a large batch a few rows at a time, within the cache.

Shapes are worked out for the whole batch and for a slice. Every value has to be the same in both,
or else have the batch's rows, in order and apart, along its first axis. What is not proved is
refused.
"""

from __future__ import annotations

import enum
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tailrace_graphs._compiler.ir import Apply, Block, Node, Value
from tailrace_tensors import extend

MAX_SLICE_BYTES = 7 * 2**20  # Of the largest value. A few such are alive at once.


class _Kind(enum.Enum):
    SAME = enum.auto()
    ROWS = enum.auto()
    SIZE = enum.auto()  # It follows from the number of rows, and may only shape other values.
    VERDICT = enum.auto()  # Whether something holds for all rows, which may only be asserted.


def _off_first_axis(axes: Any, x: Any) -> bool:
    return axes.constant is not None and all(axis % len(x.shape) for axis in axes.constant)


def _broadcasts(attrs: Any, rows: list[bool], inputs: list[Any], y: Any) -> bool:
    rank = len(y.shape)
    return all(
        len(x.shape) == rank and x.shape[0] == y.shape[0]
        if has_rows
        else len(x.shape) < rank or x.shape[0] == 1
        for has_rows, x in zip(rows, inputs)
    )


def _first(test: Callable[..., object] = lambda *_: True) -> Callable[..., object]:
    """For an op whose first input alone has rows. `test` takes the attributes and the inputs."""
    return lambda attrs, rows, inputs, y: rows[0] and not any(rows[1:]) and test(attrs, *inputs)


def _stacked(attrs: Any, rows: list[bool], inputs: list[Any], y: Any) -> bool:
    if inputs[0].shape[2:] and len(y.shape) > 2:
        return _broadcasts(attrs, rows, inputs, y)
    return rows == [True, False] and len(y.shape) == 2 and not attrs["adj_x"]


# Whether a node keeps rows apart, given its attributes, which inputs have rows, and the shapes.
_RULES: dict[str, Callable[..., object]] = {
    op: rule
    for ops, rule in {
        "Add AddV2 Sub Mul RealDiv Maximum Minimum Pow SquaredDifference SelectV2 Less LessEqual "
        "Greater GreaterEqual Equal NotEqual LogicalAnd LogicalOr AddN": _broadcasts,
        "Abs Cast Elu Erf Erfc Exp Floor Gelu LeakyRelu Log LogicalNot Neg Relu Relu6 Rsqrt Selu "
        "Sigmoid Softplus Sqrt Square Swish Tanh StopGradient Identity BiasAdd Reshape Squeeze "
        "ExpandDims Conv2D Conv3D DepthwiseConv2dNative MaxPool AvgPool ResizeBilinear "
        "ResizeNearestNeighbor": _first(),
        "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3": _first(
            lambda attrs, *_: not attrs["is_training"]
        ),
        "Softmax LogSoftmax": _first(lambda attrs, x: len(x.shape) > 1),
        "MatMul": _first(lambda attrs, *_: not attrs["transpose_a"]),
        "Mean Sum Max Min": _first(lambda attrs, x, axes: _off_first_axis(axes, x)),
        "Transpose": _first(lambda attrs, x, order: order.constant and order.constant[0] == 0),
        "Pad": _first(lambda attrs, x, sizes: sizes.constant and sizes.constant[:2] == (0, 0)),
        "StridedSlice": _first(
            lambda attrs, x, begin, end, strides: (
                attrs["begin_mask"] & attrs["end_mask"] & 1
                and not (
                    attrs["ellipsis_mask"] | attrs["new_axis_mask"] | attrs["shrink_axis_mask"]
                )
                & 1
                and strides.constant
                and strides.constant[0] == 1
            )
        ),
        "BatchMatMulV2": _stacked,
        "ConcatV2": lambda attrs, rows, inputs, y: (
            all(rows[:-1]) and _off_first_axis(inputs[-1], y)
        ),
        "GatherV2": lambda attrs, rows, inputs, y: (
            rows == [False, True, False] and inputs[2].constant == (0,) and not attrs["batch_dims"]
        ),
    }.items()
    for op in ops.split()
}


def _shapes(block: Block, given: Mapping[Value, Any], batched: Sequence[Value], rows: int) -> Any:
    """What is known of each value, if the batch has this many rows."""
    partial = extend.Partial
    known = {
        value: partial((rows, *x.shape[1:]))
        if value in batched
        # The verdict serves every call of these shapes, so it may rest on constants alone.
        else partial(x.shape)
        if value.constant is None
        else partial.of(x)
        for value, x in given.items()
    }
    for node in block.nodes:
        assert isinstance(node, Apply)
        inputs = [known[value] for value in node.inputs]
        known.update(zip(node.outputs, extend.infer(node.op.schema.name, node.op.attrs, inputs)))
    return known


def _kind(node: Apply, kinds: list[_Kind], whole: Any, part: Any, ratio: tuple[int, int]) -> Any:
    """That of the node's first output, or None if its rows may mix."""
    if all(kind is _Kind.SAME for kind in kinds):
        return _Kind.SAME
    if node.kind == "Assert":
        return _Kind.SAME if kinds[0] is _Kind.VERDICT else None
    y = node.outputs[0]
    if _Kind.VERDICT in kinds or not all(known[y].dims.complete for known in (whole, part)):
        return None
    if _Kind.ROWS not in kinds or node.op.kernel.shape_only:
        is_same = whole[y] == part[y] and whole[y].constant is not None
        return _Kind.SAME if is_same else _Kind.SIZE
    if _Kind.SIZE in kinds and node.kind != "Reshape":
        return None
    large, small = whole[y].shape, part[y].shape
    if not large:
        return _Kind.VERDICT if node.kind == "All" else None
    is_in_step = large[1:] == small[1:] and large[0] * ratio[1] == small[0] * ratio[0] > 0
    rows, rule = [kind is _Kind.ROWS for kind in kinds], _RULES.get(node.kind)
    if is_in_step and large[0] % ratio[0] == 0 and rule:
        return (
            _Kind.ROWS
            if rule(node.op.attrs, rows, [whole[x] for x in node.inputs], whole[y])
            else None
        )
    return None


def _is_plain(node: Node) -> bool:
    effect = extend.Effect.CHECKS if node.kind == "Assert" else extend.Effect.NONE
    return (
        isinstance(node, Apply)
        and node.effect is effect
        and not (node.guard or node.op.kernel.state)
    )


def rows_in_a_slice(
    block: Block, given: Mapping[Value, Any], batched: Sequence[Value]
) -> int | None:
    """How many rows of the `batched` inputs to run at once, if fewer than all are right and pay."""
    if not (
        all(map(_is_plain, block.nodes)) and all(type(x) is np.ndarray for x in given.values())
    ):
        return None
    count = len(given[batched[0]])
    try:
        whole = _shapes(block, given, batched, count)
        sizes = [
            math.prod(whole[y].shape) * y.dtype.size
            for node in block.nodes
            for y in node.outputs
            if y.dtype and whole[y].dims.complete
        ]
        largest = max(sizes, default=0)
        if largest <= 2 * MAX_SLICE_BYTES:
            return None
        most = max(MAX_SLICE_BYTES * count // largest, 1)
        rows = next((n for n in range(most, most // 2, -1) if count % n == 0), most)
        parts = {n: _shapes(block, given, batched, n) for n in {rows, count % rows} - {0}}
    except ValueError:  # Some shape is tied to the whole batch.
        return None
    for size, part in parts.items():
        kinds = {value: _Kind.ROWS if value in batched else _Kind.SAME for value in given}
        for node in block.nodes:
            assert isinstance(node, Apply)
            if not all(value in kinds for value in node.inputs):
                return None
            if not (
                kind := _kind(node, [kinds[x] for x in node.inputs], whole, part, (count, size))
            ):
                return None
            kinds.update(dict.fromkeys(node.outputs[: None if kind is _Kind.SAME else 1], kind))
        if any(kinds.get(value) is not _Kind.ROWS for value in block.results):
            return None
    return rows
