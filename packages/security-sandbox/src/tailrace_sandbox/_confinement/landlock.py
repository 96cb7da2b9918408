"""Which files a process can open, by the numbers of linux/landlock.h."""

from __future__ import annotations

import os
import stat
import struct
from collections.abc import Sequence

from tailrace_sandbox._confinement.process import call

_CREATE, _ADD_RULE, _RESTRICT = 444, 445, 446
_PATH_BENEATH = 1
_WRITE, _READ, _LIST, _MAKE_FILE, _TRUNCATE, _IOCTL = (1 << bit for bit in (1, 2, 3, 8, 14, 15))
_OF_FILES = _WRITE | _READ | _TRUNCATE | _IOCTL
# From each version on, all that it can refuse: of files, of TCP, and of sockets and signals.
_HANDLED = {
    1: (2**13 - 1, 0, 0),
    2: (2**14 - 1, 0, 0),
    3: (2**15 - 1, 0, 0),
    4: (2**15 - 1, 3, 0),
    5: (2**16 - 1, 3, 0),
    6: (2**16 - 1, 3, 3),
}


def restrict(readable: Sequence[str], scratch: str, devices: Sequence[str]) -> None:
    """From now on, read only under `readable`, and write only files directly in `scratch`.

    Those cannot be removed, so whoever watches the folder sees all the space that they take.
    """
    version = call("syscall", _CREATE, 0, 0, 1, failure="the kernel has no Landlock enabled")
    handled = _HANDLED[min(version, max(_HANDLED))]
    ruleset = call("syscall", _CREATE, struct.pack("3Q", *handled), 24, 0)
    rights = dict.fromkeys(readable, _READ | _LIST) | dict.fromkeys(devices, _OF_FILES)
    rights[scratch] = _READ | _LIST | _WRITE | _TRUNCATE | _MAKE_FILE
    for path in filter(os.path.exists, rights):
        place = os.open(path, os.O_PATH)
        possible = handled[0] & (-1 if stat.S_ISDIR(os.fstat(place).st_mode) else _OF_FILES)
        rule = struct.pack("=Qi", rights[path] & possible, place)
        call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
        os.close(place)
    call("syscall", _RESTRICT, ruleset, 0)
    os.close(ruleset)
