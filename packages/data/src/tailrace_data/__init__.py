"""`tf.data`: input pipelines that work on chunks of elements.

Each name is imported on first use, since every process that runs an op imports this package for
its kernels.
"""

import importlib
from typing import TYPE_CHECKING, Any

__all__ = [
    "AUTOTUNE",
    "INFINITE_CARDINALITY",
    "UNKNOWN_CARDINALITY",
    "Dataset",
    "DatasetSpec",
    "FixedLengthRecordDataset",
    "Iterator",
    "IteratorSpec",
    "NumpyIterator",
    "Optional",
    "OptionalSpec",
    "Options",
    "TFRecordDataset",
    "TFRecordOptions",
    "TFRecordWriter",
    "TextLineDataset",
    "ThreadingOptions",
    "experimental",
]

if TYPE_CHECKING:
    from tailrace_data import experimental
    from tailrace_data._api.dataset import Dataset
    from tailrace_data._api.iterators import Iterator, NumpyIterator, Optional
    from tailrace_data._api.options import Options, ThreadingOptions
    from tailrace_data._api.readers import (
        FixedLengthRecordDataset,
        TextLineDataset,
        TFRecordDataset,
    )
    from tailrace_data._api.specs import DatasetSpec, IteratorSpec, OptionalSpec
    from tailrace_data._files.records import TFRecordOptions, TFRecordWriter
else:
    _MODULES = {
        "_api.dataset": "Dataset",
        "_api.iterators": "Iterator NumpyIterator Optional",
        "_api.options": "Options ThreadingOptions",
        "_api.readers": "FixedLengthRecordDataset TextLineDataset TFRecordDataset",
        "_api.specs": "DatasetSpec IteratorSpec OptionalSpec",
        "_files.records": "TFRecordOptions TFRecordWriter",
    }

    def __getattr__(name: str) -> Any:
        if name == "experimental":
            return importlib.import_module(f"{__name__}.{name}")
        for module, names in _MODULES.items():
            if name in names.split():
                value = getattr(importlib.import_module(f"{__name__}.{module}"), name)
                return globals().setdefault(name, value)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


AUTOTUNE = -1
INFINITE_CARDINALITY, UNKNOWN_CARDINALITY = -1, -2
