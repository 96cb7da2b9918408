"""Rewrites that put cheaper nodes in the place of others. What they leave unused is pruned."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from tailrace_formats import dtypes
from tailrace_graphs._compiler.builder import Builder
from tailrace_graphs._compiler.ir import Apply, Block, Loop, Node, Value
from tailrace_tensors.extend import gate_ops

_SMALL = 16  # Elements, up to which equal constants count as one.
_ARITHMETIC = frozenset({"Add", "AddV2", "Sub", "Mul", "Neg"})
_CURVES = frozenset({"Sigmoid", "Erf", "Erfc"})
_PROBES = np.array([-5.1, -2.3, -1.1, -0.4, 0.03, 0.7, 1.3, 2.9, 7.7, 1e4], np.float32)
_MAX_GROWTH = 8  # Of a sequence that is multiplied ahead, since it is then held whole.
_FACTORS = frozenset({"MatMul", "BatchMatMulV2", "Einsum", "Conv2D"})


def multiply_by_reciprocals(builder: Builder) -> None:
    """Turn division by a constant into multiplication, as TensorFlow's graph optimizer does.

    It is done for the rounding: image models take the floor of such quotients to get a size.
    """
    for node in builder.block.walk():
        if isinstance(node, Apply) and node.kind in ("Div", "RealDiv"):
            dtype, divisor = node.op.attrs["T"], node.inputs[1].constant
            if divisor is not None and dtype in (dtypes.float32, dtypes.float64):
                node.op = builder.op("Mul", {"T": dtype})
                node.inputs[1] = builder.value(dtype, np.asarray(1 / divisor))


def _identity(value: Value) -> Hashable:
    array = value.constant
    is_small = type(array) is np.ndarray and array.size <= _SMALL and not array.dtype.hasobject
    return (value.dtype, array.shape, array.tobytes()) if is_small else value


def merge_repeats(block: Block, same: dict[Value, Value] | None = None) -> None:
    """Have the users of a node that repeats an earlier one of its block use that one."""
    same = {} if same is None else same
    first: dict[Hashable, Node] = {}
    for node in block.nodes:
        node.inputs = [same.get(value, value) for value in node.inputs]
        for inner in node.blocks:
            merge_repeats(inner, same)
        if not isinstance(node, Apply) or node.effect or node.guard or node.op.kernel.state:
            continue
        # Tensor lists stay apart, since compiled code updates each in place.
        if all(y.dtype and y.dtype.is_numpy_compatible for y in node.outputs):
            earlier = first.setdefault((node.op, *map(_identity, node.inputs)), node)
            same.update(zip(node.outputs, earlier.outputs))
    block.results = [same.get(value, value) for value in block.results]


def fold_padding(builder: Builder) -> None:
    """Have a convolution pad its own input, in place of a copy with zeros around it."""
    for node in builder.block.walk():
        if isinstance(node, Apply) and node.kind in ("Conv2D", "DepthwiseConv2dNative"):
            pad, attrs = node.inputs[0].node, node.op.attrs
            is_plain = (attrs["padding"], attrs["data_format"]) == ("VALID", "NHWC")
            if not (is_plain and pad and pad.kind == "Pad" and not attrs["explicit_paddings"]):
                continue
            sizes = pad.inputs[1].constant
            if np.shape(sizes) == (4, 2) and sizes.min() >= 0 and not sizes[::3].any():
                own = {"padding": "EXPLICIT", "explicit_paddings": tuple(sizes.ravel().tolist())}
                node.op, node.inputs[0] = builder.op(node.kind, {**attrs, **own}), pad.inputs[0]


def name_gates(block: Block) -> None:
    """Make one node of the arithmetic that amounts to swish or GELU, however it is spelled.

    Such a formula has one variable and one curve, so it is smooth, and a few points tell it apart.
    """
    nodes = list(block.walk())
    if not any(node.kind in _CURVES for node in nodes):
        return
    gates = {op: op.apply(np, [_PROBES])[0] for op in gate_ops()}
    blocks = [block, *(inner for node in nodes for inner in node.blocks)]
    uses = collections.Counter(
        itertools.chain(*(n.inputs for n in nodes), *(b.results for b in blocks))
    )
    formulas: dict[Value, tuple[Value, int, np.ndarray]] = {}  # The variable, curves, and values.
    for node in nodes:
        is_smooth = node.kind in _ARITHMETIC or node.kind in _CURVES
        if not (is_smooth and isinstance(node, Apply) and node.op.attrs["T"] is dtypes.float32):
            continue
        terms = {
            x: formulas.get(x, (x, 0, _PROBES))
            for x in node.inputs
            if np.shape(x.constant) or x.constant is None
        }
        variables = {variable for variable, _, _ in terms.values()}
        curves = sum(count for _, count, _ in terms.values()) + (node.kind in _CURVES)
        if len(variables) != 1 or curves > 1 or node.guard:
            continue
        [values] = node.op.apply(
            np, [terms[x][2] if x in terms else x.constant for x in node.inputs]
        )
        [variable], [y] = variables, node.outputs
        fitting = (
            op for op, own in gates.items() if curves and np.allclose(values, own, 1e-6, 5e-7)
        )
        if op := next(fitting, None):
            node.op, node.inputs = op, [variable]
        elif not curves or uses[y] == 1:  # A curve that a gradient needs too is not made twice.
            formulas[y] = variable, curves, values


def _sequence_of(product: Node, outside: set[Node], shapes: Mapping[Value, Any]) -> Any:
    """If a loop's product is worth making ahead, the nodes that cut and index its sequence."""
    if not (isinstance(product, Apply) and product.kind == "MatMul") or product.guard:
        return None
    (x, weights), attrs = product.inputs, product.op.attrs
    get = x.node if x.node and x.node.kind == "TensorListGetItem" else None
    cut = get and get.inputs[0].node
    if not (cut and cut in outside and cut.kind == "TensorListFromTensor") or cut.guard:
        return None
    item, matrix = cut.inputs[1].constant, shapes.get(weights, np.shape(weights.constant))
    if np.shape(item) != (2,) or len(matrix) != 2 or attrs["transpose_a"] or attrs["transpose_b"]:
        return None
    return (cut, get) if item[1] == matrix[0] and matrix[1] <= _MAX_GROWTH * matrix[0] else None


def multiply_ahead(builder: Builder, prologue: Sequence[Apply]) -> None:
    """Where a loop multiplies each item of a sequence by the same weights, do all before it."""
    reads = (node for node in prologue if node.kind == "ReadVariableOp")
    shapes = {node.outputs[0]: np.shape(node.inputs[0].constant.value) for node in reads}
    block, any_shape = builder.block, builder.value(dtypes.int32, np.array(-1, np.int32))
    nodes, outside, block.nodes = block.nodes, set(block.nodes), []
    for node in nodes:
        for inner in node.blocks[1].nodes if isinstance(node, Loop) and not node.guard else ():
            if (found := _sequence_of(inner, outside, shapes)) and isinstance(inner, Apply):
                (cut, get), (x, weights) = found, inner.inputs
                product = builder.op("BatchMatMulV2", {"T": x.dtype})
                [whole] = builder.apply(inner.name, product, [cut.inputs[0], weights], ())
                [items] = builder.apply(inner.name, cut.op, [whole, any_shape], ())
                inner.op, inner.inputs = get.op, [items, get.inputs[1], any_shape]
        block.nodes.append(node)


def round_factors(builder: Builder, block: Block) -> None:
    """Have float32 products and convolutions take bfloat16. Their sums and results stay float32."""
    cast = builder.op("Cast", {"SrcT": dtypes.float32, "DstT": dtypes.bfloat16})
    nodes, block.nodes = block.nodes, []
    for node in nodes:
        for inner in node.blocks:
            round_factors(builder, inner)
        is_product = node.kind in _FACTORS and len(node.inputs) == 2
        if is_product and node.outputs[0].dtype is dtypes.float32:
            with builder.nested(node.name, block):
                node.inputs = [
                    builder.apply(node.name, cast, [x], node.guard)[0] for x in node.inputs
                ]
        block.nodes.append(node)
