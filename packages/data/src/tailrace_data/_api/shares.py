"""A replica's share of a batch, and the empty batch that one gets when there is none for it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import tailrace_tensors as tf
from tailrace_formats import dtypes
from tailrace_tensors import TensorSpec, nest, sparse
from tailrace_tensors.extend import NoneTensorSpec

_NO_END = 2**31 - 1


def _leaves(spec: Any) -> list[Any]:
    return [leaf for leaf in nest.flatten(spec) if type(leaf) is not NoneTensorSpec]


def is_static(spec: Any) -> bool:
    """Whether every element has the same shapes."""
    return all(type(x) is TensorSpec and x.shape.is_fully_defined() for x in _leaves(spec))


def _with_rows(spec: Any, rows: Callable[[Any], int | None]) -> Any:
    def changed(leaf: Any) -> Any:
        if type(leaf) is NoneTensorSpec or not leaf.shape.rank:
            return leaf
        return leaf._deserialize([[rows(leaf.shape[0]), *leaf.shape[1:]], *leaf._serialize()[1:]])

    return nest.map_structure(changed, spec)


def of_any_length(spec: Any) -> Any:
    """The type of a batch whose number of rows is left open."""
    return _with_rows(spec, lambda rows: None)


def divided_spec(spec: Any, replicas: int) -> Any:
    """The type of a share."""
    shapes = [getattr(leaf, "shape", tf.TensorShape([])) for leaf in _leaves(spec)]
    if any(shape.rank == 0 for shape in shapes):
        raise ValueError(f"Only batches can be divided, but the elements are {spec}. Call batch().")
    is_even = is_static(spec) and not any(shape[0] % replicas for shape in shapes)
    return _with_rows(spec, lambda rows: rows // replicas if is_even else None)


def sizes_of_shares(batch_size: int, replicas: int) -> list[int]:
    """Sizes that differ by one at most, the larger first."""
    size, rest = divmod(batch_size, replicas)
    return [size + (number < rest) for number in range(replicas)]


def share(batch: Any, number: Any, replicas: int, batch_size: int | None = None) -> Any:
    """A replica's rows: as many as it has of a whole batch of that size, or else as many of this
    batch as every other, rounded up, until there are none left.
    """

    def bounds(x: Any) -> tuple[Any, Any]:
        if batch_size is not None:
            start = sum((sizes := sizes_of_shares(batch_size, replicas))[:number])
            return start, (start + sizes[number] if number + 1 < replicas else _NO_END)
        if (rows := x.shape[0] if x.shape.rank else None) is None:
            is_ragged = isinstance(x, tf.RaggedTensor)
            rows = x.nrows(dtypes.int64) if is_ragged else tf.shape(x, dtypes.int64)[0]
        size = (rows + replicas - 1) // replicas
        return size * number, size * (number + 1)

    def of_leaf(x: Any) -> Any:
        if x is None:
            return None
        start, end = bounds(x)
        if not isinstance(x, tf.SparseTensor):
            return x[start:end]
        first = tf.one_hot(0, tf.size(x.dense_shape), dtype=dtypes.int64)
        return sparse.slice(x, first * start, tf.where(first > 0, end - start, x.dense_shape))

    return nest.map_structure(of_leaf, batch)


def blank(spec: Any) -> Any:
    """A batch of no rows, which also has size 0 wherever else the spec leaves that open."""

    def of_leaf(leaf: Any) -> Any:
        if type(leaf) is NoneTensorSpec:
            return None
        sizes = [size or 0 for size in leaf.shape] if leaf.shape else [0]
        if isinstance(leaf, tf.SparseTensorSpec):
            indices = np.zeros([0, len(sizes)], np.int64)
            return tf.SparseTensor(indices, tf.zeros([0], leaf.dtype), sizes)
        if isinstance(leaf, tf.RaggedTensorSpec) and leaf.ragged_rank:
            splits = [tf.zeros([1], leaf.row_splits_dtype)] * leaf.ragged_rank
            values = tf.zeros([0, *sizes[leaf.ragged_rank + 1 :]], leaf.dtype)
            return tf.RaggedTensor.from_nested_row_splits(values, splits)
        return tf.zeros(sizes, leaf.dtype)

    return nest.map_structure(of_leaf, of_any_length(spec))
