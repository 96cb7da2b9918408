"""`tf.RaggedTensor` and its spec."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from tailrace_formats import DType, dtypes
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.specs import CompositeTensor, ShapedSpec, TensorSpec
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor


class RaggedTensor(CompositeTensor):
    """Rows of differing lengths: row `i` is `values[row_splits[i]:row_splits[i + 1]]`."""

    _values: Tensor | RaggedTensor
    _row_splits: Tensor

    @classmethod
    def from_row_splits(
        cls, values: Any, row_splits: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """Cut `values` into rows at these positions, which run from 0 to the number of values."""
        ragged = object.__new__(cls)
        ragged._values = values if isinstance(values, RaggedTensor) else convert_to_tensor(values)
        ragged._row_splits = convert_to_tensor(
            row_splits, dtype_hint=None if hasattr(row_splits, "dtype") else dtypes.int64
        )
        splits, count = np.asarray(ragged._row_splits), ragged._values.shape[0]
        if validate and not (
            splits.ndim == 1
            and len(splits)
            and (splits[0], splits[-1]) == (0, count)
            and (np.diff(splits) >= 0).all()
        ):
            raise ValueError(f"row_splits must rise from 0 to {count}, but is {splits}.")
        return ragged

    @classmethod
    def from_nested_row_splits(
        cls,
        flat_values: Any,
        nested_row_splits: Sequence[Any],
        name: str | None = None,
        validate: bool = True,
    ) -> Any:
        """Cut `flat_values` once for each of the splits, the last first."""
        for splits in reversed(nested_row_splits):
            flat_values = cls.from_row_splits(flat_values, splits, validate=validate)
        return flat_values

    @property
    def values(self) -> Tensor | RaggedTensor:
        """The rows, joined end to end."""
        return self._values

    @property
    def row_splits(self) -> Tensor:
        """Where each row starts, and where the last ends."""
        return self._row_splits

    @property
    def flat_values(self) -> Tensor:
        """The values under every ragged dimension."""
        return self._values.flat_values if isinstance(self._values, RaggedTensor) else self._values

    @property
    def nested_row_splits(self) -> tuple[Tensor, ...]:
        """The splits of every ragged dimension, the outermost first."""
        return (self._row_splits, *getattr(self._values, "nested_row_splits", ()))

    @property
    def ragged_rank(self) -> int:
        """The number of ragged dimensions."""
        return len(self.nested_row_splits)

    @property
    def dtype(self) -> DType:
        """The type of the values."""
        return self._values.dtype

    @property
    def shape(self) -> TensorShape:
        """The shape, with None for each ragged dimension."""
        return TensorShape([len(self._row_splits) - 1, None]) + self._values.shape[1:]

    def to_list(self) -> list[Any]:
        """The rows, as nested Python lists."""
        values = self._values
        items = values.to_list() if isinstance(values, RaggedTensor) else values.numpy().tolist()
        return [items[start:end] for start, end in itertools.pairwise(self._row_splits.numpy())]

    @property
    def _type_spec(self) -> RaggedTensorSpec:
        return RaggedTensorSpec(self.shape, self.dtype, self.ragged_rank, self._row_splits.dtype)

    def __repr__(self) -> str:
        return f"<tf.RaggedTensor {self.to_list()}>"


class RaggedTensorSpec(ShapedSpec):
    """The type of a `RaggedTensor`."""

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        ragged_rank: int | None = None,
        row_splits_dtype: Any = dtypes.int64,
    ) -> None:
        super().__init__(shape, dtype)
        if ragged_rank is None and not self.shape:
            raise ValueError("A RaggedTensorSpec needs a ragged_rank, or a shape of known rank.")
        self._ragged_rank = len(self.shape) - 1 if ragged_rank is None else ragged_rank
        self._row_splits_dtype = dtypes.as_dtype(row_splits_dtype)

    @property
    def ragged_rank(self) -> int:
        """The number of ragged dimensions."""
        return self._ragged_rank

    @property
    def row_splits_dtype(self) -> DType:
        """The integer type of the splits."""
        return self._row_splits_dtype

    def _serialize(self) -> tuple[Any, ...]:
        return self.shape, self.dtype, self._ragged_rank, self._row_splits_dtype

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
        return RaggedTensor.from_nested_row_splits(components[0], components[1:], validate=False)
