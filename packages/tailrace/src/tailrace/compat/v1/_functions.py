"""TF1's functions that have no counterpart in `tf`."""

from __future__ import annotations

from typing import Any

from tailrace_formats import dtypes
from tailrace_graphs import placeholder, placeholder_with_default
from tailrace_tensors import SparseTensor, TensorShape, constant


class _SparsePlaceholder(SparseTensor):
    """It knows the sizes that were declared, though its `dense_shape` may be fed."""

    declared: TensorShape

    @property
    def shape(self) -> TensorShape:
        return self.declared


def sparse_placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> SparseTensor:
    """A sparse tensor of the default graph that has to be fed. A size of -1 is unknown."""

    def part(label: str) -> str | None:
        return name and f"{name}/{label}"

    if isinstance(shape, (list, tuple)):
        shape = [None if size == -1 else size for size in shape]
    known = TensorShape(shape)
    if known:
        sizes = constant([-1 if size is None else size for size in known], dtypes.int64)
        dense_shape = placeholder_with_default(sizes, [known.rank], part("shape"))
    else:
        dense_shape = placeholder(dtypes.int64, [None], part("shape"))
    values = placeholder(dtype, [None], part("values"))
    indices = placeholder(dtypes.int64, [None, known.rank], part("indices"))
    result = _SparsePlaceholder(indices, values, dense_shape)
    result.declared = known
    return result
