"""`tf.data.experimental`. A function that returns another is for `Dataset.apply`."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import tailrace_tensors as tf
from tailrace_data._api import elements, sources
from tailrace_data._api.batching import scalar_function
from tailrace_data._api.dataset import Dataset
from tailrace_data._api.iterators import Optional, read
from tailrace_data._api.making import make, run
from tailrace_data._api.options import (
    AutoShardPolicy,
    AutotuneAlgorithm,
    AutotuneOptions,
    DistributeOptions,
    ExternalStatePolicy,
    OptimizationOptions,
    ServiceOptions,
    ThreadingOptions,
)
from tailrace_data._api.readers import CsvDataset
from tailrace_data._api.recipes import make_batched_features_dataset, make_csv_dataset
from tailrace_data._api.specs import DatasetSpec
from tailrace_data._api.tables import (
    DatasetInitializer,
    index_table_from_dataset,
    table_from_dataset,
)
from tailrace_data._api.tracing import traced, with_state
from tailrace_data._engine.stages import AUTOTUNE, INFINITE, UNKNOWN
from tailrace_formats import dtypes
from tailrace_tensors import io, nest

__all__ = [
    "AUTOTUNE", "INFINITE_CARDINALITY", "SHARD_HINT", "UNKNOWN_CARDINALITY", "AutoShardPolicy",
    "AutotuneAlgorithm", "AutotuneOptions", "Counter", "CsvDataset", "DatasetInitializer",
    "DistributeOptions", "ExternalStatePolicy", "OptimizationOptions", "Optional", "RandomDataset",
    "Reducer", "ServiceOptions", "TFRecordWriter", "ThreadingOptions", "assert_cardinality", "at",
    "bucket_by_sequence_length", "cardinality", "choose_from_datasets", "copy_to_device",
    "dense_to_ragged_batch", "dense_to_sparse_batch", "enumerate_dataset", "from_list",
    "from_variant", "get_next_as_optional", "get_single_element", "get_structure",
    "group_by_reducer", "group_by_window", "ignore_errors", "index_table_from_dataset", "load",
    "make_batched_features_dataset", "make_csv_dataset", "map_and_batch", "pad_to_cardinality",
    "parallel_interleave", "parse_example_dataset", "prefetch_to_device", "rejection_resample",
    "sample_from_datasets", "save", "scan", "shuffle_and_repeat", "snapshot", "table_from_dataset",
    "take_while", "to_variant", "unbatch", "unique",
]  # fmt: skip

INFINITE_CARDINALITY, UNKNOWN_CARDINALITY, SHARD_HINT = INFINITE, UNKNOWN, -1
_Transformation = Callable[[Dataset], Dataset]


def _for_apply(method: Callable[..., Dataset]) -> Callable[..., _Transformation]:
    """A method of `Dataset`, as a function of its other arguments."""
    signature = inspect.signature(method)
    kept = [p for p in signature.parameters.values() if p.name not in ("self", "name")]

    def function(*args: Any, **kwargs: Any) -> _Transformation:
        return lambda dataset: method(dataset, *args, **kwargs)

    vars(function)["__signature__"] = inspect.Signature(kept)
    function.__name__, function.__doc__ = method.__name__, method.__doc__
    return function


bucket_by_sequence_length = _for_apply(Dataset.bucket_by_sequence_length)
dense_to_ragged_batch = _for_apply(Dataset.ragged_batch)
dense_to_sparse_batch = _for_apply(Dataset.sparse_batch)
enumerate_dataset = _for_apply(Dataset.enumerate)
group_by_window = _for_apply(Dataset.group_by_window)
ignore_errors = _for_apply(Dataset.ignore_errors)
rejection_resample = _for_apply(Dataset.rejection_resample)
scan = _for_apply(Dataset.scan)
snapshot = _for_apply(Dataset.snapshot)
take_while = _for_apply(Dataset.take_while)
unbatch = _for_apply(Dataset.unbatch)
unique = _for_apply(Dataset.unique)
Counter, load, sample_from_datasets = Dataset.counter, Dataset.load, Dataset.sample_from_datasets


def save(
    dataset: Dataset,
    path: Any,
    compression: str | None = None,
    shard_func: Any = None,
    checkpoint_args: Any = None,
) -> None:
    """`Dataset.save`."""
    dataset.save(path, compression, shard_func, checkpoint_args)


def cardinality(dataset: Dataset) -> tf.Tensor:
    """`Dataset.cardinality`."""
    return dataset.cardinality()


def get_single_element(dataset: Dataset) -> Any:
    """`Dataset.get_single_element`."""
    return dataset.get_single_element()


def get_next_as_optional(iterator: Any) -> Optional:
    """`Iterator.get_next_as_optional`."""
    return iterator.get_next_as_optional()


def get_structure(dataset_or_iterator: Any) -> Any:
    """The `element_spec` of either."""
    if not hasattr(dataset_or_iterator, "element_spec"):
        raise TypeError(f"A dataset or an iterator is needed, not {dataset_or_iterator!r:.60}.")
    return dataset_or_iterator.element_spec


def choose_from_datasets(
    datasets: Any, choice_dataset: Dataset, stop_on_empty_dataset: bool = False
) -> Dataset:
    """`Dataset.choose_from_datasets`, which here goes on by default when one dataset has ended."""
    return Dataset.choose_from_datasets(datasets, choice_dataset, stop_on_empty_dataset)


def from_list(elements: list[Any], name: str | None = None) -> Dataset:
    """A dataset of these elements, which may differ in shape."""
    return sources.from_list(elements, name)


def to_variant(dataset: Dataset) -> tf.Tensor:
    """The scalar tensor that stands for a dataset."""
    return dataset._tensor


def from_variant(variant: tf.Tensor, structure: Any) -> Dataset:
    """The inverse of `to_variant`, given the `element_spec`."""
    return Dataset._around(variant, DatasetSpec(structure))


def at(dataset: Dataset, index: Any) -> Any:
    """The element with this number. Those before it are computed too."""
    return read("GetElementAtIndex", dataset.element_spec, dataset, index)


class RandomDataset(Dataset):
    """`Dataset.random`."""

    def __init__(
        self, seed: Any = None, rerandomize_each_iteration: Any = None, name: str | None = None
    ) -> None:
        self._become(Dataset.random(seed, rerandomize_each_iteration))


class TFRecordWriter:
    """Writes a dataset of scalar strings to a TFRecord file."""

    def __init__(self, filename: Any, compression_type: Any = None) -> None:
        self._settings = filename, "" if compression_type is None else compression_type

    def write(self, dataset: Dataset) -> None:
        """Make these elements the whole file."""
        if getattr(dataset, "element_spec", None) != tf.TensorSpec([], dtypes.string):
            raise TypeError(f"A dataset of scalar strings is needed, but got {dataset!r:.200}.")
        run(
            "DatasetToTFRecord",
            dataset,
            sources.file_names(self._settings[0])[0],
            self._settings[1],
        )


class Reducer(NamedTuple):
    """A fold: the first state for a key, a step over an element, and the result for a state."""

    init_func: Callable[..., Any]
    reduce_func: Callable[..., Any]
    finalize_func: Callable[..., Any]


def group_by_reducer(key_func: Callable[..., Any], reducer: Reducer) -> _Transformation:
    """One element for each int64 key, folded from all the elements that have it."""

    def apply(dataset: Dataset) -> Dataset:
        keyed = scalar_function(key_func, dataset.element_spec, "key_func")
        first = traced(reducer.init_func, tf.TensorSpec([], dtypes.int64))
        step = with_state(reducer.reduce_func, first.gives, dataset.element_spec, scans=False)
        last = traced(reducer.finalize_func, step.gives)
        return make("GroupByReducerDataset", last.gives, dataset, keyed, first, step, last)

    return apply


def assert_cardinality(expected_cardinality: Any) -> _Transformation:
    """Declare the number of elements. Reading fails if there turn out to be more or fewer."""
    return lambda dataset: dataset._then("AssertCardinalityDataset", expected_cardinality)


def pad_to_cardinality(cardinality: int, mask_key: str = "valid") -> _Transformation:
    """Fill a dataset of dicts up with zeros. Under `mask_key`, each tells whether it is real."""

    def apply(dataset: Dataset) -> Dataset:
        if not isinstance(spec := dataset.element_spec, dict):
            raise ValueError(f"pad_to_cardinality needs elements that are dicts, not {spec}.")
        if (count := elements.known(dataset.cardinality())) is not None and not (
            0 <= count <= cardinality
        ):
            raise ValueError(f"The cardinality must be known and at most {cardinality}: {count}.")
        blank = nest.map_structure(lambda s: tf.zeros([n or 0 for n in s.shape], s.dtype), spec)
        padding = Dataset.from_tensors({**blank, mask_key: False})
        real = dataset.map(lambda element: {**element, mask_key: True})
        return real.concatenate(padding.repeat(cardinality - dataset.cardinality()))

    return apply


def shuffle_and_repeat(buffer_size: Any, count: Any = None, seed: Any = None) -> _Transformation:
    """`shuffle`, and then `repeat`."""
    return lambda dataset: dataset.shuffle(buffer_size, seed).repeat(count)


def map_and_batch(
    map_func: Callable[..., Any],
    batch_size: Any,
    num_parallel_batches: Any = None,
    drop_remainder: Any = False,
    num_parallel_calls: Any = None,
) -> _Transformation:
    """A parallel `map`, and then `batch`."""
    if num_parallel_batches is not None and num_parallel_calls is not None:
        raise ValueError(
            "map_and_batch takes num_parallel_batches or num_parallel_calls, not both."
        )
    calls = AUTOTUNE if num_parallel_calls is None else num_parallel_calls
    return lambda dataset: dataset.map(map_func, calls).batch(batch_size, drop_remainder)


def parallel_interleave(
    map_func: Callable[..., Any],
    cycle_length: Any,
    block_length: Any = 1,
    sloppy: bool | None = False,
    buffer_output_elements: Any = None,
    prefetch_input_elements: Any = None,
) -> _Transformation:
    """`interleave`, with a thread for each open dataset."""
    order = None if sloppy is None else not sloppy
    return lambda x: x.interleave(map_func, cycle_length, block_length, cycle_length, order)


def parse_example_dataset(
    features: Any, num_parallel_calls: Any = 1, deterministic: bool | None = None
) -> _Transformation:
    """`tf.io.parse_example`, on each batch of records."""
    if features is None:
        raise ValueError("features must say what to parse, but is None.")
    return lambda x: x.map(
        lambda y: io.parse_example(y, features), num_parallel_calls, deterministic
    )


def prefetch_to_device(device: str, buffer_size: Any = None) -> _Transformation:
    """`prefetch`. An element moves to an accelerator when compiled code first uses it."""
    return lambda dataset: dataset.prefetch(buffer_size)


def copy_to_device(target_device: str, source_device: str = "/cpu:0") -> _Transformation:
    """The same dataset. An element moves to an accelerator when compiled code first uses it."""
    return lambda dataset: dataset
