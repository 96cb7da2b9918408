"""How many calls run at once, and how many results may wait.

A `Dial` holds one stage's number, and counts what its threads and its reader spend their time on.
A `Policy` is arithmetic on those counts alone.
"""

from __future__ import annotations

import collections
import dataclasses
import math
import threading
import time
from typing import Any, NamedTuple

from tailrace_data._engine.chunks import Chunk
from tailrace_data._engine.runs import Run
from tailrace_data._engine.stages import AUTOTUNE

MAX_THREADS = 256  # Of one stage.
_MAX_DEPTH = 256  # Of a tuned prefetch.
_LEAST_SECONDS = 0.02  # Between two changes of a dial.
_WINDOWS_OF_REST = 16  # After a rise that did not pay.


class Sample(NamedTuple):
    """What happened in a stage since its dial was last set.

    Attributes:
        waiting: the share of the time for which the reader waited.
        busy: the mean number of calls under way.
        cores: the mean number of processors that the whole pipeline's threads kept busy.
        own_cores: this stage's part of that.
        rate: elements in a second.
    """

    waiting: float
    busy: float
    cores: float
    own_cores: float
    rate: float


@dataclasses.dataclass
class Policy:
    """Doubles the calls while the reader waits and that pays, and sheds those of no use."""

    cpu_budget: int
    _before: tuple[int, float] | None = None  # The value and the rate before the last rise.
    _rest: int = 0

    def calls(self, value: int, sample: Sample) -> int:
        """The next number of calls at once."""
        before, self._before, self._rest = self._before, None, max(self._rest - 1, 0)
        if sample.cores > 0.9 * self.cpu_budget and sample.own_cores > 0.1 * sample.cores:
            # Threads that queue for a processor look as if they were waiting for a disk.
            share = min(self.cpu_budget / sample.cores, 0.75)
            return max(int(value * share), min(value, self.cpu_budget))
        if before and sample.rate < 1.1 * before[1]:
            self._rest = _WINDOWS_OF_REST
            return before[0]
        if sample.waiting < 0.02:
            return min(value, max(math.ceil(2 * sample.busy), value * 3 // 4))
        if self._rest or sample.busy < 0.5 * value:
            return value
        self._before = value, sample.rate
        room = self.cpu_budget / max(sample.cores, 1e-3)
        return max(int(value * min(room, 2)), value + 1)

    @staticmethod
    def depth(value: int, sample: Sample) -> int:
        """The next size of a buffer, which helps only if its reader and its writer both wait."""
        return value * 2 if sample.waiting > 0.02 and sample.busy < 0.9 else value


class Dial:
    """`value` is the calls that may run at once, or for a buffer, the chunks that may wait.

    All that share a dial use its condition, `changed`, and hold that to call its methods.
    """

    def __init__(
        self, run: Run, setting: int, least: int = 1, most: int = MAX_THREADS, buffers: bool = False
    ) -> None:
        self.changed, self.busy, self.threads = threading.Condition(), 0, 0
        self.queue = collections.OrderedDict[Any, None]()  # The pumps that wait for a thread.
        self._run, self._buffers, self._policy = run, buffers, Policy(run.cpu_budget)
        self._is_tuned = setting == AUTOTUNE and run.is_tuned
        self._least, self._most = least, _MAX_DEPTH if buffers else max(most, least)
        if setting == AUTOTUNE:
            first = 2 if buffers else run.initial_parallelism if run.is_tuned else run.cpu_budget
            setting = max(min(first, self._most), least)
        self.value = setting if buffers else min(setting, self._most)
        self.cores = 0.0
        self._chunk_bytes = 1
        self._begin()
        with run.lock:
            run.dials.add(self)

    def _begin(self) -> None:
        self._since = time.perf_counter()
        self._waited = self._worked = self._computed = 0.0
        self._calls = self._elements = 0

    def waited(self, seconds: float) -> None:
        """The reader has had nothing to read for this long."""
        self._waited += seconds

    def worked(self, seconds: float, on_processor: float, chunk: Chunk | None) -> None:
        """A call has ended, with this result."""
        self._worked, self._computed = self._worked + seconds, self._computed + on_processor
        self._calls, self._elements = (
            self._calls + 1,
            self._elements + (chunk.count if chunk else 1),
        )
        elapsed = time.perf_counter() - self._since
        if chunk and self._is_tuned and self._calls == 1:
            self._chunk_bytes = max(chunk.nbytes, 1)
            self._set(self.value)
        if elapsed < _LEAST_SECONDS or self._calls < (2 if self._buffers else 2 * self.value):
            return
        self.cores = self._computed / elapsed
        if self._is_tuned:
            total = sum(dial.cores for dial in self._run.all_dials())
            shares = self._waited / elapsed, self._worked / elapsed
            sample = Sample(*shares, total, self.cores, self._elements / elapsed)
            rule = self._policy.depth if self._buffers else self._policy.calls
            self._set(rule(self.value, sample))
        self._begin()

    def _set(self, value: int) -> None:
        tuned = sum(dial._is_tuned for dial in self._run.all_dials())
        chunks = self._run.ram_budget // (tuned * self._chunk_bytes)
        self.value = max(
            min(value, self._most, chunks if self._buffers else chunks // 2), self._least
        )
