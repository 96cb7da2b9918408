"""Reading and assigning variables. TF1's references and TF2's handles are the same cells."""

from __future__ import annotations

from tailrace_base.errors import NotFoundError
from tailrace_formats import DType, Shape
from tailrace_tensors._runtime import (
    Array,
    Cell,
    Effect,
    Namespace,
    host_kernel,
    kernel,
    require,
    resource,
)
from tailrace_tensors._values.shapes import TensorShape


@resource("VarHandleOp", "VariableV2", "Variable")
def variable(*, resource_name: str, dtype: DType, shape: Shape) -> Cell:
    return Cell(resource_name, dtype, shape)


@host_kernel("TemporaryVariable", effect=Effect.READS)
def temporary(xp: Namespace, *, dtype: DType, shape: Shape) -> Cell:
    """A variable that lasts for one run, in which older graphs add up long sums."""
    require(TensorShape(shape).is_fully_defined(), f"the shape {shape} is not fully known.")
    return Cell("temporary", dtype, shape, xp.zeros(shape, dtype.np))


@kernel("DestroyTemporaryVariable", effect=Effect.READS)
def final_value(xp: Namespace, cell: Cell) -> Array:
    return cell.read(xp)


def _require_dtype(cell: Cell, dtype: DType) -> None:
    if type(cell) is not Cell or cell.dtype is not dtype:
        held = f"holds {cell.dtype.name}" if type(cell) is Cell else "is not a variable"
        require(False, f"expected a variable of {dtype.name}, but {cell!r} {held}.")


@kernel("ReadVariableOp", effect=Effect.READS)
def read(xp: Namespace, cell: Cell, *, dtype: DType) -> Array:
    _require_dtype(cell, dtype)
    return cell.read(xp)


@host_kernel("VarIsInitializedOp", "IsVariableInitialized", effect=Effect.READS)
def is_initialized(xp: Namespace, cell: Cell) -> bool:
    return cell.value is not None


@host_kernel("VariableShape", effect=Effect.READS)
def variable_shape(xp: Namespace, cell: Cell) -> Array:
    return cell.read(xp).shape


@kernel("AssignVariableOp", effect=Effect.WRITES)
def assign_variable(
    xp: Namespace, cell: Cell, value: Array, *, dtype: DType, validate_shape: bool
) -> None:
    _require_dtype(cell, dtype)
    if validate_shape and cell.value is not None:
        _require_shape(cell, cell.value.shape, value)
    cell.write(value)


@kernel("Assign", effect=Effect.WRITES)
def assign(xp: Namespace, cell: Cell, value: Array, *, T: DType, validate_shape: bool) -> Cell:
    _require_dtype(cell, T)
    if validate_shape:  # The oldest graphs declare an unknown shape as a scalar's.
        _require_shape(
            cell, (cell.shape or None) if cell.value is None else cell.value.shape, value
        )
    cell.write(value)
    return cell


def _require_shape(cell: Cell, shape: Shape, value: Array) -> None:
    if shape != value.shape and not TensorShape(shape).is_compatible_with(value.shape):
        require(False, f"{cell!r} has shape {shape}, but the value has shape {value.shape}.")


@kernel(
    "AssignAddVariableOp", "AssignSubVariableOp", "AssignAdd", "AssignSub", effect=Effect.WRITES
)
def update(xp: Namespace, cell: Cell, delta: Array, *, op: str) -> Cell:
    value = cell.read(xp)
    _require_shape(cell, value.shape, delta)
    if value.dtype != delta.dtype:
        require(False, f"{cell!r} holds {value.dtype}, but got {delta.dtype}.")
    cell.write(value + delta if op.startswith("AssignAdd") else value - delta)
    return cell


@host_kernel("DestroyResourceOp", effect=Effect.WRITES)
def destroy(xp: Namespace, handle: object, *, ignore_lookup_error: bool) -> None:
    if isinstance(handle, Cell):
        require(
            ignore_lookup_error or handle.value is not None, f"{handle!r} is gone.", NotFoundError
        )
        handle.write(None)


@kernel("NoOp", "DisableCopyOnRead")
def nothing(xp: Namespace, *inputs: object) -> None:
    """A buffer is updated in place only when nothing else holds it, so no read is ever a copy."""
