"""The files that `--rows` names, and the format of each."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

import typer

from tailrace._cli import extras
from tailrace._cli.inputs.tables.csv_records import CsvReader
from tailrace._cli.inputs.tables.json_records import JsonReader
from tailrace._cli.inputs.tables.parquet_records import ParquetReader
from tailrace._cli.inputs.tables.reader import Reader
from tailrace._cli.inputs.tables.tf_records import RecordReader
from tailrace._cli.places import Place, Uri, place
from tailrace_base.errors import InvalidArgumentError, NotFoundError
from tailrace_filesystems import gfile

READERS: dict[str, type[Reader]] = {
    **dict.fromkeys(("csv", "tsv", "txt"), CsvReader),
    **dict.fromkeys(("jsonl", "ndjson"), JsonReader),
    **dict.fromkeys(("parquet", "pq"), ParquetReader),
    **dict.fromkeys(("tfrecord", "tfrecords", "tfrec"), RecordReader),
}
_ENDING = re.compile(r"\.(\w+)(?:-\d+-of-\d+)?(?:\.gz)?$")


class Source(NamedTuple):
    """A file of rows."""

    path: Place
    reader: type[Reader]


def _matches(pattern: str) -> list[Place]:
    """A name that exists is taken literally. As in Hadoop, a name with . or _ first is no data."""
    path = place(os.path.expanduser(pattern))
    is_web, text = isinstance(path, Uri) and path.is_web, str(path)
    if path.exists():
        if is_web or not gfile.isdir(text):
            return [path]
        found = sorted(gfile.join(text, name) for name in gfile.listdir(text))
    elif is_web or not re.search(r"[*?[]", text):
        raise NotFoundError(f"There is no file {path}.")
    elif "**" in text:
        raise InvalidArgumentError(f"** in {text} would match only one level. Write */ for each.")
    else:
        found = gfile.glob(text)
    hidden = () if Path(text).name.startswith((".", "_")) and not path.exists() else (".", "_")
    if not (paths := [place(name) for name in found if not Path(name).name.startswith(hidden)]):
        raise NotFoundError(f"No file matches {text}.")
    return paths


def _reader(path: Place) -> type[Reader]:
    if (ending := _ENDING.search(path.name.lower())) and ending[1] in READERS:
        return READERS[ending[1]]
    raise InvalidArgumentError(
        f"--rows reads .csv, .jsonl, .parquet and .tfrecord files, so not {path}. Narrow the "
        "pattern, or give --rows-format."
    )


def find(pattern: str, kind: str | None) -> list[Source]:
    """The file, or those of a folder or a glob in order of name. `kind` overrules their endings."""
    given = READERS.get((kind or "").lower().lstrip("."))
    if kind and not given:
        raise typer.BadParameter("--rows-format must be csv, jsonl, parquet or tfrecord.")
    sources = [Source(path, given or _reader(path)) for path in _matches(pattern)]
    if any(source.reader is ParquetReader for source in sources):
        extras.require("parquet", "pyarrow", "Reading Parquet")
    return sources
