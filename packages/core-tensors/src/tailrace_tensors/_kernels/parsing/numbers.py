"""Numbers from text. Python's own parsers take more than TensorFlow's, such as `1_000`."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np

from tailrace_base.errors import InvalidArgumentError
from tailrace_formats import DType
from tailrace_tensors._runtime import Array, Namespace, host_kernel

_SIGNED, _UNSIGNED = (re.compile(rb"\s*+(%s?)0*(\d{1,20})\s*" % s) for s in (b"[-+]", b"[+]"))
_DECIMAL = re.compile(
    rb"(?i)\s*[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|inf|infinity|nan(?:\(\w*\))?)\s*"
)
_HEXADECIMAL = re.compile(rb"(?i)\s*[-+]?0x(?:[\da-f]++\.?[\da-f]*+|\.[\da-f]++)(?:p[-+]?\d++)?\s*")


def _real(text: bytes) -> float | None:
    if _DECIMAL.fullmatch(text):
        return float(text.partition(b"(")[0])
    try:
        return float.fromhex(text.decode()) if _HEXADECIMAL.fullmatch(text) else None
    except OverflowError:
        return -math.inf if text.lstrip().startswith(b"-") else math.inf


def parse_numbers(texts: Sequence[bytes], dtype: DType, where: str = "element") -> Array:
    """A vector of the numbers that `texts` spell. An error says `where` and the text's index."""
    numbers: list[float | None]
    if dtype.is_floating:
        numbers = list(map(_real, texts))
    else:
        valid = range(dtype.min, dtype.max + 1)
        matches = map((_UNSIGNED if dtype.is_unsigned else _SIGNED).fullmatch, texts)
        numbers = [n if m and (n := int(m[1] + m[2])) in valid else None for m in matches]
    if None in numbers:
        index = numbers.index(None)
        raise InvalidArgumentError(
            f"{where} {index} is {texts[index]!r:.80}, which is not a valid {dtype.name}."
        )
    return np.array(numbers, dtype.np)


@host_kernel("StringToNumber")
def to_number(xp: Namespace, strings: Array, *, out_type: DType) -> Array:
    return parse_numbers(strings.ravel().tolist(), out_type).reshape(strings.shape)
