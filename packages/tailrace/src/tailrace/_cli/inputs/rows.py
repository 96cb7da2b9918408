"""Cuts files into pieces, and reads a piece as rows: an array for each input, and for each key."""

from __future__ import annotations

import gzip
import os
import zlib
from collections.abc import Iterator, Sequence
from typing import IO, Any, NamedTuple, cast

import numpy as np

from tailrace._cli import places
from tailrace._cli.inputs import files
from tailrace._cli.inputs.arrays import to_array
from tailrace._cli.inputs.sources import Source
from tailrace._cli.inputs.tables.keys import to_key
from tailrace._cli.inputs.tables.reader import Reader, Size, Wanted
from tailrace._cli.ports import Port
from tailrace_base.errors import DataLossError


class Row(NamedTuple):
    """The inputs and the keys in one row, and where in its file it starts."""

    position: int
    arrays: dict[str, np.ndarray]
    keys: dict[str, np.ndarray]


class Piece(NamedTuple):
    """Some rows of a file that are not yet converted, with all that is needed to do so."""

    reader: Reader
    block: Any
    share: float  # Of the file, up to this piece's end.

    def rows(self) -> Iterator[Row]:
        """Each row. An error has the file, the position, and the input or key."""
        ports, _, key_names, _ = self.reader.wanted
        for position, values, layout, keys in self.reader.records(self.block):
            row = Row(position, {}, {})
            try:
                for name, positions in layout.items():
                    kind = "Input"
                    row.arrays[name] = self._array(values, positions, ports[name])
                for name, at in zip(key_names, keys):
                    kind = "Key"
                    row.keys[name] = to_key(values[at])
            except Exception as error:
                error.add_note(f"{self.reader.place(position)}: {kind} {name!r}")
                raise
            yield row

    def _array(self, values: Sequence[Any], positions: np.ndarray, port: Port) -> np.ndarray:
        """An input's value. In place of numbers, a row may name a file beside this one."""
        if positions.ndim:
            array = to_array([values[at] for at in positions.ravel().tolist()], port)
            return array.reshape(*positions.shape, *array.shape[1:])
        value = values[int(positions)]
        if isinstance(value, str) and not port.is_text and files.is_readable(value):
            return files.read(places.place(value, self.reader.path.parent), port)
        return to_array(value, port)


def pieces(source: Source, wanted: Wanted, size: Size) -> Iterator[Piece]:
    """A file's pieces, in order. Where they end depends on nothing but the file and `size`."""
    path, length = source.path, 0
    reader = source.reader(path, wanted)
    with places.open_bytes(path) as raw:
        if raw.seekable():
            length = raw.seek(0, os.SEEK_END)
            raw.seek(0)
        file = cast(IO[bytes], gzip.open(raw)) if source.is_gzip else raw  # noqa: SIM115
        try:
            for block in reader.blocks(file, size):
                of_bytes = 1 if raw.closed else length and raw.tell() / length
                yield Piece(reader, block, reader.share(block, of_bytes))
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise DataLossError(f"{path} is not whole gzip data: {error}.") from None
