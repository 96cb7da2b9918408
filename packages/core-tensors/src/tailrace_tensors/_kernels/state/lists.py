"""Tensor lists, which are how TF2 loops gather and hand out their items, and optionals.

A list is immutable, and has one of two forms. Compiled code keeps it as one buffer with the items
along the first axis. The host keeps separate items, which may differ in shape or be unset, in
chunks, so that setting one does not copy them all.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np

from tailrace_base.errors import ResourceExhaustedError
from tailrace_formats import DType, Shape, dtypes
from tailrace_tensors._runtime import (
    Array,
    Composite,
    Namespace,
    NotCompilable,
    check,
    host_kernel,
    is_traced,
    jnp,
    kernel,
    lax,
    require,
)
from tailrace_tensors._runtime.staging import flatten, unflatten
from tailrace_tensors._values.shapes import TensorShape

MAX_LIST_ITEMS = 2**28
_CHUNK = 256


@dataclasses.dataclass(frozen=True, slots=True)
class _Stack(Composite):
    """The buffer of a list of lists: the arrays of `length` composites of one form, stacked."""

    form: Hashable
    length: int
    arrays: Sequence[Array]
    shape = None

    def parts(self) -> tuple[Hashable, Sequence[Any]]:
        return (self.form, self.length), self.arrays

    @classmethod
    def from_parts(cls, fixed: Any, values: Sequence[Any]) -> Self:
        return cls(*fixed, values)  # type: ignore[call-arg]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> Any:
        return unflatten(self.form, (array[index, ...] for array in self.arrays), ())

    def __add__(self, other: _Stack) -> _Stack:
        if other.form != self.form:
            raise NotImplementedError("the lists within two lists differ in form")
        return _Stack(self.form, self.length, [a + b for a, b in zip(self.arrays, other.arrays)])


def _arrays_of(item: Any) -> tuple[Hashable, list[Array]]:
    arrays: list[Array] = []
    return flatten(item, arrays, []), arrays


def _joined(items: Sequence[Any]) -> Array:
    """The host's items as a buffer, or None unless all are set, numeric and alike."""
    forms, rows = zip(*map(_arrays_of, items))
    if len(set(forms)) > 1 or not rows[0] or type(rows[0][0]) is not np.ndarray:
        return None
    arrays = list(map(np.stack, zip(*rows)))
    return _Stack(forms[0], len(items), arrays) if isinstance(items[0], Composite) else arrays[0]


def _zeros_for(item: Any, length: int) -> Array:
    """A buffer for items like this one."""
    form, arrays = _arrays_of(item)
    zeros = [jnp.zeros((length, *array.shape), array.dtype) for array in arrays]
    return _Stack(form, length, zeros) if isinstance(item, Composite) else zeros[0]


def _blank(buffer: Array) -> Any:
    """Zeros like an item of this buffer, of which only the shape is looked at."""
    if type(buffer) is _Stack:
        return unflatten(buffer.form, map(_blank, buffer.arrays), ())
    return jnp.zeros(buffer.shape[1:], buffer.dtype)


def _taken(buffer: Array, index: Array) -> Any:
    if not len(buffer):  # A check has failed if this is ever reached.
        return _blank(buffer)
    if type(buffer) is _Stack:
        return unflatten(buffer.form, (_taken(array, index) for array in buffer.arrays), ())
    return lax.dynamic_index_in_dim(buffer, index.reshape(()), keepdims=False)


def _put(buffer: Array, index: Array, item: Any) -> Array:
    if type(buffer) is _Stack:
        form, arrays = _arrays_of(item.laid_out_like(_blank(buffer)))
        if form == buffer.form:
            stacked = [_put(whole, index, part) for whole, part in zip(buffer.arrays, arrays)]
            return _Stack(form, buffer.length, stacked)
    elif buffer.shape[1:] == item.shape:
        at = index.reshape(())
        return lax.dynamic_update_index_in_dim(buffer, item, at, 0) if len(buffer) else buffer
    raise NotCompilable("the list's items differ in shape")


@dataclasses.dataclass(frozen=True, slots=True)
class TensorList(Composite):
    """`length` items that fit `element_shape`, in `buffer` or else in `chunks`.

    While it is traced, `only` has the index and the value of an item if no other is set.
    """

    dtype: DType
    element_shape: Shape
    length: int
    limit: int = -1
    buffer: Array = None
    chunks: dict[int, dict[int, Array]] = dataclasses.field(default_factory=dict)
    only: tuple[Array, Array] | None = None

    def parts(self) -> tuple[Hashable, Sequence[Any]]:
        fixed = self.dtype, self.element_shape, self.length, self.limit
        items = self.items() if self.chunks else []
        if items and (buffer := _joined(items)) is not None:
            return fixed, [buffer]
        return fixed, [self.buffer, *items]

    @classmethod
    def from_parts(cls, fixed: Any, values: Sequence[Any]) -> Self:
        empty = cls(*fixed, buffer=values[0])  # type: ignore[misc]
        return empty.with_items(values[1:]) if values[1:] else empty

    def laid_out_like(self, other: Any) -> Self:
        if type(other) is not TensorList or other.buffer is None:
            return self
        like = dataclasses.replace(self, element_shape=other.element_shape)
        if self.buffer is not None:
            return like
        if self.chunks:
            return like.with_buffer(self.stacked(jnp, other.buffer.shape[1:]))
        return like.with_buffer(_zeros_for(_blank(other.buffer), self.length))

    def __add__(self, other: Any) -> TensorList:
        """The sum, item by item, as gradients need it. An unset item counts as zeros."""
        length = _list(other, self.dtype).length
        require(length == self.length, f"cannot add lists of {self.length} and {length} items.")
        if other.buffer is None:
            if self.buffer is None and self._changes() < other._changes():
                return other + self  # So that a loop which adds one item a step stays linear.
            given = (pair for chunk in other.chunks.values() for pair in chunk.items())
            sums = {index: _sum(self.get(index), item) for index, item in given if item is not None}
            return self.updated(sums, length) if sums else self
        if self.buffer is None:
            return other + self
        for whole, one in ((self, other), (other, self)):
            if one.only:  # A loop that adds one item a step need not touch the rest.
                index, item = one.only
                total = _sum(_taken(whole.buffer, index), item)
                return whole.with_buffer(_put(whole.buffer, index, total))
        return self.with_buffer(_sum(self.buffer, other.buffer))

    def _changes(self) -> int:
        return sum(map(len, self.chunks.values()))

    def get(self, index: int) -> Array:
        """An item, or None if it is unset."""
        if self.buffer is not None:
            return self.buffer[index if self.dtype is dtypes.variant else (index, ...)]
        return self.chunks.get(index // _CHUNK, {}).get(index)

    def items(self) -> list[Array]:
        """Every item, with None for those that are unset."""
        return [self.get(index) for index in range(self.length)]

    def is_uniform(self) -> bool:
        """Whether all the separate items are arrays of one shape."""
        items = (x for chunk in self.chunks.values() for x in chunk.values() if x is not None)
        shapes = {getattr(item, "shape", None) for item in items}
        return len(shapes) < 2 and None not in shapes

    def with_buffer(self, buffer: Array) -> Self:
        """This list with other contents, as one array."""
        return dataclasses.replace(self, length=len(buffer), buffer=buffer, chunks={}, only=None)

    def with_items(self, items: Sequence[Array]) -> Self:
        """This list with other contents, one by one."""
        empty = dataclasses.replace(self, buffer=None, chunks={})
        return empty.updated(dict(enumerate(items)), len(items))

    def updated(self, changes: dict[int, Array], length: int) -> Self:
        """This list with some items replaced, and this length."""
        if length > MAX_LIST_ITEMS:
            raise ResourceExhaustedError(
                f"a list may have {MAX_LIST_ITEMS:,} items, not {length:,}."
            )
        old = self.chunks if self.buffer is None else self.with_items(self.items()).chunks
        chunks = old | {key: dict(old.get(key, {})) for key in {i // _CHUNK for i in changes}}
        for index, item in changes.items():
            chunks[index // _CHUNK][index] = item
        return type(self)(self.dtype, self.element_shape, length, self.limit, None, chunks)

    def filler(self, xp: Namespace, shape: Shape) -> Array:
        """What an unset item reads as: zeros, of a shape that anything at hand may settle."""
        shape = _merged(self.element_shape, shape)
        if shape is None or None in shape:
            for chunk in self.chunks.values():
                for item in chunk.values():
                    shape = shape if item is None else _merged(shape, item.shape)
        require(
            shape is not None and None not in shape,
            f"an item is unset, and its shape {shape} is not fully known.",
        )
        return (
            np.full(shape, b"", object)
            if self.dtype is dtypes.string
            else xp.zeros(shape, self.dtype.np)
        )

    def filled(self, xp: Namespace, shape: Shape, indices: Sequence[int]) -> list[Array]:
        """The items at these positions, with zeros for those that are unset."""
        items = [self.get(index) for index in indices]
        zeros = self.filler(xp, shape) if any(item is None for item in items) else None
        return [zeros if item is None else item for item in items]

    def stacked(self, xp: Namespace, shape: Shape) -> Array:
        """The items as one array."""
        if self.buffer is not None:
            _merged(shape, self.buffer.shape and self.buffer.shape[1:])
            return self.buffer
        if not (self.chunks and self.length):
            zeros = self.filler(xp, shape)
            return xp.broadcast_to(zeros, (self.length, *zeros.shape))
        return xp.stack(self.filled(xp, shape, range(self.length)))


@dataclasses.dataclass(frozen=True, slots=True)
class Optional(Composite):
    """Some tensors, or none: what a TF2 conditional leaves for its gradient."""

    components: tuple[Array, ...] = ()

    def parts(self) -> tuple[Hashable, Sequence[Any]]:
        return None, self.components

    @classmethod
    def from_parts(cls, fixed: Any, values: Sequence[Any]) -> Self:
        return cls(tuple(values))

    def __add__(self, other: Any) -> Optional:
        pairs = zip(self.components, _components(other), strict=True)
        return Optional(tuple(_sum(*pair) for pair in pairs))


def _components(value: Any) -> tuple[Array, ...]:
    require(type(value) is Optional, "expected an optional, but got something else.")
    return value.components


def _sum(first: Any, second: Any) -> Any:
    if first is None or second is None:
        return second if first is None else first
    shapes = {getattr(item, "shape", None) for item in (first, second)}
    require(len(shapes) == 1, f"cannot add items of the shapes {shapes}.")
    total = first + second
    return np.asarray(total) if isinstance(total, np.generic) else total


def _shape(vector: Array) -> Shape:
    """A shape tensor, where -1 is an unknown size or, as a scalar, an unknown rank."""
    require(
        vector.ndim == 1 or vector.tolist() == -1,
        "an element shape must be a vector, or -1.",
    )
    return tuple([None if size < 0 else size for size in vector.tolist()]) if vector.ndim else None


@functools.lru_cache(1024)
def _merged(first: Shape, second: Shape) -> Shape:
    if first is None or second is None or first == second:
        return second if first is None else first
    require(
        TensorShape(first).is_compatible_with(second),
        f"the shape {second} does not fit the list's items, {first}.",
    )
    return tuple(TensorShape(first).merge_with(second))


def _list(value: Any, dtype: DType | None = None) -> TensorList:
    if type(value) is not TensorList or (dtype and value.dtype is not dtype):
        held = f"a list of {value.dtype.name}" if type(value) is TensorList else "something else"
        require(False, f"expected a list of {dtype.name if dtype else 'tensors'}, but got {held}.")
    return value


def _check_index(items: TensorList, index: Array) -> None:
    if type(index) is np.ndarray and not index.ndim and 0 <= index.item() < items.length:
        return
    check(
        (index >= 0) & (index < items.length),
        lambda: f"index {index} is outside a list of {items.length} items.",
    )


@kernel("TensorListReserve", static=("element_shape", "num_elements"))
def reserve(
    xp: Namespace, element_shape: Array, length: Array, *, element_dtype: DType
) -> TensorList:
    require(
        length.ndim == 0 and length >= 0,
        f"the length must be a scalar of at least 0, but is {length}.",
    )
    return TensorList(element_dtype, _shape(element_shape), 0).updated({}, int(length))


@host_kernel("EmptyTensorList")
def empty(xp: Namespace, element_shape: Array, limit: Array, *, element_dtype: DType) -> TensorList:
    return TensorList(element_dtype, _shape(element_shape), 0, int(limit))


@kernel("TensorListFromTensor", static=("element_shape",))
def from_tensor(
    xp: Namespace, tensor: Array, element_shape: Array, *, element_dtype: DType
) -> TensorList:
    require(tensor.ndim, "a scalar cannot be cut into a list.")
    _merged(shape := _shape(element_shape), tensor.shape[1:])
    return TensorList(element_dtype, shape, len(tensor), buffer=tensor)


@kernel("TensorListStack", static=("element_shape",))
def stack(
    xp: Namespace, items: Any, element_shape: Array, *, element_dtype: DType, num_elements: int
) -> Array:
    length = _list(items, element_dtype).length
    require(
        num_elements in (-1, length), f"expected {num_elements} items, but the list has {length}."
    )
    return items.stacked(xp, _shape(element_shape))


@kernel("TensorListGetItem", static=("element_shape",))
def get_item(
    xp: Namespace, items: Any, index: Array, element_shape: Array, *, element_dtype: DType
) -> Array:
    _check_index(_list(items, element_dtype), index)
    if xp is np:
        item = items.get(int(index))
        return items.filler(np, _shape(element_shape)) if item is None else item
    if items.buffer is None and (element_dtype is dtypes.variant or not items.is_uniform()):
        raise NotCompilable("the list's items differ in shape")
    return _taken(items.stacked(xp, _shape(element_shape)), index)


@kernel("TensorListSetItem", prefers_static=("index",))
def set_item(
    xp: Namespace,
    items: Any,
    index: Array,
    item: Array,
    *,
    element_dtype: DType,
    resize_if_index_out_of_bounds: bool,
) -> TensorList:
    _merged(_list(items, element_dtype).element_shape, getattr(item, "shape", None))
    if xp is not np and (
        not items.is_uniform() or (resize_if_index_out_of_bounds and is_traced(index))
    ):
        raise NotCompilable("the list grows, or its items differ in shape")
    if resize_if_index_out_of_bounds and index >= items.length:
        items = resize(xp, items, index.reshape(()) + 1)
    _check_index(items, index)
    if xp is np:
        return items.updated({int(index): item}, items.length)
    if items.buffer is not None or items.chunks:
        return items.with_buffer(_put(items.stacked(xp, None), index, item))
    first = items.with_buffer(_put(_zeros_for(item, items.length), index, item))
    return dataclasses.replace(first, only=(index, item))


@kernel("TensorListLength", shape_only=True)
def length(xp: Namespace, items: Any) -> int:
    return _list(items).length


@kernel("TensorListElementShape", shape_only=True)
def element_shape_of(xp: Namespace, items: Any) -> Any:
    shape = _list(items).element_shape
    return -1 if shape is None else [-1 if size is None else size for size in shape]


@kernel("TensorListGather", static=("element_shape",))
def gather(
    xp: Namespace, items: Any, indices: Array, element_shape: Array, *, element_dtype: DType
) -> Array:
    _check_index(_list(items, element_dtype), indices)
    if xp is np and indices.size:
        return np.stack(items.filled(np, _shape(element_shape), indices.ravel().tolist()))
    return (items if indices.size else items.with_items([])).stacked(xp, _shape(element_shape))[
        indices.ravel()
    ]


@host_kernel("TensorListPushBack")
def push_back(xp: Namespace, items: Any, item: Array, *, element_dtype: DType) -> TensorList:
    _merged(_list(items, element_dtype).element_shape, getattr(item, "shape", None))
    require(
        items.limit < 0 or items.length < items.limit, f"the list is full, at {items.limit} items."
    )
    return items.updated({items.length: item}, items.length + 1)


@host_kernel("TensorListPopBack")
def pop_back(
    xp: Namespace, items: Any, element_shape: Array, *, element_dtype: DType
) -> tuple[TensorList, Array]:
    last = _list(items, element_dtype).length - 1
    require(last >= 0, "the list is empty.")
    return items.updated({last: None}, last), items.filled(np, _shape(element_shape), [last])[0]


@kernel("TensorListResize", static=("size",))
def resize(xp: Namespace, items: Any, size: Array) -> TensorList:
    require(
        size.ndim == 0 and size >= 0, f"the size must be a scalar of at least 0, but is {size}."
    )
    if xp is not np and _list(items).buffer is not None:
        is_settled = items.only or TensorShape(items.element_shape).is_fully_defined()
        if type(kept := items.buffer) is _Stack or not (is_settled or size <= items.length):
            raise NotCompilable("the list gains items whose shape is open")
        more = _zeros_for(_blank(kept), max(int(size) - items.length, 0))
        return items.with_buffer(xp.concatenate([kept[: int(size)], more]))
    return _list(items).updated(dict.fromkeys(range(size, items.length)), int(size))


@host_kernel("TensorListScatterIntoExistingList")
def scatter_into(
    xp: Namespace, items: Any, tensor: Array, indices: Array, *, element_dtype: DType
) -> TensorList:
    require(
        indices.shape == tensor.shape[:1] and tensor.ndim,
        f"needs an index for each row of {tensor.shape}, but has {indices.shape}.",
    )
    require((indices >= 0).all(), "indices must not be negative.")
    rows = {index: tensor[row, ...] for row, index in enumerate(indices.tolist())}
    return _list(items, element_dtype).updated(rows, max(items.length, max(rows, default=-1) + 1))


@host_kernel("TensorListScatter", "TensorListScatterV2")
def scatter(
    xp: Namespace,
    tensor: Array,
    indices: Array,
    element_shape: Array,
    length: Array = -1,
    *,
    element_dtype: DType,
) -> TensorList:
    require(
        length == -1 or ((indices < length).all() and length >= 0),
        f"indices must be below the length, {length}.",
    )
    items = reserve(np, element_shape, np.maximum(length, 0), element_dtype=element_dtype)
    return scatter_into(np, items, tensor, indices, element_dtype=element_dtype)


@host_kernel("TensorListSplit")
def split(
    xp: Namespace, tensor: Array, element_shape: Array, lengths: Array, *, element_dtype: DType
) -> TensorList:
    require(tensor.ndim, "a scalar cannot be cut into a list.")
    require(
        (lengths >= 0).all() and lengths.sum() == len(tensor),
        f"the lengths {lengths} must add up to {len(tensor)}.",
    )
    pieces = np.split(tensor, lengths.cumsum())[:-1]
    return TensorList(element_dtype, _shape(element_shape), 0).with_items(pieces)


@host_kernel("TensorListConcat", "TensorListConcatV2")
def concat(
    xp: Namespace,
    items: Any,
    shape_tensor: Array = None,
    leading: Array = (),
    *,
    element_dtype: DType,
    element_shape: Shape = None,
) -> tuple[Array, list[int]]:
    pieces = _list(items, element_dtype).items()
    shapes = [items.element_shape, element_shape if shape_tensor is None else _shape(shape_tensor)]
    shapes += [piece.shape for piece in pieces if piece is not None]
    require(() not in shapes, "scalars cannot be concatenated.")
    rest: Shape = None
    for shape in shapes:
        rest = _merged(rest, shape and shape[1:])
    require(rest is not None, "the items' shape is not known.")
    declared = next((shape[0] for shape in shapes[:2] if shape and shape[0] is not None), None)
    seen = {len(piece) for piece in pieces if piece is not None}
    blank = TensorList(element_dtype, None, 0)

    def zeros(index: int) -> Array:
        rows = [declared] if declared is not None else list(leading[index : index + 1]) or seen
        return blank.filler(np, (int(*rows) if len(rows) == 1 else None, *(rest or ())))

    pieces = [zeros(index) if piece is None else piece for index, piece in enumerate(pieces)]
    lengths = list(map(len, pieces))
    return np.concatenate(pieces or [blank.filler(np, (0, *(rest or ())))]), lengths


@host_kernel("TensorListConcatLists")
def concat_lists(xp: Namespace, first: Any, second: Any, *, element_dtype: DType) -> TensorList:
    return _list(first, element_dtype).with_items(
        first.items() + _list(second, element_dtype).items()
    )


@host_kernel("OptionalNone", "OptionalFromValue")
def optional(xp: Namespace, components: Sequence[Array] = ()) -> Optional:
    return Optional(tuple(components))


@host_kernel("OptionalHasValue")
def has_value(xp: Namespace, value: Any) -> bool:
    return bool(_components(value))


@host_kernel("OptionalGetValue")
def get_value(xp: Namespace, value: Any, *, output_types: tuple[DType, ...]) -> tuple[Array, ...]:
    components = _components(value)
    require(
        len(components) == len(output_types),
        f"expected {len(output_types)} values, but the optional has {len(components)}.",
    )
    for component, dtype in zip(components, output_types):
        if dtype.is_numpy_compatible and getattr(component, "dtype", None) != dtype.np:
            require(False, f"the optional holds another type where {dtype.name} is expected.")
    return components


@kernel("FakeParam")
def fake_param(xp: Namespace, *, dtype: DType, shape: Shape) -> Array:
    """What one side of a conditional gives for a value that only the other side has."""
    if not dtype.is_numpy_compatible:
        return Optional()
    return xp.zeros([size or 0 for size in shape or ()], dtype.np)
