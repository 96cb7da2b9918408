"""gs://, through gcsfs, which finds the credentials and repeats requests that fail in passing."""

from __future__ import annotations

import contextlib
import datetime
import os
import posixpath
from collections.abc import Iterator
from typing import Any

from gcsfs.core import GCSFileSystem  # The package's default class needs gRPC.

from tailrace_base.errors import AbortedError, OpError
from tailrace_filesystems._interface import FileStatistics
from tailrace_filesystems._remote.base import Version
from tailrace_filesystems._remote.caches import MIB
from tailrace_filesystems._remote.objects import ObjectStore, split
from tailrace_filesystems._remote.writing import Writer

_OBJECT = "b/{}/o/{}"


class Gcs(ObjectStore):
    def connect(self) -> Any:
        is_emulated = os.environ.get("STORAGE_EMULATOR_HOST", "") not in ("", "default")
        return GCSFileSystem(use_listings_cache=False, **({"token": "anon"} if is_emulated else {}))

    def head(self, bucket: str, key: str) -> Version:
        found = self.client.call("GET", _OBJECT, bucket, key, json_out=True)
        time = round(datetime.datetime.fromisoformat(found["updated"]).timestamp() * 1000) * 10**6
        statistics = FileStatistics(int(found["size"]), time, False)
        # What is stored compressed is served whole, at another length.
        return Version(statistics, found["generation"], found.get("contentEncoding") != "gzip")

    def keys(self, bucket: str, prefix: str, delimiter: str, page: int) -> Iterator[str]:
        query = {"prefix": prefix or None, "delimiter": delimiter or None, "maxResults": page}
        while True:
            answer = self.client.call("GET", "b/{}/o", bucket, json_out=True, **query)
            yield from (item["name"] for item in answer.get("items", ()))
            yield from answer.get("prefixes", ())
            if "nextPageToken" not in answer:
                return
            query["pageToken"] = answer["nextPageToken"]

    def fetch(self, path: str, start: int, stop: int) -> bytes:
        return self.client.cat_file(path, start=start, end=stop)

    def upload(self, local: str, path: str) -> None:
        self.client.put_file(local, path, chunksize=16 * MIB)

    def put_marker(self, bucket: str, key: str) -> None:
        self.client.pipe_file(f"{bucket}/{key}", b"")

    def copy_object(self, source: str, target: str) -> None:
        self.client.cp_file(source, target)

    def delete_object(self, bucket: str, key: str) -> None:
        self.client.call("DELETE", _OBJECT, bucket, key)

    def open_writer(self, path: str, append: bool) -> Any:
        if os.environ.get("GCS_APPEND_MODE", "").strip().lower() != "compose":
            return super().open_writer(path, append)
        self._require_no_directory(path)
        return _Composer(self, path, append)

    def append(self, local: str, path: str) -> None:
        """Join a local file to the end of an object, by way of a temporary one."""
        folder, name = posixpath.split(path)
        part, before = f"{folder}/{name}.{os.urandom(8).hex()}.draft", self.describe(path)
        sources = [{"name": split(each)[1]} for each in (path, part)]
        try:
            self.upload(local, part)
            self.client.call(
                *("POST", f"{_OBJECT}/compose", *split(path)),
                json={"sourceObjects": sources, "destination": {}},
                ifGenerationMatch=before.signature,  # Or a repeated request would append twice.
            )
        except FileExistsError:  # How gcsfs tells that the generation was another.
            grown = self.describe(path).statistics.length - before.statistics.length
            if grown != os.path.getsize(local):
                raise AbortedError(f"{path} changed meanwhile. Flush again.") from None
        finally:
            with contextlib.suppress(OpError):
                self._delete(part)


class _Composer(Writer):
    """Its spool holds only what the object does not have yet."""

    _filesystem: Gcs
    _stored: int | None = None

    def _resume(self) -> None:
        self._stored = self._filesystem.stat(self._path).length

    def _upload(self) -> None:
        send = self._filesystem.upload if self._stored is None else self._filesystem.append
        send(self.spool, self._path)
        self._stored = self.tell()
        self._file.truncate(self._file.seek(0))

    def tell(self) -> int:
        return (self._stored or 0) + super().tell()
