"""Which protections are in force on this machine, found by confining a worker."""

from __future__ import annotations

import os
import sys
from typing import NamedTuple

from tailrace_sandbox._limits import Limits

_PURPOSES = {
    "landlock": "reads only the runtime and the model, and writes only scratch files",
    "seccomp": "has no sockets, programs, tracing or signals to others",
    "no privileges": "has none of root's powers, and can gain none",
    "no dumps": "leaves no core file, and cannot be attached to",
    "store bypass": "does not speculate past stores",
    "indirect branches": "shares no branch predictions",
    "core scheduling": "shares no physical core at one time",
}


class Protection(NamedTuple):
    """`detail` says what a worker gains by it, or else why it is not in force."""

    name: str
    in_force: bool
    detail: str


def protections() -> list[Protection]:
    """Those that a sandbox's worker would have here."""
    outcomes = dict.fromkeys(_PURPOSES, "it needs Linux")
    if sys.platform == "linux":
        from tailrace_sandbox._process import START_SECONDS, Worker

        cpus = list(os.sched_getaffinity(0))
        worker = Worker({"model": None, "cpus": cpus, "devices": [], "without": []}, Limits())
        with worker.doing("Starting", START_SECONDS):
            outcomes, _ = worker.receive()
        worker.stop()
    return [
        Protection(name, not outcomes[name], outcomes[name] or f"a worker {purpose}")
        for name, purpose in _PURPOSES.items()
    ]
