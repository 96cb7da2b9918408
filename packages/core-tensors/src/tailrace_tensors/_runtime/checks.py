"""Checks that survive compiling.

Compiled code cannot raise. A check on a traced value is folded into one flag that the code returns;
when the flag is down, the results are dropped and the same work runs op by op, where the same check
raises with the real values in its message.
"""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tailrace_base.errors import InvalidArgumentError, OpError
from tailrace_tensors._runtime.backend import Array, is_traced


class NotCompilable(Exception):
    """Raised while tracing work that XLA cannot do as it stands, so that the host does it."""

    culprit: Any = None  # Set by the graph compiler to the node that has to move.


class Flag:
    """Whether every check in a stretch of traced code passed."""

    ok: Any = True


_active = threading.local()


@contextlib.contextmanager
def collecting_checks() -> Iterator[Flag]:
    """Gather the checks on traced values that are made within the block."""
    outer, _active.flag = getattr(_active, "flag", None), Flag()
    try:
        yield _active.flag
    finally:
        _active.flag = outer


def check(
    ok: Array, message: str | Callable[[], str], error: type[OpError] = InvalidArgumentError
) -> None:
    """Demand that all of `ok`, which may depend on tensors' values, is true.

    A function given as `message` is called only on failure, when every value is concrete.
    """
    if is_traced(ok):
        _active.flag.ok &= ok.all()
    elif not (ok if type(ok) is bool else np.asarray(ok).all()):
        raise error(message() if callable(message) else message)


def require(ok: object, message: str, error: type[OpError] = InvalidArgumentError) -> None:
    """Demand something of shapes, attributes or static inputs, which are always concrete."""
    if not ok:
        raise error(message)
