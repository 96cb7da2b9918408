"""One CSV record in each string. Python's reader is too lenient about quotes to stand in."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Sequence

import numpy as np

from tailrace_base.errors import InvalidArgumentError
from tailrace_formats import DType, dtypes
from tailrace_tensors._kernels.parsing.numbers import parse_numbers
from tailrace_tensors._kernels.strings.elements import raw
from tailrace_tensors._runtime import Array, Namespace, host_kernel, require


def _splitter(delimiter: bytes, quotes: bool, limit: int | None) -> Callable[[bytes], list[bytes]]:
    """A function from a record to its fields. Those past `limit` are not looked at."""
    special = b'"\r\n' if quotes else b"\r\n"
    needs_care, escaped = re.compile(b"[%s]" % special).search, re.escape(delimiter)
    quoted = b'"((?:[^"]++|"")*+)"' if quotes else b"((?!))"
    field = re.compile(rb"(?:%s|([^%s%s]*+))(%s|\Z)" % (quoted, special, escaped, escaped)).match

    def split(record: bytes) -> list[bytes]:
        if not needs_care(record):
            return record.split(delimiter)[:limit] if record else []
        fields: list[bytes] = []
        position, more = 0, True
        while more and len(fields) != limit:
            if record[position : position + 1] in (b"\r", b"\n"):  # Breaks before a field vanish.
                position += 1
                more = position < len(record)
            elif match := field(record, position):
                fields.append(match[2] if match[1] is None else match[1].replace(b'""', b'"'))
                position, more = match.end(), bool(match[3])
            else:
                raise InvalidArgumentError(
                    f"field {len(fields)} of {record!r:.200} has a stray quote or line break. Put "
                    "such a field in quotes, and double each quote within it."
                )
        return fields

    return split


@host_kernel("DecodeCSV")
def decode_csv(
    xp: Namespace,
    records: Array,
    defaults: list[Array],
    *,
    OUT_TYPE: Sequence[DType],
    field_delim: str,
    use_quote_delim: bool,
    na_value: str,
    select_cols: Sequence[int],
) -> list[Array]:
    delimiter, blanks = raw(field_delim), (b"", raw(na_value))
    require(len(delimiter) == 1, f"field_delim must be one byte, but is {field_delim!r}.")
    require(all(x.ndim < 2 and x.size < 2 for x in defaults), "a default is one value or none.")
    selected = select_cols or range(len(defaults))
    require(
        len(selected) == len(defaults)
        and all(a < b for a, b in itertools.pairwise([-1, *selected])),
        "select_cols must rise from 0 or more, with one column for each default.",
    )
    count = selected[-1] + 1
    split = _splitter(delimiter, use_quote_delim, count if select_cols else None)
    rows = list(map(split, records.flat))
    for number, row in enumerate(rows):
        if len(row) != count:
            raise InvalidArgumentError(
                f"record {number} needs {count} fields separated by {field_delim!r}, but has "
                f"{len(row)}: {records.flat[number]!r:.200}."
            )

    def column(index: int, default: Array, dtype: DType) -> Array:
        texts = [row[index] for row in rows]
        missing = [number for number, text in enumerate(texts) if text in blanks]
        if missing and not default.size:
            require(False, f"field {index} has no default, but is empty in record {missing[0]}.")
        if dtype is dtypes.string:
            values = np.fromiter(texts, object)
        else:
            filled = [b"0" if text in blanks else text for text in texts]
            values = parse_numbers(filled, dtype, f"field {index} of record")
        values[missing] = default
        return values.reshape(records.shape)

    return list(map(column, selected, defaults, OUT_TYPE))
