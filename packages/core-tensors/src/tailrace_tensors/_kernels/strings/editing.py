"""Measuring, trimming, recasing and encoding strings, one element at a time."""

from __future__ import annotations

import base64
import re

import numpy as np

from tailrace_tensors._kernels.strings.elements import each
from tailrace_tensors._runtime import Array, Namespace, host_kernel, require

# Counting characters does not validate them: each byte that continues no other starts one.
_CONTINUATIONS = bytes(range(0x80, 0xC0))
_CHARACTER = re.compile(rb"(?s).[\x80-\xbf]*")
_BASE64 = re.compile(rb"(?:[\w-]{4})*+(?:[\w-]{2}(?:==)?|[\w-]{3}=?)?")


@host_kernel("StringLength")
def length(xp: Namespace, strings: Array, *, unit: str) -> Array:
    if unit == "BYTE":
        return each(len, strings, np.int32)
    return each(lambda text: len(text.translate(None, _CONTINUATIONS)), strings, np.int32)


@host_kernel("StringStrip")
def strip(xp: Namespace, strings: Array) -> Array:
    return each(bytes.strip, strings)


@host_kernel("StringLower", "StringUpper")
def recase(xp: Namespace, strings: Array, *, op: str, encoding: str) -> Array:
    method = op.removeprefix("String").lower()
    if not encoding:
        return each(getattr(bytes, method), strings)
    require(encoding == "utf-8", f"encoding must be 'utf-8' or empty, but is {encoding!r}.")
    change = getattr(str, method)
    return each(lambda text: change(text.decode(errors="replace")).encode(), strings)


@host_kernel("Substr")
def substring(xp: Namespace, strings: Array, starts: Array, sizes: Array, *, unit: str) -> Array:
    require(
        starts.shape == sizes.shape,
        f"pos and len must have one shape, but have {list(starts.shape)} and {list(sizes.shape)}.",
    )

    def cut(text: bytes, start: int, size: int) -> bytes:
        units = text if unit == "BYTE" else _CHARACTER.findall(text)
        if abs(start) > len(units):
            require(False, f"pos {start} is out of range for the string {text!r:.80}.")
        part = units[start:][: size if size >= 0 else None]
        return part if isinstance(part, bytes) else b"".join(part)

    return np.frompyfunc(cut, 3, 1)(strings, starts, sizes)


@host_kernel("EncodeBase64")
def encode_base64(xp: Namespace, strings: Array, *, pad: bool) -> Array:
    return each(lambda data: base64.urlsafe_b64encode(data).rstrip(b"" if pad else b"="), strings)


@host_kernel("DecodeBase64")
def decode_base64(xp: Namespace, strings: Array) -> Array:
    def decode(text: bytes) -> bytes:
        if not _BASE64.fullmatch(text):
            require(False, f"{text!r:.80} is not web-safe base64, which has - and _ for + and /.")
        return base64.urlsafe_b64decode(text + b"==")

    return each(decode, strings)
