"""`tf.train.experimental`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_graphs import PythonState

__all__ = ["PythonState"]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
