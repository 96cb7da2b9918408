"""Reads a .csv or .jsonl file a row at a time, as an array for each input."""

from __future__ import annotations

import csv
import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, Any, NamedTuple

import numpy as np

from tailrace._cli import places
from tailrace._cli.inputs import columns, csv_records, files
from tailrace._cli.inputs.arrays import parse_json, to_array
from tailrace._cli.ports import Port, Ports, located, resolve
from tailrace_base.errors import InvalidArgumentError, NotFoundError, ResourceExhaustedError

MAX_LINE_LENGTH = 2**26  # Characters.

_TABLES, _JSON_LINES = (".csv", ".tsv", ".txt"), (".jsonl", ".ndjson")
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


class Row(NamedTuple):
    """The inputs in one row, and the line of the file that it starts on."""

    line: int
    arrays: dict[str, np.ndarray]


class RowFile(NamedTuple):
    """A data set, with the user's choice of columns and of decimal mark."""

    path: places.Place
    chosen: Mapping[str, Sequence[str]] = {}
    decimal: str | None = None

    def place(self, first: int, last: int = 0) -> str:
        """Where some rows are, for a message."""
        return f"{self.path}, " + (f"rows {first} to {last}" if last > first else f"row {first}")

    def open(self) -> IO[str]:
        """The file as text. Bytes that are not UTF-8 do no harm in a CSV's unused cells."""
        if self.path.suffix.lower() not in _TABLES + _JSON_LINES:
            raise InvalidArgumentError(f"--rows reads .csv and .jsonl files, so not {self.path}.")
        if not self.path.exists():
            raise NotFoundError(f"There is no file {self.path}.")
        return self.path.open(encoding="utf-8-sig", errors="surrogateescape", newline="")

    def rows(self, file: IO[str], ports: Ports) -> Iterator[Row]:
        """Each row that is not empty."""
        lines, number = self._lines(file), 0
        if self.path.suffix.lower() in _TABLES:
            csv.field_size_limit(MAX_LINE_LENGTH)
            records = csv_records.read(lines, ports, self.chosen, self.decimal, self.place)
        else:
            records = self._json_records(lines, ports)
        for number, layout, values in records:
            arrays = {}
            for name, positions in layout.items():
                with located(f"{self.place(number)}: Input {name!r}"):
                    arrays[name] = self._array(values, positions, ports[name])
            yield Row(number, arrays)
        if not number:
            raise InvalidArgumentError(f"{self.path} has no rows of data.")

    def _array(self, values: Sequence[Any], positions: np.ndarray, port: Port) -> np.ndarray:
        """An input's value. In place of numbers, a row may name a file beside this one."""
        if positions.ndim:
            array = to_array([values[position] for position in positions.flat], port)
            return array.reshape(*positions.shape, *array.shape[1:])
        value = values[int(positions)]
        if isinstance(value, str) and not port.is_text and files.is_readable(value):
            return files.read(places.place(value, self.path.parent), port)
        return to_array(value, port)

    def _lines(self, file: IO[str]) -> Iterator[str]:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH + 1), ""), 1):
            if len(line) > MAX_LINE_LENGTH:
                raise ResourceExhaustedError(
                    f"{self.place(number)} is past the limit of {MAX_LINE_LENGTH:,} characters."
                )
            if "\0" in line:
                raise InvalidArgumentError(
                    f"{self.place(number)} has a zero byte, as UTF-16 and workbooks do, so it "
                    "is not UTF-8 text. Save the file as UTF-8."
                )
            yield line

    def _json_records(self, lines: Iterator[str], ports: Ports) -> Iterator[columns.Record]:
        @functools.lru_cache(maxsize=16)
        def layout_of(keys: tuple[str, ...]) -> columns.Layout:
            layout = columns.match(keys, ports, self.chosen)
            if (names := columns.lacking(layout, ports, self.chosen)) or not layout:
                raise columns.refusal(names or list(ports), keys)
            return layout

        for number, line in enumerate(map(str.strip, lines), 1):
            if not line:
                continue
            with located(self.place(number)):
                if _NOT_UTF8.search(line):
                    raise InvalidArgumentError("It is not UTF-8. Save the file as UTF-8.")
                record = parse_json(line)
                record = record if isinstance(record, dict) else {resolve(None, ports): record}
                layout = layout_of(tuple(record))
            yield number, layout, list(record.values())
