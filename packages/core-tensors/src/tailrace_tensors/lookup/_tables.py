"""Lookup tables. Each owns its entries, which are freed with it: a name shares nothing.

In a graph, such as that of a SavedModel, a table is found again on each run by a unique name.
"""

from __future__ import annotations

import abc
import functools
import os
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._context import context
from tailrace_tensors._operands import as_type
from tailrace_tensors._tracking.base import Trackable
from tailrace_tensors._tracking.objects import TrackableResource, lifted
from tailrace_tensors._values.composites import map_values
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.lookup._initializers import Initializer, Typed

__all__ = ["StaticHashTable", "StaticVocabularyTable"]


class Table(Typed, TrackableResource, abc.ABC):
    """What every table can do. `table[keys]` is `table.lookup(keys)`."""

    _name: str

    @property
    def name(self) -> str:
        """The name that it was given."""
        return self._name

    def size(self, name: str | None = None) -> Tensor:
        """The number of entries."""
        return ops.LookupTableSizeV2(self.resource_handle)

    @abc.abstractmethod
    def lookup(self, keys: Any) -> Any:
        """The value of each key."""

    def __getitem__(self, keys: Any) -> Any:
        return self.lookup(keys)

    def _map_keys(self, function: Any, keys: Any) -> Any:
        """Apply `function` to keys that may be sparse or ragged, but must have the right dtype."""
        if not hasattr(keys, "_type_spec"):
            keys = convert_to_tensor(keys, dtype_hint=self.key_dtype)
        if keys.dtype != self.key_dtype:
            raise TypeError(f"The keys must be {self.key_dtype.name}, but are {keys.dtype.name}.")
        return map_values(function, keys)


class HashTable(Table):
    """A table that gives a default for the keys that it lacks."""

    _key_rank = 0

    def __init__(self, key_dtype: Any, value_dtype: Any, default_value: Any, name: str) -> None:
        super().__init__(key_dtype, value_dtype)
        self._default, self._name = lifted(default_value, self.value_dtype), name

    @functools.cached_property
    def _shared_name(self) -> str:
        return f"table_{os.urandom(12).hex()}"

    def _new_handle(self, kind: str, *inputs: Tensor, **attrs: Any) -> Tensor:
        attrs["value_dtype"] = self.value_dtype
        if context.graph is None:
            return getattr(ops, f"Anonymous{kind}")(*inputs, **attrs)
        return getattr(ops, f"{kind}V2")(*inputs, shared_name=self._shared_name, **attrs)

    def _find(self, keys: Any, default: Any = None) -> Tensor:
        default = self._default if default is None else convert_to_tensor(default, self.value_dtype)
        keys = convert_to_tensor(keys, self.key_dtype)
        values = ops.LookupTableFindV2(self.resource_handle, keys, default)
        if context.graph is not None:
            values.set_shape(keys.shape[: -self._key_rank or None] + self._default.shape)
        return values

    def export(self, name: str | None = None) -> tuple[Tensor, Tensor]:
        """All of the keys, and their values."""
        entries = ops.LookupTableExportV2(
            self.resource_handle, Tkeys=self.key_dtype, Tvalues=self.value_dtype
        )
        return entries.keys, entries.values


class StaticHashTable(HashTable):
    """A table that is filled once, as it is made."""

    def __init__(
        self,
        initializer: Initializer,
        default_value: Any,
        name: str | None = None,
        experimental_is_anonymous: bool = False,
    ) -> None:
        types = initializer.key_dtype, initializer.value_dtype
        super().__init__(*types, default_value, name or "hash_table")
        self._default.shape.assert_is_compatible_with([])
        self._initializer = initializer
        if isinstance(initializer, Trackable):
            self._track_trackable(initializer, "_initializer")
        if getattr(initializer, "_is_symbolic", False):
            self._initialize()
        else:
            with context.outside_functions():
                self.initializer = self._initialize()
                if context.graph is not None:  # A TF1 graph leaves that to `tables_initializer`.
                    context.graph.add_to_collection("table_initializer", self.initializer)

    def _create_resource(self) -> Tensor:
        return self._new_handle("HashTable", key_dtype=self.key_dtype)

    def _initialize(self) -> Any:
        return self._initializer.initialize(self)

    @property
    def default_value(self) -> Tensor:
        """The value of the keys that it lacks."""
        return self._default

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        return self._map_keys(self._find, keys)


class StaticVocabularyTable(Table):
    """Ids for a vocabulary. Other keys are hashed into the ids that follow."""

    def __init__(
        self,
        initializer: Initializer | None,
        num_oov_buckets: int,
        lookup_key_dtype: Any = None,
        name: str | None = None,
        experimental_is_anonymous: bool = False,
    ) -> None:
        if num_oov_buckets <= 0:
            raise ValueError(f"num_oov_buckets must be at least 1, but is {num_oov_buckets}.")
        stored = initializer.key_dtype if initializer else dtypes.string
        super().__init__(lookup_key_dtype or stored, dtypes.int64)
        if initializer and (
            stored not in (dtypes.int64, dtypes.string)
            or stored.is_integer != self.key_dtype.is_integer
            or initializer.value_dtype is not dtypes.int64
        ):
            raise TypeError(
                f"A vocabulary maps string or int64 keys to int64, but this maps {stored.name} to "
                f"{initializer.value_dtype.name}, for {self.key_dtype.name} keys."
            )
        self._table = StaticHashTable(initializer, -1) if initializer else None
        self._buckets, self._name = num_oov_buckets, name or "string_to_index"
        if self._table:
            self._resource_handle = self._table.resource_handle
        if isinstance(initializer, Trackable):
            self._track_trackable(initializer, "_initializer")

    def _create_resource(self) -> Tensor | None:
        return self._table._create_resource() if self._table else None

    def _initialize(self) -> Any:
        return self._table and self._table._initialize()

    def size(self, name: str | None = None) -> Tensor:
        """The number of ids, with the buckets."""
        return (self._table.size() if self._table else as_type(0, dtypes.int64)) + self._buckets

    def _ids(self, keys: Tensor) -> Tensor:
        text = ops.AsString(keys) if keys.dtype.is_integer else keys
        buckets = ops.StringToHashBucketFast(text, num_buckets=self._buckets)
        if not self._table:
            return buckets
        ids = self._table.lookup(as_type(keys, self._table.key_dtype))
        return ops.SelectV2(ops.NotEqual(ids, -1), ids, buckets + self._table.size())

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        return self._map_keys(self._ids, keys)
