"""A TF2 SavedModel's tree of objects: variables, tables, assets, functions and their owners."""

from __future__ import annotations

import collections
import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tailrace_base.errors import DataLossError, InvalidArgumentError
from tailrace_filesystems import gfile
from tailrace_formats import (
    CheckpointReader,
    DType,
    asset_paths,
    dtypes,
    make_ndarray,
    protos,
    shape_from_proto,
)
from tailrace_gradients.extend import dense
from tailrace_graphs._building import shapes
from tailrace_graphs._building.calls import call
from tailrace_graphs._building.functions import Function, StoredFunctions
from tailrace_graphs._building.graph import Graph
from tailrace_graphs._compiler.plan import MissingKernels, Plan
from tailrace_graphs._compiler.source import Library
from tailrace_graphs._loading.functions import RestoredFunction, python_signature
from tailrace_graphs._loading.state import SignatureMap, slot_hooks, value_hooks
from tailrace_graphs._loading.structures import decode, expecting
from tailrace_graphs._tracing.concrete import ConcreteFunction
from tailrace_tensors import (
    TensorShape,
    TensorSpec,
    Variable,
    VariableAggregation,
    VariableSynchronization,
    convert_to_tensor,
    nest,
    zeros_like,
)
from tailrace_tensors.extend import (
    Asset,
    AutoTrackable,
    Cell,
    DictWrapper,
    ListWrapper,
    Record,
    Resources,
    TensorLike,
    Trackable,
    TrackableResource,
    cell_of,
    context,
    unwrap,
    variable_of,
    wrap,
)


class LoadedObject(AutoTrackable):
    """An object of a loaded model. Its attributes are those of the saved one that were tracked."""


class _CallableObject(LoadedObject):
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return vars(self)["__call__"](*args, **kwargs)


class _Resource(LoadedObject, TrackableResource):
    """A table, or another thing that the model's own functions create and fill."""

    def _create_resource(self) -> None:
        """The saved function of this name hides this, if there is one."""


_CONTAINERS: dict[str, Callable[[], Any]] = {
    "trackable_list_wrapper": ListWrapper,
    "trackable_tuple_wrapper": ListWrapper,
    "trackable_dict_wrapper": DictWrapper,
    "signature_map": lambda: SignatureMap({}),
}


class ObjectLoader:
    """Makes the objects of one MetaGraph. No function is read until it is called."""

    def __init__(self, meta_graph: Any, export_dir: str) -> None:
        self._meta_graph, self._export_dir = meta_graph, export_dir
        self._saved = meta_graph.object_graph_def
        self._protos = list(self._saved.nodes)
        self._library = Library(meta_graph.graph_def.library.function)
        self._functions = StoredFunctions(self._library, Graph)
        self._functions.rule_named = lambda kind: functools.partial(self._custom_gradient, kind)
        self._resources, self._is_loading = Resources(), True
        self._functions.resources = self._resources
        self._unavailable: dict[int, MissingKernels] = {}
        self._names = {
            self._valid(c.node_id): c.local_name for p in reversed(self._protos) for c in p.children
        }
        self._objects = [self._make(number, proto) for number, proto in enumerate(self._protos)]

    def load(self, restores: bool = True) -> Any:
        """The root object, with its tables filled and, if asked, its variables restored."""
        for parent, proto in zip(self._objects, self._protos):
            self._attach(parent, proto)
        resources = [
            number for number, item in enumerate(self._objects) if isinstance(item, _Resource)
        ]
        for number in resources:
            self._set_up(number, "_create_resource")
        if restores:
            self._restore()
        for number in resources:
            self._set_up(number, "_initialize")
        self._is_loading = False
        if place := context.distribution:
            for item in self._objects:
                if isinstance(item, Variable) and cell_of(item).value is not None:
                    value = item.read_value()
                    place.adopt(item)
                    item.assign(value)  # The copies of one that is summed on reading share it.
        root = self._objects[self._valid(0)]
        signatures = getattr(root, "signatures", None)
        for key, function in signatures.items() if isinstance(signatures, Mapping) else ():
            function = self._callable(function)
            function.name = f"The signature {key!r}"
            if key in self._meta_graph.signature_def:
                defaults = self._meta_graph.signature_def[key].defaults
                function._defaults = {name: make_ndarray(value) for name, value in defaults.items()}
        return root

    def aliases(self) -> dict[str, Any]:
        """By each alias, the function whose traces all have it, or else a list of the traces."""
        names: dict[str, list[str]] = collections.defaultdict(list)
        for name, alias in sorted(self._meta_graph.meta_info_def.function_aliases.items()):
            names[alias] += [name] if name in self._saved.concrete_functions else []
        functions = {
            tuple(sorted(proto.function.concrete_functions)): item
            for proto, item in zip(self._protos, self._objects)
        }
        return {
            alias: functions.get(tuple(traces)) or [self._trace(alias, name) for name in traces]
            for alias, traces in names.items()
            if traces
        }

    def _valid(self, number: int) -> int:
        if not 0 <= number < len(self._protos):
            raise DataLossError(
                f"{self._export_dir} refers to object {number}, but has {len(self._protos)}."
            )
        return number

    def _callable(self, item: Any) -> Any:
        if not callable(item):
            raise DataLossError(f"{self._export_dir} has another object in place of a function.")
        return item

    def _make(self, number: int, proto: Any) -> Any:
        kind, name = proto.WhichOneof("kind"), self._names.get(number, "root")
        saved = getattr(proto, kind or "user_object")
        if kind == "variable":
            cell = Cell(
                saved.name or name, dtypes.from_enum(saved.dtype), shape_from_proto(saved.shape)
            )
            variable = variable_of(cell, saved.trainable)
            with contextlib.suppress(ValueError):  # A later TensorFlow may have more of them.
                variable.synchronization = VariableSynchronization(saved.synchronization)
                variable.aggregation = VariableAggregation(saved.aggregation)
            return variable
        if kind == "function":
            signature = functools.cache(functools.partial(python_signature, saved.function_spec))
            traces = saved.concrete_functions
            return RestoredFunction(
                name,
                saved.function_spec,
                lambda: [self._trace(name, t, signature=signature) for t in traces],
            )
        if kind == "bare_concrete_function":
            signature = functools.cache(functools.partial(python_signature, saved.function_spec))
            return self._trace(
                name,
                saved.concrete_function_name,
                keywords=saved.argument_keywords,
                positional=saved.allowed_positional_arguments,
                signature=signature if saved.HasField("function_spec") else None,
            )
        if kind == "constant":
            if saved.operation not in self._constants:
                raise DataLossError(f"{self._export_dir} lacks the constant {saved.operation!r}.")
            tensor = self._constants[saved.operation].attr["value"].tensor
            return wrap(make_ndarray(tensor), dtypes.from_enum(tensor.dtype))
        if kind == "asset":
            if not 0 <= saved.asset_file_def_index < len(self._assets):
                raise DataLossError(f"{self._export_dir} lacks asset {saved.asset_file_def_index}.")
            return Asset(self._assets[saved.asset_file_def_index])
        if kind == "resource":
            return _Resource()
        if kind == "user_object" and saved.identifier in _CONTAINERS:
            return _CONTAINERS[saved.identifier]()
        is_callable = any(child.local_name == "__call__" for child in proto.children)
        return _CallableObject() if is_callable else LoadedObject()

    @functools.cached_property
    def _constants(self) -> dict[str, Any]:
        return {node.name: node for node in self._meta_graph.graph_def.node if node.op == "Const"}

    @functools.cached_property
    def _assets(self) -> list[str]:
        paths = asset_paths(self._meta_graph, self._export_dir)
        return [paths[asset.tensor_info.name] for asset in self._meta_graph.asset_file_def]

    def _attach(self, parent: Any, proto: Any) -> None:
        children = {child.local_name: self._objects[child.node_id] for child in proto.children}
        if isinstance(parent, list):
            items = {
                int(name): child
                for name, child in children.items()
                if name.isdecimal() and int(name[:9]) < 2**20
            }
            parent += [items.get(index) for index in range(max(items, default=-1) + 1)]
        elif isinstance(parent, dict):
            parent |= children
        elif isinstance(parent, SignatureMap):
            parent._signatures |= children
        elif "signatures" in children and not isinstance(parent, LoadedObject):
            getattr(parent, "__dict__", {})["signatures"] = children["signatures"]
        elif isinstance(parent, LoadedObject):
            vars(parent).update(children)
            for name, child in children.items():
                if isinstance(child, Trackable):
                    parent._track_trackable(child, name)
            vars(parent).update(self._hooks(proto))

    def _hooks(self, proto: Any) -> dict[str, Any]:
        def at(number: int) -> Any:
            return self._objects[self._valid(number)]

        slots = {
            (id(at(s.original_variable_node_id)), s.slot_name): at(s.slot_variable_node_id)
            for s in proto.slot_variables
        }
        functions = {
            name: (at(s.save_function), at(s.restore_function))
            for name, s in proto.saveable_objects.items()
            if name != "OBJECT_CONFIG_JSON"
        }
        values = value_hooks(functions) | {"_self_state_functions": functions} if functions else {}
        return (slot_hooks(slots) if slots else {}) | values

    def _trace(self, name: str, function: str, **calling: Any) -> ConcreteFunction:
        if function not in self._saved.concrete_functions:
            raise DataLossError(f"{self._export_dir} lacks the function {function!r}.")
        saved = self._saved.concrete_functions[function]

        def make_plan(inputs: Sequence[TensorSpec]) -> Plan:
            captures = [self._capture(self._valid(number)) for number in saved.bound_inputs]
            types = [spec.dtype for spec in inputs]
            return Plan.of_function(
                trace.name,
                function,
                self._library,
                self._resources,
                types,
                captures,
                once=self._is_loading,
            )

        with expecting(f"the signature of {function!r}"):
            structure = decode(saved.canonicalized_input_signature)
            args, kwargs = structure or (self._flat_inputs(function, len(saved.bound_inputs)), {})
            takes, gives = (tuple(args), dict(kwargs)), decode(saved.output_signature)
        make_function = functools.partial(self._function, function, saved.bound_inputs)
        trace = ConcreteFunction(
            name, takes, gives, make_plan, make_function=make_function, **calling
        )
        return trace

    def _function(self, name: str, bound_inputs: Sequence[int]) -> Function:
        """A stored function as a graph, with the objects that it captures."""
        function, captured = self._functions[name], list(map(self._tensor, bound_inputs))
        items = [self._objects[number] for number in bound_inputs]
        for inner, outer in zip(reversed(function.inputs), reversed(captured)):
            inner.known = shapes.common([shapes.of_value(outer)])
        variables = [item for item in items if isinstance(item, Variable)]
        return function.but(captured=captured, variables=variables)

    def _tensor(self, number: int) -> Any:
        if isinstance(refusal := self._capture(self._valid(number))[1], MissingKernels):
            raise refusal
        item = self._objects[number]
        held = item.handle if isinstance(item, Variable) else item
        return convert_to_tensor(getattr(held, "resource_handle", held))

    def _custom_gradient(self, kind: str, op: Record, gradients: Sequence[Any], _: Any) -> Any:
        """The rule of a node whose gradient is a function, which may use the node's neighbours."""
        registered = self._meta_graph.graph_def.library.registered_gradients
        name = next((g.gradient_func for g in registered if g.registered_op_type == kind), "")
        if name not in self._saved.concrete_functions:
            raise LookupError(f"The custom gradient of {op.node.name!r} was not saved with it.")
        saved = self._saved.concrete_functions[name]
        captured = [
            op.node.graph.get_tensor_by_name(inner)
            if (inner := self._protos[self._valid(number)].captured_tensor.name)
            else self._tensor(number)
            for number in saved.bound_inputs
        ]
        seeds = [zeros_like(y) if g is None else dense(g) for y, g in zip(op.outputs, gradients)]
        found = iter(call(self._functions[name], [*seeds, *captured]))
        return [
            spec and spec._from_components([next(found) for _ in spec._component_specs])
            for spec in nest.flatten(decode(saved.output_signature))
        ]

    def _flat_inputs(self, function: str, captures: int) -> list[TensorSpec]:
        """What a function takes if it was pruned from a graph, and so has no Python signature."""
        arguments = self._library[function].signature.input_arg
        own = arguments[: len(arguments) - captures]
        return [TensorSpec(None, dtypes.from_enum(a.type), a.name) for a in own]

    def _capture(self, number: int) -> tuple[DType, Any]:
        item = self._objects[number]
        if isinstance(item, Variable):
            return dtypes.resource, cell_of(item)
        if number in self._unavailable:
            return dtypes.resource, self._unavailable[number]
        if not isinstance(tensor := getattr(item, "resource_handle", item), TensorLike):
            raise DataLossError(
                f"A function of {self._export_dir} captures {self._names.get(number)!r}, "
                "which has no value."
            )
        tensor = convert_to_tensor(tensor)
        return tensor.dtype, unwrap(tensor)

    def _set_up(self, number: int, step: str) -> None:
        """Create or fill a resource. If an op is missing, only the calls that use it fail."""
        resource = self._objects[number]
        if number not in self._unavailable and step in vars(resource):
            try:
                result = self._callable(getattr(resource, step))()
            except MissingKernels as error:
                self._unavailable[number] = error
            else:
                vars(resource).setdefault("_resource_handle", result)

    def _restore(self) -> None:
        if not any(
            isinstance(item, Variable) or p.saveable_objects
            for item, p in zip(self._objects, self._protos)
        ):
            return
        prefix = gfile.join(self._export_dir, "variables", "variables")
        reader = CheckpointReader(prefix)
        data = reader.get_tensor("_CHECKPOINTABLE_OBJECT_GRAPH")
        stored = protos.parse(
            protos.TrackableObjectGraph, data, f"The object graph of {prefix}"
        ).nodes
        keys_of = {
            self._valid(number): {a.name: a.checkpoint_key for a in node.attributes}
            for number, node in _pair_up(self._protos, stored).items()
        }
        variables = {
            number: (keys["VARIABLE_VALUE"],)
            for number, keys in keys_of.items()
            if isinstance(self._objects[number], Variable) and "VARIABLE_VALUE" in keys
        }
        values = reader.read_each(variables.values())
        for number, keys in keys_of.items():
            if number in variables:
                item, value = self._objects[number], next(values)
                if value.dtype != item.dtype.np or not item.shape.is_compatible_with(value.shape):
                    raise InvalidArgumentError(
                        f"{item.name} is {item.dtype.name} of shape {item.shape}, but {prefix} has "
                        f"{value.dtype} of shape {TensorShape(value.shape)} for it."
                    )
                cell_of(item).write(value)
            elif keys and number not in self._unavailable:
                try:
                    self._restore_through_functions(
                        self._protos[number].saveable_objects, keys, reader
                    )
                except MissingKernels as error:
                    self._unavailable[number] = error

    def _restore_through_functions(
        self, saveables: Any, keys: Mapping[str, str], reader: CheckpointReader
    ) -> None:
        for name, saveable in saveables.items():
            save, restore = (
                self._callable(self._objects[self._valid(n)])
                for n in (saveable.save_function, saveable.restore_function)
            )
            if not name:  # It takes all of the object's tensors, by their local names.
                restore(dict(zip(keys, reader.read_each(zip(keys.values())))))
            elif name in keys:  # Only its saving function knows the keys of its tensors.
                with expecting(f"the saving function of {name!r}"):
                    parts = [
                        [
                            np.asarray(part[field]).item().decode()
                            for field in ("name", "slice_spec")
                        ]
                        for part in save(keys[name])
                    ]
                restore(*reader.read_each(map(tuple, parts)))


def _pair_up(saved: Sequence[Any], stored: Sequence[Any]) -> dict[int, Any]:
    """The checkpoint's node for each object, found by following the same names from both roots."""
    pairs = {0: 0} if stored else {}
    pending = collections.deque(pairs)

    def follow(ours: Mapping[Any, int], theirs: Mapping[Any, int]) -> None:
        for name, number in ours.items():
            if number not in pairs and 0 <= theirs.get(name, -1) < len(stored):
                pairs[number] = theirs[name]
                pending.append(number)

    while pending:
        number = pending.popleft()
        follow(
            *(
                {c.local_name: c.node_id for c in n.children}
                for n in (saved[number], stored[pairs[number]])
            )
        )
    for number, other in list(
        pairs.items()
    ):  # An optimizer's slots go by the variable that they serve.
        follow(
            {
                (pairs.get(s.original_variable_node_id), s.slot_name): s.slot_variable_node_id
                for s in saved[number].slot_variables
            },
            {
                (s.original_variable_node_id, s.slot_name): s.slot_variable_node_id
                for s in stored[other].slot_variables
            },
        )
    return {number: stored[other] for number, other in pairs.items()}
