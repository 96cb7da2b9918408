"""Datasets of the records in files, which are parsed a block at a time."""

from __future__ import annotations

import codecs
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tailrace_base.errors import (
    DataLossError,
    InvalidArgumentError,
    OpError,
    ResourceExhaustedError,
)
from tailrace_data._engine.chunks import Chunk
from tailrace_data._engine.stages import Item, Stage
from tailrace_data._files.compression import blocks, require_kind
from tailrace_data._files.csv import Record, Splitter
from tailrace_filesystems import gfile
from tailrace_formats import DType, dtypes, split_records
from tailrace_tensors import extend
from tailrace_tensors.extend import require

MAX_RECORD_BYTES = 2**31
_GZIP_MAGIC = b"\x1f\x8b"


def _strings(records: Sequence[bytes]) -> list[Item]:
    return [Chunk([np.fromiter(records, object, len(records))], len(records))] if records else []


class Reader(Stage):
    """Reads files in turn. An error that `parse` raises ends its file, and reading goes on.

    Attributes:
        position: the offset into the current file's contents up to which it is parsed.
    """

    filenames: list[bytes]
    compression_type: str = ""
    buffer_size: int = 0
    output_types: tuple[DType, ...] = (dtypes.string,)

    def check(self) -> None:
        require_kind(self.compression_type)
        require(self.buffer_size >= 0, f"buffer_size must not be negative: {self.buffer_size}.")

    def start(self) -> None:
        self.number = -1
        self._next_file()

    def _next_file(self) -> None:
        self.number, self.position, self.line = self.number + 1, 0, 0
        self._blocks: Iterator[bytes] | None = None
        self._rest = b""

    @property
    def path(self) -> str:
        """The current file."""
        return os.fsdecode(self.filenames[self.number])

    def parse(self, data: bytes, is_last: bool) -> int:
        """Hold the records at the start of `data`, and tell how many bytes they took."""
        raise NotImplementedError

    def _read_block(self) -> None:
        self._blocks = self._blocks or blocks(self.path, self.compression_type, self.position)
        parts, size, is_last, failure = [self._rest], 0, False, None
        try:
            while size <= len(self._rest) and not is_last:  # A long record is read by doubling.
                parts.append(next(self._blocks, b""))
                size, is_last = size + len(parts[-1]), not parts[-1]
        except OpError as error:
            failure = error
        used = self.parse(data := b"".join(parts), is_last)
        self._rest, self.position = data[used:], self.position + used
        if failure:
            raise failure
        if len(self._rest) > MAX_RECORD_BYTES:
            raise ResourceExhaustedError(
                f"{self.path}: the record at offset {self.position} is past the limit of 2 GiB."
            )
        if is_last:
            self._next_file()

    def pull(self, wanted: int) -> Chunk | None:
        while not self.held and self.number < len(self.filenames):
            try:
                self._read_block()
            except OpError as error:
                self.held.append(error)
                self._next_file()
        return None


class Lines(Reader):
    """Lines without their breaks. As in TensorFlow, every CR is dropped."""

    def parse(self, data: bytes, is_last: bool) -> int:
        used = len(data) if is_last else data.rfind(b"\n") + 1
        lines = data[:used].replace(b"\r", b"").split(b"\n")
        self.hold(_strings(lines if lines[-1] else lines[:-1]))
        return used


class Records(Reader):
    """The records of TFRecord files. `byte_offsets` may say where each file's first one is."""

    byte_offsets: Any = ()

    def check(self) -> None:
        super().check()
        counts = 0, len(self.filenames)
        require(np.size(self.byte_offsets) in counts, "byte_offsets needs an offset for each file.")

    def _next_file(self) -> None:
        super()._next_file()
        self.position = sum(np.ravel(self.byte_offsets)[self.number : self.number + 1].tolist())

    def accept(self, records: list[bytes]) -> None:
        """Hold the elements that some records stand for."""
        self.hold(_strings(records))

    def parse(self, data: bytes, is_last: bool) -> int:
        records, used, is_corrupt = split_records(data)
        self.accept(records)
        if is_corrupt or (is_last and used < len(data)):
            offset = self.position + used
            is_packed = not offset and data.startswith((_GZIP_MAGIC, b"\x78\x9c"))
            kind = "GZIP" if data.startswith(_GZIP_MAGIC) else "ZLIB"
            raise DataLossError(
                f"{self.path}: the record at offset {offset} is "
                f"{'corrupt' if is_corrupt else 'cut short'}."
                + f" The file looks compressed: name the compression {kind!r}."
                * is_packed
            )
        return used


class FixedRecords(Reader):
    """Records of one size, between a header and a footer."""

    header_bytes: int
    record_bytes: int
    footer_bytes: int

    def check(self) -> None:
        super().check()
        require(self.record_bytes > 0, f"record_bytes must be positive: {self.record_bytes}.")
        require(min(self.header_bytes, self.footer_bytes) >= 0, "a size must not be negative.")

    def _misfit(self, kind: type[OpError], size: int) -> OpError:
        return kind(
            f"{self.path} has {size} bytes, not a header of {self.header_bytes}, a footer "
            f"of {self.footer_bytes} and whole records of {self.record_bytes}."
        )

    def parse(self, data: bytes, is_last: bool) -> int:
        size, start = self.record_bytes, max(self.header_bytes - self.position, 0)
        if data and not (self.position or self.compression_type):
            length = gfile.stat(self.path).length
            if (body := length - self.header_bytes - self.footer_bytes) < 0 or body % size:
                raise self._misfit(InvalidArgumentError, length)
        starts = range(start, len(data) - self.footer_bytes - size + 1, size)
        self.hold(_strings([data[first : first + size] for first in starts]))
        used = min(start + len(starts) * size, len(data))
        if is_last and len(data) - used > self.footer_bytes:
            raise self._misfit(DataLossError, self.position + len(data))
        return used


class Csv(Reader):
    """A component for each chosen column. A bad record is an error, after which reading goes on."""

    header: bool
    field_delim: bytes
    use_quote_delim: bool
    na_value: bytes
    select_cols: Any
    record_defaults: list[Any]
    exclude_cols: Any = ()

    def check(self) -> None:
        super().check()
        require(len(self.field_delim) == 1, f"field_delim must be one byte: {self.field_delim!r}.")
        require(all(x.size < 2 for x in self.record_defaults), "a column has at most one default.")
        chosen, excluded = (np.ravel(x).tolist() for x in (self.select_cols, self.exclude_cols))
        require(not (chosen and excluded), "give select_cols or exclude_cols, but not both.")
        for given in chosen, excluded:
            require(
                given == sorted(set(given)) and min(given, default=0) >= 0,
                f"Columns must be numbered from 0 and rise, but are {given}.",
            )
        count = len(self.record_defaults)
        require(len(chosen) in (0, count), "select_cols must have a column for each default.")
        self._columns = chosen or sorted({*range(count + len(excluded))} - {*excluded})[:count]
        self._least = self._most = self._columns[-1] + 1
        while self._most in excluded:
            self._most += 1
        self._most = 2**63 if chosen else self._most
        self._split = Splitter(self.field_delim, self.use_quote_delim)

    def parse(self, data: bytes, is_last: bool) -> int:
        records, used = self._split(data, is_last)
        if self.header and not self.position and (records or is_last):
            if not records or records[0].fault:
                fault = records[0].fault if records else "the file is empty"
                raise InvalidArgumentError(f"{self.path}: the header cannot be read: {fault}.")
            self.line += records.pop(0).lines
        self._convert(records)
        return used

    def _convert(self, records: list[Record]) -> None:
        """Halving finds the bad records, and keeps the others in few chunks."""
        try:
            self.hold([Chunk(self._columns_of(records), len(records))] if records else ())
        except InvalidArgumentError as error:
            if len(records) > 1:
                self._convert(records[: len(records) // 2])
                return self._convert(records[len(records) // 2 :])
            has_mark = not self.line and b"".join(records[0].fields[:1]).startswith(codecs.BOM_UTF8)
            hint = " The file begins with a byte-order mark: save it without one." * has_mark
            where = f"{self.path}, line {self.line + 1}"
            self.held.append(InvalidArgumentError(f"{where}: {error.message}.{hint}"))
        self.line += sum([record.lines for record in records])
        return None

    def _columns_of(self, records: list[Record]) -> list[Any]:
        for fields, _, fault in records:
            if fault or not self._least <= len(fields) <= self._most:
                raise InvalidArgumentError(fault or self._miscount(fields))
        return [
            self._column(index, [record.fields[index] for record in records], default, dtype)
            for index, default, dtype in zip(self._columns, self.record_defaults, self.output_types)
        ]

    def _miscount(self, fields: list[bytes]) -> str:
        text = f"{self._least} fields are expected, but the record has {len(fields)}"
        if fields == [b""]:
            return f"{text}: the line is empty"
        others = [x for x in (b",", b";", b"\t", b"|") if x != self.field_delim and x in fields[0]]
        return text + (f". Is field_delim {others[0].decode()!r} meant" if others else "")

    def _column(self, index: int, texts: list[bytes], default: Any, dtype: DType) -> Any:
        column = np.empty(len(texts), dtype.np)
        there: Any = slice(None)
        if b"" in texts or self.na_value in texts:
            require(default.size, f"column {index} is required, but has no value")
            column[:] = default
            there = [row for row, text in enumerate(texts) if text and text != self.na_value]
            texts = [texts[row] for row in there]
        try:
            column[there] = texts if dtype is dtypes.string else extend.parse_numbers(texts, dtype)
        except InvalidArgumentError:
            message = f"column {index} is {texts[0]!r:.80}, which is not a valid {dtype.name}"
            raise InvalidArgumentError(message) from None
        return column
