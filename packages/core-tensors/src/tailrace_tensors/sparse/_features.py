"""Categorical features: crosses, counts and indicators, from dense, ragged or sparse tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import ensure
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.composites import parts
from tailrace_tensors._values.partitions import ensure_same_rows
from tailrace_tensors._values.ragged import RaggedTensor
from tailrace_tensors._values.sparse import SparseTensor
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

DEFAULT_HASH_KEY = 0xDECAFCAFFE


def _any_tensor(value: Any) -> Any:
    return value if isinstance(value, (RaggedTensor, SparseTensor)) else convert_to_tensor(value)


def as_feature(value: Any) -> Any:
    """A tensor of any kind, whose values are strings or int64."""
    x = _any_tensor(value)
    if x.dtype is dtypes.string:
        return x
    return (
        x.with_values(as_feature(x.values))
        if isinstance(x, (RaggedTensor, SparseTensor))
        else as_type(x, dtypes.int64)
    )


def _columns(inputs: Sequence[Any]) -> list[list[Tensor]]:
    if not isinstance(inputs, (list, tuple)):
        raise TypeError(f"inputs must be a list, but is a {type(inputs).__name__}.")
    features = [as_feature(x) for x in inputs]
    sparse = [x._parts for x in features if isinstance(x, SparseTensor)]
    dense = [x for x in features if not isinstance(x, SparseTensor)]
    return [*([x[part] for x in sparse] for part in range(3)), dense]


def cross(inputs: Sequence[Any], name: str | None = None, separator: Any = None) -> SparseTensor:
    """For each row, every combination of one value from each input, joined by `separator`."""
    return SparseTensor(
        *ops.SparseCrossV2(*_columns(inputs), "_X_" if separator is None else separator)
    )


def cross_hashed(
    inputs: Sequence[Any],
    num_buckets: int = 0,
    hash_key: int | None = None,
    name: str | None = None,
) -> SparseTensor:
    """For each row, a hash of every combination of one value from each input."""
    crossed = ops.SparseCross(
        *_columns(inputs),
        hashed_output=True,
        num_buckets=num_buckets,
        hash_key=hash_key or DEFAULT_HASH_KEY,
        out_type=dtypes.int64,
        internal_type=dtypes.int64,
    )
    return SparseTensor(*crossed)


def to_indicator(sp_input: SparseTensor, vocab_size: Any, name: str | None = None) -> Tensor:
    """A dense bool tensor that is true along its last axis at each id that the row holds."""
    indices, ids, shape = parts(sp_input)
    places = ops.ConcatV2([indices[:, :-1], as_type(ids, dtypes.int64)[:, None]], 1)
    shape = ops.ConcatV2([shape[:-1], as_type(vocab_size, dtypes.int64)[None]], 0)
    return ops.SparseToDense(places, shape, True, False, validate_indices=False)


def flat_weights(values: Any, weights: Any) -> Any:
    """The weight of each value that a ragged or sparse tensor lists, or None."""
    if weights is None:
        return None
    if isinstance(values, SparseTensor):
        if not isinstance(weights, SparseTensor):
            return ops.GatherNd(weights, values.indices)
        for ours, theirs in zip(values._parts[::2], weights._parts[::2]):
            is_same = ops.Equal(ours, theirs, incompatible_shape_error=False)
            ensure(is_same, "The weights must have the indices and shape of the values.")
        return weights.values
    weights = weights if isinstance(weights, RaggedTensor) else RaggedTensor.from_tensor(weights)
    for pair in zip(values._partitions, weights._partitions):
        ensure_same_rows(*pair)
    return weights.flat_values


def check_counting(weights: Any, axis: Any, binary_output: bool) -> None:
    """Raise ValueError for arguments that no kind of bincount takes."""
    if weights is not None and binary_output:
        raise ValueError("Give weights or binary_output, not both.")
    if axis not in (None, 0, -1):
        raise ValueError(
            f"axis must be 0, to count all values, or -1, to count each row's, but is {axis}."
        )


def bincount(
    values: Any,
    weights: Any = None,
    axis: int | None = 0,
    minlength: int | None = None,
    maxlength: int | None = None,
    binary_output: bool = False,
    name: str | None = None,
) -> SparseTensor:
    """How often each integer occurs, or the sum of its weights. `axis=-1` counts by row."""
    check_counting(weights, axis, binary_output)
    x = flat = _any_tensor(values)
    if isinstance(x, (RaggedTensor, SparseTensor)):
        flat, weights = getattr(x, "flat_values", x.values), flat_weights(x, weights)
    weights = np.zeros(0, flat.dtype.np) if weights is None else weights
    limits = {"minlength": minlength, "maxlength": maxlength, "binary_output": binary_output}
    if not axis:
        counts = ops.DenseCountSparseOutput(
            ops.Reshape(flat, [-1]), ops.Reshape(weights, [-1]), **limits
        )
    elif isinstance(x, SparseTensor):
        counts = ops.SparseCountSparseOutput(*x._parts, weights, **limits)
    elif isinstance(x, RaggedTensor):
        counts = ops.RaggedCountSparseOutput(
            as_type(x.row_splits, dtypes.int64), x.values, weights, **limits
        )
    else:
        counts = ops.DenseCountSparseOutput(x, weights, **limits)
    return SparseTensor(*counts)


def dense_bincount(
    dense: Any,
    arr: Any,
    weights: Any = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
    axis: int | None = None,
    binary_output: bool = False,
) -> Tensor:
    """`math.bincount`, given as `dense`, of a ragged or sparse tensor."""
    check_counting(weights, axis, binary_output)
    flat, weights = getattr(arr, "flat_values", arr.values), flat_weights(arr, weights)
    totals = dense(flat, weights, minlength, maxlength, dtype, binary_output=binary_output)
    if not axis:
        return totals
    size = ops.Size(totals, out_type=flat.dtype)
    weights = np.zeros(0, totals.dtype.np) if weights is None else weights
    if isinstance(arr, SparseTensor):
        return ops.SparseBincount(*arr._parts, size, weights, binary_output=binary_output)
    splits = as_type(arr.row_splits, dtypes.int64)
    return ops.RaggedBincount(splits, arr.values, size, weights, binary_output=binary_output)
