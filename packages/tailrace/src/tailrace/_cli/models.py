"""A model on disk, known from its protos alone: nothing here reads weights or runs an op."""

from __future__ import annotations

import functools
import os
from typing import Any

import tailrace_formats as formats
from tailrace_base.errors import InvalidArgumentError, NotFoundError
from tailrace_filesystems import gfile


def listed(*texts: str | None) -> list[str] | None:
    """The names in some flags' values, each of which may have several, with commas."""
    if not any(text is not None for text in texts):
        return None
    return [name for text in texts for name in map(str.strip, (text or "").split(",")) if name]


def chosen_signature(name: str | None, names: list[str]) -> str:
    """`name` if there is such a signature. With no name: the only one, or serving_default."""
    chosen = name or (names[0] if len(names) == 1 else "serving_default")
    if chosen not in names:
        raise NotFoundError(
            f"There is no signature {chosen!r}. Give --signature one of: {', '.join(names)}."
        )
    return chosen


class Model:
    """What a typed path turns out to be. A checkpoint with a .meta beside it is a meta_graph."""

    def __init__(self, path: str, tags: str | None = None) -> None:
        self.kind, self.path = formats.identify_model(path)
        if self.kind == "checkpoint" and gfile.exists(f"{self.path}.meta"):
            self.kind, self.path = "meta_graph", f"{self.path}.meta"
        self.given_tags = listed(tags)

    @functools.cached_property
    def saved_model(self) -> Any:
        """The `SavedModel` proto."""
        return formats.read_saved_model(self.path)

    @property
    def tag_sets(self) -> list[list[str]]:
        """The tags of each of a SavedModel's MetaGraphs."""
        return [sorted(graph.meta_info_def.tags) for graph in self.saved_model.meta_graphs]

    @functools.cached_property
    def tags(self) -> list[str]:
        """Those of the MetaGraph to use: as given, or the only one, or the one for serving."""
        available = self.tag_sets
        default = available[0] if len(available) == 1 else ["serve"]
        if (tags := sorted(set(self.given_tags or default))) not in available:
            choices = " or ".join(repr(",".join(tags)) for tags in available)
            raise NotFoundError(f"No MetaGraph has the tags {tags}. Give --tags {choices}.")
        return tags

    @functools.cached_property
    def meta_graph(self) -> Any:
        """The `MetaGraphDef` of a SavedModel or a .meta file."""
        if self.kind == "saved_model":
            return formats.select_meta_graph(self.saved_model, self.tags)
        return formats.read_meta_graph(self.path)

    @functools.cached_property
    def graph_def(self) -> Any:
        """The graph."""
        if self.kind == "checkpoint":
            raise InvalidArgumentError(
                f"{self.path} is a checkpoint: it has weights, but no graph to run. Give a "
                f"SavedModel, or put the graph beside it as {self.path}.meta."
            )
        is_frozen = self.kind == "graph_def"
        return formats.read_graph_def(self.path) if is_frozen else self.meta_graph.graph_def

    @functools.cached_property
    def nodes(self) -> dict[str, Any]:
        """The graph's nodes by name."""
        return {node.name: node for node in self.graph_def.node}

    @property
    def checkpoint(self) -> str | None:
        """The prefix of the checkpoint that goes with the model, if it has one."""
        if self.kind == "saved_model":
            prefix = gfile.join(self.path, "variables", "variables")
            has_variables = any(node.op.startswith("Var") for node in self.nodes.values())
            return prefix if has_variables or gfile.exists(f"{prefix}.index") else None
        if self.kind == "meta_graph":
            prefix = os.path.splitext(self.path)[0]
            if gfile.exists(f"{prefix}.index") or (gfile.exists(prefix) and prefix != self.path):
                return prefix
            return formats.latest_checkpoint(formats.split_path(self.path)[0] or ".")
        return self.path if self.kind == "checkpoint" else None

    @property
    def signatures(self) -> dict[str, Any]:
        """The `SignatureDef`s that are meant for callers."""
        found = self.meta_graph.signature_def if self.kind == "saved_model" else {}
        return {key: found[key] for key in sorted(found) if not key.startswith("__saved_model_")}

    def signature_name(self, name: str | None) -> str:
        """That of the signature which --signature means."""
        if not self.signatures:
            raise NotFoundError(f"{self.path} has no signatures. Name its tensors with --fetch.")
        return chosen_signature(name, list(self.signatures))
