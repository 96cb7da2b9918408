"""`tf.io.gfile`: finding, moving and removing files. Paths may be text, bytes or path objects."""

from __future__ import annotations

import contextlib
import fnmatch
import os
import posixpath
import re
from typing import NamedTuple

from tailrace_base.errors import (
    AlreadyExistsError,
    FailedPreconditionError,
    NotFoundError,
    OpError,
    UnimplementedError,
)
from tailrace_filesystems import durable
from tailrace_filesystems._backends import SCHEME, Path, located, move, remove_tree

__all__ = [
    "FileStatistics",
    "copy",
    "exists",
    "glob",
    "isdir",
    "join",
    "listdir",
    "makedirs",
    "remove",
    "rename",
    "rmtree",
    "stat",
]


class FileStatistics(NamedTuple):
    """What `stat` tells. The time is 0 where the filesystem is not local."""

    length: int
    mtime_nsec: int
    is_directory: bool


def stat(path: Path) -> FileStatistics:
    """The size, time of last change and kind of a file or directory."""
    with located(path) as (filesystem, name):
        info = filesystem.info(name)
    return FileStatistics(info["size"] or 0, info.get("mtime_ns", 0), info["type"] == "directory")


def exists(path: Path) -> bool:
    """Whether there is a file or a directory at `path`."""
    try:
        stat(path)
    except (NotFoundError, FailedPreconditionError):
        return False
    return True


def isdir(path: Path) -> bool:
    """Whether `path` is a directory that can be reached."""
    try:
        return stat(path).is_directory
    except OpError:
        return False


def listdir(path: Path) -> list[str]:
    """The bare names in a directory, in no set order."""
    if not isdir(path):
        raise NotFoundError(f"There is no directory at {os.fsdecode(path)}.")
    with located(path) as (filesystem, name):
        return [posixpath.basename(item.rstrip("/")) for item in filesystem.ls(name, detail=False)]


def makedirs(path: Path) -> None:
    """Make a directory and any parents that it lacks. It may exist already."""
    try:
        with located(path) as (filesystem, name):
            filesystem.makedirs(name or ".", exist_ok=True)
    except AlreadyExistsError:
        raise FailedPreconditionError(f"{os.fsdecode(path)} is not a directory.") from None


def remove(path: Path) -> None:
    """Delete a file."""
    with located(path) as (filesystem, name):
        filesystem.rm_file(name)


def rmtree(path: Path) -> None:
    """Delete a directory and all that is in it."""
    with located(path) as (filesystem, name):
        remove_tree(filesystem, name)


def _refuse_to_replace(path: Path, overwrite: bool) -> None:
    if not overwrite and exists(path):
        raise AlreadyExistsError(f"{os.fsdecode(path)} exists. Pass overwrite=True to replace it.")


def rename(src: Path, dst: Path, overwrite: bool = False) -> None:
    """Move a file within its filesystem. On a local disk this is one step, for a directory too."""
    _refuse_to_replace(dst, overwrite)
    with located(dst) as (other, new), located(src) as (filesystem, old):
        if type(filesystem) is not type(other):
            raise UnimplementedError(
                f"{os.fsdecode(src)} cannot move to {os.fsdecode(dst)}, which is on another "
                "filesystem. Copy it, and then remove it."
            )
        move(filesystem, old, new)


def copy(src: Path, dst: Path, overwrite: bool = False) -> None:
    """Copy a file, to any filesystem. The copy appears whole or not at all."""
    _refuse_to_replace(dst, overwrite)
    durable.replace(dst, durable.chunks_of(src))


def join(path: Path, *paths: Path) -> str:
    """Join the parts of a path: with "/" in a URI, and as `os.path.join` does otherwise."""
    first = os.fsdecode(path)
    return (posixpath if SCHEME.match(first) else os.path).join(first, *map(os.fsdecode, paths))


def glob(pattern: Path | list[Path] | tuple[Path, ...]) -> list[str]:
    """The paths that match one pattern or several. No wildcard matches a "/"."""
    if isinstance(pattern, list | tuple):
        return [path for each in pattern for path in glob(each)]
    text = os.fsdecode(pattern).replace(os.sep, "/")
    wildcard = re.search(r"[*?[\\]", text)
    if not wildcard:
        return [text] if exists(text) else []
    fixed = text.rfind("/", 0, wildcard.start()) + 1
    found = [text[:fixed]]
    for part in filter(None, text[fixed:].split("/")):
        found = [path for folder in found for path in _matches(folder, part)]
    return found


def _matches(folder: str, part: str) -> list[str]:
    # fnmatch has no backslash, and negates a set with "!" alone.
    part = re.sub(r"\\([*?[])|\\(.)|\[\^", lambda m: f"[{m[1]}]" if m[1] else m[2] or "[!", part)
    with contextlib.suppress(NotFoundError):
        names = sorted(listdir(folder or "."))
        return [join(folder, name) for name in names if fnmatch.fnmatchcase(name, part)]
    return []
