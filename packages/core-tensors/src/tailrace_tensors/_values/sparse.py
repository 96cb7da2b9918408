"""`tf.SparseTensor` and its spec."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tailrace_formats import DType, dtypes
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.specs import CompositeTensor, ShapedSpec, TensorSpec
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor


class SparseTensor(CompositeTensor):
    """A tensor of shape `dense_shape` that is zero but for `values` at `indices`."""

    def __init__(self, indices: Any, values: Any, dense_shape: Any) -> None:
        self._indices = convert_to_tensor(indices, dtypes.int64)
        self._values = convert_to_tensor(values)
        self._dense_shape = convert_to_tensor(dense_shape, dtypes.int64)
        shapes = [tensor.shape for tensor in (self._indices, self._values, self._dense_shape)]
        if [shape.rank for shape in shapes] != [2, 1, 1] or shapes[0] != shapes[1] + shapes[2]:
            raise ValueError(
                "A SparseTensor needs indices [n, rank], values [n] and dense_shape [rank], but "
                f"got the shapes {', '.join(map(str, shapes))}."
            )

    @property
    def indices(self) -> Tensor:
        """One row of coordinates for each value."""
        return self._indices

    @property
    def values(self) -> Tensor:
        """The elements that are present."""
        return self._values

    @property
    def dense_shape(self) -> Tensor:
        """The shape, as a tensor."""
        return self._dense_shape

    @property
    def dtype(self) -> DType:
        """The type of the values."""
        return self._values.dtype

    @property
    def shape(self) -> TensorShape:
        """The shape of the dense tensor that this stands for."""
        return TensorShape([None if size < 0 else size for size in self._dense_shape.numpy()])

    @property
    def _type_spec(self) -> SparseTensorSpec:
        return SparseTensorSpec(self.shape, self.dtype)

    def __repr__(self) -> str:
        return (
            f"SparseTensor(indices={self._indices!s}, values={self._values!s}, "
            f"dense_shape={self._dense_shape!s})"
        )


class SparseTensorSpec(ShapedSpec):
    """The type of a `SparseTensor`."""

    @property
    def _component_specs(self) -> Sequence[TensorSpec]:
        rank = self.shape.rank
        return [
            TensorSpec([None, rank], dtypes.int64),
            TensorSpec([None], self.dtype),
            TensorSpec([rank], dtypes.int64),
        ]

    def _to_components(self, value: Any) -> Sequence[Any]:
        if not hasattr(value, "dense_shape"):
            raise TypeError(f"expected a SparseTensor, but got {type(value).__name__}")
        return [value.indices, value.values, value.dense_shape]

    def _from_components(self, components: Sequence[Tensor]) -> SparseTensor:
        return SparseTensor(*components)
