"""Reading and changing parts of a variable. A TF1 op returns its reference; its twin does not."""

from __future__ import annotations

from collections.abc import Callable

from tailrace_base.errors import InvalidArgumentError, OutOfRangeError
from tailrace_formats import DType
from tailrace_tensors._kernels.array.indexing import (
    COMBINERS,
    check_range,
    gather,
    gather_nd,
    scatter_nd,
)
from tailrace_tensors._kernels.array.operands import ranked, updated
from tailrace_tensors._kernels.array.slicing import Index, strided
from tailrace_tensors._kernels.state.variables import read
from tailrace_tensors._runtime import Array, Cell, Effect, Namespace, check, kernel

_COMBINERS = COMBINERS | {"Mul": "multiply", "Div": "divide"}


def twins(*ops: str) -> list[str]:
    """The names of these ops on references and on resources."""
    return [prefix + op for op in ops for prefix in ("", "Resource")]


@kernel("ResourceGather", effect=Effect.READS)
def resource_gather(
    xp: Namespace, cell: Cell, indices: Array, *, dtype: DType, batch_dims: int
) -> Array:
    axis = batch_dims + indices.ndim * (batch_dims < 0)
    return gather(xp, read(xp, cell, dtype=dtype), indices, axis, batch_dims)


@kernel("ResourceGatherNd", effect=Effect.READS)
def resource_gather_nd(xp: Namespace, cell: Cell, indices: Array, *, dtype: DType) -> Array:
    return gather_nd(xp, read(xp, cell, dtype=dtype), indices)


@kernel(*twins(*(f"Scatter{word}" for word in _COMBINERS)), effect=Effect.WRITES)
def scatter(
    xp: Namespace,
    cell: Cell,
    indices: Array,
    updates: Array,
    *,
    op: str,
    T: DType | None = None,
    dtype: DType | None = None,
) -> Cell:
    x, how = read(xp, cell, dtype=DType(T or dtype)), _COMBINERS[op.partition("Scatter")[2]]
    wanted = indices.shape + x.shape[1:]
    if not x.ndim or updates.shape not in ((), wanted):
        raise InvalidArgumentError(
            f"updates to a variable of shape {x.shape} at indices of shape {indices.shape} must "
            f"be a scalar or have shape {wanted}, but have shape {updates.shape}."
        )
    check_range(indices, len(x))
    if how == "divide" and x.dtype.kind in "iu":  # TensorFlow rounds towards zero.
        check(updates != 0, "integer division by zero.")
        divisors = updated(xp, xp.ones_like(x), indices, updates, "multiply")
        cell.write((x - xp.fmod(x, divisors)) // divisors)
    else:
        cell.write_rows(xp, lambda x, rows: updated(xp, x, (rows, ...), updates, how), indices)
    return cell


@kernel(*twins(*(f"ScatterNd{word}" for word in COMBINERS)), effect=Effect.WRITES)
def scatter_slices(
    xp: Namespace,
    cell: Cell,
    indices: Array,
    updates: Array,
    *,
    op: str,
    T: DType,
    bad_indices_policy: str,
) -> Cell:
    x, how = read(xp, cell, dtype=T), COMBINERS[op.partition("ScatterNd")[2]]
    cell.write(scatter_nd(xp, x, indices, updates, how, bad_indices_policy))
    return cell


@strided(*twins("StridedSliceAssign"), effect=Effect.WRITES)
def assign_slice(xp: Namespace, cell: Cell, index: Callable[[Index], Index], value: Array) -> Cell:
    x = cell.read(xp)
    if x.dtype != value.dtype:
        raise InvalidArgumentError(f"{cell!r} holds {x.dtype}, but got {value.dtype}.")
    cell.write(updated(xp, x, index(x.shape), value))
    return cell


@kernel(*twins("CountUpTo"), effect=Effect.WRITES)
def count_up_to(xp: Namespace, cell: Cell, *, limit: int, T: DType) -> Array:
    count = ranked(read(xp, cell, dtype=T), "the counter", 0)
    check(count < limit, f"Reached limit of {limit}", OutOfRangeError)
    cell.write(count + 1)
    return count
