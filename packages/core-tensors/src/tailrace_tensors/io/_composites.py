"""Sparse and ragged features, put together from the plain features that hold their parts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import dimensions
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.ragged import RaggedTensor
from tailrace_tensors._values.sparse import SparseTensor
from tailrace_tensors._values.tensors import Tensor
from tailrace_tensors.io._features import RaggedFeature, SparseFeature


def listed(value: Any) -> list[Any]:
    """One value or several, as a list."""
    return list(value) if isinstance(value, (list, tuple)) else [value]


def sparse_feature(feature: SparseFeature, parsed: Mapping[str, SparseTensor]) -> SparseTensor:
    """The index features take the place of the values' last axis."""
    values = parsed[feature.value_key]
    columns = [parsed[key].values[:, None] for key in listed(feature.index_key)]
    indices = ops.ConcatV2([values.indices[:, :-1], *columns], 1)
    shape = ops.ConcatV2([values.dense_shape[:-1], listed(feature.size)], 0)
    if feature.already_sorted:
        return SparseTensor(indices, values.values, shape)
    indices, ordered = ops.SparseReorder(indices, values.values, shape)
    return SparseTensor(indices, ordered, shape)


def _partitioned(
    values: Any, splits: Tensor, partition: Any, parsed: Mapping[str, RaggedTensor], validate: bool
) -> tuple[Any, Tensor]:
    """Group each example's values into rows. `splits` divides the values among the examples."""
    if isinstance(partition, RaggedFeature.UniformRowLength):
        length = partition.length
        if isinstance(values, RaggedTensor):
            width = as_type(length, splits.dtype)
            return RaggedTensor.from_uniform_row_length(values, width), splits // length
        return ops.Reshape(values, [-1, length, *dimensions(values)[1:]]), splits // length
    given = parsed[partition.key]
    if isinstance(partition, RaggedFeature.RowSplits):
        given = given[:, 1:]
    numbers, owners = as_type(given.values, splits.dtype), given.value_rowids()
    outer = as_type(given.row_splits, splits.dtype)
    if isinstance(partition, RaggedFeature.RowLengths):
        return RaggedTensor.from_row_lengths(values, numbers, validate=validate), outer
    if isinstance(partition, RaggedFeature.ValueRowIds):
        counts = ops.Maximum(ops.UnsortedSegmentMax(numbers + 1, owners, given.nrows()), 0)
        outer = ops.Pad(ops.Cumsum(counts, 0), [[1, 0]])
        rows = numbers + ops.GatherV2(outer, owners, 0)
        return RaggedTensor.from_value_rowids(values, rows, outer[-1], validate=validate), outer
    positions = numbers + ops.GatherV2(splits, owners, 0)
    if isinstance(partition, RaggedFeature.RowStarts):
        return RaggedTensor.from_row_starts(values, positions, validate=validate), outer
    return RaggedTensor.from_row_limits(values, positions, validate=validate), outer


def ragged_feature(key: str, feature: Any, parsed: Mapping[str, RaggedTensor]) -> RaggedTensor:
    """One row for each example. Partitions count from the start of their own example."""
    whole = parsed[feature.value_key or key]
    values, splits = whole.values, as_type(whole.row_splits, feature.row_splits_dtype)
    for partition in reversed(feature.partitions):
        values, splits = _partitioned(values, splits, partition, parsed, feature.validate)
    return RaggedTensor.from_row_splits(values, splits, validate=False)
