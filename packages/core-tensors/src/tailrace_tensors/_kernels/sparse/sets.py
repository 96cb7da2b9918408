"""Set operations. A tensor's last axis holds a set, and its other axes say which one."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from tailrace_tensors._kernels.sparse.indices import (
    Sparse,
    check_bounds,
    check_order,
    require_sparse,
)
from tailrace_tensors._runtime import Array, Namespace, host_kernel, require

_OPERATIONS = {
    "a-b": operator.sub,
    "b-a": lambda a, b: b - a,
    "intersection": operator.and_,
    "union": operator.or_,
}


def _sets(parts: tuple[Array, ...], validate: bool) -> tuple[dict[Any, set[Any]], list[int]]:
    """The sets of a dense or a sparse tensor by their places, and the shape that they fill."""
    if len(parts) == 1:
        values, shape = parts[0].ravel(), np.array(parts[0].shape)
        indices = np.argwhere(np.ones(parts[0].shape, bool))
    else:
        indices, values, shape = parts
        require_sparse(indices, values, shape)
        check_bounds(indices, shape)
        if validate:
            check_order(np, indices)
    require(len(shape) >= 2, f"sets need rank 2 or more, but the shape is {shape}.")
    sets: dict[Any, set[Any]] = {}
    for place, value in zip(map(tuple, indices[:, :-1].tolist()), values.tolist()):
        sets.setdefault(place, set()).add(value)
    return sets, shape[:-1].tolist()


@host_kernel("DenseToDenseSetOperation", "DenseToSparseSetOperation", "SparseToSparseSetOperation")
def combine(
    xp: Namespace, *inputs: Array, op: str, set_operation: str, validate_indices: bool
) -> Sparse:
    operation: Any = _OPERATIONS.get(set_operation.lower())
    require(operation, f"set_operation must be in {list(_OPERATIONS)}, but is {set_operation!r}.")
    first = 1 if op.startswith("Dense") else 3
    (a, shape), (b, other) = (_sets(x, validate_indices) for x in (inputs[:first], inputs[first:]))
    require(shape == other, f"the shapes before the last axis differ: {shape} and {other}.")
    indices, values, width = [], [], 0
    for place in sorted(a.keys() | b.keys()):
        members = sorted(operation(a.get(place, set()), b.get(place, set())))
        indices += [(*place, position) for position in range(len(members))]
        values += members
        width = max(width, len(members))
    return np.array(indices, np.int64).reshape(-1, len(shape) + 1), values, [*shape, width]


@host_kernel("SetSize")
def size(xp: Namespace, *parts: Array, validate_indices: bool) -> Array:
    sets, shape = _sets(parts, validate_indices)
    sizes = np.zeros(shape, np.int32)
    for place, members in sets.items():
        sizes[place] = len(members)
    return sizes
