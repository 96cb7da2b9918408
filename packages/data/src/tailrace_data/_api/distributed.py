"""The datasets of `tf.distribute`, whose elements have a part for each local replica.

A step either cuts one global batch after reading it, which leaves the pipeline and its checkpoints
as they are, or reads a batch for each replica. There, one whose input has ended goes on with empty
batches, until that of every replica on every worker has.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np

import tailrace_tensors as tf
from tailrace_base import get_logger
from tailrace_base.errors import FailedPreconditionError, InvalidArgumentError, OutOfRangeError
from tailrace_data._api import elements, sharding, shares
from tailrace_data._api.dataset import Dataset
from tailrace_data._api.iterators import Iterator, Optional
from tailrace_data._api.making import make, require_datasets, run
from tailrace_data._api.options import AutoShardPolicy
from tailrace_data._api.specs import OptionalSpec
from tailrace_data._engine.stages import INFINITE, UNKNOWN
from tailrace_formats import dtypes
from tailrace_graphs import distribute
from tailrace_tensors import Tensor, TensorSpec, TypeSpec, math, nest
from tailrace_tensors.extend import CompositeTensor, NoneTensorSpec, Trackable, context

_log = get_logger(__name__)
_END = object()


class _Layout(NamedTuple):
    """How the elements of pipelines become steps.

    Attributes:
        ids: the numbers of the local replicas.
        cuts: an element is a global batch, and not one replica's.
        pads: a replica may get an empty batch. Otherwise the first that lacks one is the end.
        steps: how many there are, or INFINITE or UNKNOWN.
        batch_size: if set, a short batch is cut where a whole one of this size is.
    """

    strategy: distribute.Strategy
    ids: range
    cuts: bool
    pads: bool
    steps: int
    batch_size: int | None = None

    @property
    def workers(self) -> int:
        return self.strategy.num_replicas_in_sync // len(self.ids)

    @property
    def worker(self) -> int:
        return self.ids[0] // len(self.ids)


class _Spec(TypeSpec):
    def __init__(self, value_type: Any, layout: _Layout, *inner: Any) -> None:
        self.value_type, self._layout, self._inner = value_type, layout, inner

    def _serialize(self) -> tuple[Any, ...]:
        return self.value_type, self._layout, *self._inner

    @property
    def _component_specs(self) -> Sequence[TensorSpec]:
        return [part for spec in self._inner for part in spec._component_specs]

    def _to_components(self, value: Any) -> Sequence[Any]:
        if not isinstance(value, self.value_type):
            raise TypeError(f"expected a {self.value_type.__name__}, but got {value!r:.60}")
        return [holder._tensor for holder in value._inner]

    def _from_components(self, components: Sequence[Tensor]) -> Any:
        inner = [spec._from_components([x]) for spec, x in zip(self._inner, components)]
        return self.value_type(inner, self._layout)


def _together(kind: Callable[..., Any], parts: Sequence[Any]) -> Any:
    """One structure for those of all replicas. What is None in an element stays so."""

    def group(*leaves: Any) -> Any:
        return leaves[0] if isinstance(leaves[0], (NoneTensorSpec, type(None))) else kind(leaves)

    return nest.map_structure(group, *parts)


class _Wrapper(CompositeTensor):
    def __init__(self, inner: Sequence[Any], layout: _Layout) -> None:
        self._inner, self._layout = inner, layout

    @property
    def _type_spec(self) -> _Spec:
        return _Spec(type(self), self._layout, *(holder._type_spec for holder in self._inner))

    @functools.cached_property
    def element_spec(self) -> Any:
        """The type of a step's input, with a spec for a `PerReplica` in place of each tensor."""
        strategy, ids, cuts, pads, *_ = self._layout
        part = elements.covering([x.element_spec for x in self._inner], "The replicas' datasets")
        part = shares.of_any_length(part) if pads else part
        part = shares.divided_spec(part, strategy.num_replicas_in_sync) if cuts else part
        return _together(lambda specs: distribute.PerReplicaSpec(*specs), [part] * len(ids))


def _read(iterator: Iterator, pads: bool) -> tuple[Any, Callable[[], Any]]:
    """Whether there is a next element, and what gives it or else an empty one."""
    blank = functools.partial(shares.blank, iterator.element_spec)
    if context.graph is None:
        element = next(iterator, _END)
        return (False, blank) if element is _END else (True, lambda: element)
    exists = (optional := iterator.get_next_as_optional()).has_value()
    return exists, (
        lambda: tf.cond(exists, optional.get_value, blank)
    ) if pads else optional.get_value


class DistributedIterator(_Wrapper, distribute.DistributedIterator, Trackable):
    """A `tf.function` can take it, and a `tf.train.Checkpoint` save its position."""

    _saveable_name = Iterator._saveable_name

    @property
    def _sources(self) -> Sequence[Iterator]:
        """The iterators that a step reads, in turn."""
        local = 1 if self._layout.cuts else len(self._layout.ids)
        return [*self._inner] * (local // len(self._inner))

    def _input(self, parts: Sequence[Any]) -> Any:
        layout = self._layout
        if layout.cuts:  # Keras's `predict` undoes this order, which is TensorFlow's.
            count = layout.strategy.num_replicas_in_sync
            numbers = range(layout.worker, count, layout.workers)
            parts = [shares.share(parts[0], number, count, layout.batch_size) for number in numbers]
        return _together(distribute.PerReplica, parts)

    def _step(self) -> tuple[Any, Callable[[], Any]]:
        """Whether there is one, and what gives its input."""
        layout = self._layout
        flags, getters = zip(*(_read(source, layout.pads) for source in self._sources))
        count: Any = sum(flags) if context.graph is None else math.count_nonzero(flags)
        if layout.pads and layout.workers > 1:
            with context.distributing(None):
                count = layout.strategy.reduce("SUM", tf.dtypes.cast(count, dtypes.int64), None)
        exists = count >= (1 if layout.pads else len(flags))
        return exists, lambda: self._input([get() for get in getters])

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if context.graph is not None:
            return self.get_next()
        exists, get = self._step()
        if not exists:
            raise StopIteration
        return get()

    def next(self) -> Any:
        """The same as `next(iterator)`."""
        return next(self)

    def get_next(self, name: str | None = None) -> Any:
        """The next step's input. Raises OutOfRangeError at the end."""
        if not self._layout.pads:
            return self._input([source.get_next() for source in self._sources])
        exists, get = self._step()
        if context.graph is not None:
            tf.cond(exists, lambda: None, _run_out)
        elif not exists:
            raise OutOfRangeError("End of sequence")
        return get()

    def get_next_as_optional(self) -> Optional:
        """The next step's input as an `Optional`, which is empty at the end."""
        exists, get = self._step()
        tensor = tf.cond(
            exists,
            lambda: run("OptionalFromValue", elements.to_flat(self.element_spec, get()))[0],
            lambda: run("OptionalNone")[0],
        )
        return Optional._around(tensor, OptionalSpec(self.element_spec))

    @property
    def _by_key(self) -> dict[str, Iterator]:
        """A pipeline that only this worker, or one replica, reads has that in its key."""
        layout = self._layout
        if len(self._inner) > 1:
            return {f"_STATE_OF_REPLICA_{i}": x for i, x in zip(layout.ids, self._inner)}
        is_shared = layout.cuts or layout.workers == 1
        return {"_STATE" if is_shared else f"_STATE_OF_WORKER_{layout.worker}": self._inner[0]}

    def _serialize_to_tensors(self) -> Mapping[str, Any]:
        return {key: x._serialize_to_tensors()["_STATE"] for key, x in self._by_key.items()}

    def _restore_from_tensors(self, restored_tensors: Mapping[str, Any]) -> None:
        for key, iterator in self._by_key.items():
            if key not in restored_tensors:
                raise FailedPreconditionError(
                    f"This iterator reads a shard of its own, whose position ({key}) is not in the "
                    f"checkpoint, which has {sorted(restored_tensors)}. Have each worker save its "
                    "own, or leave the iterator out."
                )
            iterator._restore_from_tensors({"_STATE": restored_tensors[key]})


def _run_out() -> None:
    """The one way for a graph to raise OutOfRangeError."""
    iter(Dataset.range(0)).get_next()


class DistributedDataset(_Wrapper, distribute.DistributedDataset):
    """Iterate over it, eagerly or in a `tf.function`, and pass each element to `Strategy.run`."""

    def __iter__(self) -> DistributedIterator:
        return DistributedIterator(list(map(iter, self._inner)), self._layout)

    @property
    def cardinality(self) -> np.int64:
        """The number of steps, or INFINITE_CARDINALITY or UNKNOWN_CARDINALITY."""
        return np.int64(self._layout.steps)

    def enumerate(self, start: Any = 0) -> NoReturn:
        """What AutoGraph calls for `enumerate`."""
        raise NotImplementedError(
            "A graph cannot enumerate a distributed dataset. Count the steps."
        )

    def reduce(self, initial_state: Any, reduce_func: Callable[[Any, Any], Any]) -> Any:
        """The state after `reduce_func(state, element)` has taken every element."""
        iterator = iter(self)

        def body(element: Optional, state: Any) -> tuple[Optional, Any]:
            state = reduce_func(state, element.get_value())
            return iterator.get_next_as_optional(), state

        start = iterator.get_next_as_optional(), initial_state
        return tf.while_loop(lambda element, _: element.has_value(), body, start)[1]


def _count(dataset: Dataset) -> int:
    known = tf.get_static_value(dataset.cardinality())
    return UNKNOWN if known is None else int(known)


def _own_input(dataset: Dataset, workers: int, index: int) -> Dataset | None:
    """The batches that are this worker's alone, or None if each worker takes a part of all."""
    policy = dataset.options().experimental_distribute.auto_shard_policy
    if policy is AutoShardPolicy.DATA:
        return None
    if policy is AutoShardPolicy.OFF:
        return dataset
    if policy is AutoShardPolicy.HINT:
        raise ValueError("For a shard of your own, use distribute_datasets_from_function.")
    try:
        return sharding.by_file(dataset, workers, index)
    except sharding.NotByFile as cause:
        if policy is AutoShardPolicy.FILE and workers > 1:
            message = f"The dataset cannot be sharded by file, since {cause}."
            raise InvalidArgumentError(message) from None
        _log.vlog(1, "Each worker reads the whole dataset for its part, since %s.", cause)
        return None


def divided(dataset: Dataset, strategy: distribute.Strategy, ids: range) -> DistributedDataset:
    """A dataset of global batches, for the local replicas that have these numbers."""
    require_datasets([dataset], "experimental_distribute_dataset")
    spec, count = dataset.element_spec, strategy.num_replicas_in_sync
    part, layout = shares.divided_spec(spec, count), _Layout(strategy, ids, True, False, UNKNOWN)
    own = _own_input(dataset, layout.workers, layout.worker)
    size = None if own is None else sharding.batch_size(dataset)
    if own is None or layout.workers == 1:
        pads = (steps := _count(dataset)) == UNKNOWN and layout.workers > 1
        layout = layout._replace(pads=pads, steps=steps, batch_size=size)
        return DistributedDataset([dataset], layout)

    def of_batch(*leaves: Any) -> Dataset:
        batch = nest.pack_sequence_as(spec, nest.flatten(leaves))
        return Dataset.range(count).map(lambda number: shares.share(batch, number, count))

    if size is None:
        parts = own.flat_map(of_batch)
    else:  # Each worker starts elsewhere in the cycle, so that every step has a whole batch.
        parts = own.rebatch(np.roll(shares.sizes_of_shares(size, count), -ids[0]))
    parts = make("TakeDataset", part, parts, -1)  # It changes nothing, but declares the sizes.
    steps = INFINITE if _count(own) == INFINITE else UNKNOWN
    return DistributedDataset([parts], _Layout(strategy, ids, False, steps == UNKNOWN, steps))


def dealt(datasets: list[Dataset], strategy: distribute.Strategy, ids: range) -> DistributedDataset:
    """Datasets of one replica's batches: one for each local replica, or one for them all."""
    require_datasets(datasets, "distribute_datasets_from_function")
    counts, layout = list(map(_count, datasets)), _Layout(strategy, ids, False, False, INFINITE)
    if set(counts) != {INFINITE}:
        pads = layout.workers > 1 or not all(shares.is_static(x.element_spec) for x in datasets)
        reads, steps = len(ids) // len(datasets), UNKNOWN
        if min(counts) >= 0 and layout.workers == 1:
            steps = -(-max(counts) // reads) if pads else min(counts) // reads
        layout = layout._replace(pads=pads, steps=steps)
    return DistributedDataset(datasets, layout)
