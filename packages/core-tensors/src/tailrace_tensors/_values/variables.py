"""`tf.Variable`: a tensor-like view of a cell."""

from __future__ import annotations

import enum
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, Self, TypeVar

import numpy as np

from tailrace_formats import DType, dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._context import context
from tailrace_tensors._core import indexing
from tailrace_tensors._runtime.backend import accelerated
from tailrace_tensors._runtime.state import Cell
from tailrace_tensors._tracking.base import Trackable
from tailrace_tensors._values.indexed_slices import IndexedSlices
from tailrace_tensors._values.scopes import scoped
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.tensors import (
    Operand,
    Tensor,
    convert_to_tensor,
    describe,
    unwrap,
    wrap,
)

_Variable = TypeVar("_Variable", bound="Variable")


class VariableSynchronization(enum.Enum):
    """When the copies of a distributed variable are brought together."""

    AUTO, NONE, ON_WRITE, ON_READ = 0, 1, 2, 3


class VariableAggregation(enum.Enum):
    """How the copies of a distributed variable are combined."""

    NONE, SUM, MEAN, ONLY_FIRST_REPLICA = 0, 1, 2, 3


def _of_nodes(name: str) -> Any:
    def get(self: Variable) -> Any:
        if self._nodes is None:
            raise AttributeError(f"Only a variable of a TF1 graph has the attribute {name!r}.")
        return getattr(self._nodes, name)

    return property(get)


def _scatter(word: str, how: str) -> Callable[..., Any]:
    def scatter(
        self: _Variable, sparse_delta: Any, use_locking: bool = False, name: str | None = None
    ) -> _Variable:
        if not isinstance(sparse_delta, IndexedSlices):
            raise TypeError(f"sparse_delta must be IndexedSlices, but is {sparse_delta!r:.60}.")
        values = convert_to_tensor(sparse_delta.values, self.dtype)
        op = getattr(ops, f"ResourceScatter{word}")
        return self._after(self._write(op, sparse_delta.indices, values))

    scatter.__doc__ = f"{how} the rows that some `IndexedSlices` name."
    return scatter


def _scatter_nd(word: str, how: str) -> Callable[..., Any]:
    def scatter(self: _Variable, indices: Any, updates: Any, name: str | None = None) -> _Variable:
        values = convert_to_tensor(updates, self.dtype)
        return self._after(self._write(getattr(ops, f"ResourceScatterNd{word}"), indices, values))

    scatter.__doc__ = f"{how} the slices at the coordinates in `indices`."
    return scatter


class Variable(Operand, Trackable):
    """A value that can be assigned. Reading it gives a tensor that later writes do not change.

    Every update is one step that other threads cannot come between, whatever `use_locking` says.
    """

    _cell: Cell  # If the handle is a graph's, this holds no value.
    _handle: Tensor
    _trainable: bool
    _nodes: Any = None
    _distribute_strategy: Any = None  # Set if several replicas have a copy.
    constraint: Callable[[Any], Any] | None = None
    synchronization = VariableSynchronization.AUTO
    aggregation = VariableAggregation.NONE

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: Any = None,
        dtype: Any = None,
        import_scope: str | None = None,
        constraint: Callable[[Any], Any] | None = None,
        synchronization: Any = VariableSynchronization.AUTO,
        aggregation: Any = VariableAggregation.NONE,
        shape: Any = None,
        experimental_enable_variable_lifting: bool = True,
    ) -> None:
        if initial_value is None:
            raise ValueError("A Variable needs an initial_value.")
        if constraint is not None and not callable(constraint):
            raise ValueError(f"constraint must be a function, but is {constraint!r:.60}.")
        if callable(initial_value):
            with context.outside_functions():
                initial_value = initial_value()
        value = convert_to_tensor(initial_value, dtype)
        declared = value.shape if shape is None else TensorShape(shape)
        declared.assert_is_compatible_with(value.shape)
        sizes = tuple(declared) if declared else None
        self._cell = Cell(scoped(name or "Variable"), value._dtype, sizes)
        self._handle = wrap(self._cell, dtypes.resource)
        self.constraint = constraint
        self.synchronization = VariableSynchronization(synchronization or 0)
        self.aggregation = VariableAggregation(aggregation or 0)
        is_local = self.synchronization is VariableSynchronization.ON_READ
        self._trainable = not is_local if trainable is None else trainable
        if context.graph is None:
            self._cell.value = unwrap(value)
        else:
            context.graph.add_variable(self, value)
        if context.distribution:
            context.distribution.adopt(self)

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
    def _value(self) -> Any:
        """What `read_value` would hold, for a route, which has no time for a second op."""
        cell = self._handle._value
        return cell.resident() if accelerated() and cell.value is not None else cell.read(np)

    @property
    def shape(self) -> TensorShape:
        """The declared shape, which every assigned value has to fit."""
        return TensorShape(self._cell.shape)

    def set_shape(self, shape: Any) -> None:
        """Declare more of the shape."""
        merged = self.shape.merge_with(shape)
        self._cell.shape = tuple(merged) if merged else None

    @property
    def trainable(self) -> bool:
        """Whether training should change this variable."""
        return self._trainable

    @property
    def handle(self) -> Tensor:
        """The resource tensor that raw ops take."""
        return self._handle

    def _handle_to_read(self) -> Tensor:
        if context.is_observed:
            context.accessed(self)
        return self._handle

    def read_value(self) -> Tensor:
        """The current value."""
        return ops.ReadVariableOp(self._handle_to_read(), dtype=self._cell.dtype)

    value = read_value

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        return self.read_value()

    def __getitem__(self, index: Any) -> VariableSlice:
        return assignable(self.read_value()[index], self, lambda: indexing.parse(index))

    def sparse_read(self, indices: Any, name: str | None = None) -> Tensor:
        """The rows at `indices`."""
        return ops.ResourceGather(self._handle_to_read(), indices, dtype=self.dtype)

    def gather_nd(self, indices: Any, name: str | None = None) -> Tensor:
        """The slices at the coordinates in `indices`."""
        return ops.ResourceGatherNd(self._handle_to_read(), indices, dtype=self.dtype)

    def _write(self, op: Callable[..., Any], *operands: Any, **attrs: Any) -> Any:
        """Every op that changes the variable passes here."""
        return op(self._handle, *operands, **attrs)

    def _update(self, op: Callable[..., Any], value: Any, read_value: bool) -> Any:
        node = self._write(op, convert_to_tensor(value, self.dtype))
        return self._after(node) if read_value else node

    def _after(self, update: Any) -> Any:
        """What an update gives. A TF1 graph keeps no order, so there it is a later read."""
        if update is None or update.graph.building_function:
            return self
        with update.graph.control_dependencies([update]):
            return self.read_value()

    op, graph, initial_value, eval, _as_graph_element = map(
        _of_nodes, ("op", "graph", "initial_value", "eval", "_as_graph_element")
    )

    @property
    def initializer(self) -> Any:
        """In a TF1 graph, the operation that gives it its first value. Elsewhere None."""
        return self._nodes and self._nodes.initializer

    def __hash__(self) -> int:
        return super().__hash__() if self._nodes is None else id(self)

    def __eq__(self, other: object) -> Any:
        return super().__eq__(other) if self._nodes is None else self is other

    def assign(
        self,
        value: Any,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Self:
        """Replace the value."""
        tensor = convert_to_tensor(value, self.dtype)
        shape = tensor.shape
        if self._cell.shape != shape._dims and not self.shape.is_compatible_with(shape):
            raise ValueError(
                f"{self.name} has shape {self.shape}, but the value has shape {tensor.shape}."
            )
        return self._update(ops.AssignVariableOp, tensor, read_value)

    def assign_add(
        self,
        delta: Any,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Self:
        """Add to the value."""
        return self._update(ops.AssignAddVariableOp, delta, read_value)

    def assign_sub(
        self,
        delta: Any,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Self:
        """Subtract from the value."""
        return self._update(ops.AssignSubVariableOp, delta, read_value)

    scatter_update = _scatter("Update", "Replace")
    scatter_add = _scatter("Add", "Add to")
    scatter_sub = _scatter("Sub", "Subtract from")
    scatter_mul = _scatter("Mul", "Multiply")
    scatter_div = _scatter("Div", "Divide")
    scatter_max = _scatter("Max", "Set a floor under")
    scatter_min = _scatter("Min", "Set a ceiling over")
    scatter_nd_update = _scatter_nd("Update", "Replace")
    scatter_nd_add = _scatter_nd("Add", "Add to")
    scatter_nd_sub = _scatter_nd("Sub", "Subtract from")
    scatter_nd_max = _scatter_nd("Max", "Set a floor under")
    scatter_nd_min = _scatter_nd("Min", "Set a ceiling over")

    def count_up_to(self, limit: int) -> Tensor:
        """Add one and return the value before, or raise OutOfRangeError at the limit."""
        return self._write(ops.ResourceCountUpTo, limit=limit, T=self.dtype)

    def _in_place(self, other: Any) -> NoReturn:
        raise RuntimeError(
            "An operator such as += would replace this variable with a tensor. To change the "
            "variable, use assign, assign_add or assign_sub."
        )

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = _in_place

    def _serialize_to_tensors(self) -> Mapping[str, Any]:
        return {"VARIABLE_VALUE": self.read_value()}

    def _restore_from_tensors(self, restored_tensors: Mapping[str, Any]) -> None:
        self.assign(restored_tensors["VARIABLE_VALUE"])

    def __getstate__(self) -> dict[str, Any]:
        """A copy gets a cell of its own, since a cell's lock cannot be copied."""
        cell = self._cell
        return vars(self) | {"_cell": (cell.name, cell.dtype, cell.shape, cell.value), "_handle": 0}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _cell=Cell(*state["_cell"]))
        self._handle = wrap(self._cell, dtypes.resource)

    def __repr__(self) -> str:
        start = f"<tf.Variable {self.name!r} shape={self.shape} dtype={self.dtype.name}"
        if context.graph is not None or type(self._handle) is not Tensor:
            return f"{start}>"
        value = "<unset>" if self._cell.value is None else describe(wrap(self._value, self.dtype))
        return f"{start}, numpy={value}>"


class VariableSlice(Tensor):
    """What `variable[index]` gives: a tensor that knows where it came from, and can write there."""

    def __init__(
        self, part: Tensor, variable: Variable, where: Callable[[], tuple[Any, ...]]
    ) -> None:
        self._dtype, self._part, self._variable, self._where = part.dtype, part, variable, where

    _value = property(lambda self: self._part._value)

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        return self._part

    def __reduce__(self) -> tuple[Any, ...]:
        return wrap, (self._value, self._dtype)

    def assign(self, val: Any, name: str | None = None) -> Variable:
        """Replace this part of the variable."""
        *bounds, masks = self._where()
        value = convert_to_tensor(val, self._dtype)
        node = self._variable._write(ops.ResourceStridedSliceAssign, *bounds, value, **masks)
        return self._variable._after(node)


def assignable(part: Any, variable: Variable, where: Callable[[], tuple[Any, ...]]) -> Any:
    """A part of a variable's value, with `assign`. A graph's tensor stays one, and gains it."""
    result = VariableSlice(part, variable, where)
    if type(part) is Tensor:
        return result
    part.assign = result.assign
    return part


def variable_of(cell: Cell, trainable: bool, handle: Tensor | None = None) -> Variable:
    """The variable for a cell that exists already, or for a graph's handle that it describes."""
    variable = object.__new__(Variable)
    variable._cell, variable._trainable = cell, trainable
    variable._handle = wrap(cell, dtypes.resource) if handle is None else handle
    return variable


def cell_of(variable: Variable) -> Cell:
    """A variable's storage."""
    return variable._cell
