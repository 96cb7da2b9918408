"""The work of `run --rows` as plain data, so that this process or a pool of others can do it."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import NamedTuple

from tailrace._cli import batches
from tailrace._cli.calls import Call
from tailrace._cli.inputs import rows
from tailrace._cli.inputs.sources import Source
from tailrace._cli.inputs.tables.reader import Reader, Size, Wanted
from tailrace._cli.outputs import terminal, writers
from tailrace._cli.outputs.folders import Folder, Part
from tailrace._cli.outputs.forms import Form
from tailrace._cli.outputs.results import Results
from tailrace._cli.ports import located


class Task(NamedTuple):
    """A piece, with the number of its file and its own within that."""

    file: int
    number: int
    piece: rows.Piece


class Done(NamedTuple):
    """The part that a task wrote, its columns, where its first row is, and how much is done."""

    part: Part
    form: Form
    place: str
    share: float


class Job(NamedTuple):
    """How to read the files, and to run their rows."""

    files: int
    wanted: Wanted
    size: Size
    constants: batches.Arrays

    def tasks(self, file: int, source: Source) -> Iterator[Task]:
        """The pieces of one of the files."""
        number = -1
        for number, piece in enumerate(rows.pieces(source, self.wanted, self.size)):
            yield Task(file, number, piece)
        if number < 0 and self.files > 1:
            terminal.note(f"Warning: {source.path} has no rows of data.")

    def share(self, task: Task) -> float:
        """How much is done at the end of a task."""
        return (task.file + task.piece.share) / self.files

    def results(
        self, call: Call, reader: Reader, given: Iterable[rows.Row], form: Form
    ) -> Iterator[tuple[int, Results]]:
        """The position, and the keys and outputs, of each of some rows, which must fit `form`."""
        for row, outputs in batches.run(call, self.constants, reader, given, self.size.batch):
            with located(reader.place(row.position)):
                for name, key in row.keys.items():
                    with located(f"Key {name!r}"):
                        writers.require_exact(key, form.suffix)
                form.admit(results := row.keys | outputs)
            yield row.position, results

    def run(self, call: Call, task: Task, folder: Folder) -> Done:
        """Write a task's part."""
        reader, positions, form = task.piece.reader, list[int](), Form(folder.suffix)

        def results() -> Iterator[Results]:
            for position, row in self.results(call, reader, task.piece.rows(), form):
                positions.append(position)
                yield row

        name = folder.write(task.file, task.number, results())
        part = Part(name, len(positions), str(reader.path), positions[0], positions[-1])
        return Done(part, form, reader.place(positions[0]), self.share(task))

    def run_all(
        self, call: Call, sources: Sequence[Source], folder: Folder
    ) -> Generator[Done, None, None]:
        """Write every part, in this process."""
        for file, source in enumerate(sources):
            for task in self.tasks(file, source):
                yield self.run(call, task, folder)
