"""One thread that compiles while calls go on running op by op.

It lives only while it has work. A fork and an exit wait for the job at hand, since neither is safe
in the middle of XLA's work, and drop the rest.
"""

from __future__ import annotations

import collections
import contextlib
import importlib
import os
import sys
import threading
from collections.abc import Callable, Iterator

import numpy as np

MAX_WAITING = 16  # Each job holds the arguments of a call.
_TURN = 50e-6  # Seconds.


class _Queue:
    is_enabled, has_compiled, is_orphaned = True, False, False

    def __init__(self) -> None:
        self.jobs: collections.OrderedDict[object, Callable[[], object]] = collections.OrderedDict()
        self.lock, self.working = threading.Lock(), threading.RLock()
        self.thread: threading.Thread | None = None


_queue = _Queue()


def compile_in_foreground() -> None:
    """From now on, have a call wait for its own code. For a process that Python does not end."""
    _Queue.is_enabled = False


@contextlib.contextmanager
def _taking_short_turns() -> Iterator[None]:
    """Tracing is Python, so a call that lets go of the GIL at each op would wait 5 ms for each."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(min(before, _TURN))
    during = sys.getswitchinterval()
    try:
        yield
    finally:
        if sys.getswitchinterval() == during:
            sys.setswitchinterval(before + 5e-7)  # It is cut to whole microseconds.


def _work(queue: _Queue) -> None:
    np.seterr(all="ignore")
    while True:
        with queue.lock:
            if not threading.main_thread().is_alive():
                queue.jobs.clear()
            if not queue.jobs:
                queue.thread = None
                return
            key, job = next(iter(queue.jobs.items()))
        with queue.working, _taking_short_turns(), contextlib.suppress(Exception):
            job()
        with queue.lock:
            del queue.jobs[key], key, job


def may_use_xla() -> bool:
    """False after a fork from a process that has compiled, since XLA's threads stayed behind."""
    return not _Queue.is_orphaned


def submit(key: object, job: Callable[[], object]) -> bool:
    """Offer a job, whose failure is ignored. Gives False if the caller has to do it itself."""
    _Queue.has_compiled = True
    if not (_Queue.is_enabled and threading.main_thread().is_alive()):
        return False
    # Were this thread to import it first, an import by the program could find it half made.
    importlib.import_module("jax.numpy")
    with _queue.lock:
        if len(_queue.jobs) < MAX_WAITING:
            _queue.jobs.setdefault(key, job)
        if _queue.thread is None:
            thread = threading.Thread(None, _work, "tailrace-compiler", [_queue], daemon=False)
            try:
                thread.start()
            except RuntimeError:  # The process may have no more threads.
                _queue.jobs.clear()
                return False
            _queue.thread = thread
    return True


def wait_for_compiler() -> None:
    """Return once nothing is being compiled."""
    while thread := _queue.thread:
        thread.join()


def _start_anew() -> None:
    global _queue
    _Queue.is_orphaned |= _Queue.has_compiled
    _queue = _Queue()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lambda: _queue.working.acquire(),
        after_in_parent=lambda: _queue.working.release(),
        after_in_child=_start_anew,
    )
