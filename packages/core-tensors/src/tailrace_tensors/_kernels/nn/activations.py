"""Activations with their gradients, softmax and the losses built on it."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tailrace_tensors._kernels.nn.operands import require_rank, require_shape
from tailrace_tensors._runtime import Array, Namespace, check, kernel, lax, require

_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


def sigmoid(xp: Namespace, x: Array) -> Array:
    """The logistic function."""
    return 1 / (1 + np.exp(-x)) if xp is np else lax.logistic(x)


def _elu(xp: Namespace, x: Array, alpha: float = 1) -> Array:
    return xp.where(x < 0, alpha * xp.expm1(xp.minimum(x, 0)), x)


ACTIVATIONS: dict[str, Callable[[Namespace, Array], Array]] = {
    "Relu": lambda xp, x: xp.maximum(x, 0),
    "Relu6": lambda xp, x: x.clip(0, 6),
    "Elu": _elu,
    "Selu": lambda xp, x: _SELU_SCALE * _elu(xp, x, _SELU_ALPHA),
    "Softplus": lambda xp, x: xp.maximum(x, 0) + xp.log1p(xp.exp(-abs(x))),
    "Softsign": lambda xp, x: x / (abs(x) + 1),
}
# Each is a function of the activation's input, except that Elu's and Selu's take its output.
_SLOPES: dict[str, Callable[[Namespace, Array], Array]] = {
    "ReluGrad": lambda xp, x: x > 0,
    "Relu6Grad": lambda xp, x: (x > 0) & (x < 6),
    "EluGrad": lambda xp, y: xp.where(y < 0, y + 1, 1),
    "SeluGrad": lambda xp, y: xp.where(y < 0, y + _SELU_SCALE * _SELU_ALPHA, _SELU_SCALE),
    "SoftplusGrad": sigmoid,
    "SoftsignGrad": lambda xp, x: 1 / xp.square(abs(x) + 1),
}

for _op, _function in ACTIVATIONS.items():
    kernel(_op, widen=True)(_function)


@kernel(*_SLOPES, widen=True)
def activation_grad(xp: Namespace, grad: Array, x: Array, *, op: str) -> Array:
    require_shape(x.shape, gradients=grad)
    return grad * _SLOPES[op](xp, x)


@kernel("LeakyRelu", widen=True)
def leaky_relu(xp: Namespace, x: Array, *, alpha: float) -> Array:
    if xp is np and 0 < alpha <= 1:  # NumPy's `where` is several times slower.
        return np.maximum(x, x * alpha)
    return xp.where(x > 0, x, x * alpha)


@kernel("LeakyReluGrad", widen=True)
def leaky_relu_grad(xp: Namespace, grad: Array, x: Array, *, alpha: float) -> Array:
    require_shape(x.shape, gradients=grad)
    return xp.where(x > 0, grad, grad * alpha)


def _shifted(logits: Array) -> Array:
    require(logits.ndim, "logits must have at least one axis.")
    return logits - logits.max(-1, keepdims=True, initial=-np.inf)


@kernel("Softmax", widen=True)
def softmax(xp: Namespace, logits: Array) -> Array:
    shifted = _shifted(logits)
    powers = np.exp(shifted, out=shifted) if xp is np else xp.exp(shifted)
    powers *= 1 / powers.sum(-1, keepdims=True)
    return powers


@kernel("LogSoftmax", widen=True)
def log_softmax(xp: Namespace, logits: Array) -> Array:
    shifted = _shifted(logits)
    return shifted - xp.log(xp.exp(shifted).sum(-1, keepdims=True))


@kernel("SoftmaxCrossEntropyWithLogits", widen=True)
def cross_entropy(xp: Namespace, logits: Array, labels: Array) -> tuple[Array, Array]:
    logits, labels = xp.broadcast_arrays(logits, labels)
    require_rank(2, logits=logits)
    logs = log_softmax(xp, logits)
    return -(labels * logs).sum(1), xp.exp(logs) - labels


@kernel("SparseSoftmaxCrossEntropyWithLogits", widen=True)
def sparse_cross_entropy(xp: Namespace, logits: Array, labels: Array) -> tuple[Array, Array]:
    require_rank(2, logits=logits)
    batch, classes = logits.shape
    require_shape((batch,), labels=labels)
    require(classes, "there must be at least one class.")
    valid = (labels >= 0) & (labels < classes)
    check(valid, lambda: f"the label {labels[~valid][0]} is not in [0, {classes}).")
    logs = log_softmax(xp, logits)
    if xp is np:
        slopes, places = np.exp(logs), (np.arange(batch), labels)
        slopes[places] -= 1
        return -logs[places], slopes
    chosen = labels[:, None] == xp.arange(classes)
    return -xp.where(chosen, logs, 0).sum(1), xp.exp(logs) - chosen


@kernel("L2Loss", widen=True)
def l2_loss(xp: Namespace, x: Array) -> Array:
    return (x * x).sum() / 2
