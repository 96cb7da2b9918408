"""`tf.SparseTensor` and its spec."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tailrace_formats import DType, dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import static_value
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.specs import CompositeTensor, ShapedSpec, TensorSpec
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor


class SparseTensor(CompositeTensor):
    """A tensor of shape `dense_shape` that is zero but for `values` at `indices`."""

    _overloads_module = "tailrace_tensors.sparse._overloads"
    _declared: TensorShape | None = None

    def __init__(self, indices: Any, values: Any, dense_shape: Any) -> None:
        self._indices = convert_to_tensor(indices, dtypes.int64)
        self._values = convert_to_tensor(values)
        self._dense_shape = convert_to_tensor(dense_shape, dtypes.int64)
        shapes = [tensor.shape for tensor in self._parts]
        if not (
            shapes[1].is_compatible_with([None])
            and shapes[2].is_compatible_with([None])
            and shapes[0].is_compatible_with([shapes[1][0], shapes[2][0]])
        ):
            raise ValueError(
                "A SparseTensor needs indices [n, rank], values [n] and dense_shape [rank], but "
                f"got the shapes {', '.join(map(str, shapes))}."
            )

    @classmethod
    def from_value(cls, sparse_tensor_value: Any) -> SparseTensor:
        """A sparse tensor from anything that has `indices`, `values` and `dense_shape`."""
        return cls(*SparseTensorSpec()._to_components(sparse_tensor_value))

    @property
    def _parts(self) -> tuple[Tensor, Tensor, Tensor]:
        return self._indices, self._values, self._dense_shape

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
        if self._declared is not None:
            return self._declared
        if (sizes := static_value(self._dense_shape)) is None:
            rank = self._dense_shape.shape[0]
            return TensorShape(None if rank is None else [None] * rank)
        return TensorShape([None if size < 0 else size for size in sizes])

    def get_shape(self) -> TensorShape:
        """The same as `shape`."""
        return self.shape

    def set_shape(self, shape: Any) -> None:
        """Add to what is known of the shape. Raises ValueError if the two disagree."""
        self._declared = self.shape.merge_with(shape)

    def with_values(self, new_values: Any) -> SparseTensor:
        """Other values at the same places."""
        return SparseTensor(self._indices, new_values, self._dense_shape)

    def __mul__(self, dense: Any) -> SparseTensor:
        return self.with_values(ops.SparseDenseCwiseMul(*self._parts, dense))

    def __truediv__(self, dense: Any) -> SparseTensor:
        values, dense = self._values, convert_to_tensor(dense, self.dtype)
        if self.dtype.is_integer:
            wide = dtypes.float64 if self.dtype.size > 2 else dtypes.float32
            values, dense = ops.Cast(values, DstT=wide), ops.Cast(dense, DstT=wide)
        return self.with_values(
            ops.SparseDenseCwiseDiv(self._indices, values, self._dense_shape, dense)
        )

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

    @classmethod
    def from_value(cls, value: Any) -> SparseTensorSpec:
        """The spec of a sparse tensor."""
        return SparseTensor.from_value(value)._type_spec

    @property
    def value_type(self) -> type:
        """The class of the values that this describes."""
        return SparseTensor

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
