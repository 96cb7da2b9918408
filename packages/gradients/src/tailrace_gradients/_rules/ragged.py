"""Ops on ragged tensors. Only their flat values have gradients."""

from __future__ import annotations

import functools
from typing import Any

import tailrace_tensors as tf
from tailrace_gradients._registry import gradient, not_differentiable
from tailrace_gradients._rules.common import shape_of, unbroadcast
from tailrace_tensors.extend import ops


def _bounds(nested_splits: list[Any]) -> Any:
    """Where each outermost row starts among the flat values."""
    return functools.reduce(lambda outer, inner: tf.gather(inner, outer), nested_splits)


@gradient("RaggedGather")
def gather(g: list[Any], nested_splits: list[Any], values: Any, indices: Any) -> Any:
    splits, rows = _bounds(nested_splits), ops.Reshape(indices, [-1])
    _, taken = ops.RaggedRange(tf.gather(splits, rows), tf.gather(splits, rows + 1), 1)
    return None, tf.IndexedSlices(g[1], taken, ops.Shape(values))


@gradient("RaggedTensorToSparse")
def to_sparse(g: list[Any], nested_splits: list[Any], values: Any) -> Any:
    return None, ops.Reshape(g[1], shape_of(values))


@gradient("RaggedTensorToTensor")
def to_tensor(
    g: Any,
    shape: Any,
    values: Any,
    default: Any,
    partitions: list[Any],
    *,
    row_partition_types: tuple[str, ...],
) -> Any:
    """Converting the values' row numbers in the same way tells where each row has gone."""
    depth = 1 + sum(kind != "FIRST_DIM_SIZE" for kind in row_partition_types)
    sizes = ops.Shape(values)
    rows = ops.RaggedTensorToTensor(
        ops.Shape(g)[:depth],
        ops.Range(0, sizes[0], 1),
        -1,
        partitions,
        row_partition_types=row_partition_types,
    )
    places = ops.Where(rows >= 0)
    return (
        None,
        tf.IndexedSlices(ops.GatherNd(g, places), ops.GatherNd(rows, places), sizes),
        lambda: unbroadcast(ops.GatherNd(g, ops.Where(rows < 0)), default),
    )


@gradient("RaggedTensorToVariant")
def to_variant(g: Any, nested_splits: list[Any], values: Any) -> Any:
    sizes = ops.Shape(values)
    splits = _bounds(nested_splits) if nested_splits else 0
    return None, ops.RaggedTensorToVariantGradient(g, splits, sizes, Tvalues=values.dtype)


@gradient("RaggedTensorFromVariant")
def from_variant(g: list[Any], encoded: Any, *, out: list[Any], output_ragged_rank: int) -> Any:
    rank = encoded.shape.rank
    if rank and rank > 1:
        raise ValueError(
            f"Only a scalar or a vector of ragged tensors has a gradient, not {rank=}."
        )
    is_batch = bool(output_ragged_rank if rank is None else rank)
    return ops.RaggedTensorToVariant(out[0], g[1], batched_input=is_batch)


not_differentiable("RaggedRange")
