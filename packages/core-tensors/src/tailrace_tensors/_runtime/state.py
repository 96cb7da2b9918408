"""The values that are not arrays: cells, the scopes that name resources, and composites."""

from __future__ import annotations

import abc
import contextlib
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from tailrace_base.errors import FailedPreconditionError
from tailrace_formats import DType, Shape
from tailrace_tensors._runtime.backend import Array, Namespace


class Cell:
    """A variable's storage: an immutable array that a write replaces whole.

    `version` counts the writes. Kernels that write run under `lock`. `shape` is the declared one.
    """

    __slots__ = ("dtype", "lock", "name", "shape", "value", "version")

    def __init__(self, name: str, dtype: DType, shape: Shape = None, value: Array = None) -> None:
        self.name, self.dtype, self.shape, self.value = name, dtype, shape, value
        self.version = 0
        self.lock = threading.RLock()

    def __repr__(self) -> str:
        return f"<variable {self.name!r}>"

    def read(self, xp: Namespace) -> Array:
        """The current value, as an array of `xp`."""
        value = self.value
        if value is None:
            raise FailedPreconditionError(
                f"The variable {self.name!r} has no value yet. Run its initializer or restore a "
                "checkpoint first."
            )
        return value if isinstance(value, Composite) else xp.asarray(value)

    def write(self, value: Array) -> None:
        """Replace the value. The caller must never change the array afterwards."""
        self.value = np.asarray(value) if isinstance(value, np.generic) else value
        self.version += 1


@contextlib.contextmanager
def locked(values: Iterable[Any]) -> Iterator[None]:
    """Hold the lock of every cell among `values`. One global order rules out deadlock."""
    cells = sorted((value for value in values if type(value) is Cell), key=id)
    for cell in cells:
        cell.lock.acquire()
    try:
        yield
    finally:
        for cell in cells:
            cell.lock.release()


class Composite(abc.ABC):
    """An immutable variant value made of arrays, which compiled code can take and return."""

    __slots__ = ()

    @abc.abstractmethod
    def parts(self) -> tuple[Hashable, Sequence[Any]]:
        """What is fixed when compiling, and the values within."""

    @classmethod
    @abc.abstractmethod
    def from_parts(cls, fixed: Any, values: Sequence[Any]) -> Self:
        """The inverse of `parts`."""

    def laid_out_like(self, other: Any) -> Self:
        """An equal value whose parts have the shapes of `other`'s, if there is one."""
        return self


class Resources:
    """The variables, tables and op states of one session or one loaded model."""

    def __init__(self) -> None:
        self._named: dict[Hashable, Any] = {}
        self._lock = threading.Lock()

    def get(self, name: Hashable, create: Callable[[], Any]) -> Any:
        """The resource of that name, which is created when first asked for."""
        with self._lock:
            if name not in self._named:
                self._named[name] = create()
            return self._named[name]
