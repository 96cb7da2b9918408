"""What the blocks of one plan share, and what a tool may ask of the plans that it causes."""

from __future__ import annotations

import collections
import contextlib
import contextvars
import dataclasses
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from tailrace_graphs._compiler.ir import Value

Step = Callable[[list[Any]], None]


@dataclasses.dataclass
class Profile:
    """The time that steps took, less that of the steps within them, and how often they ran.

    A key is where the work ran, "xla" or "host", and what it was. It serves one thread.
    """

    seconds: dict[tuple[str, str], float] = dataclasses.field(
        default_factory=lambda: collections.defaultdict(float)
    )
    runs: dict[tuple[str, str], int] = dataclasses.field(default_factory=collections.Counter)
    _total: float = dataclasses.field(default=0, init=False)

    def clear(self) -> None:
        """Forget what has run."""
        self.seconds.clear()
        self.runs.clear()

    def _timed(self, function: Callable[..., Any], *key: Any) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            before, start = self._total, time.perf_counter()
            result = function(*arguments)
            seconds = time.perf_counter() - start
            self.seconds[key] += seconds - (self._total - before)
            self.runs[key] += 1
            self._total = before + seconds
            return result

        return run


class Wishes(NamedTuple):
    """See `planning`."""

    bfloat16: bool = False
    profile: Profile | None = None


WISHES = contextvars.ContextVar[Wishes]("wishes")


@contextlib.contextmanager
def planning(*, bfloat16: bool = False, profile: Profile | None = None) -> Iterator[None]:
    """Have the plans that are made within round their factors, or time their steps, for good."""
    token = WISHES.set(Wishes(bfloat16, profile))
    try:
        yield
    finally:
        WISHES.reset(token)


class Setting(NamedTuple):
    """What the blocks of one plan share. The environment's last slot marks the weights' version."""

    name: str
    mode: str
    slots: int
    concrete: set[Value]
    profile: Profile | None

    def timed(self, function: Any, place: str, what: str) -> Any:
        """`function`, which adds its time to the profile if there is one."""
        return self.profile._timed(function, place, what) if self.profile else function
