"""TensorFlow's dataset ops, and the class or function in this package that each stands for.

Every process that runs an op imports this, so the rest is imported only when one of these runs.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

from tailrace_tensors.extend import Effect, host_kernel, resource

_DATASETS = {
    "TensorDataset": "sources.single",
    "TensorSliceDataset": "sources.slices",
    "ListDataset": "sources.listed",
    "MatchingFilesDataset": "sources.matching_files",
    "RangeDataset": "sources.Range",
    "RandomDataset RandomDatasetV2": "sources.Random",
    "GeneratorDataset": "sources.Generator",
    "TextLineDataset": "reading.Lines",
    "TFRecordDataset TFRecordDatasetV2": "reading.Records",
    "FixedLengthRecordDataset FixedLengthRecordDatasetV2": "reading.FixedRecords",
    "CSVDataset CSVDatasetV2": "reading.Csv",
    "TakeDataset": "selecting.Take",
    "SkipDataset": "selecting.Skip",
    "ShardDataset": "selecting.Shard",
    "FilterDataset ParallelFilterDataset": "selecting.Filter",
    "TakeWhileDataset": "selecting.TakeWhile",
    "UniqueDataset": "selecting.Unique",
    "IgnoreErrorsDataset": "selecting.IgnoreErrors",
    "AssertCardinalityDataset": "selecting.AssertCardinality",
    "OptionsDataset": "selecting.with_options",
    """FinalizeDataset MaxIntraOpParallelismDataset ModelDataset NonSerializableDataset
    OptimizeDataset OptimizeDatasetV2 PrivateThreadPoolDataset
    RewriteDataset""": "selecting.unchanged",
    "MapDataset": "mapping.Map",
    "ParallelMapDataset ParallelMapDatasetV2": "mapping.ParallelMap",
    "PrefetchDataset": "mapping.Prefetch",
    "ScanDataset": "mapping.Scan",
    "BatchDataset BatchDatasetV2 ParallelBatchDataset": "batching.Batch",
    "MapAndBatchDataset": "batching.map_and_batch",
    "PaddedBatchDataset PaddedBatchDatasetV2": "batching.PaddedBatch",
    "DenseToSparseBatchDataset": "batching.SparseBatch",
    "UnbatchDataset": "batching.Unbatch",
    "RebatchDatasetV2": "batching.Rebatch",
    "ShuffleDataset ShuffleDatasetV3": "shuffling.Shuffle",
    "RepeatDataset": "combining.Repeat",
    "ShuffleAndRepeatDataset ShuffleAndRepeatDatasetV2": "combining.shuffle_and_repeat",
    "ConcatenateDataset": "combining.concatenate",
    "ZipDataset": "combining.Zip",
    "DirectedInterleaveDataset": "combining.Choose",
    "FlatMapDataset InterleaveDataset": "interleaving.Interleave",
    """LegacyParallelInterleaveDatasetV2 ParallelInterleaveDataset ParallelInterleaveDatasetV2
    ParallelInterleaveDatasetV3 ParallelInterleaveDatasetV4""": "interleaving.ParallelInterleave",
    "WindowDataset": "grouping.Window",
    "GroupByWindowDataset": "grouping.GroupByWindow",
    "GroupByReducerDataset": "grouping.GroupByReducer",
    "CacheDataset CacheDatasetV2": "storing.cache",
    "SnapshotDatasetV2": "storing.snapshot",
    "LoadDataset": "storing.Load",
}
_OTHERS = {
    Effect.NONE: {"DatasetCardinality": "cardinality", "DatasetFingerprint": "fingerprint_of"},
    Effect.READS: {
        "AnonymousIterator AnonymousIteratorV3": "Handle",
        "AnonymousIteratorV2": "with_deleter",
        "DummyMemoryCache DummySeedGenerator": "placeholder",
        "IteratorToStringHandle": "to_token",
        "IteratorFromStringHandle IteratorFromStringHandleV2": "from_token",
        "SerializeIterator": "serialize",
    },
    Effect.WRITES: {
        "MakeIterator": "make_iterator",
        "DeleteIterator": "delete",
        "IteratorGetNext IteratorGetNextSync": "get_next",
        "IteratorGetNextAsOptional": "get_optional",
        "DeserializeIterator": "deserialize",
        "ReduceDataset": "reduce",
        "DatasetToSingleElement": "single_element",
        "GetElementAtIndex": "element_at",
        "SaveDataset": "save",
        "DatasetToTFRecord": "write_records",
        "InitializeTableFromDataset": "fill_table",
    },
}


@functools.cache
def _binding() -> Any:
    from tailrace_data._engine import binding

    return binding


def _register(ops: str, path: str, effect: Effect) -> None:
    @host_kernel(*ops.split(), effect=effect)
    def run(xp: Any, *inputs: Any, op: str, attrs: Mapping[str, Any]) -> Any:
        return _binding().call(path, op, inputs, attrs)


@resource("Iterator", "IteratorV2", "OneShotIterator")
def _shared_iterator(*, output_types: Any, dataset_factory: Any = None) -> Any:
    return _binding().Handle(output_types, dataset_factory)


for _ops, _path in _DATASETS.items():
    _register(_ops, f"_stages.{_path}", Effect.NONE)
for _effect, _table in _OTHERS.items():
    for _ops, _name in _table.items():
        _register(_ops, f"_engine.iterators.{_name}", _effect)
