"""Writes TFRecord files, whose framing is in tailrace-formats."""

from __future__ import annotations

import os
import weakref
import zlib
from typing import Any, Self

from tailrace_base.errors import FailedPreconditionError
from tailrace_data._files.compression import WINDOW_BITS, Snappy
from tailrace_filesystems import Path, gfile
from tailrace_formats import frame_record

_ZLIB_SETTINGS = {
    "compression_level": "level",
    "compression_method": "method",
    "mem_level": "memLevel",
    "compression_strategy": "strategy",
}


class TFRecordOptions:
    """How a `TFRecordWriter` compresses. The settings after the first are zlib's."""

    def __init__(
        self,
        compression_type: Any = None,
        flush_mode: int | None = None,
        input_buffer_size: int | None = None,
        output_buffer_size: int | None = None,
        window_bits: int | None = None,
        compression_level: int | None = None,
        compression_method: int | None = None,
        mem_level: int | None = None,
        compression_strategy: int | None = None,
    ) -> None:
        self.get_compression_type_string(compression_type)
        self.compression_type, self.flush_mode = compression_type, flush_mode
        self.input_buffer_size, self.output_buffer_size = input_buffer_size, output_buffer_size
        self.window_bits, self.compression_level = window_bits, compression_level
        self.compression_method, self.mem_level = compression_method, mem_level
        self.compression_strategy = compression_strategy

    @classmethod
    def get_compression_type_string(cls, options: Any) -> str:
        """The compression's name, from options, a name, None, or TensorFlow 1's number for it."""
        kind: Any = getattr(options, "compression_type", options) or ""
        kind = {1: "ZLIB", 2: "GZIP"}.get(kind, kind)
        if kind not in ("", *WINDOW_BITS):
            raise ValueError(f"The compression must be 'GZIP', 'ZLIB' or '', but is {kind!r}.")
        return kind


def _finish(file: gfile.GFile, stream: Any, process: int) -> None:
    if process == os.getpid():  # In a fork, the file is still the parent's to finish.
        file.write(stream.flush() if stream else b"")
        file.close()


class TFRecordWriter:
    """Writes records to a file on any filesystem. `options` may be just the compression's name."""

    def __init__(self, path: Path, options: Any = None) -> None:
        self._stream: Any = Snappy() if options is Snappy else None
        if not self._stream and (kind := TFRecordOptions.get_compression_type_string(options)):
            given = {new: getattr(options, old, None) for old, new in _ZLIB_SETTINGS.items()}
            settings: Any = {name: value for name, value in given.items() if value is not None}
            bits = getattr(options, "window_bits", None) or WINDOW_BITS[kind]
            self._stream = zlib.compressobj(wbits=bits, **settings)
        self._name, self._file = os.fsdecode(path), gfile.GFile(path, "wb")
        self._file.write(b"")
        # A compressed file that a program never closes still gets its end, even at exit.
        self._finish = weakref.finalize(self, _finish, self._file, self._stream, os.getpid())

    def _require_open(self) -> None:
        if not self._finish.alive:
            raise FailedPreconditionError(f"The writer of {self._name} is closed.")

    def write(self, record: bytes | str) -> None:
        """Add one record."""
        self._require_open()
        if not isinstance(record, (bytes, bytearray, str)):
            raise TypeError(f"A record must be bytes, but is a {type(record).__name__}.")
        framed = frame_record(record.encode() if isinstance(record, str) else bytes(record))
        self._file.write(self._stream.compress(framed) if self._stream else framed)

    def flush(self) -> None:
        """Let readers see the records so far."""
        self._require_open()
        self._file.write(self._stream.flush(zlib.Z_SYNC_FLUSH) if self._stream else b"")
        self._file.flush()

    def close(self) -> None:
        """Finish the file."""
        self._finish()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
