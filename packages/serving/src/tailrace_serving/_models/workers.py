"""`Worker`: the sandbox of one version for one tenant, its queue, and the thread between them."""

from __future__ import annotations

import asyncio
import collections
import contextlib
import copy
import dataclasses
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from tailrace_base import errors, get_logger
from tailrace_sandbox.extend import HandledSandbox
from tailrace_serving._config import Batching

_log = get_logger(__name__)
_WATCH_SECONDS = 0.25
_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 60.0  # Before a restart, other than the first.
_STEADY_SECONDS = 60.0  # A worker that has lived this long starts the count again.
_BATCH_BYTES = 8 << 20  # No request joins a message that has this many.
_TIME_SHARE = 0.25  # Of the limit on a call, which holds for all of a message's requests together.
_Answer = bytes | errors.OpError


@dataclasses.dataclass(eq=False, slots=True)
class Job:
    """A request. Its future may be cancelled, and then it is not run."""

    kind: str
    body: bytes
    future: asyncio.Future[bytes]
    since: float


def as_op_error(error: Exception) -> errors.OpError:
    """A copy without the traceback, which would keep sandboxes and requests in memory."""
    if isinstance(error, errors.OpError):
        return copy.copy(error)
    return errors.InternalError(f"{type(error).__name__}: {error}")


def _settle(jobs: Sequence[Job], answers: Sequence[_Answer]) -> None:
    for job, answer in zip(jobs, answers):
        if not job.future.done():
            is_error = isinstance(answer, errors.OpError)
            (job.future.set_exception if is_error else job.future.set_result)(answer)  # type: ignore[arg-type]


def _answer(code: int, body: bytes) -> _Answer:
    if type(code) is not int or type(body) is not bytes:
        raise TypeError("not an answer")
    return (
        errors.exception_type_from_error_code(code)(body.decode(errors="replace")) if code else body
    )


class Worker:
    """It takes over a loaded sandbox, and replaces its process whenever that ends.

    Attributes:
        metadata: the response to a request for it, by whether that came through gRPC.
        failure: why its process is not running, while that is so.
        is_stuck: whether the last try at starting it again failed.
    """

    def __init__(
        self,
        label: str,
        sandbox: HandledSandbox,
        batching: Batching | None,
        count: Callable[[str, int], None],
    ) -> None:
        self._label, self._sandbox, self._count = label, sandbox, count
        self._batching = batching or Batching(1)
        self.metadata: list[Any] = self._exchange([], 2)
        self.failure: errors.OpError | None = None
        self.is_stuck, self._most = False, self._batching.max_size
        self._jobs: collections.deque[Job] = collections.deque()
        self._changed, self._is_closing = threading.Condition(), False
        self._started, self._pause = time.monotonic(), 0.0
        self._thread = threading.Thread(target=self._serve, name="tailrace-serving", daemon=True)
        self._thread.start()

    @property
    def pid(self) -> int | None:
        """Its process, if that is running."""
        return self._sandbox.pid

    def submit(self, job: Job) -> bool:
        """Queue a request. Gives False if this version has stopped taking them."""
        with self._changed:
            if self._is_closing:
                return False
            self._jobs.append(job)
            self._changed.notify()
            return True

    def withdraw(self, job: Job) -> None:
        """Let go of a request that nobody waits for any more."""
        with self._changed, contextlib.suppress(ValueError):
            self._jobs.remove(job)

    def close(self) -> None:
        """Take no more requests. Once it has answered those that it has, its process ends."""
        with self._changed:
            self._is_closing = True
            self._changed.notify()

    def join(self, seconds: float | None = None) -> bool:
        """Wait for that, and tell whether it has happened."""
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def _take(self) -> list[Job]:
        most, taken, size = self._most, list[Job](), 0
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self._is_closing, _WATCH_SECONDS)
            if self._jobs:
                wait = self._jobs[0].since + self._batching.seconds - time.monotonic()
                self._changed.wait_for(lambda: len(self._jobs) >= most or self._is_closing, wait)
            while self._jobs and len(taken) < most and size < _BATCH_BYTES:
                if not (job := self._jobs.popleft()).future.done():
                    taken.append(job)
                    size += len(job.body)
        return taken

    def _serve(self) -> None:
        with self._sandbox:
            while not self._is_closing or self._jobs:
                if jobs := self._take():
                    self._run(jobs)
                elif not self._is_closing:
                    self._revive()

    def _revive(self) -> bool:
        """Whether the process is running, after a restart if it needed one."""
        if self._sandbox.pid is not None:
            return True
        self.failure = self.failure or errors.UnavailableError("The model's worker has ended.")
        if time.monotonic() - self._started > _STEADY_SECONDS:
            self._pause = 0.0
        _log.warning("%s restarts in %g s: %r", self._label, self._pause, self.failure.message)
        with self._changed:
            self._changed.wait_for(lambda: self._is_closing, self._pause)
        self._pause = min(max(2 * self._pause, _FIRST_PAUSE), _LONGEST_PAUSE)
        self._count("restarts", 1)
        try:
            self._sandbox.start()
            self.metadata, self.failure = self._exchange([], 2), None  # Its files may be others.
        except Exception as error:
            self.failure = errors.UnavailableError(f"The model's worker cannot restart: {error}")
        self._started, self.is_stuck = time.monotonic(), self.failure is not None
        return not self.is_stuck

    def _exchange(self, jobs: Sequence[Job], count: int) -> list[_Answer]:
        kinds, bodies = [job.kind for job in jobs], [job.body for job in jobs]
        header, values = self._sandbox.exchange({"kinds": kinds}, {"bodies": bodies})
        try:
            found: Any = values["bodies"]
            if len(answers := list(map(_answer, header["codes"], found.tolist()))) == count:
                return answers
        except (AttributeError, LookupError, TypeError, ValueError):
            pass
        raise errors.InternalError("The model's worker sent a malformed answer.")

    def _run(self, jobs: list[Job]) -> None:
        try:
            if not self._revive():
                raise self.failure or errors.UnavailableError()
            self._count("batches", 1)
            since = time.monotonic()
            answers = self._exchange(jobs, len(jobs))
            share = (time.monotonic() - since) / self._sandbox.limits.seconds
            fitting = int(len(jobs) * _TIME_SHARE / (share + 1e-9))
            self._most = max(1, min(fitting, self._batching.max_size))
        except Exception as cause:
            error = as_op_error(cause)
            if self.failure is None and self._sandbox.pid is None:
                self.failure = error
                if len(jobs) > 1:  # Only one of them may be to blame.
                    for job in jobs:
                        if not job.future.done():
                            self._run([job])
                    return
            answers = [copy.copy(error) for _ in jobs]
        with contextlib.suppress(RuntimeError):  # The server has stopped.
            jobs[0].future.get_loop().call_soon_threadsafe(_settle, jobs, answers)
