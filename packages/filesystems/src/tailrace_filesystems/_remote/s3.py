"""s3://, through s3fs. botocore finds the credentials, and repeats requests that fail in passing.

s3fs's own listings are not used: they are cached, and cannot be narrowed to a prefix.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

import s3fs

from tailrace_base.errors import InvalidArgumentError
from tailrace_filesystems._interface import FileStatistics
from tailrace_filesystems._remote.base import Version
from tailrace_filesystems._remote.caches import MIB
from tailrace_filesystems._remote.objects import ObjectStore, split

_PART, _MAX_PARTS = 8 * MIB, 10_000


def _for_client(path: str) -> str:
    if "?versionId=" in path:  # s3fs would take another object in silence.
        raise InvalidArgumentError(f"{path}: a key cannot hold '?versionId='.")
    return "/".join(split(path))


class S3(ObjectStore):
    def connect(self) -> Any:
        options = {}
        if endpoint := os.environ.get("S3_ENDPOINT"):  # TensorFlow's name for AWS_ENDPOINT_URL.
            protocol = "http" if os.environ.get("S3_USE_HTTPS") == "0" else "https"
            options["endpoint_url"] = endpoint if "://" in endpoint else f"{protocol}://{endpoint}"
        return s3fs.S3FileSystem(use_listings_cache=False, **options)

    def _call(self, method: str, bucket: str, **arguments: Any) -> Any:
        return self.client.call_s3(method, Bucket=bucket, **self.client.req_kw, **arguments)

    def head(self, bucket: str, key: str) -> Version:
        found = self._call("head_object", bucket, Key=key)
        time = int(found["LastModified"].timestamp()) * 10**9
        return Version(FileStatistics(found["ContentLength"], time, False), found.get("ETag"))

    def keys(self, bucket: str, prefix: str, delimiter: str, page: int) -> Iterator[str]:
        query = {"Prefix": prefix, "MaxKeys": page}
        query |= {"Delimiter": delimiter} if delimiter else {}
        while True:
            answer = self._call("list_objects_v2", bucket, **query)
            yield from (item["Key"] for item in answer.get("Contents", ()))
            yield from (item["Prefix"] for item in answer.get("CommonPrefixes", ()))
            if not answer.get("IsTruncated"):
                return
            query["ContinuationToken"] = answer["NextContinuationToken"]

    def fetch(self, path: str, start: int, stop: int) -> bytes:
        return self.client.cat_file(_for_client(path), start=start, end=stop)

    def upload(self, local: str, path: str) -> None:
        part = max(_PART, os.path.getsize(local) // _MAX_PARTS + 1)
        self.client.put_file(local, _for_client(path), chunksize=part, max_concurrency=4)

    def put_marker(self, bucket: str, key: str) -> None:
        self._call("put_object", bucket, Key=key, Body=b"")

    def copy_object(self, source: str, target: str) -> None:
        self.client.cp_file(_for_client(source), _for_client(target))

    def delete_object(self, bucket: str, key: str) -> None:
        self._call("delete_object", bucket, Key=key)
