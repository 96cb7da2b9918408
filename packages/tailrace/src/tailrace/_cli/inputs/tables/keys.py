"""The values of `--key`, which go from a row to its results unchanged."""

from __future__ import annotations

import base64
import uuid
from typing import Any

import numpy as np

from tailrace._cli.inputs.tables.cells import utf8
from tailrace_base.errors import InvalidArgumentError


def to_key(value: Any) -> np.ndarray:
    """An array with no axes. Text stays a `str`, and an integer past 64 bits an `int`."""
    match value:
        case str() | uuid.UUID():
            return np.array(utf8(str(value)), object)
        case {"b64": str(text)} if len(value) == 1:
            return np.array(base64.b64decode(text, validate=True), object)
        case int() if not -(2**63) <= value < 2**63:
            return np.array(value, object)
        case bytes():
            return np.array(value, object)
        case int() | float() | np.number():
            return np.array(value)
    found = "It has no value" if value is None else f"It holds {value!r:.60}"
    raise InvalidArgumentError(f"{found}, but a key is one number, text or string of bytes.")
