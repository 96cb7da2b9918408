"""Where a thread stands: within which strategy, and within which of its replicas."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tailrace_graphs._autograph.conversion import runs_argument
from tailrace_graphs.distribute._options import ReduceOp
from tailrace_tensors import Tensor, Variable
from tailrace_tensors.extend import context

if TYPE_CHECKING:
    from tailrace_graphs.distribute._strategy import Strategy


class ReplicaContext:
    """What a step knows of the replica that runs it."""

    num_replicas_in_sync: int = 1
    replica_id_in_sync_group: Any = 0
    _is_traced = False  # One trace stands for all the replicas.

    def __init__(self, strategy: Strategy) -> None:
        self.strategy = strategy

    @property
    def devices(self) -> tuple[str, ...]:
        """The name of its device."""
        return (self.strategy.extended.worker_devices[(here() and here().copy) or 0],)

    def all_reduce(self, reduce_op: ReduceOp | str, value: Any, options: Any = None) -> Any:
        """The sum or mean of a value across the replicas, all of which have to ask for it."""
        return self.strategy.reduce(reduce_op, value, None)

    def all_gather(self, value: Any, axis: int, options: Any = None) -> Any:
        """The replicas' values, joined along an axis. All of them have to ask for it."""
        return self.strategy.gather(value, axis)

    @runs_argument(0, "merge_fn")
    def merge_call(
        self,
        merge_fn: Callable[..., Any],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        """`merge_fn(strategy, *args)`, once for all the replicas."""
        return self._merge(merge_fn, args, kwargs or {})

    def _merge(self, fn: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        with Place(self.strategy).entered():
            return fn(self.strategy, *args, **kwargs)


@dataclasses.dataclass(frozen=True)
class Place:
    """The `Distribution` that tailrace_tensors asks.

    Attributes:
        replica: None across the replicas.
        copy: the local replica whose copies of variables are used, or None for all.
        is_updating: a write goes to that copy as it is, since the replicas have agreed on it.
    """

    strategy: Strategy
    replica: ReplicaContext | None = None
    copy: int | None = None
    is_updating: bool = False

    def entered(self) -> contextlib.AbstractContextManager[None]:
        """A block that stands here."""
        return context.distributing(self)

    @property
    def _is_lifted(self) -> bool:
        """What `init_scope` takes out of the replicas' one trace runs once for them all."""
        return bool(self.replica and self.replica._is_traced) and context.graph is None

    @property
    def index(self) -> int | None:
        """The copy of a variable that an op here takes."""
        return None if self._is_lifted else self.copy

    @property
    def key(self) -> Hashable:
        """What tells traces apart."""
        if self.replicas == 1 and self.copy is None:
            return None
        place = here()
        return self.strategy, type(place.replica).__name__, place.copy, place.is_updating

    @property
    def replicas(self) -> int:
        """How many there are."""
        return self.strategy.num_replicas_in_sync

    def replica_id(self) -> Tensor | None:
        """Within one of several replicas, its number."""
        replica = here().replica
        return replica.replica_id_in_sync_group if replica and self.replicas > 1 else None

    def adopt(self, variable: Variable) -> None:
        """Give a new variable a copy for each replica."""
        self.strategy._adopt(variable, self.replica)


def here() -> Any:
    """This thread's `Place`, or None outside all strategies."""
    place: Any = context.distribution
    return Place(place.strategy) if place and place._is_lifted else place


@functools.cache
def default_strategy() -> Strategy:
    """The one replica that runs whatever is outside all scopes."""
    from tailrace_graphs.distribute._strategy import Strategy

    return Strategy()


def get_strategy() -> Strategy:
    """The current strategy, or else the default one."""
    return place.strategy if (place := here()) else default_strategy()


def has_strategy() -> bool:
    """Whether a strategy other than the default is current."""
    return get_strategy() is not default_strategy()


def in_cross_replica_context() -> bool:
    """Whether this runs within a strategy's scope, and not within one of its replicas."""
    return get_replica_context() is None


def get_replica_context() -> ReplicaContext | None:
    """That of the current replica, if there is one."""
    return place.replica if (place := here()) else ReplicaContext(default_strategy())


def experimental_set_strategy(strategy: Strategy | None) -> None:
    """Have this thread stay within a strategy's scope, or with None, leave it."""
    context.distribution = None if strategy is None else Place(strategy)
