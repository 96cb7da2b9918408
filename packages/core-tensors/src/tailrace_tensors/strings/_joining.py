"""Functions that make a string from several values."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import dimensions
from tailrace_tensors._values.partitions import RowPartition, count_to
from tailrace_tensors._values.ragged import RaggedTensor
from tailrace_tensors._values.ragged_factories import row_count
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.ragged._arithmetic import reduce
from tailrace_tensors.ragged._building import map_flat_values
from tailrace_tensors.ragged._rows import cut, deepen, flatten_outer, is_ragged, rank_of


def join(inputs: Sequence[Any], separator: str = "", name: str | None = None) -> Any:
    """The strings at each place in `inputs`, end to end. A scalar goes with every place."""
    if isinstance(inputs, (list, tuple)) and any(map(is_ragged, inputs)):
        return map_flat_values(ops.StringJoin, inputs, separator=separator)
    return ops.StringJoin(inputs, separator=separator)


def reduce_join(
    inputs: Any,
    axis: Any = None,
    keepdims: bool = False,
    separator: str = "",
    name: str | None = None,
) -> Any:
    """The strings along these axes, or all, end to end."""
    if is_ragged(inputs):
        dense = functools.partial(reduce_join, separator=separator)
        by_id = functools.partial(unsorted_segment_join, separator=separator)
        return reduce(dense, by_id, inputs, axis, keepdims)
    inputs = convert_to_tensor(inputs, dtype_hint=dtypes.string)
    axis = count_to(ops.Rank(inputs), dtypes.int32)[::-1] if axis is None else axis
    return ops.ReduceJoin(inputs, axis, keep_dims=bool(keepdims), separator=separator)


def unsorted_segment_join(
    inputs: Any, segment_ids: Any, num_segments: Any, separator: str = "", name: str | None = None
) -> Tensor:
    """The strings that share an id, end to end."""
    return ops.UnsortedSegmentJoin(inputs, segment_ids, num_segments, separator=separator)


def unicode_encode(
    input: Any,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    name: str | None = None,
) -> Any:
    """A string for each row of code points."""
    encode = functools.partial(
        unicode_encode,
        output_encoding=output_encoding,
        errors=errors,
        replacement_char=replacement_char,
    )
    if not is_ragged(input):
        points = convert_to_tensor(input, dtype_hint=dtypes.int32)
        if not rank_of(points):
            raise ValueError("unicode_encode needs rows of code points, but got a scalar.")
        matrix, sizes = flatten_outer(points, 1)
        return ops.Reshape(encode(deepen(matrix)), sizes)
    if rank_of(input) > 2:
        return input.with_values(encode(input.values))
    return ops.UnicodeEncode(input.values, input.row_splits, **encode.keywords)


def ngrams(
    data: Any,
    ngram_width: int | Sequence[int],
    separator: str = " ",
    pad_values: Any = None,
    padding_width: int | None = None,
    preserve_short_sequences: bool = False,
    name: str | None = None,
) -> Any:
    """Each run of `ngram_width` neighbours along the last axis, joined."""
    widths = np.ravel(ngram_width).tolist()
    left, right = pad_values if isinstance(pad_values, (list, tuple)) else [pad_values or ""] * 2
    if min(widths) < 1 or (padding_width is not None and padding_width < 1):
        raise ValueError(f"Widths must be 1 or more, but got {ngram_width} and {padding_width}.")
    if padding_width is not None and pad_values is None:
        raise ValueError("padding_width needs pad_values.")

    def of_rows(x: Any) -> Any:
        if not is_ragged(x):
            matrix, sizes = flatten_outer(x, 1)
            grams = of_rows(deepen(matrix)).to_tensor()
            return ops.Reshape(grams, [*sizes, dimensions(grams)[1]])
        if rank_of(x) > 2:
            return x.with_values(of_rows(x.values))
        values, splits = ops.StringNGrams(
            x.values,
            x.row_splits,
            separator=separator,
            ngram_widths=widths,
            left_pad=left,
            right_pad=right,
            pad_width=0 if pad_values is None else padding_width or -1,
            preserve_short_sequences=preserve_short_sequences,
        )
        return cut(values, RowPartition(splits))

    return of_rows(data if is_ragged(data) else convert_to_tensor(data, dtypes.string))


def _ragged_text(x: RaggedTensor, summarize: int) -> Tensor:
    """A ragged tensor as nested lists, each cut to `summarize` items at either end."""
    flat: Any = x.flat_values
    if x.dtype is dtypes.string:
        flat = "'" + ops.StaticRegexReplace(flat, pattern=r"(['\\])", rewrite=r"\\\1") + "'"
    x = deepen(x.with_flat_values(ops.AsString(flat)), rank_of(x) - 1)
    items = x.flat_values
    for rows in reversed([RowPartition.from_row_lengths([row_count(x)]), *x._partitions]):
        lists = cut(items, rows)
        items = reduce_join(lists, 1, separator=", ")
        if summarize > 0:
            ends = (
                reduce_join(end, 1, separator=", ")
                for end in (lists[:, :summarize], lists[:, -summarize:])
            )
            items = ops.SelectV2(
                rows.row_lengths() > 2 * summarize, join(list(ends), ", ..., "), items
            )
        items = "[" + items + "]"
    return items[0]


def format(
    template: str, inputs: Any, placeholder: str = "{}", summarize: int = 3, name: str | None = None
) -> Tensor:
    """`template` with a tensor at each placeholder, cut to `summarize` items at either end."""
    inputs = inputs if isinstance(inputs, (list, tuple)) else [inputs]
    if (count := template.count(placeholder)) != len(inputs):
        raise ValueError(f"The template has {count} placeholders, but got {len(inputs)} tensors.")
    if any(map(is_ragged, inputs)):
        first, *between = template.split(placeholder)
        texts = (
            _ragged_text(x, summarize) if is_ragged(x) else format("{}", [x], "{}", summarize)
            for x in inputs
        )
        return join([first, *itertools.chain.from_iterable(zip(texts, between))])
    return ops.StringFormat(inputs, template=template, placeholder=placeholder, summarize=summarize)
