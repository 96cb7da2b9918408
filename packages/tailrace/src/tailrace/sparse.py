"""`tf.sparse`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_tensors import SparseTensor
from tailrace_tensors.sparse import (
    add, bincount, concat, cross, cross_hashed, expand_dims, eye, fill_empty_rows, from_dense,
    map_values, mask, maximum, minimum, reduce_max, reduce_sum, reorder, reset_shape, reshape,
    retain, sampled_addmm, segment_mean, segment_sqrt_n, segment_sum, slice, softmax,
    sparse_dense_matmul, split, to_dense, to_indicator, transpose,
)

__all__ = [
    "SparseTensor", "add", "bincount", "concat", "cross", "cross_hashed", "expand_dims", "eye",
    "fill_empty_rows", "from_dense", "map_values", "mask", "maximum", "minimum", "reduce_max",
    "reduce_sum", "reorder", "reset_shape", "reshape", "retain", "sampled_addmm", "segment_mean",
    "segment_sqrt_n", "segment_sum", "slice", "softmax", "sparse_dense_matmul", "split", "to_dense",
    "to_indicator", "transpose",
]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
