"""Variables with a copy on each replica.

Such a variable has the first copy's cell and handle, so that a trace of one replica captures
those, and `Function.on_replica` finds the others.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import numpy as np

import tailrace_tensors as tf
from tailrace_graphs.distribute._combining import shared_arrays
from tailrace_graphs.distribute._contexts import Place, ReplicaContext, here
from tailrace_graphs.distribute._values import DistributedValues, PerReplica
from tailrace_tensors import Tensor, Variable, VariableAggregation, VariableSynchronization
from tailrace_tensors.extend import Cell, cell_of, context, to_host, variable_of

if TYPE_CHECKING:
    from tailrace_graphs.distribute._strategy import Strategy

_Op = Callable[..., Any]
_SUM, _MEAN = VariableAggregation.SUM, VariableAggregation.MEAN
_SETTINGS = "constraint", "synchronization", "aggregation"


def _of_first(replica: ReplicaContext, value: Any) -> Tensor:
    return replica.all_gather(tf.convert_to_tensor(value)[None], 0)[0]


class DistributedVariable(Variable, DistributedValues):
    """Within a replica it is that replica's copy. Anywhere else a write goes to every copy."""

    _distribute_strategy: Strategy
    __repr__ = DistributedValues.__repr__

    @property
    def _index(self) -> int | None:
        place = context.distribution
        return place.index if place else None

    @property
    def _handle(self) -> Tensor:  # type: ignore[override]
        index = self._index or 0
        if index and here().strategy is not self._distribute_strategy:
            raise RuntimeError(f"{self.name} was made in the scope of another strategy.")
        return self._parts[index]._handle

    @property
    def distribute_strategy(self) -> Strategy:
        """The one in whose scope it was made."""
        return self._distribute_strategy

    def _write(self, op: _Op, *operands: Any, **attrs: Any) -> Any:
        if self._index is None:
            rows = self._for_each_copy(op, operands)
            return [op(copy._handle, *row, **attrs) for copy, row in zip(self._parts, rows)][0]  # noqa: RUF015
        if (place := here()).replica and place.replicas > 1 and not place.is_updating:
            operands = tuple(self._for_own_copy(place.replica, op, operands))
        return op(self._handle, *operands, **attrs)

    def _for_each_copy(self, op: _Op, operands: Sequence[Any]) -> list[Sequence[Any]]:
        return [operands] * len(self._parts)

    def _for_own_copy(self, replica: ReplicaContext, op: _Op, operands: Any) -> Sequence[Any]:
        return operands

    def __reduce__(self) -> tuple[Any, ...]:
        """It is unpickled as one variable, or within a scope as a distributed one."""
        settings = {name: getattr(self, name) for name in _SETTINGS}
        named = {"name": self.name.removesuffix(":0"), "shape": self.shape, **settings}
        return _holding, (self.read_value(), {"trainable": self.trainable, **named})

    def __deepcopy__(self, memo: Any) -> Variable:
        result: Any = deepcopy(self._parts[0])
        _give_copies(result, self._distribute_strategy)
        for ours, theirs in zip(self._parts, result.values):
            theirs.assign(ours)
        return result


def _holding(value: Tensor, settings: dict[str, Any]) -> Variable:
    """Pickles name this function, so it has to stay here."""
    return Variable(value, **settings).assign(value)


class MirroredVariable(DistributedVariable):
    """Replicas that write it first combine their values by its `aggregation`, if it has one."""

    def _for_own_copy(self, replica: ReplicaContext, op: _Op, operands: Any) -> Sequence[Any]:
        how, name = self.aggregation, op.__name__
        if how is VariableAggregation.NONE:
            return operands
        if how is VariableAggregation.ONLY_FIRST_REPLICA:
            return [_of_first(replica, x) for x in operands]
        if name.startswith("Assign"):
            return [replica.all_reduce(how.name, *operands)]
        if name not in ("ResourceScatterAdd", "ResourceScatterSub"):
            raise NotImplementedError(
                f"The replicas' writes by {name} have no {how.name}. Give {self.name} the "
                "aggregation NONE or ONLY_FIRST_REPLICA."
            )
        slices = replica.all_reduce(how.name, tf.IndexedSlices(operands[1], operands[0]))
        return slices.indices, slices.values


class SyncOnReadVariable(DistributedVariable):
    """Each replica writes its own copy. A read across replicas combines them by `aggregation`."""

    def read_value(self) -> Tensor:
        """The current value. Across the replicas of several workers, all have to read it."""
        if self._index is not None or self.aggregation is VariableAggregation.NONE:
            return super().read_value()
        strategy, parts = self._distribute_strategy, [copy.read_value() for copy in self._parts]
        with Place(strategy).entered():
            if self.aggregation in (_SUM, _MEAN):
                return strategy.reduce(self.aggregation.name, PerReplica(parts), None)
            return strategy.gather(PerReplica(x[None] for x in parts), 0)[0]

    value = read_value
    _value = property(lambda self: self.read_value()._value)

    def sparse_read(self, indices: Any, name: str | None = None) -> Tensor:
        """The rows at `indices`."""
        return tf.gather(self.read_value(), indices)

    def gather_nd(self, indices: Any, name: str | None = None) -> Tensor:
        """The slices at the coordinates in `indices`."""
        return tf.gather_nd(self.read_value(), indices)

    def _for_each_copy(self, op: _Op, operands: Sequence[Any]) -> list[Sequence[Any]]:
        if self.aggregation is not _SUM:
            return super()._for_each_copy(op, operands)
        if op.__name__ != "AssignVariableOp":
            raise ValueError(
                f"{self.name} is the sum of its copies, so across replicas it can only be assigned."
            )
        [value], count = operands, self._distribute_strategy.num_replicas_in_sync
        ids = self._distribute_strategy._replicas.ids
        if self.dtype.is_integer:  # No remainder may be lost.
            return [[value // count + tf.dtypes.cast(value % count > i, self.dtype)] for i in ids]
        return [[value / count]] * len(ids)


def mirror(variable: Variable, strategy: Strategy) -> None:
    """Turn a variable into a distributed one. On all workers it starts as the first worker's."""
    cell = cell_of(variable)
    if variable.aggregation is _MEAN and not variable.dtype.is_floating:
        raise ValueError(f"{variable.name} is {cell.dtype.name}, so its copies can have no MEAN.")
    if workers := strategy._replicas.workers:
        value = to_host(cell.value)
        topic = f"the making of a {cell.dtype.name} variable of shape {list(value.shape)}"
        own = np.empty(0, value.dtype) if workers.index else value
        cell.write(shared_arrays(topic, own)[0])
    _give_copies(variable, strategy)


def _give_copies(variable: Variable, strategy: Strategy) -> None:
    cell = cell_of(variable)
    copies = [variable_of(cell, variable.trainable, vars(variable).pop("_handle"))]
    for index in range(1, len(strategy._replicas.ids)):
        other = Cell(f"{cell.name}/replica_{index}", cell.dtype, cell.shape, cell.value)
        copies.append(variable_of(other, variable.trainable))
    for copy in copies:
        vars(copy).update({name: getattr(variable, name) for name in _SETTINGS})
    cell.copies = [copy.handle for copy in copies[1:]]
    is_local = variable.synchronization is VariableSynchronization.ON_READ
    variable.__class__ = SyncOnReadVariable if is_local else MirroredVariable
    vars(variable).update(_parts=tuple(copies), _distribute_strategy=strategy)
