"""`tf.experimental.numpy`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_tensors import Tensor as ndarray
from tailrace_tensors.experimental.numpy import asarray, finfo, select

__all__ = ["asarray", "finfo", "ndarray", "select"]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
