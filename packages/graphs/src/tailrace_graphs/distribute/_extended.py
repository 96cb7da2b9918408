"""`strategy.extended`: what optimizers and other libraries ask of a strategy."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tailrace_graphs._autograph.conversion import runs_argument
from tailrace_graphs.distribute._contexts import Place, default_strategy, here
from tailrace_graphs.distribute._options import ReduceOp
from tailrace_graphs.distribute._values import Mirrored, regroup, select
from tailrace_tensors import Variable, nest

if TYPE_CHECKING:
    from tailrace_graphs.distribute._strategy import Strategy

_Named = Mapping[str, Any] | None


class StrategyExtended:
    """The part of a strategy that works on variables and devices."""

    experimental_require_static_shapes = False

    def __init__(self, container_strategy: Strategy) -> None:
        self._strategy = container_strategy

    @property
    def worker_devices(self) -> tuple[str, ...]:
        """The names of this worker's devices that have a replica."""
        return self._strategy._replicas.names

    parameter_devices = worker_devices

    @property
    def num_replicas_per_host(self) -> int:
        """How many replicas each worker has."""
        return len(self.worker_devices)

    @property
    def num_hosts(self) -> int:
        """How many workers there are."""
        return self._strategy.num_replicas_in_sync // self.num_replicas_per_host

    def _in_multi_worker_mode(self) -> bool:
        return self.num_hosts > 1

    def variable_created_in_scope(self, v: Any) -> bool:
        """Whether a variable was made within this strategy's scope."""
        v = v if isinstance(v, Variable) else v.value
        is_default = self._strategy is default_strategy()
        return not v._distribute_strategy if is_default else id(v) in self._strategy._variables

    def value_container(self, value: Any) -> Any:
        """The distributed variable that has this copy, or else the value itself."""
        made = self._strategy._variables.values()
        return next((v for v in made if any(x is value for x in getattr(v, "values", ()))), value)

    def colocate_vars_with(
        self, colocate_with_variable: Any
    ) -> contextlib.AbstractContextManager[None]:
        """A block whose variables lie where this one does."""
        self._require_own(colocate_with_variable)
        is_plain = self._strategy.num_replicas_in_sync == 1
        return contextlib.nullcontext() if is_plain else self._strategy.scope()

    def _require_own(self, variable: Any) -> None:
        strategy = self._strategy
        strategy._require_current()
        is_ours = getattr(variable, "_distribute_strategy", strategy) is strategy
        if strategy.num_replicas_in_sync > 1 and not is_ours:
            raise ValueError(f"{variable.name} was not made within this strategy's scope.")

    @runs_argument(1, "fn")
    def update(
        self,
        var: Any,
        fn: Callable[..., Any],
        args: Sequence[Any] = (),
        kwargs: _Named = None,
        group: bool = True,
    ) -> Any:
        """`fn(var, *args)` for each copy of a variable, or within a replica for its own."""
        strategy, place = self._strategy, here()
        self._require_own(var)
        if strategy.num_replicas_in_sync == 1:
            result = fn(var, *args, **kwargs or {})
        else:
            is_one = place and place.copy is not None
            results = []
            for index in [place.copy] if is_one else range(len(self.worker_devices)):
                own_args, own_kwargs = select(index, args, kwargs)
                with Place(strategy, place and place.replica, index, True).entered():
                    results.append(fn(var, *own_args, **own_kwargs))
            result = regroup(results, Mirrored)
        return result if group else nest.map_structure(_copies, result)

    @runs_argument(0, "fn")
    def call_for_each_replica(
        self, fn: Callable[..., Any], args: Sequence[Any] = (), kwargs: _Named = None
    ) -> Any:
        """The same as `Strategy.run`."""
        return self._strategy.run(fn, args, kwargs)

    def reduce_to(
        self, reduce_op: ReduceOp | str, value: Any, destinations: Any, options: Any = None
    ) -> Any:
        """The sum or mean of a value across replicas, which any device can then use."""
        return self._strategy.reduce(reduce_op, value, None)

    def batch_reduce_to(
        self, reduce_op: ReduceOp | str, value_destination_pairs: Iterable[Any], options: Any = None
    ) -> list[Any]:
        """`reduce_to` for several values at once."""
        return self._strategy.reduce(reduce_op, [x for x, _ in value_destination_pairs], None)


def _copies(result: Any) -> tuple[Any, ...]:
    return result.values if isinstance(result, Mirrored) else (result,)
