"""Parsing serialized `Example` and `SequenceExample` messages into tensors.

The ops know sparse, dense and ragged features only by key. `_Request` lists the keys that a
`features` dict needs, and afterwards builds what was asked for from the op's outputs.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from tailrace_formats import DType, dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import shaped
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.ragged import RaggedTensor
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.sparse import SparseTensor
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.io._composites import listed, ragged_feature, sparse_feature
from tailrace_tensors.io._features import (
    FixedLenFeature,
    FixedLenSequenceFeature,
    RaggedFeature,
    SparseFeature,
    VarLenFeature,
)

__all__ = [
    "decode_json_example",
    "parse_example",
    "parse_sequence_example",
    "parse_single_example",
    "parse_single_sequence_example",
]

Features = Mapping[str, Any]
_PLAIN = FixedLenFeature, RaggedFeature, VarLenFeature
_STEPS = FixedLenSequenceFeature, RaggedFeature, VarLenFeature


def _strings(values: Any) -> Tensor:
    return convert_to_tensor([] if values is None else values, dtypes.string)


class _Request:
    def __init__(self, features: Features | None, kinds: tuple[type, ...]) -> None:
        self.features = dict(sorted((features or {}).items()))
        self.sparse: dict[str, DType] = {}
        self.ragged: dict[str, DType] = {}
        self.dense: dict[str, Any] = {}
        for key, feature in self.features.items():
            if not isinstance(feature, kinds):
                names = ", ".join(sorted({kind.__name__ for kind in kinds}))
                raise ValueError(f"The feature {key!r} must be one of {names}, but is {feature!r}.")
            self._add(key, feature)

    def _add(self, key: str, feature: Any) -> None:
        if feature.dtype is None or getattr(feature, "shape", ()) is None:
            raise ValueError(f"The feature {key!r} lacks its dtype or its shape: {feature!r}.")
        if isinstance(feature, VarLenFeature):
            self._want(self.sparse, [key], feature.dtype)
        elif isinstance(feature, SparseFeature):
            self._want(self.sparse, listed(feature.index_key), dtypes.int64)
            self._want(self.sparse, [feature.value_key], feature.dtype)
        elif isinstance(feature, RaggedFeature):
            keys = [part.key for part in feature.partitions if hasattr(part, "key")]
            self._want(self.ragged, keys, dtypes.int64)
            self._want(self.ragged, [feature.value_key or key], feature.dtype)
        elif TensorShape(feature.shape).is_fully_defined():
            self.dense[key] = feature
        else:
            raise ValueError(f"The feature {key!r} needs a known shape, but has {feature.shape}.")

    @staticmethod
    def _want(types: dict[str, DType], keys: Iterable[str], dtype: Any) -> None:
        for key in keys:
            if types.setdefault(key, dtypes.as_dtype(dtype)) != dtype:
                raise ValueError(
                    f"The feature {key!r} cannot be both {types[key]!r} and {dtype!r}."
                )

    def keys(self) -> list[Tensor]:
        return [_strings(list(keys)) for keys in (self.sparse, self.dense, self.ragged)]

    def attributes(self, prefix: str = "") -> dict[str, Any]:
        # Only an Example's dense features use an unknown first axis to stand for the steps.
        steps = [] if prefix else [None]
        return {
            f"{prefix}sparse_types": tuple(self.sparse.values()),
            f"{prefix}ragged_value_types": tuple(self.ragged.values()),
            f"{prefix}ragged_split_types": (dtypes.int64,) * len(self.ragged),
            f"{prefix}dense_shapes": tuple(
                (*steps * isinstance(feature, FixedLenSequenceFeature), *TensorShape(feature.shape))
                for feature in self.dense.values()
            ),
        }

    def defaults(self) -> list[Tensor]:
        return [_default(key, feature) for key, feature in self.dense.items()]

    def results(
        self, sparse: Iterable[Any], dense: Iterable[Tensor], values: list[Tensor], splits: Any
    ) -> dict[str, Any]:
        """The features, from an op's outputs. Without `splits`, there is just one example."""
        sparse_parts = dict(zip(self.sparse, map(SparseTensor, *sparse)))
        whole = (as_type([0, ops.Size(x)], dtypes.int64) for x in values)
        ragged_parts = {
            key: RaggedTensor.from_row_splits(x, cuts, validate=False)
            for key, x, cuts in zip(
                self.ragged, (shaped(x, [None]) for x in values), splits or whole
            )
        }
        results: dict[str, Any] = dict(zip(self.dense, dense))
        for key, feature in self.features.items():
            if isinstance(feature, VarLenFeature):
                results[key] = sparse_parts[key]
            elif isinstance(feature, SparseFeature):
                results[key] = sparse_feature(feature, sparse_parts)
            elif isinstance(feature, RaggedFeature):
                rows = ragged_feature(key, feature, ragged_parts)
                results[key] = rows.values if splits is None else rows
        return results


def _default(key: str, feature: Any) -> Tensor:
    """An empty tensor makes the feature required."""
    dtype, value = dtypes.as_dtype(feature.dtype), feature.default_value
    if isinstance(feature, FixedLenFeature):
        if value is None:
            return convert_to_tensor([], dtype)
        shape = convert_to_tensor(TensorShape(feature.shape).as_list(), dtypes.int32)
        return ops.Reshape(convert_to_tensor(value, dtype), shape)
    if not feature.allow_missing:
        raise ValueError(f"In an Example, the sequence {key!r} needs allow_missing=True.")
    padding = "" if dtype is dtypes.string else 0
    return ops.Reshape(convert_to_tensor(padding if value is None else value, dtype), ())


def parse_example(
    serialized: Any, features: Features, example_names: Any = None, name: str | None = None
) -> dict[str, Any]:
    """The features of a vector of serialized `Example`s, or of a single one."""
    if not features:
        raise ValueError("features must name at least one feature.")
    request = _Request(features, (*_PLAIN, *_STEPS, SparseFeature))
    serialized = _strings(serialized)
    *sparse, dense, values, splits = ops.ParseExampleV2(
        serialized,
        _strings(example_names),
        *request.keys(),
        request.defaults(),
        num_sparse=len(request.sparse),
        **request.attributes(),
    )
    return request.results(sparse, dense, values, None if serialized.shape.rank == 0 else splits)


def _scalar(serialized: Any) -> Tensor:
    serialized = _strings(serialized)
    if serialized.shape.rank:
        raise ValueError(f"serialized must be one string, but has shape {serialized.shape}.")
    return ops.Reshape(serialized, ())


def parse_single_example(
    serialized: Any, features: Features, example_names: Any = None, name: str | None = None
) -> dict[str, Any]:
    """The features of one serialized `Example`, without a batch axis."""
    return parse_example(_scalar(serialized), features, example_names)


def parse_sequence_example(
    serialized: Any,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_names: Any = None,
    name: str | None = None,
) -> tuple[dict[str, Any], dict[str, Any], dict[str, Tensor]]:
    """The context and the feature lists of `SequenceExample`s, and the dense lists' lengths."""
    if not (context_features or sequence_features):
        raise ValueError("context_features or sequence_features must name at least one feature.")
    context, lists = _Request(context_features, _PLAIN), _Request(sequence_features, _STEPS)
    serialized, steps = _strings(serialized), lists.dense.values()
    if any(feature.default_value is not None for feature in steps):
        raise ValueError("A feature list cannot have a default_value. Set allow_missing instead.")
    outputs = ops.ParseSequenceExampleV2(
        serialized,
        _strings(example_names),
        *context.keys(),
        *lists.keys(),
        convert_to_tensor([bool(feature.allow_missing) for feature in steps], dtypes.bool),
        context.defaults(),
        Ncontext_sparse=len(context.sparse),
        Nfeature_list_sparse=len(lists.sparse),
        Nfeature_list_dense=len(steps),
        feature_list_dense_types=tuple(feature.dtype for feature in steps),
        **context.attributes("context_"),
        **lists.attributes("feature_list_"),
    )
    is_batch = serialized.shape.rank != 0
    *sparse, dense, values, splits = outputs[:6]
    contexts = context.results(sparse, dense, values, splits if is_batch else None)
    *sparse, dense, lengths, values, outer, inner = outputs[6:]
    sequences = lists.results(sparse, dense, values, inner)
    for key, feature in lists.features.items():
        if is_batch and isinstance(feature, RaggedFeature):
            cuts = dict(zip(lists.ragged, outer))[feature.value_key or key]
            cuts = as_type(cuts, feature.row_splits_dtype)
            sequences[key] = RaggedTensor.from_row_splits(sequences[key], cuts, validate=False)
    return contexts, sequences, dict(zip(lists.dense, lengths))


def parse_single_sequence_example(
    serialized: Any,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_name: Any = None,
    name: str | None = None,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The context and the feature lists of one `SequenceExample`."""
    serialized = _scalar(serialized)
    return parse_sequence_example(serialized, context_features, sequence_features, example_name)[:2]


def decode_json_example(json_examples: Any, name: str | None = None) -> Tensor:
    """`Example`s in JSON, as serialized ones."""
    return ops.DecodeJSONExample(json_examples)
