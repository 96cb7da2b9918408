"""Writes rows of results to a local file, one at a time. A `Form` has admitted each."""

from __future__ import annotations

import contextlib
import csv
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any

import numpy as np

from tailrace._cli.outputs.results import Result, Results, standard, to_json
from tailrace._cli.outputs.terminal import json_line
from tailrace_base.errors import InvalidArgumentError

_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
_USE_JSONL = "Write a .jsonl file instead."


def write_jsonl(path: Path, rows: Iterable[Results]) -> None:
    """A JSON object on each line."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{json_line(to_json(row))}\n" for row in rows)


def _inert(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def require_exact(key: np.ndarray, suffix: str) -> None:
    """Refuse a key that a file with that ending could not hold as it is."""
    if suffix == ".csv" and _cells(key) != [text := to_json(key)] and isinstance(text, str):
        raise InvalidArgumentError(
            f"A spreadsheet would take {text!r:.60} for a formula, and a key is never changed. "
            "Write .jsonl or .parquet instead."
        )
    if suffix == ".parquet" and key.dtype.hasobject and isinstance(key.item(), int):
        raise InvalidArgumentError("It does not fit an int64. Write .jsonl or .csv instead.")


def _headings(name: str, result: Result) -> list[str]:
    if not isinstance(result, np.ndarray) or result.size == 1:
        return [name]
    return [name + "".join(f"[{i}]" for i in index) for index in np.ndindex(result.shape)]


def _cells(result: Result) -> list[Any]:
    if not isinstance(result, np.ndarray):
        return [json_line(to_json(result))]
    cells = [json_line(c) if isinstance(c, dict) else c for c in to_json(result.ravel())]
    if not result.dtype.hasobject:
        return cells
    # Only a key is anything but bytes. One that is a number, even as text, is no formula.
    return [
        cell if not isinstance(item, bytes) and _NUMBER.fullmatch(str(item)) else _inert(cell)
        for item, cell in zip(result.flat, cells)
    ]


def write_csv(path: Path, rows: Iterable[Results]) -> None:
    """A column for each element of a dense output, and one of JSON for any other output."""
    with path.open("w", encoding="utf-8", newline="") as file:
        # Quoted text stays one cell even for a spreadsheet that splits at semicolons.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        for number, row in enumerate(rows):
            if number == 0:
                writer.writerow(_inert(h) for pair in row.items() for h in _headings(*pair))
            writer.writerow(cell for result in row.values() for cell in _cells(result))


def storable(name: str, result: Result) -> np.ndarray:
    """An array that NumPy can save and load without pickle."""
    if not isinstance(result, np.ndarray):
        raise InvalidArgumentError(f"The output {name!r} is not a dense array. {_USE_JSONL}")
    if not result.dtype.hasobject:
        return standard(result)
    if any(item.endswith(b"\0") for item in result.flat):
        raise InvalidArgumentError(
            f"A string in {name!r} ends in a zero byte, which NumPy would drop. {_USE_JSONL}"
        )
    return result.astype(bytes)


def _member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    return archive.open(re.sub(r"^[/\\]|\.(?=\.)|\0", "_", f"{name}.npy"), "w", force_zip64=True)


def write_arrays(path: Path, results: Results) -> None:
    """An .npz of one call's results."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, result in results.items():
            with _member(archive, name) as member:
                np.save(member, storable(name, result))


def write_npz(path: Path, rows: Iterable[Results]) -> None:
    """Each output's rows stacked. They wait on disk, since a header needs their count and width."""
    count, layouts = 0, dict[str, tuple[tuple[int, ...], np.dtype[Any]]]()
    with contextlib.ExitStack() as stack:
        spools: dict[str, IO[bytes]] = {}
        for row in rows:
            count += 1
            for name, result in row.items():
                array = storable(name, result)
                if name not in spools:
                    spools[name] = stack.enter_context(tempfile.TemporaryFile(dir=path.parent))
                if name not in layouts or array.itemsize > layouts[name][1].itemsize:
                    layouts[name] = array.shape, array.dtype
                spools[name].write(array.itemsize.to_bytes(8) + array.tobytes())
        archive = stack.enter_context(zipfile.ZipFile(path, "w"))
        for name, spool in spools.items():
            shape, dtype = layouts[name]
            header = {"descr": dtype.str, "fortran_order": False, "shape": (count, *shape)}
            size = int(np.prod(shape))
            spool.seek(0)
            with _member(archive, name) as member:
                np.lib.format.write_array_header_1_0(member, header)
                for _ in range(count):
                    width = int.from_bytes(spool.read(8))
                    items = np.frombuffer(spool.read(width * size), f"S{width}")
                    member.write(items.astype(f"S{dtype.itemsize}").tobytes())


def write_parquet(path: Path, rows: Iterable[Results]) -> None:
    """A column for each output."""
    from tailrace._cli.outputs import parquet  # It needs pyarrow.

    parquet.write(path, rows)


WRITERS: dict[str, Callable[[Path, Iterable[Results]], None]] = {
    ".npz": write_npz,
    ".jsonl": write_jsonl,
    ".csv": write_csv,
    ".parquet": write_parquet,
}
