"""Code points, encodings and scripts.

Decoding never fails here. A malformed run of n bytes becomes the lone surrogate U+D800 + n, which
no valid input yields, and the op then replaces it, drops it or raises.
"""

from __future__ import annotations

import codecs
import functools
import itertools
import re
from collections.abc import Callable
from importlib import resources
from typing import Any

import numpy as np

from tailrace_base.errors import InvalidArgumentError
from tailrace_tensors._kernels.ragged.splits import require_splits, splits_of
from tailrace_tensors._kernels.strings.elements import each, require_rank
from tailrace_tensors._runtime import Array, Namespace, check, host_kernel, require

_MARK = 0xD800
_MALFORMED = "\ud800-\udfff"
_CONTROL = "\0-\x1f"


def _mark(error: Any) -> tuple[str, int]:
    return chr(_MARK + error.end - error.start), error.end


def _decoder(encoding: str) -> Callable[[bytes], tuple[str, str, int]]:
    """A function from bytes to their text, its codec, and the length of any byte order mark."""
    try:
        name = codecs.lookup(encoding).name
        " ".encode(name)
    except LookupError:
        raise InvalidArgumentError(f"{encoding!r} is not a known text encoding.") from None
    codecs.register_error("tailrace.mark", _mark)

    def decode(data: bytes) -> tuple[str, str, int]:
        codec, skip = name, 0
        if name in ("utf-16", "utf-32"):  # Big-endian unless marked, where Python is native.
            codec += "-le" if data.startswith("\ufeff".encode(f"{name}-le")) else "-be"
            mark = "\ufeff".encode(codec)
            skip = len(mark) * data.startswith(mark)
        return data[skip:].decode(codec, "tailrace.mark"), codec, skip

    return decode


def _replacement(code: int) -> str:
    require(0 <= code <= 0x10FFFF, f"replacement_char must be a code point, but is {code}.")
    return chr(code)


def _code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<i4")


@host_kernel("UnicodeTranscode")
def transcode(
    xp: Namespace,
    strings: Array,
    *,
    input_encoding: str,
    output_encoding: str,
    errors: str,
    replacement_char: int,
    replace_control_characters: bool,
) -> Array:
    decode, replacement = _decoder(input_encoding), _replacement(replacement_char)
    unwanted = re.compile(f"[{_MALFORMED}{_CONTROL * replace_control_characters}]")

    def convert(data: bytes) -> bytes:
        parts = unwanted.split(decode(data)[0])
        if errors == "strict" and len(parts) > 1:
            require(False, f"{data!r:.80} is not clean {input_encoding}.")
        return (replacement * (errors == "replace")).join(parts).encode(output_encoding)

    return each(convert, strings)


@host_kernel("UnicodeDecode", "UnicodeDecodeWithOffsets")
def decode(
    xp: Namespace,
    strings: Array,
    *,
    op: str,
    input_encoding: str,
    errors: str,
    replacement_char: int,
    replace_control_characters: bool,
) -> tuple[Array, ...]:
    _replacement(replacement_char)
    decoded = list(map(_decoder(input_encoding), strings.flat))
    codes = _code_points("".join(text for text, _, _ in decoded))
    splits = splits_of([len(text) for text, _, _ in decoded])
    malformed = codes >> 11 == _MARK >> 11
    check(errors != "strict" or ~malformed, f"the input is not valid {input_encoding}.")
    replaced = malformed | (replace_control_characters & (codes < 0x20))
    kept = ~replaced if errors == "ignore" else np.ones_like(malformed)
    result = splits_of(kept)[splits], np.where(replaced, replacement_char, codes)[kept]
    if op == "UnicodeDecode":
        return result
    starts: list[int] = []
    for text, codec, skip in filter(lambda item: item[0], decoded):
        sizes = [len(char.encode(codec, "ignore")) or ord(char) - _MARK for char in text[:-1]]
        starts += [0, *itertools.islice(itertools.accumulate(sizes, initial=skip), 1, None)]
    return *result, np.array(starts, np.int64)[kept]


@host_kernel("UnicodeEncode")
def encode(
    xp: Namespace,
    codes: Array,
    splits: Array,
    *,
    errors: str,
    output_encoding: str,
    replacement_char: int,
) -> Array:
    require_rank(codes, 1, "input_values")
    require_splits(splits, len(codes))
    _replacement(replacement_char)
    valid = (codes >= 0) & (codes <= 0x10FFFF) & (codes >> 11 != _MARK >> 11)
    check(errors != "strict" or valid, lambda: f"{codes[~valid][0]} is not a Unicode character.")
    if errors == "ignore":
        codes, splits = codes[valid], splits_of(valid)[splits]
    else:
        codes = np.where(valid, codes, replacement_char)
    text = codes.astype("<i4").tobytes().decode("utf-32-le", "replace")
    rows = itertools.pairwise(splits.tolist())
    return np.fromiter((text[start:end].encode(output_encoding) for start, end in rows), object)


@functools.cache
def _scripts() -> Array:
    """The first code point of each run, and ICU's number for its script."""
    table = (resources.files(__package__) / "scripts.txt").read_text()
    return np.array(table.replace(":", " ").split(), np.int32).reshape(-1, 2).T


@host_kernel("UnicodeScript")
def script(xp: Namespace, codes: Array) -> Array:
    starts, scripts = _scripts()
    return scripts[starts.searchsorted(codes, "right") - 1]  # The last run is that of non-Unicode.
