"""Lets a loaded object be saved again: gives it the hooks for the state that it was saved with."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any

from tailrace_base.errors import UnimplementedError
from tailrace_tensors import init_scope


def slot_hooks(slots: Mapping[tuple[int, str], Any]) -> dict[str, Any]:
    """An optimizer's methods, given its slots by the `id` of their variables and their names."""
    return {
        "get_slot_names": lambda: list(dict.fromkeys(name for _, name in slots)),
        "get_slot": lambda var, name: slots[id(var), name],
    }


def value_hooks(functions: Mapping[str, tuple[Callable[..., Any], ...]]) -> dict[str, Any]:
    """An object's methods, given the saved functions that read and write each part of its state."""
    (name, (save, restore)), *others = functions.items()
    if not name:  # These are the hooks themselves.
        return {"_serialize_to_tensors": save, "_restore_from_tensors": restore}

    @functools.cache
    def names() -> list[str]:
        if others:
            raise UnimplementedError(f"An object with the parts {[*functions]} cannot be saved.")
        with init_scope():
            return [part["name"].numpy().decode().removeprefix(name) for part in save(name)]

    return {
        "_saveable_name": name,
        "_serialize_to_tensors": lambda: {n: p["tensor"] for n, p in zip(names(), save(name))},
        "_restore_from_tensors": lambda tensors: restore(*(tensors[n] for n in names())),
    }
