"""Replaces several files of a folder in one step, and leaves its other files alone.

No system call does that. So each file is first swapped for a symbolic link that leads, by way of
one link named "current", to the same bytes. Turning "current" from the old files to the new ones is
the one step. The links are then swapped for what they lead to, by this process or by the next.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator

from tailrace_filesystems import gfile
from tailrace_filesystems._local import LOCAL
from tailrace_filesystems._registry import Path, located

_DRAFT = re.compile(r"\.[0-9a-f]{16}\.draft")


def files_in(folder: Path) -> list[str]:
    """The path of each file within a folder, the deepest first. Drafts are left out."""
    with gfile._directory(folder) as (filesystem, top):
        entries = sorted(filesystem._entries(top))
    nested, own = [], []
    for name, is_directory in entries:
        if not is_directory:
            own.append(name)
        elif not _DRAFT.fullmatch(name):
            nested += [f"{name}/{inner}" for inner in files_in(gfile.join(folder, name))]
    return nested + own


@contextlib.contextmanager
def replacing_files(folder: Path, obsolete: tuple[str, ...] = ()) -> Iterator[str]:
    """Give an empty folder, whose files move to `folder` if the block ends well.

    The `obsolete` ones go at the same moment. Where there are no links, as in a cloud's store, the
    files move one by one when all are written, those at the top last.
    """
    gfile.makedirs(folder)
    for name in filter(_DRAFT.fullmatch, gfile.listdir(folder)):
        _settle(folder, name)
    draft = f".{os.urandom(8).hex()}.draft"
    try:
        gfile.makedirs(new := gfile.join(folder, draft, "new"))
        yield new
        names = files_in(new)
        for name in names:
            gfile.makedirs(os.path.dirname(gfile.join(folder, name)))
        gone = [name for name in obsolete if name not in names]
        old = [name for name in (*names, *gone) if gfile.exists(gfile.join(folder, name))]
        with located(folder) as (filesystem, top):
            if old and filesystem is LOCAL and _switch(os.path.realpath(top), draft, old, names):
                return
        for name in names:
            gfile.rename(gfile.join(new, name), gfile.join(folder, name), overwrite=True)
        for name in set(old) - set(names):
            gfile.remove(gfile.join(folder, name))
    finally:
        _settle(folder, draft)


def _switch(folder: str, draft: str, old: list[str], new: list[str]) -> bool:
    """Make the one step, unless the filesystem lacks links."""
    draft = os.path.join(folder, draft)

    def point(path: str, target: str) -> None:
        start = os.path.realpath(os.path.dirname(path))
        os.symlink(os.path.relpath(f"{draft}/{target}", start), f"{draft}/link")
        os.replace(f"{draft}/link", path)

    try:
        for name in old:
            os.makedirs(os.path.dirname(kept := f"{draft}/old/{name}"), exist_ok=True)
            os.link(os.path.realpath(f"{folder}/{name}"), kept)
        point(f"{draft}/current", "old")
    except OSError:
        return False
    for name in dict.fromkeys(old + new):
        point(f"{folder}/{name}", f"current/{name}")
    point(f"{draft}/current", "new")
    return True


def _settle(folder: Path, draft: str) -> None:
    """Put files in place of the links into a draft, and then remove it."""
    with located(folder) as (filesystem, top):
        sides = [os.path.join(top, draft, side) for side in ("old", "new")]
        is_linked = filesystem is LOCAL and os.path.islink(os.path.join(top, draft, "current"))
        for name in {
            n for side in sides if is_linked and gfile.isdir(side) for n in files_in(side)
        }:
            if os.path.islink(path := os.path.join(top, name)) and draft in os.readlink(path):
                os.replace(os.path.realpath(path), path) if gfile.exists(path) else os.remove(path)
    if gfile.exists(path := gfile.join(folder, draft)):
        gfile.rmtree(path)
