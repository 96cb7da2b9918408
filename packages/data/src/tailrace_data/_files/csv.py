"""CSV by TensorFlow's rules: RFC 4180, where a lone CR ends a record and an empty line is one."""

from __future__ import annotations

import re
from typing import NamedTuple

_BREAK = re.compile(rb"\r\n?|\n")


class Record(NamedTuple):
    """The fields of one record, the line breaks that it spans, and what is wrong with it."""

    fields: list[bytes]
    lines: int = 1
    fault: str = ""


class Splitter:
    """Cuts bytes into records."""

    def __init__(self, delimiter: bytes, quotes: bool) -> None:
        self._delimiter, self._quotes = delimiter, quotes
        ends = re.escape(delimiter) + rb"\r\n"
        self._plain = re.compile(rb'([^\r\n"]*+)(?:\r\n?|\n)')
        # A quote that ends no field and is not doubled is a fault, but the field goes on.
        quoted = rb'"((?:[^"]++|""|"(?![%s]|\Z))*+)"' % ends
        self._field = re.compile(rb'(?:%s|(?!")([^%s]*+))(\r\n|[%s]|\Z)' % (quoted, ends, ends))

    def __call__(self, data: bytes, is_last: bool) -> tuple[list[Record], int]:
        """The whole records at the start of `data`, and where they end."""
        if not is_last:  # A CR at the very end may be half of a line break.
            data = data[: max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1]
        if not (self._quotes and b'"' in data):
            return [Record(line.split(self._delimiter)) for line in data.splitlines()], len(data)
        records, position = [], 0
        while position < len(data):
            if plain := self._plain.match(data, position):
                record, position = Record(plain[1].split(self._delimiter)), plain.end()
            elif found := self._with_quotes(data, position):
                record, position = found
            elif is_last:
                record, position = Record([], 1, "a quoted field is never closed"), len(data)
            else:
                break
            records.append(record)
        return records, position

    def _with_quotes(self, data: bytes, start: int) -> tuple[Record, int] | None:
        fields, fault, position = [], "", start
        while match := self._field.match(data, position):
            quoted, bare, end = match.groups()
            if quoted is None and b'"' in bare:
                fault = fault or f"the field {bare!r:.60} has a quote, but does not begin with one"
            elif quoted and b'"' in quoted.replace(b'""', b""):
                fault = fault or f"a quote within the field {quoted!r:.60} is not doubled"
            fields.append(bare if quoted is None else quoted.replace(b'""', b'"'))
            position = match.end()
            if end != self._delimiter:
                return Record(fields, len(_BREAK.findall(data, start, position)), fault), position
        return None
