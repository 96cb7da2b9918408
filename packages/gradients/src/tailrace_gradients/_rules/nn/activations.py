"""Activations, softmax and the losses built on it."""

from __future__ import annotations

from typing import Any

from tailrace_gradients._registry import gradient
from tailrace_gradients._rules.common import unbroadcast
from tailrace_gradients._rules.siblings import sibling
from tailrace_tensors.extend import Record, ops


@gradient("Relu", "Relu6", "Elu", "Selu")
def by_output(g: Any, x: Any, *, op: Record, out: Any) -> Any:
    return sibling(op, f"{op.type}Grad", g, out)


@gradient("LeakyRelu", "Softplus", "Softsign")
def by_input(g: Any, x: Any, *, op: Record) -> Any:
    return sibling(op, f"{op.type}Grad", g, x)


@gradient("ReluGrad", "Relu6Grad", "LeakyReluGrad")
def piecewise_linear_grad(g: Any, grad: Any, x: Any, *, op: Record) -> Any:
    return lambda: sibling(op, op.type, g, x), lambda: ops.ZerosLike(x)


@gradient("EluGrad", "SeluGrad")
def exponential_grad(g: Any, grad: Any, y: Any, *, op: Record) -> Any:
    return lambda: sibling(op, op.type, g, y), lambda: ops.SelectV2(y < 0, g * grad, 0)


@gradient("SoftplusGrad")
def softplus_grad(g: Any, grad: Any, x: Any) -> Any:
    return lambda: ops.SoftplusGrad(g, x), lambda: g * grad * ops.Sigmoid(x) * ops.Sigmoid(-x)


@gradient("Softmax")
def softmax(g: Any, logits: Any, *, out: Any) -> Any:
    return (g - ops.Sum(g * out, -1, keep_dims=True)) * out


@gradient("LogSoftmax")
def log_softmax(g: Any, logits: Any, *, out: Any) -> Any:
    return g - ops.Sum(g, -1, keep_dims=True) * ops.Exp(out)


@gradient("SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits", zeros=False)
def cross_entropy(g: Any, logits: Any, labels: Any, *, op: Record, out: Any) -> Any:
    """The second output is the loss's slope, so only a second derivative sends it a gradient."""
    rows = ops.ExpandDims(ops.ZerosLike(out[0]) if g[0] is None else g[0], -1)
    slope = rows * out[1]
    if g[1] is not None:
        slope += softmax(g[1], logits, out=ops.Softmax(logits))
    if op.type.startswith("Sparse"):
        return slope
    return (
        lambda: unbroadcast(slope, logits),
        lambda: unbroadcast(rows * -ops.LogSoftmax(logits), labels),
    )


@gradient("L2Loss")
def l2_loss(g: Any, x: Any) -> Any:
    return x * g
