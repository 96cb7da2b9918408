"""The graph by which a Session or TF Serving runs a model, with no Python objects.

It has a node for each variable, table and constant, and calls the model's functions on them: one
call for each signature, one to restore, and one to fill each table. Clients hard-code the names of
the signatures' tensors, so those are the ones that TensorFlow chooses.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from tailrace_formats import DType, dtypes, make_tensor_proto, protos, schemas
from tailrace_graphs._building.function_graphs import FunctionGraph
from tailrace_graphs._building.functions import Function
from tailrace_graphs._building.graph import Graph
from tailrace_graphs._checkpoints.object_graph import GRAPH_KEY, has_values
from tailrace_graphs._saving.library import FunctionLibrary, shapes_attr
from tailrace_graphs._saving.objects import SavedObjects, constant_name, traced
from tailrace_graphs._saving.structures import encode_type_spec
from tailrace_graphs._tracing.concrete import ConcreteFunction
from tailrace_tensors import (
    SparseTensorSpec,
    Tensor,
    TensorSpec,
    Variable,
    convert_to_tensor,
    identity,
)
from tailrace_tensors.extend import Asset, PythonState, TrackableResource, ops

_INIT = "__saved_model_init_op"


def _info(spec: Any, names: Sequence[str]) -> Any:
    """The `TensorInfo` of a value whose tensors have these names."""
    if not isinstance(spec, (TensorSpec, SparseTensorSpec)):
        parts = [_info(part, [name]) for part, name in zip(spec._component_specs, names)]
        composite = {"type_spec": encode_type_spec(spec), "components": parts}
        return protos.TensorInfo(composite_tensor=composite)
    info = protos.TensorInfo(dtype=spec.dtype.as_datatype_enum, tensor_shape=spec.shape.as_proto())
    if isinstance(spec, TensorSpec):
        info.name = names[0]
    else:
        for part, name in zip(("indices", "values", "dense_shape"), names):
            setattr(info.coo_sparse, f"{part}_tensor_name", name)
    return info


class ServingGraph:
    """Adds nodes to a MetaGraph, and the entries that name them."""

    def __init__(self, meta_graph: Any, objects: SavedObjects, library: FunctionLibrary) -> None:
        self._meta_graph, self._objects, self._library = meta_graph, objects, library
        self._unique = Graph().unique_name
        self._assets: dict[
            int, tuple[str, str]
        ] = {}  # What is fed, and the variable that keeps it.
        self._setting_up: list[str] = []
        self._tensor = functools.cache(self._tensor_of)

    def _add(self, op: str, name: str, inputs: Sequence[str] = (), **attrs: Any) -> Any:
        schema = schemas.find(op)
        assert schema is not None
        name = self._unique(re.sub(r"[^A-Za-z0-9_./-]", "_", name).lstrip("_/-") or op)
        encoded = {key: schemas.encode_attr(x, schema.attrs[key].kind) for key, x in attrs.items()}
        return self._meta_graph.graph_def.node.add(name=name, op=op, input=inputs, attr=encoded)

    def _constant(self, name: str, value: Tensor) -> str:
        node = self._add("Const", name, dtype=value.dtype)
        node.attr["value"].tensor.CopyFrom(make_tensor_proto(np.asarray(value), value.dtype))
        return node.name

    def _variable(self, name: str, dtype: DType, shape: Any) -> str:
        node = self._add("VarHandleOp", name, dtype=dtype, shape=shape)
        node.attr["shared_name"].s = node.name.encode()
        return node.name

    def _call(
        self, function: Function, inputs: Sequence[str], name: str = "", is_init: bool = False
    ) -> str:
        numbers = [self._objects.number_of(x, function.label) for x in function.captured]
        op = "StatefulPartitionedCall" if function.is_stateful else "PartitionedCall"
        node = self._add(
            op,
            name or op,
            [*inputs, *(self._bound(number, is_init) for number in numbers)],
            f=schemas.FunctionRef(self._library.name(function)),
            Tin=[x.dtype for x in function.inputs],
            Tout=[y.dtype for y in function.outputs],
        )
        node.attr["_output_shapes"].CopyFrom(shapes_attr(function.outputs))
        return node.name

    def _bound(self, number: int, is_init: bool) -> str:
        """The tensor for an object. An asset's path is fed while the model is set up."""
        item = self._objects.graph.nodes[number]
        return self._tensor(number, is_init and isinstance(item, (Asset, TrackableResource)))

    def _tensor_of(self, number: int, is_init: bool) -> str:
        match item := self._objects.graph.nodes[number]:
            case Variable():
                return self._variable(item.name.removesuffix(":0"), item.dtype, item.shape._dims)
            case TrackableResource():
                creator = self._objects.step_of(number, "_create_resource")
                return self._call(creator, (), "resource", is_init)
            case Asset():
                fed, kept = self._assets[number]
                return fed if is_init else self._read(kept)
        return self._constant(constant_name(number), item)

    def _read(self, variable: str) -> str:
        return self._add("ReadVariableOp", f"{variable}/Read", [variable], dtype=dtypes.string).name

    def add_asset(self, number: int, filename: str) -> None:
        """Add the placeholder that a loader feeds an asset's path to."""
        fed = self._add("Placeholder", "asset_path_initializer", dtype=dtypes.string, shape=()).name
        self._assets[number] = fed, (kept := self._variable("asset_path", dtypes.string, ()))
        assign = self._add("AssignVariableOp", f"{kept}/Assign", [kept, fed], dtype=dtypes.string)
        self._setting_up.append(assign.name)
        self._meta_graph.asset_file_def.add(filename=filename, tensor_info={"name": f"{fed}:0"})

    def add_constants(self) -> None:
        """Add those that only the object graph refers to, which keeps their values here."""
        for number, item in enumerate(self._objects.graph.nodes):
            if isinstance(item, Tensor):
                self._bound(number, False)

    def add_signature(self, key: str, trace: ConcreteFunction) -> None:
        """Add a `SignatureDef`, with its placeholders and its call."""
        signature, inputs = self._meta_graph.signature_def[key], []
        signature.method_name = "tensorflow/serving/predict"
        for keyword, spec in zip(trace._keywords, trace._input_specs):
            name, op, default = f"{key}_{keyword}".replace("/", "_"), "Placeholder", []
            if keyword in trace._defaults:
                value = convert_to_tensor(trace._defaults[keyword], spec.dtype)
                signature.defaults[keyword].CopyFrom(make_tensor_proto(np.asarray(value)))
                op, default = "PlaceholderWithDefault", [self._constant(f"{name}/input", value)]
            node = self._add(op, name, default, dtype=spec.dtype, shape=spec.shape._dims)
            signature.inputs[keyword].CopyFrom(_info(spec, [f"{node.name}:0"]))
            inputs.append(node.name)
        call = self._call(trace._function, inputs)
        outputs = iter(f"{call}:{index}" for index in range(len(trace._output_specs)))
        for name, spec in sorted(trace._gives.items()):
            names = [next(outputs) for _ in spec._component_specs]
            signature.outputs[name].CopyFrom(_info(spec, names))

    def add_init_op(self) -> None:
        """Add the node that a loader runs after restoring."""
        for number, item in enumerate(self._objects.graph.nodes):
            if isinstance(item, TrackableResource):
                initializer = self._objects.step_of(number, "_initialize")
                self._setting_up.append(self._call(initializer, (), "initialize", is_init=True))
        name = self._add("NoOp", "NoOp", [f"^{node}" for node in self._setting_up]).name
        self._meta_graph.collection_def["saved_model_main_op"].node_list.value.append(name)
        info = protos.TensorInfo(name=name, tensor_shape={"unknown_rank": True})
        self._meta_graph.signature_def[_INIT].outputs[_INIT].CopyFrom(info)

    def add_saver(self) -> None:
        """Add the `SaverDef`, and its calls that write and read the checkpoint."""
        graph, prefix = self._objects.graph, TensorSpec([], dtypes.string)
        owners = [
            (number, item)
            for number, item in enumerate(graph.nodes)
            if has_values(item) and not isinstance(item, PythonState)
        ]

        def save(file_prefix: Tensor) -> Tensor:
            keys, tensors = zip(*graph.tensors())
            ops.SaveV2(file_prefix, list(keys), [""] * len(keys), list(tensors))
            return identity(file_prefix)

        def restore(file_prefix: Tensor) -> Tensor:
            types = {GRAPH_KEY: dtypes.string}  # The op needs at least one.
            types |= {graph.key(n, k): t for n, _ in owners for k, t in layouts[n].items()}
            found = ops.RestoreV2(
                file_prefix, [*types], [""] * len(types), dtypes=[*types.values()]
            )
            values = iter(found[1:])
            for number, item in owners:
                item._restore_from_tensors({name: next(values) for name in layouts[number]})
            return identity(file_prefix)

        with FunctionGraph("layouts").as_default():
            layouts = {
                n: {k: convert_to_tensor(x).dtype for k, x in item._serialize_to_tensors().items()}
                for n, item in owners
            }
        path = self._add("Placeholder", "saver_filename", dtype=dtypes.string, shape=()).name
        saver = self._meta_graph.saver_def
        saver.filename_tensor_name, saver.version = f"{path}:0", saver.V2
        saver.save_tensor_name = f"{self._call(traced(save, prefix)._function, [path])}:0"
        saver.restore_op_name = self._call(traced(restore, prefix)._function, [path])
