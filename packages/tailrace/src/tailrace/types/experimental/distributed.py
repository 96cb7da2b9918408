"""`tf.types.experimental.distributed`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_graphs.distribute import Mirrored, PerReplica

__all__ = ["Mirrored", "PerReplica"]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
