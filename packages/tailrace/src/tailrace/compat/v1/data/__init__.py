"""`tf.compat.v1.data`. Its datasets are those of `tf.data`, and its iterators are for sessions."""

from tailrace._names import fallback
from tailrace.compat.v1.data import experimental
from tailrace_data import Dataset, FixedLengthRecordDataset, TextLineDataset, TFRecordDataset
from tailrace_data.v1 import (
    Iterator,
    get_output_classes,
    get_output_shapes,
    get_output_types,
    make_initializable_iterator,
    make_one_shot_iterator,
)

__all__ = [
    "Dataset",
    "FixedLengthRecordDataset",
    "Iterator",
    "TFRecordDataset",
    "TextLineDataset",
    "experimental",
    "get_output_classes",
    "get_output_shapes",
    "get_output_types",
    "make_initializable_iterator",
    "make_one_shot_iterator",
]

__getattr__ = fallback(__name__)
