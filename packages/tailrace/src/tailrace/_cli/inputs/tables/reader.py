"""What each format's reader does, in two steps.

`blocks` goes through a file in order, and does only what depends on that order: it finds the
header, and where each row starts. `records` gives a block its meaning, which is most of the work. A
reader and its blocks can be pickled, so that step gives the same in any process and in any order.
"""

from __future__ import annotations

import abc
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import IO, Any, NamedTuple

from tailrace._cli.inputs.tables import columns
from tailrace._cli.places import Place
from tailrace._cli.ports import Ports
from tailrace_base.errors import InvalidArgumentError, ResourceExhaustedError

MAX_LINE_LENGTH = 2**26  # Characters.
BLOCK_BYTES = 2**25  # In memory, roughly. Wide rows end a block early.


class Wanted(NamedTuple):
    """The inputs that the rows must give, and what the user has said of the files."""

    ports: Ports
    chosen: Mapping[str, Sequence[str]] = {}
    keys: Sequence[str] = ()
    decimal: str | None = None


class Size(NamedTuple):
    """A block has at most so many `rows`. Where the file allows, they are whole batches."""

    rows: int
    batch: int

    @classmethod
    def of(cls, rows: int, batch: int) -> Size:
        """With the rows rounded up to whole batches."""
        return cls(rows + -rows % batch, batch)


class Record(NamedTuple):
    """A row's position in its file, the values of its cells, and which cells are wanted."""

    position: int
    values: Sequence[Any]
    layout: columns.Layout
    keys: Sequence[int]


class Reader(abc.ABC):
    """Reads one file."""

    unit = "row"
    is_compressed = False  # If the format has its own compression, a ".gz" tells only of that.

    def __init__(self, path: Place, wanted: Wanted) -> None:
        self.path, self.wanted = path, wanted
        self._found: dict[tuple[str, ...], tuple[columns.Layout, list[int]]] = {}

    @abc.abstractmethod
    def blocks(self, file: IO[bytes], size: Size) -> Iterator[Any]:
        """The file's rows, some at a time. Those before a fault come before it is raised."""

    @abc.abstractmethod
    def records(self, block: Any) -> Iterator[Record]:
        """The rows of a block."""

    def share(self, block: Any, of_bytes: float) -> float:
        """How much of the file is done with this block, given the share of its bytes read."""
        return of_bytes

    def place(self, first: int, last: int = 0) -> str:
        """Where some rows are, for a message."""
        span = f"s {first} to {last}" if last > first else f" {first}"
        return f"{self.path}, {self.unit}{span}"

    def find(self, names: tuple[str, ...]) -> tuple[columns.Layout, list[int]]:
        """Where the inputs and the keys are among a row's own names."""
        if names not in self._found:
            ports, chosen, keys, _ = self.wanted
            layout = columns.match(names, ports, chosen)
            if (lacking := columns.lacking(layout, ports, chosen)) or not layout:
                raise columns.refusal(lacking or list(ports), names)
            if len(self._found) > 16:
                self._found.clear()
            self._found[names] = layout, columns.keys(names, keys)
        return self._found[names]

    def lines(self, file: IO[bytes]) -> Iterator[str]:
        """The file as text. Bytes that are not UTF-8 do no harm in a CSV's unused cells."""
        with io.TextIOWrapper(file, "utf-8-sig", "surrogateescape", newline="") as text:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH + 1), ""), 1):
                if len(line) > MAX_LINE_LENGTH:
                    raise ResourceExhaustedError(
                        f"{self.place(number)} is past the limit of {MAX_LINE_LENGTH:,} characters."
                    )
                if "\0" in line:
                    raise InvalidArgumentError(
                        f"{self.place(number)} has a zero byte, as UTF-16 and workbooks do, so it "
                        "is not UTF-8 text. Save the file as UTF-8. If it is gzip, end its name "
                        "or --rows-format in .gz."
                    )
                yield line


def gather(rows: Iterable[tuple[int, Any, int]], size: Size) -> Iterator[list[tuple[int, Any]]]:
    """Blocks of rows, each of which comes with its position and the bytes that it takes."""
    block, held = [], 0
    try:
        for position, row, weight in rows:
            block.append((position, row))
            held += weight
            if len(block) == size.rows or (held >= BLOCK_BYTES and len(block) % size.batch == 0):
                yield block
                block, held = [], 0
    except Exception:
        if block:
            yield block
        raise
    if block:
        yield block
