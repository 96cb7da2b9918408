"""TF1's TensorArrays and stacks. Unlike tensor lists, they are resources that change in place.

Each op passes on a `flow` scalar, whose only job is to put the ops in order.
"""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from tailrace_base.errors import UnimplementedError
from tailrace_formats import DType, Shape
from tailrace_tensors._kernels.state.lists import TensorList
from tailrace_tensors._runtime import Array, Effect, Namespace, host_kernel, require
from tailrace_tensors._values.shapes import TensorShape

_FLOW = np.zeros((), np.float32)


@dataclasses.dataclass(eq=False)
class TensorArray:
    """Items that are each written once, except in a gradient's array, where writes add up."""

    dtype: DType
    size: int
    element_shape: TensorShape
    grows: bool = False
    clears: bool = False
    has_one_shape: bool = False
    forward: TensorArray | None = None
    leading: tuple[int, ...] = ()  # The axes that a gradient has before those of `forward`.
    items: dict[int, Array] = dataclasses.field(default_factory=dict)
    shapes: dict[int, Shape] = dataclasses.field(default_factory=dict)
    gradients: dict[str, TensorArray] = dataclasses.field(default_factory=dict)

    def write(self, index: int, value: Array) -> None:
        """Set an item."""
        require(
            index >= 0 and (self.grows or index < self.size),
            f"index {index} is outside an array of {self.size}.",
        )
        require(
            value.dtype == self.dtype.np,
            f"the array holds {self.dtype.name}, but got {value.dtype}.",
        )
        if not self.element_shape.is_compatible_with(value.shape):
            require(
                False,
                f"the shape {value.shape} does not fit the array's items, {self.element_shape}.",
            )
        if index in self.shapes:
            require(self.forward and index in self.items, f"item {index} has been written already.")
            value = np.asarray(value + self.items[index])
        if self.has_one_shape:
            self.element_shape = TensorShape(value.shape)
        self.items[index], self.shapes[index], self.size = (
            value,
            value.shape,
            max(self.size, index + 1),
        )

    def read(self, index: int) -> Array:
        """An item. One that was never written reads as zeros, if its shape is known."""
        require(0 <= index < self.size, f"index {index} is outside an array of {self.size}.")
        if index in self.items:
            return self.items.pop(index) if self.clears else self.items[index]
        require(
            index not in self.shapes,
            f"item {index} was cleared by an earlier read; set clear_after_read=False.",
        )
        shape = self.forward.shapes.get(index) if self.forward else None
        return self.zeros(None if shape is None else self.leading + shape)

    def zeros(self, shape: Shape) -> Array:
        """Zeros of the items' shape, which `shape` may help to settle."""
        own = tuple(self.element_shape) if self.element_shape else None
        return TensorList(self.dtype, own, 0).filler(np, shape)


@host_kernel("TensorArrayV3", effect=Effect.READS)
def create(
    xp: Namespace,
    size: Array,
    *,
    dtype: DType,
    element_shape: Shape,
    dynamic_size: bool,
    clear_after_read: bool,
    identical_element_shapes: bool,
) -> tuple[TensorArray, Array]:
    require(
        size.ndim == 0 and size >= 0, f"the size must be a scalar of at least 0, but is {size}."
    )
    flags = dynamic_size, clear_after_read, identical_element_shapes
    return TensorArray(dtype, int(size), TensorShape(element_shape), *flags), _FLOW


@host_kernel("TensorArrayGradV3", "TensorArrayGradWithShape", effect=Effect.READS)
def gradient(
    xp: Namespace, array: TensorArray, flow: Array, batch: Array = (), *, source: str
) -> tuple[TensorArray, Array]:
    leading, shape = tuple(map(int, batch)), array.element_shape
    shape = TensorShape([*leading, *shape] if shape else None)
    fresh = TensorArray(array.dtype, array.size, shape, forward=array, leading=leading)
    return array.gradients.setdefault(source, fresh), flow


@host_kernel("TensorArrayWriteV3", effect=Effect.WRITES)
def write(xp: Namespace, array: TensorArray, index: Array, value: Array, flow: Array) -> Array:
    array.write(int(index), value)
    return flow


@host_kernel("TensorArrayReadV3", effect=Effect.READS)
def read(xp: Namespace, array: TensorArray, index: Array, flow: Array) -> Array:
    return array.read(int(index))


@host_kernel("TensorArrayScatterV3", effect=Effect.WRITES)
def scatter(xp: Namespace, array: TensorArray, indices: Array, value: Array, flow: Array) -> Array:
    require(
        indices.shape == value.shape[:1],
        f"needs an index for each row of {value.shape}, but has {indices.shape}.",
    )
    for row, index in enumerate(indices.tolist()):
        array.write(index, value[row, ...])
    return flow


@host_kernel("TensorArraySplitV3", effect=Effect.WRITES)
def split(xp: Namespace, array: TensorArray, value: Array, lengths: Array, flow: Array) -> Array:
    require(lengths.sum() == len(value), f"the lengths {lengths} must add up to {len(value)}.")
    require(
        array.grows or len(lengths) == array.size,
        f"needs {array.size} lengths, but has {len(lengths)}.",
    )
    for index, piece in enumerate(np.split(value, lengths.cumsum())[:-1]):
        array.write(index, piece)
    return flow


def _nothing(array: TensorArray, shape: TensorShape) -> Array:
    require(
        shape.is_fully_defined(),
        f"there are no items, and their shape {shape} is not fully known.",
        UnimplementedError,
    )
    return np.zeros((0, *shape), array.dtype.np)


@host_kernel("TensorArrayGatherV3", effect=Effect.READS)
def gather(
    xp: Namespace, array: TensorArray, indices: Array, flow: Array, *, element_shape: Shape
) -> Array:
    array.element_shape = array.element_shape.merge_with(element_shape)
    items = [array.read(index) for index in indices.tolist()]
    return np.stack(items) if items else _nothing(array, array.element_shape)


@host_kernel("TensorArrayConcatV3", effect=Effect.READS)
def concat(
    xp: Namespace, array: TensorArray, flow: Array, *, element_shape_except0: Shape
) -> tuple[Array, list[int]]:
    items = [array.read(index) for index in range(array.size)]
    return np.concatenate(items) if items else _nothing(
        array, TensorShape(element_shape_except0)
    ), list(map(len, items))


@host_kernel("TensorArraySizeV3", effect=Effect.READS)
def size_of(xp: Namespace, array: TensorArray, flow: Array) -> int:
    return array.size


@host_kernel("TensorArrayCloseV3", "StackCloseV2", effect=Effect.WRITES)
def close(xp: Namespace, store: TensorArray | Stack) -> None:
    store.items.clear()


@dataclasses.dataclass(eq=False)
class Stack:
    """Where a TF1 loop leaves the values that its gradient needs."""

    limit: int
    items: list[Any] = dataclasses.field(default_factory=list)


@host_kernel("StackV2", effect=Effect.READS)
def create_stack(xp: Namespace, limit: Array) -> Stack:
    return Stack(int(limit))


@host_kernel("StackPushV2", effect=Effect.WRITES)
def push(xp: Namespace, stack: Stack, item: Array) -> Array:
    require(
        stack.limit < 0 or len(stack.items) < stack.limit,
        f"the stack is full, at {stack.limit} items.",
    )
    stack.items.append(item)
    return item


@host_kernel("StackPopV2", effect=Effect.WRITES)
def pop(xp: Namespace, stack: Stack) -> Array:
    require(stack.items, "the stack is empty.")
    return stack.items.pop()
