"""What one tenant may use."""

from __future__ import annotations

import dataclasses
import math
import numbers
from collections.abc import Collection
from typing import Any

MB = 1 << 20


@dataclasses.dataclass(frozen=True)
class Limits:
    """`seconds` holds for loading, and then for each call. `output_mb` is for one call's results.

    `cpus` is a count, which is taken from the least busy physical cores, or the numbers of some
    CPUs. `accelerator` is the number N of a /dev/nvidiaN, which no other sandbox gets meanwhile.
    """

    memory_mb: float = 4096
    seconds: float = 60
    cpus: int | Collection[int] | None = None
    output_mb: float = 256
    scratch_mb: float = 64
    accelerator: int | None = None

    def __post_init__(self) -> None:
        for name in ("memory_mb", "seconds", "output_mb", "scratch_mb"):
            value = getattr(self, name)
            if not (isinstance(value, numbers.Real) and 0 < float(value) < math.inf):
                raise ValueError(f"{name} must be a positive number, but is {value!r}.")
        cpus: Any = 1 if self.cpus is None else self.cpus
        items, count = (cpus, len(cpus)) if isinstance(cpus, Collection) else ([cpus], cpus)
        if not (all(isinstance(item, numbers.Integral) for item in items) and count > 0):
            raise ValueError(f"cpus must be a count, or some CPUs' numbers, but is {self.cpus!r}.")
        if self.accelerator is not None and not (
            type(self.accelerator) is int and self.accelerator >= 0
        ):
            raise ValueError(f"accelerator must be a GPU's number, but is {self.accelerator!r}.")
