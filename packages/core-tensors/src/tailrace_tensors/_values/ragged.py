"""`tf.RaggedTensor` and its spec.

Every model loads this module, so indexing and operators, which are long, come from
`tailrace_tensors.ragged` on first use.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tailrace_base import errors
from tailrace_formats import DType, dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import dimensions, positive_axis, shaped, static_value
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.partitions import RowPartition, largest
from tailrace_tensors._values.ragged_factories import Partitioned, as_values, row_count
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.sparse import SparseTensor
from tailrace_tensors._values.specs import ShapedSpec, TensorSpec
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

_Operator = Callable[..., Any]


def _operator(function: _Operator, reflected: bool = False) -> _Operator:
    def method(*operands: Any) -> Any:
        from tailrace_tensors.ragged._broadcasting import elementwise

        return elementwise(function, *(operands[::-1] if reflected else operands))

    return method


def _operators(function: _Operator) -> tuple[_Operator, _Operator]:
    return _operator(function), _operator(function, reflected=True)


def _comparison(op: str, if_unlike: bool) -> _Operator:
    def method(self: RaggedTensor, other: Any) -> Any:
        try:
            return if_unlike if other is None else _operator(getattr(ops, op))(self, other)
        except (errors.InvalidArgumentError, ValueError):
            return if_unlike

    return method


def _item_text(item: Any) -> str:
    if not isinstance(item, np.ndarray):
        return str(item)
    return np.array2string(item, separator=", ") if item.size else str(item.tolist())


class RaggedTensor(Partitioned):
    """Rows of differing lengths: row `i` is `values[row_splits[i]:row_splits[i + 1]]`."""

    _overloads_module = "tailrace_tensors.ragged._overloads"
    __array_ufunc__ = None  # So that `array + ragged` comes to `__radd__`.

    @property
    def values(self) -> Any:
        """The rows, joined end to end."""
        return self._values

    @property
    def flat_values(self) -> Tensor:
        """The values under every ragged dimension."""
        return getattr(self._values, "flat_values", self._values)

    @property
    def _partitions(self) -> tuple[RowPartition, ...]:
        return (self._row_partition, *getattr(self._values, "_partitions", ()))

    @property
    def row_splits(self) -> Tensor:
        """Where each row starts, and where the last ends."""
        return self._row_partition.row_splits()

    @property
    def nested_row_splits(self) -> tuple[Tensor, ...]:
        """The splits of every ragged dimension, the outermost first."""
        return tuple(partition.row_splits() for partition in self._partitions)

    @property
    def uniform_row_length(self) -> Tensor | None:
        """The length of every row, if the tensor was made from one."""
        return self._row_partition.uniform_row_length()

    @property
    def ragged_rank(self) -> int:
        """The number of ragged dimensions."""
        return len(self._partitions)

    @property
    def dtype(self) -> DType:
        """The type of the values."""
        return self._values.dtype

    @property
    def shape(self) -> TensorShape:
        """The shape, with None for each ragged dimension."""
        rows = self._row_partition
        return (
            TensorShape([rows.static_nrows, rows.static_uniform_row_length])
            + self._values.shape[1:]
        )

    def get_shape(self) -> TensorShape:
        """The same as `shape`."""
        return self.shape

    def nrows(self, out_type: Any = None, name: str | None = None) -> Tensor:
        """The number of rows."""
        return as_type(row_count(self), out_type or self.row_splits.dtype)

    def row_starts(self, name: str | None = None) -> Tensor:
        """Where each row starts in `values`."""
        return self._row_partition.row_starts()

    def row_limits(self, name: str | None = None) -> Tensor:
        """Where each row ends in `values`."""
        return self._row_partition.row_limits()

    def value_rowids(self, name: str | None = None) -> Tensor:
        """The row of each of `values`."""
        return shaped(self._row_partition.value_rowids(), self._values.shape[:1])

    def nested_value_rowids(self, name: str | None = None) -> tuple[Tensor, ...]:
        """The `value_rowids` of every ragged dimension, the outermost first."""
        return tuple(partition.value_rowids() for partition in self._partitions)

    def row_lengths(self, axis: int = 1, name: str | None = None) -> Any:
        """The length of each row along an axis, in the shape of the axes before it."""
        axis = axis if axis in (0, 1) else positive_axis(axis, len(self.shape))
        if axis < 2:
            return self._row_partition.row_lengths() if axis else self.nrows()
        if isinstance(self._values, RaggedTensor):
            return self.with_values(self._values.row_lengths(axis - 1))
        sizes = dimensions(self._values)
        length = as_type(sizes[axis - 1], self.row_splits.dtype)
        return self.with_values(ops.Fill(sizes[: axis - 1], length))

    def nested_row_lengths(self, name: str | None = None) -> tuple[Tensor, ...]:
        """The row lengths of every ragged dimension, the outermost first."""
        return tuple(partition.row_lengths() for partition in self._partitions)

    def bounding_shape(
        self, axis: Any = None, name: str | None = None, out_type: Any = None
    ) -> Tensor:
        """The shape of the smallest dense tensor that holds this one, or its sizes at `axis`."""
        ragged = [
            largest(p.row_lengths()) if p._uniform is None else p._uniform for p in self._partitions
        ]
        sizes = [row_count(self), *ragged, *dimensions(self.flat_values)[1:]]
        shape = ops.Pack([as_type(size, out_type or self.row_splits.dtype) for size in sizes])
        return shape if axis is None else ops.GatherV2(shape, axis, 0)

    def with_values(self, new_values: Any) -> RaggedTensor:
        """The same rows over other values."""
        values, rows = as_values(new_values), self._row_partition
        if not values.shape[:1].is_compatible_with(self._values.shape[:1]):
            raise ValueError(f"{self._values.shape[0]} values are needed, but got {values.shape}.")
        if isinstance(values, RaggedTensor) and values.row_splits.dtype is not rows.dtype:
            values, rows = values.with_row_splits_dtype(dtypes.int64), rows.with_dtype(dtypes.int64)
        return RaggedTensor(values, rows, internal=True)

    def with_flat_values(self, new_values: Any) -> RaggedTensor:
        """The same ragged dimensions over other values."""
        is_nested = isinstance(self._values, RaggedTensor)
        return self.with_values(
            self._values.with_flat_values(new_values) if is_nested else new_values
        )

    def with_row_splits_dtype(self, dtype: Any) -> RaggedTensor:
        """The same tensor with int32 or int64 splits."""
        values = self._values
        values = values.with_row_splits_dtype(dtype) if isinstance(values, RaggedTensor) else values
        return self._cut(values, self._row_partition.with_dtype(dtype))

    def merge_dims(self, outer_axis: int, inner_axis: int) -> Any:
        """Flatten the axes from `outer_axis` to `inner_axis` into one."""
        outer = positive_axis(outer_axis, len(self.shape), "outer_axis")
        inner = positive_axis(inner_axis, len(self.shape), "inner_axis")
        if outer > inner:
            raise ValueError(f"outer_axis ({outer}) must not come after inner_axis ({inner}).")
        return _merged(self, outer, inner)

    def to_tensor(
        self, default_value: Any = None, name: str | None = None, shape: Any = None
    ) -> Tensor:
        """A dense tensor, its rows padded with `default_value`, or cut, to fit `shape`."""
        if default_value is None:
            default_value = np.array(b"" if self.dtype is dtypes.string else 0, self.dtype.np)
        if not hasattr(shape, "dtype"):
            given = shape if isinstance(shape, (list, tuple)) else TensorShape(shape) or self.shape
            if self.shape.rank == len(given):
                given = [own if n is None else n for n, own in zip(given, self.shape)]
            shape = ops.Pack([as_type(-1 if n is None else n, dtypes.int64) for n in given])
        splits, default = self.nested_row_splits, convert_to_tensor(default_value, self.dtype)
        return ops.RaggedTensorToTensor(
            shape,
            self.flat_values,
            default,
            splits,
            row_partition_types=("ROW_SPLITS",) * len(splits),
        )

    def to_sparse(self, name: str | None = None) -> SparseTensor:
        """The same values as a sparse tensor of the bounding shape."""
        return SparseTensor(*ops.RaggedTensorToSparse(self.nested_row_splits, self.flat_values))

    def _rows(self, items: Any) -> list[Any]:
        return [items[start:end] for start, end in itertools.pairwise(self.row_splits.numpy())]

    def to_list(self) -> list[Any]:
        """The rows, as nested Python lists."""
        values = self._values
        is_nested = isinstance(values, RaggedTensor)
        return self._rows(values.to_list() if is_nested else values.numpy().tolist())

    def numpy(self) -> np.ndarray:
        """An ordinary array if the rows have one length, and otherwise an array of arrays."""
        rows = self._rows(values := self._values.numpy())
        if len(set(map(len, rows))) > 1:
            return np.fromiter(rows, object, len(rows))
        return values.reshape(len(rows), len(rows[0]) if rows else 0, *values.shape[1:])

    @property
    def _type_spec(self) -> RaggedTensorSpec:
        return RaggedTensorSpec(self.shape, self.dtype, self.ragged_rank, self.row_splits.dtype)

    def __getitem__(self, key: Any) -> Any:
        from tailrace_tensors.ragged._slicing import sliced

        return sliced(self, list(key) if isinstance(key, (list, tuple)) else [key])

    def __iter__(self) -> Iterator[Any]:
        return (self[row] for row in range(row_count(self)))

    def __bool__(self) -> bool:
        raise TypeError("A RaggedTensor has no truth value: use reduce_any or reduce_all.")

    def __repr__(self) -> str:
        if any(static_value(x) is None for x in (self.flat_values, *self.nested_row_splits)):
            return f"tf.RaggedTensor(values={self._values}, row_splits={self.row_splits!s})"
        with np.printoptions(formatter={"all": _item_text}):
            return f"<tf.RaggedTensor {_item_text(self.numpy())}>"

    __add__, __radd__ = _operators(operator.add)
    __sub__, __rsub__ = _operators(operator.sub)
    __mul__, __rmul__ = _operators(operator.mul)
    __truediv__, __rtruediv__ = _operators(operator.truediv)
    __floordiv__, __rfloordiv__ = _operators(operator.floordiv)
    __mod__, __rmod__ = _operators(operator.mod)
    __pow__, __rpow__ = _operators(operator.pow)
    __and__, __rand__ = _operators(operator.and_)
    __or__, __ror__ = _operators(operator.or_)
    __xor__, __rxor__ = _operators(operator.xor)
    __lt__, __gt__ = _operators(operator.lt)
    __le__, __ge__ = _operators(operator.le)
    __neg__ = _operator(operator.neg)
    __abs__ = _operator(operator.abs)
    __invert__ = _operator(operator.invert)
    __eq__ = _comparison("Equal", if_unlike=False)
    __ne__ = _comparison("NotEqual", if_unlike=True)


def _merged(x: Any, outer: int, inner: int) -> Any:
    if outer == inner:
        return x
    if not isinstance(x, RaggedTensor):
        sizes = dimensions(x)
        sizes[outer : inner + 1] = [math.prod(sizes[outer : inner + 1])]
        return ops.Reshape(x, sizes)
    if outer != 1:
        values = _merged(x.values, max(outer - 1, 0), inner - 1)
        return x.with_values(values) if outer else values
    rows = x.values
    if not isinstance(rows, RaggedTensor):
        rows = RaggedTensor.from_tensor(rows, row_splits_dtype=x.row_splits.dtype)
    splits = ops.GatherV2(rows.row_splits, x.row_splits, 0)
    return _merged(RaggedTensor._cut(rows.values, RowPartition(splits)), 1, inner - 1)


class RaggedTensorSpec(ShapedSpec):
    """The type of a `RaggedTensor`. With `ragged_rank=0` it describes a dense tensor."""

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        ragged_rank: int | None = None,
        row_splits_dtype: Any = dtypes.int64,
        flat_values_spec: TensorSpec | None = None,
    ) -> None:
        super().__init__(shape, dtype)
        if ragged_rank is None and not self.shape:
            raise ValueError("A RaggedTensorSpec needs a ragged_rank, or a shape of known rank.")
        self._ragged_rank = len(self.shape) - 1 if ragged_rank is None else ragged_rank
        if self.shape and self._ragged_rank >= len(self.shape):
            raise ValueError(f"ragged_rank must be less than the rank of the shape {self.shape}.")
        self._row_splits_dtype = dtypes.as_dtype(row_splits_dtype)
        self._flat_values_spec = flat_values_spec

    @classmethod
    def from_value(cls, value: RaggedTensor) -> RaggedTensorSpec:
        """The spec of a ragged tensor."""
        return value._type_spec

    @property
    def value_type(self) -> type:
        """The class of the values that this describes."""
        return RaggedTensor if self._ragged_rank else Tensor

    @property
    def ragged_rank(self) -> int:
        """The number of ragged dimensions."""
        return self._ragged_rank

    @property
    def row_splits_dtype(self) -> DType:
        """The integer type of the splits."""
        return self._row_splits_dtype

    @property
    def flat_values_spec(self) -> TensorSpec | None:
        """The spec of the flat values, if one was given."""
        return self._flat_values_spec

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        if not self._ragged_rank and isinstance(spec_or_value, (Tensor, TensorSpec)):
            return TensorSpec(self.shape, self.dtype).is_compatible_with(spec_or_value)
        return super().is_compatible_with(spec_or_value)

    def _serialize(self) -> tuple[Any, ...]:
        flat = () if self._flat_values_spec is None else (self._flat_values_spec,)
        return self.shape, self.dtype, self._ragged_rank, self._row_splits_dtype, *flat

    @property
    def _component_specs(self) -> Sequence[TensorSpec]:
        values = TensorSpec(TensorShape([None]) + self.shape[self._ragged_rank + 1 :], self.dtype)
        return [values] + [TensorSpec([None], self._row_splits_dtype)] * self._ragged_rank

    def _to_components(self, value: Any) -> Sequence[Any]:
        splits = getattr(value, "nested_row_splits", ())
        if len(splits) != self._ragged_rank:
            raise TypeError(
                f"expected a RaggedTensor with {self._ragged_rank} ragged dimension(s), "
                f"but got {value!r:.60}"
            )
        return [value.flat_values, *splits] if splits else [value]

    def _from_components(self, components: Sequence[Tensor]) -> Any:
        value: Any = components[0]
        if self._ragged_rank:
            rows = self.shape[0]
            shaped(convert_to_tensor(value), self._component_specs[0].shape)
            shaped(convert_to_tensor(components[1]), [None if rows is None else rows + 1])
        for axis in range(len(components) - 1, 0, -1):
            splits, size = shaped(convert_to_tensor(components[axis]), [None]), self.shape[axis]
            uniform = None if size is None else as_type(size, splits.dtype)
            value = RaggedTensor._cut(value, RowPartition(splits, uniform_row_length=uniform))
        return value
