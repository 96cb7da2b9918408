"""Writing a remote file: into a local spool, which each flush uploads whole if it has changed.

The spool stays until an upload succeeds. So a flush or close that fails can be called again.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from typing import TYPE_CHECKING, Any

from tailrace_base.errors import FailedPreconditionError
from tailrace_filesystems._interface import CHUNK

if TYPE_CHECKING:
    from tailrace_filesystems._remote.base import Remote


class Writer:
    def __init__(self, filesystem: Remote, path: str, append: bool) -> None:
        self._filesystem, self._path = filesystem, path
        descriptor, self.spool = tempfile.mkstemp(prefix="tailrace-upload-")
        self._file = open(descriptor, "wb")  # noqa: SIM115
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
        if self._file.closed:
            raise FailedPreconditionError(f"{self._path} is closed.")
        count = self._file.write(data)
        self._is_dirty |= count > 0
        return count

    def tell(self) -> int:
        return self._file.tell()

    def flush(self) -> None:
        if self._is_dirty:
            self._file.flush()
            with self._filesystem.changing(self._path):
                self._upload()
            self._is_dirty = False

    def close(self) -> None:
        self.flush()
        self.discard()

    def discard(self) -> None:
        """Close without uploading."""
        self._is_dirty = False
        with contextlib.suppress(OSError):
            self._file.close()
        with contextlib.suppress(FileNotFoundError):
            os.remove(self.spool)
