"""`tf.test`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_gradients.test import compute_gradient

__all__ = ["compute_gradient"]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
