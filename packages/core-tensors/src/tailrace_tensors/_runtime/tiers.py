"""Deciding, on a CPU, when a kind of call is worth compiling."""

from __future__ import annotations

import dataclasses
import math
import sys
import threading
from collections.abc import Hashable
from typing import Any

from tailrace_tensors._runtime.background import may_use_xla
from tailrace_tensors._runtime.staging import MAX_PROGRAMS

SECONDS_BEFORE_COMPILING = 0.02  # Spent on NumPy, in all.
SHORTEST_RUN_TO_COMPILE = 100e-6  # Below this, calling into XLA would eat the gain.
# Compiled runs that are timed before NumPy may be found the faster. The first are slow, so it gets
# as many again each time that the time spent on NumPy doubles.
_TRIALS = 8


@dataclasses.dataclass(slots=True)
class Record:
    """How one kind of call has fared on each tier. `notes` is for whoever keeps the record."""

    notes: Any = None
    spent: float = 0
    on_numpy: float = math.inf
    on_xla: float = math.inf
    trials: int = 0
    is_refused: bool = False

    def prefers_xla(self) -> bool:
        """Whether the next call should run compiled."""
        if self.is_refused or self.on_numpy < SHORTEST_RUN_TO_COMPILE or not may_use_xla():
            return False
        share = self.spent / SECONDS_BEFORE_COMPILING
        # Once JAX is imported, a fifth will do for a call that is long enough to gain much.
        is_promising = self.on_numpy > 5 * SHORTEST_RUN_TO_COMPILE and "jax" in sys.modules
        if share < (0.2 if is_promising else 1):
            return False
        doublings = max(int(share).bit_length(), 1)
        return self.trials < _TRIALS * doublings or self.on_xla < 1.1 * self.on_numpy

    def ran(self, seconds: float, compiled: bool) -> None:
        """Note how long a call took."""
        if compiled:
            self.trials, self.on_xla = self.trials + 1, min(self.on_xla, seconds)
        else:
            self.spent, self.on_numpy = self.spent + seconds, min(self.on_numpy, seconds)


class Records:
    """A record for each of the most recent kinds of call.

    There are no more of them than compiled programs are kept. So a longer cycle of shapes is
    forgotten before it comes round, and is never compiled over and over.
    """

    def __init__(self) -> None:
        self._records: dict[Hashable, Record] = {}
        self._lock = threading.Lock()

    def __getitem__(self, key: Hashable) -> Record:
        with self._lock:
            record = self._records.pop(key, None) or Record()
            self._records[key] = record  # The most recent goes last.
            if len(self._records) > MAX_PROGRAMS:
                del self._records[next(iter(self._records))]
            return record
