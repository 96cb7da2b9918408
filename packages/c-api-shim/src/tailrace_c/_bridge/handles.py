"""The objects behind the C API's opaque pointers.

A handle is a number that is never used again. So a deleted one gives an error, not a crash.
"""

from __future__ import annotations

import itertools
from typing import Any

from tailrace_base.errors import InvalidArgumentError

_objects: dict[int, Any] = {}
_numbers = itertools.count(1 << 16, 16)  # Aligned and past the first page, as Go demands.


def new(item: Any) -> int:
    _objects[handle := next(_numbers)] = item
    return handle


def get(handle: int) -> Any:
    try:
        return _objects[handle]
    except KeyError:
        cause = "has been deleted, or never was one" if handle else "is null"
        raise InvalidArgumentError(f"a handle {cause}.") from None


def delete(handle: int) -> Any:
    """Gives the object, or None for a null handle."""
    return _objects.pop(handle, None)
