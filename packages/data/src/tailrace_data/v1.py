"""`tf.compat.v1.data`: iterators for graphs that a `Session` runs."""

from __future__ import annotations

from typing import Any

from tailrace_data._api import elements, iterators
from tailrace_data._api.dataset import Dataset
from tailrace_data._api.making import run
from tailrace_data._api.specs import IteratorSpec
from tailrace_data._api.tracing import traced
from tailrace_graphs.extend import needed
from tailrace_tensors import Tensor, TensorSpec, nest
from tailrace_tensors.extend import add_node, context

__all__ = [
    "Iterator",
    "get_output_classes",
    "get_output_shapes",
    "get_output_types",
    "make_initializable_iterator",
    "make_one_shot_iterator",
]


def get_output_types(dataset_or_iterator: Any) -> Any:
    """The dtype of each component."""
    return nest.map_structure(lambda s: getattr(s, "dtype", s), dataset_or_iterator.element_spec)


def get_output_shapes(dataset_or_iterator: Any) -> Any:
    """The shape of each component."""
    return nest.map_structure(lambda s: getattr(s, "shape", s), dataset_or_iterator.element_spec)


def get_output_classes(dataset_or_iterator: Any) -> Any:
    """The class of each component."""
    return nest.map_structure(lambda spec: spec.value_type, dataset_or_iterator.element_spec)


def _spec(types: Any, shapes: Any) -> IteratorSpec:
    flat = nest.flatten(types)
    sizes = [None] * len(flat) if shapes is None else elements.leaves_like(types, shapes)
    return IteratorSpec(nest.pack_sequence_as(types, list(map(TensorSpec, sizes, flat))))


class Iterator(iterators.Iterator):
    """An iterator that belongs to a session. `initializer` starts it on its dataset."""

    initializer: Any
    output_types, output_shapes = property(get_output_types), property(get_output_shapes)
    output_classes = property(get_output_classes)

    @classmethod
    def _new(cls, op: str, like: Any, shared_name: str | None = None, **attrs: Any) -> Iterator:
        attrs |= elements.type_attrs(like.element_spec)
        return cls._around(run(op, shared_name=shared_name or "", container="", **attrs)[0], like)

    @staticmethod
    def from_structure(
        output_types: Any,
        output_shapes: Any = None,
        shared_name: str | None = None,
        output_classes: Any = None,
    ) -> Iterator:
        """One for any dataset of such dense tensors, which `make_initializer` gives it."""
        return Iterator._new("IteratorV2", _spec(output_types, output_shapes), shared_name)

    @staticmethod
    def from_string_handle(
        string_handle: Any, output_types: Any, output_shapes: Any = None, output_classes: Any = None
    ) -> Iterator:
        """Whichever iterator a tensor names when the graph runs."""
        [handle] = run("IteratorFromStringHandleV2", string_handle)
        return Iterator._around(handle, _spec(output_types, output_shapes))

    def string_handle(self, name: str | None = None) -> Tensor:
        """A tensor whose value `from_string_handle` takes."""
        return run("IteratorToStringHandle", self._tensor)[0]

    def make_initializer(self, dataset: Dataset, name: str | None = None) -> Any:
        """The operation that starts it on a dataset."""
        if not self._type_spec.is_compatible_with(IteratorSpec(dataset.element_spec)):
            raise TypeError(
                f"The iterator gives {self._spec}, but the dataset {dataset.element_spec}."
            )
        return add_node("MakeIterator", [dataset._tensor, self._tensor], {}, name)

    def get_next(self, name: str | None = None) -> Any:
        """The tensors of the next element. A run past the end raises OutOfRangeError."""
        return super().get_next()


def make_initializable_iterator(dataset: Dataset, shared_name: str | None = None) -> Iterator:
    """An iterator over a dataset that may depend on what is fed to its `initializer`."""
    if context.graph is None:
        raise RuntimeError("An initializable iterator needs a graph. Eagerly, use iter(dataset).")
    iterator = Iterator._new("IteratorV2", dataset, shared_name)
    iterator.initializer = iterator.make_initializer(dataset)
    return iterator


def _rebuilt(tensor: Any, made: dict[int, Any]) -> Any:
    """A tensor of the outer graph, computed again within the current one."""
    for op in needed([tensor.op], control=False):
        if op.type.startswith(("Placeholder", "Var")):
            raise ValueError(
                f"A one-shot iterator cannot use {op.name!r}. Use make_initializable_iterator."
            )
        node = add_node(op.type, [made[id(x)] for x in op.inputs], dict(op.attrs))
        made |= zip(map(id, op.outputs), node.outputs)
    return made[id(tensor)]


def make_one_shot_iterator(dataset: Dataset) -> iterators.Iterator:
    """An iterator that needs no initializer, over a dataset that depends on nothing that is fed."""
    if context.graph is None or context.graph.building_function:
        return iter(dataset)
    factory = traced(lambda: _rebuilt(dataset._tensor, {}), ()).function
    return Iterator._new("OneShotIterator", dataset, dataset_factory=factory)
