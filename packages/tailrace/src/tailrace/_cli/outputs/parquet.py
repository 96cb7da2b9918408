"""Writes rows of results as Parquet. A column's type follows from its dtype and rank alone."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tailrace._cli.outputs.results import Results, standard
from tailrace_base.errors import InvalidArgumentError

_GROUP_ROWS, _GROUP_BYTES = 2**14, 2**25


def _lists(lengths: Any, items: Any) -> Any:
    return pa.ListArray.from_arrays(pa.array(np.cumsum([0, *lengths]), pa.int32()), items)


def _column(results: Sequence[Any]) -> Any:
    first = results[0] if results else None
    if first is None:
        return pa.nulls(len(results))
    if isinstance(first, dict):
        parts = [_column([result[name] for result in results]) for name in first]
        return pa.StructArray.from_arrays(parts, list(first))
    if isinstance(first, list):
        return _lists(map(len, results), _column(list(itertools.chain(*results))))
    flat = standard(np.concatenate([result.ravel() for result in results]))
    is_bytes = flat.dtype.hasobject and all(isinstance(item, bytes) for item in flat[:1])
    column = pa.array(flat, pa.binary() if is_bytes else None)
    for axis in reversed(range(first.ndim)):
        counts = [math.prod(result.shape[:axis]) for result in results]
        column = _lists(np.repeat([result.shape[axis] for result in results], counts), column)
    return column


def _table(rows: list[Results], schema: Any) -> Any:
    columns = {}
    for name in rows[0]:
        try:
            columns[name] = _column([row[name] for row in rows])
            if schema:  # Lists that are all empty have no type of their own.
                columns[name] = columns[name].cast(schema.field(name).type)
        except pa.ArrowException as error:
            raise InvalidArgumentError(
                f"Parquet cannot hold {name!r}: {error}. Write .jsonl instead."
            ) from None
    return pa.table(columns)


def write(path: Path, rows: Iterable[Results]) -> None:
    """A column for each output: lists for its axes, and a struct if it is sparse."""
    rest = iter(rows)
    first = next(rest)
    width = 1 + sum(getattr(result, "nbytes", 0) for result in first.values())
    count, rest = min(_GROUP_ROWS, 1 + _GROUP_BYTES // width), itertools.chain([first], rest)
    table = _table(list(itertools.islice(rest, count)), None)
    with pq.ParquetWriter(path, table.schema) as writer:
        writer.write_table(table)
        while group := list(itertools.islice(rest, count)):
            writer.write_table(_table(group, table.schema))
