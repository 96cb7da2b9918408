"""`tf.TensorArray`, over a tensor list.

Eagerly a write changes the array, and returns it too. In a graph it returns a new array, and all
the arrays that come from one share what is learned of the elements' shape.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, Self

from tailrace_base.errors import InvalidArgumentError, OutOfRangeError
from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._context import context
from tailrace_tensors._core.creation import zeros
from tailrace_tensors._core.shapes import size_of, static_value
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.specs import ShapedSpec, TensorSpec
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor


def _as_input(shape: TensorShape) -> Any:
    """A shape as the list ops take it."""
    sizes = [-1 if size is None else size for size in shape] if shape else -1
    return convert_to_tensor(sizes, dtypes.int32)


def _int32(x: Any) -> Any:
    return as_type(x, dtypes.int32)


class TensorArray:
    """A list of tensors of one dtype, for loops. What was never written reads as zeros."""

    def __init__(
        self,
        dtype: Any,
        size: Any = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,
        handle: Any = None,
        flow: Any = None,
        infer_shape: bool = True,
        element_shape: Any = None,
        colocate_with_first_write_call: bool = True,
        name: str | None = None,
    ) -> None:
        if handle is not None or (size is None) == (flow is None):
            raise ValueError("A TensorArray needs either a size or a flow, and takes no handle.")
        self.dtype, self.dynamic_size = dtypes.as_dtype(dtype).base_dtype, bool(dynamic_size)
        self._shape, self._infer_shape = [TensorShape(element_shape)], infer_shape
        self._clears = clear_after_read is None or clear_after_read
        self._cleared: set[int] = set()
        size = None if size is None else size_of(size)
        self._size = size if type(size) is int and not dynamic_size else None
        if flow is None:
            shape = -1 if context.graph is None else _as_input(self.element_shape)
            flow = ops.TensorListReserve(shape, size, element_dtype=self.dtype)
        self.flow = flow

    handle = None

    @property
    def element_shape(self) -> TensorShape:
        """What is known of the shape of every element."""
        return self._shape[0]

    @property
    def _type_spec(self) -> TensorArraySpec:
        return TensorArraySpec(self.element_shape, self.dtype, self.dynamic_size, self._infer_shape)

    def _learn(self, shape: TensorShape) -> None:
        if not self.element_shape.is_compatible_with(shape):
            raise ValueError(
                f"The array's elements have the shape {self.element_shape}, so one cannot have "
                f"{shape}. With infer_shape=False, they may differ."
            )
        if self._infer_shape:
            self._shape[0] = self.element_shape.merge_with(shape)

    def _with_flow(self, flow: Tensor) -> Self:
        array = self if context.graph is None else copy.copy(self)
        array.flow = flow
        return array

    def _element(self, value: Any) -> Tensor:
        if (tensor := convert_to_tensor(value, dtype_hint=self.dtype)).dtype is not self.dtype:
            raise InvalidArgumentError(
                f"The array holds {self.dtype.name}, so it cannot take {tensor.dtype.name}."
            )
        return tensor

    def _read(self, op: Any, *inputs: Any, **attrs: Any) -> Tensor:
        shape = _as_input(self.element_shape)
        return op(self.flow, *inputs, shape, element_dtype=self.dtype, **attrs)

    def size(self, name: str | None = None) -> Tensor:
        """The number of elements."""
        return ops.TensorListLength(self.flow) if self._size is None else _int32(self._size)

    def read(self, index: Any, name: str | None = None) -> Tensor:
        """One element. Eagerly, unless `clear_after_read` is False, it can be read only once."""
        if context.graph is None:
            if not 0 <= (index := int(index)) < int(self.size()):
                raise OutOfRangeError(f"Cannot read index {index} of {self.size()} elements.")
            if index in self._cleared:
                raise InvalidArgumentError(
                    f"Index {index} was cleared when it was read. Set clear_after_read=False."
                )
            if self._clears:
                self._cleared.add(index)
        return self._read(ops.TensorListGetItem, _int32(index))

    def write(self, index: Any, value: Any, name: str | None = None) -> Self:
        """Set one element."""
        if context.graph is None:
            if (index := int(index)) < 0 or not (self.dynamic_size or index < int(self.size())):
                raise OutOfRangeError(
                    f"Cannot write index {index} of {self.size()} elements. With "
                    "dynamic_size=True, an array grows."
                )
            self._cleared.discard(index)
        self._learn((value := self._element(value)).shape)
        return self._with_flow(
            ops.TensorListSetItem(
                self.flow, _int32(index), value, resize_if_index_out_of_bounds=self.dynamic_size
            )
        )

    def stack(self, name: str | None = None) -> Tensor:
        """The elements, joined along a new first axis."""
        if context.graph is None and not (self.element_shape.is_fully_defined() or self.size()):
            return zeros([0], self.dtype)
        count = -1 if self._size is None else self._size
        return self._read(ops.TensorListStack, num_elements=count)

    def gather(self, indices: Any, name: str | None = None) -> Tensor:
        """Some elements, joined along a new first axis."""
        if context.graph is not None:
            return self._read(ops.TensorListGather, _int32(indices))
        distinct, places = ops.Unique(_int32(indices))  # The op's gradient does not sum repeats.
        return ops.GatherV2(self._read(ops.TensorListGather, distinct), places, 0)

    def concat(self, name: str | None = None) -> Tensor:
        """The elements, joined along their first axis."""
        shape = self.element_shape
        if context.graph is not None and shape.rank:
            shape = TensorShape([None]) + shape[1:]
        return ops.TensorListConcatV2(
            self.flow, _as_input(shape), [], element_dtype=self.dtype
        ).tensor

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> Self:
        """Set the elements at `indices` to the rows of `value`."""
        value = self._element(value)
        if context.graph is None:
            for index, row in zip(indices, value, strict=True):
                self.write(index, row)
            return self
        self._learn(value.shape[1:])
        return self._with_flow(
            ops.TensorListScatterIntoExistingList(self.flow, value, _int32(indices))
        )

    def _replaced(self, flow: Tensor, count: int | None) -> Self:
        if context.graph is None and not self.dynamic_size and count > self.size():
            raise ValueError(f"{count} tensors do not fit in an array of size {self.size()}.")
        array = self._with_flow(flow)
        array._cleared = set()
        if count is not None and not self.dynamic_size:
            array._size = count
        return array

    def unstack(self, value: Any, name: str | None = None) -> Self:
        """Replace the elements with the rows of `value`."""
        value = self._element(value)
        rest = value.shape.with_rank_at_least(1)[1:]
        if context.graph is not None:
            self._learn(rest)
        shape = _as_input(rest) if context.graph is not None else -1
        return self._replaced(ops.TensorListFromTensor(value, shape), value.shape[0])

    def split(self, value: Any, lengths: Any, name: str | None = None) -> Self:
        """Replace the elements with pieces of `value`, of these lengths."""
        value, lengths = self._element(value), as_type(lengths, dtypes.int64)
        known = static_value(lengths)
        if context.graph is not None and known is not None and len(set(known.tolist())) == 1:
            self._learn(TensorShape(known[:1]) + value.shape[1:])
        shape = _as_input(self.element_shape) if context.graph is not None else -1
        return self._replaced(ops.TensorListSplit(value, shape, lengths), lengths.shape[0])

    def identity(self) -> Self:
        """This array."""
        return self

    def close(self, name: str | None = None) -> Any:
        """Let go of the elements."""
        if context.graph is not None:
            return ops.NoOp()
        self._replaced(ops.TensorListReserve(-1, 0, element_dtype=self.dtype), 0)
        return None


class TensorArraySpec(ShapedSpec):
    """The type of a `TensorArray`."""

    value_type = TensorArray

    def __init__(
        self,
        element_shape: Any = None,
        dtype: Any = dtypes.float32,
        dynamic_size: bool = False,
        infer_shape: bool = True,
    ) -> None:
        super().__init__(element_shape, dtype)
        self._dynamic_size, self._infer_shape = dynamic_size, infer_shape

    @staticmethod
    def from_value(value: TensorArray) -> TensorArraySpec:
        """The type of an array."""
        return value._type_spec

    def is_compatible_with(self, other: Any) -> bool:
        """Whether one array could be of both types."""
        return super().is_compatible_with(getattr(other, "_type_spec", other))

    def _serialize(self) -> tuple[Any, ...]:
        return self.shape, self.dtype, self._dynamic_size, self._infer_shape

    @property
    def _component_specs(self) -> Sequence[TensorSpec]:
        return [TensorSpec([], dtypes.variant)]

    def _to_components(self, value: Any) -> Sequence[Any]:
        if not isinstance(value, TensorArray):
            raise TypeError(f"expected a TensorArray, but got {type(value).__name__}")
        return [value.flow]

    def _from_components(self, components: Sequence[Tensor]) -> TensorArray:
        return TensorArray(
            self.dtype,
            flow=components[0],
            dynamic_size=self._dynamic_size,
            infer_shape=self._infer_shape,
            element_shape=self.shape,
        )
