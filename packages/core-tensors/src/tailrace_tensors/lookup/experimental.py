"""`tf.lookup.experimental`: tables that can change. A value is a scalar, or a vector."""

from __future__ import annotations

from typing import Any

from tailrace_tensors import _ops as ops
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.lookup._tables import HashTable

__all__ = ["DenseHashTable", "MutableHashTable"]


class _Mutable(HashTable):
    def insert(self, keys: Any, values: Any, name: str | None = None) -> None:
        """Give these keys these values, in place of any that they had."""
        keys = convert_to_tensor(keys, self.key_dtype)
        ops.LookupTableInsertV2(self._handle, keys, convert_to_tensor(values, self.value_dtype))

    def remove(self, keys: Any, name: str | None = None) -> None:
        """Drop these keys, if they are there."""
        ops.LookupTableRemoveV2(self._handle, self._map_keys(convert_to_tensor, keys))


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
        types, shape = {"key_dtype": key_dtype, "value_dtype": value_dtype}, self._default.shape
        if shape.rank:
            self._handle = ops.AnonymousMutableHashTableOfTensors(value_shape=shape, **types)
        else:
            self._handle = ops.AnonymousMutableHashTable(**types)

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
        self._handle = ops.AnonymousMutableDenseHashTable(
            convert_to_tensor(empty_key, key_dtype),
            convert_to_tensor(deleted_key, key_dtype),
            value_dtype=value_dtype,
            value_shape=self._default.shape,
            initial_num_buckets=initial_num_buckets,
        )

    def lookup(self, keys: Any, name: str | None = None) -> Tensor:
        return self._find(keys)

    insert_or_assign = _Mutable.insert
    erase = _Mutable.remove
