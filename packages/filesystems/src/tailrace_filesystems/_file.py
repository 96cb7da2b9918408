"""`tf.io.gfile.GFile`.

As in TensorFlow, a file is opened by the first read or write, and the two do not share a position:
reads start at the beginning and follow `seek`, while writes always go to the end.
"""

from __future__ import annotations

import codecs
import os
import threading
import weakref
from typing import Any, Self

from tailrace_base import get_logger
from tailrace_base.errors import (
    FailedPreconditionError,
    InvalidArgumentError,
    OpError,
    OutOfRangeError,
    PermissionDeniedError,
)
from tailrace_filesystems._binary import open_binary, sync
from tailrace_filesystems._errors import as_op_error, translating
from tailrace_filesystems._interface import CHUNK
from tailrace_filesystems._registry import Path, located

_log = get_logger(__name__)
_MODES = ("r", "w", "a", "r+", "w+", "a+")


def _close_abandoned(writer: Any, name: str, process: int) -> None:
    if process != os.getpid():  # In a fork, the file is still the parent's to finish.
        return
    if threading.current_thread().name == "fsspecIO":  # An upload would wait for this very thread.
        arguments = writer, name, process
        return threading.Thread(target=_close_abandoned, args=arguments, daemon=False).start()
    try:
        with translating(name):
            writer.close()
    except OpError as error:
        kept = f" Its data is in {writer.spool}." if hasattr(writer, "spool") else ""
        _log.error("A file was left open, and closing it failed: %s%s", error, kept)


class GFile:
    """A file on any filesystem. Its mode is r, w or a, with + for both ways and b for bytes.

    Text is UTF-8. Sizes and positions count bytes, in text too.
    """

    def __init__(self, name: Path, mode: str = "r") -> None:
        if (kind := mode.replace("b", "")) not in _MODES:
            raise InvalidArgumentError(
                f"The mode must be one of {', '.join(_MODES)}, with or without b, but is {mode!r}."
            )
        self._name, self._mode, self._is_text = name, mode, kind == mode
        self._reader: Any = None
        self._writer: Any = None
        self._has_written = False

    @property
    def name(self) -> Path:
        """The path, as it was given."""
        return self._name

    @property
    def mode(self) -> str:
        """The mode, as it was given."""
        return self._mode

    @property
    def _path(self) -> str:
        return os.fsdecode(self._name)

    def _open_reader(self) -> Any:
        if "r" not in self._mode and "+" not in self._mode:
            raise PermissionDeniedError(f"{self._path} has mode {self._mode!r}, not for reading.")
        self._reader = open_binary(self._name)
        weakref.finalize(self, self._reader.close).atexit = False
        return self._reader

    def _open_writer(self) -> Any:
        if "r" in self._mode and "+" not in self._mode:
            raise PermissionDeniedError(f"{self._path} has mode {self._mode!r}, not for writing.")
        # The lock is made this late so that a file that is not open yet can be pickled.
        with vars(self).setdefault("_opening", threading.Lock()), located(self._name) as place:
            if self._writer:
                return self._writer
            filesystem, name = place
            if self._has_written and "a" not in self._mode:
                raise FailedPreconditionError(f"{name} is closed. Open it again to write more.")
            writer = filesystem.open_writer(name, "a" in self._mode)
            self._abandoned = weakref.finalize(self, _close_abandoned, writer, name, os.getpid())
            self._writer, self._has_written = writer, True
            return writer

    def size(self) -> int:
        """The length of the file, without any writes that have not been flushed."""
        with located(self._name) as (filesystem, name):
            return filesystem.stat(name).length

    def read(self, n: int | None = -1) -> Any:
        """The next `n` bytes, or all the rest. Text goes on to the end of its last character."""
        reader = self._reader or self._open_reader()
        with translating(self._path):
            if n is not None and n > 16 * CHUNK:  # Python sets aside `n` bytes before it reads.
                n = max(min(n, self.size() - reader.tell()), 16 * CHUNK)
            data = reader.read(n)
        if not self._is_text:
            return data
        decoder = codecs.getincrementaldecoder("utf-8")()
        text = decoder.decode(data)
        while decoder.getstate()[0]:
            text += decoder.decode(byte := reader.read(1), final=not byte)
        return text

    def readline(self) -> Any:
        r"""The next line with its "\n", or nothing at the end. In text, "\r\n" becomes "\n"."""
        try:
            line = (self._reader or self._open_reader()).readline()
        except OSError as error:
            raise as_op_error(error, self._path) from None
        return line.decode().replace("\r\n", "\n") if self._is_text else line

    def readlines(self) -> list[Any]:
        """The lines that are left."""
        return list(self)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if line := self.readline():
            return line
        raise StopIteration

    next = __next__

    def seekable(self) -> bool:
        """True."""
        return True

    def seek(self, offset: int | None = None, whence: int = 0, position: int | None = None) -> None:
        """Move the place of reading. `position` is an older name for `offset`."""
        reader = self._reader or self._open_reader()
        if (offset is None) == (position is None):
            raise TypeError("seek takes exactly one of offset and position.")
        if whence not in (os.SEEK_SET, os.SEEK_CUR, os.SEEK_END):
            raise InvalidArgumentError(f"whence must be 0, 1 or 2, but is {whence!r}.")
        with translating(self._path):
            here, raw_place = reader.tell(), reader.raw.tell()
            length = reader.raw.seek(0, os.SEEK_END)
            reader.raw.seek(raw_place)  # Asking the raw file has kept the buffer.
            place = (offset or position or 0) + (0, here, length)[whence]
            if place < 0:
                raise InvalidArgumentError(f"{self._path} has no byte {place}.")
            reader.seek(min(place, length))
        if place > length:
            raise OutOfRangeError(f"{self._path} has {length:,} bytes, so no byte {place:,}.")

    def tell(self) -> int:
        """The place of reading or, in a mode that only writes, the length so far."""
        with translating(self._path):
            if "r" in self._mode or "+" in self._mode:
                return (self._reader or self._open_reader()).tell()
            return (self._writer or self._open_writer()).tell()

    def write(self, file_content: Any) -> None:
        """Add text or bytes at the end. Unless the mode is a, the first write empties the file."""
        data = file_content.encode() if isinstance(file_content, str) else memoryview(file_content)
        try:
            (self._writer or self._open_writer()).write(data)
        except OSError as error:
            raise as_op_error(error, self._path) from None

    def flush(self) -> None:
        """Let other readers see what was written. In an object store this uploads it."""
        if self._writer:
            with translating(self._path):
                self._writer.flush()

    def sync(self) -> None:
        """Flush, and wait until the data would survive a power cut."""
        if self._writer:
            with translating(self._path):
                sync(self._writer)

    def close(self) -> None:
        """Flush and let go. If an upload fails, the file stays open and may be closed again."""
        with translating(self._path):
            if self._reader:
                self._reader.close()
                self._reader = None
            if self._writer:
                self._writer.close()
                self._abandoned.detach()
                self._writer = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
