"""`tf.Variable`: a tensor-like view of a cell."""

from __future__ import annotations

from typing import Any, Self

from tailrace_formats import DType, dtypes
from tailrace_tensors import raw_ops
from tailrace_tensors._runtime.state import Cell
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.tensors import (
    Operand,
    Tensor,
    convert_to_tensor,
    describe,
    unwrap,
    wrap,
)


class Variable(Operand):
    """A value that can be assigned. Reading it gives a tensor that later writes do not change."""

    _cell: Cell
    _trainable: bool

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        *,
        name: str | None = None,
        dtype: Any = None,
        shape: Any = None,
    ) -> None:
        if initial_value is None:
            raise ValueError("A Variable needs an initial_value.")
        value = convert_to_tensor(
            initial_value() if callable(initial_value) else initial_value, dtype
        )
        declared = value.shape if shape is None else TensorShape(shape)
        declared.assert_is_compatible_with(value.shape)
        self._cell = Cell(
            name or "Variable", value.dtype, tuple(declared) if declared else None, unwrap(value)
        )
        self._trainable = trainable is None or trainable

    @property
    def name(self) -> str:
        """The name, as that of a tensor: "kernel:0"."""
        return f"{self._cell.name}:0"

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._cell.dtype

    _dtype = dtype

    @property
    def shape(self) -> TensorShape:
        """The declared shape, which every assigned value has to fit."""
        return TensorShape(self._cell.shape)

    @property
    def trainable(self) -> bool:
        """Whether training should change this variable."""
        return self._trainable

    @property
    def handle(self) -> Tensor:
        """The resource tensor that raw ops take."""
        return wrap(self._cell, dtypes.resource)

    def read_value(self) -> Tensor:
        """The current value."""
        return raw_ops.ReadVariableOp(resource=self.handle, dtype=self.dtype)

    value = read_value

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        return self.read_value()

    def assign(
        self,
        value: Any,
        use_locking: bool | None = None,
        name: str | None = None,
        read_value: bool = True,
    ) -> Self:
        """Replace the value."""
        tensor = convert_to_tensor(value, self.dtype)
        if not self.shape.is_compatible_with(tensor.shape):
            raise ValueError(
                f"{self.name} has shape {self.shape}, but the value has shape {tensor.shape}."
            )
        raw_ops.AssignVariableOp(resource=self.handle, value=tensor)
        return self

    def assign_add(
        self,
        delta: Any,
        use_locking: bool | None = None,
        name: str | None = None,
        read_value: bool = True,
    ) -> Self:
        """Add to the value, in one step that other threads cannot come between."""
        raw_ops.AssignAddVariableOp(
            resource=self.handle, value=convert_to_tensor(delta, self.dtype)
        )
        return self

    def assign_sub(
        self,
        delta: Any,
        use_locking: bool | None = None,
        name: str | None = None,
        read_value: bool = True,
    ) -> Self:
        """Subtract from the value, in one step that other threads cannot come between."""
        raw_ops.AssignSubVariableOp(
            resource=self.handle, value=convert_to_tensor(delta, self.dtype)
        )
        return self

    def __repr__(self) -> str:
        value = "<unset>" if self._cell.value is None else describe(self.read_value())
        return (
            f"<tf.Variable {self.name!r} shape={self.shape} dtype={self.dtype.name}, numpy={value}>"
        )


def variable_of(cell: Cell, trainable: bool) -> Variable:
    """The variable for a cell that exists already."""
    variable = object.__new__(Variable)
    variable._cell, variable._trainable = cell, trainable
    return variable


def cell_of(variable: Variable) -> Cell:
    """A variable's storage."""
    return variable._cell
