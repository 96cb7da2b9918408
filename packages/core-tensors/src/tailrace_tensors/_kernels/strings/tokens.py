"""Splitting strings into tokens, and joining neighbouring tokens into n-grams."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from tailrace_base.errors import ResourceExhaustedError
from tailrace_tensors._kernels.ragged.splits import require_splits, rows_to_sparse
from tailrace_tensors._kernels.strings.elements import raw, require_rank, scalar
from tailrace_tensors._runtime import Array, Namespace, host_kernel, require

MAX_NGRAM_PADDING = 1024  # Padding makes output that grows with its square, from no input at all.
_BYTES = [bytes([byte]) for byte in range(256)]


def _sparse(rows: list[list[bytes]]) -> tuple[Array, Array, Array]:
    tokens = np.fromiter(itertools.chain.from_iterable(rows), object)
    return rows_to_sparse(tokens, list(map(len, rows)))


@host_kernel("StringSplit")
def split_at_any(xp: Namespace, strings: Array, delimiter: Array, *, skip_empty: bool) -> Array:
    """Each byte of the delimiter splits by itself."""
    require_rank(strings, 1, "input")
    texts, delimiters = strings.tolist(), scalar(delimiter, "delimiter")
    if not delimiters:
        return _sparse([[_BYTES[byte] for byte in text] for text in texts])
    first = delimiters[:1]
    if len(delimiters) > 1:
        unify = bytes.maketrans(delimiters, first * len(delimiters))
        texts = [text.translate(unify) for text in texts]
    if skip_empty:
        return _sparse([[*filter(None, text.split(first))] for text in texts])
    return _sparse([text.split(first) if text else [] for text in texts])


@host_kernel("StringSplitV2")
def split(xp: Namespace, strings: Array, sep: Array, *, maxsplit: int) -> Array:
    require_rank(strings, 1, "input")
    separator = scalar(sep, "sep") or None
    rows = [text.split(separator, maxsplit) if maxsplit else [text] for text in strings.tolist()]
    if separator is None and maxsplit > 0:  # The remainder is a token even when it is empty.
        rows = [[*row, b""] if len(row) == maxsplit else row for row in rows]
    return _sparse(rows)


@host_kernel("StringNGrams")
def ngrams(
    xp: Namespace,
    data: Array,
    splits: Array,
    *,
    separator: str,
    ngram_widths: Sequence[int],
    left_pad: str,
    right_pad: str,
    pad_width: int,
    preserve_short_sequences: bool,
) -> tuple[Array, Array]:
    require(min(ngram_widths, default=1) > 0, "ngram_widths must be positive.")
    require_rank(data, 1, "data")
    if splits.size:
        require_splits(splits, len(data))
    if not data.size or not splits.size:
        return [], np.zeros_like(splits)
    pads = [width - 1 if pad_width < 0 else min(pad_width, width - 1) for width in ngram_widths]
    if (most := max([*pads, pad_width * preserve_short_sequences])) > MAX_NGRAM_PADDING:
        message = f"padding of {most} tokens is past the limit of {MAX_NGRAM_PADDING}."
        require(False, message, ResourceExhaustedError)
    join, left, right = raw(separator).join, [raw(left_pad)], [raw(right_pad)]
    tokens, ends = data.tolist(), [0]
    grams: list[bytes] = []
    for start, end in itertools.pairwise(splits.tolist()):
        row = tokens[start:end]
        for width, pad in zip(ngram_widths, pads):
            padded = left * pad + row + right * pad if pad else row
            if width == 1:
                grams += row
            elif (count := len(padded) - width + 1) > 0:
                grams += map(join, zip(*[padded[i : i + count] for i in range(width)]))
        if preserve_short_sequences and row and len(grams) == ends[-1]:
            require(pad_width >= 0, "preserve_short_sequences needs a pad_width of 0 or more.")
            grams.append(join(left * pad_width + row + right * pad_width))
        ends.append(len(grams))
    return np.fromiter(grams, object, len(grams)), ends
