"""Reads a .csv or .jsonl file a row at a time, as an array for each input.

A CSV's header is the first of its opening lines that names the inputs, with whichever separator
makes it do so. That one rule passes over titles, comments and "sep=" lines.
"""

from __future__ import annotations

import csv
import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from tailrace._cli.inputs import columns, files
from tailrace._cli.inputs.arrays import parse_json, to_array
from tailrace._cli.inputs.cells import Cells, is_number
from tailrace._cli.outputs import terminal
from tailrace._cli.ports import Port, Ports, located, resolve
from tailrace_base.errors import InvalidArgumentError, ResourceExhaustedError

MAX_LINE_LENGTH = 2**26  # Characters.
MAX_TITLE_LINES = 50


class Row(NamedTuple):
    """The inputs in one row, and the line of the file that it starts on."""

    line: int
    arrays: dict[str, np.ndarray]


class _Header(NamedTuple):
    line: int
    separator: str
    headings: list[str]


class RowFile(NamedTuple):
    """A data set, with the user's choice of columns and of decimal mark."""

    path: Path
    chosen: Mapping[str, Sequence[str]] = {}
    decimal: str | None = None

    def place(self, first: int, last: int = 0) -> str:
        """Where some rows are, for a message."""
        return f"{self.path}, " + (f"rows {first} to {last}" if last > first else f"row {first}")

    def open(self) -> IO[str]:
        """The file as text. Bytes that are not UTF-8 matter only in a cell that is used."""
        if self.path.suffix.lower() not in _READERS:
            raise InvalidArgumentError(
                f"--rows reads files that end in {', '.join(_READERS)}, so not {self.path}."
            )
        return self.path.open(encoding="utf-8-sig", errors="surrogateescape", newline="")

    def rows(self, file: IO[str], ports: Ports) -> Iterator[Row]:
        """Each row that is not empty."""
        row = None
        for row in _READERS[self.path.suffix.lower()](self, _lines(self, file), ports):
            yield row
        if row is None:
            raise InvalidArgumentError(f"{self.path} has no rows of data.")

    def array(self, value: Any, port: Port) -> np.ndarray:
        """A row's value for an input. In place of numbers it may name a file beside this one."""
        if isinstance(value, str) and not port.is_text and files.is_readable(value):
            return files.read(self.path.parent / value, port)
        return to_array(value, port)


def _lines(source: RowFile, file: IO[str]) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH + 1), ""), 1):
        if len(line) > MAX_LINE_LENGTH:
            raise ResourceExhaustedError(
                f"{source.place(number)} is past the limit of {MAX_LINE_LENGTH:,} characters."
            )
        if "\0" in line:
            raise InvalidArgumentError(
                f"{source.place(number)} is not UTF-8 text: it has a zero byte, as UTF-16 and "
                "workbooks do. Save the file as UTF-8."
            )
        yield line


def _jsonl_rows(source: RowFile, lines: Iterator[str], ports: Ports) -> Iterator[Row]:
    @functools.lru_cache(maxsize=16)
    def layout_of(keys: tuple[str, ...]) -> columns.Layout:
        layout = columns.match(keys, ports, source.chosen)
        if names := columns.lacking(layout, ports, source.chosen):
            raise columns.refusal(names, keys)
        return layout

    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        with located(source.place(number)):
            if any(0xDC80 <= ord(c) <= 0xDCFF for c in ("" if line.isascii() else line)):
                raise InvalidArgumentError("It is not UTF-8. Save the file as UTF-8.")
            record = parse_json(line.strip())
            record = record if isinstance(record, dict) else {resolve(None, ports): record}
            values, arrays = list(record.values()), {}
            for name, positions in layout_of(tuple(record)).items():
                with located(f"Input {name!r}"):
                    picked = [values[position] for position in positions.flat]
                    arrays[name] = _gather(source, picked, positions, ports[name])
        yield Row(number, arrays)


def _gather(source: RowFile, values: list[Any], positions: np.ndarray, port: Port) -> np.ndarray:
    if positions.ndim == 0:
        return source.array(values[0], port)
    array = to_array(values, port)
    return array.reshape(*positions.shape, *array.shape[1:])


def _find_header(
    source: RowFile, opening: list[str], ports: Ports
) -> tuple[_Header, columns.Layout]:
    readings = []  # Each line that is not empty, split in the way that gives the most cells.
    for number, line in enumerate(opening, 1):
        splits = [
            _Header(number, mark, next(csv.reader([line], delimiter=mark, skipinitialspace=True)))
            for mark in ",;\t|"
        ]
        for header in (splits := sorted(splits, key=lambda header: -len(header.headings))):
            with located(source.place(number)):
                layout = columns.match(header.headings, ports, source.chosen)
            if layout and not columns.lacking(layout, ports, source.chosen):
                return header, layout
        readings += splits[:1] * any(map(str.strip, splits[0].headings))
    if not readings:
        raise InvalidArgumentError(f"{source.path} is empty.")
    widest = max(readings, key=lambda header: sum(map(bool, header.headings)))
    layout = columns.match(widest.headings, ports, source.chosen)
    names = columns.lacking(layout, ports, source.chosen) or list(ports)
    with located(source.place(widest.line)):
        if all(map(is_number, filter(None, widest.headings))):
            raise InvalidArgumentError(f"It holds numbers, where a header must name {names}.")
        if source.chosen or len(names) > 1 or not _fills(widest.headings, ports[names[0]]):
            raise columns.refusal(names, widest.headings)
    terminal.note(f"Reading {names[0]!r} from the columns {', '.join(widest.headings):.200}.")
    return widest, {names[0]: np.arange(len(widest.headings))}


def _fills(headings: list[str], port: Port) -> bool:
    """Whether these columns, whatever their names, are exactly one row of a numeric input."""
    size = math.prod(size or 0 for size in (port.shape or (None, None))[1:])
    return not port.is_text and len(headings) == size and all(headings)


def _csv_rows(source: RowFile, lines: Iterator[str], ports: Ports) -> Iterator[Row]:
    csv.field_size_limit(MAX_LINE_LENGTH)
    opening = list(itertools.islice(lines, MAX_TITLE_LINES + 1))
    (start, separator, headings), layout = _find_header(source, opening, ports)
    header = opening[start - 1]
    is_padded = f"{separator} " in header or f" {separator}" in header
    reader = csv.reader(
        itertools.chain(opening[start:], lines),
        delimiter=separator,
        skipinitialspace=is_padded,
        strict=not is_padded,
    )
    cells = Cells(source.decimal)
    needed = 1 + max(int(positions.max()) for positions in layout.values())
    while True:
        number = start + reader.line_num + 1
        with located(source.place(number)):
            try:
                record = next(reader, None)
            except csv.Error as error:
                raise InvalidArgumentError(f"Its quotes do not pair up ({error}).") from None
            if record is None:
                return
            if not "".join(record).strip() or (record == headings and len(record) > 1):
                continue
            if len(record) < needed or "".join(record[len(headings) :]).strip():
                raise InvalidArgumentError(
                    f"It has {len(record)} cells, but the header has {len(headings)}. A cell with "
                    f"{separator!r} in it needs quotes."
                )
            record = [cell.strip() for cell in record] if is_padded else record
            arrays = {}
            for name, positions in layout.items():
                values = []
                for position in positions.ravel().tolist():
                    try:
                        values.append(
                            cells.value(record[position], ports[name], not positions.ndim)
                        )
                    except InvalidArgumentError as error:
                        error.add_note(f"Column {headings[position]!r}")
                        raise
                with located(f"Input {name!r}"):
                    arrays[name] = _gather(source, values, positions, ports[name])
        yield Row(number, arrays)


_READERS = {
    ".csv": _csv_rows,
    ".tsv": _csv_rows,
    ".txt": _csv_rows,
    ".jsonl": _jsonl_rows,
    ".ndjson": _jsonl_rows,
}
