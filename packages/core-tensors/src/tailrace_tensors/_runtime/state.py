"""The values that are not arrays: cells, the scopes that name resources, and composites."""

from __future__ import annotations

import abc
import itertools
import sys
import threading
import weakref
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Self

import numpy as np

from tailrace_base.errors import FailedPreconditionError
from tailrace_formats import DType, Shape
from tailrace_tensors._runtime.backend import Array, Namespace, accelerated, jax

_LENT = object()
_SERIALS = itertools.count()


class Cell:
    """A variable's storage: an immutable array that a write replaces whole.

    `version` counts the writes. Kernels that write run under `lock`. `shape` is the declared one.
    `serial` is higher in a cell that was made later. While code is traced, `edits` may list the
    calls of `write_rows` so far; it is None once anything else has been written.

    The first cell of a distributed variable has the handles of the other replicas' in `copies`.
    Between steps, the value lies `away` in a shard of a mesh's array, until it is read.
    """

    __slots__ = (
        "_is_own", "_value", "away", "copies", "dtype", "edits", "lock", "name", "serial", "shape",
        "version",
    )  # fmt: skip
    edits: list[tuple[Callable[[Array, Array], Array], Array]] | None
    away: tuple[Array, int] | None
    _value: Any

    def __init__(self, name: str, dtype: DType, shape: Shape = None, value: Array = None) -> None:
        self.name, self.dtype, self.shape, self.value = name, dtype, shape, value
        self.version, self.serial = 0, next(_SERIALS)
        self.lock = threading.RLock()
        self.copies: Sequence[Any] = ()

    def __repr__(self) -> str:
        return f"<variable {self.name!r}>"

    @property
    def value(self) -> Array:
        """The array, or None before the first write."""
        if (value := self._value) is not _LENT:
            return value
        with self.lock:
            if self._value is _LENT and self.away:
                self._value = self._fetched(*self.away)
            return self._value

    @value.setter
    def value(self, value: Array) -> None:
        self._value, self._is_own, self.edits, self.away = value, False, None, None

    def _fetched(self, array: Array, shard: int) -> Array:
        """A copy, since the next step overwrites the shard."""
        try:
            return np.array(array.addressable_data(shard))[0, ...]
        except (RuntimeError, ValueError) as error:
            raise FailedPreconditionError(
                f"The variable {self.name!r} was lost in a step that failed. Restore a checkpoint."
            ) from error

    def send_away(self, array: Array, shard: int) -> None:
        """Have the value be one shard of an array. The caller holds the lock."""
        self._value, self._is_own, self.away = _LENT, False, (array, shard)
        self.version += 1

    def resident(self) -> Array:
        """The value. On an accelerator, an array moves there once and stays."""
        value = self.value
        if accelerated() and type(value) is np.ndarray and not value.dtype.hasobject:
            with self.lock, jax.enable_x64(True):
                if self._value is value:
                    self.value = value = jax.device_put(value)
        return value

    def lend(self) -> tuple[Array, bool]:
        """Take the array out, and tell whether it may be overwritten, since nothing else holds it.

        Readers wait until the caller, who holds the lock, has called `take_back`.
        """
        value, self._value = self._value, _LENT
        unshared = object()
        is_free = self._is_own and sys.getrefcount(value) == sys.getrefcount(unshared)
        return value, is_free

    def take_back(self, value: Array, is_own: bool) -> None:
        """End a loan. An array `is_own` if XLA made it for this cell, and so for no other array."""
        self._value, self._is_own, self.away = value, is_own, None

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

    def write_rows(self, xp: Namespace, edit: Callable[[Array, Array], Array], rows: Array) -> None:
        """Write `edit(value, rows)`, which under XLA must change no row if all are out of range."""
        edits = None if self.edits is None else [*self.edits, (edit, rows)]
        self.write(edit(self.read(xp), rows))
        self.edits = edits


class locked:
    """Holds the lock of every cell among `values`. One global order rules out deadlock."""

    __slots__ = ("_cells",)

    def __init__(self, values: Iterable[Any]) -> None:
        self._cells = sorted([value for value in values if type(value) is Cell], key=id)

    def __enter__(self) -> None:
        for cell in self._cells:
            cell.lock.acquire()

    def __exit__(self, *_: object) -> None:
        for cell in self._cells:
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
        self._sequences: dict[str, tuple[Cell, Callable[[], Cell]]] = {}
        self._lock = threading.Lock()

    def get(self, name: Hashable, create: Callable[[], Any]) -> Any:
        """The resource of that name, which is created when first asked for."""
        with self._lock:
            if name not in self._named:
                self._named[name] = create()
            return self._named[name]

    def state(self, node: str, create: Callable[[], Any]) -> Any:
        """A node's private state. That of a random op can be restarted."""
        state = self.get(("state", node), create)
        if type(state) is Cell and state.dtype.is_integer:
            self._sequences[node] = state, create
        return state

    def follow_seed(self) -> None:
        """Let `set_seed` restart the random sequences here, as it does those of functions."""
        _FOLLOWERS.add(self)

    def restart(self) -> None:
        """Start every random sequence here again."""
        for cell, create in list(self._sequences.values()):
            with cell.lock:
                cell.write(create().value)


_FOLLOWERS: weakref.WeakSet[Resources] = weakref.WeakSet()


def restart_nodes() -> None:
    """Start the random sequence of every function's nodes again."""
    for resources in list(_FOLLOWERS):
        resources.restart()
