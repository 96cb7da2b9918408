"""The Example and SequenceExample ops. Their versions differ only in how the keys are passed.

A scalar record is parsed as a batch of one, and the batch axis is then dropped.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tailrace_formats import DType, Shape
from tailrace_tensors._kernels.parsing import wire
from tailrace_tensors._kernels.parsing.columns import Column
from tailrace_tensors._kernels.ragged.splits import coordinates, rows_to_sparse, splits_of
from tailrace_tensors._kernels.strings.elements import raw, require_rank
from tailrace_tensors._runtime import Array, Namespace, host_kernel, require

Keys = Sequence[bytes]
Types = Sequence[DType]
Shapes = Sequence[Shape]
Outputs = tuple[Sequence[Array], ...]


class Wanted(NamedTuple):
    """The features to parse, by the kind of tensor that each becomes."""

    sparse_keys: Keys
    sparse_types: Types
    dense_keys: Keys
    dense_types: Types
    dense_shapes: Shapes
    ragged_keys: Keys = ()
    ragged_types: Types = ()

    def require_counts(self, defaults: Sequence[Any]) -> None:
        require(
            len(self.sparse_keys) == len(self.sparse_types)
            and len(self.ragged_keys) == len(self.ragged_types)
            and len(self.dense_keys) == len(self.dense_types) == len(self.dense_shapes)
            and len(self.dense_keys) == len(defaults),
            "each key needs one type, and each dense key one shape and one default.",
        )


def _keys(given: Array) -> Keys:
    """Keys from a tensor, a list of scalar tensors, or an attribute."""
    if isinstance(given, np.ndarray):
        return given.ravel().tolist()
    return [raw(key) if isinstance(key, str) else key.item() for key in given]


def _records(serialized: Array, names: Array = None) -> list[bytes]:
    if serialized.ndim > 1:
        require(False, f"serialized must be a scalar or a vector, but is {list(serialized.shape)}.")
    require(names is None or names.size in (0, serialized.size), "each record needs one name.")
    return serialized.ravel().tolist()


def _by_output(results: Sequence[Sequence[Array]], count: int) -> Outputs:
    return tuple(zip(*results)) or ((),) * count


def _sparse_outputs(tensors: Sequence[Sequence[Array]], batched: bool) -> Outputs:
    if not batched:
        tensors = [(indices[:, 1:], values, shape[1:]) for indices, values, shape in tensors]
    return _by_output(tensors, 3)


def _features(serialized: Array, names: Array, wanted: Wanted, defaults: list[Array]) -> Outputs:
    """Sparse indices, values and shapes; dense values; ragged values and splits."""
    wanted.require_counts(defaults)
    features, batched = wire.features_by_key(_records(serialized, names)), serialized.ndim == 1

    def read(key: bytes, dtype: DType) -> Column:
        return wire.column_of(key, dtype, features(key))

    sparse = map(read, wanted.sparse_keys, wanted.sparse_types)
    columns = map(read, wanted.dense_keys, wanted.dense_types)
    dense = list(map(Column.dense, columns, wanted.dense_shapes, defaults))
    ragged = map(read, wanted.ragged_keys, wanted.ragged_types)
    return (
        *_sparse_outputs([rows_to_sparse(x.values, x.lengths) for x in sparse], batched),
        dense if batched else [x[0, ...] for x in dense],
        *_by_output([(x.values, splits_of(x.lengths) if batched else []) for x in ragged], 2),
    )


@host_kernel("ParseExample", "ParseExampleV2")
def parse_example(
    xp: Namespace,
    serialized: Array,
    names: Array,
    *inputs: Array,
    op: str,
    sparse_types: Types,
    Tdense: Types,
    dense_shapes: Shapes,
    ragged_value_types: Types = (),
) -> Outputs:
    if op == "ParseExample":
        require_rank(serialized, 1, "serialized")
    sparse, dense, *ragged = map(_keys, inputs[:-1])
    wanted = Wanted(
        sparse,
        sparse_types,
        dense,
        Tdense,
        dense_shapes,
        ragged[0] if ragged else (),
        ragged_value_types,
    )
    return _features(serialized, names, wanted, inputs[-1])


@host_kernel("ParseSingleExample")
def parse_single_example(
    xp: Namespace,
    serialized: Array,
    defaults: list[Array],
    *,
    sparse_keys: Sequence[str],
    dense_keys: Sequence[str],
    sparse_types: Types,
    Tdense: Types,
    dense_shapes: Shapes,
) -> Outputs:
    require_rank(serialized, 0, "serialized")
    wanted = Wanted(_keys(sparse_keys), sparse_types, _keys(dense_keys), Tdense, dense_shapes)
    return _features(serialized, None, wanted, defaults)


def _feature_lists(serialized: Array, wanted: Wanted, optional: Sequence[bool]) -> Outputs:
    """Sparse indices, values and shapes; dense values and lengths; ragged values and two splits."""
    wanted.require_counts(optional)
    maps, batched = wire.feature_list_maps(_records(serialized)), serialized.ndim == 1

    def read(key: bytes, dtype: DType) -> tuple[Column, list[int]]:
        """A column with a row for each step, and the number of steps in each example."""
        lists = wire.steps_of([features.get(key, b"") for features in maps])
        column = wire.column_of(key, dtype, [step for steps in lists for step in steps])
        return column, list(map(len, lists))

    def sparse(key: bytes, dtype: DType) -> tuple[Array, ...]:
        column, steps = read(key, dtype)
        rows, positions = coordinates(column.lengths)
        indices = np.stack([*(place[rows] for place in coordinates(steps)), positions], 1)
        shape = len(steps), max(steps, default=0), max(column.lengths, default=0)
        return indices, column.values, shape

    def dense(key: bytes, dtype: DType, shape: Any, may_lack: bool) -> tuple[Array, ...]:
        require(shape is not None and None not in shape, f"{key!r} needs a known shape.")
        require(
            may_lack or all(key in features for features in maps),
            f"the feature list {key!r} is missing. Set allow_missing to take it as empty.",
        )
        column, steps = read(key, dtype)
        column.require_size(math.prod(shape))
        padding = b"" if dtype.np.hasobject else 0
        result = np.full((len(steps), max(steps, default=0), *shape), padding, dtype.np)
        result[coordinates(steps)] = column.values.reshape(sum(steps), *shape)
        return (result, steps) if batched else (result[0], steps[0])

    def ragged(key: bytes, dtype: DType) -> tuple[Array, ...]:
        column, steps = read(key, dtype)
        return column.values, splits_of(steps), splits_of(column.lengths)

    denses = map(dense, wanted.dense_keys, wanted.dense_types, wanted.dense_shapes, optional)
    return (
        *_sparse_outputs(list(map(sparse, wanted.sparse_keys, wanted.sparse_types)), batched),
        *_by_output(list(denses), 2),
        *_by_output(list(map(ragged, wanted.ragged_keys, wanted.ragged_types)), 3),
    )


@host_kernel("ParseSequenceExampleV2", "ParseSequenceExample", "ParseSingleSequenceExample")
def parse_sequence_example(
    xp: Namespace,
    serialized: Array,
    *inputs: Array,
    op: str,
    context_sparse_types: Types,
    Tcontext_dense: Types,
    context_dense_shapes: Shapes,
    feature_list_sparse_types: Types,
    feature_list_dense_types: Types,
    feature_list_dense_shapes: Shapes,
    context_ragged_value_types: Types = (),
    feature_list_ragged_value_types: Types = (),
    context_sparse_keys: Sequence[str] = (),
    context_dense_keys: Sequence[str] = (),
    feature_list_sparse_keys: Sequence[str] = (),
    feature_list_dense_keys: Sequence[str] = (),
    feature_list_dense_missing_assumed_empty: Sequence[str] = (),
) -> Outputs:
    # The keys are the sparse, dense and ragged ones: of the context, and then of the lists.
    if op == "ParseSequenceExampleV2":
        names, *given, flags, defaults = inputs
        keys, optional = list(map(_keys, given)), flags.ravel().tolist()
    else:
        require_rank(serialized, int("Single" not in op), "serialized")
        if "Single" in op:
            may_lack, *given, defaults, names = inputs
        else:
            (names, defaults), may_lack = inputs, feature_list_dense_missing_assumed_empty
            given = [context_sparse_keys, context_dense_keys]
            given += [feature_list_sparse_keys, feature_list_dense_keys]
        keys = list(map(_keys, [*given[:2], (), *given[2:], ()]))
        optional = list(map(set(_keys(may_lack)).__contains__, keys[4]))
    context = Wanted(
        keys[0],
        context_sparse_types,
        keys[1],
        Tcontext_dense,
        context_dense_shapes,
        keys[2],
        context_ragged_value_types,
    )
    lists = Wanted(
        keys[3],
        feature_list_sparse_types,
        keys[4],
        feature_list_dense_types,
        feature_list_dense_shapes,
        keys[5],
        feature_list_ragged_value_types,
    )
    first = _features(serialized, names, context, defaults)
    second = _feature_lists(serialized, lists, optional)
    return first + second if op == "ParseSequenceExampleV2" else first[:4] + second
