"""The leaves of what branches give and loops carry: tensors, composites, TensorArrays and None."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from tailrace_tensors import Tensor, TensorArray, TypeSpec, convert_to_tensor, type_spec_from_value
from tailrace_tensors.extend import CompositeTensor


def as_leaf(value: Any, dtype_hint: Any = None) -> Any:
    """A value that has a type spec. A variable is read."""
    if value is None or isinstance(value, (CompositeTensor, TensorArray)):
        return value
    return convert_to_tensor(value, dtype_hint=dtype_hint)


def tensors_of(leaves: Iterable[Any]) -> list[Tensor]:
    """All the tensors that these are made of."""
    parts = (part for x in leaves for part in type_spec_from_value(x)._to_components(x))
    return list(map(convert_to_tensor, parts))


def rebuilt(like: Sequence[Any], specs: Sequence[TypeSpec], tensors: Iterable[Tensor]) -> list[Any]:
    """Leaves of these types. A TensorArray goes on sharing what is known with the one in `like`."""
    items, leaves = iter(tensors), []
    for example, spec in zip(like, specs, strict=True):
        parts = list(itertools.islice(items, len(spec._component_specs)))
        is_array = isinstance(example, TensorArray)
        leaves.append(example._with_flow(*parts) if is_array else spec._from_components(parts))
    return leaves
