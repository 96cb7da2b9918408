"""Conversions that several namespaces apply to their arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tailrace_formats import DType
from tailrace_tensors import _ops as ops
from tailrace_tensors._values.ragged import RaggedTensor
from tailrace_tensors._values.sparse import SparseTensor
from tailrace_tensors._values.tensors import Tensor, TensorLike, convert_to_tensor


def alike(*values: Any) -> list[Tensor]:
    """Tensors, where each plain value takes the dtype of the first tensor, as an op's inputs do."""
    leader = convert_to_tensor(next((x for x in values if isinstance(x, TensorLike)), values[0]))
    return [
        convert_to_tensor(x, None if isinstance(x, TensorLike) else leader.dtype) for x in values
    ]


def as_type(x: Any, dtype: DType) -> Tensor:
    """`x` as a tensor of `dtype`, cast only if it has to be."""
    x = convert_to_tensor(x, dtype_hint=dtype)
    return x if x.dtype is dtype else ops.Cast(x, DstT=dtype)


def map_values(function: Callable[[Tensor], Tensor], x: Any) -> Any:
    """Apply `function` to a dense tensor, or to the values inside a sparse or ragged one."""
    if isinstance(x, SparseTensor):
        return SparseTensor(x.indices, function(x.values), x.dense_shape)
    if isinstance(x, RaggedTensor):
        values = function(x.flat_values)
        return RaggedTensor.from_nested_row_splits(values, x.nested_row_splits, validate=False)
    return function(convert_to_tensor(x))
