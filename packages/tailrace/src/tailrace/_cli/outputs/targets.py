"""What `--output` names: a file, whose ending gives its format, or a folder of parts."""

from __future__ import annotations

import os

import typer

from tailrace._cli import extras, places
from tailrace._cli.outputs.folders import Folder
from tailrace._cli.outputs.writers import WRITERS

_PART_FORMATS = ("jsonl", "csv", "parquet")


def target(output: str | None, kind: str | None, has_rows: bool) -> places.Place | Folder | None:
    """With rows, a name that has no ending, or ends in a slash, is a folder of `kind` files."""
    if output is None:
        return None
    if output == "-":
        raise typer.BadParameter("leave --output out to print the results.")
    found: places.Place | Folder = places.place(output)
    if has_rows and output and (output.endswith(("/", os.sep)) or not found.suffix):
        ending = found.suffix.lower()[1:]
        kind = (kind or (ending if ending in _PART_FORMATS else "jsonl")).lower().lstrip(".")
        if kind not in _PART_FORMATS:
            raise typer.BadParameter(f"--output-format must be {' or '.join(_PART_FORMATS)}.")
        found = Folder(places.place(output), f".{kind}")
    elif found.suffix.lower() not in WRITERS:
        folder = ", or in / for a folder" * has_rows
        raise typer.BadParameter(f"--output must end in {' or '.join(WRITERS)}{folder}.")
    if found.suffix.lower() == ".parquet":
        extras.require("parquet", "pyarrow", "Writing Parquet")
    return found
