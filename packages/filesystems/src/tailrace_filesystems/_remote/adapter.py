"""Any other scheme that fsspec knows."""

from __future__ import annotations

import contextlib
import posixpath
import re
from collections.abc import Iterator
from typing import Any

import fsspec
from fsspec.archive import AbstractArchiveFileSystem

from tailrace_base.errors import NotFoundError, PermissionDeniedError, UnimplementedError
from tailrace_filesystems._interface import CHUNK, FileStatistics
from tailrace_filesystems._remote.base import Remote, Version, is_a_directory, requesting

# What fsspec's backends call the things that change with a file.
_SIGNS = ("ETag", "etag", "mtime", "created", "last_modified", "LastModified", "modify", "blob_id")


class Adapter(Remote):
    _writes_whole = False

    def __init__(self, scheme: str) -> None:
        super().__init__(scheme)
        try:
            cls = fsspec.get_filesystem_class(scheme)
        except (ImportError, ValueError) as error:
            message = f"There is no filesystem for the scheme {scheme!r}: {error}"
            raise UnimplementedError(message) from None
        if not cls.async_impl:  # Such a client may have just one connection.
            self._concurrency = 1

    @contextlib.contextmanager
    def _at(self, path: str) -> Iterator[tuple[Any, str]]:
        """The client for a path's host, which fsspec keeps, and the name that it knows it by."""
        with requesting(path):
            cls = fsspec.get_filesystem_class(self.scheme)
            if issubclass(cls, AbstractArchiveFileSystem) and "::" in path:
                yield fsspec.url_to_fs(path)
            else:
                yield cls(**cls._get_kwargs_from_urls(path)), cls._strip_protocol(path)

    def describe(self, path: str) -> Version:
        with self._at(path) as (client, name):
            client.invalidate_cache(name)
            info = client.info(name)
        is_packed = isinstance(client, AbstractArchiveFileSystem)  # A range unpacks all before it.
        time = int(time * 1e9) if isinstance(time := info.get("mtime"), int | float) else 0
        is_directory = info["type"] == "directory"
        return Version(
            FileStatistics(info["size"] or 0, time, is_directory),
            signature=str([info.get(sign) for sign in _SIGNS]),
            has_ranges=is_directory or not (is_packed or info["size"] is None),
        )

    def fetch(self, path: str, start: int, stop: int) -> bytes:
        with self._at(path) as (client, name):
            return client.cat_file(name, start=start, end=stop)

    def stream(self, path: str) -> Iterator[bytes]:
        with self._at(path) as (client, name), client.open(name, "rb") as file:
            yield from iter(lambda: file.read(CHUNK), b"")

    def open_reader(self, path: str) -> Any:
        self.stat(path)  # This process may have changed it through fsspec, unseen by the cache.
        return super().open_reader(path)

    def open_writer(self, path: str, append: bool) -> Any:
        with contextlib.suppress(NotFoundError, PermissionDeniedError, UnimplementedError):
            if self.stat(path).is_directory:
                raise is_a_directory(path)
        return super().open_writer(path, append)

    def _entries(self, path: str) -> list[tuple[str, bool]]:
        if not self.stat(path).is_directory:
            raise NotFoundError(f"There is no directory at {path}.")
        with self._at(path) as (client, name):
            items = [(i["name"].rstrip("/"), i["type"]) for i in client.ls(name, detail=True)]
        own = name.rstrip("/")  # Some list a directory's marker too.
        return [(posixpath.basename(n), kind == "directory") for n, kind in items if n != own]

    def listdir(self, path: str) -> list[str]:
        return list(dict(self._entries(path)))

    def upload(self, local: str, path: str) -> None:
        with self._at(path) as (client, name):
            client.put_file(local, name)

    def mkdir(self, path: str) -> None:
        if self._find(path) is None:
            with self._at(path) as (client, name):
                client.makedirs(name, exist_ok=True)

    def remove(self, path: str) -> None:
        if self.stat(path).is_directory:
            raise is_a_directory(path)
        with self.changing(path), self._at(path) as (client, name):
            client.rm_file(name)

    def rmdir(self, path: str) -> None:
        with contextlib.suppress(NotFoundError), self._at(path) as (client, name):
            client.rmdir(name)  # It may have existed only by holding files.

    def rename(self, source: str, target: str) -> None:
        # fsspec's `mv` takes names for patterns, and moves into a directory rather than over it.
        if self.stat(source).is_directory or re.search(r"[*?[]", source):
            return super().rename(source, target)
        if (found := self._find(target)) and found.is_directory:
            raise is_a_directory(target)
        with (
            self.changing(source, target),
            self._at(source) as (client, name),
            self._at(target) as (other, new),
        ):
            client.mv(name, new) if client is other else super().rename(source, target)
