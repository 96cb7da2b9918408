"""A model's folder, on any filesystem: its versions, and whether one is still being copied."""

from __future__ import annotations

import os
import re
from collections.abc import Hashable

from tailrace_base.errors import NotFoundError, OpError
from tailrace_filesystems import Path, files_in, gfile

_NUMBER = re.compile("[0-9]{1,18}")
_GRAPHS = ("saved_model.pb", "saved_model.pbtxt")


def versions_in(path: Path) -> dict[int, str]:
    """Each version's folder. Raises NotFoundError if there is none."""
    base = os.fsdecode(path)
    names = sorted(name.rstrip("/") for name in gfile.listdir(base))
    if any(name in names for name in _GRAPHS):
        return {1: base}
    if not (
        found := {int(name): gfile.join(base, name) for name in filter(_NUMBER.fullmatch, names)}
    ):
        raise NotFoundError(f"{base} holds no SavedModel, and no version folder such as 1/.")
    return found


def stamp(folder: str) -> Hashable:
    """What changes whenever a file in the folder does."""
    try:
        return tuple((name, gfile.stat(gfile.join(folder, name))) for name in files_in(folder))
    except (OpError, RecursionError) as error:
        return str(error)
