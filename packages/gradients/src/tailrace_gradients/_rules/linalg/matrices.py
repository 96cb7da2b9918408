"""Small steps on batches of matrices, none of which needs to know the rank."""

from __future__ import annotations

from typing import Any

from tailrace_gradients._rules.common import conj
from tailrace_tensors.extend import ops


def transpose(x: Any) -> Any:
    return ops.Einsum([x], equation="...ij->...ji")


def adjoint(x: Any) -> Any:
    return conj(transpose(x))


def inner(x: Any, y: Any) -> Any:
    """`adjoint(x) @ y`."""
    return ops.BatchMatMulV2(x, y, adj_x=True)


def outer(x: Any, y: Any) -> Any:
    """`x @ adjoint(y)`."""
    return ops.BatchMatMulV2(x, y, adj_y=True)


def row(vector: Any) -> Any:
    return ops.ExpandDims(vector, -2)


def column(vector: Any) -> Any:
    return ops.ExpandDims(vector, -1)


def size(x: Any, axis: int) -> Any:
    """The size of an axis: an int if it is known, and otherwise a tensor."""
    known = x.shape[axis]
    return ops.Shape(x)[axis] if known is None else known
