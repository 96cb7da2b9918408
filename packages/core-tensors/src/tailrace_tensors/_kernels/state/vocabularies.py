"""Filling a static table from a text file that has one entry on each line.

A line's number is often its id, so an empty line is refused and never skipped.
"""

from __future__ import annotations

import numpy as np

from tailrace_base.errors import InvalidArgumentError, OutOfRangeError
from tailrace_filesystems import read_bytes
from tailrace_formats import DType, dtypes
from tailrace_tensors._kernels.io.files import path_of
from tailrace_tensors._kernels.parsing.numbers import parse_numbers
from tailrace_tensors._kernels.state.tables import StaticTable
from tailrace_tensors._kernels.strings.elements import raw
from tailrace_tensors._runtime import Array, Effect, Namespace, host_kernel, require

_WHOLE_LINE, _LINE_NUMBER = -2, -1


def _lines(path: str, wanted: int) -> list[bytes]:
    lines = [line.removesuffix(b"\r") for line in read_bytes(path).split(b"\n")]
    if not lines[-1]:
        lines.pop()
    require(len(lines) >= wanted, f"{path} has {len(lines)} lines, but vocab_size is {wanted}.")
    lines = lines if wanted < 0 else lines[:wanted]
    require(lines, f"{path} has no entries.", OutOfRangeError)
    if b"" in lines:
        raise InvalidArgumentError(f"line {lines.index(b'') + 1} of {path} is empty. Remove it.")
    return lines


@host_kernel("InitializeTableFromTextFile", "InitializeTableFromTextFileV2", effect=Effect.WRITES)
def initialize_from_file(
    xp: Namespace,
    table: StaticTable,
    filename: Array,
    *,
    key_index: int,
    value_index: int,
    vocab_size: int,
    delimiter: str,
    offset: int,
) -> None:
    require(isinstance(table, StaticTable), "only a static table can be initialized.")
    path, separator = path_of(filename), raw(delimiter)
    require(len(separator) == 1, f"the delimiter must be one byte, but is {delimiter!r}.")
    require(path, "the vocabulary's file name is empty.")
    if table.loaded:
        return
    lines = _lines(path, vocab_size)

    def column(index: int, dtype: DType) -> Array:
        if index == _LINE_NUMBER:
            require(dtype is dtypes.int64, f"line numbers are int64, but the table has {dtype!r}.")
            return np.arange(len(lines)) + offset
        texts = lines
        if index != _WHOLE_LINE:
            rows = [line.split(separator, index + 1) for line in lines]
            if short := next((n for n, row in enumerate(rows, 1) if len(row) <= index), None):
                raise InvalidArgumentError(
                    f"line {short} of {path} needs {index + 1} columns, separated by "
                    f"{delimiter!r}, but is {lines[short - 1]!r:.80}."
                )
            texts = [row[index] for row in rows]
        if dtype is dtypes.string:
            return np.fromiter(texts, object)
        require(dtype.is_integer or dtype.is_floating, f"a text file cannot hold {dtype!r}.")
        numbers = parse_numbers(texts, dtype, f"in {path}, counting from 0, line")
        return numbers + offset if dtype is dtypes.int32 else numbers  # TensorFlow's choice.

    table.load(column(key_index, table.key_dtype), column(value_index, table.value_dtype))
