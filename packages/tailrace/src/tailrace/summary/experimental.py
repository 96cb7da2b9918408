"""`tf.summary.experimental`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_tensors.summary.experimental import get_step, set_step, summary_scope, write_raw_pb

__all__ = ["get_step", "set_step", "summary_scope", "write_raw_pb"]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
