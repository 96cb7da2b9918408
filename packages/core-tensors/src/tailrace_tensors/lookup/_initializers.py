"""What fills a static table: a pair of tensors, or a text file."""

from __future__ import annotations

import abc
from typing import Any

from tailrace_formats import DType, dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._tracking.base import Trackable
from tailrace_tensors._tracking.objects import Asset, lifted
from tailrace_tensors._values.tensors import Tensor

__all__ = ["KeyValueTensorInitializer", "TextFileIndex", "TextFileInitializer"]


class Typed:
    """Something that maps keys of one dtype to values of another."""

    def __init__(self, key_dtype: Any, value_dtype: Any) -> None:
        self._key_dtype, self._value_dtype = map(dtypes.as_dtype, (key_dtype, value_dtype))

    @property
    def key_dtype(self) -> DType:
        """The type of the keys."""
        return self._key_dtype

    @property
    def value_dtype(self) -> DType:
        """The type of the values."""
        return self._value_dtype


class Initializer(Typed, Trackable, abc.ABC):
    """A source of a table's entries."""

    _is_symbolic = False  # Whether they are known only once a graph runs.

    @abc.abstractmethod
    def initialize(self, table: Any) -> Any:
        """Fill a table that has the same dtypes."""

    def _handle(self, table: Any) -> Any:
        if (table.key_dtype, table.value_dtype) != (self.key_dtype, self.value_dtype):
            raise TypeError(
                f"The table maps {table.key_dtype!r} to {table.value_dtype!r}, but its "
                f"initializer maps {self.key_dtype!r} to {self.value_dtype!r}."
            )
        return table.resource_handle


class KeyValueTensorInitializer(Initializer):
    """Entries from a vector of keys and a vector of values."""

    def __init__(
        self,
        keys: Any,
        values: Any,
        key_dtype: Any = None,
        value_dtype: Any = None,
        name: str | None = None,
    ) -> None:
        self._keys = lifted(keys, key_dtype)
        self._values = lifted(values, value_dtype)
        self._is_symbolic = {type(self._keys), type(self._values)} != {Tensor}
        super().__init__(self._keys.dtype, self._values.dtype)

    def initialize(self, table: Any) -> Any:
        return ops.LookupTableImportV2(self._handle(table), self._keys, self._values)


class TextFileIndex:
    """What a `TextFileInitializer` can take from each line, besides a column."""

    WHOLE_LINE = -2
    LINE_NUMBER = -1


class TextFileInitializer(Initializer):
    """An entry from each line of a file. An index is a column's number, or a `TextFileIndex`."""

    def __init__(
        self,
        filename: Any,
        key_dtype: Any,
        key_index: int,
        value_dtype: Any,
        value_index: int,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str | None = None,
        value_index_offset: int = 0,
    ) -> None:
        super().__init__(key_dtype, value_dtype)
        if isinstance(filename, (str, bytes)) and not filename:
            raise ValueError("filename is empty.")
        if vocab_size is not None and vocab_size <= 0:
            raise ValueError(f"vocab_size must be None or at least 1, but is {vocab_size}.")
        for role, index, dtype in (
            ("key", key_index, self.key_dtype),
            ("value", value_index, self.value_dtype),
        ):
            if index < TextFileIndex.WHOLE_LINE:
                raise ValueError(f"{role}_index must be a column or a TextFileIndex, not {index}.")
            if index == TextFileIndex.LINE_NUMBER and dtype is not dtypes.int64:
                raise ValueError(f"Line numbers are int64, but {role}_dtype is {dtype.name}.")
            if index == TextFileIndex.WHOLE_LINE and not (dtype.is_integer or dtype == "string"):
                raise ValueError(f"Whole lines are strings or integers, not {dtype.name}.")
        asset = filename if isinstance(filename, Asset) else Asset(filename)
        self._filename = self._track_trackable(asset, "_filename")
        self._is_symbolic = type(asset.asset_path) is not Tensor
        self._attrs = {
            "key_index": key_index,
            "value_index": value_index,
            "vocab_size": vocab_size,
            "delimiter": delimiter,
            "offset": value_index_offset,
        }

    def initialize(self, table: Any) -> Any:
        return ops.InitializeTableFromTextFileV2(self._handle(table), self._filename, **self._attrs)
