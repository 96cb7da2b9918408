"""Moving the entries of a sparse tensor about, with no arithmetic on its values."""

from __future__ import annotations

import math

import numpy as np

from tailrace_tensors._kernels.sparse.indices import (
    Sparse,
    check_bounds,
    require_sparse,
    row_major,
    scatter,
    strides,
)
from tailrace_tensors._kernels.strings.elements import require_rank, scalar
from tailrace_tensors._runtime import Array, Namespace, check, host_kernel, kernel, require


@host_kernel("SparseReshape")
def reshape(xp: Namespace, indices: Array, shape: Array, new_shape: Array) -> tuple[Array, Array]:
    """On the host, since both shapes follow the data and would each need a compilation."""
    if shape.ndim != 1 or new_shape.ndim != 1 or indices.shape[1:] != shape.shape:
        require(False, f"indices {indices.shape} need a shape and a new_shape that are vectors.")
    old, new = shape.tolist(), new_shape.tolist()
    size = math.prod(old)
    if new.count(-1) == 1 and (known := -math.prod(new)):
        new[new.index(-1)] = size // known
    if min(old + new, default=0) < 0 or math.prod(new) != size or size >= 2**63:
        require(False, f"a tensor of shape {old} cannot take the shape {new_shape.tolist()}.")
    if new == old:
        return indices, shape
    require(size or not len(indices), "a tensor with no elements cannot have indices.")
    return (indices @ strides(old))[:, None] // strides(new) % new, new


@kernel("SparseReorder")
def reorder(xp: Namespace, indices: Array, values: Array, shape: Array) -> tuple[Array, Array]:
    require_sparse(indices, values, shape)
    check(shape >= 0, lambda: f"the shape {shape} has a negative size.")
    order = row_major(xp, indices)
    return indices[order], values[order]


def _axis(axis: int, shape: Array) -> int:
    require(-len(shape) <= axis < len(shape), f"axis {axis} is out of range for rank {len(shape)}.")
    return axis % len(shape)


@kernel("SparseConcat")
def concat(
    xp: Namespace,
    indices: list[Array],
    values: list[Array],
    shapes: list[Array],
    *,
    concat_dim: int,
) -> Sparse:
    for parts in zip(indices, values, shapes):
        require_sparse(*parts)
    along = np.arange(len(shapes[0])) == _axis(concat_dim, shapes[0])
    sizes = xp.stack(shapes)
    check(
        ((sizes == sizes[0]) | along) & (sizes >= 0),
        lambda: f"the shapes {sizes.tolist()} may differ only along axis {concat_dim}.",
    )
    ends = sizes.cumsum(0)
    moved = xp.concatenate([x + offset for x, offset in zip(indices, (ends - sizes) * along)])
    order = row_major(xp, moved)
    return moved[order], xp.concatenate(values)[order], xp.where(along, ends[-1], sizes[0])


@host_kernel("SparseSlice")
def window(
    xp: Namespace, indices: Array, values: Array, shape: Array, start: Array, size: Array
) -> Sparse:
    require_sparse(indices, values, shape)
    require(start.shape == size.shape == shape.shape, "start and size need one item for each axis.")
    check(shape >= 0, lambda: f"the shape {shape} has a negative size.")
    moved = indices - start
    inside = ((moved >= 0) & (moved < size)).all(1)
    return moved[inside], values[inside], np.minimum(size, shape - start).clip(0)


@host_kernel("SparseSplit")
def split(
    xp: Namespace, split_dim: Array, indices: Array, values: Array, shape: Array, *, num_split: int
) -> Array:
    require_sparse(indices, values, shape)
    axis = _axis(scalar(split_dim, "split_dim"), shape)
    require(num_split <= shape[axis], f"a size of {shape[axis]} cannot split in {num_split}.")
    check_bounds(indices[:, axis], shape[axis])
    along = np.arange(len(shape)) == axis
    each, extra = divmod(shape[axis], num_split)
    sizes = each + (np.arange(num_split) < extra)
    starts = sizes.cumsum() - sizes
    owners = starts.searchsorted(indices[:, axis], "right") - 1
    order = owners.argsort(kind="stable")
    pieces = np.split(order, owners[order].searchsorted(np.arange(1, num_split)))
    return (
        [indices[piece] - start * along for piece, start in zip(pieces, starts)],
        [values[piece] for piece in pieces],
        [np.where(along, size, shape) for size in sizes],
    )


def _fill_rows(indices: Array, values: Array, count: int, default: Array) -> tuple[Array, ...]:
    require_rank(default, 0, "default_value")
    rows, size = indices[:, 0], len(values)
    ordered = size < 2 or not np.count_nonzero(rows[1:] < rows[:-1])
    if not ordered or (size and not 0 <= rows[0] <= rows[-1] < count):
        check_bounds(rows, count)
    empty = np.bincount(rows, minlength=count) == 0
    (missing,) = empty.nonzero()
    if ordered and not missing.size:
        return indices, values, empty, np.arange(size)
    added = np.zeros((len(missing), indices.shape[1]), np.int64)
    added[:, 0] = missing
    indices = np.concatenate([indices, added])
    values = np.concatenate([values, default.repeat(len(missing))])
    order = indices[:, 0].argsort(kind="stable")
    return indices[order], values[order], empty, order.argsort(kind="stable")[:size]


@host_kernel("SparseFillEmptyRows")
def fill_empty_rows(
    xp: Namespace, indices: Array, values: Array, shape: Array, default: Array
) -> tuple[Array, ...]:
    require_sparse(indices, values, shape)
    require(len(shape), "a scalar has no rows to fill.")
    return _fill_rows(indices, values, shape.item(0), default)


@host_kernel("RaggedFillEmptyRows")
def fill_ragged_rows(
    xp: Namespace, rows: Array, values: Array, count: Array, default: Array
) -> tuple[Array, ...]:
    require(rows.ndim == 1 and rows.shape == values.shape, "each value needs one row id.")
    indices, *rest = _fill_rows(rows[:, None], values, scalar(count, "nrows"), default)
    return indices[:, 0], *rest


@kernel("SparseFillEmptyRowsGrad", "RaggedFillEmptyRowsGrad")
def fill_empty_rows_grad(xp: Namespace, places: Array, grad: Array) -> tuple[Array, Array]:
    require_rank(places, 1, "reverse_index_map")
    require_rank(grad, 1, "grad_values")
    check_bounds(places, len(grad))
    filled = scatter(xp, "add", len(grad), places, xp.ones_like(places)) == 0
    return grad[places], xp.where(filled, grad, xp.zeros_like(grad)).sum()
