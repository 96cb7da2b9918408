"""Lookup tables: Python dicts behind a lock. TF1's references and TF2's handles are the same."""

from __future__ import annotations

import itertools
import math
import threading
from collections.abc import Iterable
from typing import Any

import numpy as np

from tailrace_base import errors
from tailrace_formats import DType, Shape, dtypes
from tailrace_tensors._kernels.strings.hashing import MASK, murmur
from tailrace_tensors._runtime import Array, Effect, Namespace, host_kernel, require, resource


class Table:
    """A table that can change. Keys are Python values; values are too, or else rows of arrays."""

    key_shape: tuple[int, ...] = ()

    def __init__(self, name: str, keys: DType, values: DType, value_shape: Any = ()) -> None:
        require(
            value_shape is not None and None not in value_shape and len(value_shape) < 2,
            f"a table's values must be scalars or vectors of known size, but are {value_shape}.",
        )
        self.name, self.key_dtype, self.value_dtype = name, keys, values
        self.value_shape: tuple[int, ...] = value_shape
        self.entries: dict[Any, Any] = {}
        self.lock = threading.RLock()

    def __repr__(self) -> str:
        return f"<table {self.name!r}>"

    def _keys(self, keys: Array) -> tuple[list[Any], tuple[int, ...]]:
        """The keys as the dict holds them, and the shape of their values."""
        return keys.ravel().tolist(), keys.shape + self.value_shape

    def _rows(self, values: Array) -> list[Any]:
        if not self.value_shape:
            return values.ravel().tolist()
        return list(values.reshape(math.prod(values.shape[:-1]), *self.value_shape))

    def _pairs(self, keys: Array, values: Array) -> list[tuple[Any, Any]]:
        names, shape = self._keys(keys)
        if values.shape != shape:
            require(False, f"the values must have shape {shape}, but have {values.shape}.")
        return list(zip(names, self._rows(values)))

    def _array(self, rows: Iterable[Any], shape: tuple[int, ...]) -> Array:
        if self.value_shape:
            return np.array(list(rows), self.value_dtype.np).reshape(shape)
        return np.fromiter(rows, self.value_dtype.np, math.prod(shape)).reshape(shape)

    def find(self, keys: Array, default: Array) -> Array:
        """The value of each key. `default` is one value, or one for each key."""
        names, shape = self._keys(keys)
        if default.shape not in (self.value_shape, shape):
            require(
                False,
                f"the default must have shape {self.value_shape} or {shape}, not {default.shape}.",
            )
        with self.lock:
            defaults = itertools.cycle(self._rows(default))
            return self._array(map(self.entries.get, names, defaults), shape)

    def insert(self, keys: Array, values: Array) -> None:
        pairs = self._pairs(keys, values)
        with self.lock:
            self.entries.update(pairs)

    def remove(self, keys: Array) -> None:
        with self.lock:
            for key in self._keys(keys)[0]:
                self.entries.pop(key, None)

    def load(self, keys: Array, values: Array) -> None:
        """Replace the contents with what `export` gave."""
        entries = dict(self._pairs(keys, values))
        with self.lock:
            self.entries = entries

    def export(self) -> tuple[Array, Array]:
        with self.lock:
            values = self._array(self.entries.values(), (len(self.entries), *self.value_shape))
            return np.fromiter(self.entries, self.key_dtype.np), values


class StaticTable(Table):
    """A table that is loaded once."""

    loaded = False

    def _require_loaded(self, error: type[errors.OpError]) -> None:
        if not self.loaded:
            raise error(f"{self!r} is not initialized. Run its initializer first.")

    def find(self, keys: Array, default: Array) -> Array:
        self._require_loaded(errors.FailedPreconditionError)
        return super().find(keys, default)

    def insert(self, keys: Array, values: Array = None) -> None:
        raise NotImplementedError(f"{self!r} is static. Use a mutable table to change entries.")

    remove = insert

    def load(self, keys: Array, values: Array) -> None:
        pairs = self._pairs(keys, values)
        require(pairs, "a static table needs at least one entry.")
        entries = dict(pairs)
        for key, value in pairs if len(entries) < len(pairs) else ():
            if entries[key] is not value and entries[key] != value:
                raise errors.FailedPreconditionError(
                    f"the key {key!r:.80} has two values, {value!r:.80} and {entries[key]!r:.80}."
                )
        with self.lock:
            if self.loaded and len(entries) != len(self.entries):
                raise errors.FailedPreconditionError(f"{self!r} already holds other entries.")
            if not self.loaded:
                self.entries, self.loaded = entries, True

    def export(self) -> tuple[Array, Array]:
        self._require_loaded(errors.AbortedError)
        return super().export()


class DenseTable(Table):
    """A table whose keys may be vectors, and whose checkpoints hold TensorFlow's buckets.

    TensorFlow probes the buckets that it restores, so `export` lays them out as it would.
    """

    def __init__(self, table: Table, markers: tuple[Array, ...], buckets: int, load: float) -> None:
        super().__init__(table.name, table.key_dtype, table.value_dtype, table.value_shape)
        self.key_shape, self.buckets, self.max_load = markers[0].shape, buckets, load
        self.markers = [tuple(marker.ravel().tolist()) for marker in markers]  # Empty, deleted.
        require(0 < load < 1, f"max_load_factor must be between 0 and 1, but is {load}.")
        require(
            buckets >= 4 and buckets.bit_count() == 1,
            f"initial_num_buckets must be a power of 2 from 4 up, but is {buckets}.",
        )
        require(
            len(self.key_shape) < 2
            and markers[-1].shape == self.key_shape
            and len(set(self.markers)) == len(markers),
            "empty_key and deleted_key must be different scalars, or vectors of one length.",
        )

    def _keys(self, keys: Array) -> tuple[list[Any], tuple[int, ...]]:
        batch = keys.shape[: keys.ndim - len(self.key_shape)]
        if batch + self.key_shape != keys.shape:
            require(False, f"the keys' shape {keys.shape} must end with {self.key_shape}.")
        names = list(map(tuple, keys.reshape(-1, len(self.markers[0])).tolist()))
        require(set(self.markers).isdisjoint(names), "empty_key and deleted_key cannot be keys.")
        return names, batch + self.value_shape

    def insert(self, keys: Array, values: Array) -> None:
        pairs = self._pairs(keys, values)
        with self.lock:
            while len(self.entries) + len(pairs) > self.buckets * self.max_load:
                self.buckets *= 2
            self.entries.update(pairs)

    def load(self, keys: Array, values: Array) -> None:
        count = len(keys)
        names = map(tuple, keys.reshape(count, len(self.markers[0])).tolist())
        entries = dict(zip(names, self._rows(values.reshape(count, *self.value_shape))))
        for marker in self.markers:
            entries.pop(marker, None)
        with self.lock:
            self.entries, self.buckets = entries, 1 << max(count - 1, 3).bit_length()

    def _hash(self, key: tuple[Any, ...]) -> int:
        codes = [murmur(part) if isinstance(part, bytes) else part & MASK for part in key]
        if len(codes) == 1:
            return codes[0]
        state = 0
        for code in codes:
            state ^= code + 0x9E3779B97F4A7800 + (state << 10) + (state >> 4) & MASK
        return state

    def export(self) -> tuple[Array, Array]:
        with self.lock:
            entries, size = dict(self.entries), self.buckets
        keys = np.tile(np.array(self.markers[0], self.key_dtype.np), (size, 1))
        zero = b"" if self.value_dtype is dtypes.string else 0
        values = np.full((size, math.prod(self.value_shape)), zero, self.value_dtype.np)
        taken: dict[int, Any] = {}
        for key in entries:
            probes = itertools.accumulate(itertools.count(1), initial=self._hash(key))
            taken[next(place % size for place in probes if place % size not in taken)] = key
        if taken:
            keys[list(taken)] = np.array(list(entries), keys.dtype)
            values[list(taken)] = self._array(entries.values(), (len(taken), values.shape[1]))
        return keys, values


@resource("HashTable", "HashTableV2")
def static_table(*, resource_name: str, key_dtype: DType, value_dtype: DType) -> Table:
    return StaticTable(resource_name, key_dtype, value_dtype)


@resource(*(f"MutableHashTable{kind}" for kind in ("", "V2", "OfTensors", "OfTensorsV2")))
def mutable_table(
    *, resource_name: str, key_dtype: DType, value_dtype: DType, value_shape: Shape = ()
) -> Table:
    return Table(resource_name, key_dtype, value_dtype, value_shape)


@host_kernel(
    "AnonymousHashTable",
    "AnonymousMutableHashTable",
    "AnonymousMutableHashTableOfTensors",
    effect=Effect.READS,
)
def anonymous_table(
    xp: Namespace, *, op: str, key_dtype: DType, value_dtype: DType, value_shape: Shape = ()
) -> Table:
    """A new table on every run."""
    return (Table if "Mutable" in op else StaticTable)(op, key_dtype, value_dtype, value_shape)


def _nothing_yet() -> dict[Any, Table]:
    return {}


@host_kernel("AnonymousMutableDenseHashTable", effect=Effect.READS)
@host_kernel(
    "MutableDenseHashTable", "MutableDenseHashTableV2", effect=Effect.READS, state=_nothing_yet
)
def dense_table(
    xp: Namespace,
    *inputs: Any,
    op: str,
    key_dtype: DType,
    value_dtype: DType,
    value_shape: Shape,
    initial_num_buckets: int,
    max_load_factor: float,
    shared_name: str = "",
) -> Table:
    """It takes inputs, unlike a `resource`, so the node's own state keeps the table."""
    *markers, kept = (*inputs, {}) if op.startswith("Anonymous") else inputs
    plain = Table(shared_name or op, key_dtype, value_dtype, value_shape)
    table = DenseTable(plain, tuple(markers), initial_num_buckets, max_load_factor)
    return kept.setdefault(tuple(table.markers), table)


def checked(table: Any, keys: DType | None = None, values: DType | None = None) -> Table:
    """The table behind a handle, given that it has these types."""
    if not isinstance(table, Table):
        raise errors.InvalidArgumentError(f"expected a lookup table, but got {table!r:.80}.")
    if (keys or table.key_dtype, values or table.value_dtype) != (
        table.key_dtype,
        table.value_dtype,
    ):
        raise errors.InvalidArgumentError(
            f"{table!r} maps {table.key_dtype!r} to {table.value_dtype!r}, but was used to map "
            f"{keys!r} to {values or table.value_dtype!r}."
        )
    return table


@host_kernel("LookupTableFind", "LookupTableFindV2", effect=Effect.READS)
def find(
    xp: Namespace, table: Table, keys: Array, default: Array, *, Tin: DType, Tout: DType
) -> Array:
    return checked(table, Tin, Tout).find(keys, default)


@host_kernel("LookupTableSize", "LookupTableSizeV2", effect=Effect.READS)
def size(xp: Namespace, table: Table) -> int:
    return len(checked(table).entries)


@host_kernel("LookupTableExport", "LookupTableExportV2", effect=Effect.READS)
def export(xp: Namespace, table: Table, *, Tkeys: DType, Tvalues: DType) -> tuple[Array, Array]:
    return checked(table, Tkeys, Tvalues).export()


@host_kernel("LookupTableInsert", "LookupTableInsertV2", effect=Effect.WRITES)
def insert(
    xp: Namespace, table: Table, keys: Array, values: Array, *, Tin: DType, Tout: DType
) -> None:
    checked(table, Tin, Tout).insert(keys, values)


@host_kernel("LookupTableRemoveV2", effect=Effect.WRITES)
def remove(xp: Namespace, table: Table, keys: Array, *, Tin: DType) -> None:
    checked(table, Tin).remove(keys)


@host_kernel("LookupTableImport", "LookupTableImportV2", effect=Effect.WRITES)
def load(
    xp: Namespace, table: Table, keys: Array, values: Array, *, Tin: DType, Tout: DType
) -> None:
    checked(table, Tin, Tout).load(keys, values)


@host_kernel("InitializeTable", "InitializeTableV2", effect=Effect.WRITES)
def initialize(
    xp: Namespace, table: Table, keys: Array, values: Array, *, Tkey: DType, Tval: DType
) -> None:
    require(isinstance(table, StaticTable), "only a static table can be initialized.")
    require(keys.ndim == 1, f"the keys must be a vector, but have shape {keys.shape}.")
    checked(table, Tkey, Tval).load(keys, values)
