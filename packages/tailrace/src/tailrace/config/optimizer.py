"""`tf.config.optimizer`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_tensors.config.optimizer import (
    get_experimental_options, get_jit, set_experimental_options, set_jit,
)

__all__ = ["get_experimental_options", "get_jit", "set_experimental_options", "set_jit"]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
