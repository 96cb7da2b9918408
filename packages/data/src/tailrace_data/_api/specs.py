"""The types of datasets, iterators and optionals, each of which is one tensor to a function."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import tailrace_data
from tailrace_formats import dtypes
from tailrace_tensors import Tensor, TensorShape, TensorSpec, TypeSpec, nest


class _HolderSpec(TypeSpec):
    """The type of something that holds or gives elements."""

    _class_name = ""

    def __init__(self, element_spec: Any) -> None:
        self._element_spec = element_spec

    @property
    def element_spec(self) -> Any:
        """The type of each element."""
        return self._element_spec

    @property
    def value_type(self) -> Any:
        """The class of the values that this describes."""
        return getattr(tailrace_data, self._class_name)

    @staticmethod
    def from_value(value: Any) -> Any:
        """The spec of a value."""
        return value._type_spec

    def _serialize(self) -> tuple[Any, ...]:
        return (self._element_spec,)

    @property
    def _component_specs(self) -> Sequence[TensorSpec]:
        return [TensorSpec([], dtypes.variant)]

    def _to_components(self, value: Any) -> Sequence[Any]:
        if not isinstance(value, self.value_type):
            raise TypeError(f"expected a {self._class_name}, but got {type(value).__name__}")
        return [value._tensor]

    def _from_components(self, components: Sequence[Tensor]) -> Any:
        return self.value_type._around(components[0], self)

    def _pairs(self, other: Any) -> list[tuple[Any, Any]] | None:
        """The parts of both specs side by side, or None if they differ in form."""
        if type(other) is not type(self):
            return None
        try:
            nest.assert_same_structure(self._serialize(), other._serialize())
        except (TypeError, ValueError):
            return None
        return list(zip(nest.flatten(self._serialize()), nest.flatten(other._serialize())))

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether one value could be of both types."""
        pairs = self._pairs(getattr(spec_or_value, "_type_spec", spec_or_value))
        return pairs is not None and all(a.is_compatible_with(b) for a, b in pairs)

    def most_specific_common_supertype(self, others: Sequence[Any]) -> Self | None:
        """The narrowest type that covers this one and the others, or None if there is none."""
        if any(self._pairs(other) is None for other in others):
            return None
        groups = zip(*(nest.flatten(spec._serialize()) for spec in (self, *others)))
        parts = [first.most_specific_common_supertype(rest) for first, *rest in groups]
        if any(part is None for part in parts):
            return None
        return self._deserialize(nest.pack_sequence_as(self._serialize(), parts))

    def __hash__(self) -> int:
        return hash((type(self), *nest.flatten(self._serialize())))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._serialize()))})"


class DatasetSpec(_HolderSpec):
    """The type of a `Dataset`, or with `dataset_shape`, of a batch of them."""

    _class_name = "Dataset"

    def __init__(self, element_spec: Any, dataset_shape: Any = ()) -> None:
        super().__init__(element_spec)
        self._dataset_shape = TensorShape(dataset_shape)

    def _serialize(self) -> tuple[Any, ...]:
        return self._element_spec, self._dataset_shape

    @property
    def _component_specs(self) -> Sequence[TensorSpec]:
        return [TensorSpec(self._dataset_shape, dtypes.variant)]


class IteratorSpec(_HolderSpec):
    """The type of an `Iterator`."""

    _class_name = "Iterator"

    @property
    def _component_specs(self) -> Sequence[TensorSpec]:
        return [TensorSpec([], dtypes.resource)]


class OptionalSpec(_HolderSpec):
    """The type of an `Optional`."""

    _class_name = "Optional"


SPECS = {
    "DATA_DATASET_SPEC": DatasetSpec,
    "DATA_ITERATOR_SPEC": IteratorSpec,
    "OPTIONAL_SPEC": OptionalSpec,
}
