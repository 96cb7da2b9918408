"""`tf.IndexedSlices` and its spec."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tailrace_formats import DType, dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.specs import CompositeTensor, ShapedSpec, TensorSpec
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor


class IndexedSlices(CompositeTensor):
    """Some rows of a tensor that is otherwise zero. It converts to one if it has a dense shape."""

    def __init__(self, values: Any, indices: Any, dense_shape: Any = None) -> None:
        self.values, self.indices, self.dense_shape = values, indices, dense_shape

    @property
    def dtype(self) -> DType:
        """The type of the values."""
        return convert_to_tensor(self.values).dtype

    @property
    def device(self) -> str:
        """The name of the device that holds the values."""
        return convert_to_tensor(self.values).device

    @property
    def shape(self) -> TensorShape:
        """The shape of the dense tensor, as far as it is known."""
        known = getattr(self.dense_shape, "known", None)  # What a graph has inferred.
        return TensorShape(self.dense_shape if known is None else known.as_dims.shape)

    @property
    def _type_spec(self) -> IndexedSlicesSpec:
        values, indices = convert_to_tensor(self.values), convert_to_tensor(self.indices)
        dense = None if self.dense_shape is None else convert_to_tensor(self.dense_shape).dtype
        shape = self.shape.merge_with(TensorShape([None]) + values.shape[1:])
        return IndexedSlicesSpec(shape, values.dtype, indices.dtype, dense, indices.shape)

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        if self.dense_shape is None:
            raise ValueError("IndexedSlices need a dense_shape to become a tensor.")
        return ops.UnsortedSegmentSum(self.values, self.indices, self.dense_shape[0])

    def __neg__(self) -> IndexedSlices:
        return IndexedSlices(-self.values, self.indices, self.dense_shape)

    def __mul__(self, factor: Any) -> IndexedSlices:
        """Scale by a number. The product with a tensor is that tensor's to make, and is dense."""
        if not isinstance(factor, (int, float)):
            return NotImplemented
        return IndexedSlices(
            convert_to_tensor(self.values) * factor, self.indices, self.dense_shape
        )

    __rmul__ = __mul__

    def __repr__(self) -> str:
        dense = "" if self.dense_shape is None else f", dense_shape={self.dense_shape!s}"
        return f"IndexedSlices(indices={self.indices!s}, values={self.values!s}{dense})"


class IndexedSlicesSpec(ShapedSpec):
    """The type of `IndexedSlices`."""

    value_type = IndexedSlices

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        indices_dtype: Any = dtypes.int64,
        dense_shape_dtype: Any = None,
        indices_shape: Any = None,
    ) -> None:
        super().__init__(shape, dtype)
        self._indices = TensorSpec(TensorShape(indices_shape).with_rank(1), indices_dtype)
        self._dense = None if dense_shape_dtype is None else dtypes.as_dtype(dense_shape_dtype)

    def _serialize(self) -> tuple[Any, ...]:
        return self.shape, self.dtype, self._indices.dtype, self._dense, self._indices.shape

    @property
    def _component_specs(self) -> Sequence[TensorSpec]:
        values = TensorSpec(self._indices.shape + self.shape[1:], self.dtype)
        dense = [] if self._dense is None else [TensorSpec([self.shape.rank], self._dense)]
        return [values, self._indices, *dense]

    def _to_components(self, value: Any) -> Sequence[Any]:
        if not isinstance(value, IndexedSlices):
            raise TypeError(f"expected IndexedSlices, but got {type(value).__name__}")
        return [x for x in (value.values, value.indices, value.dense_shape) if x is not None]

    def _from_components(self, components: Sequence[Tensor]) -> IndexedSlices:
        return IndexedSlices(*components)
