"""Parquet files, of which only the wanted columns are read."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from tailrace._cli.inputs.tables.reader import BLOCK_BYTES, Reader, Record, Size
from tailrace._cli.ports import located
from tailrace_base.errors import DataLossError, InvalidArgumentError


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

    _count = 1

    def blocks(self, file: IO[bytes], size: Size) -> Iterator[Any]:
        import pyarrow as pa
        import pyarrow.parquet as pq

        position = 1
        try:
            table = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
            if not (count := table.metadata.num_rows):
                return
            self._count, names = count, tuple(table.schema_arrow.names)
            with located(str(self.path)):
                layout, keys = self.find(names)
            used = [
                names[i] for i in np.unique(np.hstack([*map(np.ravel, layout.values()), *keys]))
            ]
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            fitting = BLOCK_BYTES * count // (1 + sum(group.total_byte_size for group in groups))
            rows = min(size.rows, size.batch * (1 + fitting // size.batch))
            for batch in table.iter_batches(rows, columns=used, use_threads=False):
                yield position, batch.select(used)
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
