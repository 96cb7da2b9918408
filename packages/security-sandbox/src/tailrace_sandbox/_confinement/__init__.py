"""How a process gives up all that running a model does not need. It needs no privilege to.

Only the standard library may be imported before `confine`, which must find a single thread.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Sequence

from tailrace_sandbox._confinement import landlock, process, syscalls

Outcomes = dict[str, str]  # For each protection: "" if it is in force, or else why it is not.
_BEST_EFFORT: dict[str, Callable[[], None]] = {
    "store bypass": lambda: process.stop_speculation(process.STORE_BYPASS),
    "indirect branches": lambda: process.stop_speculation(process.INDIRECT_BRANCH),
    "core scheduling": process.keep_cores_apart,
}


def confine(
    readable: Sequence[str], scratch: str, devices: Sequence[str], without: Collection[str]
) -> Outcomes:
    """Apply every layer that is not named in `without`, as far as this machine can."""
    if len(os.listdir("/proc/self/task")) > 1:
        raise RuntimeError("A thread has started, and would stay unconfined.")
    steps = _BEST_EFFORT | {
        "no dumps": process.forbid_dumps,
        "no privileges": process.drop_privileges,
    }
    # The filter is made first, while libseccomp can be read, and is loaded last.
    outcomes: Outcomes = {}
    loads: list[Callable[[], None]] = []
    steps["seccomp"] = lambda: loads.append(syscalls.prepare(has_device=bool(devices)))
    steps["landlock"] = lambda: landlock.restrict(readable, scratch, devices)
    for name, step in steps.items():
        outcomes[name] = "it was turned off" if name in without else _outcome(step)
    for load in loads:
        outcomes["seccomp"] = _outcome(load)
    return outcomes


def _outcome(step: Callable[[], None]) -> str:
    try:
        step()
    except (OSError, RuntimeError, ImportError) as error:
        return getattr(error, "strerror", None) or str(error)
    return ""


def missing(outcomes: Outcomes, without: Collection[str]) -> Outcomes:
    """The protections that are required, and are not in force."""
    return {k: why for k, why in outcomes.items() if why and k not in (*_BEST_EFFORT, *without)}
