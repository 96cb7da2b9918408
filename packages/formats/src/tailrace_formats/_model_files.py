"""Reads the files that hold graphs, and tells which kind of model a path is.

TensorFlow reports a model that it cannot find or parse as an OSError. One that is there but damaged
is a DataLossError here as well, so that either `except` catches it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any, Literal

from tailrace_base.errors import DataLossError, NotFoundError
from tailrace_filesystems import Path, gfile, read_bytes
from tailrace_formats import _foreign, protos
from tailrace_formats._checkpoints import folders, table
from tailrace_formats._paths import split_path

ModelKind = Literal["saved_model", "graph_def", "meta_graph", "checkpoint"]

_NOTHING = "holds no saved_model.pb and no checkpoint."
_CONTROL_BYTE = re.compile(rb"[\0-\x08\x0e-\x1f]")
# A MetaGraphDef and a GraphDef both open with field 1, but only a node's has a name at its start.
_GRAPH_START = re.compile(rb"\n[\x80-\xff]*[\0-\x7f]\n|node\b")
_META_GRAPH_START = re.compile(
    rb"\n[\x80-\xff]*[\0-\x7f][\x12\x22\x2a]|\x12|(\xef\xbb\xbf)?(\s|#.*\n)*(meta_info|graph)_def\b"
)


class UnreadableModelError(DataLossError, OSError):
    """A file that should hold a graph is damaged, or is something else."""


def _read(cls: Any, path: str, has_graph: Callable[[Any], bool]) -> Any:
    """A proto in binary or text form. Any proto parses as any other, if with nothing in it."""
    data = read_bytes(path)
    parse = protos.parse if _CONTROL_BYTE.search(data, 0, 4096) else protos.parse_text
    try:
        message = parse(cls, data, path)
        if has_graph(message):
            return message
        cause = f"{path} is not a {cls.DESCRIPTOR.name}, or is cut short: it holds no graph."
    except DataLossError as error:
        cause = error.message
    if known := _foreign.describe(path):
        cause = f"{path} {known}"
    elif (folder := _saved_model_of(path)) and cls is not protos.SavedModel:
        cause += f" Load the folder {folder} as a SavedModel."
    elif cls is protos.SavedModel and _GRAPH_START.match(data):
        cause += " It looks like a frozen graph: read it as a GraphDef."
    raise UnreadableModelError(cause)


def _has_graph_def(meta_graph: Any) -> bool:
    return meta_graph.HasField("graph_def")


def read_graph_def(path: Path) -> Any:
    """The `GraphDef` in a binary or text file, such as a frozen graph."""
    return _read(protos.GraphDef, os.fsdecode(path), lambda graph: len(graph.node) > 0)


def read_meta_graph(path: Path) -> Any:
    """The `MetaGraphDef` in a binary or text file, such as the .meta beside a checkpoint."""
    name = os.fsdecode(path)
    if not gfile.exists(name):
        hint = f" Is {name}.meta meant?" if gfile.exists(f"{name}.meta") else ""
        raise OSError(f"The file {name} does not exist.{hint}")
    return _read(protos.MetaGraphDef, name, _has_graph_def)


def read_saved_model(export_dir: Path) -> Any:
    """The `SavedModel` proto in a folder's saved_model.pb or saved_model.pbtxt."""
    folder = os.fsdecode(export_dir)
    if path := _foreign.saved_model_file(folder):
        return _read(protos.SavedModel, path, lambda m: any(map(_has_graph_def, m.meta_graphs)))
    if not gfile.exists(folder):
        cause = "does not exist."
    elif parent := _saved_model_of(folder):
        cause = f"is one file of a SavedModel. Give its folder: {parent}"
    else:
        cause = (
            _foreign.describe(folder) or "is not a folder with a saved_model.pb or .pbtxt in it."
        )
    raise OSError(f"Cannot load a SavedModel: {folder} {cause}")


def _saved_model_of(path: str) -> str | None:
    folder, name = split_path(path)
    return (folder or ".") if name in ("saved_model.pb", "saved_model.pbtxt") else None


def identify_model(path: Path) -> tuple[ModelKind, str]:
    """The kind of model at a path as a person would type it, and the path that its reader takes.

    A saved_model.pb stands for its folder; a checkpoint's file or folder stands for its prefix.
    """
    name = os.fsdecode(path)
    if name and _foreign.saved_model_file(name):  # A web server may not admit to the folder.
        return "saved_model", name
    if gfile.isdir(name):
        found = folders.prefixes_in(name)
        if len(found) == 1 and not gfile.isdir(gfile.join(name, "variables")):
            return "checkpoint", found[0]
        if latest := folders.latest_checkpoint(name):
            return "checkpoint", latest
        raise OSError(f"The folder {name} {_foreign.describe(name) or _NOTHING}")
    prefix = folders.prefix_of(name)
    if gfile.exists(f"{prefix}.index"):
        return "checkpoint", prefix
    if not gfile.exists(name):
        if (shards := gfile.glob(name)) and all(map(table.is_table, shards)):
            return "checkpoint", name
        raise NotFoundError(f"{name} does not exist.{folders.suggestion(split_path(name)[0])}")
    start = _foreign.head(name)
    if (folder := _saved_model_of(name)) and not _GRAPH_START.match(start):
        return "saved_model", folder
    if prefix != name or table.is_table(name):
        return "checkpoint", prefix
    if cause := _foreign.describe(name):
        raise UnreadableModelError(f"{name} {cause}")
    is_meta = name.lower().endswith(".meta") or _META_GRAPH_START.match(start)
    return "meta_graph" if is_meta else "graph_def", name
