"""A process's own settings, by the numbers of linux/prctl.h and linux/capability.h."""

from __future__ import annotations

import ctypes
import os
import resource
import signal
import struct
from typing import Any

STORE_BYPASS, INDIRECT_BRANCH = 0, 1
_SET_PDEATHSIG, _SET_DUMPABLE, _SET_NO_NEW_PRIVS = 1, 4, 38
_GET_SPECULATION, _SET_SPECULATION, _SCHED_CORE = 52, 53, 62
_SPECULATION_IS_OFF, _FORCE_OFF = 4 | 8, 8
_CAPABILITIES_V3 = 0x20080522
_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: Any, failure: str = "") -> int:
    """Call the C library. Numbers are passed as whole words."""
    words = (ctypes.c_long(a) if isinstance(a, int) else a for a in arguments)
    if (result := getattr(_libc, function)(*words)) < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{failure or f'{function} failed'} ({os.strerror(number)})")
    return result


def _prctl(*numbers: int, failure: str = "") -> int:
    return call("prctl", *(*numbers, 0, 0, 0, 0)[:5], failure=failure)


def die_with(parent: int) -> None:
    """Be killed when the thread that started this process ends, or end now if it has."""
    _prctl(_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


def lower_limit(kind: int, most: float) -> None:
    """Lower a resource's limit for good."""
    _, hard = resource.getrlimit(kind)
    value = int(min(most, 2**62 if hard == resource.RLIM_INFINITY else hard))
    resource.setrlimit(kind, (value, value))


def forbid_dumps() -> None:
    """Leave no core file, and let no other process of this user attach or read the memory."""
    lower_limit(resource.RLIMIT_CORE, 0)
    _prctl(_SET_DUMPABLE, 0)


def drop_privileges() -> None:
    """Give up root's powers, if any, and every way to gain some."""
    _prctl(_SET_NO_NEW_PRIVS, 1)
    call("capset", ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITIES_V3, 0)), bytes(24))


def stop_speculation(kind: int) -> None:
    """Turn off a kind of speculation, unless it is off or the processor is not affected."""
    failure = "the kernel does not let a process turn it off"
    state = _prctl(_GET_SPECULATION, kind, failure=failure)
    if state and (state & 1 or not state & _SPECULATION_IS_OFF):
        _prctl(_SET_SPECULATION, kind, _FORCE_OFF, failure=failure)


def keep_cores_apart() -> None:
    """Never share a physical core, at one time, with another process."""
    create, whole_process = 1, 1
    failure = "the kernel lacks it, or no core has two threads"
    _prctl(_SCHED_CORE, create, 0, whole_process, failure=failure)
