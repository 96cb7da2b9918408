"""Writing that survives a killed process, a full disk and a power cut.

A file is written as a draft beside its place, flushed to the disk, and then moved there in one
step. A draft that a killed process left is never read, and `remove_drafts` clears it away.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable
from typing import Any, Self

from tailrace_base.errors import OpError
from tailrace_filesystems._binary import chunks_of, write_chunks
from tailrace_filesystems._local import LOCAL
from tailrace_filesystems._registry import Path, locate, located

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
        write_chunks(draft := self._new(path), chunks, draft_of=path)
        return draft

    def duplicate(self, path: Path, source: Path) -> str:
        """A draft of `path` that holds what `source` does: a hard link, where those exist."""
        with (
            located(source) as (filesystem, old),
            located(draft := self._new(path)) as (other, new),
        ):
            if filesystem is other is LOCAL:
                with contextlib.suppress(OSError):
                    os.link(old, new)
                    return draft
            elif filesystem is other:
                filesystem.copy(old, new)
                return draft
        return self.write(path, chunks_of(source))

    def publish(self, draft: str, path: Path) -> None:
        """Put a draft in its place. It is on the disk, under that name, when this returns."""
        with located(draft) as (_, old), located(path) as (filesystem, new):
            filesystem.rename(old, new)
        self._names.discard(draft)
        if filesystem is LOCAL:
            with contextlib.suppress(OSError):  # Not every system can flush a directory.
                folder = os.open(os.path.dirname(new) or ".", os.O_RDONLY)
                try:
                    os.fsync(folder)
                finally:
                    os.close(folder)


def _discard(path: str) -> None:
    with contextlib.suppress(OpError), located(path) as (filesystem, name):
        filesystem.remove(name)


def replace(path: Path, chunks: Iterable[Any]) -> None:
    """Make some buffers the whole of a file, or else leave it as it was."""
    if locate(path)[0]._writes_whole:
        return write_chunks(path, chunks)
    with Drafts() as drafts:
        drafts.publish(drafts.write(path, chunks), path)


def remove_drafts(folder: Path, pattern: str) -> None:
    """Remove the drafts in a folder of the files whose names match a regular expression."""
    folder = os.fsdecode(folder) or "."
    with located(folder) as (filesystem, name):
        found = list(filesystem.listdir(name))
    for draft in filter(re.compile(rf"(?:{pattern})\.[0-9a-f]{{16}}\.draft").fullmatch, found):
        _discard(f"{folder.removesuffix('/')}/{draft}")
