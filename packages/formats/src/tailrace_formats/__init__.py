"""TensorFlow's bytes on disk: protocol buffers, op schemas, checkpoints and SavedModels."""

from tailrace_formats import dtypes, protos, schemas
from tailrace_formats._tensor_protos import (
    MAX_TENSOR_BYTES,
    Shape,
    make_ndarray,
    make_tensor_proto,
    shape_from_proto,
    shape_to_proto,
)
from tailrace_formats.dtypes import DType

__all__ = [
    "MAX_TENSOR_BYTES",
    "DType",
    "Shape",
    "dtypes",
    "make_ndarray",
    "make_tensor_proto",
    "protos",
    "schemas",
    "shape_from_proto",
    "shape_to_proto",
]
