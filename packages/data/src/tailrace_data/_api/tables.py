"""Lookup tables that are filled from datasets."""

from __future__ import annotations

from typing import Any

from tailrace_data._api.dataset import Dataset
from tailrace_data._api.making import run
from tailrace_formats import dtypes
from tailrace_tensors import TensorSpec, lookup
from tailrace_tensors.extend import context


class DatasetInitializer(lookup.KeyValueTensorInitializer):
    """A table's entries, from a dataset of pairs of scalars."""

    def __init__(self, dataset: Dataset) -> None:
        spec = dataset.element_spec
        is_pair = isinstance(spec, tuple) and len(spec) == 2
        if not (is_pair and all(type(x) is TensorSpec and x.shape.rank == 0 for x in spec)):
            raise ValueError(f"A table needs pairs of scalars, but the dataset gives {spec}.")
        super().__init__([], [], spec[0].dtype, spec[1].dtype)
        self.dataset = dataset

    def initialize(self, table: Any) -> Any:
        """Fill a table that has the same dtypes."""
        remakes = context.graph is not None
        run("InitializeTableFromDataset", self._handle(table), self.dataset, remakes=remakes)


def table_from_dataset(
    dataset: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: Any = None,
    hasher_spec: Any = None,
    key_dtype: Any = dtypes.string,
    name: str | None = None,
) -> Any:
    """A table of the first `vocab_size` pairs. Other keys get a hashed bucket, or the default."""
    if num_oov_buckets < 0 or (vocab_size is not None and vocab_size < 1):
        raise ValueError("num_oov_buckets must not be negative, and vocab_size must be positive.")
    if getattr(hasher_spec, "hasher", "fasthash") != "fasthash":
        raise ValueError("Keys outside the vocabulary can only be hashed with 'fasthash'.")
    entries = DatasetInitializer(dataset if vocab_size is None else dataset.take(vocab_size))
    if num_oov_buckets:
        return lookup.StaticVocabularyTable(entries, num_oov_buckets, key_dtype, name)
    absent = "" if entries.value_dtype is dtypes.string else -1
    return lookup.StaticHashTable(entries, absent if default_value is None else default_value, name)


def index_table_from_dataset(
    dataset: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: Any = -1,
    hasher_spec: Any = None,
    key_dtype: Any = dtypes.string,
    name: str | None = None,
) -> Any:
    """A table from each of a dataset's scalars to its position."""
    pairs = dataset.enumerate().map(lambda number, key: (key, number))
    settings = num_oov_buckets, vocab_size, default_value, hasher_spec, key_dtype, name
    return table_from_dataset(pairs, *settings)
