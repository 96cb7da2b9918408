"""`tf.lookup.experimental`: tables that can change. A value is a scalar, or a vector."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tailrace_tensors import _ops as ops
from tailrace_tensors._tracking.objects import lifted
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.lookup._tables import HashTable

__all__ = ["DenseHashTable", "MutableHashTable"]


class _Mutable(HashTable):
    _saveable_name = "table"

    def _serialize_to_tensors(self) -> Mapping[str, Any]:
        return dict(zip(("-keys", "-values"), self.export()))

    def _restore_from_tensors(self, restored_tensors: Mapping[str, Any]) -> Any:
        keys, values = restored_tensors["-keys"], restored_tensors["-values"]
        return ops.LookupTableImportV2(self.resource_handle, keys, values)

    def insert(self, keys: Any, values: Any, name: str | None = None) -> Any:
        """Give these keys these values, in place of any that they had."""
        keys = convert_to_tensor(keys, self.key_dtype)
        return ops.LookupTableInsertV2(
            self.resource_handle, keys, convert_to_tensor(values, self.value_dtype)
        )

    def remove(self, keys: Any, name: str | None = None) -> Any:
        """Drop these keys, if they are there."""
        return ops.LookupTableRemoveV2(
            self.resource_handle, self._map_keys(convert_to_tensor, keys)
        )


class MutableHashTable(_Mutable):
    """A table whose entries can be added, replaced and removed."""

    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: Any,
        name: str = "MutableHashTable",
        checkpoint: bool = True,
        experimental_is_anonymous: bool = False,
    ) -> None:
        super().__init__(key_dtype, value_dtype, default_value, name)
        self._make_handle()

    def _create_resource(self) -> Tensor:
        if not (shape := self._default.shape).rank:
            return self._new_handle("MutableHashTable", key_dtype=self.key_dtype)
        kind = "MutableHashTableOfTensors"
        return self._new_handle(kind, key_dtype=self.key_dtype, value_shape=shape)

    def lookup(
        self, keys: Any, dynamic_default_values: Any = None, name: str | None = None
    ) -> Tensor:
        """The value of each key. Other defaults may be given: one, or one for each key."""
        return self._find(keys, dynamic_default_values)


class DenseHashTable(_Mutable):
    """A mutable table whose keys may be vectors. Two keys are reserved to mark its buckets."""

    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: Any,
        empty_key: Any,
        deleted_key: Any,
        initial_num_buckets: int | None = None,
        name: str = "MutableDenseHashTable",
        checkpoint: bool = True,
        experimental_is_anonymous: bool = False,
    ) -> None:
        super().__init__(key_dtype, value_dtype, default_value, name)
        self._markers = [lifted(key, self.key_dtype) for key in (empty_key, deleted_key)]
        self._initial_num_buckets, self._key_rank = initial_num_buckets, self._markers[0].ndim
        self._make_handle()

    def _create_resource(self) -> Tensor:
        return self._new_handle(
            "MutableDenseHashTable",
            *self._markers,
            value_shape=self._default.shape,
            initial_num_buckets=self._initial_num_buckets,
        )

    def lookup(self, keys: Any, name: str | None = None) -> Tensor:
        return self._find(keys)

    insert_or_assign = _Mutable.insert
    erase = _Mutable.remove
