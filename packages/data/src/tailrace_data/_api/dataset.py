"""`Dataset`. The methods that need more than a few lines are in the modules beside this one."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tailrace_data._api import batching, elements, sampling, sources, storing
from tailrace_data._api.iterators import Holder, Iterator, NumpyIterator, read
from tailrace_data._api.making import class_named, make, require_datasets, run, seeds
from tailrace_data._api.options import Options
from tailrace_data._api.specs import DatasetSpec
from tailrace_data._api.tracing import Traced, traced, with_state
from tailrace_data._engine.stages import AUTOTUNE, INFINITE
from tailrace_formats import dtypes
from tailrace_tensors import Tensor, TensorSpec
from tailrace_tensors.extend import Trackable, TrackableResource, context

_Function = Callable[..., Any]


class _Recipe(TrackableResource):
    """How a SavedModel makes a dataset again, for the functions that captured it."""

    def __init__(self, dataset: Dataset) -> None:
        super().__init__()
        self._resource_handle, self._remade = dataset._tensor, dataset._remade

    def _create_resource(self) -> Tensor:
        return self._remade()


class Dataset(Holder, Trackable):
    """A sequence of elements of one structure, which are computed as they are read.

    Start from a static method or from a dataset of files. Every other method gives a new dataset.
    A function that one takes is traced once, as by `tf.function`, and gets an element that is a
    tuple as several arguments.
    """

    _options: Options | None = None
    _recipe: Callable[..., list[Tensor]] | None = None

    def __init__(self, variant_tensor: Tensor) -> None:
        self._tensor = variant_tensor

    @classmethod
    def _around(cls, tensor: Tensor, spec: Any) -> Any:
        dataset = object.__new__(class_named("Variant"))
        dataset._tensor, dataset._spec = tensor, spec.element_spec
        vars(dataset)["_type_spec"] = spec
        return dataset

    def _become(self, other: Dataset) -> None:
        """For the constructor of a subclass."""
        vars(self).update(vars(other))

    def _remade(self) -> Tensor:
        """Its tensor, made from the start by ops of the current graph."""
        return self._recipe(remakes=True)[0] if self._recipe else self._tensor

    @functools.cached_property
    def _type_spec(self) -> DatasetSpec:
        return DatasetSpec(self.element_spec)

    @property
    def _variant_tensor(self) -> Tensor:
        return self._tensor

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        return {"_variant_tracker": _Recipe(self)} if save_type == "savedmodel" else {}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} element_spec={self.element_spec}>"

    def __iter__(self) -> Iterator:
        if context.graph is not None and not context.graph.building_function:
            raise RuntimeError("In a TF1 graph, use tf.compat.v1.data.make_one_shot_iterator.")
        return Iterator._over(self)

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        if context.graph is not None:
            raise TypeError("Within a graph a dataset has no len(). Use its cardinality().")
        if (count := int(self.cardinality())) < 0:
            raise TypeError(
                f"The dataset's length is {'infinite' if count == INFINITE else 'unknown'}."
            )
        return count

    from_tensors = staticmethod(sources.from_tensors)
    from_tensor_slices = staticmethod(sources.from_tensor_slices)
    from_generator = staticmethod(sources.from_generator)
    range = staticmethod(sources.range_)
    counter = staticmethod(sources.counter)
    random = staticmethod(sources.random)
    list_files = staticmethod(sources.list_files)
    zip = staticmethod(sources.zip_)
    choose_from_datasets = staticmethod(sampling.choose_from_datasets)
    sample_from_datasets = staticmethod(sampling.sample_from_datasets)
    load = staticmethod(storing.load)

    batch, unbatch, rebatch = batching.batch, batching.unbatch, batching.rebatch
    padded_batch, ragged_batch = batching.padded_batch, batching.ragged_batch
    sparse_batch, window = batching.sparse_batch, batching.window
    group_by_window = batching.group_by_window
    bucket_by_sequence_length = batching.bucket_by_sequence_length
    rejection_resample = sampling.rejection_resample
    cache, save, snapshot = storing.cache, storing.save, storing.snapshot

    def as_numpy_iterator(self) -> NumpyIterator:
        """An iterator over the elements as NumPy arrays."""
        return NumpyIterator(self)

    def cardinality(self) -> Tensor:
        """The number of elements, or INFINITE_CARDINALITY or UNKNOWN_CARDINALITY."""
        return run("DatasetCardinality", self)[0]

    def fingerprint(self) -> Tensor:
        """A uint64 that is the same for the same pipeline. It is not TensorFlow's."""
        return run("DatasetFingerprint", self)[0]

    def get_single_element(self, name: str | None = None) -> Any:
        """The one element. Raises InvalidArgumentError if there are more or none."""
        return read("DatasetToSingleElement", self.element_spec, self)

    def reduce(self, initial_state: Any, reduce_func: _Function, name: str | None = None) -> Any:
        """The state after `reduce_func(state, element)` has taken every element."""
        state, spec = elements.normalized(initial_state)
        function = with_state(reduce_func, spec, self.element_spec, scans=False)
        return read("ReduceDataset", function.gives, self, elements.to_flat(spec, state), function)

    def options(self) -> Options:
        """The options of the whole pipeline, which cannot be changed."""
        return Options()._merged(self._options or Options(), is_frozen=True)

    def with_options(self, options: Options, name: str | None = None) -> Dataset:
        """The same elements, with options that apply to the whole pipeline."""
        merged = (self._options or Options()).merge(options)
        text = options._serialized().decode(errors="surrogateescape")
        dataset = self._then("OptionsDataset", serialized_options=text)
        dataset._options = merged
        return dataset

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        """`transformation_func(self)`, so that it can stand within a chain of methods."""
        if not isinstance(result := transformation_func(self), Dataset):
            raise TypeError(f"transformation_func must return a dataset, not {result!r:.60}.")
        return result

    def _then(self, op: str, *inputs: Any, **attrs: Any) -> Dataset:
        return make(op, self.element_spec, self, *inputs, **attrs)

    def take(self, count: Any, name: str | None = None) -> Dataset:
        """The first `count` elements, or all if that is -1."""
        return self._then("TakeDataset", count)

    def skip(self, count: Any, name: str | None = None) -> Dataset:
        """The elements after the first `count`, or none if that is -1."""
        return self._then("SkipDataset", count)

    def shard(self, num_shards: Any, index: Any, name: str | None = None) -> Dataset:
        """Every `num_shards`-th element, from the one numbered `index`."""
        return self._then("ShardDataset", num_shards, index)

    def repeat(self, count: Any = None, name: str | None = None) -> Dataset:
        """The elements `count` times over, or by default without end."""
        return self._then("RepeatDataset", -1 if count is None else count)

    def prefetch(self, buffer_size: Any, name: str | None = None) -> Dataset:
        """The same elements, of which another thread keeps `buffer_size` ready."""
        return self._then("PrefetchDataset", AUTOTUNE if buffer_size is None else buffer_size)

    def unique(self, name: str | None = None) -> Dataset:
        """The elements without repeats. They must be tensors of int32, int64 or string."""
        spec, allowed = self.element_spec, (dtypes.int32, dtypes.int64, dtypes.string)
        if type(spec) is not TensorSpec or spec.dtype not in allowed:
            raise TypeError(f"unique needs tensors of int32, int64 or string, not {spec}.")
        return self._then("UniqueDataset")

    def ignore_errors(self, log_warning: bool = False, name: str | None = None) -> Dataset:
        """The elements that can be computed, without the others."""
        return self._then("IgnoreErrorsDataset", log_warning=bool(log_warning))

    def shuffle(
        self,
        buffer_size: Any,
        seed: Any = None,
        reshuffle_each_iteration: bool | None = True,
        name: str | None = None,
    ) -> Dataset:
        """The elements in random order: each is drawn from the next `buffer_size`."""
        varies = reshuffle_each_iteration in (None, True)
        inputs = buffer_size, *seeds(seed), "DummySeedGenerator"
        return self._then("ShuffleDatasetV3", *inputs, reshuffle_each_iteration=varies)

    def concatenate(self, dataset: Dataset, name: str | None = None) -> Dataset:
        """These elements, and then those of another dataset."""
        require_datasets([dataset], "concatenate")
        spec = elements.covering([self.element_spec, dataset.element_spec], "The datasets")
        return make("ConcatenateDataset", spec, self, dataset)

    def enumerate(self, start: Any = 0, name: str | None = None) -> Dataset:
        """Pairs of a number and an element."""
        return sources.zip_(sources.range_(start, 2**63 - 1), self)

    def _predicate(self, predicate: _Function) -> Traced:
        function, scalar = traced(predicate, self.element_spec), TensorSpec([], dtypes.bool)
        if not (type(function.gives) is TensorSpec and scalar.is_compatible_with(function.gives)):
            raise ValueError(f"predicate must return a scalar bool, but returns {function.gives}.")
        return function

    def filter(self, predicate: _Function, name: str | None = None) -> Dataset:
        """The elements for which a function is true."""
        return self._then("FilterDataset", self._predicate(predicate))

    def take_while(self, predicate: _Function, name: str | None = None) -> Dataset:
        """The elements before the first for which a function is false."""
        return self._then("TakeWhileDataset", self._predicate(predicate))

    def map(
        self,
        map_func: _Function,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        synchronous: bool | None = None,
        use_unbounded_threadpool: bool = False,
        name: str | None = None,
    ) -> Dataset:
        """What a function gives for each element, on `num_parallel_calls` threads if given."""
        if synchronous and num_parallel_calls is not None:
            raise ValueError("A synchronous map takes no num_parallel_calls.")
        function = traced(map_func, self.element_spec)
        attrs: Any = {"preserve_cardinality": True, "deterministic": _order(deterministic)}
        if num_parallel_calls is None:
            return make("MapDataset", function.gives, self, function, **attrs)
        inputs = self, function, num_parallel_calls
        return make("ParallelMapDatasetV2", function.gives, *inputs, **attrs)

    def scan(self, initial_state: Any, scan_func: _Function, name: str | None = None) -> Dataset:
        """A map with a state: `scan_func(state, element)` gives the next state and an element."""
        state, spec = elements.normalized(initial_state)
        function = with_state(scan_func, spec, self.element_spec, scans=True)
        inputs = self, elements.to_flat(spec, state), function
        return make("ScanDataset", function.gives[1], *inputs, preserve_cardinality=True)

    def _to_datasets(self, map_func: _Function) -> Traced:
        function = traced(map_func, self.element_spec)
        if not isinstance(function.gives, DatasetSpec):
            raise TypeError(f"map_func must return a dataset, but returns {function.gives}.")
        return function

    def flat_map(self, map_func: _Function, name: str | None = None) -> Dataset:
        """The elements of the dataset that a function gives for each element, one after another."""
        function = self._to_datasets(map_func)
        return make("FlatMapDataset", function.gives.element_spec, self, function)

    def interleave(
        self,
        map_func: _Function,
        cycle_length: Any = None,
        block_length: Any = None,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """As `flat_map`, with `cycle_length` datasets open that give `block_length` each in turn.

        As in TensorFlow, the default `cycle_length` depends on the number of processors.
        """
        function = self._to_datasets(map_func)
        cycle = AUTOTUNE if cycle_length is None else cycle_length
        spec, block = function.gives.element_spec, 1 if block_length is None else block_length
        if num_parallel_calls is None:
            return make("InterleaveDataset", spec, self, function, cycle, block)
        inputs = self, function, cycle, block, AUTOTUNE, AUTOTUNE, num_parallel_calls
        return make(
            "ParallelInterleaveDatasetV4", spec, *inputs, deterministic=_order(deterministic)
        )


def _order(deterministic: bool | None) -> str:
    return "default" if deterministic is None else "true" if deterministic else "false"
