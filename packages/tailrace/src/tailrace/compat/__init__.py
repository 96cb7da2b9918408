"""`tf.compat`."""

import sys

import tailrace as v2
from tailrace._names import fallback
from tailrace.compat import v1
from tailrace_tensors.compat import (
    as_bytes,
    as_str,
    as_str_any,
    as_text,
    bytes_or_text_types,
    complex_types,
    dimension_at_index,
    dimension_value,
    integral_types,
    path_to_str,
    real_types,
)

__all__ = [
    "as_bytes",
    "as_str",
    "as_str_any",
    "as_text",
    "bytes_or_text_types",
    "complex_types",
    "dimension_at_index",
    "dimension_value",
    "integral_types",
    "path_to_str",
    "real_types",
    "v1",
]

sys.modules[f"{__name__}.v2"] = v2  # For `import tensorflow.compat.v2 as tf`.
__getattr__ = fallback(__name__)
