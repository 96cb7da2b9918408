"""Sizes, shapes and tensors that are only partly known.

Outside this package an unknown size or rank is None. Inside, they are `UNKNOWN` and `ANY`, which
arithmetic, indexing and unpacking pass on, so that a rule is written as if it knew everything.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from tailrace_formats import DType, Shape

MAX_VALUES = 1024  # The contents of a larger tensor are not followed.
MAX_RANK = 254  # TensorFlow's limit.

Size = Any  # An int, or UNKNOWN.


class Unknowable(Exception):
    """A rule needs what is not known, so nothing is known of its outputs."""


class _Unknown:
    """A size that stays unknown through arithmetic, and is neither less nor more than another."""

    def _absorb(self, other: object = None) -> _Unknown:
        return self

    __add__ = __radd__ = __sub__ = __rsub__ = __neg__ = _absorb
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _absorb

    def __mul__(self, other: object) -> Size:
        return 0 if other == 0 else self

    __rmul__ = __mul__

    def __lt__(self, other: object) -> bool:
        return False

    __le__ = __gt__ = __ge__ = __lt__

    def __index__(self) -> int:
        raise Unknowable

    def __repr__(self) -> str:
        return "?"


UNKNOWN: Size = _Unknown()


def need(condition: object, problem: str) -> None:
    """Raise ValueError unless the condition holds."""
    if not condition:
        raise ValueError(problem)


def same(*sizes: Size) -> Size:
    """The one size that all of these are."""
    known = [size for size in dict.fromkeys(sizes) if size is not UNKNOWN]
    need(len(known) < 2, f"the sizes {' and '.join(map(str, known))} must be equal")
    return known[0] if known else UNKNOWN


def divide(size: Size, parts: Size) -> Size:
    """A quotient that must be whole."""
    need(not parts <= 0 and not size % parts > 0, f"{size} must divide evenly by {parts}")
    return size // parts


def least(*sizes: Size) -> Size:
    """The smallest of some sizes."""
    return 0 if 0 in sizes else UNKNOWN if UNKNOWN in sizes else min(sizes)


class Dims(tuple[Size, ...]):
    """A shape. `a & b` merges what two know of one tensor, and `a | b` broadcasts.

    An unknown rank is the single item `...`, which makes any shape built from it unknown too.
    """

    def __new__(cls, sizes: Iterable[Size] | None) -> Dims:
        items = [...] if sizes is None else [UNKNOWN if size is None else size for size in sizes]
        return super().__new__(cls, [...] if ... in items else items)

    @property
    def ranked(self) -> bool:
        return ... not in self

    @property
    def complete(self) -> bool:
        return self.ranked and UNKNOWN not in self

    @property
    def rank(self) -> int:
        """The number of dimensions. A rule that asks in vain gives up."""
        if not self.ranked:
            raise Unknowable
        return len(self)

    @property
    def size(self) -> Size:
        return math.prod(self) if self.ranked else UNKNOWN

    @property
    def shape(self) -> Shape:
        """This shape as the other packages write it."""
        return tuple(None if n is UNKNOWN else n for n in self) if self.ranked else None

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return Dims(super().__getitem__(key)) if self.ranked else self
        return super().__getitem__(self.axis(key)) if self.ranked else UNKNOWN

    def axis(self, axis: Size, extra: int = 0) -> int:
        """An axis counted from the front, in this shape or in one with `extra` more dimensions."""
        rank = self.rank + extra
        need(-rank <= int(axis) < rank, f"there is no axis {axis} in rank {rank}")
        return axis % rank

    def splice(self, axis: Size, *sizes: Size) -> Dims:
        """This shape with other sizes, or none, in place of one."""
        if not self.ranked:
            return self
        axis = self.axis(axis)
        return Dims([*self[:axis], *sizes, *self[axis + 1 :]])

    def of_rank(self, rank: Size) -> Dims:
        """This shape, which must have that rank."""
        return self & blank(rank)

    def at_least(self, rank: int) -> Dims:
        """This shape, which must have that rank or more."""
        need(not self.ranked or len(self) >= rank, f"{self} must have at least rank {rank}")
        return self

    def check(self, sizes: Iterable[Size]) -> None:
        """Raise ValueError unless one tensor could have both shapes."""
        self.__and__(sizes)

    def after(self, prefix: Dims) -> Dims:
        """The rest of this shape, which must begin with the prefix."""
        if not prefix.ranked:
            return ANY
        self[: len(prefix)].check(prefix)
        return self[len(prefix) :]

    def __and__(self, sizes: Iterable[Size]) -> Dims:
        other = Dims(sizes)
        if not (self.ranked and other.ranked):
            return self if self.ranked else other
        need(len(self) == len(other), f"{self} must have rank {len(other)}")
        return Dims(map(same, self, other))

    def __or__(self, sizes: Iterable[Size]) -> Dims:
        other = Dims(sizes)
        if not (self.ranked and other.ranked):
            return ANY
        pairs = list(itertools.zip_longest(reversed(self), reversed(other), fillvalue=1))
        return Dims(b if a == 1 else a if b == 1 else same(a, b) for a, b in reversed(pairs))

    def __repr__(self) -> str:
        return str(list(self)) if self.ranked else "<unknown>"


ANY = Dims(None)


def blank(rank: Size) -> Dims:
    """A shape of which only the rank is known, if that."""
    need(not rank > MAX_RANK, f"rank {rank} is past the limit of {MAX_RANK}")
    return ANY if rank is UNKNOWN else Dims([UNKNOWN] * rank)


def rank(dims: Dims) -> Size:
    """The rank of a shape as a size, which may be unknown."""
    return len(dims) if dims.ranked else UNKNOWN


class Partial(NamedTuple):
    """What is known of a tensor before it is computed.

    Attributes:
        shape: a tuple with None for each unknown size, or None if even the rank is unknown.
        value: the elements of a small tensor in row-major order, with None for each unknown one.
        held: for a handle, the shape and dtype of what it holds: a variable's value, a list's
            element, a table's key and value, or each component of an optional or a queue.
    """

    shape: Shape = None
    value: tuple[Any, ...] | None = None
    held: tuple[tuple[Shape, DType], ...] = ()

    @classmethod
    def of(cls, array: Any) -> Partial:
        """What is known of a constant."""
        array = np.asarray(array)
        is_small = array.size <= MAX_VALUES
        return cls(array.shape, tuple(array.ravel().tolist()) if is_small else None)

    @property
    def dims(self) -> Dims:
        return Dims(self.shape)

    @property
    def inner(self) -> Dims:
        """The shape of what this handle holds."""
        return Dims(self.held[0][0]) if self.held else ANY

    @property
    def constant(self) -> tuple[Any, ...] | None:
        """The elements, if every one is known."""
        return None if self.value is None or None in self.value else self.value

    @property
    def elements(self) -> tuple[Any, ...]:
        """The elements. A rule that asks in vain gives up."""
        if self.constant is None:
            raise Unknowable
        return self.constant

    @property
    def scalar(self) -> Size:
        """The only element."""
        if self.value is None:
            return UNKNOWN
        need(len(self.value) == 1, f"one number is needed, not {len(self.value)}")
        return UNKNOWN if self.value[0] is None else self.value[0]

    @property
    def as_dims(self) -> Dims:
        """The shape that this vector spells out, in which -1 stands for an unknown size."""
        length = self.dims.of_rank(1)[0]
        if self.value is None:
            return blank(length)
        sizes = Dims(None if size == -1 else size for size in self.value)
        need(not any(size < 0 for size in sizes), f"the sizes {sizes} must not be negative")
        return sizes


def handle(dims: Dims, dtype: DType) -> Partial:
    """A scalar handle of something with this shape and dtype."""
    return Partial((), None, ((dims.shape, dtype),))
