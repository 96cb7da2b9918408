"""`tailrace run`, for one call."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from tailrace._cli import calls
from tailrace._cli.calls import Call
from tailrace._cli.models import Model
from tailrace._cli.outputs import terminal, writers
from tailrace._cli.outputs.forms import Form
from tailrace._cli.outputs.results import Results, row_count, split, to_json
from tailrace._cli.places import Place, replacing
from tailrace._cli.ports import located
from tailrace._cli.precision import reporting
from tailrace_base.errors import AlreadyExistsError


def load(
    path: str,
    tags: str | None,
    signature: str | None,
    fetches: Sequence[str],
    fed: Sequence[str],
    is_rounded: bool,
) -> Call:
    """The call that the flags ask for. They are plain data, which another process can be sent."""
    exact = functools.partial(calls.load, Model(path, tags), signature, fetches, fed)
    return reporting(exact) if is_rounded else exact()


def run(
    call: Call,
    arrays: Mapping[str, np.ndarray],
    output: Place | None,
    outdir: Place | None,
    overwrite: bool,
    is_legacy: bool,
) -> None:
    """Call once. The results go to a file, or are printed as JSON or as saved_model_cli does."""
    if output:
        with replacing(output) as draft:
            _write(draft, output.suffix.lower(), call(arrays))
        return
    results = call(arrays)
    saved = _save_each(results, outdir, overwrite) if outdir else {}
    if not is_legacy:
        terminal.print_json(to_json(results))
        return
    for name in sorted(results):
        result = results[name]
        text = str(result[()] if isinstance(result, np.ndarray) else to_json(result))
        terminal.plain([f"Result for output key {name}:", *text.split("\n")])
        if saved:
            terminal.plain([f"Output {name} is saved to {saved[name]}"])


def _admitted(rows: Iterable[Results], form: Form) -> Iterator[Results]:
    for number, row in enumerate(rows, 1):
        with located(f"Row {number} of the results"):
            form.admit(row)
        yield row


def _write(path: Path, suffix: str, results: Results) -> None:
    counts = set(map(row_count, results.values()))
    if suffix == ".npz":
        writers.write_arrays(path, results)
    elif suffix != ".jsonl" and len(counts) == 1 and (count := counts.pop()):
        writers.WRITERS[suffix](path, _admitted(split(results, count), Form(suffix)))
    else:
        writers.WRITERS[suffix](path, [results])


def _save_each(results: Results, folder: Place, overwrite: bool) -> dict[str, Place]:
    """An .npy file for each output. Its name, which comes from the model, cannot leave `folder`."""
    paths = {name: folder / (re.sub(r"[^\w.-]", "_", name) + ".npy") for name in results}
    if len(set(paths.values())) < len(paths):
        raise AlreadyExistsError(f"Two of {list(paths)} would share a file. Use --output x.npz.")
    if not overwrite and (taken := [str(path) for path in paths.values() if path.exists()]):
        raise AlreadyExistsError(f"{', '.join(taken)} exists already. Add --overwrite.")
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as drafts:
        for name, path in paths.items():
            with drafts.enter_context(replacing(path)).open("wb") as file:
                np.save(file, writers.storable(name, results[name]))
    return paths
