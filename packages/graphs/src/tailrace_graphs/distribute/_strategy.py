"""`Strategy`. With one replica it only calls what it is given, and all values stay plain."""

from __future__ import annotations

import contextlib
import functools
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import tailrace_tensors as tf
from tailrace_base.errors import UnimplementedError
from tailrace_formats import dtypes
from tailrace_graphs._autograph.conversion import runs_argument
from tailrace_graphs._tracing.function import functions_run_eagerly
from tailrace_graphs.distribute import _combining as combining
from tailrace_graphs.distribute import _steps as steps
from tailrace_graphs.distribute._contexts import Place, ReplicaContext, default_strategy, here
from tailrace_graphs.distribute._devices import Replicas, device_spec
from tailrace_graphs.distribute._extended import StrategyExtended
from tailrace_graphs.distribute._inputs import InputContext, InputReplicationMode, ValueContext
from tailrace_graphs.distribute._options import ReduceOp, is_mean
from tailrace_graphs.distribute._replicas import Turn
from tailrace_graphs.distribute._values import DistributedValues, PerReplica, regroup
from tailrace_graphs.distribute._variables import mirror
from tailrace_tensors import Tensor, Variable, math, nest
from tailrace_tensors.extend import TrackableFunction, cell_of, context, hook

_Function = Callable[..., Any]


class Strategy:
    """Where a step runs, and how its replicas' results are combined."""

    num_replicas_in_sync = 1
    cluster_resolver: Any = None

    @functools.cached_property
    def _replicas(self) -> Replicas:
        return Replicas(self, [device_spec("")], None)

    def _use(self, replicas: Replicas) -> None:
        self._replicas, self.num_replicas_in_sync = replicas, replicas.count

    @functools.cached_property
    def extended(self) -> StrategyExtended:
        """The calls that optimizers make."""
        return StrategyExtended(self)

    def __deepcopy__(self, memo: Any) -> Self:
        """Devices and workers cannot be copied, so the copy of a model shares its strategy."""
        return self

    def _require_current(self) -> Any:
        """The thread's place, which must not be within another strategy of several replicas."""
        place = here()
        if place and place.strategy is not self and place.replicas > 1:
            raise RuntimeError(
                f"A {type(self).__name__} is used within the scope of a different "
                f"{type(place.strategy).__name__}. Create the model and its optimizer within the "
                "scope of the strategy that runs them."
            )
        return place

    def _across_replicas(self, what: str) -> contextlib.AbstractContextManager[None]:
        if (place := self._require_current()) and place.replica and place.replicas > 1:
            raise RuntimeError(
                f"{what} works across replicas, so it cannot be called within one. There, use the "
                "methods of tf.distribute.get_replica_context()."
            )
        return Place(self).entered()

    def scope(self) -> contextlib.AbstractContextManager[None]:
        """A block in which this is the current strategy. Variables made there are distributed."""
        if (place := self._require_current()) and place.replicas > 1:
            return contextlib.nullcontext()
        return context.distributing(None if self is default_strategy() else Place(self))

    @functools.cached_property
    def _variables(self) -> weakref.WeakValueDictionary[int, Variable]:
        return weakref.WeakValueDictionary()

    def _adopt(self, variable: Variable, replica: ReplicaContext | None) -> None:
        self._variables[id(variable)] = variable
        if self.num_replicas_in_sync == 1 or cell_of(variable).value is None:
            return
        if type(variable) is not Variable:
            raise UnimplementedError(
                f"A {type(variable).__name__} cannot be distributed. Make a tf.Variable, or make "
                "this one outside the strategy's scope."
            )
        made = replica.made if isinstance(replica, Turn) else []
        if isinstance(replica, Turn) and replica.index:
            if not (firsts := made[replica.index][variable.name]):
                raise RuntimeError(f"Only the first replica may be first to make {variable.name}.")
            first = firsts.popleft()
            variable.__class__, variable.__dict__ = type(first), vars(first)
            return
        mirror(variable, self)
        for own in made[1:]:
            own[variable.name].append(variable)

    @runs_argument(0, "fn")
    def run(
        self,
        fn: _Function,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        options: Any = None,
    ) -> Any:
        """`fn(*args)` on each replica, which gets its own part of each distributed argument."""
        if self.num_replicas_in_sync == 1:
            self._require_current()
            with Place(self, ReplicaContext(self)).entered():
                return fn(*args, **kwargs or {})
        if not isinstance(args, (list, tuple)):
            raise ValueError(f"args must be a list or a tuple, but is {args!r:.60}.")
        with self._across_replicas("Strategy.run"):
            if context.graph is not None and not context.graph.building_function:
                raise UnimplementedError("A TF1 graph cannot have several replicas.")
            if context.graph is not None:
                return steps.run_in_graph(self, fn, args, kwargs or {})
            if functions_run_eagerly() or not isinstance(fn, TrackableFunction):
                return steps.run_in_turns(self, fn, args, kwargs or {})
            if self not in (wrappers := vars(fn).setdefault("_wrappers", {})):
                wrappers[self] = steps.Wrapper(self, fn)
            return wrappers[self](fn, args, kwargs or {})

    def _parts(self, value: Any) -> Sequence[Any]:
        """A value that is not distributed is the same on every replica."""
        is_distributed = isinstance(value, DistributedValues)
        return value.values if is_distributed else [value] * len(self._replicas.ids)

    def reduce(self, reduce_op: ReduceOp | str, value: Any, axis: int | None) -> Any:
        """The sum or mean of a value across replicas, and also along `axis`."""
        averages, count = is_mean(reduce_op), self.num_replicas_in_sync
        if count == 1:
            along = math.reduce_mean if averages else math.reduce_sum
            return nest.map_structure(lambda x: x if axis is None else along(x, axis), value)
        has_workers = bool(self._replicas.workers)
        add = functools.partial(combining.summed, has_workers=has_workers)
        join = functools.partial(combining.joined, has_workers=has_workers, axis=0)
        columns = list(map(self._parts, nest.flatten(value)))
        with self._across_replicas("Strategy.reduce"):
            if axis is None:
                totals = combining.reduced(columns, add, join, count if averages else None)
            else:
                totals = [self._reduced_along(column, axis, averages) for column in columns]
        return nest.pack_sequence_as(value, totals)

    def _reduced_along(self, column: Sequence[Any], axis: int, averages: bool) -> Tensor:
        parts, has_workers = list(map(tf.convert_to_tensor, column)), bool(self._replicas.workers)
        if has_workers and axis == 0 and parts[0].shape.rank == 0:  # As Keras averages its logs.
            parts = [x[None] for x in parts]
        if (rank := parts[0].shape.rank) is not None and not -rank <= axis < rank:
            raise ValueError(f"Values of shape {parts[0].shape} have no axis {axis}.")
        rows = [[math.reduce_sum(x, axis), tf.shape(x, dtypes.int64)[axis]] for x in parts]
        total, *size = combining.summed([row[: 1 + averages] for row in rows], has_workers)
        return total / tf.dtypes.cast(size[0], total.dtype) if size else total

    def gather(self, value: Any, axis: int) -> Any:
        """The replicas' values, joined along an axis."""
        if self.num_replicas_in_sync == 1:
            return nest.map_structure(tf.convert_to_tensor, value)
        with self._across_replicas("Strategy.gather"):
            columns = [
                [combining.to_join(part, axis) for part in self._parts(x)]
                for x in nest.flatten(value)
            ]
            wholes = combining.joined(list(zip(*columns)), bool(self._replicas.workers), axis)
        return nest.pack_sequence_as(value, wholes)

    def experimental_local_results(self, value: Any) -> tuple[Any, ...]:
        """The value on each replica of this worker, or just the value if it is not distributed."""
        leaves = nest.flatten(value)
        if not any(isinstance(leaf, DistributedValues) for leaf in leaves):
            return (value,)
        return tuple(nest.pack_sequence_as(value, row) for row in zip(*map(self._parts, leaves)))

    unwrap = experimental_local_results

    def experimental_distribute_values_from_function(self, value_fn: _Function) -> Any:
        """What a function gives for each replica's `ValueContext`."""
        count = self.num_replicas_in_sync
        parts = [value_fn(ValueContext(number, count)) for number in self._replicas.ids]
        return parts[0] if count == 1 else regroup(parts, PerReplica, always=True)

    def experimental_distribute_dataset(self, dataset: Any, options: Any = None) -> Any:
        """A dataset whose batches are divided among the replicas, and whose input among workers."""
        if self.num_replicas_in_sync == 1:
            return dataset
        return _data().divided(dataset, self, self._replicas.ids)

    def distribute_datasets_from_function(self, dataset_fn: _Function, options: Any = None) -> Any:
        """The dataset that a function makes for an `InputContext`, of one replica's batches."""
        replicas, count = self._replicas, self.num_replicas_in_sync
        if count == 1:
            return dataset_fn(InputContext())
        if options and options.experimental_replication_mode is InputReplicationMode.PER_REPLICA:
            wanted = [InputContext(count, number, count) for number in replicas.ids]
        else:
            local = len(replicas.ids)
            wanted = [InputContext(count // local, replicas.ids[0] // local, count)]
        return _data().dealt(list(map(dataset_fn, wanted)), self, replicas.ids)

    experimental_distribute_datasets_from_function = distribute_datasets_from_function


def _data() -> Any:
    if (module := hook("distributed_data")) is None:
        raise UnimplementedError("Dividing a dataset needs a newer tailrace-data.")
    return module
