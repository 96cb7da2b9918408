"""`tf.sets`: operations on the sets that lie along the last axis of a dense or sparse tensor."""

from __future__ import annotations

from typing import Any

from tailrace_tensors import _ops as ops
from tailrace_tensors._values.composites import parts
from tailrace_tensors._values.sparse import SparseTensor
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

__all__ = ["difference", "intersection", "size", "union"]


def _combine(a: Any, b: Any, operation: str, validate_indices: bool) -> SparseTensor:
    a, b = (x if isinstance(x, SparseTensor) else convert_to_tensor(x) for x in (a, b))
    if a.dtype is not b.dtype or not (a.dtype.is_integer or a.dtype == "string"):
        raise TypeError(
            f"Sets must be of one integer or string type, not {a.dtype.name} and {b.dtype.name}."
        )
    attrs = {"set_operation": operation, "validate_indices": validate_indices}
    if not isinstance(b, SparseTensor):
        if isinstance(a, SparseTensor):
            return _combine(
                b, a, {"a-b": "b-a", "b-a": "a-b"}.get(operation, operation), validate_indices
            )
        return SparseTensor(*ops.DenseToDenseSetOperation(a, b, **attrs))
    if isinstance(a, SparseTensor):
        return SparseTensor(*ops.SparseToSparseSetOperation(*parts(a), *parts(b), **attrs))
    return SparseTensor(*ops.DenseToSparseSetOperation(a, *parts(b), **attrs))


def difference(a: Any, b: Any, aminusb: bool = True, validate_indices: bool = True) -> SparseTensor:
    """What is in `a` and not in `b`, or the other way round."""
    return _combine(a, b, "a-b" if aminusb else "b-a", validate_indices)


def intersection(a: Any, b: Any, validate_indices: bool = True) -> SparseTensor:
    """What is in both."""
    return _combine(a, b, "intersection", validate_indices)


def union(a: Any, b: Any, validate_indices: bool = True) -> SparseTensor:
    """What is in either."""
    return _combine(a, b, "union", validate_indices)


def size(a: SparseTensor, validate_indices: bool = True) -> Tensor:
    """The number of distinct values in each set."""
    return ops.SetSize(*parts(a), validate_indices=validate_indices)
