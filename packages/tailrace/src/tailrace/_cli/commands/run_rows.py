"""`tailrace run --rows`: a row of results for each row, printed, in a file, or in a folder."""

from __future__ import annotations

import contextlib
import itertools
import sys
from collections.abc import Generator, Iterable, Iterator, Sequence

from tailrace._cli.batches import Arrays
from tailrace._cli.calls import Call
from tailrace._cli.inputs import arguments
from tailrace._cli.inputs.rows import Row
from tailrace._cli.inputs.sources import Source
from tailrace._cli.inputs.tables.reader import Wanted
from tailrace._cli.jobs import Done, Job, Task
from tailrace._cli.outputs import progress, terminal, writers
from tailrace._cli.outputs.folders import MARK, Folder
from tailrace._cli.outputs.forms import Form
from tailrace._cli.outputs.results import Results, to_json
from tailrace._cli.places import Place, replacing
from tailrace._cli.ports import located
from tailrace_base.errors import InvalidArgumentError


def wanted(
    call: Call, constants: Arrays, columns: Sequence[str], keys: Sequence[str], decimal: str | None
) -> Wanted:
    """What the rows have to give, beside the `constants` that all of them share."""
    ports = {name: port for name, port in call.inputs.items() if name not in constants}
    if not ports:
        raise InvalidArgumentError("The model has no input left for --rows to give.")
    for key in keys:
        if key in call.output_shapes:
            raise InvalidArgumentError(f"The key {key!r} has the name of one of the outputs.")
    return Wanted(ports, arguments.columns(columns, call.inputs), keys, decimal)


def _no_rows(sources: Sequence[Source]) -> InvalidArgumentError:
    files = f"Each of the {len(sources)} files" if sources[1:] else sources[0].path
    return InvalidArgumentError(f"{files} has no rows of data.")


def _results(
    call: Call, job: Job, sources: Sequence[Source], form: Form, has_bar: bool
) -> Generator[Results, None, None]:
    count, share = 0, 0.0

    def rows(tasks: Iterable[Task]) -> Iterator[Row]:
        nonlocal share
        for task in tasks:
            share = job.share(task)
            yield from task.piece.rows()

    tasks = itertools.chain.from_iterable(itertools.starmap(job.tasks, enumerate(sources)))
    with progress.showing(has_bar, has_lines=False) as update:
        for reader, of_file in itertools.groupby(tasks, lambda task: task.piece.reader):
            for _, result in job.results(call, reader, rows(of_file), form):
                update(share, count := count + 1)
                yield result
        if not count:
            raise _no_rows(sources)
        update(1, count)


def stream(call: Call, job: Job, sources: Sequence[Source], file: Place | None) -> None:
    """Write all the results to one file, or else print them."""
    form, has_bar = Form(file.suffix.lower() if file else ""), bool(file) or not sys.stdout.isatty()
    with contextlib.closing(_results(call, job, sources, form, has_bar)) as results:
        if file:
            with replacing(file) as draft:
                writers.WRITERS[form.suffix](draft, results)
        else:
            for result in results:
                terminal.print_json(to_json(result))


def fill(folder: Folder, sources: Sequence[Source], work: Generator[Done, None, None]) -> None:
    """Follow the work that writes a folder's parts, and mark the folder if all of it succeeds."""
    folder.path.mkdir(parents=True, exist_ok=True)
    parts, count, whole = [], 0, Form(folder.suffix)
    try:
        with contextlib.closing(work), progress.showing(has_bar=True, has_lines=True) as update:
            for part, form, place, share in work:
                with located(place):
                    whole.join(form.columns)
                parts.append(part)
                update(share, count := count + part.rows)
            if not parts:
                raise _no_rows(sources)
            update(1, count)
    finally:
        folder.remove_drafts()
    folder.finish(parts)
    terminal.note(f"Wrote {count:,} rows to {folder.path}, whose {MARK} lists the parts.")
