"""Looking up rows of an embedding, and combining the rows of each example."""

from __future__ import annotations

from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.gathering import gather
from tailrace_tensors._core.shapes import axis_count, inner_shape, joined, ones
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.composites import map_values
from tailrace_tensors._values.ragged import RaggedTensor
from tailrace_tensors._values.sparse import SparseTensor
from tailrace_tensors._values.tensors import Tensor

__all__ = ["embedding_lookup", "embedding_lookup_sparse", "safe_embedding_lookup_sparse"]


def _table(params: Any) -> Any:
    """A list holds shards, which have consecutive rows. A variable stays one, unread."""
    shards = params if isinstance(params, list) else [params]
    if params is None or not shards:
        raise ValueError("params must be a tensor, or a list of at least one.")
    return ops.ConcatV2(shards, 0) if len(shards) > 1 else shards[0]


def embedding_lookup(params: Any, ids: Any, max_norm: Any = None, name: str | None = None) -> Any:
    """The rows of `params` at `ids`, each scaled down to a length of at most `max_norm`."""
    table = _table(params)

    def look_up(ids: Tensor) -> Tensor:
        rows = gather(table, ids)
        if max_norm is None:
            return rows
        axes = ops.Range(ops.Rank(ids), ops.Rank(rows), 1)
        squares = ops.Sum(ops.Square(rows), axes, keep_dims=True)
        return rows * max_norm * ops.Rsqrt(ops.Maximum(squares, max_norm * max_norm))

    return map_values(look_up, ids)


def _entries(ids: Any, weights: Any) -> tuple[Tensor, Tensor, Tensor | None]:
    """The values of sparse or ragged ids, the example that each is in, and their weights."""
    if not isinstance(ids, (SparseTensor, RaggedTensor)) or not (
        weights is None or isinstance(weights, type(ids))
    ):
        raise TypeError(
            "The ids must be a SparseTensor or a RaggedTensor, and any weights the same, but "
            f"they are {type(ids).__name__} and {type(weights).__name__}."
        )
    if isinstance(ids, RaggedTensor):
        while isinstance(ids.values, RaggedTensor):
            ids = ids.values
        return ids.flat_values, ids.value_rowids(), getattr(weights, "flat_values", None)
    merged = [ops.Prod(ids.dense_shape[:-1], 0), ids.dense_shape[-1]]
    indices = ops.SparseReshape(ids.indices, ids.dense_shape, ops.Pack(merged))[0]
    return ids.values, indices[:, 0], getattr(weights, "values", None)


def _combine(rows: Tensor, owners: Tensor, weights: Any, count: Any, combiner: str) -> Tensor:
    if combiner not in ("sum", "mean", "sqrtn"):
        raise ValueError(f"combiner must be 'sum', 'mean' or 'sqrtn', but is {combiner!r}.")
    dtype = dtypes.float32 if rows.dtype.size == 2 else rows.dtype
    weights = as_type(ops.OnesLike(owners) if weights is None else weights, dtype)
    weights = ops.Reshape(weights, joined([-1], ones(axis_count(rows) - 1)))
    total = ops.UnsortedSegmentSum(as_type(rows, dtype) * weights, owners, count)
    if combiner == "mean":
        total = ops.DivNoNan(total, ops.UnsortedSegmentSum(weights, owners, count))
    elif combiner == "sqrtn":
        squares = ops.UnsortedSegmentSum(ops.Square(weights), owners, count)
        total = ops.DivNoNan(total, ops.Sqrt(squares))
    return as_type(total, rows.dtype)


def embedding_lookup_sparse(
    params: Any,
    sp_ids: Any,
    sp_weights: Any,
    combiner: str | None = None,
    max_norm: Any = None,
    name: str | None = None,
    allow_fast_lookup: bool = False,
) -> Tensor:
    """The "mean", "sum" or "sqrtn" of each example's rows, up to the last example with any."""
    ids, owners, weights = _entries(sp_ids, sp_weights)
    count = ops.Maximum(ops.Max(owners, 0), -1) + 1
    rows = embedding_lookup(params, ids, max_norm)
    return _combine(rows, owners, weights, count, combiner or "mean")


def safe_embedding_lookup_sparse(
    embedding_weights: Any,
    sparse_ids: Any,
    sparse_weights: Any = None,
    combiner: str = "mean",
    default_id: int | None = None,
    max_norm: Any = None,
    name: str | None = None,
    allow_fast_lookup: bool = False,
) -> Tensor:
    """`embedding_lookup_sparse` that skips negative ids, and fills empty examples.

    They get the row `default_id`, or else zeros. Weights must be positive to count in a mean.
    """
    ids, owners, weights = _entries(sparse_ids, sparse_weights)
    is_valid = ids >= 0
    if weights is not None and combiner != "sum":
        is_valid = is_valid & (weights > 0)
    kept = ops.Where(is_valid)[:, 0]
    ids, owners = ops.GatherV2(ids, kept, 0), ops.GatherV2(owners, kept, 0)
    weights = None if weights is None else ops.GatherV2(weights, kept, 0)
    if isinstance(sparse_ids, RaggedTensor):
        batch = joined([ops.Size(sparse_ids.nested_row_splits[-1]) - 1])
    else:
        batch = joined(sparse_ids.dense_shape[:-1])
    table, count = _table(embedding_weights), ops.Prod(batch, 0)
    rows = embedding_lookup(table, ids, max_norm)
    result = _combine(rows, owners, weights, count, combiner or "mean")
    if default_id is not None:
        is_filled = ops.UnsortedSegmentSum(ops.OnesLike(owners), owners, count) > 0
        default = ops.BroadcastTo(embedding_lookup(table, default_id, max_norm), ops.Shape(result))
        result = ops.Select(is_filled, result, default)
    return ops.Reshape(result, joined(batch, inner_shape(result, 1)))
