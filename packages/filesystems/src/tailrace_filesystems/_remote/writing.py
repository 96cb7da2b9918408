"""Writing a remote file: into a local spool, which each flush uploads whole if it has changed.

The spool stays until an upload succeeds. So a flush or close that fails can be called again.
"""

from __future__ import annotations

import contextlib
import io
import os
import shutil
import tempfile
import threading
from typing import TYPE_CHECKING, Any

from tailrace_base.errors import FailedPreconditionError
from tailrace_filesystems._errors import translating
from tailrace_filesystems._interface import CHUNK

if TYPE_CHECKING:
    from tailrace_filesystems._remote.base import Remote


class _Spool(io.FileIO):
    """A fork's copy of the buffer over this file is not written a second time when it goes."""

    def __init__(self, descriptor: int, name: str) -> None:
        super().__init__(descriptor, "w")
        self._process, self._translating = os.getpid(), translating(name)

    def write(self, data: Any) -> int:
        with self._translating:
            return super().write(data) if os.getpid() == self._process else len(data)


class Writer:
    def __init__(self, filesystem: Remote, path: str, append: bool) -> None:
        self._filesystem, self._path = filesystem, path
        descriptor, self.spool = tempfile.mkstemp(prefix="tailrace-upload-")
        self._file = io.BufferedWriter(_Spool(descriptor, f"{self.spool}, which holds {path}"))
        self._lock, self._process = threading.RLock(), os.getpid()
        self._is_dirty = True  # So that closing a new file makes an empty one.
        try:
            if append and filesystem._find(path):
                self._resume()
                self._is_dirty = False
        except BaseException:
            self.discard()
            raise

    def _resume(self) -> None:
        """Go on from what the file holds."""
        with self._filesystem.open_reader(self._path) as reader:
            shutil.copyfileobj(reader, self._file, CHUNK)

    def _upload(self) -> None:
        self._filesystem.upload(self.spool, self._path)

    def write(self, data: Any) -> int:
        if os.getpid() != self._process:
            raise FailedPreconditionError(f"{self._path} was opened before this process forked.")
        with self._lock:
            if self._file.closed:
                raise FailedPreconditionError(f"{self._path} is closed.")
            count = self._file.write(data)
            self._is_dirty |= count > 0
            return count

    def tell(self) -> int:
        return self._file.tell()

    def flush(self) -> None:
        self._finish(close=False)

    def close(self) -> None:
        self._finish(close=True)

    def _finish(self, close: bool) -> None:
        if os.getpid() != self._process:  # A fork leaves the file to its parent.
            return
        with self._lock:
            if self._is_dirty:
                self._file.flush()
                with self._filesystem.changing(self._path):
                    self._upload()
                self._is_dirty = False
            if close:
                self.discard()

    def discard(self) -> None:
        """Close without uploading."""
        self._is_dirty = False
        with contextlib.suppress(OSError):
            self._file.close()
        with contextlib.suppress(FileNotFoundError):
            os.remove(self.spool)
