"""Text for a terminal. Names come from model files, so no control character gets through."""

from __future__ import annotations

import io
import json
import re
import sys
from collections.abc import Iterable
from typing import Any

Line = list[tuple[str, str]]  # Pieces of text, each with its style.

# Control characters but the newline, line separators, and marks that reorder text.
_UNSAFE = re.compile("[\0-\t\v-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """Text with whatever a terminal would act on spelled out, as JSON spells it."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _one_line(text: str) -> str:
    return safe(text).replace("\n", "\\n")


def use_utf8() -> None:
    """JSON is UTF-8, whatever the locale."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")


def json_line(value: Any) -> str:
    """Strict JSON, with letters of any script left readable."""
    return safe(json.dumps(value, ensure_ascii=False, allow_nan=False))


def print_json(value: Any) -> None:
    """Print one line of JSON."""
    print(json_line(value))


def plain(lines: Iterable[str]) -> None:
    """Print lines as they are."""
    for line in lines:
        print(_one_line(line))


def styled(lines: Iterable[Line]) -> None:
    """Print lines, in colour on a terminal. Nothing in them is read as markup."""
    from rich.console import Console
    from rich.text import Text

    texts = (Text.assemble(*((_one_line(text), style) for text, style in line)) for line in lines)
    Console().print(Text("\n").join(texts), soft_wrap=True)


def note(message: str) -> None:
    """Tell the user something, apart from the results."""
    print(safe(message), file=sys.stderr)


def report(error: Exception) -> None:
    """Tell of a failure in the words of its exception, and of the places noted on it."""
    message = error.args[0] if isinstance(error, KeyError) and error.args else error
    places = "".join(f"{place}: " for place in reversed(getattr(error, "__notes__", [])))
    kind = next(cls for cls in type(error).__mro__ if cls.__name__.endswith(("Error", "Exception")))
    note(f"{kind.__name__}: {places}{message}")
