"""`Run`: what the cursors of one iterator share. Ending it ends their threads."""

from __future__ import annotations

import atexit
import os
import threading
import time
import weakref
from typing import Any

_DEFAULT_PARALLELISM = 16
_SECONDS_AT_EXIT = 5.0
_THREADS: weakref.WeakKeyDictionary[threading.Thread, Run] = weakref.WeakKeyDictionary()


def cores() -> int:
    """How many processors this process may use."""
    is_known = hasattr(os, "sched_getaffinity")
    return len(os.sched_getaffinity(0)) if is_known else os.cpu_count() or 1


def _setting(proto: Any, name: str, default: Any) -> Any:
    return getattr(proto, name) if proto.HasField(name) else default


class Run:
    """The settings from an `Options` proto, and the threads at work.

    Attributes:
        dials: those of the stages that have threads.
        started: the functions whose random sequences have been started again for it.
    """

    def __init__(self, options: Any) -> None:
        tuning = options.autotune_options
        self.is_over = False
        self.is_deterministic: bool = _setting(options, "deterministic", True)
        self.is_tuned: bool = _setting(tuning, "enabled", True)
        self.cpu_budget: int = tuning.cpu_budget or cores()
        self.ram_budget: int = tuning.ram_budget or _half_of_memory()
        self.min_parallelism: int = max(tuning.min_parallelism, 1)
        self.initial_parallelism: int = tuning.initial_parallelism or _DEFAULT_PARALLELISM
        self.dials: weakref.WeakSet[Any] = weakref.WeakSet()
        self.started: set[Any] = set()
        self.lock = threading.Lock()

    def spawn(self, work: Any) -> None:
        """Run a function on a new thread. It has to return soon after `end`."""
        thread = threading.Thread(target=work, name="tailrace-data", daemon=True)
        _THREADS[thread] = self
        thread.start()

    def all_dials(self) -> list[Any]:
        """`dials`, which other threads add to."""
        with self.lock:
            return list(self.dials)

    def end(self) -> None:
        """Make every read fail. It takes no lock, since the garbage collector may call it."""
        self.is_over = True


def _half_of_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2


@atexit.register
def _wait_for_threads() -> None:
    """A thread that is within compiled code when the interpreter ends can crash the process."""
    threads, deadline = dict(_THREADS), time.monotonic() + _SECONDS_AT_EXIT
    for run in threads.values():
        run.end()
    for thread in threads:
        if thread.is_alive():
            thread.join(max(deadline - time.monotonic(), 0))
