"""Regular expressions, by RE2: TensorFlow's syntax, and no pattern can take exponential time."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any

from tailrace_base.errors import InvalidArgumentError
from tailrace_tensors._kernels.strings.elements import each, raw, scalar
from tailrace_tensors._runtime import Array, Namespace, host_kernel

# One class of ASCII characters or a run of them, such as the punctuation that text models strip.
_ASCII_CLASS = re.compile(rb"(?:\[(?!\^)(?:[ -Z^-~]|\\[!-/:-@\[-`{-~dsw])+\]|\\[dsw]|[\w ])(\+?)")


@functools.lru_cache(maxsize=256)
def _compile(pattern: bytes) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        raise InvalidArgumentError(f"{pattern!r:.200} is not an RE2 pattern: {error}") from None


@functools.lru_cache(maxsize=256)
def _replacer(pattern: bytes, rewrite: bytes, everywhere: bool) -> Callable[[bytes], bytes]:
    """RE2's own rules of replacing, which its Python `sub` trades for Python's."""
    regex = _compile(pattern)
    pieces: list[bytes | int] = []
    for literal, group in re.findall(rb"([^\\]+|\\\\)|\\(\d?)", rewrite):
        if not literal and not group:  # A stray backslash ends the rewrite.
            if not everywhere:
                return bytes
            break
        pieces.append(literal.removeprefix(b"\\") if literal else int(group))
    if any(int(group) > regex.groups for group in re.findall(rb"\\(?:(\d)|.)", rewrite) if group):
        return bytes
    if everywhere and b"\\" not in rewrite and (simple := _ASCII_CLASS.fullmatch(pattern)):
        # A call of RE2 for each match is slow, so it only says which bytes the class holds.
        members = bytes(byte for byte in range(128) if regex.fullmatch(bytes([byte])))
        if not rewrite:
            return lambda text: text.translate(None, members)
        return functools.partial(
            re.compile(b"[%s]%s" % (re.escape(members), simple[1])).sub, rewrite
        )

    def replace(text: bytes) -> bytes:
        parts, position, copied, last_end = [], 0, 0, -1
        while position <= len(text) and (match := regex.search(text, position)):
            start, position = match.span()
            if start == position == last_end:  # No empty match may touch the one before.
                character = text[position : position + 4].decode(errors="surrogateescape")[:1]
                position += len(raw(character)) or 1
                continue
            parts.append(text[copied:start])
            parts += [match[piece] or b"" if isinstance(piece, int) else piece for piece in pieces]
            copied = last_end = position
            if not everywhere:
                break
        return b"".join([*parts, text[copied:]])

    return replace


@host_kernel("RegexFullMatch", "StaticRegexFullMatch")
def full_match(xp: Namespace, strings: Array, given: Array = None, *, pattern: str = "") -> Array:
    regex = _compile(raw(pattern) if given is None else scalar(given, "pattern"))
    return each(lambda text: regex.fullmatch(text) is not None, strings, bool)


@host_kernel("RegexReplace")
def replace(
    xp: Namespace, strings: Array, pattern: Array, rewrite: Array, *, replace_global: bool
) -> Array:
    rule = scalar(pattern, "pattern"), scalar(rewrite, "rewrite")
    return each(_replacer(*rule, replace_global), strings)


@host_kernel("StaticRegexReplace")
def static_replace(
    xp: Namespace, strings: Array, *, pattern: str, rewrite: str, replace_global: bool
) -> Array:
    return each(_replacer(raw(pattern), raw(rewrite), replace_global), strings)
