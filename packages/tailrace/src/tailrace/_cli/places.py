"""A file that the user names: a `pathlib.Path`, or a `Uri`, which acts as one where that is needed.

A `Path` cannot hold a URI, since it makes one slash of the two.
"""

from __future__ import annotations

import contextlib
import dataclasses
import os
import posixpath
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from tailrace_base.errors import InvalidArgumentError, NotFoundError
from tailrace_filesystems import durable, gfile, open_binary, read_bytes

DRAFT = ".tailrace-"  # How the name starts of a folder in which a local file is written.

_URI = re.compile(r"([A-Za-z][A-Za-z0-9.+-]*)://(.*)", re.DOTALL)


@dataclasses.dataclass(frozen=True)
class Uri:
    """A file on any filesystem but the local one."""

    scheme: str
    rest: str

    def __str__(self) -> str:
        return f"{self.scheme}://{self.rest}"

    def __truediv__(self, name: str) -> Place:
        if name.startswith("/"):
            return Path(name)
        return Uri(self.scheme, posixpath.normpath(posixpath.join(self.rest, name)))

    @property
    def is_web(self) -> bool:
        return self.scheme in ("http", "https")

    @property
    def _path(self) -> str:
        """Without the query, such as a signed link has."""
        return self.rest.partition("?")[0] if self.is_web else self.rest

    @property
    def parent(self) -> Uri:
        return Uri(self.scheme, posixpath.dirname(self._path))

    @property
    def name(self) -> str:
        return PurePosixPath(self._path).name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self._path).suffix

    def exists(self) -> bool:
        return gfile.exists(str(self))

    def read_bytes(self) -> bytes:
        return read_bytes(str(self))

    def mkdir(self, parents: bool, exist_ok: bool) -> None:
        gfile.makedirs(str(self))


Place = Path | Uri


def place(text: str, folder: Place | None = None) -> Place:
    """What a path or a URI names. A relative path starts at `folder`, if that is given."""
    if match := _URI.fullmatch(text):
        scheme = match[1].lower()
        return Path(match[2]) if scheme == "file" else Uri(scheme, match[2])
    return folder / text if folder else Path(text)


def open_bytes(path: Place) -> IO[bytes]:
    """A file to read. A remote one is fetched as it is needed."""
    return path.open("rb") if isinstance(path, Path) else open_binary(str(path))


def is_same(first: Place, second: Place) -> bool:
    """Whether two names are for one file."""
    if isinstance(first, Path) and isinstance(second, Path):
        return first.exists() and first.samefile(second)
    return first == second


@contextlib.contextmanager
def on_disk(path: Place) -> Iterator[Path]:
    """The file itself, or a local copy that lasts for the block."""
    if isinstance(path, Path):
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="tailrace-") as folder:
        with (copy := Path(folder, "copy")).open("wb") as file:
            file.writelines(durable.chunks_of(str(path)))
        yield copy


def replacing(path: Place) -> contextlib.AbstractContextManager[Path]:
    """A local file to write, which becomes `path`, in one step, if the block ends well."""
    return _renaming(path.resolve()) if isinstance(path, Path) else _uploading(path)


def _not_a_file(path: Place) -> InvalidArgumentError:
    return InvalidArgumentError(f"Cannot write {path}: it is there already, and is not a file.")


@contextlib.contextmanager
def _renaming(path: Path) -> Iterator[Path]:
    if not path.parent.is_dir():
        raise NotFoundError(f"Cannot write {path.name}: there is no folder {path.parent}.")
    if path.exists() and not path.is_file():
        raise _not_a_file(path)
    with tempfile.TemporaryDirectory(prefix=DRAFT, dir=path.parent) as folder:
        yield (draft := Path(folder, path.name))
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)


@contextlib.contextmanager
def _uploading(path: Uri) -> Iterator[Path]:
    if gfile.isdir(str(path)):
        raise _not_a_file(path)
    gfile.makedirs(str(path.parent))  # This finds a wrong bucket before the work is done.
    with tempfile.TemporaryDirectory(prefix="tailrace-") as folder:
        yield (draft := Path(folder, "draft"))
        durable.replace(str(path), durable.chunks_of(draft))
