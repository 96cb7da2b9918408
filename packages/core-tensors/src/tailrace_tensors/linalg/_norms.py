"""Norms of vectors and matrices."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import axis_count, axis_of, joined, span
from tailrace_tensors._formulas import conjugate
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.indexed_slices import IndexedSlices
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.linalg._factorizations import svd
from tailrace_tensors.math import abs as magnitude
from tailrace_tensors.math import reduce_max, reduce_sum

__all__ = ["global_norm", "norm", "normalize"]


def _spectral_norm(x: Tensor, axis: tuple[int, int]) -> Tensor:
    first, last = (axis_of(x, i) for i in axis)
    if x.ndim is None:
        others = ops.ListDiff(span(0, axis_count(x)), [first, last])[0]
    else:
        others = [i for i in range(x.ndim) if i not in (first, last)]
    greatest = ops.Max(svd(ops.Transpose(x, joined(others, [first, last])), compute_uv=False), -1)
    return ops.Reshape(greatest, ops.Shape(ops.Sum(x, axis, keep_dims=True)))


def norm(
    tensor: Any,
    ord: Any = "euclidean",
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """The norm of all the elements, of vectors along an axis, or of matrices along two."""
    x = convert_to_tensor(tensor)
    is_matrix = isinstance(axis, (list, tuple)) and len(axis) == 2
    if not (axis[0] != axis[1] if is_matrix else axis is None or isinstance(axis, int)):
        raise ValueError(f"`axis` must be None, an integer or two different ones, but is {axis}.")
    if is_matrix and ord not in ("euclidean", "fro", 1, 2, math.inf):
        raise ValueError(f"A matrix's `ord` must be 'euclidean', 'fro', 1, 2 or inf, not {ord!r}.")
    if not is_matrix and ord != "euclidean" and (isinstance(ord, str) or ord <= 0):
        raise ValueError(f"A vector's `ord` must be 'euclidean' or positive, but is {ord!r}.")
    if is_matrix and ord == 2:
        result = _spectral_norm(x, axis)
    elif ord in ("euclidean", "fro", 2):
        result = ops.Sqrt(reduce_sum(x * conjugate(x), axis, True))
    elif is_matrix:
        summed, other = axis if ord == 1 else axis[::-1]
        result = reduce_max(reduce_sum(magnitude(x), summed, True), other, True)
    elif ord in (1, math.inf):
        result = (reduce_sum if ord == 1 else reduce_max)(magnitude(x), axis, True)
    else:
        result = reduce_sum(magnitude(x) ** ord, axis, True) ** (1 / ord)
    if keepdims:
        return result
    return reduce_sum(result, axis)  # Over axes of size 1.


def normalize(
    tensor: Any, ord: Any = "euclidean", axis: Any = None, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The tensor divided by its norm, and that norm, which keeps the axes."""
    x = convert_to_tensor(tensor)
    length = as_type(norm(x, ord, axis, True), x.dtype)
    return x / length, length


def global_norm(t_list: Any, name: str | None = None) -> Tensor:
    """The Euclidean norm of all the elements of several tensors. None counts for nothing."""
    if not isinstance(t_list, Sequence) or isinstance(t_list, str):
        raise TypeError(f"`t_list` must be a sequence, but is a {type(t_list).__name__}.")
    values = [x.values if isinstance(x, IndexedSlices) else x for x in t_list]
    halves = [ops.L2Loss(x) for x in values if x is not None]
    return ops.Sqrt(ops.Sum(ops.Pack(halves or [0.0]), 0) * 2)
