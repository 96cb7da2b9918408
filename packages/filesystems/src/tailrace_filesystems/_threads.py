"""Threads and locks that go on working after a fork, and while the interpreter exits."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

_T = TypeVar("_T")


def per_process(make: Callable[[], _T]) -> Callable[[], _T]:
    """What `make` gave in this process. A fork has neither its parent's threads nor its locks."""
    made: dict[int, _T] = {}
    return lambda: made.get(process := os.getpid()) or made.setdefault(process, make())


class Pool(ThreadPoolExecutor):
    """Once the main thread has ended, Python's pools take no work. Then the caller does it."""

    def submit(self, function: Any, /, *arguments: Any, **options: Any) -> Future[Any]:
        task = functools.partial(function, *arguments, **options)
        try:
            return super().submit(task)
        except RuntimeError as error:
            if "shutdown" not in str(error):
                raise
        future: Future[Any] = Future()
        try:
            future.set_result(task())
        except Exception as error:
            future.set_exception(error)
        return future
