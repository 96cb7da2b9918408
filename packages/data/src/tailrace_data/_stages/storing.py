"""Datasets that keep their source's elements, in memory or in files, and those that read them."""

from __future__ import annotations

import os
from typing import Any

from tailrace_base.errors import DataLossError, InvalidArgumentError, OpError
from tailrace_data._engine.chunks import Chunk, Row
from tailrace_data._engine.fingerprints import fingerprint
from tailrace_data._engine.functions import Function
from tailrace_data._engine.stages import Stage, Transformation, each
from tailrace_data._files import snapshots
from tailrace_data._files.tensors import decode_tensor
from tailrace_data._stages.combining import Concatenate
from tailrace_data._stages.reading import Records
from tailrace_data._stages.sources import Rows
from tailrace_filesystems import gfile
from tailrace_formats import DType, dtypes


class _Shard(Records):
    """Saved elements, each of which is a record for each component."""

    def start(self) -> None:
        super().start()
        self.begun: list[bytes] = []

    def _decoded(self, records: Row) -> Row:
        return [decode_tensor(x, dtype, self.path) for x, dtype in zip(records, self.output_types)]

    def accept(self, records: list[bytes]) -> None:
        records, width = self.begun + records, len(self.output_types)
        self.begun = records[len(records) - len(records) % width :]
        self.hold(each(self._decoded, zip(*[iter(records)] * width)))


class Load(Stage):
    """A saved dataset. `reader_func` makes one dataset from the dataset of its shards."""

    path: str
    compression: str = ""
    reader_func: Function | None = None

    def check(self) -> None:
        self._metadata = snapshots.read_metadata(self.path)
        saved = [dtypes.from_enum(number).name for number in self._metadata.dtype]
        if saved != (wanted := [dtype.name for dtype in self.output_types]):
            raise InvalidArgumentError(f"{self.path} holds the dtypes {saved}, not {wanted}.")

    def count_elements(self) -> int:
        return self._metadata.num_elements

    def inner(self, origin: Any) -> Stage:
        types: Any = {"output_types": self.output_types}
        shards: list[Stage] = [
            _Shard(filenames=files, compression_type=self.compression, **types)
            for files in snapshots.shards(self.path, self._metadata)
        ]
        if self._metadata.num_elements and not shards:
            raise DataLossError(f"{self.path} has lost the files of its elements.")
        if self.reader_func is None:
            return Concatenate(parts=shards or [Rows(chunk=Chunk([], 0), **types)], **types)
        nested = Rows(chunk=Chunk([shards], len(shards)), output_types=(dtypes.variant,))
        return self.reader_func.dataset([nested])

    def start(self) -> None:
        self.input = self.child()

    def pull(self, wanted: int) -> Chunk | None:
        return self.input.read(wanted)


class MemoryCache(Transformation):
    """The first pass that has had every element is kept, and later ones give those."""

    is_pure = False

    def check(self) -> None:
        self._whole: list[Chunk | None] = []  # Cursors share it. It ends in None once it is full.

    def count_elements(self) -> int:
        return self.source.cardinality

    def may_read_ahead(self) -> bool:
        return bool(self._whole)

    def start(self) -> None:
        self.chunks: list[Any] = self._whole[:-1]
        self.input = None if self._whole else self.child()
        self.given = self._count = 0

    def resume(self) -> None:
        self._count = sum(chunk.count for chunk in self.chunks)
        if self.input is None:
            self._whole[:] = [*self.chunks, None]

    def pull(self, wanted: int) -> Chunk | None:
        if self.input:
            if chunk := self.input.read(wanted):
                self.chunks.append(chunk.owned())
                self._count += chunk.count
            else:
                self.input = None
            if not self._whole and (not chunk or self._count == self.cardinality):
                self._whole[:] = [*self.chunks, None]
        if self.given == len(self.chunks):
            return None
        self.given += 1
        return self.chunks[self.given - 1]


class FileCache(Transformation):
    """As `MemoryCache`, in a saved dataset. A pass that resumes from a checkpoint keeps nothing."""

    folder: str
    compression: str = ""
    shard_func: Function | None = None
    reader_func: Function | None = None
    is_pure = False

    def count_elements(self) -> int:
        return self.source.cardinality

    def inner(self, origin: Any) -> Stage:
        if origin == "source":
            return self.source
        settings = {name: getattr(self, name) for name in ("compression", "reader_func")}
        return Load(path=self.folder, output_types=self.output_types, **settings)

    def start(self) -> None:
        self._writes = not gfile.exists(gfile.join(self.folder, snapshots.METADATA))
        self._writer: snapshots.Writer | None = None
        self.input = self.child("source" if self._writes else "saved")
        self.has_begun = False

    def resume(self) -> None:
        self._writes = self.input._origin == "source" and not self.has_begun

    def pull(self, wanted: int) -> Chunk | None:
        chunk, self.has_begun = self.input.read(wanted), True
        if self._writes:
            try:
                self._write(chunk)
            except OpError as error:  # A cache that lacks an element must never be finished.
                self._writes, self._writer = False, None
                self.hold([error, chunk] if chunk else [error])
                return None
        return chunk

    def _write(self, chunk: Chunk | None) -> None:
        types = self.output_types
        self._writer = self._writer or snapshots.Writer(self.folder, types, self.compression)
        for row in chunk.rows() if chunk else ():
            self._writer.add(row, shard_of(row, self.shard_func))
        if not chunk:
            self._writer.finish()


def shard_of(row: Row, function: Function | None) -> int:
    """The shard that an element is saved in."""
    return function.scalar(row, "i", "shard_func") if function else 0


def cache(source: Stage, filename: str, output_types: tuple[DType, ...]) -> Stage:
    """In memory if `filename` is empty, and otherwise in the folder `filename.cache`."""
    if not filename:
        return MemoryCache(source=source, output_types=output_types)
    folder = filename + ("cache" if filename.endswith(("/", os.sep)) else ".cache")
    return FileCache(source=source, folder=folder, output_types=output_types)


def snapshot(
    source: Stage,
    path: str,
    compression: str,
    reader_func: Function,
    shard_func: Function,
    output_types: tuple[DType, ...],
) -> Stage:
    """A cache in a folder that is named after the pipeline, so that a changed one is run anew."""
    compression = {"AUTO": "SNAPPY", "None": ""}.get(compression, compression)
    return FileCache(
        source=source,
        folder=gfile.join(path, str(fingerprint([source, shard_func, compression]))),
        compression=compression,
        shard_func=shard_func,
        reader_func=reader_func,
        output_types=output_types,
    )
