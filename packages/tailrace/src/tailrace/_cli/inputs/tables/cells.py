"""The value of a CSV cell, which depends on the input that it is for."""

from __future__ import annotations

import math
import re
from typing import Any

from tailrace._cli.inputs import files
from tailrace._cli.inputs.arrays import parse_json
from tailrace._cli.ports import Port
from tailrace_base.errors import InvalidArgumentError

_WORDS = {"true": True, "false": False, "nan": math.nan}
_WORDS |= {f"{s}{word}": float(f"{s}inf") for s in ("", "+", "-") for word in ("inf", "infinity")}
_TYPESET = {0x2212: "-", 0xA0: "", 0x202F: ""}  # A minus sign, and spaces between thousands.
_NUMBER = re.compile(r"[-+]?(?:\d+|(?=[.,]\d))(?:(?P<mark>[.,])\d*)?(?P<power>e[-+]?\d+)?")
_GROUPED = {
    decimal: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+(?:[{decimal}]\d*)?")
    for decimal, other in (".,", ",.")
}


def is_number(text: str) -> bool:
    """Whether a cell is a number, with either decimal mark."""
    return bool(_NUMBER.fullmatch(text.strip().lower()))


def has_mark(text: str) -> bool:
    """Whether a cell is a number with a decimal mark."""
    number = _NUMBER.fullmatch(text.strip().lower().translate(_TYPESET))
    return bool(number and number["mark"])


def utf8(text: str) -> str:
    """The text, provided that it was read from UTF-8."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InvalidArgumentError("It is not UTF-8. Save the file as UTF-8.") from None
    return text


class Cells:
    """Reads the cells of one file. Without a `decimal` mark, its numbers must agree on one."""

    def __init__(self, decimal: str | None = None) -> None:
        self._decimal = decimal
        self._first: dict[str, str] = {}  # The first number seen with each mark.

    @property
    def is_settled(self) -> bool:
        """Whether the decimal mark is known. From then on, no cell changes how another is read."""
        return bool(self._decimal or self._first)

    def value(self, text: str, port: Port, is_whole: bool) -> Any:
        """A cell that `is_whole` holds all of an input, so it may be JSON or a file's name."""
        if port.is_text:
            utf8(text)
            is_list = is_whole and any(size != 1 for size in (port.shape or ())[1:])
            return parse_json(text) if is_list and text.startswith("[") else text
        if text.isdecimal():  # The commonest cell, at a fraction of the cost.
            return int(text)
        text = text.strip()
        if is_whole and files.is_readable(text):
            return text
        return parse_json(text) if is_whole and text.startswith("[") else self._number(text)

    def _number(self, cell: str) -> Any:
        text = cell.lower().translate(_TYPESET)
        if text in _WORDS:
            return _WORDS[text]
        if self._decimal and _GROUPED[self._decimal].fullmatch(text):
            text = text.replace("," if self._decimal == "." else ".", "")
        if not (number := _NUMBER.fullmatch(text)):
            if any(pattern.fullmatch(text) for pattern in _GROUPED.values()):
                raise _unsure(f"{cell!r} has its thousands marked")
            raise InvalidArgumentError(f"{cell!r:.60} is not a number." if cell else "It is empty.")
        if not (mark := number["mark"]):
            return float(text) if number["power"] else int(text)
        if self._decimal not in (None, mark):
            raise InvalidArgumentError(f"{cell!r} is not written with --decimal {self._decimal}")
        if not self._decimal:
            if mark not in self._first and _GROUPED["."].fullmatch(text) and mark == ",":
                raise _unsure(f"The comma in {cell!r} could mark decimals or thousands")
            self._first.setdefault(mark, cell)
            if len(self._first) > 1:
                raise _unsure(f"The file has both {self._first['.']!r} and {self._first[',']!r}")
        return float(text.replace(",", "."))


def _unsure(cause: str) -> InvalidArgumentError:
    return InvalidArgumentError(f"{cause}. Give the decimal mark: --decimal . or --decimal ,")
