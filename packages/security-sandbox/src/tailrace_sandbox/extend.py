"""What sibling packages build on: a sandbox in which their own code answers the messages.

This is a contract between tailrace's own packages. Programs should use `tailrace_sandbox` itself.
"""

from __future__ import annotations

import threading
import weakref
from collections.abc import Mapping
from typing import Any

from tailrace_base.errors import CancelledError
from tailrace_filesystems import Path
from tailrace_sandbox import _wire
from tailrace_sandbox._limits import Limits
from tailrace_sandbox._placement import cpus_for
from tailrace_sandbox._sandbox import Sandbox
from tailrace_sandbox._values import Value

__all__ = ["Fleet", "HandledSandbox", "cpus_for"]


class Fleet:
    """Sandboxes whose workers can be ended together, even amid loading or a call."""

    def __init__(self) -> None:
        self._members, self._lock = weakref.WeakSet[Sandbox](), threading.Lock()
        self._has_ended = False

    def _enlist(self, sandbox: Sandbox) -> None:
        with self._lock:
            if self._has_ended:
                raise CancelledError("The sandboxes have been ended.")
            self._members.add(sandbox)

    def end(self) -> None:
        """Kill the workers, and allow no more. One that is just starting needs another call."""
        with self._lock:
            self._has_ended = True
            for worker in [worker for member in self._members for worker in member._workers[:]]:
                worker.process.kill()


class HandledSandbox(Sandbox):
    """`handler` names a class as "module:name", which each worker makes as a part of loading.

    It gets the model's folder, its signatures' functions, their `SignatureDef`s and `options`. It
    is then called with the header and the arrays of each message, and gives those of the answer.
    """

    def __init__(
        self, model: Path, limits: Limits, handler: str, options: Any, fleet: Fleet, **settings: Any
    ) -> None:
        self._handler, self._fleet = [handler, options], fleet
        super().__init__(model, limits, **settings)

    def _start(self) -> None:
        self._fleet._enlist(self)
        super()._start()

    @property
    def limits(self) -> Limits:
        """Those that it was made with."""
        return self._limits

    def start(self) -> None:
        """Start a new worker, if the last one has ended."""
        with self._lock:
            self._worker()

    def exchange(
        self, header: Mapping[str, Any], values: Mapping[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Value]]:
        """The handler's answer to a message. It comes from the worker, so check it before use."""
        return self._exchange(_wire.pack({"message": header}, values))
