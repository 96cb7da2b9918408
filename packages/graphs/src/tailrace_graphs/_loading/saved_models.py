"""Loading a SavedModel of either generation. One from TF1 has a graph in place of objects."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tailrace_filesystems import Path
from tailrace_formats import asset_paths, dtypes, read_saved_model, select_meta_graph
from tailrace_graphs._building.graph import Graph
from tailrace_graphs._building.operations import Operation, SymbolicTensor
from tailrace_graphs._compiler.plan import Plan
from tailrace_graphs._loading.objects import LoadedObject, ObjectLoader
from tailrace_graphs._loading.pruning import maker_of, pruned
from tailrace_graphs._loading.state import GraphTable, SignatureMap
from tailrace_graphs._loading.structures import decode_type_spec
from tailrace_graphs._saving.options import LoadOptions
from tailrace_graphs._tracing.concrete import ConcreteFunction
from tailrace_graphs._v1.importing import restore_saved_model
from tailrace_graphs._v1.session import Session, plan_of
from tailrace_tensors import SparseTensorSpec, TensorSpec, nest
from tailrace_tensors.extend import Asset, Cell, cell_of, context, variable_of, wrap


def load(export_dir: Path, tags: str | Iterable[str] | None = None, options: Any = None) -> Any:
    """A SavedModel as an object, with `signatures` and whatever else was saved on it.

    `tags` picks a MetaGraph if there are several.
    """
    folder, options = os.fsdecode(export_dir), options or LoadOptions()
    meta_graph = select_meta_graph(read_saved_model(folder), tags)
    # Assets are read when a call needs them, whatever the working directory is by then.
    folder = folder if "://" in folder else os.path.abspath(folder)
    with context.using(None):
        if meta_graph.HasField("object_graph_def"):
            loader = ObjectLoader(meta_graph, folder)
            root = loader.load(restores=not options.experimental_skip_checkpoint)
            if options.experimental_load_function_aliases:
                vars(root)["function_aliases"] = loader.aliases()
        else:
            root = _GraphModel(meta_graph, folder)
    if isinstance(root, LoadedObject):
        info = meta_graph.meta_info_def
        vars(root).update(
            tensorflow_version=info.tensorflow_version,
            tensorflow_git_version=info.tensorflow_git_version,
        )
    return root


def _parts(name: str, info: Any) -> dict[str, str]:
    """The tensors of one of a signature's inputs or outputs, by the keyword that each goes by."""
    if info.HasField("coo_sparse"):
        parts = ("indices", "values", "dense_shape")
        return {f"{name}_{part}": getattr(info.coo_sparse, f"{part}_tensor_name") for part in parts}
    if info.HasField("composite_tensor"):
        return {
            f"{name}_component_{i}": part.name
            for i, part in enumerate(info.composite_tensor.components)
        }
    return {name: info.name}


class _GraphModel(LoadedObject):
    """A TF1 SavedModel, restored into a session of its own."""

    def __init__(self, meta_graph: Any, folder: str) -> None:
        self.graph = Graph()
        self._session = Session(graph=self.graph)
        self.graph._functions.resources = self._session._open_resources()
        restore_saved_model(
            self._session, meta_graph, folder, default_init=("local_variables", "table_initializer")
        )
        self.asset_paths = [Asset(path) for path in asset_paths(meta_graph, folder).values()]
        self.signatures = SignatureMap(
            {
                key: self._signature(key, signature)
                for key, signature in sorted(meta_graph.signature_def.items())
                if not key.startswith("__saved_model_")
            }
        )

    @property
    def variables(self) -> list[Any]:
        """The graph's global variables."""
        return [self._owner(v.op) for v in self.graph.get_collection("variables") if maker_of(v.op)]

    @functools.cached_property
    def _owners(self) -> dict[int, Any]:
        """The variables and tables that were asked for, by the id of what the session keeps."""
        return {}

    @functools.cached_property
    def _trainable(self) -> set[Operation]:
        return {v.op for v in self.graph.get_collection("variables") if v.trainable}

    def _owner(self, op: Operation) -> Any:
        """The variable or table that a node stands for."""
        maker, resources = maker_of(op), self._session._open_resources()
        assert maker is not None
        if maker is op:
            kept = self._session._resource(op)
        else:
            [kept] = plan_of(self.graph, resources, [], op.outputs, once=True)([])
        if id(kept) not in self._owners:
            self._owners[id(kept)] = (
                variable_of(kept, op in self._trainable)
                if isinstance(kept, Cell)
                else GraphTable(maker.type, maker.attrs, wrap(kept, dtypes.resource))
            )
        return self._owners[id(kept)]

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        def with_state(owners: Iterable[Any]) -> list[Any]:
            return [x for x in owners if isinstance(x, GraphTable) or cell_of(x).value is not None]

        nodes = [
            op for op in self.graph.get_operations() if maker_of(op) and "Queue" not in op.type
        ]
        own = {"variables": self.variables, "resources": map(self._owner, nodes)}
        children = super()._trackable_children(save_type, **kwargs)
        return children | {name: with_state(owners) for name, owners in own.items()}

    def prune(self, feeds: Any, fetches: Any, name: str | None = None) -> ConcreteFunction:
        """A function from some of the graph's tensors to others, each given as such or by name."""
        inputs = [self.graph.as_graph_element(feed) for feed in nest.flatten(feeds)]
        results = nest.map_structure(self.graph.as_graph_element, fetches)
        specs = nest.map_structure(
            lambda e: _spec(e) if type(e) is SymbolicTensor else None, results
        )
        takes = {tensor.op.name: _spec(tensor) for tensor in inputs}
        structure: Any = (tuple(takes.values()), {})
        return self._function(
            name or "pruned", structure, takes, specs, inputs, nest.flatten(results), len(inputs)
        )

    def _signature(self, key: str, signature: Any) -> ConcreteFunction:
        feeds, takes, fetches = [], {}, []
        gives: dict[str, Any] = {}
        for name, info in sorted(signature.inputs.items()):
            for keyword, tensor_name in _parts(name, info).items():
                feeds.append(tensor := self.graph.get_tensor_by_name(tensor_name))
                takes[keyword] = (
                    TensorSpec(info.tensor_shape, tensor.dtype.base_dtype, keyword)
                    if info.name and info.tensor_shape.dim
                    else _spec(tensor, keyword)
                )
        for name, info in sorted(signature.outputs.items()):
            elements = [self.graph.as_graph_element(part) for part in _parts(name, info).values()]
            fetches += elements
            if info.HasField("composite_tensor"):
                gives[name] = decode_type_spec(info.composite_tensor.type_spec)
            elif info.HasField("coo_sparse"):
                gives[name] = SparseTensorSpec(info.tensor_shape, info.dtype)
            else:
                gives[name] = (
                    TensorSpec(info.tensor_shape, info.dtype % 100 or elements[0].dtype, name)
                    if ":" in info.name
                    else None
                )
        order = sorted(range(len(feeds)), key=list(takes).__getitem__)
        takes = dict(sorted(takes.items()))
        return self._function(
            f"The signature {key!r}",
            ((), takes),
            takes,
            gives,
            [feeds[i] for i in order],
            fetches,
            int(len(feeds) == 1),
        )

    def _function(
        self,
        name: str,
        structure: Any,
        takes: Mapping[str, Any],
        gives: Any,
        feeds: Sequence[SymbolicTensor],
        fetches: Sequence[Any],
        positional: int,
    ) -> ConcreteFunction:
        def make_plan(_: object) -> Plan:
            return plan_of(self.graph, self._session._open_resources(), feeds, fetches, name=name)

        make_function = functools.partial(pruned, "pruned", self.graph, feeds, fetches, self._owner)
        return ConcreteFunction(
            name, structure, gives, make_plan, list(takes), positional, None, make_function
        )


def _spec(tensor: SymbolicTensor, name: str | None = None) -> TensorSpec:
    return TensorSpec(tensor.shape, tensor.dtype.base_dtype, name or tensor.op.name)
