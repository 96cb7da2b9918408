"""Jacobians, one row at a time: `map_fn` makes that a Python loop, or in a graph a loop's node."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import tailrace_tensors as tf
from tailrace_gradients._backprop import wants_zeros
from tailrace_gradients._spaces import dense
from tailrace_tensors.extend import ops, size_of

# Has the parameters of `GradientTape.gradient`, and can be called any number of times.
Pullback: TypeAlias = Callable[[Any, Any, Any, Any], Any]


def _rows(pullback: Pullback, target: Any, row_shape: Any, sources: list[Any]) -> list[Any]:
    """Each source's gradients, stacked, for a one at each place in the target's last axes.

    None stands for a source that is not connected.
    """
    positions = ops.Range(0, size_of(ops.Prod(row_shape, 0)), 1)
    places, shape = ops.Reshape(positions, row_shape), ops.Shape(target)
    is_connected = [True] * len(sources)

    def row(position: Any) -> list[Any]:
        seed = ops.BroadcastTo(ops.Cast(ops.Equal(places, position), DstT=target.dtype), shape)
        found = pullback(target, sources, seed, "none")
        is_connected[:] = [g is not None for g in found]
        return [tf.zeros((), x.dtype) if g is None else dense(g) for x, g in zip(sources, found)]

    stacks = tf.map_fn(row, positions, fn_output_signature=[x.dtype for x in sources])
    return [stack if is_there else None for stack, is_there in zip(stacks, is_connected)]


def _joined(*shapes: Any) -> Any:
    return ops.ConcatV2(shapes, 0)


def jacobian(pullback: Pullback, target: Any, sources: Any, unconnected_gradients: Any) -> Any:
    """See `GradientTape.jacobian`."""
    fills, flat = wants_zeros(unconnected_gradients), tf.nest.flatten(sources)

    def shaped(rows: Any, source: Any) -> Any:
        if rows is None and not fills:
            return None
        shape = _joined(ops.Shape(target), ops.Shape(source))
        return tf.zeros(shape, source.dtype) if rows is None else ops.Reshape(rows, shape)

    stacks = _rows(pullback, target, ops.Shape(target), flat)
    return tf.nest.pack_sequence_as(sources, list(map(shaped, stacks, flat)))


def batch_jacobian(pullback: Pullback, target: Any, source: Any, unconnected_gradients: Any) -> Any:
    """See `GradientTape.batch_jacobian`."""
    wants_zeros(unconnected_gradients)
    ours, theirs = target.shape, source.shape
    if {ours.rank, theirs.rank} & {0, 1} or not ours[:1].is_compatible_with(theirs[:1]):
        raise ValueError(
            "target and source need two or more axes, and the same first size, but have the "
            f"shapes {ours} and {theirs}."
        )
    row_shape, source_shape = ops.Shape(target)[1:], ops.Shape(source)
    shape = _joined(source_shape[:1], row_shape, source_shape[1:])
    [rows] = _rows(pullback, target, row_shape, [source])
    if rows is None:
        return tf.zeros(shape, source.dtype)
    sizes = [ops.Prod(row_shape, 0), source_shape[0], ops.Prod(source_shape[1:], 0)]
    return ops.Reshape(ops.Transpose(ops.Reshape(rows, sizes), (1, 0, 2)), shape)
