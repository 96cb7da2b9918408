"""Datasets that gather elements into windows, by position or by key."""

from __future__ import annotations

import collections
import itertools
from typing import Any

import numpy as np

from tailrace_base.errors import OpError
from tailrace_data._engine.chunks import Chunk, Row
from tailrace_data._engine.functions import Function
from tailrace_data._engine.stages import INFINITE, UNKNOWN, Stage, Transformation, derived
from tailrace_data._stages.sources import Rows
from tailrace_tensors.extend import require


class Window(Transformation):
    """Sliding windows, with a dataset for each component. One that holds an error is an error."""

    size: int
    shift: int
    stride: int
    drop_remainder: bool

    def check(self) -> None:
        for name in ("size", "shift", "stride"):
            value = getattr(self, name)
            require(value > 0, f"The window's {name} must be positive, but is {value}.")
        self._span = (self.size - 1) * self.stride + 1

    def count_elements(self) -> int:
        least = self._span if self.drop_remainder else 1
        return derived(self.source.cardinality, lambda n: len(range(0, n - least + 1, self.shift)))

    def start(self) -> None:
        super().start()
        self.buffer: collections.deque[Row | OpError] = collections.deque()
        self.gap = 0  # The elements between the last window and the next.

    def _take(self) -> Row | OpError | None:
        try:
            return self.input.next(min(self._span, 64))
        except OpError as error:
            return error

    def pull(self, wanted: int) -> Chunk | None:
        buffer = self.buffer
        while self.gap and self._take() is not None:
            self.gap -= 1
        while len(buffer) < self._span and (item := self._take()) is not None:
            buffer.append(item)
        if len(buffer) < (self._span if self.drop_remainder else 1):
            return None
        rows: list[Any] = list(itertools.islice(buffer, 0, None, self.stride))
        self.gap = max(self.shift - len(buffer), 0)
        for _ in range(self.shift - self.gap):
            buffer.popleft()
        if errors := [row for row in rows if isinstance(row, OpError)]:
            raise errors[0]
        columns = zip(Chunk.of_rows(rows).columns, self.source.output_types)
        return Chunk.of_row(
            [Rows(chunk=Chunk([c], len(rows)), output_types=(t,)) for c, t in columns]
        )


class GroupByWindow(Transformation):
    """What `reduce_func` makes of each run of elements with one key, as soon as that is full."""

    key_func: Function
    reduce_func: Function
    window_size_func: Function
    is_pure = False

    def count_elements(self) -> int:
        return INFINITE if self.source.cardinality == INFINITE else UNKNOWN

    def inner(self, origin: Any) -> Stage:
        if origin == 0:
            return self.source
        key, chunk = origin
        window = Rows(chunk=chunk, output_types=self.source.output_types)
        return self.reduce_func.dataset([np.array(key, np.int64), window])

    def start(self) -> None:
        super().start()
        self.groups: dict[int, list[Row]] = {}
        self.sizes: dict[int, int] = {}
        self.current: Stage | None = None
        self._order: list[int] = []

    def _next_key(self) -> int | None:
        """That of a group that is full, or at the end, the lowest."""
        while (row := self.input.next(64)) is not None:
            key = self.key_func.scalar(row, "i", "key_func")
            if key not in self.sizes:
                size = self.window_size_func.scalar([np.array(key, np.int64)], "i", "window_size")
                require(size > 0, f"A window's size must be positive, but is {size}.")
                self.sizes[key] = size
            self.groups.setdefault(key, []).append(row)
            if len(self.groups[key]) == self.sizes[key]:
                return key
        self._order = self._order or sorted(self.groups, reverse=True)
        return self._order.pop() if self._order else None

    def pull(self, wanted: int) -> Chunk | None:
        while not (chunk := self.current and self.current.read(wanted)):
            if (key := self._next_key()) is None:
                return None
            self.current = self.child([key, Chunk.of_rows(self.groups.pop(key))])
        return chunk


class GroupByReducer(Transformation):
    """One element for each key, in the keys' order, folded from all that have it."""

    key_func: Function
    init_func: Function
    reduce_func: Function
    finalize_func: Function

    def start(self) -> None:
        super().start()
        self.states: dict[int, Row] = {}
        self.keys: list[int] | None = None

    def pull(self, wanted: int) -> Chunk | None:
        if self.keys is None:
            while (row := self.input.next(64)) is not None:
                key = self.key_func.scalar(row, "i", "key_func")
                state = self.states.get(key) or self.init_func([np.array(key, np.int64)])
                self.states[key] = self.reduce_func([*state, *row])
            self.keys = sorted(self.states, reverse=True)
        if not self.keys:
            return None
        return Chunk.of_row(self.finalize_func(self.states.pop(self.keys.pop())))
