"""Running a product or a convolution, and the ops that follow it, as one of the CPU's layers.

Nothing here raises: what a layer cannot take on is left to the op's own kernel.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tailrace_base.errors import OpError
from tailrace_tensors._kernels.array.shapes import reshape
from tailrace_tensors._kernels.linalg.products import product_layer
from tailrace_tensors._kernels.nn.convolution import convolution_layer, plan
from tailrace_tensors._runtime import Array, Cell, Namespace, is_traced, native

if TYPE_CHECKING:
    from tailrace_tensors._runtime.ops import Op


def _product(xp: Namespace, op: Op, x: Array, y: Array) -> Any:
    if op.name == "MatMul":
        turns = op.attrs["transpose_a"], op.attrs["transpose_b"]
        return product_layer(xp, x, y, *turns) if x.ndim == y.ndim == 2 else None
    turns = op.attrs["adj_x"], op.attrs["adj_y"]
    return product_layer(xp, x, y, *turns) if min(x.ndim, y.ndim) > 1 else None


def _convolution(xp: Namespace, op: Op, x: Array, weights: Array) -> Any:
    names = ("strides", "padding", "explicit_paddings", "dilations", "data_format")
    conv = plan(op.name, x.shape, weights.shape, *[op.attrs[name] for name in names])
    return convolution_layer(xp, x, weights, conv) if conv.channel_axis == -1 else None


def _biased(layer: Any, op: Op, bias: Array) -> Any:
    is_last = op.attrs["data_format"] == "NHWC" and bias.shape == layer.shape[-1:]
    return layer.plus(bias) if is_last and len(layer.shape) > 1 else None


def _normalized(layer: Any, op: Op, *moments: Array) -> Any:
    (scale, offset, mean, variance), attrs = moments, op.attrs
    if attrs["is_training"] or attrs["data_format"] != "NHWC" or len(layer.shape) != 4:
        return None
    if any(moment.shape != layer.shape[-1:] for moment in moments):
        return None
    scale = scale / (variance + attrs["epsilon"]) ** 0.5
    return (scaled := layer.times(scale)) and scaled.plus(offset - mean * scale)


def _reshaped(layer: Any, op: Op, shape: Array) -> Any:
    stand_in = np.broadcast_to(False, layer.shape)
    return None if is_traced(shape) else layer.reshaped(reshape(np, stand_in, shape).shape)


def _raised(layer: Any, op: Op, term: Array) -> Any:
    return layer.plus(term)


def _lowered(layer: Any, op: Op, term: Array) -> Any:
    return layer.plus(-term) if term.size < math.prod(layer.shape) else None


def _activated(layer: Any, op: Op) -> Any:
    return layer.activated(op.name.lower())


def _updating(layer: Any, op: Op, cell: Any) -> Any:
    if type(cell) is not Cell or getattr(cell.value, "shape", None) != layer.shape:
        return None
    step = layer.times(np.float32(-1 if "Sub" in op.name else 1))
    return step and step.plus(cell.value)


HEADS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["MatMul", "BatchMatMulV2"], _product),
    **dict.fromkeys(["Conv2D", "DepthwiseConv2dNative"], _convolution),
}
# Each takes the layer, the op, and the op's other inputs. It gives the op's first output, or the
# new value of the variable that is its one other input.
FOLLOWERS: dict[str, Callable[..., Any]] = {
    "Add": _raised,
    "AddV2": _raised,
    "FusedBatchNorm": _normalized,
    "FusedBatchNormV2": _normalized,
    "FusedBatchNormV3": _normalized,
    "Relu": _activated,
    "Relu6": _activated,
    "Swish": _activated,
    "Gelu": _activated,
    "BiasAdd": _biased,
    "Mul": lambda layer, op, factor: layer.times(factor),
    "Sub": _lowered,
    "Reshape": _reshaped,
    "AssignAddVariableOp": _updating,
    "AssignSubVariableOp": _updating,
}
COMMUTATIVE = frozenset({"Add", "AddV2", "Mul"})  # The others follow only by their first input.


def run_chain(
    xp: Namespace,
    head: Op,
    factors: Sequence[Array],
    followers: Iterable[tuple[Op, Sequence[Array]]],
    is_reused: bool = False,
) -> tuple[int, Array]:
    """How many ops of a chain ran as a layer, perhaps none, and the result of the last."""
    count, layer, target = 0, None, None
    try:
        if layer := HEADS[head.name](xp, head, *factors):
            is_reused &= factors[1].ndim == 2 or head.name == "Conv2D"
            count, layer = 1, native.with_panels(xp, layer, factors[1], is_reused)
            for op, operands in followers:
                if not (longer := FOLLOWERS[op.name](layer, op, *operands)):
                    break
                count, layer = count + 1, longer
                target = operands[0] if op.kernel.effect else None
    except OpError:
        pass
    try:
        result = layer and layer.run(in_place=bool(target))
    except MemoryError:
        return 0, None
    if target:
        target.write(result)
    return count, result
