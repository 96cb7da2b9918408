"""Whole pipelines from files to shuffled batches of named features."""

from __future__ import annotations

import codecs
import collections
import itertools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tailrace_base.errors import InvalidArgumentError
from tailrace_data._api.dataset import Dataset
from tailrace_data._api.readers import CsvDataset, TFRecordDataset
from tailrace_data._engine.stages import AUTOTUNE
from tailrace_data._files.compression import blocks, require_kind
from tailrace_data._files.csv import Record, Splitter
from tailrace_filesystems import gfile
from tailrace_formats import DType, dtypes
from tailrace_tensors import extend, io, nest, zeros

_NARROWEST_FIRST = dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64


def _records(path: str, compression: str, split: Splitter) -> Iterator[Record]:
    parts, tried = [b""], 0
    for block in itertools.chain(blocks(path, compression), [b""]):
        parts.append(block)
        if not block or sum(map(len, parts)) > 2 * tried:  # A long record is read by doubling.
            records, used = split(data := b"".join(parts), not block)
            parts, tried = [data[used:]], len(data) - used
            yield from records


def _header(path: str, records: Iterator[Record], encoding: str) -> list[str]:
    if (first := next(records, None)) is None:
        raise ValueError(f"{path} is empty, so it has no header.")
    try:
        return [field.decode(encoding) for field in first.fields]
    except UnicodeDecodeError as error:
        raise ValueError(f"The header of {path} is not {encoding} text: {error}.") from None


def _narrowest(texts: list[bytes]) -> DType:
    for dtype in _NARROWEST_FIRST if texts else ():
        try:
            with np.errstate(over="ignore"):
                if (extend.parse_numbers(texts, dtype) < np.inf).all():
                    return dtype
        except InvalidArgumentError:
            continue
    return dtypes.string


def _sample(
    files: Mapping[str, Iterator[Record]], width: int, header: bool
) -> Iterator[list[bytes]]:
    for path, records in files.items():
        line = 1
        for number, (fields, lines, fault) in enumerate(records):
            if fault or len(fields) != width:
                found = "is empty" if fields == [b""] else f"has {len(fields)}"
                raise ValueError(
                    f"{path}, line {line}: {fault or f'there are {width} columns, but it {found}'}."
                )
            line += lines
            if number or not header:
                yield fields


def _position(column: Any, names: list[str], role: str) -> int:
    if isinstance(column, int) and 0 <= column < len(names):
        return column
    if column not in names:
        has_mark = names[0].startswith(codecs.BOM_UTF8.decode())
        hint = " The file begins with a byte-order mark: pass encoding='utf-8-sig'." * has_mark
        raise ValueError(f"{role} names {column!r}, but the columns are {names}.{hint}")
    return names.index(column)


def _epochs(dataset: Dataset, count: int | None, shuffle: bool, size: int, seed: Any) -> Dataset:
    dataset = dataset.shuffle(size, seed) if shuffle else dataset
    return dataset if count == 1 else dataset.repeat(count)


def make_csv_dataset(
    file_pattern: Any,
    batch_size: int,
    column_names: Sequence[str] | None = None,
    column_defaults: Sequence[Any] | None = None,
    label_name: str | None = None,
    select_columns: Sequence[Any] | None = None,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    header: bool = True,
    num_epochs: int | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: int = 10000,
    shuffle_seed: Any = None,
    prefetch_buffer_size: int | None = None,
    num_parallel_reads: int | None = None,
    sloppy: bool = False,
    num_rows_for_inference: int | None = 100,
    compression_type: str | None = None,
    ignore_errors: bool = False,
    encoding: str = "utf-8",
) -> Dataset:
    """Batches from CSV files, as dicts of columns, or with `label_name`, pairs of that and a label.

    Names come from the header, and without `column_defaults`, types from the first rows. By default
    the records are shuffled and repeated without end.
    """
    paths = [path for x in nest.flatten(file_pattern) for path in sorted(gfile.glob(os.fspath(x)))]
    if not paths:
        raise ValueError(f"No files match {file_pattern!r}.")
    if len(field_delim.encode()) != 1:
        raise ValueError(f"field_delim must be one byte, but is {field_delim!r}.")
    require_kind(compression := compression_type or "")
    split = Splitter(field_delim.encode(), use_quote_delim)
    if column_names is None and not header:
        raise ValueError("Files without a header need column_names.")
    names = list(column_names or ())
    for path in paths if column_names is None else ():
        found = _header(path, _records(path, compression, split), encoding)
        if found != (names := names or found):
            raise ValueError(f"{path} has the columns {found}, but {paths[0]} has {names}.")
    if repeated := [name for name, count in collections.Counter(names).items() if count > 1]:
        raise ValueError(f"More than one column is named {repeated[0]!r}.")
    wanted = range(len(names)) if select_columns is None else select_columns
    chosen = sorted({_position(column, names, "select_columns") for column in wanted})
    if len(chosen) < len(wanted):
        raise ValueError(f"select_columns names a column twice: {select_columns}.")
    if column_defaults is None:
        files = {path: _records(path, compression, split) for path in paths}
        rows = list(itertools.islice(_sample(files, len(names), header), num_rows_for_inference))
        absent = b"", na_value.encode()
        texts = ([row[index] for row in rows if row[index] not in absent] for index in chosen)
        column_defaults = [zeros([1], dtype) for dtype in map(_narrowest, texts)]
    if len(column_defaults) != len(chosen):
        raise ValueError(
            f"{len(chosen)} columns are read, but {len(column_defaults)} have defaults."
        )
    names = [names[index] for index in chosen]
    if label_name is not None:
        _position(label_name, names, "label_name")

    def read(path: Any) -> Dataset:
        dialect = header, field_delim, use_quote_delim, na_value
        columns = None if select_columns is None else chosen
        records = CsvDataset(path, column_defaults, compression, None, *dialect, columns)
        return records.ignore_errors() if ignore_errors else records

    def named(*columns: Any) -> Any:
        features = collections.OrderedDict(zip(names, columns))
        return features if label_name is None else (features, features.pop(label_name))

    dataset = Dataset.from_tensor_slices(paths)
    dataset = dataset.shuffle(len(paths), shuffle_seed) if shuffle else dataset
    dataset = _from_files(dataset, read, num_parallel_reads, sloppy)
    dataset = _epochs(dataset, num_epochs, shuffle, shuffle_buffer_size, shuffle_seed)
    return dataset.batch(batch_size, num_epochs is None).map(named).prefetch(prefetch_buffer_size)


def _from_files(paths: Dataset, read: Any, readers: int | None, sloppy: bool) -> Dataset:
    if readers in (None, 1):
        return paths.flat_map(read)
    return paths.interleave(read, None if readers == AUTOTUNE else readers, 1, readers, not sloppy)


def make_batched_features_dataset(
    file_pattern: Any,
    batch_size: int,
    features: Mapping[str, Any],
    reader: Callable[..., Dataset] | None = None,
    label_key: str | None = None,
    reader_args: Sequence[Any] | None = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: int = 10000,
    shuffle_seed: Any = None,
    prefetch_buffer_size: int | None = None,
    reader_num_threads: int | None = None,
    parser_num_threads: int | None = None,
    sloppy_ordering: bool = False,
    drop_final_batch: bool = False,
) -> Dataset:
    """Batches of parsed `tf.train.Example`s, from TFRecords or what `reader` opens."""
    if label_key is not None and label_key not in features:
        raise ValueError(f"label_key is {label_key!r}, but the features are {list(features)}.")

    def read(path: Any) -> Dataset:
        return (reader or TFRecordDataset)(path, *reader_args or ())

    def parse(*records: Any) -> Any:
        parsed = io.parse_example(records[-1], features)
        return parsed if label_key is None else (parsed, parsed.pop(label_key))

    paths = Dataset.list_files(file_pattern, shuffle, shuffle_seed)
    dataset = _from_files(paths, read, reader_num_threads, sloppy_ordering)
    dataset = _epochs(dataset, num_epochs, shuffle, shuffle_buffer_size, shuffle_seed)
    dataset = dataset.batch(batch_size, drop_final_batch or num_epochs is None)
    return dataset.map(parse, parser_num_threads).prefetch(prefetch_buffer_size)
