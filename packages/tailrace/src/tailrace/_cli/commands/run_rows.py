"""`tailrace run --rows`: gathers rows into batches, and cuts the results back into rows.

Rows share a call only while their shapes agree. A row that is a whole input, with no batch axis
left for it to sit on, has a call to itself and keeps its outputs whole.
"""

from __future__ import annotations

import contextlib
import itertools
import math
import sys
from collections.abc import Generator, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tailrace._cli.calls import Call
from tailrace._cli.inputs.arrays import fit, fits
from tailrace._cli.inputs.rows import Row, RowFile
from tailrace._cli.outputs import terminal, writers
from tailrace._cli.outputs.results import Results, row, row_count, to_json
from tailrace._cli.ports import Port, located
from tailrace_base.errors import InvalidArgumentError
from tailrace_formats import Shape

Arrays = Mapping[str, np.ndarray]


def run(
    call: Call, constants: Arrays, source: RowFile, batch_size: int, output: Path | None
) -> None:
    """Run every row, with the same `constants`, and print or write a row of results for each."""
    ports = {name: port for name, port in call.inputs.items() if name not in constants}
    if not ports:
        raise InvalidArgumentError("The model has no input left for --rows to give.")
    with source.open() as file:
        results = _results(call, constants, source, source.rows(file, ports), batch_size)
        if sys.stderr.isatty() and (output or not sys.stdout.isatty()) and file.seekable():
            results = _with_progress(results, file, source.path.stat().st_size)
        with contextlib.closing(results):
            if output:
                with writers.replacing(output) as draft:
                    writers.WRITERS[output.suffix.lower()](draft, results)
            else:
                for result in results:
                    terminal.print_json(to_json(result))


def _with_progress(
    results: Iterable[Results], file: Any, size: int
) -> Generator[Results, None, None]:
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        "{task.fields[rows]:,} rows",
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=size, rows=0)
        for count, result in enumerate(results, 1):
            bar.update(task, completed=file.buffer.tell(), rows=count)
            yield result


def _entry(array: np.ndarray, port: Port) -> np.ndarray | None:
    """A row's value as one entry along the input's first axis, or None if it cannot be that."""
    if port.shape is None:
        return array
    inner = port.shape[1:]
    if array.ndim >= len(port.shape):
        return None
    if array.ndim <= 1 and math.prod(size or 0 for size in inner) == array.size > 0:
        return array.reshape([size or 0 for size in inner])  # Such as 784 columns of pixels.
    options = [array.shape, (*array.shape, 1), (1,) * len(inner)]
    sizes = next((s for s in options if fits(s, inner) and math.prod(s) == array.size), None)
    return None if sizes is None else array.reshape(sizes)


def _first_axis(shape: Shape) -> int | None:
    return shape[0] if shape else None


def _results(
    call: Call, constants: Arrays, source: RowFile, rows: Iterable[Row], batch_size: int
) -> Generator[Results, None, None]:
    def shapes(item: Row) -> Any:
        return {name: array.shape for name, array in item.arrays.items()}

    for _, alike in itertools.groupby(rows, shapes):
        first = next(alike)
        alike = itertools.chain([first], alike)
        entries = {name: _entry(array, call.inputs[name]) for name, array in first.arrays.items()}
        entry_shapes = {name: e.shape for name, e in entries.items() if e is not None}
        if len(entry_shapes) < len(entries):
            for item in alike:
                with located(source.place(item.line)):
                    result = call({**constants, **_whole(call, item.arrays)})
                yield result
            continue
        fixed = max(_first_axis(call.inputs[name].shape) or 0 for name in entries)
        # An output that is declared without the batch axis would mix rows, so each runs alone.
        whole = {
            name
            for name, shape in call.output_shapes.items()
            if shape == () or (not fixed and _first_axis(shape) not in (None, 1))
        }
        size = fixed or (1 if whole else batch_size)
        while batch := list(itertools.islice(alike, size)):
            with located(source.place(batch[0].line, batch[-1].line)):
                results = _batch(call, constants, batch, entry_shapes, fixed or len(batch), whole)
            yield from results


def _whole(call: Call, arrays: Arrays) -> Arrays:
    fitted = {}
    for name, array in arrays.items():
        with located(f"Input {name!r}"):
            fitted[name] = fit(array, call.inputs[name])
    return fitted


def _batch(
    call: Call,
    constants: Arrays,
    batch: list[Row],
    shapes: Mapping[str, tuple[int, ...]],
    size: int,
    whole: set[str],
) -> list[Results]:
    """One call of `size` entries. The last row fills any that are left over."""
    padded = batch + batch[-1:] * (size - len(batch))
    arrays = {
        name: np.stack([item.arrays[name] for item in padded]).reshape(size, *shape)
        for name, shape in shapes.items()
    }
    for name, array in constants.items():
        shape = call.inputs[name].shape
        is_one_entry = shape and shape[0] is None and len(array) == 1
        arrays[name] = array.repeat(size, axis=0) if is_one_entry else array
    results = call(arrays)
    whole = whole | {name for name, result in results.items() if row_count(result) != size}
    if whole and size > 1:
        raise InvalidArgumentError(
            f"The outputs {sorted(whole)} do not have an entry for each of the {size} rows in the "
            "batch. Give --batch-size 1 to run each row alone."
        )
    return [
        {name: result if name in whole else row(result, i) for name, result in results.items()}
        for i in range(len(batch))
    ]
