"""TFRecord files: each record is a `tf.Example`, whose features are its columns.

A model that parses records itself gets them whole instead. The first record decides which, so that
one which lacks a feature later on is an error.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from typing import IO, Any

from tailrace._cli.inputs.examples import parse
from tailrace._cli.inputs.tables import columns
from tailrace._cli.inputs.tables.reader import Reader, Record, Size, gather
from tailrace._cli.outputs import terminal
from tailrace._cli.ports import located, resolve
from tailrace_base.errors import DataLossError, OpError
from tailrace_formats import read_records

_USUAL_NAME = re.compile("example|serial|record|^inputs$", re.IGNORECASE)  # These need no note.


class RecordReader(Reader):
    """A block is a list of numbered records."""

    unit = "record"
    _whole: str | None = None  # The input that takes whole records.

    def _taker(self, record: bytes) -> str | None:
        """The model's one input, if that takes strings and no feature is meant for it."""
        ports, chosen = self.wanted.ports, self.wanted.chosen
        names: list[str] = []
        with contextlib.suppress(OpError):
            names = list(parse(record))
        with contextlib.suppress(OpError):
            name = resolve(None, ports)
            if ports[name].is_text and not (chosen or name in columns.match(names, ports, {})):
                if names and not _USUAL_NAME.search(name):
                    terminal.note(f"Reading {name!r} from the whole records of {self.path}.")
                return name
        return None

    def _numbered(self, file: IO[bytes]) -> Iterator[tuple[int, bytes, int]]:
        number = 0
        try:
            for number, record in enumerate(read_records(file, str(self.path)), 1):
                yield number, record, len(record)
        except DataLossError as error:
            if number:
                raise
            raise DataLossError(f"{error} For gzip, give --rows-format tfrecord.gz.") from None

    def blocks(self, file: IO[bytes], size: Size) -> Iterator[Any]:
        for block in gather(self._numbered(file), size):
            if block[0][0] == 1:
                self._whole = self._taker(block[0][1])
            yield block

    def records(self, block: Any) -> Iterator[Record]:
        for number, record in block:
            with located(self.place(number)):
                row = parse(record) if self.wanted.keys or not self._whole else {}
                if self._whole:
                    row[self._whole] = record
                layout, keys = self.find(tuple(row))
            layout = {self._whole: layout[self._whole]} if self._whole else layout
            yield Record(number, list(row.values()), layout, keys)
