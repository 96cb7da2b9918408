"""`tailrace strip`: a copy of a model without its checks and prints."""

from __future__ import annotations

import collections
import os
from collections.abc import Mapping

from tailrace._cli.models import Model
from tailrace_base.errors import AlreadyExistsError, InvalidArgumentError
from tailrace_filesystems import durable, files_in, gfile, replacing_files
from tailrace_formats import protos, split_path, strip_debug_ops

_REWRITTEN = ("saved_model.pb", "saved_model.pbtxt", "fingerprint.pb")


def copy(model: Model, target: str) -> Mapping[str, int]:
    """Write the copy. Gives how many of each op it lacks."""
    if model.kind not in ("saved_model", "graph_def"):
        raise InvalidArgumentError(
            f"strip takes a SavedModel or a frozen graph, but {model.path} is a checkpoint's file."
        )
    _require_room(model, target)
    if model.kind == "graph_def":
        removed = strip_debug_ops(model.graph_def)
        data = protos.serialize(model.graph_def, as_text=target.lower().endswith(".pbtxt"))
        gfile.makedirs(split_path(target)[0])
        durable.replace(target, [data])
        return removed
    counts = collections.Counter[str]()
    for meta_graph in model.saved_model.meta_graphs:
        counts.update(strip_debug_ops(meta_graph.graph_def))
    names = [name for name in files_in(model.path) if name not in _REWRITTEN]
    with replacing_files(target) as draft:
        for name in names:
            gfile.makedirs(os.path.dirname(path := gfile.join(draft, name)))
            gfile.copy(gfile.join(model.path, name), path)
        durable.replace(gfile.join(draft, "saved_model.pb"), [protos.serialize(model.saved_model)])
    return counts


def _require_room(model: Model, target: str) -> None:
    paths = (path.removeprefix("file://") for path in (model.path, target))
    source, place = (gfile.join(p if "://" in p else os.path.realpath(p), "") for p in paths)
    if place.startswith(source):
        raise InvalidArgumentError(
            f"OUT must lie outside IN, which strip never changes, but {target} is "
            f"{'' if place == source else 'within '}{model.path}."
        )
    is_fit = model.kind == "saved_model" and gfile.isdir(target) and not files_in(target)
    if gfile.exists(target) and not is_fit:
        raise AlreadyExistsError(f"{target} is in use. Give a new path as OUT, or remove this one.")


def lines(removed: Mapping[str, int], target: str) -> list[str]:
    """What to tell the user."""
    listed = ", ".join(f"{count} {op}" for op, count in sorted(removed.items()))
    return [
        f"Wrote {target} without {listed}." if listed else f"Wrote {target}. No op was removed."
    ]
