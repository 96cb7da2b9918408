"""`tf.experimental.DynamicRaggedShape`, which is what `tf.shape` gives for a ragged tensor."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from tailrace_formats import DType, dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import ensure
from tailrace_tensors._core.shapes import static_value
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.partitions import RowPartition
from tailrace_tensors._values.ragged import RaggedTensor
from tailrace_tensors._values.ragged_factories import as_values
from tailrace_tensors._values.specs import CompositeTensor, TensorSpec, TypeSpec
from tailrace_tensors._values.tensors import Tensor
from tailrace_tensors.ragged._rows import cut, splits_dtype


class DynamicRaggedShape(CompositeTensor):
    """The partitions of the ragged dimensions, and the shape of the values under them."""

    _overloads_module = RaggedTensor._overloads_module

    def __init__(
        self,
        row_partitions: Sequence[RowPartition],
        inner_shape: Any,
        dtype: Any = None,
        validate: bool = False,
        static_inner_shape: Any = None,
    ) -> None:
        dtype = dtype or (row_partitions[0].dtype if row_partitions else dtypes.int64)
        self._partitions = tuple(rows.with_dtype(dtype) for rows in row_partitions)
        self._inner_shape = as_type(inner_shape, dtype)
        if validate and row_partitions:
            counts = [*(rows.nrows() for rows in self._partitions[1:]), self._inner_shape[0]]
            for rows, count in zip(self._partitions, counts):
                ensure(ops.Equal(rows.nvals(), count), "Each dimension must divide the next one.")

    @classmethod
    def from_lengths(
        cls,
        lengths: Sequence[Any],
        num_row_partitions: int | None = None,
        dtype: Any = dtypes.int64,
    ) -> DynamicRaggedShape:
        """From each dimension's size or, for a ragged one, the lengths of its rows."""
        sizes = [as_type(length, dtype) for length in lengths]
        needed = max((axis for axis, size in enumerate(sizes) if size.shape.rank), default=0)
        depth = needed if num_row_partitions is None else num_row_partitions
        if not needed <= depth < max(len(sizes), 1):
            raise ValueError(f"num_row_partitions must be from {needed} to {len(sizes) - 1}.")
        partitions = []
        for _ in range(depth):
            count, size, *sizes = sizes
            if size.shape.rank:
                ensure(ops.Equal(ops.Size(size, out_type=dtype), count), "Each row needs a length.")
                partitions.append(RowPartition.from_row_lengths(size))
            else:
                partitions.append(RowPartition.from_uniform_row_length(size, nrows=count))
            sizes.insert(0, partitions[-1].nvals())
        return cls(partitions, ops.Pack(sizes) if sizes else [], dtype)

    @classmethod
    def from_row_partitions(
        cls, row_partitions: Sequence[RowPartition], dtype: Any = None
    ) -> DynamicRaggedShape:
        """The shape of scalars under these partitions."""
        if not row_partitions:
            raise ValueError("At least one row partition is needed.")
        return cls(row_partitions, row_partitions[-1].nvals()[None], dtype)

    @classmethod
    def from_tensor(cls, t: Any, dtype: Any = None) -> DynamicRaggedShape:
        """The shape of a dense or ragged tensor."""
        t = as_values(t)
        inner = ops.Shape(getattr(t, "flat_values", t), out_type=dtypes.int64)
        return cls(getattr(t, "_partitions", ()), inner, dtype or splits_dtype(t))

    @property
    def row_partitions(self) -> tuple[RowPartition, ...]:
        """The partitions, the outermost first."""
        return self._partitions

    @property
    def num_row_partitions(self) -> int:
        """The number of partitions."""
        return len(self._partitions)

    @property
    def inner_shape(self) -> Tensor:
        """The shape of the flat values."""
        return self._inner_shape

    @property
    def inner_rank(self) -> int:
        """The rank of the flat values."""
        return self._inner_shape.shape[0]

    @property
    def rank(self) -> int:
        """The number of dimensions."""
        return self.num_row_partitions + self.inner_rank

    @property
    def dtype(self) -> DType:
        """The integer type of the sizes."""
        return self._inner_shape.dtype

    def with_dtype(self, dtype: Any) -> DynamicRaggedShape:
        """The same shape in int32 or int64."""
        return DynamicRaggedShape(self._partitions, self._inner_shape, dtype)

    def _lengths(self) -> list[Tensor]:
        """The argument of `from_lengths`."""
        inner = [self._inner_shape[axis] for axis in range(self.inner_rank)]
        if not self._partitions:
            return inner
        outer = [p.row_lengths() if p._uniform is None else p._uniform for p in self._partitions]
        return [self._partitions[0].nrows(), *outer, *inner[1:]]

    def _with_num_row_partitions(self, count: int) -> DynamicRaggedShape:
        return self.from_lengths(self._lengths(), count, self.dtype)

    def _over(self, flat_values: Any) -> Any:
        return cut(flat_values, *self._partitions)

    def is_uniform(self, axis: int) -> bool:
        """Whether the dimension has one size."""
        return not self._lengths()[axis].shape.rank

    def static_lengths(self, ragged_lengths: bool = True) -> list[Any]:
        """Each size as an int, or as a tuple of row lengths; None for one that is not known."""

        def plain(size: np.ndarray | None) -> Any:
            if size is None or (size.ndim and not ragged_lengths):
                return None
            return tuple(size.tolist()) if size.ndim else int(size)

        return [plain(static_value(size)) for size in self._lengths()]

    def __getitem__(self, index: Any) -> Any:
        picked = self._lengths()[index]
        if not isinstance(index, slice):
            if picked.shape.rank:
                raise ValueError(f"Dimension {index} is ragged, so it has no single size.")
            return picked
        start, _, step = index.indices(self.rank)
        if step != 1 or (start and any(size.shape.rank for size in picked)):
            raise ValueError(
                "A slice of a shape has step 1, and starts at 0 if any of it is ragged."
            )
        depth = 0 if start else max(min(self.num_row_partitions, len(picked) - 1), 0)
        return self.from_lengths(picked, depth, self.dtype)

    @property
    def _type_spec(self) -> TypeSpec:
        return _Spec(tuple(p.is_uniform() for p in self._partitions), self.inner_rank, self.dtype)

    def __repr__(self) -> str:
        lengths, count = self.static_lengths(), self.num_row_partitions
        return f"<DynamicRaggedShape lengths={lengths} num_row_partitions={count}>"


@dataclasses.dataclass(frozen=True)
class _Spec(TypeSpec):
    uniform: tuple[bool, ...]
    inner_rank: int
    dtype: DType

    def _serialize(self) -> tuple[Any, ...]:
        return self.uniform, self.inner_rank, self.dtype

    @property
    def _component_specs(self) -> Sequence[TensorSpec]:
        shapes = [[self.inner_rank], *[[None]] * len(self.uniform), *[[]] * sum(self.uniform)]
        return [TensorSpec(shape, self.dtype) for shape in shapes]

    def _to_components(self, value: Any) -> Sequence[Any]:
        lengths = [p.uniform_row_length() for p in value.row_partitions if p.is_uniform()]
        return [value.inner_shape, *(p.row_splits() for p in value.row_partitions), *lengths]

    def _from_components(self, components: Sequence[Tensor]) -> DynamicRaggedShape:
        lengths = iter(components[1 + len(self.uniform) :])
        pairs = zip(components[1:], self.uniform)
        partitions = [
            RowPartition(splits, uniform_row_length=next(lengths) if has else None)
            for splits, has in pairs
        ]
        return DynamicRaggedShape(partitions, components[0], self.dtype)
