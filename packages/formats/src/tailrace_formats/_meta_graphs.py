"""Chooses a SavedModel's `MetaGraphDef`, and finds what must be fed and run when it is loaded."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import PureWindowsPath
from typing import Any

from tailrace_base.errors import InvalidArgumentError
from tailrace_filesystems import Path, gfile
from tailrace_formats import protos

_INIT_SIGNATURE = "__saved_model_init_op"


def select_meta_graph(saved_model: Any, tags: str | Iterable[str] | None = None) -> Any:
    """The `MetaGraphDef` that has exactly these tags or, with no tags given, the only one."""
    graphs = saved_model.meta_graphs
    available = [sorted(set(graph.meta_info_def.tags)) for graph in graphs]
    if tags is None:
        if len(graphs) == 1:
            return graphs[0]
        raise ValueError(
            f"The SavedModel has {len(graphs)} MetaGraphs, so tags must choose one. The tag sets "
            f"available are {available}."
        )
    wanted = sorted({tags} if isinstance(tags, str) else set(tags))
    if wanted in available:
        return graphs[available.index(wanted)]
    # TensorFlow's loaders for the two generations of SavedModel differ in the class.
    is_tf2 = len(graphs) == 1 and graphs[0].HasField("object_graph_def")
    raise (ValueError if is_tf2 else RuntimeError)(
        f"The SavedModel has no MetaGraph with the tags {wanted}. The tag sets available are "
        f"{available}."
    )


def asset_paths(meta_graph: Any, export_dir: Path) -> dict[str, str]:
    """The path to feed for each asset, by the name of its tensor, in the order of the file."""
    assets = list(meta_graph.asset_file_def)
    if not assets and "saved_model_assets" in meta_graph.collection_def:
        packed = meta_graph.collection_def["saved_model_assets"].any_list.value
        source = f"An asset of {os.fsdecode(export_dir)}"
        assets = [protos.parse(protos.AssetFileDef, item.value, source) for item in packed]
    for asset in assets:
        name = PureWindowsPath(asset.filename)  # It knows both separators, and drives.
        if name.anchor or ".." in name.parts:
            raise InvalidArgumentError(
                f"The SavedModel names the asset {asset.filename!r}, which lies outside its assets "
                "folder. It will not be read."
            )
    return {a.tensor_info.name: gfile.join(export_dir, "assets", a.filename) for a in assets}


def init_op_name(meta_graph: Any) -> str | None:
    """The name of the node to run once variables are restored, such as one that fills tables."""
    if _INIT_SIGNATURE in meta_graph.signature_def:
        outputs = meta_graph.signature_def[_INIT_SIGNATURE].outputs
        if _INIT_SIGNATURE in outputs:
            return outputs[_INIT_SIGNATURE].name.partition(":")[0]
    for key in ("saved_model_main_op", "legacy_init_op"):
        if key in meta_graph.collection_def:
            names = list(meta_graph.collection_def[key].node_list.value)
            if len(names) != 1:
                raise RuntimeError(f"A SavedModel must have one {key}, but this has {names}.")
            return names[0].partition(":")[0]
    return None
