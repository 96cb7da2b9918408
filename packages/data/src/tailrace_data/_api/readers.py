"""Datasets of the records in files. A name is a path or any URI that `tf.io.gfile` takes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tailrace_data._api.dataset import Dataset
from tailrace_data._api.making import make
from tailrace_data._api.sources import file_names
from tailrace_data._engine.stages import AUTOTUNE
from tailrace_formats import DType, dtypes
from tailrace_tensors import TensorSpec, convert_to_tensor, zeros

_STRING = TensorSpec([], dtypes.string)


def _or(value: Any, default: Any) -> Any:
    return default if value is None else value


def _reading(filenames: Any, readers: int | None, read: Callable[[Any], Dataset]) -> Dataset:
    """Files one after another, or else a record from each of `readers` files in turn."""
    if not isinstance(filenames, Dataset):
        if readers is None:
            return read(file_names(filenames))
        filenames = Dataset.from_tensor_slices(file_names(filenames))
    if type(spec := filenames.element_spec) is not TensorSpec or not _STRING.is_compatible_with(
        spec
    ):
        raise TypeError(f"A dataset of file names must give scalar strings, but gives {spec}.")
    if readers is None:
        return filenames.flat_map(read)
    return filenames.interleave(read, None if readers == AUTOTUNE else readers, 1, readers)


class TextLineDataset(Dataset):
    """The lines of files, without their line breaks. `compression_type` is "GZIP" or "ZLIB"."""

    def __init__(
        self,
        filenames: Any,
        compression_type: Any = None,
        buffer_size: Any = None,
        num_parallel_reads: int | None = None,
        name: str | None = None,
    ) -> None:
        settings = _or(compression_type, ""), _or(buffer_size, 0)
        read = lambda names: make("TextLineDataset", _STRING, names, *settings)  # noqa: E731
        self._become(_reading(filenames, num_parallel_reads, read))


class TFRecordDataset(Dataset):
    """The records of TFRecord files. One that fails its checksum is a DataLossError."""

    def __init__(
        self,
        filenames: Any,
        compression_type: Any = None,
        buffer_size: Any = None,
        num_parallel_reads: int | None = None,
        name: str | None = None,
    ) -> None:
        settings = _or(compression_type, ""), _or(buffer_size, 0)
        read = lambda names: make("TFRecordDataset", _STRING, names, *settings)  # noqa: E731
        self._become(_reading(filenames, num_parallel_reads, read))


class FixedLengthRecordDataset(Dataset):
    """Records of `record_bytes` each, between each file's header and its footer."""

    def __init__(
        self,
        filenames: Any,
        record_bytes: Any,
        header_bytes: Any = None,
        footer_bytes: Any = None,
        buffer_size: Any = None,
        compression_type: Any = None,
        num_parallel_reads: int | None = None,
        name: str | None = None,
    ) -> None:
        sizes = _or(header_bytes, 0), record_bytes, _or(footer_bytes, 0), _or(buffer_size, 0)

        def read(names: Any) -> Dataset:
            op = "FixedLengthRecordDatasetV2"
            return make(op, _STRING, names, *sizes, _or(compression_type, ""))

        self._become(_reading(filenames, num_parallel_reads, read))


class CsvDataset(Dataset):
    """The records of CSV files, as tuples of scalars.

    `record_defaults` has an entry for each column that is read: the value of an empty field, or if
    the column must have a value, its dtype.
    """

    def __init__(
        self,
        filenames: Any,
        record_defaults: Sequence[Any],
        compression_type: Any = None,
        buffer_size: Any = None,
        header: Any = False,
        field_delim: Any = ",",
        use_quote_delim: Any = True,
        na_value: Any = "",
        select_cols: Any = None,
        exclude_cols: Any = None,
    ) -> None:
        defaults = [
            zeros([0], x) if isinstance(x, DType) else convert_to_tensor(x) for x in record_defaults
        ]
        spec, none = tuple(TensorSpec([], x.dtype) for x in defaults), np.zeros(0, np.int64)
        files = file_names(filenames), _or(compression_type, ""), _or(buffer_size, 0)
        dialect = header, field_delim, use_quote_delim, na_value
        columns = _or(select_cols, none), defaults, _or(exclude_cols, none)
        self._become(make("CSVDatasetV2", spec, *files, *dialect, *columns))
