"""Gathering from and scattering to positions that a tensor gives.

NumPy counts a negative index from the end and XLA clamps, where TensorFlow raises: so every index
is checked first.
"""

from __future__ import annotations

import contextlib
import math

import numpy as np

from tailrace_base.errors import InvalidArgumentError
from tailrace_tensors._kernels.array.operands import (
    allocatable,
    axis_of,
    ranked,
    sizes,
    updated,
    zeros,
)
from tailrace_tensors._runtime import Array, Namespace, check, host_kernel, kernel, require

# The last word of a scattering op's name, and what `updated` calls it.
COMBINERS = {"Update": "set", "Add": "add", "Sub": "subtract", "Min": "min", "Max": "max"}


def _first_bad(indices: Array, ok: Array) -> str:
    position = np.argwhere(~np.asarray(ok))[0].tolist()
    return f"indices{position or ''} = {indices[tuple(position)].tolist()}"


def check_range(indices: Array, size: int) -> None:
    """Demand that every index is in [0, size)."""
    # Read as unsigned, a negative index is a large one.
    is_wide = type(indices) is np.ndarray and indices.itemsize > 2 and size < 2**31
    if is_wide and np.maximum.reduce(indices.view(f"u{indices.itemsize}"), None, initial=0) < size:
        return
    ok = (indices >= 0) & (indices <= min(size - 1, np.iinfo(indices.dtype).max))
    check(ok, lambda: f"{_first_bad(indices, ok)} is not in [0, {size}).")


def gather(xp: Namespace, x: Array, indices: Array, axis: int = 0, batch_dims: int = 0) -> Array:
    """The slices of `x` along `axis`. The first `batch_dims` axes of both go in step."""
    axis = axis_of(axis, x.ndim)
    if xp is np and not batch_dims and x.size:
        check_range(indices, x.shape[axis])
        if not x.flags.c_contiguous:  # `take` would copy all of it.
            return x[(slice(None),) * axis + (indices, ...)]
        return x.take(indices, axis, mode="clip")
    batch = batch_dims + indices.ndim * (batch_dims < 0)
    if not 0 <= batch <= min(axis, indices.ndim) or x.shape[:batch] != indices.shape[:batch]:
        raise InvalidArgumentError(
            f"params {x.shape} and indices {indices.shape} must share batch_dims={batch_dims} "
            f"axes, before axis {axis}."
        )
    shape = (*x.shape[:axis], *indices.shape[batch:], *x.shape[axis + 1 :])
    if not all(shape):
        return zeros(xp, shape, x.dtype)
    check_range(indices, x.shape[axis])
    if not batch:
        return x.take(indices, axis, mode="clip")
    rows = math.prod(x.shape[:batch])
    x = x.reshape(rows, math.prod(x.shape[batch:axis]), x.shape[axis], -1)
    return x[xp.arange(rows)[:, None], :, indices.reshape(rows, -1)].swapaxes(1, 2).reshape(shape)


kernel("Gather")(gather)


@kernel("GatherV2", static=("axis",))
def gather_v2(xp: Namespace, x: Array, indices: Array, axis: Array, *, batch_dims: int) -> Array:
    return gather(xp, x, indices, ranked(axis, "axis", 0).item(), batch_dims)


def _with_zero_row(xp: Namespace, x: Array) -> Array:
    return xp.concatenate([x, zeros(xp, (1, *x.shape[1:]), x.dtype)])


def _as_rows(xp: Namespace, x: Array, indices: Array, policy: str) -> tuple[Array, Array]:
    """`x` with its indexed axes merged, and the row of each index.

    Under the policy IGNORE, bad indices point at an extra last row of zeros.
    """
    require(policy in ("", "DEFAULT", "ERROR", "IGNORE"), f"{policy!r} is no bad_indices_policy.")
    if not (x.ndim and indices.ndim and indices.shape[-1] <= x.ndim):
        raise InvalidArgumentError(f"indices of shape {indices.shape} cannot index {x.shape}.")
    shape, depth = x.shape, indices.shape[-1]
    ok = ((indices >= 0) & (indices < np.array(shape[:depth], np.int64))).all(-1)
    strides = np.array([math.prod(shape[i + 1 : depth]) for i in range(depth)], np.int64)
    rows = (indices * strides).sum(-1)
    x = x.reshape(math.prod(shape[:depth]), *shape[depth:])
    require(x.size or not rows.size, f"there is nothing to index in shape {shape}.")
    if policy == "IGNORE":
        return _with_zero_row(xp, x), xp.where(ok, rows, -1)
    check(ok, lambda: f"{_first_bad(indices, ok)} does not index into shape {list(shape)}.")
    return x, rows


@kernel("GatherNd")
def gather_nd(xp: Namespace, x: Array, indices: Array, *, bad_indices_policy: str = "") -> Array:
    if xp is np and not bad_indices_policy and x.size and indices.ndim == 2 and indices.size:
        with contextlib.suppress(ValueError):  # The check below has the better message.
            np.ravel_multi_index(columns := tuple(indices.T), x.shape[: indices.shape[1]])
            return x[columns]
    table, rows = _as_rows(xp, x, indices, bad_indices_policy)
    return table[rows, ...]


def scatter_nd(
    xp: Namespace, x: Array, indices: Array, updates: Array, how: str, policy: str
) -> Array:
    """A copy of `x` with `updates` combined into the slices that `indices` name."""
    if indices.ndim == 1:
        indices = indices[:, None]
    table, rows = _as_rows(xp, x, indices, policy)
    wanted = rows.shape + table.shape[1:]
    require(updates.shape == wanted, f"updates must have shape {wanted}, but have {updates.shape}.")
    table = updated(xp, table, rows, updates, how)
    return (table[:-1] if policy == "IGNORE" else table).reshape(x.shape)


@kernel("ScatterNd", static=("shape",))
def scatter_into_zeros(
    xp: Namespace, indices: Array, updates: Array, shape: Array, *, bad_indices_policy: str
) -> Array:
    x = zeros(xp, sizes(shape), updates.dtype)
    return tensor_scatter(xp, x, indices, updates, op="", bad_indices_policy=bad_indices_policy)


@kernel("ScatterNdNonAliasingAdd", *(f"TensorScatter{word}" for word in COMBINERS))
def tensor_scatter(
    xp: Namespace, x: Array, indices: Array, updates: Array, *, op: str, bad_indices_policy: str
) -> Array:
    vector_ok = op == "ScatterNdNonAliasingAdd" or not indices.size
    require(indices.ndim > 1 or vector_ok, "indices need a last axis that holds each position.")
    how = COMBINERS.get(op.removeprefix("TensorScatter"), "add")
    return scatter_nd(xp, x, indices, updates, how, bad_indices_policy)


@kernel("InplaceUpdate", "InplaceAdd", "InplaceSub")
def inplace(xp: Namespace, x: Array, rows: Array, values: Array, *, op: str) -> Array:
    """Unlike TensorFlow's, these leave their input as it was."""
    wanted = (len(ranked(rows, "i", 1)), *x.shape[1:])
    require(x.ndim and values.shape == wanted, f"v must have shape {wanted}, not {values.shape}.")
    how = COMBINERS[op.removeprefix("Inplace")]
    return updated(xp, x, rows % len(x), values, how) if x.size else x


@kernel("OneHot", static=("depth",))
def one_hot(
    xp: Namespace, indices: Array, depth: Array, on: Array, off: Array, *, axis: int
) -> Array:
    require(-1 <= axis <= indices.ndim, f"axis must be in [-1, {indices.ndim}], but is {axis}.")
    *_, count = allocatable([*indices.shape, ranked(depth, "depth", 0).item()])
    hot = xp.moveaxis(indices[..., None] == xp.arange(count), -1, axis)
    return xp.where(hot, ranked(on, "on_value", 0), ranked(off, "off_value", 0))


@kernel("UnravelIndex")
def unravel_index(xp: Namespace, indices: Array, dims: Array) -> Array:
    check(ranked(dims, "dims", 1) > 0, lambda: f"dims must be positive, but are {dims}.")
    ok = (ranked(indices, "indices", 0, 1) >= 0) & (indices < dims.prod())
    check(ok, lambda: f"{_first_bad(indices, ok)} is out of bounds for dims {dims}.")
    strides = xp.cumprod(dims[::-1])[::-1] // dims
    return (indices[..., None] // strides % dims).T


def _rows_under(data: Array, indices: Array) -> Array:
    """`data` with one row for each of `indices`."""
    if data.shape[: indices.ndim] != indices.shape:
        raise InvalidArgumentError(f"data's shape {data.shape} must start with {indices.shape}.")
    return data.reshape(indices.size, *data.shape[indices.ndim :])


@host_kernel("DynamicPartition")
def dynamic_partition(
    xp: Namespace, data: Array, partitions: Array, *, num_partitions: int
) -> list[Array]:
    rows = _rows_under(data, partitions)
    check_range(partitions, num_partitions)
    ends = np.bincount(partitions.ravel(), minlength=num_partitions).cumsum()
    return np.split(rows[np.argsort(partitions, None, kind="stable")], ends[:-1])


@kernel("DynamicStitch", "ParallelDynamicStitch", static=("indices",))
def dynamic_stitch(xp: Namespace, indices: list[Array], data: list[Array]) -> Array:
    rows = xp.concatenate(list(map(_rows_under, data, indices)))
    targets = np.concatenate([index.ravel() for index in indices])
    shape = allocatable((int(targets.max(initial=-1)) + 1, *rows.shape[1:]))
    check_range(targets, shape[0])
    source = np.full(shape[0], -1)
    source[targets] = np.arange(len(rows))  # The last of equal indices wins, even on a GPU.
    return _with_zero_row(xp, rows)[source]
