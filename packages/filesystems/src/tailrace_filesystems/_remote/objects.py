"""Directories over a store that has only buckets of named objects.

A directory is a bucket, a prefix that some object has, or an empty marker object named `prefix/`.
"""

from __future__ import annotations

import abc
import contextlib
from collections.abc import Iterator
from typing import Any

from tailrace_base.errors import InvalidArgumentError, NotFoundError, PermissionDeniedError
from tailrace_filesystems._binary import map_over
from tailrace_filesystems._remote.base import DIRECTORY, Remote, Version, is_a_directory, requesting


def split(path: str) -> tuple[str, str]:
    """The bucket and the key."""
    bucket, _, key = path.partition("://")[2].partition("/")
    if not bucket:
        raise InvalidArgumentError(f"{path} names no bucket.")
    if key != key.encode(errors="replace").decode():
        raise InvalidArgumentError(f"{path!r} is not UTF-8, as the name of an object must be.")
    return bucket, key


def _within(path: str) -> str:
    """What the paths in a directory begin with."""
    return path if path.endswith("/") else f"{path}/"


class ObjectStore(Remote):
    has_exact_versions = True

    @abc.abstractmethod
    def head(self, bucket: str, key: str) -> Version: ...

    @abc.abstractmethod
    def keys(self, bucket: str, prefix: str, delimiter: str, page: int) -> Iterator[str]:
        """The keys with a prefix, each cut after the next `delimiter` if there is one."""

    @abc.abstractmethod
    def put_marker(self, bucket: str, key: str) -> None: ...

    @abc.abstractmethod
    def copy_object(self, source: str, target: str) -> None: ...

    @abc.abstractmethod
    def delete_object(self, bucket: str, key: str) -> None: ...

    def _below(
        self, path: str, start: str = "", delimiter: str = "/", page: int = 1000
    ) -> Iterator[str]:
        """The rest of each key within a directory. That of its marker is empty."""
        bucket, prefix = split(_within(path))
        with requesting(path):
            for key in self.keys(bucket, prefix + start, delimiter, page):
                yield key[len(prefix) :]

    def _plain(self, path: str) -> str:
        return path.removesuffix("/")

    def _is_directory(self, path: str) -> bool:
        return next(self._below(path, "", "", 1), None) is not None or not split(path)[1]

    def describe(self, path: str) -> Version:
        bucket, key = split(path)
        if key and not key.endswith("/"):
            with contextlib.suppress(NotFoundError), requesting(path):
                return self.head(bucket, key)
        if not self._is_directory(path):
            raise NotFoundError(f"{path}: No such file or directory")
        return DIRECTORY

    def _entries(self, path: str) -> list[tuple[str, bool]]:
        rests = list(self._below(path))
        if not rests and split(path)[1]:
            raise NotFoundError(f"There is no directory at {path}.")
        return [(name, rest != name) for rest in rests if (name := rest.removesuffix("/"))]

    def listdir(self, path: str) -> list[str]:
        return list(dict(self._entries(path)))

    def _names_from(self, path: str, start: str) -> set[str]:
        return {rest.removesuffix("/") for rest in self._below(path, start)} - {""}

    def _require_no_directory(self, path: str) -> None:
        with contextlib.suppress(PermissionDeniedError):  # Some may write who may not list.
            if path.endswith("/") or self._is_directory(path):
                raise is_a_directory(path)

    def open_writer(self, path: str, append: bool) -> Any:
        self._require_no_directory(path)
        return super().open_writer(path, append)

    def mkdir(self, path: str) -> None:
        if self._find(path.removesuffix("/")) is None:
            if not split(path)[1]:
                raise NotFoundError(f"There is no bucket {path}, and tailrace makes none.")
            with requesting(path):
                self.put_marker(*split(_within(path)))

    def _delete(self, path: str) -> None:
        # If the answer to a request is lost, the one that repeats it finds nothing.
        with contextlib.suppress(NotFoundError), self.changing(path):
            self.delete_object(*split(path))

    def _copy(self, source: str, target: str) -> None:
        with self.changing(target):
            if source.endswith("/"):
                self.put_marker(*split(target))
            else:
                self.copy_object(source, target)

    def remove(self, path: str) -> None:
        if self.stat(path).is_directory:
            raise is_a_directory(path)
        self._delete(path)

    def rmtree(self, path: str) -> None:
        """A bucket is emptied, and stays."""
        paths = [_within(path) + rest for rest in self._below(path, delimiter="")]
        map_over(self, self._delete, paths)

    def copy(self, source: str, target: str) -> None:
        self._require_no_directory(target)
        self._copy(source, target)

    def rename(self, source: str, target: str) -> None:
        """Nothing is deleted until everything has been copied."""
        if not self.stat(source).is_directory:
            self.copy(source, target)
            return self._delete(source)
        self._require_room(source, target)
        old, new, rests = _within(source), _within(target), list(self._below(source, delimiter=""))
        map_over(self, lambda rest: self._copy(old + rest, new + rest), rests)
        map_over(self, self._delete, [old + rest for rest in rests])
