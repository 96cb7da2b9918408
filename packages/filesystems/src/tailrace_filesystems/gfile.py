"""`tf.io.gfile`: files on any filesystem. Paths may be text, bytes or path objects."""

from __future__ import annotations

import contextlib
import os
import posixpath
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tailrace_base.errors import (
    AlreadyExistsError,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    OpError,
    UnimplementedError,
)
from tailrace_filesystems import durable
from tailrace_filesystems._file import GFile
from tailrace_filesystems._interface import FileStatistics
from tailrace_filesystems._patterns import WILDCARD, matching_paths
from tailrace_filesystems._registry import SCHEME, Path, get_registered_schemes, locate, located

__all__ = [
    "FileStatistics",
    "GFile",
    "copy",
    "exists",
    "get_registered_schemes",
    "glob",
    "isdir",
    "join",
    "listdir",
    "makedirs",
    "mkdir",
    "remove",
    "rename",
    "rmtree",
    "stat",
    "walk",
]

_Listing = tuple[str, list[str], list[str]]


def stat(path: Path) -> FileStatistics:
    """The size, time of last change and kind of a file or directory."""
    with located(path) as (filesystem, name):
        return filesystem.stat(name)


def _find(path: Path) -> FileStatistics | None:
    try:
        return stat(path)
    except (NotFoundError, FailedPreconditionError):
        return None


def exists(path: Path) -> bool:
    """Whether there is a file or a directory at `path`."""
    return _find(path) is not None


def isdir(path: Path) -> bool:
    """Whether `path` is a directory that can be reached."""
    try:
        return stat(path).is_directory
    except OpError:
        return False


@contextlib.contextmanager
def _directory(path: Path) -> Iterator[tuple[Any, str]]:
    try:
        with located(path) as place:
            yield place
    except (NotFoundError, FailedPreconditionError):
        raise NotFoundError(f"There is no directory at {os.fsdecode(path)}.") from None


def listdir(path: Path) -> list[str]:
    """The bare names in a directory, in no set order."""
    with _directory(path) as (filesystem, name):
        return list(filesystem.listdir(name))


def walk(
    top: Path, topdown: bool = True, onerror: Callable[[OpError], Any] | None = None
) -> Iterator[_Listing]:
    """For each directory from `top` down: its path, its directories' names and its files' names.

    With `topdown`, a name that is taken out of the directories is not entered. A directory that is
    not there is passed over, after `onerror` is called with the error.
    """
    pending: list[str | _Listing] = [os.fsdecode(top)]
    while pending:
        if not isinstance(folder := pending.pop(), str):
            yield folder
            continue
        listing: _Listing = (folder, [], [])
        try:
            with _directory(folder) as (filesystem, name):
                for child, is_directory in filesystem._entries(name):
                    (listing[1] if is_directory else listing[2]).append(child)
        except NotFoundError as error:
            if onerror:
                onerror(error)
            continue
        if topdown:
            yield listing
        else:
            pending.append(listing)
        pending += (join(folder, child) for child in reversed(listing[1]))


def glob(pattern: Path | Iterable[Path]) -> list[str]:
    """The paths that match one pattern or several. No wildcard matches a "/"."""
    if isinstance(pattern, Iterable) and not isinstance(pattern, str | bytes | os.PathLike):
        return [path for each in pattern for path in glob(each)]
    if WILDCARD.search((text := os.fsdecode(pattern)).replace(os.sep, "/")):
        return matching_paths(text)
    return [text] if exists(text) else []


def mkdir(path: Path) -> None:
    """Make a directory within one that exists. Nothing happens if the name is taken."""
    with contextlib.suppress(AlreadyExistsError), located(path) as (filesystem, name):
        filesystem.mkdir(name or ".")


def makedirs(path: Path) -> None:
    """Make a directory and any parents that it lacks. It may exist already."""
    with located(path) as (filesystem, name):
        filesystem.makedirs(name)


def remove(path: Path) -> None:
    """Delete a file."""
    with located(path) as (filesystem, name):
        filesystem.remove(name)


def rmtree(path: Path) -> None:
    """Delete a directory and all that is in it, or a file."""
    if (found := _find(path)) is None:
        raise NotFoundError(f"There is nothing at {os.fsdecode(path)}.")
    with located(path) as (filesystem, name):
        (filesystem.rmtree if found.is_directory else filesystem.remove)(name)


def _refuse_to_replace(path: Path, overwrite: bool) -> None:
    if not overwrite and exists(path):
        raise AlreadyExistsError(f"{os.fsdecode(path)} exists. Pass overwrite=True to replace it.")


@contextlib.contextmanager
def _both(verb: str, src: Path, dst: Path) -> Iterator[None]:
    """A block whose failure may lie at either path, so that its message names both."""
    try:
        with located(src):
            yield
    except OpError as error:
        source, target = os.fsdecode(src), os.fsdecode(dst)
        cause = error.message.removeprefix(f"{source}: ")
        raise type(error)(f"Cannot {verb} {source} to {target}: {cause}") from None


def rename(src: Path, dst: Path, overwrite: bool = False) -> None:
    """Move a file or a directory within its filesystem. On a local disk this is one step."""
    _refuse_to_replace(dst, overwrite)
    (filesystem, old), (other, new) = locate(src), locate(dst)
    with _both("move", src, dst):
        if filesystem is not other:
            raise UnimplementedError("they are on two filesystems. Copy it, and then remove it.")
        if filesystem._is_same(old, new):
            filesystem.stat(old)
        else:
            filesystem.rename(old, new)


def copy(src: Path, dst: Path, overwrite: bool = False) -> None:
    """Copy a file, to any filesystem."""
    _refuse_to_replace(dst, overwrite)
    (filesystem, old), (other, new) = locate(src), locate(dst)
    with _both("copy", src, dst):
        if filesystem.stat(old).is_directory:
            raise InvalidArgumentError("it is a directory, and only a file can be copied.")
        if filesystem is not other:
            durable.replace(dst, durable.chunks_of(src))
        elif not filesystem._is_same(old, new):
            filesystem.copy(old, new)


def join(path: Path, *paths: Path) -> str:
    """Join the parts of a path: with "/" in a URI, and as `os.path.join` does otherwise."""
    first = os.fsdecode(path)
    return (posixpath if SCHEME.match(first) else os.path).join(first, *map(os.fsdecode, paths))
