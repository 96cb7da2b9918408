"""`tf.TensorShape`: a shape in which any size, or the rank itself, may be unknown."""

from __future__ import annotations

import dataclasses
import functools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any

from tailrace_formats import Shape, shape_from_proto, shape_to_proto


@dataclasses.dataclass(frozen=True, eq=False)
class Dimension:
    """One size of a shape, which may be unknown."""

    value: int | None

    def __index__(self) -> int:
        return operator.index(self.value)  # type: ignore[arg-type]

    def __eq__(self, other: Any) -> bool:
        return self.value is not None and self.value == getattr(other, "value", other)


def _size(value: Any) -> int | None:
    value = value.value if type(value) is Dimension else value
    size = None if value is None else operator.index(value)
    if size is not None and size < 0:
        raise ValueError(f"A dimension must be None or at least 0, but is {size}.")
    return size


class TensorShape:
    """A partly known shape. `TensorShape(None)` has an unknown rank."""

    __slots__ = ("_dims",)
    _dims: Shape

    def __init__(self, dims: Any) -> None:
        if dims is None or isinstance(dims, TensorShape):
            self._dims = None if dims is None else dims._dims
        elif hasattr(dims, "unknown_rank"):
            self._dims = shape_from_proto(dims)
        else:
            is_scalar = not hasattr(dims, "__iter__") or getattr(dims, "ndim", 1) == 0
            self._dims = tuple(map(_size, [dims] if is_scalar else dims))

    @property
    def rank(self) -> int | None:
        """The number of dimensions, if it is known."""
        return None if self._dims is None else len(self._dims)

    ndims = rank

    @property
    def dims(self) -> list[Dimension] | None:
        """The sizes as TF1 gave them, each in the `value` of an object."""
        return None if self._dims is None else [Dimension(size) for size in self._dims]

    def _known(self) -> tuple[int | None, ...]:
        if self._dims is None:
            raise ValueError("This shape's rank is unknown, so it has no dimensions to list.")
        return self._dims

    def as_list(self) -> list[int | None]:
        """The sizes, with None for each that is unknown."""
        return list(self._known())

    def as_proto(self) -> Any:
        """This shape as a `TensorShapeProto`."""
        return shape_to_proto(self._dims)

    def is_fully_defined(self) -> bool:
        """Whether the rank and every size are known."""
        return self._dims is not None and None not in self._dims

    def num_elements(self) -> int | None:
        """The product of the sizes, if they are all known."""
        return math.prod(self) if self.is_fully_defined() else None

    def is_compatible_with(self, other: Any) -> bool:
        """Whether one tensor could have both shapes."""
        ours, theirs = self._dims, TensorShape(other)._dims
        if ours is None or theirs is None:
            return True
        return len(ours) == len(theirs) and all(
            a is None or b is None or a == b for a, b in zip(ours, theirs)
        )

    def assert_is_compatible_with(self, other: Any) -> None:
        """Raise ValueError unless one tensor could have both shapes."""
        if not self.is_compatible_with(other):
            raise ValueError(f"Shapes {self} and {TensorShape(other)} are incompatible.")

    def merge_with(self, other: Any) -> TensorShape:
        """The shape that holds what either of two compatible shapes knows."""
        other = TensorShape(other)
        self.assert_is_compatible_with(other)
        if not (self and other):
            return self or other
        return TensorShape([b if a is None else a for a, b in zip(self, other)])

    def assert_is_fully_defined(self) -> None:
        """Raise ValueError unless the rank and every size are known."""
        if not self.is_fully_defined():
            raise ValueError(f"The shape {self} is not fully defined.")

    def assert_has_rank(self, rank: int | None) -> None:
        """Raise ValueError if the rank is known to be another."""
        if self.rank not in (None, rank):
            raise ValueError(f"The shape {self} must have rank {rank}.")

    def assert_same_rank(self, other: Any) -> None:
        """Raise ValueError if both ranks are known and differ."""
        self.with_rank(TensorShape(other).rank)

    def with_rank(self, rank: int | None) -> TensorShape:
        """This shape, known to have that rank."""
        if rank is None:
            return self
        self.assert_has_rank(rank)
        return self or TensorShape([None] * rank)

    def with_rank_at_least(self, rank: int) -> TensorShape:
        """This shape, unless its rank is known to be lower."""
        if self and len(self) < rank:
            raise ValueError(f"The shape {self} must have rank at least {rank}.")
        return self

    def with_rank_at_most(self, rank: int) -> TensorShape:
        """This shape, unless its rank is known to be higher."""
        if self and len(self) > rank:
            raise ValueError(f"The shape {self} must have rank at most {rank}.")
        return self

    def most_specific_compatible_shape(self, other: Any) -> TensorShape:
        """The shape that knows only what two shapes agree on."""
        other = TensorShape(other)
        if not self or self.rank != other.rank:
            return TensorShape(None)
        return TensorShape([a if a == b else None for a, b in zip(self, other)])

    def most_specific_common_supertype(self, others: Sequence[Any]) -> TensorShape | None:
        """The shape that knows only what all agree on, or None if one is not a shape."""
        if not all(isinstance(other, TensorShape) for other in others):
            return None
        return functools.reduce(TensorShape.most_specific_compatible_shape, others, self)

    def is_subtype_of(self, other: Any) -> bool:
        """Whether every tensor of this shape has the other shape too."""
        return isinstance(other, TensorShape) and other == self.most_specific_compatible_shape(
            other
        )

    def concatenate(self, other: Any) -> TensorShape:
        """This shape's dimensions followed by the other's."""
        other = TensorShape(other)
        return TensorShape([*self, *other] if self and other else None)

    __add__ = concatenate

    def __radd__(self, other: Any) -> TensorShape:
        return TensorShape(other) + self

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return TensorShape(None if self._dims is None else self._dims[key])
        return None if self._dims is None else self._dims[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._known())

    def __len__(self) -> int:
        return len(self._known())

    def __bool__(self) -> bool:
        return self._dims is not None

    def __eq__(self, other: object) -> bool:
        try:
            return self._dims == TensorShape(other)._dims
        except (TypeError, ValueError):
            return NotImplemented

    def __hash__(self) -> int:
        return hash(self._dims)

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorShape, (self._dims,)

    def __repr__(self) -> str:
        return f"TensorShape({None if self._dims is None else list(self._dims)})"

    def __str__(self) -> str:
        return "<unknown>" if self._dims is None else str(self._dims)
