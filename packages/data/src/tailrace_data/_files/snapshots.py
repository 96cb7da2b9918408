"""A saved dataset's folder, laid out as TensorFlow's.

`RUN/SHARD.shard/NUMBER.snapshot` are TFRecord files, with a record for each component of each
element. The metadata names the run and is written last, so a save that fails changes nothing.
"""

from __future__ import annotations

import contextlib
import secrets
import time
import weakref
from collections.abc import Sequence
from typing import Any

from tailrace_base.errors import NotFoundError, OpError, UnimplementedError
from tailrace_data._engine.chunks import Row
from tailrace_data._files.compression import Snappy, require_kind
from tailrace_data._files.records import TFRecordWriter
from tailrace_data._files.tensors import encode_tensor
from tailrace_filesystems import durable, gfile, read_bytes
from tailrace_formats import DType, protos

METADATA, SPEC = "snapshot.metadata", "dataset_spec.pb"
_VERSION = 2
_MOST_OPEN_SHARDS = 128


def _record_class() -> Any:
    return getattr(protos, "data.experimental.SnapshotMetadataRecord")


def read_metadata(folder: str) -> Any:
    """The metadata of a finished save. Raises NotFoundError if there is none."""
    if not gfile.exists(path := gfile.join(folder, METADATA)):
        raise NotFoundError(f"{folder} is no saved dataset: it has no {METADATA}.")
    metadata = protos.parse(_record_class(), read_bytes(path), path)
    if not metadata.finalized:
        raise NotFoundError(f"The save of {folder} has not finished.")
    if metadata.version != _VERSION or not metadata.run_id.isalnum():
        raise UnimplementedError(
            f"{path} has version {metadata.version} and run {metadata.run_id!r}. tailrace reads "
            f"version {_VERSION}, which Dataset.save writes."
        )
    return metadata


def shards(folder: str, metadata: Any) -> list[list[bytes]]:
    """The files of each shard, in order."""

    def within(parent: str, suffix: str) -> list[str]:
        names = (name.rstrip("/") for name in gfile.listdir(parent))
        return [gfile.join(parent, name) for name in sorted(names) if name.endswith(suffix)]

    run = gfile.join(folder, metadata.run_id)
    found = within(run, ".shard") if metadata.num_elements or gfile.exists(run) else []
    return [[name.encode() for name in within(shard, ".snapshot")] for shard in found]


def _discard(files: dict[int, TFRecordWriter], run: str) -> None:
    with contextlib.suppress(OpError):
        for file in files.values():
            file.close()
        gfile.rmtree(run)


class Writer:
    """Adds elements to a new run. If it is dropped before `finish`, the run is removed."""

    def __init__(self, folder: str, types: Sequence[DType], compression: str) -> None:
        require_kind(compression)
        self._folder, self._types = folder, types
        self._options = Snappy if compression == "SNAPPY" else compression
        self._run, self._count = str(secrets.randbits(63)), 0
        self._files: dict[int, TFRecordWriter] = {}
        self._numbers: dict[int, int] = {}
        gfile.makedirs(run := gfile.join(folder, self._run))
        self.discard = weakref.finalize(self, _discard, self._files, run)

    def _file(self, shard: int) -> TFRecordWriter:
        if shard not in self._files:
            if len(self._files) == _MOST_OPEN_SHARDS:
                self._files.pop(next(iter(self._files))).close()
            gfile.makedirs(
                folder := gfile.join(self._folder, self._run, f"{shard % 2**64:08}.shard")
            )
            number = self._numbers[shard] = self._numbers.get(shard, -1) + 1
            path = gfile.join(folder, f"{number:08}.snapshot")
            self._files[shard] = TFRecordWriter(path, self._options)
        return self._files[shard]

    def add(self, row: Row, shard: int = 0) -> None:
        """Write one element."""
        for record in list(map(encode_tensor, row, self._types)):
            self._file(shard).write(record)
        self._count += 1

    def finish(self) -> None:
        """Make this the run that the folder stands for."""
        for file in self._files.values():
            file.close()
        metadata = _record_class()(
            run_id=self._run,
            creation_timestamp=time.time_ns() // 1000,
            version=_VERSION,
            dtype=[dtype.as_datatype_enum for dtype in self._types],
            num_elements=self._count,
            finalized=True,
        )
        durable.replace(gfile.join(self._folder, METADATA), [metadata.SerializeToString()])
        self.discard.detach()
