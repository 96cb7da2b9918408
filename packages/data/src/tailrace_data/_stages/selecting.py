"""Datasets that pass some of their source's elements on, unchanged and in order."""

from __future__ import annotations

import numpy as np

from tailrace_base import get_logger
from tailrace_base.errors import (
    CancelledError,
    FailedPreconditionError,
    InvalidArgumentError,
    OpError,
)
from tailrace_data._engine.chunks import Chunk, Grain, Row
from tailrace_data._engine.functions import Function
from tailrace_data._engine.stages import INFINITE, UNKNOWN, Stage, Transformation, derived, each
from tailrace_tensors.extend import require

_log = get_logger(__name__)


def unchanged(source: Stage) -> Stage:
    """For the ops that only steer TensorFlow's own runtime."""
    return source


def with_options(source: Stage, serialized_options: bytes) -> Stage:
    """The same dataset, which may share its caches and seeds, with further options."""
    return source.with_options(serialized_options)


class Take(Transformation):
    """The first `count` elements, or all if that is negative."""

    count: int

    def count_elements(self) -> int:
        there = self.source.cardinality
        if self.count < 0 or there == UNKNOWN:
            return there
        return self.count if there == INFINITE else min(there, self.count)

    def start(self) -> None:
        self.left = self.count if self.count >= 0 else 2**63
        self.input = self.child() if self.left else None

    def pull(self, wanted: int) -> Chunk | None:
        if self.input and (chunk := self.input.read(min(wanted, self.left))):
            self.left -= chunk.count
            self.input = self.input if self.left else None  # This lets go of its files and buffers.
            return chunk
        return None


class Skip(Transformation):
    """All but the first `count` elements, or none if that is negative."""

    count: int

    def count_elements(self) -> int:
        return derived(
            self.source.cardinality, lambda n: max(n - self.count, 0) * (self.count >= 0)
        )

    def start(self) -> None:
        super().start()
        self.has_skipped = False

    def pull(self, wanted: int) -> Chunk | None:
        if self.count < 0:
            return None
        if not self.has_skipped:  # As in TensorFlow, the count starts again after an error.
            _skip(self.input, self.count)
            self.has_skipped = True
        return self.input.read(wanted)


def _skip(cursor: Stage, count: int) -> None:
    grain = Grain()
    while count and (chunk := cursor.read_some(grain, count)):
        count -= chunk.count


class Shard(Transformation):
    """Every `num_shards`-th element, from the one numbered `index`."""

    num_shards: int
    index: int

    def check(self) -> None:
        require(self.num_shards > 0, f"num_shards must be positive, but is {self.num_shards}.")
        require(
            0 <= self.index < self.num_shards,
            f"index must be from 0 to {self.num_shards - 1}, but is {self.index}.",
        )

    def count_elements(self) -> int:
        return derived(
            self.source.cardinality, lambda n: len(range(self.index, n, self.num_shards))
        )

    def start(self) -> None:
        super().start()
        self.gap = self.index  # The elements before the next one of this shard.
        self._grain = Grain()

    def pull(self, wanted: int) -> Chunk | None:
        while chunk := self.input.read_some(self._grain, wanted * self.num_shards):
            gap, self.gap = self.gap, (self.gap - chunk.count) % self.num_shards
            if gap < chunk.count:
                return chunk.part(gap, chunk.count, self.num_shards)
        return None


class Filter(Transformation):
    """The elements for which a function gives true."""

    predicate: Function
    drops = True

    def _kept(self, row: Row) -> Row | None:
        return row if self.predicate.scalar(row, "b", "The predicate of filter") else None

    def pull(self, wanted: int) -> Chunk | None:
        while not self.held and (chunk := self.input.read(min(wanted, self.predicate.most_rows))):
            answers = self.predicate.on_chunk(chunk)
            keeps = np.asarray(answers.columns) if answers else None
            if keeps is None or keeps.dtype != bool or keeps.shape != (1, chunk.count):
                self.hold(each(self._kept, chunk.rows()))
            elif keeps.any():
                return chunk.picked(np.flatnonzero(keeps))
        return None


class TakeWhile(Transformation):
    """The elements before the first for which a function gives false."""

    predicate: Function

    def pull(self, wanted: int) -> Chunk | None:
        row = self.input.next()
        if row is None or not self.predicate.scalar(row, "b", "The predicate of take_while"):
            return None
        return Chunk.of_row(row)


class Unique(Transformation):
    """The first element of each value."""

    drops = True

    def check(self) -> None:
        names = [dtype.name for dtype in self.output_types]
        require(
            names in (["int32"], ["int64"], ["string"]),
            f"an element must be one tensor of int32, int64 or string, but has {names}.",
        )

    def start(self) -> None:
        super().start()
        self.seen: dict[object, None] = {}

    def pull(self, wanted: int) -> Chunk | None:
        while (row := self.input.next(wanted)) is not None:
            [x] = row
            if (key := (*x.shape, *x.ravel().tolist()) if x.ndim else x.item()) not in self.seen:
                self.seen[key] = None
                return Chunk.of_row(row)
        return None


class IgnoreErrors(Transformation):
    """The elements that are no errors."""

    log_warning: bool = False
    drops = True

    def pull(self, wanted: int) -> Chunk | None:
        while True:
            try:
                return self.input.read(wanted)
            except CancelledError:
                raise
            except OpError as error:
                if self.log_warning:
                    _log.warning("Skipping an element: %s", error.message)


class AssertCardinality(Transformation):
    """The same elements, of which there must be `expected`."""

    expected: int

    def check(self) -> None:
        if self.expected < INFINITE:
            raise InvalidArgumentError(f"{self.expected} is no number of elements.")

    def count_elements(self) -> int:
        return self.expected

    def start(self) -> None:
        super().start()
        self.seen = 0

    def pull(self, wanted: int) -> Chunk | None:
        left = wanted if self.expected == INFINITE else self.expected - self.seen
        chunk = self.input.read(max(min(wanted, left), 1))
        self.seen += chunk.count if chunk else 0
        if left <= 0 if chunk else self.seen != self.expected:
            number = "infinitely many" if self.expected == INFINITE else self.expected
            self.has_ended = not chunk
            raise FailedPreconditionError(
                f"The dataset was expected to contain {number} elements, but contained "
                f"{'at least' if chunk else 'only'} {self.seen}."
            )
        return chunk
