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
_GRAPH_FILES = ("saved_model.pb", "saved_model.pbtxt", "keras_metadata.pb")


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
    opened = [name, gfile.join(name, "checkpoint")]
    if unsafe := _capped(files.special(opened if gfile.exists(name) else gfile.glob(name))):
        return Report(unsafe)
    kind, path = formats.identify_model(name)
    if kind == "saved_model":
        return _saved_model(path, tags, allowed)
    if kind == "graph_def":
        meta_graph = formats.protos.MetaGraphDef(graph_def=formats.read_graph_def(path))
    else:
        folder = name if gfile.isdir(name) else formats.split_path(path)[0]
        prefix = path if kind == "checkpoint" else os.path.splitext(path)[0]
        if unsafe := _capped(_checkpoint_files(folder, prefix, kind == "meta_graph")):
            return Report(unsafe)
        if kind == "checkpoint" and not gfile.exists(path := f"{path}.meta"):
            return Report()
        meta_graph = formats.read_meta_graph(path)
    verdicts = Verdicts(meta_graph, False, allowed)
    return Report(_capped(verdicts.findings()), _capped(verdicts.warnings()))


def _saved_model(folder: str, tags: str | Iterable[str] | None, allowed: set[str]) -> Report:
    def check(*names: str) -> Iterator[Finding]:
        return files.within(folder, [gfile.join(folder, name) for name in names])

    if unsafe := _capped(check(*_GRAPH_FILES)):
        return Report(unsafe)
    saved_model = formats.read_saved_model(folder)
    graphs = saved_model.meta_graphs
    graphs = graphs if tags is None else [formats.select_meta_graph(saved_model, tags)]
    verdicts = [Verdicts(graph, True, allowed) for graph in graphs]
    assets = (asset.filename for graph in graphs for asset in entries.assets_of(graph))
    findings = [files.asset_names(assets), check("assets", "variables")]
    return Report(
        _capped(*findings, *(v.findings() for v in verdicts)),
        _capped(_bytecode(folder, graphs), *(v.warnings() for v in verdicts)),
    )


def _checkpoint_files(folder: str, prefix: str, may_use_latest: bool) -> Iterator[Finding]:
    """A .meta with no checkpoint of its own name is restored from the latest in its folder."""
    parent, stem = formats.split_path(prefix)
    names = gfile.listdir(parent or ".") if files.local(prefix) is not None else []
    own = [gfile.join(parent, n) for n in names if n == stem or n.startswith(f"{stem}.")]
    own = [path for path in own if not gfile.isdir(path)]
    yield from files.within(folder, own or (gfile.glob(prefix) if names else [prefix]))
    if may_use_latest and not gfile.exists(f"{prefix}.index"):
        if unsafe := list(files.within(folder, [gfile.join(folder, "checkpoint")])):
            yield from unsafe
        elif latest := formats.latest_checkpoint(folder or "."):
            yield from _checkpoint_files(folder, latest, False)


def _bytecode(folder: str, meta_graphs: Iterable[Any]) -> Iterator[Finding]:
    found: list[Finding] = []
    if gfile.exists(path := gfile.join(folder, "keras_metadata.pb")) and not gfile.isdir(path):
        found += keras.bytecode(read_bytes(path), "keras_metadata.pb")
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
