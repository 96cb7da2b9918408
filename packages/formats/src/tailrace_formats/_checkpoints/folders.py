"""Finds the checkpoints in a folder. A checkpoint is named by a prefix, which is not a file."""

from __future__ import annotations

import re

from tailrace_base import get_logger
from tailrace_base.errors import OpError
from tailrace_filesystems import Path, gfile, read_bytes
from tailrace_formats import protos

_log = get_logger(__name__)


def prefix_of(path: str) -> str:
    """The prefix of the V2 checkpoint that a file is part of; any other path is unchanged."""
    return re.sub(r"\.(index|data-\d+-of-\d+)$", "", path)


def prefixes_in(folder: str) -> list[str]:
    """The V2 checkpoints in a folder, or the variables of the SavedModel that it is."""
    names = sorted(gfile.listdir(folder or ".")) if gfile.isdir(folder or ".") else []
    if gfile.exists(gfile.join(folder, "variables", "variables.index")):
        names.append(gfile.join("variables", "variables.index"))
    return [gfile.join(folder, prefix_of(name)) for name in names if name.endswith(".index")]


def suggestion(folder: str) -> str:
    """A sentence to add to an error, if there are checkpoints that may have been meant."""
    found = prefixes_in(folder)
    return f" Give the prefix of a checkpoint, such as: {', '.join(found[-3:])}" if found else ""


def latest_checkpoint(checkpoint_dir: Path, latest_filename: str | None = None) -> str | None:
    """The prefix that a folder's "checkpoint" file names as the latest, if it is there."""
    path = gfile.join(checkpoint_dir, latest_filename or "checkpoint")
    if not gfile.exists(path):
        return None
    try:
        prefix = protos.parse_text(protos.CheckpointState, read_bytes(path), path)
    except OpError as error:
        _log.warning("%s", error)
        return None
    prefix = prefix.model_checkpoint_path
    if not prefix:
        raise ValueError(f"{path} names no checkpoint: it has no model_checkpoint_path.")
    if "://" not in prefix:
        prefix = gfile.join(checkpoint_dir, prefix)
    if gfile.exists(f"{prefix}.index") or gfile.exists(prefix) or gfile.glob(prefix):
        return prefix
    _log.error("%s names the checkpoint %s, which is not there.", path, prefix)
    return None
