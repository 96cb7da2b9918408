"""The columns of a table of results. Its first row sets them, and all the others must fit."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tailrace._cli.outputs.results import Results
from tailrace._cli.ports import shape_text
from tailrace_base.errors import InvalidArgumentError


class _Rule(NamedTuple):
    """What a format's columns take from a dense value, and that in words."""

    of: Callable[[np.ndarray], Any]
    text: Callable[[Any], str]


def _kind(array: np.ndarray) -> tuple[Any, int]:
    kind = type(next(array.flat, b"")).__name__ if array.dtype.hasobject else array.dtype
    return kind, array.ndim


_SHAPE = _Rule(np.shape, lambda shape: f"shape {shape_text(shape)}")
_RULES = {
    ".csv": _SHAPE,
    ".npz": _SHAPE,
    ".parquet": _Rule(_kind, lambda kind: "type {}, rank {}".format(*kind)),
}


class Form:
    """The columns of a file with some ending, or of all the parts in a folder."""

    def __init__(self, suffix: str) -> None:
        self.suffix = suffix
        self.columns: dict[str, Any] = {}

    def admit(self, row: Results) -> None:
        """Refuse a row that does not fit the earlier ones."""
        if rule := _RULES.get(self.suffix):
            self.join({n: rule.of(r) for n, r in row.items() if isinstance(r, np.ndarray)})

    def join(self, columns: dict[str, Any]) -> None:
        """The same, for the `columns` of another form."""
        for name, found in columns.items():
            if (first := self.columns.setdefault(name, found)) != found:
                text = _RULES[self.suffix].text
                raise InvalidArgumentError(
                    f"{name!r} has {text(found)} here and {text(first)} in the first row, which "
                    f"{self.suffix} cannot hold. Write a .jsonl file or folder instead."
                )
