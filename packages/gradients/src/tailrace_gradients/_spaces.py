"""The space in which a tensor's gradient lies: its zero, and sums.

A gradient is a tensor, `IndexedSlices`, or None for zero. That of a variable's handle is shaped
like the variable, and that of a tensor list is a list.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import tailrace_tensors as tf
from tailrace_formats import dtypes
from tailrace_tensors.extend import Cell, ops, unwrap

Gradient: TypeAlias = Any
DIFFERENTIABLE = frozenset(
    {dtypes.resource.name, dtypes.variant.name}
    | {dtype.name for dtype in dtypes.ALL if dtype.is_floating or dtype.is_complex}
)


def is_differentiable(tensor: Any) -> bool:
    """Whether a tensor's dtype admits a gradient."""
    return tensor._dtype.name in DIFFERENTIABLE


def _held_dtype(handle: Any) -> Any:
    if tf.is_symbolic_tensor(handle):
        return handle.known.held[0][1] if len(handle.known.held) == 1 else None
    return cell.dtype if isinstance(cell := unwrap(handle), Cell) else None


def zeros_for(tensor: Any) -> Gradient:
    """A tensor's zero gradient, or None if it can have none."""
    if tensor.dtype is not dtypes.resource:
        return ops.ZerosLike(tensor) if is_differentiable(tensor) else None
    if (dtype := _held_dtype(tensor)) is None or dtype.name not in DIFFERENTIABLE:
        return None
    return ops.ZerosLike(ops.ReadVariableOp(tensor, dtype=dtype))


def dense(gradient: Gradient) -> Gradient:
    """A gradient that is not `IndexedSlices`."""
    return gradient.__tf_tensor__() if type(gradient) is tf.IndexedSlices else gradient


def filled(tensors: Sequence[Any], gradients: Sequence[Gradient]) -> list[Gradient]:
    """These tensors' gradients, with zeros in place of None where a tensor can have a gradient."""
    return [zeros_for(x) if g is None else g for x, g in zip(tensors, gradients, strict=True)]


def add_all(gradients: Sequence[Gradient]) -> Gradient:
    """The sum of some gradients of one tensor, which is sparse if they all are."""
    if len(gradients) == 1:
        return gradients[0]
    if not all(type(g) is tf.IndexedSlices for g in gradients):
        terms = list(map(dense, gradients))
        is_pair = len(terms) == 2 and terms[0].dtype is not dtypes.variant
        return ops.AddV2(*terms) if is_pair else ops.AddN(terms)
    indices = [g.indices for g in gradients]
    if len({index.dtype for index in indices}) > 1:
        indices = [ops.Cast(index, DstT=dtypes.int64) for index in indices]
    values = ops.ConcatV2([g.values for g in gradients], 0)
    return tf.IndexedSlices(values, ops.ConcatV2(indices, 0), gradients[0].dense_shape)
