"""The files that `--rows` names, and the format of each."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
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
_GZIP = re.compile(r"\.gz(ip)?$")
_ENDING = re.compile(r"\.(\w+)(?:-\d+-of-\d+)?$")
_WILDCARD = re.compile(r"[*?[]")
_HIDDEN = (".", "_")  # As in Hadoop, a file or a folder whose name starts so is no data.


class Source(NamedTuple):
    """A file of rows."""

    path: Place
    reader: type[Reader]
    is_gzip: bool


def _reader(name: str) -> type[Reader] | None:
    ending = _ENDING.search(_GZIP.sub("", name.lower()))
    return READERS.get(ending[1]) if ending else None


def _is_folder(path: Place) -> bool:
    """A remote name with a format's ending is taken for a file, which saves a request for each."""
    return (isinstance(path, Path) or not _reader(path.name)) and gfile.isdir(str(path))


def _within(folder: Place) -> Iterator[Place]:
    """A folder's files, with those of its partitions, such as day=1."""
    for name in sorted(name.rstrip("/") for name in gfile.listdir(str(folder))):
        if name.startswith(_HIDDEN):
            continue
        if not _is_folder(path := folder / name):
            yield path
        elif "=" in name:
            yield from _within(path)
        else:
            raise InvalidArgumentError(
                f"{folder} holds the folder {name}. Choose the files with a glob, such as "
                f"'{folder / '*.csv'}' or '{folder / '*'}'."
            )


def _globbed(text: str) -> Iterator[Place]:
    """The files of a glob, whose first folders are taken literally if they exist."""
    start, levels = text, list[str]()
    while _WILDCARD.search(start) and not (levels and gfile.isdir(start)):
        start, level = os.path.split(start)
        levels.insert(0, level)
    for name in gfile.glob(gfile.join(glob.escape(start), *levels)):
        pairs = zip(Path(name).parts[-len(levels) :], levels)
        if all(level.startswith(_HIDDEN) for part, level in pairs if part.startswith(_HIDDEN)):
            yield from _within(path) if _is_folder(path := place(name)) else [path]


def _matches(pattern: str) -> list[Place]:
    """A name that exists is taken literally."""
    path = place(os.path.expanduser(pattern))
    is_web, text = isinstance(path, Uri) and path.is_web, str(path)
    if path.exists():
        paths = [path] if is_web or not gfile.isdir(text) else list(_within(path))
    elif is_web or not _WILDCARD.search(text):
        raise NotFoundError(f"There is no file {path}.")
    elif "**" in text:
        raise InvalidArgumentError(f"** in {text} would match only one level. Write */ for each.")
    else:
        paths = list(_globbed(text.rstrip("/")))
    if not paths:
        raise NotFoundError(f"No file matches {text}.")
    return paths


def _source(path: Place, given: str) -> Source:
    if reader := _reader(given or path.name):
        is_gzip = any(_GZIP.search(name.lower()) for name in (given, path.name))
        return Source(path, reader, is_gzip and not reader.is_compressed)
    raise InvalidArgumentError(
        f"--rows reads .csv, .jsonl, .parquet and .tfrecord files, so not {path}. Narrow the "
        "pattern, or give --rows-format."
    )


def find(pattern: str, kind: str | None) -> list[Source]:
    """The file, or those of a folder or a glob in order of name. `kind` overrules their endings."""
    given = f".{kind}" if kind else ""
    if given and not _reader(given):
        raise typer.BadParameter(
            "--rows-format must be csv, jsonl, parquet or tfrecord, with .gz after it for gzip."
        )
    sources = [_source(path, given) for path in _matches(pattern)]
    if any(source.reader is ParquetReader for source in sources):
        extras.require("parquet", "pyarrow", "Reading Parquet")
    return sources
