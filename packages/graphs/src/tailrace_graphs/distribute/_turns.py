"""Running Python for several replicas, one at a time, with meetings at which they trade values.

The first replica runs on the caller's thread. Only if it comes to a meeting do the others get
threads, each of which runs up to that meeting while the first waits.
"""

from __future__ import annotations

import contextvars
import queue
import threading
from collections.abc import Callable, Sequence
from typing import Any

_END, _FAILURE = "its end", object()


class _Cancelled(BaseException):
    """Unwinds a replica that waits at a meeting to which another will never come."""


def _out_of_step(first: Any, index: int, other: Any) -> RuntimeError:
    return RuntimeError(
        f"The replicas are out of step: the first came to {first}, but number {index} to {other}. "
        "All have to make the same calls of all_reduce, all_gather and merge_call, so none may be "
        "within a branch that only some take."
    )


class Turns:
    """One run of `job(turns, index)` for each of `count` replicas."""

    def __init__(self, count: int, job: Callable[[Turns, int], Any]) -> None:
        self._count, self._job, self._is_over = count, job, False
        self._waiting: dict[int, tuple[threading.Thread, queue.SimpleQueue[Any]]] = {}
        self._arrivals = queue.SimpleQueue[tuple[Any, Any]]()
        self._answers: Sequence[Any] = ()
        self._failure: BaseException | None = None

    def run(self) -> list[Any]:
        """Each replica's result."""
        try:
            first = self._job(self, 0)
            if self._waiting:
                return self._collect(_END, first)
            return [first, *(self._job(self, index) for index in range(1, self._count))]
        finally:
            self._is_over = True
            for thread, inbox in self._waiting.values():
                inbox.put(None)
                thread.join()

    def meet(
        self, index: int, topic: str, value: Any, combine: Callable[[list[Any]], Sequence[Any]]
    ) -> Any:
        """Wait for the others. The first replica's `combine` makes an answer for each."""
        if index == 0:
            self._answers = combine(self._collect(topic, value))
            return self._answers[0]
        if index not in self._waiting:
            raise _out_of_step(_END, index, topic)
        self._arrivals.put((topic, value))
        answer = None if self._is_over else self._waiting[index][1].get()
        if self._is_over:
            raise _Cancelled
        return answer

    def _collect(self, topic: str, value: Any) -> list[Any]:
        if self._failure:  # The first replica caught it, but the others cannot go on.
            raise self._failure
        values = [value]
        for index in range(1, self._count):
            if index in self._waiting:
                self._waiting[index][1].put(self._answers[index])
            else:
                arguments = self._follow, index
                thread = threading.Thread(target=contextvars.copy_context().run, args=arguments)
                self._waiting[index] = thread, queue.SimpleQueue()
                thread.start()
            theirs, value = self._arrivals.get()
            if theirs != topic:
                self._failure = value if theirs is _FAILURE else _out_of_step(topic, index, theirs)
                raise self._failure
            values.append(value)
        return values

    def _follow(self, index: int) -> None:
        try:
            self._arrivals.put((_END, self._job(self, index)))
        except BaseException as error:
            self._arrivals.put((_FAILURE, error))
