"""`Versions`: one tenant's model, kept in step with its folder by a thread of its own.

A version takes requests only once it is loaded and warm, and another is let go only after that. So
whatever goes wrong with a new one, those that were serving go on.
"""

from __future__ import annotations

import dataclasses
import math
import threading
import time
from collections.abc import Callable, Hashable

from tailrace_base import errors, get_logger
from tailrace_sandbox import Limits
from tailrace_serving._config import Model
from tailrace_serving._models import folders
from tailrace_serving._models.workers import Worker, as_op_error

_log = get_logger(__name__)
_RETRY_SECONDS, _RETRIES = 60.0, 5  # For a version that failed, and whose files stay the same.
_REMEMBERED = 16  # Versions that have ended.
_Load = Callable[[Model, Limits, int, str], Worker]


@dataclasses.dataclass
class Version:
    """`stamp` is of the files that were tried, and `seen` of those that the last look found."""

    terms: tuple[Model, Limits]
    state: str = "LOADING"
    error: errors.OpError | None = None
    worker: Worker | None = None
    stamp: Hashable = None
    seen: Hashable = None
    tries: int = 0
    tried_at: float = 0.0

    def status(self) -> tuple[str, errors.OpError | None]:
        """While its worker is down, it is loading."""
        failure = worker.failure if (worker := self.worker) and self.state == "AVAILABLE" else None
        return ("LOADING", failure) if failure else (self.state, self.error)


class Versions:
    """`load` makes the worker for a version's number and folder.

    Attributes:
        serving: the workers that take requests. It is replaced, and never changed.
        error: why the folder could not be read, or has no version, at the last look.
        is_tried: set once the first look, and its loading, are over.
    """

    def __init__(
        self, label: str, model: Model, limits: Limits, load: _Load, seconds: float
    ) -> None:
        self._terms = model, limits
        self.label, self.model, self._load, self._seconds = label, model, load, seconds
        self.serving: dict[int, Worker] = {}
        self.error: errors.OpError | None = None
        self.is_tried = threading.Event()
        self._known: dict[int, Version] = {}
        self._wake, self._is_closed = threading.Event(), False
        self._thread = threading.Thread(target=self._watch, name="tailrace-serving", daemon=True)
        self._thread.start()

    def update(self, model: Model, limits: Limits) -> None:
        """Follow other settings, under which a version that failed is tried again."""
        if (model, limits) != self._terms:
            self.model, self._terms = model, (model, limits)
            self._wake.set()

    def close(self) -> None:
        """Let every version answer what it has queued, and end."""
        self._is_closed = True
        self._wake.set()

    def join(self, seconds: float) -> bool:
        """Wait for that, and tell whether it has happened."""
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def statuses(self) -> dict[int, tuple[str, errors.OpError | None]]:
        """The state and the error of each version, the newest first."""
        return {n: x.status() for n, x in sorted(self._known.copy().items(), reverse=True)}

    def number_for(self, version: int | None, label: str | None) -> int | None:
        """The version that a request names, if it names one."""
        if label is not None and label not in self.model.labels:
            raise errors.InvalidArgumentError(f"{self.model.name!r} has no label {label!r:.100}.")
        return version if label is None else self.model.labels[label]

    def worker(self, number: int | None) -> Worker:
        """That of a version, by default the newest."""
        serving, name = self.serving, self.model.name
        if found := serving.get(max(serving, default=0) if number is None else number):
            return found
        if not self.is_tried.is_set():
            raise errors.UnavailableError(f"The model {name!r} is still loading.")
        which = "No version" if number is None else f"No version {number}"
        raise errors.NotFoundError(f"{which} of the model {name!r} is available. See its status.")

    def _watch(self) -> None:
        while not self._is_closed:
            self._wake.clear()
            try:
                self._look(folders.versions_in(self.model.path))
                self.error = None
            except Exception as cause:
                if str(error := as_op_error(cause)) != str(self.error):
                    _log.error("%s: %s", self.label, error)
                self.error = error
            self.is_tried.set()
            if not self._is_closed:
                self._wake.wait(self._seconds if self._seconds > 0 else None)
        self._keep_only({})
        for version in self._known.values():
            if version.worker:
                version.worker.join()

    def _look(self, found: dict[int, str]) -> None:
        model, chosen = self.model, dict[int, Worker]()
        most = math.inf if model.versions or model.latest is None else model.latest
        if not (wanted := found.keys() & model.versions if model.versions else found.keys()):
            raise errors.NotFoundError(f"The folder has none of the versions {model.versions}.")
        self._keep_only({n: x for n, x in self.serving.items() if not self._is_lost(n, found)})
        for number in sorted(wanted, reverse=True):
            if len(chosen) < most and not self._is_closed:
                if number not in self.serving and self._is_due(number, found[number]):
                    self._start(number, found[number])
                chosen |= {number: self.serving[number]} if number in self.serving else {}
        if chosen:
            self._keep_only(chosen)
        ended = [n for n, version in self._known.items() if self._has_ended(version)]
        for number in sorted(ended)[:-_REMEMBERED]:
            if not (number in wanted and self._known[number].error):
                del self._known[number]

    def _is_lost(self, number: int, found: dict[int, str]) -> bool:
        """Whether its worker cannot restart from files that are not those which it was given."""
        is_stuck = self.serving[number].is_stuck and number in found
        return is_stuck and folders.stamp(found[number]) != self._known[number].stamp

    def _is_due(self, number: int, folder: str) -> bool:
        """One that failed is tried again when its files have changed and then come to rest."""
        if (version := self._known.get(number)) is None or version.error is None:
            return version is None or self._has_ended(version)
        if version.terms != self._terms:
            version.tries = 0
            return True
        before, version.seen = version.seen, folders.stamp(folder)
        if version.seen != version.stamp:
            version.tries = 0
            return version.seen == before
        return version.tries <= _RETRIES and time.monotonic() - version.tried_at > _RETRY_SECONDS

    def _start(self, number: int, folder: str) -> None:
        tries = self._known[number].tries if number in self._known else 0
        version = Version(self._terms, stamp=folders.stamp(folder), tries=tries + 1)
        self._known[number] = version
        try:
            worker = self._load(*version.terms, number, folder)
            if folders.stamp(folder) != version.stamp:  # Half of a vocabulary may well load.
                worker.close()
                raise errors.AbortedError(f"The files of {folder} changed while it was loading.")
        except Exception as error:
            if not self._is_closed:
                _log.error("%s: version %d cannot be served: %r", self.label, number, str(error))
            version.error, version.state = as_op_error(error), "END"
            version.tried_at = time.monotonic()
        else:
            self.serving = self.serving | {number: worker}
            version.worker, version.state = worker, "AVAILABLE"

    def _keep_only(self, chosen: dict[int, Worker]) -> None:
        before, self.serving = self.serving, chosen
        for number in before.keys() - chosen.keys():
            self._known[number].state = "UNLOADING"
            before[number].close()

    @staticmethod
    def _has_ended(version: Version) -> bool:
        if version.state == "UNLOADING" and version.worker and version.worker.join(0.2):
            version.state, version.worker = "END", None
        return version.state == "END"
