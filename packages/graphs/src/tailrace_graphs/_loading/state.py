"""Lets a loaded object be saved again: its signatures, and the hooks for the state that it has."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tailrace_base.errors import AbortedError, FailedPreconditionError, UnimplementedError
from tailrace_tensors import Tensor, init_scope
from tailrace_tensors.extend import Trackable, TrackableResource, ops


class SignatureMap(Trackable, Mapping[str, Any]):
    """A model's signatures by their keys, which cannot be changed."""

    _object_identifier = "signature_map"

    def __init__(self, signatures: dict[str, Any]) -> None:
        self._signatures = signatures

    def __getitem__(self, key: str) -> Any:
        return self._signatures[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._signatures)

    def __len__(self) -> int:
        return len(self._signatures)

    def __repr__(self) -> str:
        return f"SignatureMap({self._signatures})"

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        return dict(self._signatures) if save_type == "savedmodel" else {}


class GraphTable(TrackableResource):
    """A table of a TF1 model. Its entries are saved, in place of the nodes that filled it."""

    def __init__(self, op: str, attrs: Mapping[str, Any], handle: Tensor) -> None:
        if "HashTable" not in op:
            raise UnimplementedError(f"A TF1 model's {op} cannot be used within a function.")
        self._op, self._attrs, self._resource_handle = op, attrs, handle
        if op.startswith("Mutable"):
            hooks = {"_serialize_to_tensors": self._entries, "_restore_from_tensors": self._fill}
            vars(self).update(hooks, _saveable_name="table")

    def _create_resource(self) -> Tensor:
        return getattr(ops, f"{self._op.removesuffix('V2')}V2")(**self._attrs)

    def _initialize(self) -> None:
        if not self._saveable_name:
            with contextlib.suppress(FailedPreconditionError, AbortedError):  # It was never filled.
                with init_scope():
                    entries = self._entries()
                self._fill(entries)

    def _entries(self) -> Mapping[str, Tensor]:
        keys, values = self._attrs["key_dtype"], self._attrs["value_dtype"]
        entries = ops.LookupTableExportV2(self.resource_handle, Tkeys=keys, Tvalues=values)
        return {"-keys": entries.keys, "-values": entries.values}

    def _fill(self, entries: Mapping[str, Tensor]) -> None:
        ops.LookupTableImportV2(self.resource_handle, entries["-keys"], entries["-values"])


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
