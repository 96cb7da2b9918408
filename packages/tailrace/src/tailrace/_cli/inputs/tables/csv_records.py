"""Finds a CSV's header, and reads the cells that the inputs use.

The header is the first of the opening lines that names the inputs, with whichever separator makes
it do so. That one rule passes over titles, comments and "sep=" lines.
"""

from __future__ import annotations

import csv
import functools
import itertools
import math
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

import numpy as np

from tailrace._cli.inputs.tables import columns
from tailrace._cli.inputs.tables.cells import Cells, has_mark, is_number
from tailrace._cli.inputs.tables.reader import MAX_LINE_LENGTH, Reader, Record, Size, Wanted, gather
from tailrace._cli.outputs import terminal
from tailrace._cli.ports import Port, located
from tailrace_base.errors import InvalidArgumentError

MAX_TITLE_LINES = 50
_CELL_BYTES = 64  # What Python takes for a string, beside its text.

Place = Callable[[int], str]

_QUOTED = re.compile('"[^"]*"')
_TOTAL = re.compile(r"(grand |sub-?)?totals?:?|sum", re.IGNORECASE)


class _Header(NamedTuple):
    line: int  # Its last, since a quoted heading may have several.
    separator: str
    headings: list[str]
    text: str


def _header(opening: list[str], start: int, separator: str) -> _Header:
    """The header, if it starts at that index. A quote that is never closed ends with its line."""
    split = functools.partial(csv.reader, delimiter=separator, skipinitialspace=True)
    try:
        headings = next(reader := split(opening[start:], strict=True))
    except csv.Error:
        headings = next(reader := split([opening[start]]))
    end = start + reader.line_num
    return _Header(end, separator, headings, "".join(opening[start:end]))


def _fills(headings: list[str], port: Port) -> bool:
    """Whether these columns, whatever their names, are exactly one row of a numeric input."""
    size = math.prod(size or 0 for size in (port.shape or (None, None))[1:])
    return not port.is_text and len(headings) == size and all(headings)


def _find_header(
    opening: list[str], separators: str, wanted: Wanted, place: Place
) -> tuple[_Header, columns.Layout]:
    ports, chosen, keys, _ = wanted
    widest = _Header(0, ",", [], "")
    for start in range(len(opening)):
        splits = [_header(opening, start, mark) for mark in separators]
        for header in sorted(splits, key=lambda header: -len(header.headings)):
            with located(place(header.line)):
                layout = columns.match(header.headings, ports, chosen)
            if layout and not columns.lacking(layout, ports, chosen):
                return header, layout
        widest = max(widest, *splits, key=lambda header: sum(map(bool, header.headings)))
    layout = columns.match(widest.headings, ports, chosen)
    names = columns.lacking(layout, ports, chosen) or list(ports)
    with located(place(widest.line)):
        if any(map(is_number, widest.headings)) and not layout:
            raise InvalidArgumentError(f"It holds numbers, where a header must name {names}.")
        free = np.delete(np.arange(len(widest.headings)), columns.keys(widest.headings, keys))
        headings = [widest.headings[position] for position in free]
        if chosen or layout or len(names) > 1 or not _fills(headings, ports[names[0]]):
            raise columns.refusal(names, widest.headings)
    listed = textwrap.shorten(", ".join(headings), 200)
    terminal.note(f"Reading {names[0]!r} from the columns {listed}.")
    return widest, {names[0]: free}


def _records(
    lines: Iterator[str], header: _Header, place: Place
) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty and do not repeat the header, with their line numbers.

    Spaces beside the header's separators are padding in every row.
    """
    top, spaced = header.text, re.compile(f"[{header.separator}] | [{header.separator}]")
    is_padded = bool(spaced.search(_QUOTED.sub('""', top)))
    reader = csv.reader(
        lines, delimiter=header.separator, skipinitialspace=is_padded, strict=not spaced.search(top)
    )
    number = header.line + 1
    try:
        for record in reader:
            if "".join(record).strip() and (record != header.headings or len(record) == 1):
                yield number, [cell.strip() for cell in record] if is_padded else record
            number = header.line + reader.line_num + 1
    except csv.Error as error:
        raise InvalidArgumentError(
            f"{place(number)}: Its quotes do not pair up ({error})."
        ) from None


class CsvReader(Reader):
    """A block is a list of rows, each with its line number and the text of its cells."""

    def blocks(self, file: IO[bytes], size: Size) -> Iterator[Any]:
        csv.field_size_limit(MAX_LINE_LENGTH)
        return gather(self._rows(self.lines(file)), size)

    def _rows(self, lines: Iterator[str]) -> Iterator[tuple[int, list[str], int]]:
        opening = list(itertools.islice(lines, MAX_TITLE_LINES + 1))
        if not "".join(opening).strip():
            return
        ports, _, keys, decimal = self.wanted
        separators = ";\t|," if decimal == "," else ",;\t|"  # A single column takes the first.
        self._header, self._layout = _find_header(opening, separators, self.wanted, self.place)
        start, _, headings, _ = self._header
        with located(self.place(start)):
            self._keys = columns.keys(headings, keys)
        self._used = [
            (int(at), ports[name], not ats.ndim)
            for name, ats in self._layout.items()
            for at in ats.flat
        ]
        self._needed = 1 + max([at for at, _, _ in self._used] + self._keys)
        self._cells = Cells(decimal)
        numeric = [at for at, port, _ in self._used if not port.is_text]
        rest, number, row = itertools.chain(opening[start:], lines), 0, [""]
        for number, row in _records(rest, self._header, self.place):
            text = "".join(row)
            # The first number with a mark decides how all later blocks are read, so it is read now.
            is_telling = not self._cells.is_settled and ("." in text or "," in text)
            if is_telling and any(has_mark(row[at]) for at in numeric if at < len(row)):
                self._record(number, row)
            yield number, row, len(text) + _CELL_BYTES * len(row)
        if len(row) > 1 and _TOTAL.fullmatch(next(filter(None, map(str.strip, row)))):
            place = self.place(number)
            terminal.note(f"Warning: {place} looks like a row of totals. It was run as data.")

    def records(self, block: Any) -> Iterator[Record]:
        return itertools.starmap(self._record, block)

    def _record(self, number: int, row: list[str]) -> Record:
        """The values of the cells that are used, and after those, the text of the keys."""
        _, separator, headings, _ = self._header
        if (is_long := "".join(row[len(headings) :]).strip()) or len(row) < self._needed:
            hint = f" A cell with {separator!r} in it needs quotes." if is_long else ""
            raise InvalidArgumentError(
                f"{self.place(number)}: It has {len(row)} cells, not {len(headings)}.{hint}"
            )
        values: list[Any] = row + [row[at] for at in self._keys]
        for at, port, is_whole in self._used:
            try:
                values[at] = self._cells.value(row[at], port, is_whole)
            except (InvalidArgumentError, ValueError) as error:  # `int` limits the digits.
                error.add_note(f"{self.place(number)}: Column {headings[at]!r}")
                raise
        return Record(number, values, self._layout, range(len(row), len(values)))
