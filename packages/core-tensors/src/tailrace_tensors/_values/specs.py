"""Type specs: what a function's argument must look like, and how it comes apart into tensors."""

from __future__ import annotations

import abc
from collections.abc import Sequence
from typing import Any

from tailrace_formats import DType, dtypes
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.tensors import Tensor, TensorLike, convert_to_tensor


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

    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        super().__init__(shape, dtype)
        self._name = name

    @classmethod
    def from_tensor(cls, tensor: Any, name: str | None = None) -> TensorSpec:
        """The spec of a tensor."""
        return cls(tensor.shape, tensor.dtype, name)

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


class CompositeTensor(abc.ABC):
    """A value that is made of several tensors."""

    @property
    @abc.abstractmethod
    def _type_spec(self) -> TypeSpec:
        """Its type."""


def type_spec_from_value(value: Any) -> TypeSpec:
    """The type of a tensor, of a composite tensor, or of what converts to a tensor."""
    if isinstance(value, CompositeTensor):
        return value._type_spec
    return TensorSpec.from_tensor(
        value
        if isinstance(value, TensorLike) and hasattr(value, "shape")
        else convert_to_tensor(value)
    )
