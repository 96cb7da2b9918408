"""`Stage`: the value of a dataset tensor, and once opened, a position within that dataset.

A subclass is a dataclass whose fields are named after its op's inputs and attributes. `open` gives
a copy, the *cursor*, to which `start` adds the attributes that change. Those without a leading
underscore are its state, which is all that a checkpoint keeps.

Elements move in chunks. A reader says how many it wants, so that a stage can work on them at once
and yet never runs a user's function earlier than TensorFlow would. An error takes the place of an
element: it is raised when its turn comes, and reading goes on after it.
"""

from __future__ import annotations

import collections
import copy
import dataclasses
import functools
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias, dataclass_transform

import tailrace_data
from tailrace_base.errors import CancelledError, OpError, ResourceExhaustedError
from tailrace_data._engine.chunks import Chunk, Grain, Row
from tailrace_formats import DType, Shape, protos

if TYPE_CHECKING:
    from tailrace_data._engine.runs import Run

AUTOTUNE = tailrace_data.AUTOTUNE
INFINITE, UNKNOWN = tailrace_data.INFINITE_CARDINALITY, tailrace_data.UNKNOWN_CARDINALITY
MAX_DEPTH = 100  # Transformations on top of one another.
Item: TypeAlias = Chunk | OpError


@dataclass_transform(kw_only_default=True, eq_default=False)
class _Fields:
    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, eq=False, repr=False, kw_only=True)


class Stage(_Fields):
    """A subclass defines `pull`, and as it needs, `check`, `count_elements` and `start`.

    Attributes:
        is_pure: if also its inputs and functions are, then reading it early can change nothing.
        drops: whether it may read any number of elements, and give none.
        gives_singly: whether `read` gives few elements even though more are at hand.
    """

    output_types: tuple[DType, ...]
    output_shapes: tuple[Shape, ...] = ()
    is_pure: ClassVar[bool] = True
    drops: ClassVar[bool] = False
    gives_singly: ClassVar[bool] = False

    def __post_init__(self) -> None:
        self.check()
        sources = self.sources()
        self._depth: int = 1 + max((source._depth for source in sources), default=0)
        if self._depth > MAX_DEPTH:
            raise ResourceExhaustedError(
                f"The pipeline is past the limit of {MAX_DEPTH} transformations on top of one "
                "another."
            )
        self._options: list[bytes] = [x for source in sources for x in source._options]
        self._options = [*dict.fromkeys(reversed(self._options))][::-1]  # The last one counts.
        self._cardinality = self.count_elements()
        self._may_stall: bool = any(
            x._may_stall or (self.drops and x._cardinality == INFINITE) for x in sources
        )
        self._all_pure = all(x.may_read_ahead() for x in sources) and all(
            getattr(x, "is_pure", True) for x in (self, *self.settings().values())
        )

    @classmethod
    @functools.cache
    def _field_names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]

    def settings(self) -> dict[str, Any]:
        """The fields by name."""
        return {name: getattr(self, name) for name in self._field_names()}

    def sources(self) -> list[Stage]:
        """The datasets that it reads."""
        groups = (x if type(x) is list else [x] for x in self.settings().values())
        return [x for group in groups for x in group if isinstance(x, Stage)]

    def check(self) -> None:
        """Raise InvalidArgumentError if a setting is impossible."""

    def count_elements(self) -> int:
        """How many elements there are, or INFINITE or UNKNOWN."""
        return UNKNOWN

    @property
    def cardinality(self) -> int:
        """What `count_elements` gave."""
        return self._cardinality

    def may_read_ahead(self) -> bool:
        """Whether nobody can tell when its elements are computed."""
        return self._all_pure

    def may_stall(self) -> bool:
        """Whether a read may never end, so that no element may be kept waiting for the next."""
        return self._may_stall

    def has_effects(self) -> bool:
        """Whether reading it may change something, or wait for something that its reader does."""
        if "_has_effects" not in vars(self):
            self._has_effects = any(map(has_effects, self.settings().values()))
        return self._has_effects

    def options(self) -> Any:
        """The `Options` proto of the whole pipeline."""
        return protos.parse(getattr(protos, "data.Options"), b"".join(self._options), "An option")

    def with_options(self, serialized: bytes) -> Self:
        """The same dataset, with options that override those that it has."""
        same = copy.copy(self)
        same._options = [*self._options, serialized]
        return same

    def open(self, run: Run) -> Self:
        """A cursor before the first element."""
        cursor = object.__new__(type(self))
        vars(cursor).update(vars(self))
        cursor._begin(run)
        return cursor

    def _begin(self, run: Run) -> None:
        self._run = run
        self._origin: Any = None
        self.held: collections.deque[Item] = collections.deque()
        self.offset = 0  # The rows of `held[0]` that have been read.
        self.has_ended = False
        for value in self.settings().values():
            if hasattr(value, "callee"):
                value.begin(run)
        self.start()

    def start(self) -> None:
        """Set up a cursor's state."""

    def inner(self, origin: Any) -> Stage:
        """The dataset that `child` opens. By default, `origin` is a position among the sources."""
        return self.sources()[origin]

    def child(self, origin: Any = 0) -> Stage:
        """A cursor for this one to read from. A checkpoint keeps `origin`, to open it again."""
        cursor = self.inner(origin).open(self._run)
        cursor._origin = origin
        return cursor

    def settle(self) -> None:
        """Bring into the state whatever is under way, before a checkpoint."""

    def resume(self) -> None:
        """The state has been replaced by a checkpoint's."""

    def pull(self, wanted: int) -> Chunk | None:
        """The next elements, or None if they have been put in `held` or there are no more.

        It may give more than `wanted` if that has no effects, and gives fewer rather than wait.
        """
        raise NotImplementedError

    def read(self, most: int) -> Chunk | None:
        """At least one element and at most this many, or None at the end."""
        held = self.held
        if not held:
            if self._run.is_over:
                raise CancelledError("The iterator has been dropped or interrupted.")
            if (chunk := None if self.has_ended else self.pull(most)) is not None:
                if chunk.count <= most and not held:
                    return chunk
                held.appendleft(chunk)
            elif not held:
                self.has_ended = True
                return None
        if not isinstance(first := held[0], Chunk):
            held.popleft()
            raise first
        start = self.offset
        self.offset = start + most
        if self.offset >= first.count:
            self.offset = 0
            held.popleft()
        return first.part(start, start + most)

    def next(self, wanted: int = 1) -> Row | None:
        """One element, or None at the end. The reader may say how many it will want."""
        if wanted > 1 and self._all_pure and not self.held and (chunk := self.read(wanted)):
            self.unread(chunk)
        if self.held and type(first := self.held[0]) is Chunk and self.offset + 1 < first.count:
            self.offset += 1
            return first.row(self.offset - 1)
        chunk = self.read(1)
        return chunk.row(0) if chunk else None

    def unread(self, item: Item) -> None:
        """Put back what was read last."""
        if self.offset and isinstance(first := self.held[0], Chunk):
            self.held[0], self.offset = first.part(self.offset, first.count), 0
        self.held.appendleft(item)

    def gather(self, count: int) -> tuple[Chunk | None, OpError | None]:
        """This many elements, or else those up to the end or up to an error, and that error."""
        parts, failure = [], None
        try:
            while count and (chunk := self.read(count)):
                parts.append(chunk)
                count -= chunk.count
        except OpError as error:
            failure = error
        return Chunk.joined(parts) if parts else None, failure

    def fill(self, count: int) -> Chunk | None:
        """As `read`, but it gives fewer only before the end or an error, or if it may stall."""
        if self._may_stall:
            return self.read(count)
        chunk, error = self.gather(count)
        if error and not chunk:
            raise error
        if error:
            self.unread(error)
        return chunk

    def read_some(self, grain: Grain, most: int = 2**62) -> Chunk | None:
        """As `read`, for a reader who will want all of them."""
        began = time.perf_counter()
        if chunk := self.read(min(grain.size, most) if self._all_pure else 1):
            grain.took(time.perf_counter() - began, chunk)
        return chunk

    def rows(self) -> Iterator[Row]:
        """The remaining elements."""
        grain = Grain()
        while chunk := self.read_some(grain):
            yield from chunk.rows()

    def hold(self, items: Iterable[Item]) -> None:
        """Add to `held`."""
        self.held.extend(items)


class Transformation(Stage):
    """A stage with one source, whose cursor is `input`."""

    source: Stage

    def start(self) -> None:
        self.input: Any = self.child()  # It may become None, once it is spent.


def has_effects(value: Any) -> bool:
    """Whether a setting is or holds a dataset or a function that has effects."""
    if isinstance(value, Chunk):
        return any(type(c) is list and has_effects(c) for c in value.columns)
    if type(value) is list:
        return any(map(has_effects, value))
    return hasattr(value, "has_effects") and value.has_effects()


def each(function: Callable[[Row], Row | None], rows: Iterable[Row]) -> list[Item]:
    """What a function gives or raises for each row, in order. None stands for no element."""
    items: list[Item] = []
    results: list[Row] = []
    for row in rows:
        try:
            if (result := function(row)) is not None:
                results.append(result)
        except OpError as error:
            items += [Chunk.of_rows(results), error] if results else [error]
            results = []
    return [*items, Chunk.of_rows(results)] if results else items


def derived(count: int, rule: Callable[[int], int]) -> int:
    """A cardinality that follows from a finite one, and otherwise is the same."""
    return count if count < 0 else rule(count)
