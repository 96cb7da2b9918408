"""The checkpoints in a folder, and the file that lists them. Each is named by a prefix."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Any

from tailrace_base import get_logger
from tailrace_base.errors import OpError
from tailrace_filesystems import Path, durable, gfile, read_bytes
from tailrace_formats import protos

_log = get_logger(__name__)


def prefix_of(path: str) -> str:
    """The prefix of the V2 checkpoint that a file is part of; any other path is unchanged."""
    return re.sub(r"\.(index|data-\d+-of-\d+)$", "", path)


def prefixes_in(folder: str) -> list[str]:
    """The V2 checkpoints in a folder, or the variables of the SavedModel that it is."""
    if not gfile.isdir(folder or "."):
        return []
    names = sorted(gfile.listdir(folder or "."))
    if gfile.exists(gfile.join(folder, "variables", "variables.index")):
        names.append(gfile.join("variables", "variables.index"))
    return [gfile.join(folder, prefix_of(name)) for name in names if name.endswith(".index")]


def suggestion(folder: str) -> str:
    """A sentence to add to an error, if there are checkpoints that may have been meant."""
    found = prefixes_in(folder)
    return f" Give the prefix of a checkpoint, such as: {', '.join(found[-3:])}" if found else ""


def get_checkpoint_state(checkpoint_dir: Path, latest_filename: str | None = None) -> Any:
    """A folder's "checkpoint" file as a CheckpointState, with the folder joined to its paths.

    None if there is no such file, or if it cannot be read.
    """
    path = gfile.join(checkpoint_dir, latest_filename or "checkpoint")
    if not gfile.exists(path):
        return None
    try:
        state = protos.parse_text(protos.CheckpointState, read_bytes(path), path)
    except OpError as error:
        _log.warning("%s", error)
        return None
    if not state.model_checkpoint_path:
        raise ValueError(f"{path} names no checkpoint: it has no model_checkpoint_path.")
    state.model_checkpoint_path, *state.all_model_checkpoint_paths[:] = (
        prefix if "://" in prefix else gfile.join(checkpoint_dir, prefix)
        for prefix in (state.model_checkpoint_path, *state.all_model_checkpoint_paths)
    )
    return state


def write_checkpoint_state(
    folder: Path,
    prefixes: Sequence[str],
    timestamps: Sequence[float] = (),
    last_preserved_timestamp: float | None = None,
    latest_filename: str | None = None,
) -> None:
    """Replace a folder's "checkpoint" file in one step. The last prefix is the latest.

    Paths are written relative to the folder, so that it can be moved.
    """
    from google.protobuf import text_format

    folder, name = os.fsdecode(folder), latest_filename or "checkpoint"
    paths = [
        os.path.relpath(prefix, folder or ".")
        if "://" not in prefix and "://" not in folder
        else prefix.removeprefix(gfile.join(folder, ""))
        for prefix in prefixes
    ]
    state = protos.CheckpointState(
        model_checkpoint_path=paths[-1],
        all_model_checkpoint_paths=paths,
        all_model_checkpoint_timestamps=timestamps,
        last_preserved_timestamp=last_preserved_timestamp,
    )
    durable.remove_drafts(folder, re.escape(name))
    durable.replace(gfile.join(folder, name), [text_format.MessageToString(state).encode()])


def latest_checkpoint(checkpoint_dir: Path, latest_filename: str | None = None) -> str | None:
    """The prefix that a folder's "checkpoint" file names as the latest, if it is there."""
    if (state := get_checkpoint_state(checkpoint_dir, latest_filename)) is None:
        return None
    prefix: str = state.model_checkpoint_path
    if gfile.exists(f"{prefix}.index") or gfile.exists(prefix) or gfile.glob(prefix):
        return prefix
    path = gfile.join(checkpoint_dir, latest_filename or "checkpoint")
    _log.error("%s names the checkpoint %s, which is not there.", path, prefix)
    return None
