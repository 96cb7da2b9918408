"""Convolution and pooling.

A convolution and its two transposes are the partial derivatives of one form, which is linear in
the input, the filter and the output's gradient. So each of the three has the other two as its rule.
"""

from __future__ import annotations

from typing import Any

from tailrace_gradients._registry import gradient
from tailrace_gradients._rules.common import shape_of
from tailrace_gradients._rules.siblings import sibling
from tailrace_tensors.extend import Record, ops


def _register_convolution(forward: str, version: str = "") -> None:
    to_input, to_filter = (f"{forward}Backprop{part}{version}" for part in ("Input", "Filter"))

    def partials(op: Record, x: Any, weights: Any, y: Any) -> Any:
        return (
            lambda: sibling(op, to_input, shape_of(x), weights, y),
            lambda: sibling(op, to_filter, x, shape_of(weights), y),
            lambda: sibling(op, forward, x, weights),
        )

    gradient(forward)(lambda g, x, weights, *, op: partials(op, x, weights, g)[:2])
    gradient(to_input)(lambda g, _, weights, y, *, op: partials(op, g, weights, y))
    gradient(to_filter)(lambda g, x, _, y, *, op: partials(op, x, g, y))


_register_convolution("Conv2D")
_register_convolution("Conv3D", "V2")
_register_convolution("DepthwiseConv2dNative")


@gradient("Dilation2D")
def dilation(g: Any, x: Any, weights: Any, *, op: Record) -> Any:
    return (
        lambda: sibling(op, "Dilation2DBackpropInput", x, weights, g),
        lambda: sibling(op, "Dilation2DBackpropFilter", x, weights, g),
    )


@gradient("AvgPool", "AvgPool3D")
def average_pool(g: Any, x: Any, *, op: Record) -> Any:
    return sibling(op, f"{op.type}Grad", shape_of(x), g)


@gradient("AvgPoolGrad", "AvgPool3DGrad")
def average_pool_grad(g: Any, shape: Any, grad: Any, *, op: Record) -> Any:
    return None, sibling(op, op.type.removesuffix("Grad"), g)


@gradient("MaxPool", "MaxPool3D", "MaxPoolV2")
def max_pool(g: Any, x: Any, *window: Any, op: Record, out: Any) -> Any:
    name = "MaxPoolGradV2" if window else f"{op.type}Grad"
    return sibling(op, name, x, out, g, *window)


_TRANSPOSES = {
    "MaxPoolGrad": "MaxPoolGradGrad",
    "MaxPoolGradGrad": "MaxPoolGrad",
    "MaxPool3DGrad": "MaxPool3DGradGrad",
    "MaxPool3DGradGrad": "MaxPool3DGrad",
    "MaxPoolGradV2": "MaxPoolGradGradV2",
}


@gradient(*_TRANSPOSES)
def max_pool_grad(g: Any, x: Any, y: Any, grad: Any, *window: Any, op: Record) -> Any:
    return (
        lambda: ops.ZerosLike(x),
        lambda: ops.ZerosLike(y),
        lambda: sibling(op, _TRANSPOSES[op.type], x, y, g, *window),
    )


@gradient("MaxPoolWithArgmax", zeros=False)
def max_pool_with_argmax(g: Any, x: Any, *, op: Record, out: Any) -> Any:
    return sibling(op, "MaxPoolGradWithArgmax", x, g[0], out[1])


@gradient("FractionalMaxPool", zeros=False)
def fractional_max_pool(g: Any, x: Any, *, op: Record, out: Any) -> Any:
    return sibling(op, "FractionalMaxPoolGrad", x, out[0], g[0], *out[1:])


@gradient("FractionalAvgPool", zeros=False)
def fractional_average_pool(g: Any, x: Any, *, op: Record, out: Any) -> Any:
    return sibling(op, "FractionalAvgPoolGrad", ops.Shape(x, out_type="int64"), g[0], *out[1:])
