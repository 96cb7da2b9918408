"""`tf.compat`: text and bytes, and shapes as TF1 gave them."""

from __future__ import annotations

import numbers
import os
from typing import Any

import numpy as np

from tailrace_tensors._values.shapes import Dimension, TensorShape

__all__ = [
    "Dimension",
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
]

bytes_or_text_types = (bytes, str)
integral_types = (numbers.Integral, np.integer)
real_types = (numbers.Real, np.integer, np.floating)
complex_types = (numbers.Complex, np.number)


def _checked(value: Any, *kinds: type) -> Any:
    if not isinstance(value, kinds):
        raise TypeError(f"Expected bytes or a string, but got {value!r:.60}.")
    return value


def as_bytes(bytes_or_text: Any, encoding: str = "utf-8") -> bytes:
    """Bytes, from bytes or a string."""
    value = _checked(bytes_or_text, bytes, bytearray, str)
    return value.encode(encoding) if isinstance(value, str) else bytes(value)


def as_text(bytes_or_text: Any, encoding: str = "utf-8") -> str:
    """A string, from bytes or a string."""
    value = _checked(bytes_or_text, bytes, str)
    return value if isinstance(value, str) else value.decode(encoding)


as_str = as_text


def as_str_any(value: Any, encoding: str = "utf-8") -> str:
    """`str(value)`, except that bytes are decoded."""
    return value.decode(encoding) if isinstance(value, bytes) else str(value)


def path_to_str(path: Any) -> Any:
    """A path object as a string. Anything else stays as it is."""
    return as_str_any(os.fspath(path)) if isinstance(path, os.PathLike) else path


def dimension_value(dimension: Any) -> Any:
    """A size as a number or None, though it may be a `Dimension`."""
    return dimension.value if isinstance(dimension, Dimension) else dimension


def dimension_at_index(shape: TensorShape, index: int) -> Dimension:
    """One size of a shape, as a `Dimension`."""
    return Dimension(shape[index])
