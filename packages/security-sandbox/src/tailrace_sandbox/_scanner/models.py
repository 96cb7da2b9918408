"""Scans a model on disk: first its files, which must be safe to open, and then its graphs."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any

import tailrace_formats as formats
from tailrace_filesystems import Path, gfile, read_bytes
from tailrace_sandbox._report import Finding, Report
from tailrace_sandbox._scanner import entries, files, keras
from tailrace_sandbox._scanner.verdicts import Verdicts

MAX_FINDINGS = 100
MAX_NAME = 200
_KERAS_FILE = "keras_metadata.pb"


def scan(
    model: Path, tags: str | Iterable[str] | None = None, allow_ops: Iterable[str] = ()
) -> Report:
    """Find what a model could do outside itself, without running any of it.

    `model` is a SavedModel, a frozen graph, a .meta file or a checkpoint. Without `tags`, every
    MetaGraph is scanned. The ops in `allow_ops` are not refused, but functions that they call are
    still looked into.
    """
    name = os.fsdecode(model)
    allowed = {allow_ops} if isinstance(allow_ops, str) else set(allow_ops)
    if unsafe := _capped(files.before_identifying(name)):
        return Report(unsafe)
    kind, path = formats.identify_model(name)
    if kind == "saved_model":
        return _saved_model(path, tags, allowed)
    if kind == "graph_def":
        graph, meta_graph = formats.read_graph_def(path), formats.protos.MetaGraphDef()
    else:
        folder = name if gfile.isdir(name) else formats.split_path(path)[0]
        prefix = path if kind == "checkpoint" else os.path.splitext(path)[0]
        if unsafe := _capped(files.of_checkpoint(folder, prefix, kind == "meta_graph")):
            return Report(unsafe)
        if kind == "checkpoint" and not gfile.exists(path := f"{path}.meta"):
            return Report()
        meta_graph = formats.read_meta_graph(path)
        graph = meta_graph.graph_def
    verdicts = Verdicts(graph, meta_graph, allowed, has_signatures=False)
    return Report(_capped(verdicts.findings()), _capped(verdicts.warnings()))


def _saved_model(folder: str, tags: str | Iterable[str] | None, allowed: set[str]) -> Report:
    if unsafe := _capped(files.within(folder, [*files.GRAPH_FILES, _KERAS_FILE])):
        return Report(unsafe)
    saved_model = formats.read_saved_model(folder)
    graphs = saved_model.meta_graphs
    graphs = graphs if tags is None else [formats.select_meta_graph(saved_model, tags)]
    verdicts = [Verdicts(graph.graph_def, graph, allowed, has_signatures=True) for graph in graphs]
    assets = (asset.filename for graph in graphs for asset in entries.assets_of(graph))
    findings = [files.asset_names(assets), files.within(folder, ["assets", "variables"])]
    return Report(
        _capped(*findings, *(v.findings() for v in verdicts)),
        _capped(_bytecode(folder, graphs), *(v.warnings() for v in verdicts)),
    )


def _bytecode(folder: str, meta_graphs: Iterable[Any]) -> Iterator[Finding]:
    found: list[Finding] = []
    if gfile.exists(path := gfile.join(folder, _KERAS_FILE)) and not gfile.isdir(path):
        found += keras.bytecode(read_bytes(path), _KERAS_FILE)
    for graph in meta_graphs:
        for node in graph.object_graph_def.nodes:
            if metadata := node.user_object.metadata:
                found += keras.bytecode(metadata.encode(), "saved_model.pb")
    yield from dict.fromkeys(found)


def _capped(*groups: Iterable[Finding]) -> tuple[Finding, ...]:
    def cut(text: str) -> str:
        return text if len(text) <= MAX_NAME else f"{text[: MAX_NAME - 3]}..."

    found = [
        Finding(cut(f.op), cut(f.node), tuple(map(cut, f.call_path)), f.risk)
        for f in itertools.islice(itertools.chain(*groups), MAX_FINDINGS + 1)
    ]
    if len(found) > MAX_FINDINGS:
        last = found[MAX_FINDINGS - 1]
        risk = f"{last.risk}. There are more, but only {MAX_FINDINGS} are listed"
        found[MAX_FINDINGS - 1 :] = [Finding(last.op, last.node, last.call_path, risk)]
    return tuple(found)
