"""Which filesystem serves each scheme. Only the local disk and ram:// exist before their first use.

A scheme is looked for among those registered, then the entry points of installed packages, then
tailrace's own stores, and last in fsspec.
"""

from __future__ import annotations

import importlib
import os
import re
import sys
import threading
from collections.abc import Mapping
from typing import Any

from tailrace_base.errors import (
    AlreadyExistsError,
    InvalidArgumentError,
    PermissionDeniedError,
    UnimplementedError,
)
from tailrace_filesystems._errors import translating
from tailrace_filesystems._interface import FileSystem
from tailrace_filesystems._local import LOCAL
from tailrace_filesystems._ram import Ram

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9.+-]*)://")
ENTRY_POINTS = "tailrace.filesystems"

# The module in `_remote` and the class for a scheme. The extra that it needs has the module's name.
_STORES = {
    **dict.fromkeys(["s3", "s3a"], ("s3", "S3")),
    **dict.fromkeys(["gs", "gcs"], ("gcs", "Gcs")),
    **dict.fromkeys(["http", "https"], ("http", "Http")),
}
_EXTRAS = {"s3": "s3fs", "gcs": "gcsfs", "http": "aiohttp"}
_FLATTENED = re.compile(rf"(?:ram|{'|'.join(_STORES)}):/(?!/)")
_registered: dict[str, FileSystem] = {"": LOCAL, "file": LOCAL, "ram": Ram()}
_loaded: dict[tuple[str, bool], FileSystem] = {}  # By scheme, and `_is_own`.
_CLIENTS = ("s3fs.", "gcsfs.", "fsspec.implementations.http")
_restrictions: list[tuple[str, ...]] = []
_lock = threading.RLock()


def register_all(filesystems: Mapping[str, FileSystem]) -> None:
    """Register every one, or none."""
    with _lock:
        for scheme in filesystems:
            if scheme.lower() in _registered:
                raise AlreadyExistsError(f"The scheme {scheme!r} has a filesystem already.")
            if not SCHEME.fullmatch(f"{scheme}://"):
                raise InvalidArgumentError(f"{scheme!r} cannot be a scheme, as 's3' can.")
        _registered.update({scheme.lower(): found for scheme, found in filesystems.items()})


def register_filesystem(scheme: str, filesystem: FileSystem) -> None:
    """Have `filesystem` serve every path that starts with `scheme://`, in this process."""
    if not isinstance(filesystem, FileSystem):
        raise TypeError(f"Expected an instance of a FileSystem, but got {filesystem!r}.")
    register_all({scheme: filesystem})


def _entry_points() -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {point.name.lower(): point for point in entry_points(group=ENTRY_POINTS)}


def get_registered_schemes() -> list[str]:
    """The schemes that tailrace and its plugins serve. Those of fsspec work besides."""
    return list(dict.fromkeys([*_registered, *_STORES, *_entry_points(), *dict(list(_loaded))]))


def _is_own(scheme: str) -> bool:
    """Whether it is one of tailrace's stores, for which the program gave fsspec no other class."""
    cls = getattr(sys.modules.get("fsspec"), "registry", {}).get(scheme)
    return scheme in _STORES and (cls is None or cls.__module__.startswith(_CLIENTS))


def _load(scheme: str, path: str) -> FileSystem:
    if point := _entry_points().get(scheme):
        try:
            if not isinstance(filesystem := point.load()(), FileSystem):
                raise TypeError("it is not a subclass of FileSystem")
        except Exception as error:
            message = f"{path} needs the plugin {point.value}, which failed to load: {error}"
            raise UnimplementedError(message) from error
        return filesystem
    module, name = _STORES[scheme] if _is_own(scheme) else ("adapter", "Adapter")
    try:
        cls = getattr(importlib.import_module(f"tailrace_filesystems._remote.{module}"), name)
    except ImportError as error:
        raise UnimplementedError(
            f"{path} needs a client for {scheme}:// ({error}). Install the extra {module!r}, "
            f"or what it brings: pip install {_EXTRAS[module]}"
        ) from None
    return cls(scheme)


def restrict_paths(*folders: Path) -> None:
    """For the rest of this process, refuse each path that leads outside these local folders."""
    _restrictions.append(tuple(os.path.join(os.path.realpath(os.fsdecode(f)), "") for f in folders))


def locate(path: Path) -> tuple[FileSystem, str]:
    """The filesystem of `path`, and its name there."""
    name = os.fsdecode(path)
    for folders in _restrictions:
        if SCHEME.match(name) or not f"{os.path.realpath(name)}/".startswith(folders):
            raise PermissionDeniedError(f"{name} is outside {' and '.join(folders)}.")
    if not (match := SCHEME.match(name)):
        if _FLATTENED.match(name):
            raise InvalidArgumentError(
                f"{name} looks like a URI that has lost a slash, as it does in a pathlib.Path or "
                f"os.path.normpath. Keep it a string, or write ./{name} for a local path."
            )
        return LOCAL, name
    scheme, rest = match[1].lower(), name[match.end() :]
    if not (filesystem := _registered.get(scheme) or _loaded.get(key := (scheme, _is_own(scheme)))):
        with _lock:
            filesystem = _loaded[key] = _loaded.get(key) or _load(scheme, name)
    return filesystem, rest if filesystem is LOCAL else f"{scheme}://{rest}"


class located:
    """`locate`, as a block whose failures are translated.

    As a generator, from Python 3.12 on, it would tie each error and its callers' frames in a cycle.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._translating = path, translating(os.fsdecode(path))

    def __enter__(self) -> tuple[FileSystem, str]:
        with self._translating:
            return locate(self._path)

    def __exit__(self, kind: object, error: BaseException | None, _: object) -> None:
        self._translating.__exit__(kind, error, None)
