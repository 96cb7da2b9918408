"""`tf.distribute`, for one replica: code that is written for a strategy runs as it is."""

from __future__ import annotations

import contextlib
import enum
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

from tailrace_base.errors import UnimplementedError
from tailrace_tensors import config, convert_to_tensor, math, nest

__all__ = [
    "DistributedDataset",
    "DistributedIterator",
    "DistributedValues",
    "InputContext",
    "MirroredStrategy",
    "MultiWorkerMirroredStrategy",
    "OneDeviceStrategy",
    "ReduceOp",
    "ReplicaContext",
    "Strategy",
    "TPUStrategy",
    "get_replica_context",
    "get_strategy",
    "has_strategy",
    "in_cross_replica_context",
]

_Function = Callable[..., Any]
_Named = Mapping[str, Any] | None


class ReduceOp(enum.Enum):
    """How the replicas' values are combined."""

    SUM, MEAN = "SUM", "MEAN"


class DistributedValues:
    """The kind of a value that has a part on each replica. With one replica, values are plain."""


class DistributedDataset:
    """The kind of a dataset that is divided among replicas. With one, a dataset stays itself."""


class DistributedIterator:
    """The kind of such a dataset's iterators."""


class InputContext:
    """Tells a function that makes a dataset which part of the input it is for."""

    def __init__(
        self,
        num_input_pipelines: int = 1,
        input_pipeline_id: int = 0,
        num_replicas_in_sync: int = 1,
    ) -> None:
        self.num_input_pipelines, self.input_pipeline_id = num_input_pipelines, input_pipeline_id
        self.num_replicas_in_sync = num_replicas_in_sync

    def get_per_replica_batch_size(self, global_batch_size: int) -> int:
        """Each replica's share of a batch, which must divide evenly."""
        size, rest = divmod(global_batch_size, self.num_replicas_in_sync)
        if rest:
            raise ValueError(
                f"{self.num_replicas_in_sync} replicas cannot share {global_batch_size}."
            )
        return size


class _Current(threading.local):
    strategy: Strategy | None = None
    is_in_replica = True

    @contextlib.contextmanager
    def set(self, strategy: Strategy, is_in_replica: bool) -> Iterator[None]:
        before = self.strategy, self.is_in_replica
        self.strategy, self.is_in_replica = strategy, is_in_replica
        try:
            yield
        finally:
            self.strategy, self.is_in_replica = before


_current = _Current()


class _Extended:
    """`strategy.extended`: the calls that optimizers make."""

    def colocate_vars_with(self, colocate_with_variable: Any) -> Any:
        """A block whose variables lie where this one does."""
        return contextlib.nullcontext()

    def update(
        self, var: Any, fn: _Function, args: Any = (), kwargs: _Named = None, group: bool = True
    ) -> Any:
        """`fn(var, *args)`, on each copy of a variable."""
        result = fn(var, *args, **kwargs or {})
        return result if group else nest.map_structure(lambda x: (x,), result)


class Strategy:
    """Where a step runs, and how its replicas' results are combined."""

    num_replicas_in_sync = 1
    extended = _Extended()
    cluster_resolver = None

    def scope(self) -> contextlib.AbstractContextManager[None]:
        """A block in which this is the current strategy."""
        return _current.set(self, self is _DEFAULT)

    def run(
        self, fn: _Function, args: Sequence[Any] = (), kwargs: _Named = None, options: Any = None
    ) -> Any:
        """`fn(*args)`, on each replica."""
        with _current.set(self, True):
            return fn(*args, **kwargs or {})

    def reduce(self, reduce_op: ReduceOp | str, value: Any, axis: int | None) -> Any:
        """The sum or mean of a value across replicas, and also along `axis`."""
        is_sum = _reduce_op(reduce_op) is ReduceOp.SUM
        along = math.reduce_sum if is_sum else math.reduce_mean
        return nest.map_structure(lambda x: x if axis is None else along(x, axis), value)

    def gather(self, value: Any, axis: int) -> Any:
        """The replicas' values, joined along an axis."""
        return nest.map_structure(convert_to_tensor, value)

    def experimental_local_results(self, value: Any) -> tuple[Any, ...]:
        """The value on each replica."""
        return (value,)

    def experimental_distribute_dataset(self, dataset: Any, options: Any = None) -> Any:
        """A dataset whose batches are divided among the replicas."""
        return dataset

    def distribute_datasets_from_function(self, dataset_fn: _Function, options: Any = None) -> Any:
        """The dataset that a function makes for an `InputContext`."""
        return dataset_fn(InputContext())


def _reduce_op(given: ReduceOp | str) -> ReduceOp:
    return ReduceOp(given.upper() if isinstance(given, str) else given)


class OneDeviceStrategy(Strategy):
    """One replica. It runs on JAX's default device, whichever is named."""

    def __init__(self, device: str) -> None:
        self._device = device


class MirroredStrategy(Strategy):
    """A replica on each device named, or else on each GPU or the CPU. There may be only one."""

    def __init__(self, devices: Sequence[Any] | None = None, cross_device_ops: Any = None) -> None:
        if (count := len(devices or config.list_logical_devices("GPU"))) > 1:
            raise UnimplementedError(
                f"tailrace runs one replica, so it cannot mirror {count} devices. Name one in "
                "`devices`, or make only one visible."
            )


class _OfSeveralReplicas(Strategy):
    def __init__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise UnimplementedError(f"tailrace runs one replica, so it has no {type(self).__name__}.")


class MultiWorkerMirroredStrategy(_OfSeveralReplicas):
    """It cannot be made. Keras asks whether a strategy is one."""


class TPUStrategy(_OfSeveralReplicas):
    """It cannot be made. Keras asks whether a strategy is one."""


class ReplicaContext:
    """What a step knows of the replica that runs it."""

    num_replicas_in_sync, replica_id_in_sync_group = 1, 0

    def __init__(self, strategy: Strategy) -> None:
        self.strategy = strategy

    def all_reduce(self, reduce_op: ReduceOp | str, value: Any, options: Any = None) -> Any:
        """The sum or mean of a value across the replicas."""
        return self.strategy.reduce(reduce_op, value, None)

    def all_gather(self, value: Any, axis: int, options: Any = None) -> Any:
        """The replicas' values, joined along an axis."""
        return self.strategy.gather(value, axis)

    def merge_call(self, merge_fn: _Function, args: Any = (), kwargs: _Named = None) -> Any:
        """`merge_fn(strategy, *args)`, once for all the replicas."""
        with _current.set(self.strategy, False):
            return merge_fn(self.strategy, *args, **kwargs or {})


_DEFAULT = Strategy()


def get_strategy() -> Strategy:
    """The current strategy, or else the default one."""
    return _current.strategy or _DEFAULT


def has_strategy() -> bool:
    """Whether a strategy other than the default is current."""
    return get_strategy() is not _DEFAULT


def in_cross_replica_context() -> bool:
    """Whether this runs within a strategy's scope, and not within one of its replicas."""
    return not _current.is_in_replica


def get_replica_context() -> ReplicaContext | None:
    """That of the current replica, if there is one."""
    return ReplicaContext(get_strategy()) if _current.is_in_replica else None
