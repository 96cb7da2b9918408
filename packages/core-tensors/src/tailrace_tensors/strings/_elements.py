"""Functions that give one result for each string."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops


def as_string(
    input: Any,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: str | None = None,
) -> Any:
    """Each number or boolean as text."""
    return ops.AsString(
        input, precision=precision, scientific=scientific, shortest=shortest, width=width, fill=fill
    )


def to_number(input: Any, out_type: Any = dtypes.float32, name: str | None = None) -> Any:
    """The number that each string spells."""
    return ops.StringToNumber(input, out_type=out_type)


def lower(input: Any, encoding: str = "", name: str | None = None) -> Any:
    """In lower case: ASCII letters only, unless `encoding` is "utf-8"."""
    return ops.StringLower(input, encoding=encoding)


def upper(input: Any, encoding: str = "", name: str | None = None) -> Any:
    """In upper case: ASCII letters only, unless `encoding` is "utf-8"."""
    return ops.StringUpper(input, encoding=encoding)


def strip(input: Any, name: str | None = None) -> Any:
    """Without whitespace at either end."""
    return ops.StringStrip(input)


def length(input: Any, unit: str = "BYTE", name: str | None = None) -> Any:
    """The length in bytes or, with `unit="UTF8_CHAR"`, in characters."""
    return ops.StringLength(input, unit=unit)


def substr(input: Any, pos: Any, len: Any, unit: str = "BYTE", name: str | None = None) -> Any:
    """Up to `len` units from `pos`, which counts from the end if it is negative."""
    return ops.Substr(input, pos, len, unit=unit)


def regex_full_match(input: Any, pattern: Any, name: str | None = None) -> Any:
    """Whether the whole string matches an RE2 pattern."""
    if isinstance(pattern, (str, bytes)):
        return ops.StaticRegexFullMatch(input, pattern=pattern)
    return ops.RegexFullMatch(input, pattern)


def regex_replace(
    input: Any, pattern: Any, rewrite: Any, replace_global: bool = True, name: str | None = None
) -> Any:
    """With every match of an RE2 pattern, or the first, replaced by `rewrite`."""
    if isinstance(pattern, (str, bytes)) and isinstance(rewrite, (str, bytes)):
        return ops.StaticRegexReplace(
            input, pattern=pattern, rewrite=rewrite, replace_global=replace_global
        )
    return ops.RegexReplace(input, pattern, rewrite, replace_global=replace_global)


def to_hash_bucket(input: Any, num_buckets: int, name: str | None = None) -> Any:
    """A bucket for each string, by TensorFlow's oldest hash."""
    return ops.StringToHashBucket(input, num_buckets=num_buckets)


def to_hash_bucket_fast(input: Any, num_buckets: int, name: str | None = None) -> Any:
    """A bucket for each string, by its FarmHash fingerprint."""
    return ops.StringToHashBucketFast(input, num_buckets=num_buckets)


def to_hash_bucket_strong(
    input: Any, num_buckets: int, key: Sequence[int], name: str | None = None
) -> Any:
    """A bucket for each string, by SipHash with a key of two integers."""
    return ops.StringToHashBucketStrong(input, num_buckets=num_buckets, key=key)


def unicode_script(input: Any, name: str | None = None) -> Any:
    """ICU's number for the script of each code point."""
    return ops.UnicodeScript(input)


def unicode_transcode(
    input: Any,
    input_encoding: str,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Any:
    """The same text in another encoding."""
    return ops.UnicodeTranscode(
        input,
        input_encoding=input_encoding,
        output_encoding=output_encoding,
        errors=errors,
        replacement_char=replacement_char,
        replace_control_characters=replace_control_characters,
    )
