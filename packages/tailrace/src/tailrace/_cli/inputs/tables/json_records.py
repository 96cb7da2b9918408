"""JSON Lines: an object on each line, or the bare value of a model's one input."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import IO, Any

from tailrace._cli.inputs.arrays import parse_json
from tailrace._cli.inputs.tables.reader import Reader, Record, Size, gather
from tailrace._cli.ports import located, resolve
from tailrace_base.errors import InvalidArgumentError

_NOT_UTF8 = re.compile("[\udc80-\udcff]")


class JsonReader(Reader):
    """A block is a list of numbered lines."""

    def blocks(self, file: IO[bytes], size: Size) -> Iterator[Any]:
        lines = enumerate(map(str.strip, self.lines(file)), 1)
        return gather(((number, line, len(line)) for number, line in lines if line), size)

    def records(self, block: Any) -> Iterator[Record]:
        for number, line in block:
            with located(self.place(number)):
                if _NOT_UTF8.search(line):
                    raise InvalidArgumentError("It is not UTF-8. Save the file as UTF-8.")
                row = parse_json(line)
                row = row if isinstance(row, dict) else {resolve(None, self.wanted.ports): row}
                found = self.find(tuple(row))
            yield Record(number, list(row.values()), *found)
