"""`tf.nn.experimental`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_tensors.nn.experimental import general_dropout, stateless_dropout

__all__ = ["general_dropout", "stateless_dropout"]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
