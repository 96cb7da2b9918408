"""Registering a table of elementwise kernels."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from tailrace_tensors._runtime import kernel


def register(table: Mapping[str, str | Callable[..., Any]], **traits: Any) -> None:
    """Keys are op names, parted by spaces. A string names a function that NumPy and JAX share."""
    for ops, function in table.items():
        kernel(*ops.split(), **traits)(_named(function) if isinstance(function, str) else function)


def _named(name: str) -> Callable[..., Any]:
    return lambda xp, *inputs: getattr(xp, name)(*inputs)
