"""Iterators over datasets, for tensors or NumPy arrays, and the optional values that they give."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from tailrace_base.errors import OutOfRangeError
from tailrace_data._api import elements
from tailrace_data._api.making import run
from tailrace_data._api.specs import DatasetSpec, IteratorSpec, OptionalSpec
from tailrace_formats import dtypes
from tailrace_tensors import SparseTensor, Tensor, TensorSpec, nest, sparse
from tailrace_tensors.extend import CompositeTensor, Trackable, context, unwrap, wrap

if TYPE_CHECKING:
    from tailrace_data._api.dataset import Dataset


class Holder(CompositeTensor):
    """One tensor that holds or gives elements of a known type."""

    _tensor: Tensor
    _spec: Any

    @classmethod
    def _around(cls, tensor: Tensor, spec: Any) -> Self:
        value = object.__new__(cls)
        value._tensor, value._spec = tensor, spec.element_spec
        return value

    @property
    def element_spec(self) -> Any:
        """The type of an element: a spec for each component, in the element's structure."""
        return self._spec


class Optional(Holder):
    """An element, or none. Within a graph it stands where Python would use None."""

    @property
    def _type_spec(self) -> OptionalSpec:
        return OptionalSpec(self._spec)

    @staticmethod
    def empty(element_spec: Any) -> Optional:
        """One without a value."""
        return Optional._around(run("OptionalNone")[0], OptionalSpec(element_spec))

    @staticmethod
    def from_value(value: Any) -> Optional:
        """One with this value."""
        value, spec = elements.normalized(value)
        [tensor] = run("OptionalFromValue", elements.to_flat(spec, value))
        return Optional._around(tensor, OptionalSpec(spec))

    def has_value(self, name: str | None = None) -> Tensor:
        """Whether there is a value, as a scalar tensor."""
        return run("OptionalHasValue", self._tensor)[0]

    def get_value(self, name: str | None = None) -> Any:
        """The value. Raises InvalidArgumentError if there is none."""
        return read("OptionalGetValue", self._spec, self._tensor)


def read(op: str, spec: Any, *inputs: Any) -> Any:
    """The element that an op gives."""
    return elements.from_flat(spec, run(op, *inputs, **elements.type_attrs(spec)))


def _of_values(spec: Any) -> Callable[[Any], Any]:
    """What takes one leaf from the values of a row."""
    if type(spec) is TensorSpec:
        dtype = spec.dtype
        return lambda flat: wrap(next(flat), dtype)
    parts, decode = elements.flat_specs(spec), elements.decoder(spec)
    return lambda flat: decode(iter([wrap(next(flat), part.dtype) for part in parts]))


class Iterator(Holder, Trackable):
    """A position in a dataset. A `tf.function` can take it, and a `tf.train.Checkpoint` save it."""

    _saveable_name = "ITERATOR"

    @classmethod
    def _over(cls, dataset: Dataset) -> Self:
        [handle] = run("AnonymousIteratorV3", **elements.type_attrs(dataset.element_spec))
        run("MakeIterator", dataset, handle)
        return cls._around(handle, dataset)

    @property
    def _type_spec(self) -> IteratorSpec:
        return IteratorSpec(self._spec)

    @functools.cached_property
    def _pack(self) -> Callable[[Any], Any]:
        return elements.packer(self._spec, _of_values)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if context.graph is not None:
            return self.get_next()
        if (row := unwrap(self._tensor).next()) is None:
            raise StopIteration
        return self._pack(iter(row))

    def next(self) -> Any:
        """The same as `next(iterator)`."""
        return next(self)

    def get_next(self) -> Any:
        """The next element. Raises OutOfRangeError at the end."""
        if context.graph is not None:
            return read("IteratorGetNext", self._spec, self._tensor)
        try:
            return next(self)
        except StopIteration:
            raise OutOfRangeError("End of sequence") from None

    def get_next_as_optional(self) -> Optional:
        """The next element as an `Optional`, which is empty at the end."""
        types = elements.type_attrs(self._spec)
        return Optional._around(run("IteratorGetNextAsOptional", self._tensor, **types)[0], self)

    def _serialize_to_tensors(self) -> Mapping[str, Any]:
        return {"_STATE": wrap(unwrap(self._tensor).save(), dtypes.string)}

    def _restore_from_tensors(self, restored_tensors: Mapping[str, Any]) -> None:
        unwrap(self._tensor).restore(np.asarray(restored_tensors["_STATE"]))


def _read_only(flat: Any) -> Any:
    """A view, since the pipeline may give the same memory again."""
    if not (array := next(flat)).ndim:
        return array[()]
    array = array.view()
    array.flags.writeable = False
    return array


def _as_numpy(spec: Any) -> Callable[[Any], Any]:
    if type(spec) is TensorSpec and spec.dtype.is_numpy_compatible:
        return _read_only
    leaf = _of_values(spec)

    def convert(flat: Any) -> Any:
        value = leaf(flat)
        if isinstance(value, SparseTensor):
            value = sparse.to_dense(sparse.reorder(value))
        return value.numpy() if hasattr(value, "numpy") else value

    return convert


class NumpyIterator(Trackable):
    """An iterator whose elements hold read-only NumPy arrays in place of tensors."""

    def __init__(self, dataset: Dataset) -> None:
        if context.graph is not None:
            raise RuntimeError("A graph cannot iterate over NumPy arrays. Use the dataset itself.")
        if any(isinstance(spec, DatasetSpec) for spec in nest.flatten(dataset.element_spec)):
            raise TypeError("Datasets within elements have no NumPy form. Use flat_map first.")
        self._iterator = self._track_trackable(iter(dataset), "iterator")
        self._next = unwrap(self._iterator._tensor).next
        self._pack = elements.packer(dataset.element_spec, _as_numpy)

    def __repr__(self) -> str:
        return f"NumpyIterator(iterator={self._iterator})"

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if (row := self._next()) is None:
            raise StopIteration
        return self._pack(iter(row))

    def next(self) -> Any:
        """The same as `next(iterator)`."""
        return next(self)

    def save(self) -> Tensor:
        """The position, as a vector of strings."""
        return self._iterator._serialize_to_tensors()["_STATE"]

    def restore(self, state: Any) -> None:
        """Go to a position that `save` gave, on an iterator over the same pipeline."""
        self._iterator._restore_from_tensors({"_STATE": state})
