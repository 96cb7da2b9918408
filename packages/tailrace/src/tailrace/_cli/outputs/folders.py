"""A folder of results: a part for each piece of the input, and `_SUCCESS` once all are there.

A part's name follows from its piece, and it appears in one step. So a piece that is run again,
after its first worker was killed, leaves each of its rows there once.
"""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from tailrace._cli.outputs import writers
from tailrace._cli.outputs.results import Results
from tailrace._cli.places import DRAFT, Place, replacing
from tailrace_base.errors import AlreadyExistsError, DataLossError
from tailrace_filesystems import durable, gfile

MARK = "_SUCCESS"


class Part(NamedTuple):
    """A file of results, and where its rows came from."""

    name: str
    rows: int
    source: str
    first: int
    last: int


class Folder(NamedTuple):
    """Where the parts go, and the ending that gives their format."""

    path: Place
    suffix: str

    def names(self) -> set[str]:
        """What it holds."""
        text = str(self.path)
        return {name.rstrip("/") for name in gfile.listdir(text)} if gfile.isdir(text) else set()

    def require_empty(self) -> None:
        """Results are never mixed with other files, and never replace any."""
        if names := self.names():
            held = f"holds {min(names)}, and no {MARK}"
            raise AlreadyExistsError(
                f"{self.path} {'holds finished results' if MARK in names else held}. Give "
                "--output a new or empty folder."
            )
        if self.path.exists() and not gfile.isdir(str(self.path)):
            raise AlreadyExistsError(f"{self.path} is a file. Give --output a new or empty folder.")

    def write(self, file: int, piece: int, rows: Iterable[Results]) -> str:
        """Write the part for a piece of a file, and give its name. Names sort as the rows do."""
        name = f"part-{file:06}-{piece:06}{self.suffix}"
        with replacing(self.path / name) as draft:
            writers.WRITERS[self.suffix](draft, rows)
        return name

    def remove_drafts(self) -> None:
        """Clear away what killed workers had begun."""
        if isinstance(self.path, Path):
            for draft in self.path.glob(f"{DRAFT}*"):
                shutil.rmtree(draft, ignore_errors=True)
        else:
            durable.remove_drafts(str(self.path), "part-.*")

    def finish(self, parts: Sequence[Part]) -> None:
        """Mark the folder as complete, having seen that it is."""
        if absent := {part.name for part in parts} - self.names():
            raise DataLossError(
                f"{min(absent)} was written, but is not in {self.path}. Every machine of a cluster "
                "must see the same folder: give a URI, or a shared disk."
            )
        report = {"rows": sum(part.rows for part in parts), "parts": [p._asdict() for p in parts]}
        with replacing(self.path / MARK) as draft:
            draft.write_text(json.dumps(report) + "\n")
