"""Sums and joins over replicas: of the local ones with plain ops, and then across the workers.

`rows` have a list of tensors for each local replica. All that is here works eagerly and in graphs.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import tailrace_tensors as tf
from tailrace_formats import make_ndarray, protos, schemas
from tailrace_graphs._building import shapes
from tailrace_graphs._compiler.ir import OWN_OPS
from tailrace_tensors import IndexedSlices, Tensor, extend, math
from tailrace_tensors.extend import Effect, context, host_kernel, run_once

Rows = Sequence[Sequence[Tensor]]
_SUM, _JOIN = f"{OWN_OPS}WorkerSum", f"{OWN_OPS}WorkerJoin"


def collective(op: str, **attrs: str) -> Callable[[Any], Any]:
    """Define an op from some tensors to as many. It counts as a write, and so keeps its place."""
    schemas.define(op, ["inputs: T"], ["outputs: T"], {"T": "list(type)", **attrs}, {}, True)
    return host_kernel(op, effect=Effect.WRITES)


def apply(op: str, tensors: Sequence[Tensor], **attrs: Any) -> list[Tensor]:
    """Run such an op, or add its node. One that has an `axis` joins its inputs along it."""
    results = run_once(op, tensors, {"T": tuple(x.dtype for x in tensors), **attrs})
    for x, y in zip(tensors, results) if context.graph is not None else ():
        sizes, axis = shapes.of_value(x).shape, attrs.get("axis")
        y.set_shape(sizes and [None if i == axis else size for i, size in enumerate(sizes)])
    return results


def shared_arrays(topic: str, array: np.ndarray) -> list[np.ndarray]:
    """The array that each worker gives, of any shape."""
    data = tf.make_tensor_proto(array).SerializeToString()
    given = extend.join_workers().exchange(topic, data)
    return [make_ndarray(protos.TensorProto.FromString(data)) for data in given]


@collective(_SUM)
def _sum_of_workers(xp: Any, inputs: list[np.ndarray]) -> list[np.ndarray]:
    return extend.join_workers().add(inputs)


@collective(_JOIN, axis="int")
def _join_of_workers(xp: Any, inputs: list[np.ndarray], *, axis: int) -> list[np.ndarray]:
    return [np.concatenate(shared_arrays(f"a gather of {x.dtype}", x), axis) for x in inputs]


def summed(rows: Rows, has_workers: bool) -> list[Tensor]:
    """The sum of each column, over all workers."""
    totals = [math.add_n(column) if column[1:] else column[0] for column in zip(*rows)]
    return apply(_SUM, totals) if has_workers and totals else totals


def joined(rows: Rows, has_workers: bool, axis: int) -> list[Tensor]:
    """Each column's tensors along an axis, in the order of the replicas."""
    wholes = [tf.concat(column, axis) for column in zip(*rows)]
    return apply(_JOIN, wholes, axis=axis) if has_workers and wholes else wholes


def to_join(value: Any, axis: int) -> Tensor:
    """A value as a tensor that has the axis."""
    if isinstance(value, IndexedSlices):
        raise NotImplementedError("IndexedSlices cannot be gathered. Convert them to a tensor.")
    rank = (tensor := tf.convert_to_tensor(value)).shape.rank
    if axis < 0 or (rank is not None and axis >= rank):
        raise ValueError(f"Values of shape {tensor.shape} cannot be joined along axis {axis}.")
    return tensor


def reduced(
    columns: Sequence[Sequence[Any]],
    add: Callable[[Rows], list[Tensor]],
    join: Callable[[Rows], list[Tensor]],
    divisor: int | None,
) -> list[Any]:
    """The sum of each column of tensors or slices, or its mean. The sum of slices is their join."""
    is_sparse = [all(isinstance(x, IndexedSlices) for x in column) for column in columns]
    dense, sparse = [], []
    for column, as_slices in zip(columns, is_sparse):
        if as_slices:
            sparse += [[x.values for x in column], [x.indices for x in column]]
        elif column[0] is not None:
            dense.append(list(map(tf.convert_to_tensor, column)))
    sums = iter(add(list(zip(*dense))) if dense else ())
    joins = iter(join(list(zip(*sparse))) if sparse else ())

    def result(first: Any, as_slices: bool) -> Any:
        total = next(joins if as_slices else sums)
        total = total if divisor is None else total / divisor
        return IndexedSlices(total, next(joins), first.dense_shape) if as_slices else total

    return [None if x[0] is None else result(x[0], s) for x, s in zip(columns, is_sparse)]
