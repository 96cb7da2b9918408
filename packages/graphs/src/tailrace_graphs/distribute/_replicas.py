"""One of several replicas, and the ops at which it meets the others.

In an SPMD program those ops are JAX's collectives. Anywhere else the replicas take turns, and the
first combines their tensors when all have come.
"""

from __future__ import annotations

import collections
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import tailrace_tensors as tf
from tailrace_base.errors import FailedPreconditionError
from tailrace_gradients import custom_gradient
from tailrace_gradients.extend import dense, is_differentiable
from tailrace_graphs._compiler.ir import JOIN_OF_REPLICAS, SUM_OF_REPLICAS
from tailrace_graphs.distribute import _combining as combining
from tailrace_graphs.distribute._contexts import Place, ReplicaContext, here
from tailrace_graphs.distribute._options import ReduceOp, is_mean
from tailrace_graphs.distribute._turns import Turns
from tailrace_graphs.distribute._values import regroup, select
from tailrace_tensors import Tensor, math, nest
from tailrace_tensors.extend import REPLICAS, context, lax, sum_of_replicas, unwrap, wrap

if TYPE_CHECKING:
    from tailrace_graphs.distribute._strategy import Strategy


class NeedsTurns(BaseException):
    """Ends a trace that cannot stand for all the replicas. A step must not catch it."""


def _on_host(op: str, inputs: list[Any], types: Sequence[Any], **attrs: Any) -> list[Any]:
    if not isinstance(replica := here() and here().replica, Turn):
        raise FailedPreconditionError("this function was traced for Strategy.run, and needs it.")
    return list(map(unwrap, replica.combined(op, list(map(wrap, inputs, types)), **attrs)))


@combining.collective(SUM_OF_REPLICAS)
def _sum(xp: Any, inputs: list[Any], *, T: Any, op: str) -> Any:
    return _on_host(op, inputs, T) if xp is np else sum_of_replicas(inputs)


@combining.collective(JOIN_OF_REPLICAS, axis="int")
def _join(xp: Any, inputs: list[Any], *, T: Any, op: str, axis: int) -> Any:
    if xp is np:
        return _on_host(op, inputs, T, axis=axis)
    return lax.all_gather(inputs, REPLICAS, axis=axis, tiled=True)


class Replica(ReplicaContext):
    """All replicas at once, while their one trace is made. Its number is an input of that."""

    _is_traced = True

    def __init__(self, strategy: Strategy, number: Tensor) -> None:
        super().__init__(strategy)
        self.num_replicas_in_sync = strategy.num_replicas_in_sync
        self.replica_id_in_sync_group = number

    def all_reduce(self, reduce_op: ReduceOp | str, value: Any, options: Any = None) -> Any:
        divisor = self.num_replicas_in_sync if is_mean(reduce_op) else None
        totals = combining.reduced(
            [[x] for x in nest.flatten(value)],
            lambda rows: self._summed(rows[0]),
            lambda rows: self._joined(rows[0], 0),
            divisor,
        )
        return nest.pack_sequence_as(value, totals)

    def all_gather(self, value: Any, axis: int, options: Any = None) -> Any:
        tensors = [combining.to_join(x, axis) for x in nest.flatten(value)]
        return nest.pack_sequence_as(value, tensors and self._joined(tensors, axis))

    def _summed(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        return self._differentiable(SUM_OF_REPLICAS, tensors, lambda x, total: total)

    def _joined(self, tensors: Sequence[Tensor], axis: int) -> list[Tensor]:
        def own_part(x: Tensor, total: Tensor) -> Tensor:
            [sizes] = self._exchanged(JOIN_OF_REPLICAS, [tf.shape(x)[axis, None]], axis=0)
            is_before = tf.range(self.num_replicas_in_sync) < self.replica_id_in_sync_group
            start = math.reduce_sum(tf.where(is_before, sizes, 0))
            return tf.gather(total, start + tf.range(tf.shape(x)[axis]), axis=axis)

        return self._differentiable(JOIN_OF_REPLICAS, tensors, own_part, axis=axis)

    def _differentiable(
        self, op: str, tensors: Sequence[Tensor], share: Callable[..., Tensor], **attrs: Any
    ) -> list[Tensor]:
        """An input's gradient is its `share` of the result's, summed over the replicas."""

        def backward(*gradients: Any) -> list[Any]:
            wanted = [i for i, x in enumerate(tensors) if is_differentiable(x)]
            totals = dict(zip(wanted, _own(self)._summed([dense(gradients[i]) for i in wanted])))
            return [share(x, totals[i]) if i in totals else None for i, x in enumerate(tensors)]

        if not (context.is_observed and any(map(is_differentiable, tensors))):
            return self._exchanged(op, tensors, **attrs)
        return custom_gradient(lambda *xs: (self._exchanged(op, xs, **attrs), backward))(*tensors)

    def _exchanged(self, op: str, tensors: Sequence[Tensor], **attrs: Any) -> list[Tensor]:
        return combining.apply(op, tensors, **attrs)

    def _merge(self, fn: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        raise NeedsTurns


def _own(replica: Replica) -> Replica:
    """A function's gradient may be traced in a later step than the function was."""
    current = here() and here().replica
    return current if isinstance(current, Replica) else replica


class Turn(Replica):
    """A local replica that runs Python by itself, eagerly or into the `graph` of the call.

    Attributes:
        made: by name, the variables that the first replica made and this one has yet to.
    """

    _is_traced = False

    def __init__(
        self, strategy: Strategy, turns: Turns, index: int, graph: Any, made: list[Any]
    ) -> None:
        ReplicaContext.__init__(self, strategy)
        self.num_replicas_in_sync = strategy.num_replicas_in_sync
        self._turns, self.index, self._graph, self.made = turns, index, graph, made

    @property
    def replica_id_in_sync_group(self) -> Tensor:
        """Its number among all replicas."""
        return tf.constant(self.strategy._replicas.ids[self.index])

    def _meet(self, topic: str, value: Any, combine: Callable[[list[Any]], Sequence[Any]]) -> Any:
        if context.graph is not self._graph:
            raise RuntimeError(
                f"Where replicas take turns, as they do in a step that calls merge_call, {topic} "
                "cannot be within a nested tf.function, cond or while_loop."
            )

        def across_replicas(values: list[Any]) -> Sequence[Any]:
            with Place(self.strategy).entered(), context.using(self._graph):
                return combine(values)

        return self._turns.meet(self.index, topic, value, across_replicas)

    def combined(self, op: str, tensors: Sequence[Tensor], **attrs: Any) -> list[Tensor]:
        """A collective's results, by a meeting."""
        is_sum, has_workers = op == SUM_OF_REPLICAS, bool(self.strategy._replicas.workers)
        combine: Any = combining.summed if is_sum else combining.joined
        topic = f"{'all_reduce' if is_sum else 'all_gather'} of {len(tensors)} tensor(s)"
        results = self._meet(
            topic, tensors, lambda rows: [combine(rows, has_workers, **attrs)] * len(rows)
        )
        return list(map(tf.identity, results))

    def _exchanged(self, op: str, tensors: Sequence[Tensor], **attrs: Any) -> list[Tensor]:
        is_deferred = self._graph is None and context.graph is not None
        return (combining.apply if is_deferred else self.combined)(op, tensors, **attrs)

    def _merge(self, fn: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        def combine(calls: list[Any]) -> list[Any]:
            args, kwargs = regroup(calls)
            result = fn(self.strategy, *args, **kwargs)
            return [select(index, [result], {})[0][0] for index in range(len(calls))]

        return self._meet("merge_call", (tuple(args), dict(kwargs)), combine)


def in_turns(strategy: Strategy, job: Callable[[int], Any]) -> list[Any]:
    """`job(index)` within each local replica. The caller's tapes do not see it."""
    graph, scope, count = context.graph, tf.get_current_name_scope(), len(strategy._replicas.ids)
    made: list[Any] = [collections.defaultdict(collections.deque) for _ in range(count)]

    def within(turns: Turns, index: int) -> Any:
        replica = Turn(strategy, turns, index, graph, made)
        prefix = tf.name_scope(scope and f"{scope}/")
        with Place(strategy, replica, index).entered(), context.using(graph), prefix:
            return job(index)

    return Turns(count, within).run()
