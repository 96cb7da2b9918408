"""Type specs: what a function's argument must look like, and how it comes apart into tensors."""

from __future__ import annotations

import abc
from collections.abc import Sequence
from typing import Any, Self

from tailrace_formats import DType, dtypes
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.tensors import Operand, Tensor, convert_to_tensor


class TypeSpec(abc.ABC):
    """The type of a value that is made of tensors."""

    @abc.abstractmethod
    def _serialize(self) -> tuple[Any, ...]:
        """The constructor's arguments, in the order in which SavedModels keep them."""

    @property
    @abc.abstractmethod
    def _component_specs(self) -> Sequence[TensorSpec]:
        """The tensors that a value comes apart into."""

    @abc.abstractmethod
    def _to_components(self, value: Any) -> Sequence[Any]:
        """A value's tensors. Raises TypeError for a value of another kind."""

    @abc.abstractmethod
    def _from_components(self, components: Sequence[Tensor]) -> Any:
        """The inverse of `_to_components`."""

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether one value could be of both types."""
        other = (
            spec_or_value
            if isinstance(spec_or_value, TypeSpec)
            else type_spec_from_value(spec_or_value)
        )
        return type(self) is type(other) and all(
            ours.is_compatible_with(theirs) if isinstance(ours, TensorShape) else ours == theirs
            for ours, theirs in zip(self._serialize(), other._serialize())
        )

    @classmethod
    def _deserialize(cls, serialization: Sequence[Any]) -> Self:
        return cls(*serialization)

    def most_specific_common_supertype(self, others: Sequence[Any]) -> Self | None:
        """The narrowest type that covers this one and the others, or None if there is none."""
        if any(type(other) is not type(self) for other in others):
            return None
        merged = []
        for ours, *theirs in zip(self._serialize(), *(other._serialize() for other in others)):
            if isinstance(ours, (TensorShape, TypeSpec)):
                if (ours := ours.most_specific_common_supertype(theirs)) is None:
                    return None
            elif any(item != ours for item in theirs):
                return None
            merged.append(ours)
        return self._deserialize(merged)

    def most_specific_compatible_type(self, other: Any) -> Self:
        """The narrowest type that covers both. Raises ValueError if there is none."""
        if (common := self.most_specific_common_supertype([other])) is None:
            raise ValueError(f"No type covers both {self} and {other}.")
        return common

    def is_subtype_of(self, other: Any) -> bool:
        """Whether every value of this type is of the other type too."""
        return isinstance(other, TypeSpec) and other == self.most_specific_common_supertype([other])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._serialize() == other._serialize()

    def __hash__(self) -> int:
        return hash(self._serialize())

    def __repr__(self) -> str:
        return f"{type(self).__name__}{self._serialize()!r}"


class ShapedSpec(TypeSpec):
    """A type spec with a shape and a dtype."""

    def __init__(self, shape: Any = None, dtype: Any = dtypes.float32) -> None:
        self._shape, self._dtype = TensorShape(shape), dtypes.as_dtype(dtype)

    @property
    def shape(self) -> TensorShape:
        """The shape, which may be partly known."""
        return self._shape

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._dtype

    def _serialize(self) -> tuple[Any, ...]:
        return self._shape, self._dtype


class TensorSpec(ShapedSpec):
    """The type of a dense tensor. Its name plays no part in compatibility."""

    value_type = Tensor

    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        super().__init__(shape, dtype)
        self._name = name

    @classmethod
    def from_tensor(cls, tensor: Any, name: str | None = None) -> TensorSpec:
        """The spec of a tensor."""
        return cls(tensor.shape, tensor.dtype, name)

    @classmethod
    def from_spec(cls, spec: Any, name: str | None = None) -> TensorSpec:
        """A spec with another's shape and dtype, and by default its name."""
        return cls(spec.shape, spec.dtype, name or spec.name)

    def is_compatible_with(self, spec_or_tensor: Any) -> bool:
        """Whether one tensor could have both dtypes and shapes."""
        return super().is_compatible_with(spec_or_tensor)

    def most_specific_common_supertype(self, others: Sequence[Any]) -> Self | None:
        """The narrowest spec that covers this one and the others, which must have its name."""
        common = super().most_specific_common_supertype(others)
        if common is None or any(other.name != self._name for other in others):
            return None
        common._name = self._name
        return common

    @property
    def name(self) -> str | None:
        """The name of the argument that this describes."""
        return self._name

    @property
    def _component_specs(self) -> Sequence[TensorSpec]:
        return [self]

    def _to_components(self, value: Any) -> Sequence[Any]:
        return [value]

    def _from_components(self, components: Sequence[Tensor]) -> Tensor:
        return components[0]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorSpec) and super().__eq__(other) and self._name == other._name

    __hash__ = TypeSpec.__hash__

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self._shape}, dtype={self._dtype!r}, name={self._name!r})"


class NoneTensorSpec(TypeSpec):
    """The type of None, which is made of no tensors."""

    value_type = type(None)

    def _serialize(self) -> tuple[Any, ...]:
        return ()

    @property
    def _component_specs(self) -> Sequence[TensorSpec]:
        return []

    def _to_components(self, value: Any) -> Sequence[Any]:
        return []

    def _from_components(self, components: Sequence[Tensor]) -> None:
        return None


class CompositeTensor(abc.ABC):
    """A value that is made of several tensors."""

    @property
    @abc.abstractmethod
    def _type_spec(self) -> TypeSpec:
        """Its type."""


def type_spec_from_value(value: Any) -> TypeSpec:
    """The type of a tensor, of a composite tensor, or of what converts to a tensor."""
    if hasattr(value, "_type_spec"):
        return value._type_spec
    if value is None:
        return NoneTensorSpec()
    try:
        return TensorSpec.from_tensor(
            value if isinstance(value, Operand) else convert_to_tensor(value)
        )
    except ValueError as error:
        raise TypeError(f"{value!r:.60} has no type spec. {error}") from None
