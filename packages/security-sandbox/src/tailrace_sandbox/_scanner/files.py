"""Checks that a model's files are ordinary ones, and lie within its folder. None is opened."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import PureWindowsPath
from urllib.parse import unquote

from tailrace_sandbox._report import Finding
from tailrace_sandbox._scanner.entries import LOADING

OUTSIDE = "reads files outside the model's folder"
_SPECIAL = "is not an ordinary file, but a pipe, a socket or a device"


def local(path: str) -> str | None:
    """A path's name on the local disk, which alone has links and special files."""
    scheme, slashes, rest = path.partition("://")
    if not slashes or "/" in scheme:
        return path
    return rest if scheme.lower() in ("file", "") else None


def special(paths: Iterable[str]) -> Iterator[Finding]:
    """Findings for the paths that it could take for ever to open or read."""
    for path in paths:
        name = local(path)
        if name and os.path.exists(name) and not (os.path.isfile(name) or os.path.isdir(name)):
            yield Finding("File", path, (LOADING,), _SPECIAL)


def asset_names(names: Iterable[str]) -> Iterator[Finding]:
    """Findings for the assets whose names lead out of the assets folder."""
    for name in names:
        path = PureWindowsPath(unquote(name))  # It knows both separators, and drives.
        if path.anchor or ".." in path.parts or "\0" in name:
            yield Finding("Asset", name, (LOADING,), OUTSIDE)


def within(folder: str, paths: Iterable[str]) -> Iterator[Finding]:
    """Findings for the links and special files at and below some paths, which need not exist."""
    if (root := local(folder)) is None:
        outside = (path for path in paths if not path.startswith(folder) or "/../" in path)
        yield from (Finding("File", path, (LOADING,), OUTSIDE) for path in outside)
        return
    real_root, seen = os.path.realpath(root), set()
    names = [(path, local(path)) for path in paths]
    yield from (Finding("File", path, (LOADING,), OUTSIDE) for path, name in names if not name)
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
            yield Finding("File", os.path.relpath(path, root or "."), (LOADING,), risk)
