"""`tf.data.experimental`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_data.experimental import (
    AUTOTUNE, AutoShardPolicy, AutotuneAlgorithm, AutotuneOptions, Counter, CsvDataset,
    DatasetInitializer, DistributeOptions, ExternalStatePolicy, INFINITE_CARDINALITY,
    OptimizationOptions, Optional, RandomDataset, Reducer, SHARD_HINT, ServiceOptions,
    TFRecordWriter, ThreadingOptions, UNKNOWN_CARDINALITY, assert_cardinality, at,
    bucket_by_sequence_length, cardinality, choose_from_datasets, copy_to_device,
    dense_to_ragged_batch, dense_to_sparse_batch, enumerate_dataset, from_list, from_variant,
    get_next_as_optional, get_single_element, get_structure, group_by_reducer, group_by_window,
    ignore_errors, index_table_from_dataset, load, make_batched_features_dataset, make_csv_dataset,
    map_and_batch, pad_to_cardinality, parallel_interleave, parse_example_dataset,
    prefetch_to_device, rejection_resample, sample_from_datasets, save, scan, shuffle_and_repeat,
    snapshot, table_from_dataset, take_while, to_variant, unbatch, unique,
)

__all__ = [
    "AUTOTUNE", "AutoShardPolicy", "AutotuneAlgorithm", "AutotuneOptions", "Counter", "CsvDataset",
    "DatasetInitializer", "DistributeOptions", "ExternalStatePolicy", "INFINITE_CARDINALITY",
    "OptimizationOptions", "Optional", "RandomDataset", "Reducer", "SHARD_HINT", "ServiceOptions",
    "TFRecordWriter", "ThreadingOptions", "UNKNOWN_CARDINALITY", "assert_cardinality", "at",
    "bucket_by_sequence_length", "cardinality", "choose_from_datasets", "copy_to_device",
    "dense_to_ragged_batch", "dense_to_sparse_batch", "enumerate_dataset", "from_list",
    "from_variant", "get_next_as_optional", "get_single_element", "get_structure",
    "group_by_reducer", "group_by_window", "ignore_errors", "index_table_from_dataset", "load",
    "make_batched_features_dataset", "make_csv_dataset", "map_and_batch", "pad_to_cardinality",
    "parallel_interleave", "parse_example_dataset", "prefetch_to_device", "rejection_resample",
    "sample_from_datasets", "save", "scan", "shuffle_and_repeat", "snapshot", "table_from_dataset",
    "take_while", "to_variant", "unbatch", "unique",
]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
