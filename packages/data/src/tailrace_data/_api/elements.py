"""Elements: tuples and dicts of dense, sparse and ragged tensors, and the flat tensors of each.

A list is a tensor here, not a structure. A sparse or ragged tensor is one variant, so that the
stages can batch and split it as they do any other.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

import tailrace_data
import tailrace_tensors as tf
from tailrace_data._api.specs import DatasetSpec
from tailrace_formats import dtypes
from tailrace_tensors import RaggedTensorSpec, SparseTensorSpec, TensorSpec, TypeSpec, nest
from tailrace_tensors.extend import CompositeTensor, NoneTensorSpec, context, open_nest, ops

_ENCODED = SparseTensorSpec, RaggedTensorSpec


def map_leaves(function: Callable[[Any], Any], element: Any) -> Any:
    """As `nest.map_structure`, for which a list is a leaf."""
    is_leaf = isinstance(element, (list, range)) or not (opened := open_nest(element, False))
    if is_leaf or not opened:
        return function(element)
    return opened[1]([map_leaves(function, child) for child in opened[0]])


def leaves_like(specs: Any, values: Any) -> list[Any]:
    """The part of `values` for each leaf of `specs`. Raises ValueError if they differ in form."""
    if not (ours := open_nest(specs, False)):
        return [values]
    theirs = open_nest(values, False)
    keys = [sorted(x) if hasattr(x, "keys") else None for x in (specs, values)]
    if not theirs or len(theirs[0]) != len(ours[0]) or keys[0] != keys[1]:
        raise ValueError(f"{values!r:.100} does not have the structure of {specs!r:.200}.")
    return [leaf for pair in zip(ours[0], theirs[0]) for leaf in leaves_like(*pair)]


def converted(value: Any, spec: Any = None) -> Any:
    """A leaf as a tensor or a composite, by default of the dtype that it suggests."""
    if value is None or isinstance(value, (CompositeTensor, tf.TensorArray)):
        return value
    if isinstance(value, list) and isinstance(next(iter(value), None), tailrace_data.Dataset):
        element = covering([x.element_spec for x in value], "The datasets in a list")
        whole = tf.stack([x._tensor for x in value])
        return DatasetSpec(element, [len(value)])._from_components([whole])
    return tf.convert_to_tensor(value, getattr(spec, "dtype", None))


def normalized(element: Any) -> tuple[Any, Any]:
    """An element whose leaves are tensors, and its spec."""
    element = map_leaves(converted, element)
    return element, nest.map_structure(tf.type_spec_from_value, element)


def flat_specs(specs: Any) -> list[TensorSpec]:
    """The type of each flat tensor."""
    return [
        part
        for spec in nest.flatten(specs)
        for part in (
            [TensorSpec(None, dtypes.variant)]
            if isinstance(spec, _ENCODED)
            else spec._component_specs
        )
    ]


def type_attrs(specs: Any) -> dict[str, Any]:
    """The attributes by which an op declares its elements."""
    flat = flat_specs(specs)
    return {
        "output_types": tuple(spec.dtype for spec in flat),
        "output_shapes": tuple(tuple(spec.shape) if spec.shape else None for spec in flat),
    }


def _encoded(spec: Any, value: Any, by_rows: bool) -> Sequence[tf.Tensor]:
    if not isinstance(spec, _ENCODED):
        return spec._to_components(value)
    first, *others = spec._to_components(value)
    if isinstance(spec, RaggedTensorSpec):
        splits = spec.row_splits_dtype
        return [ops.RaggedTensorToVariant(others, first, batched_input=by_rows, Tsplits=splits)]
    serialize = ops.SerializeManySparse if by_rows else ops.SerializeSparse
    return [serialize(first, *others, out_type=dtypes.variant)]


def to_flat(specs: Any, element: Any, by_rows: bool = False) -> list[tf.Tensor]:
    """An element's flat tensors. With `by_rows`, they can be split along their first axis."""
    pairs = zip(nest.flatten(specs), nest.flatten(element), strict=True)
    return [part for spec, value in pairs for part in _encoded(spec, value, by_rows)]


def _shaped(tensor: Any, spec: TensorSpec) -> Any:
    if context.graph is not None and spec.dtype.is_numpy_compatible:
        tensor.set_shape(spec.shape)
    return tensor


def _decoded(spec: Any, flat: Iterator[tf.Tensor]) -> Any:
    if isinstance(spec, RaggedTensorSpec):
        types = {"Tvalues": spec.dtype, "Tsplits": spec.row_splits_dtype}
        splits, values = ops.RaggedTensorFromVariant(
            next(flat), input_ragged_rank=-1, output_ragged_rank=spec.ragged_rank, **types
        )
        if not splits:
            return _shaped(values, TensorSpec(spec.shape, spec.dtype))
        flat = iter([values, *splits])
    elif isinstance(spec, SparseTensorSpec):
        flat = iter(parts := ops.DeserializeSparse(next(flat), dtype=spec.dtype))
        if context.graph is not None and spec.shape:
            parts[2].known = parts[2].known._replace(value=tuple(spec.shape))
    return spec._from_components([_shaped(next(flat), part) for part in spec._component_specs])


def packer(specs: Any, leaf: Callable[[Any], Any]) -> Callable[[Iterator[Any]], Any]:
    """What builds elements from flat values. `leaf` gives such a function for one spec."""
    if (opened := open_nest(specs, False)) is None:
        return leaf(specs)
    parts, make = [packer(child, leaf) for child in opened[0]], opened[1]
    return lambda flat: make([part(flat) for part in parts])


def decoder(spec: Any) -> Callable[[Iterator[tf.Tensor]], Any]:
    """What takes one leaf from flat tensors."""
    return lambda flat: _decoded(spec, flat)


def from_flat(specs: Any, tensors: Sequence[tf.Tensor]) -> Any:
    """The inverse of `to_flat`."""
    return packer(specs, decoder)(iter(tensors))


def _reshaped(spec: Any, change: Callable[[tf.TensorShape], Any], axes: int) -> TypeSpec:
    if isinstance(spec, RaggedTensorSpec):
        if spec.ragged_rank + axes < 0:
            return RaggedTensorSpec(change(spec.shape), spec.dtype, 0, spec.row_splits_dtype)
        rank = spec.ragged_rank + axes
        return RaggedTensorSpec(change(spec.shape), spec.dtype, rank, spec.row_splits_dtype)
    if isinstance(spec, (TensorSpec, SparseTensorSpec)):
        return type(spec)(change(spec.shape), spec.dtype)
    if isinstance(spec, DatasetSpec):
        return DatasetSpec(spec.element_spec, change(spec._dataset_shape))
    if isinstance(spec, NoneTensorSpec):
        return spec
    raise TypeError(f"A value of the type {spec} cannot be batched or split.")


def batched(specs: Any, size: int | None) -> Any:
    """The spec of a batch of such elements."""
    return nest.map_structure(lambda s: _reshaped(s, tf.TensorShape([size]).concatenate, 1), specs)


def _without_first(shape: tf.TensorShape) -> tf.TensorShape:
    if shape.rank == 0:
        raise ValueError("A scalar cannot be split into elements. Each component needs an axis.")
    return shape[1:]


def unbatched(specs: Any) -> Any:
    """The spec of the slices of such elements."""
    return nest.map_structure(lambda spec: _reshaped(spec, _without_first, -1), specs)


def covering(specs: Sequence[Any], what: str) -> Any:
    """The narrowest spec that covers them all. Raises TypeError if there is none."""

    def common(first: Any, *others: Any) -> Any:
        if (found := first.most_specific_common_supertype(others)) is None:
            raise TypeError
        return found

    try:
        return nest.map_structure(common, *map(_unnamed, specs))
    except (TypeError, ValueError):
        distinct = " and ".join(dict.fromkeys(map(repr, specs)))
        raise TypeError(
            f"{what} must have one structure and dtypes, but have {distinct:.600}."
        ) from None


def _unnamed(specs: Any) -> Any:
    return nest.map_structure(
        lambda s: TensorSpec(s.shape, s.dtype) if isinstance(s, TensorSpec) else s, specs
    )


def known(value: Any) -> Any:
    """An argument's value, if that is known before any graph runs, and otherwise None."""
    found = tf.get_static_value(value)
    return None if found is None else np.asarray(found).tolist()
