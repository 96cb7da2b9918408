"""Writing that survives a killed process, a full disk and a power cut.

A file is written as a draft beside its place, flushed to the disk, and then moved there in one
step. A draft that a killed process left is never read, and `remove_drafts` clears it away.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any, Self

from tailrace_base.errors import OpError
from tailrace_filesystems._backends import Path, _Local, located, move, open_binary

__all__ = ["Drafts", "chunks_of", "remove_drafts", "replace"]


class Drafts:
    """Files on their way to their places. Those not published by the end of the block go."""

    def __init__(self) -> None:
        self._names: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for name in self._names:
            _discard(name)

    def _new(self, path: Path) -> str:
        self._names.add(name := f"{os.fsdecode(path)}.{os.urandom(8).hex()}.draft")
        return name

    def write(self, path: Path, chunks: Iterable[Any]) -> str:
        """Write buffers, as they come, to a draft of `path`. Gives the draft's name."""
        with located(draft := self._new(path)) as (filesystem, name):
            file = filesystem.open(name, "wb")
        try:
            for chunk in chunks:  # Outside `located`, which would translate the caller's errors.
                with located(path):
                    file.write(chunk)
            with located(path):
                if filesystem is _Local:
                    file.flush()
                    os.fsync(file.fileno())
                file.close()
        finally:
            with contextlib.suppress(OSError):  # Closing tries a failed write again.
                file.close()
        return draft

    def duplicate(self, path: Path, source: Path) -> str:
        """A draft of `path` that holds what `source` does: a hard link, where those exist."""
        with located(source) as (filesystem, old), located(draft := self._new(path)) as (_, new):
            if filesystem is _Local:
                with contextlib.suppress(OSError):
                    os.link(old, new)
                    return draft
        return self.write(path, chunks_of(source))

    def publish(self, draft: str, path: Path) -> None:
        """Put a draft in its place. It is on the disk, under that name, when this returns."""
        with located(draft) as (_, old), located(path) as (filesystem, new):
            move(filesystem, old, new)
        if filesystem is _Local:
            with contextlib.suppress(OSError):  # Not every system can flush a directory.
                folder = os.open(os.path.dirname(new) or ".", os.O_RDONLY)
                try:
                    os.fsync(folder)
                finally:
                    os.close(folder)


def _discard(path: str) -> None:
    with contextlib.suppress(OpError), located(path) as (filesystem, name):
        filesystem.rm_file(name)


def chunks_of(path: Path) -> Iterator[bytes]:
    """A file's bytes, a few megabytes at a time."""
    with open_binary(path) as file:
        yield from iter(lambda: file.read(1 << 22), b"")


def replace(path: Path, chunks: Iterable[Any]) -> None:
    """Make some buffers the whole of a file, or else leave it as it was."""
    with Drafts() as drafts:
        drafts.publish(drafts.write(path, chunks), path)


def remove_drafts(folder: Path, pattern: str) -> None:
    """Remove the drafts in a folder of the files whose names match a regular expression."""
    folder = os.fsdecode(folder) or "."
    with located(folder) as (filesystem, name):
        found = [os.path.basename(item) for item in filesystem.ls(name, detail=False)]
    for draft in filter(re.compile(rf"(?:{pattern})\.[0-9a-f]{{16}}\.draft").fullmatch, found):
        _discard(f"{folder.removesuffix('/')}/{draft}")
