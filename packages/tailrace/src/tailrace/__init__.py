"""TensorFlow's models and programs, without TensorFlow: `import tailrace as tf`."""

from tailrace_base import errors
from tailrace_formats import DType, dtypes
from tailrace_formats.dtypes import as_dtype
from tailrace_tensors import Tensor, TensorShape, constant, convert_to_tensor, raw_ops

__all__ = [
    "DType",
    "Tensor",
    "TensorShape",
    "as_dtype",
    "constant",
    "convert_to_tensor",
    "dtypes",
    "errors",
    "raw_ops",
]
globals().update({dtype.name: dtype for dtype in dtypes.ALL})
