"""Checks that a model's files are ordinary ones and lie within its folder, before any is opened."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import PureWindowsPath
from urllib.parse import unquote

from tailrace_filesystems import gfile
from tailrace_formats import get_checkpoint_state, latest_checkpoint, split_path
from tailrace_sandbox._report import Finding
from tailrace_sandbox._scanner.entries import LOADING

GRAPH_FILES = ("saved_model.pb", "saved_model.pbtxt")
OUTSIDE = "reads files outside the model's folder"
_SPECIAL = "is not an ordinary file, but a pipe, a socket or a device"


def _finding(path: str, risk: str) -> Finding:
    return Finding("File", path, (LOADING,), risk)


def local(path: str) -> str | None:
    """A path's name on the local disk, which alone has links and special files."""
    if not (scheme := re.match(r"([A-Za-z][A-Za-z0-9.+-]*)://", path)):
        return path
    return path[scheme.end() :] if scheme[1].lower() == "file" else None


def before_identifying(path: str) -> Iterator[Finding]:
    """Findings for what `identify_model` could block on, or be sent elsewhere by."""
    if (name := local(path)) is not None:
        for match in [name] if os.path.lexists(name) else gfile.glob(name):
            if os.path.exists(match) and not (os.path.isfile(match) or os.path.isdir(match)):
                yield _finding(match, _SPECIAL)
    if not any(gfile.exists(gfile.join(path, name)) for name in GRAPH_FILES) and gfile.isdir(path):
        yield from _state_file(path)


def _state_file(folder: str) -> list[Finding]:
    """The file named "checkpoint" may name any URI, which must not even be asked for."""
    if unsafe := list(within(folder, ["checkpoint"])):
        return unsafe
    state = get_checkpoint_state(folder or ".")
    if state is None or local(state.model_checkpoint_path) is not None:
        return []
    return list(_within(folder, [state.model_checkpoint_path]))


def of_checkpoint(folder: str, prefix: str, or_latest: bool) -> Iterator[Finding]:
    """Findings for a checkpoint's files. A missing one may give way to the folder's latest."""
    (parent, stem), paths = split_path(prefix), [prefix]
    if local(prefix) is not None and gfile.isdir(parent or "."):
        pattern = re.compile(rf"{re.escape(stem)}(\.index|\.meta|\.data-.*)?")
        names = sorted(filter(pattern.fullmatch, gfile.listdir(parent or ".")))
        paths = [gfile.join(parent, name) for name in names] or gfile.glob(prefix)
    yield from _within(folder, paths)
    if or_latest and not gfile.exists(f"{prefix}.index"):
        if unsafe := _state_file(folder):
            yield from unsafe
        elif latest := latest_checkpoint(folder or "."):
            yield from of_checkpoint(folder, latest, or_latest=False)


def asset_names(names: Iterable[str]) -> Iterator[Finding]:
    """Findings for the assets whose names lead out of the assets folder."""
    return (Finding("Asset", name, (LOADING,), OUTSIDE) for name in names if _climbs(name))


def _climbs(name: str) -> bool:
    path = PureWindowsPath(unquote(name))  # It knows both separators, and drives.
    return bool(path.anchor) or ".." in path.parts or "\0" in name


def within(folder: str, names: Iterable[str]) -> Iterator[Finding]:
    """Findings for the links and special files at and below some names, which need not exist."""
    return _within(folder, [gfile.join(folder, name) for name in names])


def _within(folder: str, paths: list[str]) -> Iterator[Finding]:
    if (root := local(folder)) is None:
        start = gfile.join(folder, "")
        yield from (
            _finding(p, OUTSIDE)
            for p in paths
            if not p.startswith(start) or _climbs(p[len(start) :])
        )
        return
    real_root, seen = os.path.realpath(root), set()
    names = [(path, local(path)) for path in paths]
    yield from (_finding(path, OUTSIDE) for path, name in names if name is None)
    stack = [name for _, name in reversed(names) if name and os.path.lexists(name)]
    while stack:
        path, risk = stack.pop(), None
        try:
            real = os.path.realpath(path, strict=True)
            mode = os.stat(real).st_mode
            if os.path.commonpath([real_root, real]) != real_root:
                risk = OUTSIDE
            elif stat.S_ISDIR(mode) and real not in seen:
                seen.add(real)
                stack += [os.path.join(path, name) for name in sorted(os.listdir(real))]
            elif not stat.S_ISDIR(mode) and not stat.S_ISREG(mode):
                risk = _SPECIAL
        except OSError as error:
            risk = f"cannot be shown to lie within the model's folder: {error.strerror}"
        if risk:
            yield _finding(os.path.relpath(path, root or "."), risk)
