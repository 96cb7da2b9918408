"""`tf.experimental.dlpack`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_dlpack import from_dlpack, to_dlpack

__all__ = ["from_dlpack", "to_dlpack"]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
