"""gs://, through gcsfs, which finds the credentials and repeats requests that fail in passing."""

from __future__ import annotations

import contextlib
import datetime
import os
import shutil
from collections.abc import Iterator
from typing import Any

from gcsfs.core import GCSFileSystem  # The package's default class needs gRPC.
from gcsfs.retry import HttpError

from tailrace_base.errors import AbortedError, OpError
from tailrace_filesystems._interface import FileStatistics
from tailrace_filesystems._remote.base import Version
from tailrace_filesystems._remote.caches import MIB
from tailrace_filesystems._remote.objects import ObjectStore, split
from tailrace_filesystems._remote.writing import Writer

_OBJECT = "b/{}/o/{}"
_WHOLE, _PART = 5 * MIB, 16 * MIB  # Below the first, gcsfs uploads in one request.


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
        if os.path.getsize(local) < _WHOLE:
            return self.client.put_file(local, path)
        for _ in range(2):
            with contextlib.suppress(FileNotFoundError):  # The server has forgotten the session.
                return self._upload_in_parts(local, path)
        self._upload_in_parts(local, path)

    def _upload_in_parts(self, local: str, path: str) -> None:
        """gcsfs's own gives up if a part is refused because the server had it already."""
        (bucket, key), size, sent = split(path), os.path.getsize(local), 0
        start = self.client.base.replace("/storage/v1/", "/upload/storage/v1/") + "b/{}/o"
        answer = self.client.call("POST", start, bucket, uploadType="resumable", json={"name": key})
        session = answer[0]["Location"]

        def put(span: str, data: bytes) -> int:
            """Gives how much the server has."""
            headers = {"Content-Range": f"bytes {span}/{size}"}
            headers, body = self.client.call("PUT", session, headers=headers, data=data)
            if "Range" in headers:
                return int(headers["Range"].rpartition("-")[2]) + 1
            return size if b'"generation"' in body else 0

        with open(local, "rb") as file:
            while (before := file.seek(sent)) < size:
                try:
                    sent = put(f"{sent}-{min(sent + _PART, size) - 1}", file.read(_PART))
                except (HttpError, ValueError):
                    if (sent := put("*", b"")) <= before:
                        raise
                if sent <= before:
                    raise AbortedError(f"{path}: the server kept nothing past byte {sent:,}.")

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

    def append(self, local: str, path: str, before: Version) -> None:
        """Join a local file to the end of a version of an object, by way of a temporary one."""
        part = f"{path}.{os.urandom(8).hex()}.draft"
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
    _in_doubt = 0, 0  # Of an append that raised, and may have happened: its size, and the sum.

    def _resume(self) -> None:
        self._stored = self._filesystem.stat(self._path).length

    def _upload(self) -> None:
        if self._stored is None:
            self._filesystem.upload(self.spool, self._path)
        else:
            before = self._filesystem.describe(self._path)
            if self._in_doubt[1] == before.statistics.length:
                self._drop(self._in_doubt[0])
            if size := self._file.tell():
                self._in_doubt = size, before.statistics.length + size
                self._filesystem.append(self.spool, self._path, before)
        self._drop(self._file.tell())

    def _drop(self, count: int) -> None:
        """The object has the first bytes of the spool now."""
        self._stored, self._in_doubt = (self._stored or 0) + count, (0, 0)
        with open(self.spool, "rb") as rest:
            rest.seek(count)
            self._file.seek(0)
            shutil.copyfileobj(rest, self._file)
        self._file.truncate()

    def tell(self) -> int:
        return (self._stored or 0) + super().tell()
