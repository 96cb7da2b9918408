"""`tf.data`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_data import (
    AUTOTUNE, Dataset, DatasetSpec, FixedLengthRecordDataset, INFINITE_CARDINALITY, Iterator,
    IteratorSpec, NumpyIterator, Options, TFRecordDataset, TextLineDataset, ThreadingOptions,
    UNKNOWN_CARDINALITY,
)

__all__ = [
    "AUTOTUNE", "Dataset", "DatasetSpec", "FixedLengthRecordDataset", "INFINITE_CARDINALITY",
    "Iterator", "IteratorSpec", "NumpyIterator", "Options", "TFRecordDataset", "TextLineDataset",
    "ThreadingOptions", "UNKNOWN_CARDINALITY", "experimental",
]

if TYPE_CHECKING:
    from tailrace.data import experimental
else:
    __getattr__ = fallback(__name__)
