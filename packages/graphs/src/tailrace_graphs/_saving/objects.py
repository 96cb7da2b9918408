"""The objects of a SavedModel, each as a node of its `SavedObjectGraph`.

Whatever a function captures must be a node, so that a loader can bind it anew. A constant gets a
node of its own, and a variable or table that the root does not lead to is an error.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from tailrace_base import get_logger
from tailrace_formats import dtypes, protos
from tailrace_graphs._building.functions import Function
from tailrace_graphs._building.operations import SymbolicTensor
from tailrace_graphs._checkpoints.object_graph import ObjectGraph, children_of, has_values
from tailrace_graphs._loading.functions import RestoredFunction
from tailrace_graphs._loading.state import SignatureMap
from tailrace_graphs._saving.library import FunctionLibrary
from tailrace_graphs._saving.signatures import as_signature, default_signature, keywords_of
from tailrace_graphs._saving.structures import NotEncodable, encode, function_spec
from tailrace_graphs._tracing.concrete import ConcreteFunction
from tailrace_graphs._tracing.function import Function as TracedFunction
from tailrace_graphs._tracing.function import PolymorphicFunction, function
from tailrace_tensors import Tensor, TensorSpec, Variable
from tailrace_tensors.extend import (
    Asset,
    PythonState,
    TrackableResource,
    ops,
    unwrap,
    wrap,
)

_log = get_logger(__name__)


def traced(body: Callable[..., Any], *specs: Any) -> ConcreteFunction:
    """A trace of one of the functions that saving adds."""
    return function(body, autograph=False).get_concrete_function(*specs)


def _resource_functions(resource: TrackableResource) -> dict[str, Any]:
    def creator() -> Any:
        return resource._create_resource()

    def initializer() -> int:
        resource._initialize()
        return 1

    def destroyer() -> int:
        resource._destroy_resource()
        return 1

    steps = {
        "_create_resource": creator,
        "_initialize": initializer,
        "_destroy_resource": destroyer,
    }
    return {name: function(step, [], autograph=False) for name, step in steps.items()}


def _state_functions(item: Any) -> Mapping[str, tuple[Any, Any]]:
    """By the name of an object's state, the functions that read it and write it back."""
    if loaded := getattr(item, "_self_state_functions", None):
        return loaded
    if not item._saveable_name:
        reader = traced(lambda: dict(item._serialize_to_tensors()))

        def restore_fn(restored_tensors: Mapping[str, Tensor]) -> None:
            item._restore_from_tensors(restored_tensors)

        return {"": (reader, traced(restore_fn, reader._gives))}
    values: dict[str, Tensor] = {}

    def save_fn(checkpoint_key: Tensor) -> list[dict[str, Any]]:
        values.update(item._serialize_to_tensors())
        return [
            {"name": ops.Add(checkpoint_key, name), "slice_spec": "", "tensor": value}
            for name, value in values.items()
        ]

    def restore_parts(*restored_tensors: Tensor) -> int:
        item._restore_from_tensors(dict(zip(values, restored_tensors)))
        return 1

    reader = traced(save_fn, TensorSpec([], dtypes.string))
    writer = traced(restore_parts, *(part["tensor"] for part in reader._gives))
    return {item._saveable_name: (reader, writer)}


def _identity(tensor: Tensor) -> int:
    """Two tensors may hold one variable or table."""
    return id(unwrap(tensor) if tensor.dtype is dtypes.resource else tensor)


class SavedObjects:
    """All that a root leads to, traced and numbered.

    Attributes:
        graph: the nodes. Constants and the functions that saving adds come last.
        signatures: by their keys.
    """

    def __init__(self, root: Any, signatures: Any) -> None:
        self._cache: dict[Any, Any] = {}  # For the hooks of objects, which TensorFlow passes one.
        children = self._children(root)
        if not isinstance(children.get("signatures", SignatureMap({})), SignatureMap):
            raise ValueError(
                "A loaded model has its signatures in the attribute 'signatures', so the object "
                "to save cannot use that name. Rename the attribute."
            )
        given = default_signature(children) if signatures is None else signatures
        given = given if isinstance(given, Mapping) else {"serving_default": given}
        self.signatures = {key: as_signature(key, given[key]) for key in sorted(given)}
        children = self._children(root) | {"signatures": SignatureMap(self.signatures)}
        self.graph = ObjectGraph(root, lambda x: children if x is root else self._children(x))
        self._states: dict[int, dict[str, list[int]]] = {}
        self._owners: dict[int, int] = {}
        for number, item in enumerate(list(self.graph.nodes)):
            if (tensor := self._tensor_of(item)) is not None:
                self._owners.setdefault(_identity(tensor), number)
            if has_values(item) and not isinstance(item, (Variable, PythonState)):
                pairs = _state_functions(item).items()
                self._states[number] = {k: list(map(self.graph.add, pair)) for k, pair in pairs}

    def _children(self, item: Any) -> dict[str, Any]:
        """Tracing may create variables, so an object is asked again once its functions are."""
        children: dict[str, Any] = children_of(item, "savedmodel", cache=self._cache)
        functions = [x for x in children.values() if isinstance(x, PolymorphicFunction)]
        if [x._list_all_concrete_functions() for x in functions]:
            children = children_of(item, "savedmodel", cache=self._cache)
        if isinstance(item, TrackableResource):
            return _resource_functions(item) | children
        return children

    @staticmethod
    def _tensor_of(item: Any) -> Tensor | None:
        if isinstance(item, Variable):
            return item.handle
        if isinstance(item, TrackableResource):
            return item.resource_handle
        return item.asset_path if isinstance(item, Asset) else None

    def step_of(self, resource: int, name: str) -> Function:
        """The function that creates a resource, or the one that fills it."""
        step = self.graph.nodes[self.graph.children[resource][name]]
        is_trace = isinstance(step, ConcreteFunction)
        return (step if is_trace else step._list_all_concrete_functions()[0])._function

    def number_of(self, captured: Tensor, user: str) -> int:
        """The node that stands for a tensor that a function captures."""
        if isinstance(captured, SymbolicTensor):
            if (value := captured._static_value()) is None:
                raise ValueError(
                    f"{user} cannot be saved: it uses {captured!r}, which has a value only within "
                    "another graph."
                )
            return self.graph.add(wrap(value, captured.dtype))
        if _identity(captured) in self._owners:
            return self._owners[_identity(captured)]
        if not captured.dtype.is_numpy_compatible:
            raise AssertionError(
                f"{user} cannot be saved: it uses an 'untracked' resource, "
                f"{unwrap(captured)!r:.80}. Assign the variable or table to an attribute of the "
                "object that is saved, or of one that this leads to."
            )
        return self.graph.add(captured)

    def encode(self, library: FunctionLibrary, assets: Mapping[int, int]) -> Any:
        """The `SavedObjectGraph`. `assets` has the place of each in the MetaGraph's list."""
        proto, graph = protos.SavedObjectGraph(), self.graph

        def keep(trace: ConcreteFunction) -> str:
            takes, gives = encode(trace.structured_input_signature), encode(trace._gives)
            saved = proto.concrete_functions[name := library.name(trace._function, is_own=True)]
            saved.canonicalized_input_signature.CopyFrom(takes)
            saved.output_signature.CopyFrom(gives)
            saved.bound_inputs[:] = [self.number_of(x, trace.name) for x in trace.captured_inputs]
            return name

        kinds = [self._kind(n, keep, assets) for n in range(len(graph.nodes))]
        inner: dict[int, Any] = {}
        for name, gradient, captures in library.finish():
            saved = proto.concrete_functions[name]
            saved.canonicalized_input_signature.CopyFrom(
                encode(gradient.structured_input_signature)
            )
            saved.output_signature.CopyFrom(encode(gradient._gives))
            for x in captures:
                number = self.number_of(x, name) if isinstance(x, Tensor) else graph.add(x)
                inner |= {} if isinstance(x, Tensor) else {number: {"captured_tensor": x}}
                saved.bound_inputs.append(number)
        kinds += [
            inner.get(n) or {"constant": {"operation": constant_name(n)}}
            for n in range(len(kinds), len(graph.nodes))
        ]
        graph.link(proto.nodes)
        for number, (node, kind) in enumerate(zip(proto.nodes, kinds)):
            node.MergeFrom(protos.SavedObject(**kind))
            for name, (save, restore) in self._states.get(number, {}).items():
                saveable = node.saveable_objects[name]
                saveable.save_function, saveable.restore_function = save, restore
        return proto

    def _kind(
        self, number: int, keep: Callable[[ConcreteFunction], str], assets: Mapping[int, int]
    ) -> dict[str, Any]:
        match item := self.graph.nodes[number]:
            case Variable():
                variable = {
                    "name": item.name.removesuffix(":0"),
                    "dtype": item.dtype.as_datatype_enum,
                    "shape": item.shape.as_proto(),
                    "trainable": item.trainable,
                    "synchronization": item.synchronization.value,
                    "aggregation": item.aggregation.value,
                }
                return {"variable": variable}
            case TracedFunction() | RestoredFunction():
                traces = self._traces_of(item, self.graph.path(number))
                spec = function_spec(item.__signature__, item.input_signature)
                return {
                    "function": {"function_spec": spec, "concrete_functions": [*map(keep, traces)]}
                }
            case ConcreteFunction():
                keywords = keywords_of(item)
                bare = {
                    "concrete_function_name": keep(item),
                    "argument_keywords": keywords,
                    "allowed_positional_arguments": item._positional
                    if item._keywords
                    else len(keywords),
                    "function_spec": item._signature and function_spec(item._signature()),
                }
                return {"bare_concrete_function": bare}
            case Asset():
                return {"asset": {"asset_file_def_index": assets[number]}}
            case TrackableResource():
                return {"resource": {}}
        # TensorFlow can make slot variables only for what goes by this name.
        identifier = "optimizer" if number in self.graph.slots else item._object_identifier
        version = {"producer": 1, "min_consumer": 1}
        return {"user_object": {"identifier": identifier, "version": version}}

    @staticmethod
    def _traces_of(function: PolymorphicFunction, path: str) -> list[ConcreteFunction]:
        kept = []
        for trace in function._list_all_concrete_functions():
            try:
                encode(trace.structured_input_signature)
                kept.append(trace)
            except NotEncodable as error:
                _log.warning("A trace of %s is left out, since %s.", path or "the root", error)
        return kept


def constant_name(number: int) -> str:
    """The name of the graph's node that holds a constant of the object graph."""
    return f"captured_constant_{number}"
