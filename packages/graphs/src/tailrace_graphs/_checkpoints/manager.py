"""A folder of numbered checkpoints: the manager that fills and prunes it, and a watcher of it.

A save writes its checkpoint, then the list that names it, and only then removes older ones. So the
list never names a checkpoint that is not whole.
"""

from __future__ import annotations

import contextlib
import math
import os
import re
import time
from collections.abc import Callable, Iterator
from typing import Any

from tailrace_base.errors import NotFoundError
from tailrace_filesystems import Path, durable, gfile
from tailrace_formats import (
    get_checkpoint_state,
    latest_checkpoint,
    remove_checkpoint,
    split_path,
    write_checkpoint_state,
)
from tailrace_graphs._checkpoints.checkpoint import Checkpoint, CheckpointOptions


class CheckpointManager:
    """Saves a checkpoint again and again, and keeps the last few. It goes on where another stopped.

    One that `keep_checkpoint_every_n_hours` spares leaves the list, and is never removed.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: Path,
        max_to_keep: int | None,
        keep_checkpoint_every_n_hours: float | None = None,
        checkpoint_name: str = "ckpt",
        step_counter: Any = None,
        checkpoint_interval: int | None = None,
        init_fn: Callable[[], Any] | None = None,
        last_checkpoint_step: int | None = None,
    ) -> None:
        if max_to_keep is not None and max_to_keep <= 0:
            raise ValueError(f"max_to_keep must be None or at least 1, but is {max_to_keep}.")
        if checkpoint_interval is not None and step_counter is None:
            raise ValueError("checkpoint_interval counts steps, so it needs a step_counter.")
        self._checkpoint, self._directory = checkpoint, os.fsdecode(directory)
        self._prefix, self._init_fn = gfile.join(directory, checkpoint_name), init_fn
        self._max_to_keep = max_to_keep or math.inf
        self._seconds_between = (keep_checkpoint_every_n_hours or math.inf) * 3600
        self._step_counter, self._interval = step_counter, checkpoint_interval
        self._last_step = last_checkpoint_step
        self._latest: str | None = None
        self._times: dict[str, float] = {}
        now = time.time()
        self._last_spared = now - 1
        if state := get_checkpoint_state(directory):
            self._latest = state.model_checkpoint_path
            self._last_spared = min(state.last_preserved_timestamp, now)
            # What was listed without a time, as `Checkpoint.save` lists it, is not ours to remove.
            listed = zip(state.all_model_checkpoint_paths, state.all_model_checkpoint_timestamps)
            self._times = {p: min(t, now) for p, t in listed if min(t, now) > self._last_spared}

    @property
    def checkpoint(self) -> Checkpoint:
        """What is saved."""
        return self._checkpoint

    @property
    def directory(self) -> str:
        """The folder."""
        return self._directory

    @property
    def checkpoint_interval(self) -> int | None:
        """The fewest steps from one save to the next."""
        return self._interval

    @property
    def latest_checkpoint(self) -> str | None:
        """The prefix of the newest checkpoint, if there is one."""
        return self._latest

    @property
    def checkpoints(self) -> list[str]:
        """The prefixes that will be removed in their turn, oldest first."""
        return list(self._times)

    def save(
        self,
        checkpoint_number: Any = None,
        check_interval: bool = True,
        options: CheckpointOptions | None = None,
    ) -> str | None:
        """Save, and give the prefix; or give None if too few steps have passed."""
        step = None if self._interval is None else int(self._step_counter)
        if step is not None and self._last_step is not None:
            is_early = check_interval and step < self._last_step + (self._interval or 0)
            if is_early or step == self._last_step:
                return None
        folder, name = split_path(self._prefix)
        with contextlib.suppress(NotFoundError):
            durable.remove_drafts(folder, rf"{re.escape(name)}-\d+\.(index|data-.*)")
        with self._checkpoint._counting() as count:
            number = count if checkpoint_number is None else int(checkpoint_number)
            prefix: str = self._checkpoint.write(f"{self._prefix}-{number}", options)
            expired = self._record(prefix)
        self._last_step = step
        for old in expired:
            remove_checkpoint(old)
        return prefix

    def _record(self, prefix: str) -> list[str]:
        """List a new checkpoint as the latest, and give those that may now be removed."""
        times = {p: t for p, t in self._times.items() if p != prefix} | {prefix: time.time()}
        last_spared, expired = self._last_spared, []
        while len(times) > self._max_to_keep:
            saved_at = times.pop(oldest := next(iter(times)))
            if saved_at - self._seconds_between >= last_spared:
                last_spared = saved_at
            else:
                expired.append(oldest)
        write_checkpoint_state(self._directory, list(times), list(times.values()), last_spared)
        self._times, self._last_spared, self._latest = times, last_spared, prefix
        return expired

    def restore_or_initialize(self) -> str | None:
        """Restore the latest checkpoint and give its prefix, or else call `init_fn`."""
        if self._latest is not None:
            self._checkpoint.restore(self._latest)
            self._last_step = None if self._interval is None else int(self._step_counter)
        elif self._init_fn is not None:
            self._init_fn()
        return self._latest

    def sync(self) -> None:
        """Wait for saves to end, as all have when their calls return."""


def checkpoints_iterator(
    checkpoint_dir: Path,
    min_interval_secs: float = 0,
    timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
) -> Iterator[str]:
    """A folder's latest checkpoint, each time that there is a new one. It looks once a second.

    It ends when none has come in `timeout` seconds, unless `timeout_fn` then gives False.
    """
    last, patience = None, math.inf if timeout is None else timeout
    deadline = time.monotonic() + patience
    while True:
        began, prefix = time.monotonic(), latest_checkpoint(checkpoint_dir)
        if prefix is not None and prefix != last:
            yield (last := prefix)
            time.sleep(max(began + min_interval_secs - time.monotonic(), 0))
        elif began + 1 <= deadline:
            time.sleep(1)
            continue
        elif timeout_fn is None or timeout_fn():
            return
        deadline = time.monotonic() + patience
