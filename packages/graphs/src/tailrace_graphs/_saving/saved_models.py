"""`tf.saved_model.save`. Everything is traced and encoded before the folder is touched."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from tailrace_base import get_logger
from tailrace_base.errors import NotFoundError
from tailrace_filesystems import Path, durable, gfile, replacing_files
from tailrace_formats import protos, schemas, strip_debug_ops
from tailrace_graphs._building.graph import PRODUCER
from tailrace_graphs._compiler.ir import OWN_OPS
from tailrace_graphs._saving.library import FunctionLibrary
from tailrace_graphs._saving.objects import SavedObjects
from tailrace_graphs._saving.options import SaveOptions
from tailrace_graphs._saving.serving import ServingGraph
from tailrace_graphs._tracing.concrete import ConcreteFunction
from tailrace_graphs._tracing.function import PolymorphicFunction
from tailrace_tensors import name_scope, nest
from tailrace_tensors.extend import Asset, Trackable, TrackableResource, context

_TENSORFLOW_VERSION = "2.21.0"  # Whose files these are like. Some readers go by it.
_PYTHON_OPS = {"PyFunc", "PyFuncStateless", "EagerPyFunc"}
_log = get_logger(__name__)


def save(
    obj: Any, export_dir: Path, signatures: Any = None, options: SaveOptions | None = None
) -> None:
    """Write an object, with the variables, tables, assets and functions that it leads to.

    `signatures` is a function, or a dict of them, for callers that have no Python. By default it is
    the object's one function that has an `input_signature`. A model that is at `export_dir` already
    stays whole until the new one is.
    """
    if context.graph is not None and context.graph.building_function:
        raise AssertionError("tf.saved_model.save cannot be called inside a tf.function.")
    if not isinstance(obj, Trackable):
        raise ValueError(
            f"Only a trackable object, such as a tf.Module, can be saved, but got {obj!r:.80}."
        )
    folder, saved = os.fsdecode(export_dir), protos.SavedModel(saved_model_schema_version=1)
    with context.using(None), context.distributing(None), name_scope(""):
        objects = SavedObjects(obj, signatures)
        assets = _asset_files(objects.graph.nodes)
        _fill(saved.meta_graphs.add(), objects, assets, options or SaveOptions())
        data = protos.serialize(saved)
        with replacing_files(folder, _obsolete(folder)) as draft:
            objects.graph.write(gfile.join(draft, "variables", "variables"))
            for name, source in dict(assets.values()).items():
                gfile.makedirs(gfile.join(draft, "assets"))
                gfile.copy(source, gfile.join(draft, "assets", name))
            durable.replace(gfile.join(draft, "saved_model.pb"), [data])
    gfile.makedirs(gfile.join(folder, "assets"))


def contains_saved_model(export_dir: Path) -> bool:
    """Whether a folder has the main file of a SavedModel."""
    return any(gfile.exists(gfile.join(export_dir, f"saved_model.{x}")) for x in ("pb", "pbtxt"))


def _obsolete(folder: str) -> tuple[str, ...]:
    """What an earlier model may have left that would not fit the new one."""
    variables = gfile.join(folder, "variables")
    names = gfile.listdir(variables) if gfile.isdir(variables) else ()
    shards = (f"variables/{name}" for name in names if name.startswith("variables.data-"))
    return "saved_model.pbtxt", "fingerprint.pb", "keras_metadata.pb", *shards


def _asset_files(nodes: Iterable[Any]) -> dict[int, tuple[str, str]]:
    """Each asset's name in the model and its path, by its node. Two files never share a name."""
    sources: dict[str, str] = {}
    found = {}
    for number, item in enumerate(nodes):
        if isinstance(item, Asset):
            if not gfile.exists(path := os.fsdecode(item.asset_path.numpy())):
                raise NotFoundError(f"The asset {path} does not exist, so it cannot be saved.")
            stem = name = os.path.basename(path)
            count = 0
            while sources.setdefault(name, path) != path:
                name = f"{stem}_{(count := count + 1)}"
            found[number] = name, path
    return found


def _fill(
    meta_graph: Any, objects: SavedObjects, assets: dict[int, tuple[str, str]], options: SaveOptions
) -> None:
    from tailrace_graphs.distribute._saving import as_one_replica

    graph_def, info = meta_graph.graph_def, meta_graph.meta_info_def
    library = FunctionLibrary(graph_def.library, options.experimental_custom_gradients)
    for number, item in enumerate(objects.graph.nodes):
        if isinstance(item, TrackableResource):
            library.creates(objects.step_of(number, "_create_resource"))
    places = {number: place for place, number in enumerate(assets)}
    meta_graph.object_graph_def.CopyFrom(objects.encode(library, places))
    serving = ServingGraph(meta_graph, objects, library)
    serving.add_constants()
    for number, (name, _) in assets.items():
        serving.add_asset(number, name)
    for key, signature in objects.signatures.items():
        serving.add_signature(key, signature)
    serving.add_init_op()
    if not options.experimental_skip_saver:
        with as_one_replica():
            serving.add_saver()
    for alias, given in options.function_aliases.items():
        for trace in _aliased(alias, given):
            info.function_aliases[library.name(trace._function, is_own=True)] = alias
    library.finish()
    graph_def.versions.producer, graph_def.versions.min_consumer = PRODUCER, 12
    info.tags[:] = ["serve", *(options.extra_tags or ())]
    info.tensorflow_version, info.tensorflow_git_version = _TENSORFLOW_VERSION, "tailrace"
    info.stripped_default_attrs = True
    if options.experimental_debug_stripper:
        strip_debug_ops(graph_def)
    _check_ops(graph_def, options.namespace_whitelist)


def _aliased(alias: str, given: Any) -> list[ConcreteFunction]:
    is_function = isinstance(given, PolymorphicFunction)
    traces = given._list_all_concrete_functions() if is_function else nest.flatten(given)
    if not all(isinstance(trace, ConcreteFunction) for trace in traces):
        raise TypeError(
            f"The alias {alias!r} must be for a tf.function or for concrete functions, but is for "
            f"{given!r:.80}."
        )
    return traces


def _check_ops(graph_def: Any, namespaces: list[str] | None) -> None:
    functions = graph_def.library.function
    users = {node.op: f.signature.name for f in functions for node in f.node_def}
    foreign = users.keys() - {f.signature.name for f in functions} - set(schemas.op_names())
    if own := sorted(op for op in foreign if op.startswith(OWN_OPS)):
        raise ValueError(
            f"{users[own[0]]} combines the replicas of a strategy, so it cannot be saved. Save the "
            "function that one replica runs."
        )
    spaced = {op: op.partition(">")[0] for op in sorted(foreign) if ">" in op}
    if namespaces is not None and (
        refused := [op for op in spaced if spaced[op] not in namespaces]
    ):
        raise ValueError(f"The ops {refused} are of namespaces that namespace_whitelist lacks.")
    for op in sorted(users.keys() & _PYTHON_OPS):
        _log.warning(
            "%s calls Python through %s (tf.py_function or tf.numpy_function). A SavedModel cannot "
            "hold that code, so this call will fail in any other process.",
            *(users[op], op),
        )
    for op in sorted(foreign):
        _log.warning("%s uses %s, which TensorFlow lacks: a loader must define it.", users[op], op)
