"""Losses, computed from logits so that they neither overflow nor round to zero."""

from __future__ import annotations

import math
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._context import context
from tailrace_tensors._core.shapes import (
    axis_count,
    axis_of,
    dimension,
    joined,
    outer_shape,
    span,
)
from tailrace_tensors._operands import alike, as_type
from tailrace_tensors._values.composites import map_values
from tailrace_tensors._values.ragged import RaggedTensor
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

__all__ = [
    "compute_average_loss",
    "l2_loss",
    "log_poisson_loss",
    "scale_regularization_loss",
    "sigmoid_cross_entropy_with_logits",
    "softmax_cross_entropy_with_logits",
    "sparse_softmax_cross_entropy_with_logits",
    "weighted_cross_entropy_with_logits",
]


def _paired(labels: Any, logits: Any) -> tuple[Any, Any]:
    if isinstance(labels, RaggedTensor) or isinstance(logits, RaggedTensor):
        return labels, logits
    if labels is None or logits is None:
        raise ValueError("Both labels and logits are needed.")
    logits, labels = alike(logits, labels)
    if not labels.shape.is_compatible_with(logits.shape):
        raise ValueError(
            f"Labels and logits must have one shape, but have {labels.shape} and {logits.shape}."
        )
    return labels, logits


def _rows(x: Tensor) -> Tensor:
    """A matrix with the last axis of `x`, and float32 in place of any 16-bit type."""
    x = as_type(x, dtypes.float32) if x.dtype.size == 2 else x
    if x.ndim == 2:
        return x
    return ops.Reshape(x, [ops.Prod(joined(outer_shape(x, -1)), 0), dimension(x, -1)])


def softmax_cross_entropy_with_logits(
    labels: Any, logits: Any, axis: int = -1, name: str | None = None
) -> Tensor:
    """The cross entropy of `softmax(logits)` along `axis`, against the distributions `labels`."""
    logits = convert_to_tensor(logits)
    labels = as_type(labels, logits.dtype)
    if axis != -1:
        axis, rank = axis_of(logits, axis), axis_count(logits)
        order = joined(span(0, axis), span(axis + 1, rank), [axis])
        logits, labels = ops.Transpose(logits, order), ops.Transpose(labels, order)
    loss = ops.SoftmaxCrossEntropyWithLogits(_rows(logits), _rows(labels)).loss
    return as_type(ops.Reshape(loss, joined(outer_shape(logits, -1))), logits.dtype)


def sparse_softmax_cross_entropy_with_logits(
    labels: Any, logits: Any, name: str | None = None
) -> Tensor:
    """The cross entropy of `softmax(logits)`, against the number of the right class."""
    labels, logits = convert_to_tensor(labels), convert_to_tensor(logits)
    if logits.shape.rank == 0 or not labels.shape.is_compatible_with(logits.shape[:-1]):
        raise ValueError(
            f"The labels must have the shape of the logits, {logits.shape}, without its last "
            f"axis, but have {labels.shape}."
        )
    if logits.ndim == 2 and logits.dtype.size > 2:
        return ops.SparseSoftmaxCrossEntropyWithLogits(logits, labels).loss
    loss = ops.SparseSoftmaxCrossEntropyWithLogits(_rows(logits), ops.Reshape(labels, [-1])).loss
    return as_type(ops.Reshape(loss, ops.Shape(labels)), logits.dtype)


def sigmoid_cross_entropy_with_logits(
    labels: Any = None, logits: Any = None, name: str | None = None
) -> Tensor:
    """The cross entropy of each `sigmoid(logit)`, against the probability in `labels`."""
    labels, logits = _paired(labels, logits)
    # Selecting, unlike `max` and `abs`, gives the right gradient at zero.
    high = map_values(lambda x: ops.SelectV2(x >= 0, x, 0), logits)
    low = map_values(lambda x: ops.SelectV2(x >= 0, -x, x), logits)
    return high - logits * labels + ops.Log1p(ops.Exp(low))


def weighted_cross_entropy_with_logits(
    labels: Any, logits: Any, pos_weight: Any, name: str | None = None
) -> Tensor:
    """`sigmoid_cross_entropy_with_logits`, with the positive term multiplied by `pos_weight`."""
    labels, logits = _paired(labels, logits)
    weight = 1 + ops.Mul(pos_weight, labels) - labels
    return (1 - labels) * logits + weight * ops.Softplus(-logits)


def log_poisson_loss(
    targets: Any, log_input: Any, compute_full_loss: bool = False, name: str | None = None
) -> Tensor:
    """A Poisson's negative log likelihood. The full loss adds Stirling's `log(targets!)`."""
    targets, log_input = _paired(targets, log_input)
    loss = ops.Exp(log_input) - log_input * targets
    if not compute_full_loss:
        return loss
    stirling = targets * ops.Log(targets) - targets + 0.5 * ops.Log(2 * math.pi * targets)
    return loss + ops.SelectV2((targets >= 0) & (targets <= 1), 0, stirling)


def l2_loss(t: Any, name: str | None = None) -> Tensor:
    """Half of the sum of squares."""
    return ops.L2Loss(t)


def _total(x: Any) -> Tensor:
    return ops.Sum(ops.Reshape(x, [-1]), 0)


def compute_average_loss(
    per_example_loss: Any, sample_weight: Any = None, global_batch_size: Any = None
) -> Tensor:
    """The sum of the weighted losses, divided by the batch size of all the replicas together."""
    loss = convert_to_tensor(per_example_loss)
    if global_batch_size is None:
        global_batch_size = ops.Shape(loss)[0] * context.replicas
    size = convert_to_tensor(global_batch_size)
    if not size.dtype.is_integer:
        raise TypeError(f"global_batch_size must be an integer, but is {size.dtype.name}.")
    size.shape.assert_is_compatible_with([])
    if sample_weight is not None:
        weight = as_type(sample_weight, loss.dtype)
        if None in (weight.ndim, loss.ndim):  # One last axis comes or goes, as below.
            rank, own = axis_count(loss), axis_count(weight)
            is_near = ops.Equal(ops.Abs(rank - own), 1)
            weight = ops.Reshape(
                weight, joined(ops.Shape(weight), [1])[: ops.SelectV2(is_near, rank, own)]
            )
        elif weight.ndim and abs(extra := weight.ndim - loss.ndim) == 1:
            weight = ops.ExpandDims(weight, -1) if extra < 0 else weight[..., 0]
        loss = loss * weight
    return ops.DivNoNan(_total(loss), as_type(size, loss.dtype))


def scale_regularization_loss(regularization_loss: Any) -> Tensor:
    """The sum of the losses, as this replica's share of it."""
    total = _total(regularization_loss)
    return total if context.replicas == 1 else total / context.replicas
