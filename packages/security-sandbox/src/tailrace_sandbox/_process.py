"""A worker, as its parent sees it: a process to start, ask, watch and kill.

A thread of its own starts it, since a worker dies with that thread, and then measures it from
outside. Nothing that the worker says about itself counts.
"""

from __future__ import annotations

import contextlib
import io
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from typing import Any

from tailrace_base import errors
from tailrace_sandbox import _runtime, _wire
from tailrace_sandbox._limits import MB, Limits
from tailrace_sandbox._values import Value

START_SECONDS = 120  # For Python and JAX to load, which no model has a part in.
_WATCH_SECONDS = 0.05
_MAX_THREADS, _MAX_FILES, _LAST_WORDS = 4096, 1024, 2000
_STATUS = re.compile(rb"\n(VmHWM|RssFile|VmSwap|Threads):\s+(\d+)")
_OUT_OF_MEMORY = re.compile("bad_alloc|MemoryError|out of memory|cannot allocate memory", re.I)


class _Channel(io.RawIOBase):
    """The parent's end of a socket, whose reads and writes raise TimeoutError past `deadline`."""

    def __init__(self, end: socket.socket) -> None:
        self._socket, self.deadline = end, 0.0
        end.setblocking(False)

    def _wait_for(self, event: int) -> None:
        (waiting := select.poll()).register(self._socket, event)
        while (left := self.deadline - time.monotonic()) > 0:
            if waiting.poll(min(left, 3600) * 1000):
                return
        raise TimeoutError

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._wait_for(select.POLLIN)
        return self._socket.recv_into(buffer)

    def write_all(self, data: memoryview) -> None:
        while data:
            try:
                data = data[self._socket.send(data, socket.MSG_NOSIGNAL) :]
            except BlockingIOError:
                self._wait_for(select.POLLOUT)

    def close(self) -> None:
        self._socket.close()


class Worker:
    """`settings` go to the worker's `main`. Of the parent's descriptors it gets only `shared`."""

    def __init__(
        self, settings: dict[str, Any], limits: Limits, shared: Sequence[int] = ()
    ) -> None:
        self.limits, self.parent = limits, os.getpid()
        self._excess: errors.OpError | None = None
        self._last_words, self._mapped = b"", 0
        self._lock, self._is_over = threading.Lock(), False
        ours, theirs = socket.socketpair()
        for end in (ours, theirs):  # Or as much as the system allows.
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 8 * MB)
        self._channel = _Channel(ours)
        self._reader = io.BufferedReader(self._channel)
        started = Future[None]()
        arguments = settings, theirs, shared, started
        self._keeper = threading.Thread(
            None, self._keep, "tailrace-sandbox", arguments, daemon=True
        )
        self._keeper.start()
        started.result()

    def _keep(
        self, settings: dict[str, Any], theirs: Any, shared: Sequence[int], started: Future[None]
    ) -> None:
        with contextlib.ExitStack() as stack:
            try:
                self.scratch = tempfile.mkdtemp(prefix="tailrace-sandbox-")
                stack.callback(shutil.rmtree, self.scratch, ignore_errors=True)
                with theirs:
                    self.process = subprocess.Popen(
                        _runtime.command(settings),
                        stdin=theirs,
                        stdout=subprocess.PIPE,
                        stderr=subprocess.STDOUT,
                        pass_fds=shared,
                        cwd=self.scratch,
                        env=_runtime.environment(self.scratch, bool(settings["devices"])),
                        start_new_session=True,
                    )
                stack.enter_context(self.process)
                stack.callback(self.process.kill)
                self._status = stack.enter_context(
                    open(f"/proc/{self.process.pid}/status", "rb", 0)
                )
            except BaseException as error:
                self._channel.close()
                return started.set_exception(error)
            started.set_result(None)
            try:
                self._watch()
            finally:
                with self._lock:
                    self._is_over = True

    def _watch(self) -> None:
        """Until the worker closes its output, which is read no faster than it is measured."""
        assert self.process.stdout is not None
        (output := select.poll()).register(descriptor := self.process.stdout.fileno())
        while True:
            if events := output.poll(_WATCH_SECONDS * 1000):
                if not (words := os.read(descriptor, MB)):
                    return
                self._last_words = (self._last_words + words)[-_LAST_WORDS:]
                time.sleep(0 if events[0][1] & select.POLLHUP else _WATCH_SECONDS / 10)
            self._measure()

    def _measure(self) -> None:
        with self._lock:
            if self._is_over or self._excess or not (excess := self._find_excess()):
                return
            self._excess = errors.ResourceExhaustedError(f"The model has {excess}.")
        self.process.kill()

    def _find_excess(self) -> str:
        try:
            status = {
                k: int(n) for k, n in _STATUS.findall(os.pread(self._status.fileno(), 9999, 0))
            }
        except ProcessLookupError:
            return ""
        self._mapped = max(self._mapped, status.get(b"RssFile", 0))  # Libraries, which all share.
        used = (status.get(b"VmHWM", 0) - self._mapped + status.get(b"VmSwap", 0)) / 1024
        if used > (most := self.limits.memory_mb):
            return f"used {used:,.0f} MB of memory with its runtime, past the limit of {most:g} MB"
        if status[b"Threads"] > _MAX_THREADS:
            return f"started more than {_MAX_THREADS} threads"
        sizes = [os.lstat(f"{self.scratch}/{name}").st_size for name in os.listdir(self.scratch)]
        if sum(sizes) > (most := self.limits.scratch_mb) * MB or len(sizes) > _MAX_FILES:
            return f"written more than the limit of {most:g} MB, or {_MAX_FILES} files"
        return ""

    @property
    def is_usable(self) -> bool:
        """A fork of the parent must not talk to it."""
        return not (self._is_over or self._excess) and self.parent == os.getpid()

    @contextlib.contextmanager
    def doing(self, what: str, seconds: float) -> Iterator[None]:
        """A block of messages, which has `seconds` in all. The worker ends if the block fails."""
        self._channel.deadline = time.monotonic() + seconds
        try:
            yield
        except BaseException as error:
            self.stop()
            if isinstance(error, Exception):
                raise self._explain(error, what, seconds) from None
            raise

    def _explain(self, error: Exception, what: str, seconds: float) -> Exception:
        if self._excess or isinstance(error, errors.OpError):
            return self._excess or error
        if isinstance(error, TimeoutError):
            return errors.DeadlineExceededError(
                f"{what} took more than the limit of {seconds:g} s."
            )
        if not isinstance(error, EOFError | ConnectionError):
            return errors.InternalError(
                f"The model's worker sent a malformed message: {error!s:.200}"
            )
        code, words = self.process.returncode, self._last_words.decode(errors="replace").strip()
        if _OUT_OF_MEMORY.search(words):
            limit = f"{self.limits.memory_mb:g} MB"
            return errors.ResourceExhaustedError(f"{what} needs more than the limit of {limit}.")
        ending = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        return errors.AbortedError(f"{what} ended the model's worker ({ending}). {words}".strip())

    def send(self, message: Sequence[Any]) -> None:
        for piece in message:
            self._channel.write_all(memoryview(piece))

    def receive(self) -> tuple[dict[str, Any], dict[str, Value]]:
        """The next message, which counts only if the worker has kept within its limits."""
        message = _wire.receive(self._reader.readinto, self.limits.output_mb * MB)
        self._measure()
        if self._excess:
            raise self._excess
        return message

    def stop(self) -> None:
        if self.parent == os.getpid():
            self.process.kill()
            if threading.current_thread() is not self._keeper:  # A collection may run on it.
                self._keeper.join()
        self._channel.close()
