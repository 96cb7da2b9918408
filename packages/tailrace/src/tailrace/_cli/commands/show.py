"""`tailrace show`: a report made from protos and a checkpoint's index, without JAX or weights."""

from __future__ import annotations

import contextlib
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tailrace._cli import graph_ends
from tailrace._cli.models import Model
from tailrace._cli.outputs.terminal import Line, note
from tailrace._cli.ports import shape_text
from tailrace_filesystems import gfile
from tailrace_formats import (
    dtypes,
    init_op_name,
    load_checkpoint,
    reachable_ops,
    schemas,
    shape_from_proto,
    split_path,
)
from tailrace_graphs import supported_ops

MAX_LISTED = 40  # Variables or likely outputs of a graph, in the text for a person.

_KINDS = {
    "saved_model": "SavedModel",
    "graph_def": "Frozen graph",
    "meta_graph": "MetaGraph",
    "checkpoint": "Checkpoint",
}


def describe(model: Model, signature: str | None = None) -> dict[str, Any]:
    """Everything that `show` tells, as `--json` prints it."""
    report: dict[str, Any] = {"kind": model.kind, "path": model.path}
    if model.kind == "saved_model":
        version = model.meta_graph.meta_info_def.tensorflow_version
        report |= {"tensorflow_version": version, "tags": model.tags, "tag_sets": model.tag_sets}
    found = model.signatures
    names = [model.signature_name(signature)] if signature else found
    report["signatures"] = {name: _signature(model, found[name]) for name in names}
    is_tf2 = model.kind == "saved_model" and model.meta_graph.HasField("object_graph_def")
    if model.kind != "checkpoint" and not found and not is_tf2:
        report["graph"] = _graph(model)
    return report | {"variables": _variables(model)}


def _verdict(model: Model, fetches: Iterable[str], feeds: Iterable[str] = ()) -> dict[str, Any]:
    ops = reachable_ops(model.graph_def, fetches, feeds)
    if model.kind == "saved_model" and (init := init_op_name(model.meta_graph)):
        ops |= reachable_ops(model.graph_def, [init])
    missing = sorted(ops - supported_ops())
    return {"can_run": not missing, "missing_ops": missing}


def _tensors(info: Any) -> list[str]:
    """The names of the dense tensors that a `TensorInfo` is made of."""
    if info.HasField("coo_sparse"):
        return [name for _, name in info.coo_sparse.ListFields()]
    if info.HasField("composite_tensor"):
        return [name for part in info.composite_tensor.components for name in _tensors(part)]
    return [info.name]


def _dtype_name(number: int) -> str | None:
    with contextlib.suppress(TypeError):
        return dtypes.from_enum(number).base_dtype.name
    return None


def _info(info: Any) -> dict[str, Any]:
    dtype, shape, kind = info.dtype, info.tensor_shape, "sparse"
    if info.HasField("composite_tensor"):
        spec = info.composite_tensor.type_spec
        kinds = {spec.SPARSE_TENSOR_SPEC: "sparse", spec.RAGGED_TENSOR_SPEC: "ragged"}
        kind = kinds.get(spec.type_spec_class, "composite")
        if kind != "composite" and len(state := spec.type_state.tuple_value.values) > 1:
            shape, dtype = state[0].tensor_shape_value, state[1].tensor_dtype_value
    where = {"tensor": info.name} if info.name else {"kind": kind, "tensors": _tensors(info)}
    return {"dtype": _dtype_name(dtype), "shape": shape_from_proto(shape), **where}


def _signature(model: Model, signature: Any) -> dict[str, Any]:
    feeds, fetches = (
        [name for info in infos.values() for name in _tensors(info)]
        for infos in (signature.inputs, signature.outputs)
    )
    return {
        "inputs": {
            name: _info(info) | {"optional": name in signature.defaults}
            for name, info in sorted(signature.inputs.items())
        },
        "outputs": {name: _info(info) for name, info in sorted(signature.outputs.items())},
        **_verdict(model, fetches, feeds),
    }


def _node(model: Model, name: str) -> dict[str, Any]:
    """What its node's attributes tell of a tensor."""
    node = model.nodes[graph_ends.node_name(name)]
    schema, attrs, tensor = schemas.find(node.op), node.attr, graph_ends.tensor_name(name)
    index, dtype, shape = int(tensor.rpartition(":")[2]), None, None
    if schema and schema.outputs:
        output = schema.outputs[0]
        if output.type_attr in attrs:
            types = attrs[output.type_attr].list.type[index:] or [attrs[output.type_attr].type]
            dtype = _dtype_name(types[0])
        elif known := output.dtype or schema.defaults.get(output.type_attr):
            dtype = known.name
    for key in ("_output_shapes", "output_shapes"):
        if key in attrs and index < len(attrs[key].list.shape):
            shape = shape_from_proto(attrs[key].list.shape[index])
    if node.op.startswith("Placeholder") and "shape" in attrs:
        shape = shape_from_proto(attrs["shape"].shape)
        # Before version 22 of the format, a shape without axes meant any shape.
        shape = None if shape == () and model.graph_def.versions.producer < 22 else shape
    return {"dtype": dtype, "shape": shape, "tensor": tensor}


def _graph(model: Model) -> dict[str, Any]:
    outputs = graph_ends.likely_outputs(model.nodes)
    inputs = graph_ends.inputs(model.nodes, outputs)
    optional = {name for name, node in model.nodes.items() if node.op == "PlaceholderWithDefault"}
    return {
        "inputs": {name: _node(model, name) | {"optional": name in optional} for name in inputs},
        "outputs": {name: _node(model, name) for name in outputs},
        **_verdict(model, outputs, set(inputs) - optional),
    }


def _lacks_shards(prefix: str) -> bool:
    folder, name = split_path(prefix)
    if not gfile.isdir(folder or "."):  # A web server need not list its files.
        return False
    shard = re.compile(rf"{re.escape(name)}\.data-\d+-of-(\d+)")
    counts = [int(m[1]) for m in map(shard.fullmatch, gfile.listdir(folder or ".")) if m]
    return gfile.exists(f"{prefix}.index") and len(counts) < min(counts, default=1)


def _variables(model: Model) -> dict[str, Any]:
    if not (prefix := model.checkpoint):
        return {}
    reader = load_checkpoint(prefix)
    if _lacks_shards(prefix):
        note(f"Warning: {prefix} lacks some of its data files, so its weights cannot be loaded.")
    shapes, types = reader.get_variable_to_shape_map(), reader.get_variable_to_dtype_map()
    found = {key: {"dtype": types[key].name, "shape": shapes[key]} for key in sorted(shapes)}
    if model.kind != "saved_model":
        return found
    found.pop("_CHECKPOINTABLE_OBJECT_GRAPH", None)
    return {key.removesuffix("/.ATTRIBUTES/VARIABLE_VALUE"): item for key, item in found.items()}


def _table(label: str, items: Mapping[str, Any], limit: int | None) -> Iterator[Line]:
    shown = dict(itertools.islice(items.items(), limit))
    width = min(60, max(map(len, shown), default=0))
    for name, item in shown.items():
        shape = "" if item["shape"] is None else shape_text(item["shape"])
        facts = [item.get("kind"), item["dtype"], shape, item.get("optional") and "(optional)"]
        text = " ".join(filter(None, facts))
        yield [(f"  {label}", "dim"), (name.ljust(width), "cyan"), (f"  {text}", "")]
    if len(items) > len(shown):
        yield [(f"  and {len(items) - len(shown):,} more, which --json lists", "dim")]


def _call(title: str, call: dict[str, Any], limit: int | None = None) -> Iterator[Line]:
    lack = f"cannot run: no kernel for {', '.join(call['missing_ops'])}"
    yield []
    yield [(title, "bold"), ("  ", ""), ("can run", "green") if call["can_run"] else (lack, "red")]
    yield from _table("input   ", call["inputs"], None)
    yield from _table("output  ", call["outputs"], limit)


def lines(report: dict[str, Any]) -> Iterator[Line]:
    """The report, for a person."""
    yield [(_KINDS[report["kind"]], "bold"), (f" {report['path']}", "")]
    if report["kind"] == "saved_model":
        version = report["tensorflow_version"] or "of unknown version"
        others = "; ".join(",".join(t) for t in report["tag_sets"] if t != report["tags"])
        text = f"Saved by TensorFlow {version}, with the tags {','.join(report['tags'])}"
        yield [(text + (f" (--tags chooses among the others: {others})" if others else ""), "")]
        if not report["signatures"]:
            yield [("It has no signatures.", "")]
    for name, signature in report["signatures"].items():
        yield from _call(f"Signature {name}", signature)
    if "graph" in report:
        yield from _call("Placeholders and likely outputs", report["graph"], MAX_LISTED)
    if variables := report["variables"]:
        values = sum(math.prod(item["shape"]) for item in variables.values())
        yield []
        yield [("Variables", "bold"), (f"  {len(variables):,}, of total size {values:,}", "")]
        yield from _table("", variables, None if report["kind"] == "checkpoint" else MAX_LISTED)
