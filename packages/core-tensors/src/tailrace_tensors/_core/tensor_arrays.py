"""`tf.TensorArray`, over a tensor list. Eagerly a write changes the array, and returns it too."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from tailrace_base.errors import InvalidArgumentError, OutOfRangeError
from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.creation import zeros
from tailrace_tensors._operands import integers
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.specs import ShapedSpec, TensorSpec
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor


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
        self.dtype, self.dynamic_size = dtypes.as_dtype(dtype), bool(dynamic_size)
        self.element_shape, self._infer_shape = TensorShape(element_shape), infer_shape
        self._clears = clear_after_read is None or clear_after_read
        self._cleared: set[int] = set()
        self.flow = (
            ops.TensorListReserve(-1, int(size), element_dtype=self.dtype) if flow is None else flow
        )

    @property
    def _type_spec(self) -> TensorArraySpec:
        return TensorArraySpec(self.element_shape, self.dtype, self.dynamic_size, self._infer_shape)

    def _known_shape(self) -> Any:
        return integers(self.element_shape) if self.element_shape.is_fully_defined() else -1

    def size(self, name: str | None = None) -> Tensor:
        """The number of elements."""
        return ops.TensorListLength(self.flow)

    def read(self, index: Any, name: str | None = None) -> Tensor:
        """One element. Unless `clear_after_read` is False, it can be read only once."""
        if not 0 <= (index := int(index)) < int(self.size()):
            raise OutOfRangeError(f"Cannot read index {index} of {self.size()} elements.")
        if index in self._cleared:
            raise InvalidArgumentError(
                f"Index {index} was cleared when it was read. Set clear_after_read=False."
            )
        if self._clears:
            self._cleared.add(index)
        return ops.TensorListGetItem(
            self.flow, index, self._known_shape(), element_dtype=self.dtype
        )

    def write(self, index: Any, value: Any, name: str | None = None) -> Self:
        """Set one element."""
        index, value = int(index), convert_to_tensor(value, dtype_hint=self.dtype)
        if index < 0 or not (self.dynamic_size or index < int(self.size())):
            raise OutOfRangeError(
                f"Cannot write index {index} of {self.size()} elements. With dynamic_size=True, "
                "an array grows."
            )
        shape = self.element_shape.merge_with(value.shape)
        self.flow = ops.TensorListSetItem(
            self.flow, index, value, resize_if_index_out_of_bounds=True
        )
        self.element_shape = shape if self._infer_shape else self.element_shape
        self._cleared.discard(index)
        return self

    def stack(self, name: str | None = None) -> Tensor:
        """The elements, joined along a new first axis."""
        if not (self.element_shape.is_fully_defined() or self.size()):
            return zeros([0], self.dtype)
        return ops.TensorListStack(self.flow, self._known_shape(), element_dtype=self.dtype)

    def gather(self, indices: Any, name: str | None = None) -> Tensor:
        """Some elements, joined along a new first axis."""
        indices = ops.Cast(integers(indices), DstT=dtypes.int32)
        return ops.TensorListGather(
            self.flow, indices, self._known_shape(), element_dtype=self.dtype
        )

    def concat(self, name: str | None = None) -> Tensor:
        """The elements, joined along their first axis."""
        shape = self._known_shape()
        return ops.TensorListConcatV2(self.flow, shape, [], element_dtype=self.dtype).tensor

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> Self:
        """Set the elements at `indices` to the rows of `value`."""
        for index, row in zip(indices, convert_to_tensor(value, None, self.dtype), strict=True):
            self.write(index, row)
        return self

    def _replace(self, items: Sequence[Tensor]) -> Self:
        if len(items) > int(self.size()) and not self.dynamic_size:
            raise ValueError(f"{len(items)} tensors do not fit in an array of size {self.size()}.")
        self.flow = ops.TensorListReserve(-1, len(items), element_dtype=self.dtype)
        for index, item in enumerate(items):
            self.flow = ops.TensorListSetItem(self.flow, index, item)
        self._cleared.clear()
        return self

    def unstack(self, value: Any, name: str | None = None) -> Self:
        """Replace the elements with the rows of `value`."""
        return self._replace(list(convert_to_tensor(value, dtype_hint=self.dtype)))

    def split(self, value: Any, lengths: Any, name: str | None = None) -> Self:
        """Replace the elements with pieces of `value`, of these lengths."""
        value = convert_to_tensor(value, dtype_hint=self.dtype)
        return self._replace(ops.SplitV(value, lengths, 0, num_split=len(lengths)))

    def identity(self) -> Self:
        """This array."""
        return self

    def close(self, name: str | None = None) -> None:
        """Let go of the elements."""
        self._replace([])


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
