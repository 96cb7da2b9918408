"""Functions that turn each string into a row, and so add a ragged axis.

Their ops take a vector of strings. `_per_string` gives the rows the shape that the input had.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import dimension
from tailrace_tensors._values.partitions import RowPartition, count_to
from tailrace_tensors._values.tensors import convert_to_tensor
from tailrace_tensors.ragged._rows import cut, cut_evenly, flatten_outer, is_ragged


def _per_string(input: Any, rows_of: Callable[[Any], Sequence[Any]]) -> tuple[Any, ...]:
    if is_ragged(input):
        return tuple(map(input.with_flat_values, _per_string(input.flat_values, rows_of)))
    strings = convert_to_tensor(input, dtype_hint=dtypes.string)
    if strings.ndim is None:  # As in TensorFlow, it counts as a vector.
        strings = ops.EnsureShape(strings, shape=[None])
    strings, sizes = flatten_outer(strings)
    return tuple(cut_evenly(rows, sizes) if sizes else rows.values for rows in rows_of(strings))


def _rows(op: Any, strings: Any, *args: Any, **attrs: Any) -> list[Any]:
    indices, values, _ = op(strings, *args, **attrs)
    rows = RowPartition.from_value_rowids(indices[:, 0], dimension(strings, 0), validate=False)
    return [cut(values, rows)]


def split(input: Any, sep: Any = None, maxsplit: int = -1, name: str | None = None) -> Any:
    """The pieces between each `sep`, or without one the words between runs of whitespace."""
    sep = "" if sep is None else sep
    return _per_string(input, lambda x: _rows(ops.StringSplitV2, x, sep, maxsplit=maxsplit))[0]


def bytes_split(input: Any, name: str | None = None) -> Any:
    """The single bytes of each string."""
    return _per_string(input, lambda x: _rows(ops.StringSplit, x, "", skip_empty=False))[0]


def _decode(
    op: Any,
    input: Any,
    encoding: str,
    errors: str,
    replacement: int,
    no_controls: bool,
    as_text: bool = False,
) -> tuple[Any, ...]:
    attrs = {"errors": errors, "replacement_char": replacement}

    def rows_of(strings: Any) -> list[Any]:
        splits, points, *offsets = op(
            strings, input_encoding=encoding, replace_control_characters=no_controls, **attrs
        )
        if as_text:
            each = count_to(ops.Size(points) + 1, dtypes.int64)
            points = ops.UnicodeEncode(points, each, output_encoding=encoding, **attrs)
        return [cut(values, RowPartition(splits)) for values in (points, *offsets)]

    return _per_string(input, rows_of)


def unicode_decode(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Any:
    """The code points of each string."""
    return _decode(
        ops.UnicodeDecode,
        input,
        input_encoding,
        errors,
        replacement_char,
        replace_control_characters,
    )[0]


def unicode_decode_with_offsets(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> tuple[Any, ...]:
    """The code points of each string, and the byte at which each starts."""
    op = ops.UnicodeDecodeWithOffsets
    return _decode(op, input, input_encoding, errors, replacement_char, replace_control_characters)


def unicode_split(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    name: str | None = None,
) -> Any:
    """The characters of each string, in its own encoding."""
    op = ops.UnicodeDecode
    return _decode(op, input, input_encoding, errors, replacement_char, False, as_text=True)[0]


def unicode_split_with_offsets(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    name: str | None = None,
) -> tuple[Any, ...]:
    """The characters of each string, and the byte at which each starts."""
    op = ops.UnicodeDecodeWithOffsets
    return _decode(op, input, input_encoding, errors, replacement_char, False, as_text=True)
