"""Finds the names under `tf.compat.v1` that are not the same object as one in `tf`."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar

from tailrace import _names

_Value = TypeVar("_Value")
_V1 = "compat.v1."
_MAKERS: dict[str, Callable[[], Any]] = {}


def on_demand(path: str, make: Callable[[], Any]) -> None:
    """Have `make` supply a path under `tf.compat.v1`, and every other path to the same object."""
    once = functools.cache(make)
    _MAKERS.update(dict.fromkeys(_names.aliases()[_V1 + path], once))


def at(path: str) -> Callable[[_Value], _Value]:
    """Give a value a path under `tf.compat.v1`."""

    def register(value: _Value) -> _Value:
        on_demand(path, lambda: value)
        return value

    return register


@functools.cache
def _makers() -> dict[str, Callable[[], Any]]:
    for module in ("_signatures", "_functions", "_variables", "_optimizers", "_saver"):
        importlib.import_module(f"{__package__}.{module}")
    return _MAKERS


def fallback(module: str) -> Callable[[str], Any]:
    """The `__getattr__` of a module under `tf.compat.v1`."""
    shared = _names.fallback(module)

    def __getattr__(name: str) -> Any:
        path = f"{module}.{name}".removeprefix("tailrace.")
        if path in _names.aliases() and path in _makers():
            return vars(sys.modules[module]).setdefault(name, _makers()[path]())
        value = shared(name)
        if isinstance(value, ModuleType) and value.__spec__ is None:  # It was made just now.
            vars(value)["__getattr__"] = fallback(value.__name__)
        return value

    return __getattr__
