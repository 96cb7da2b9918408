"""Reaching inside ragged and sparse tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tailrace_tensors._values.ragged import RaggedTensor
from tailrace_tensors._values.sparse import SparseTensor
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor


def map_values(function: Callable[[Tensor], Tensor], x: Any) -> Any:
    """Apply `function` to a dense tensor, or to the values inside a sparse or ragged one."""
    if isinstance(x, SparseTensor):
        return SparseTensor(x.indices, function(x.values), x.dense_shape)
    if isinstance(x, RaggedTensor):
        values = function(x.flat_values)
        return RaggedTensor.from_nested_row_splits(values, x.nested_row_splits, validate=False)
    return function(convert_to_tensor(x))


def parts(sp_input: Any) -> tuple[Tensor, Tensor, Tensor]:
    """The indices, values and dense shape of what must be a sparse tensor."""
    if not isinstance(sp_input, SparseTensor):
        raise TypeError(f"A SparseTensor is needed, but got {type(sp_input).__name__}.")
    return sp_input._parts
