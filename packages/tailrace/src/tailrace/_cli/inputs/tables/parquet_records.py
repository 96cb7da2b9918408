"""Parquet files, of which only the wanted columns are read."""

from __future__ import annotations

import itertools
import urllib.parse
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO, Any

import numpy as np

from tailrace._cli.inputs.tables.reader import BLOCK_BYTES, Reader, Record, Size
from tailrace._cli.ports import located
from tailrace_base.errors import DataLossError, InvalidArgumentError

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def _unstored(table: Any, folder: str) -> dict[str, range | str | None]:
    """The columns that writers leave out of the data, each as its one value or its range.

    A partition's is in the name of a folder. Of an evenly spaced index pandas keeps only the ends,
    which say nothing of a file that has other rows than the frame had.
    """
    found: dict[str, range | str | None] = {}
    for level in PurePosixPath(folder).parts:
        name, is_partition, text = map(urllib.parse.unquote, level.partition("="))
        if is_partition:
            found[name] = None if text == _NULL_PARTITION else text
    for index in (table.schema_arrow.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"]:
            labels = range(index["start"], index["stop"], index["step"])
            if len(labels) == table.metadata.num_rows:
                found[str(index["name"])] = labels
    return {name: value for name, value in found.items() if name not in table.schema_arrow.names}


def _cells(column: range | str | None, start: int, count: int) -> list[Any]:
    return list(column[start : start + count]) if isinstance(column, range) else [column] * count


def _keys(column: Any) -> list[Any]:
    """Numbers keep their type. Dates, decimals and their like become text, which is exact."""
    import pyarrow as pa

    column = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
    if pa.types.is_temporal(column.type) or pa.types.is_decimal(column.type):
        return column.cast(pa.string()).to_pylist()
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        numbers = column.fill_null(0).to_numpy()
        return [x if is_there else None for x, is_there in zip(numbers, column.is_valid().tolist())]
    return column.to_pylist()


class ParquetReader(Reader):
    """A block is the position of its first row, and an Arrow batch."""

    is_compressed = True
    _count = 1

    def blocks(self, file: IO[bytes], size: Size) -> Iterator[Any]:
        import pyarrow as pa
        import pyarrow.parquet as pq

        position = 1
        try:
            table = pq.ParquetFile(
                file, buffer_size=2**20, pre_buffer=False, page_checksum_verification=True
            )
            if not (count := table.metadata.num_rows):
                return
            unstored = _unstored(table, str(self.path.parent))
            self._count, names = count, (*table.schema_arrow.names, *unstored)
            with located(str(self.path)):
                layout, keys = self.find(names)
            used = [
                names[i] for i in np.unique(np.hstack([*map(np.ravel, layout.values()), *keys]))
            ]
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            fitting = BLOCK_BYTES * count // (1 + sum(group.total_byte_size for group in groups))
            rows = min(size.rows, size.batch * (1 + fitting // size.batch))
            stored = [name for name in used if name not in unstored]
            for batch in table.iter_batches(rows, columns=stored, use_threads=False):
                added = {
                    n: _cells(unstored[n], position - 1, len(batch)) for n in unstored if n in used
                }
                yield position, pa.record_batch({n: batch[n] for n in stored} | added)
                position += len(batch)
        except (pa.ArrowException, OSError) as error:
            where = f" from row {position} on" if position > 1 else ""
            raise DataLossError(f"{self.path} cannot be read as Parquet{where}: {error}") from None

    def share(self, block: Any, of_bytes: float) -> float:
        return (block[0] - 1 + len(block[1])) / self._count

    def records(self, block: Any) -> Iterator[Record]:
        first, batch = block
        with located(self.place(first, first + len(batch) - 1)):
            layout, keys = self.find(tuple(batch.schema.names))
            inputs = {int(i) for positions in layout.values() for i in positions.flat}
            try:
                cells = [
                    column.to_pylist() if i in inputs else itertools.repeat(None)
                    for i, column in enumerate(batch.columns)
                ]
                cells += [_keys(batch[i]) for i in keys]
            except (ValueError, NotImplementedError) as error:
                raise InvalidArgumentError(f"A column cannot be read: {error}.") from None
        last = range(batch.num_columns, len(cells))
        for position, values in enumerate(zip(*cells), first):
            yield Record(position, values, layout, last)
