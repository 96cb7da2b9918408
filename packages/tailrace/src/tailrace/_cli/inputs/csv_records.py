"""Finds a CSV's header, and reads the cells that the inputs use.

The header is the first of the opening lines that names the inputs, with whichever separator makes
it do so. That one rule passes over titles, comments and "sep=" lines.
"""

from __future__ import annotations

import csv
import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tailrace._cli.inputs import columns
from tailrace._cli.inputs.cells import Cells, is_number
from tailrace._cli.outputs import terminal
from tailrace._cli.ports import Port, Ports, located
from tailrace_base.errors import InvalidArgumentError

MAX_TITLE_LINES = 50

Chosen = Mapping[str, Sequence[str]]
Place = Callable[[int], str]

_TOTAL = re.compile(r"(grand |sub-?)?totals?:?|sum", re.IGNORECASE)


class _Header(NamedTuple):
    line: int
    separator: str
    headings: list[str]


def _fills(headings: list[str], port: Port) -> bool:
    """Whether these columns, whatever their names, are exactly one row of a numeric input."""
    size = math.prod(size or 0 for size in (port.shape or (None, None))[1:])
    return not port.is_text and len(headings) == size and all(headings)


def _find_header(
    opening: list[str], separators: str, ports: Ports, chosen: Chosen, place: Place
) -> tuple[_Header, columns.Layout]:
    widest = _Header(0, ",", [])
    for number, line in enumerate(opening, 1):
        splits = [
            _Header(number, mark, next(csv.reader([line], delimiter=mark, skipinitialspace=True)))
            for mark in separators
        ]
        for header in sorted(splits, key=lambda header: -len(header.headings)):
            with located(place(number)):
                layout = columns.match(header.headings, ports, chosen)
            if layout and not columns.lacking(layout, ports, chosen):
                return header, layout
        widest = max(widest, *splits, key=lambda header: sum(map(bool, header.headings)))
    layout = columns.match(widest.headings, ports, chosen)
    names = columns.lacking(layout, ports, chosen) or list(ports)
    with located(place(widest.line)):
        if any(map(is_number, widest.headings)) and not layout:
            raise InvalidArgumentError(f"It holds numbers, where a header must name {names}.")
        if chosen or layout or len(names) > 1 or not _fills(widest.headings, ports[names[0]]):
            raise columns.refusal(names, widest.headings)
    terminal.note(f"Reading {names[0]!r} from the columns {', '.join(widest.headings):.200}.")
    return widest, {names[0]: np.arange(len(widest.headings))}


def _records(
    lines: Iterator[str], header: _Header, is_padded: bool, place: Place
) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty and do not repeat the header, with their line numbers."""
    reader = csv.reader(
        lines, delimiter=header.separator, skipinitialspace=is_padded, strict=not is_padded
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


def read(
    lines: Iterator[str], ports: Ports, chosen: Chosen, decimal: str | None, place: Place
) -> Iterator[columns.Record]:
    """Each row, with values in place of the cells that are used."""
    opening = list(itertools.islice(lines, MAX_TITLE_LINES + 1))
    if not "".join(opening).strip():
        return
    separators = ";\t|," if decimal == "," else ",;\t|"  # A single column takes the first.
    header, layout = _find_header(opening, separators, ports, chosen, place)
    start, separator, headings = header
    is_padded = f"{separator} " in opening[start - 1] or f" {separator}" in opening[start - 1]
    used = [(int(at), ports[n], not ats.ndim) for n, ats in layout.items() for at in ats.flat]
    needed, cells = 1 + max(at for at, _, _ in used), Cells(decimal)
    number, record = 0, [""]
    for number, record in _records(
        itertools.chain(opening[start:], lines), header, is_padded, place
    ):
        if (is_long := "".join(record[len(headings) :]).strip()) or len(record) < needed:
            hint = f" A cell with {separator!r} in it needs quotes." if is_long else ""
            raise InvalidArgumentError(
                f"{place(number)}: It has {len(record)} cells, not {len(headings)}.{hint}"
            )
        values: list[Any] = record.copy()
        for at, port, is_whole in used:
            try:
                values[at] = cells.value(record[at], port, is_whole)
            except InvalidArgumentError as error:
                error.add_note(f"{place(number)}: Column {headings[at]!r}")
                raise
        yield number, layout, values
    if len(record) > 1 and _TOTAL.fullmatch(next(filter(None, map(str.strip, record)))):
        terminal.note(f"Warning: {place(number)} looks like a row of totals. It was run as data.")
