"""`tf.sysconfig`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_tensors.sysconfig import get_build_info

__all__ = ["get_build_info"]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
