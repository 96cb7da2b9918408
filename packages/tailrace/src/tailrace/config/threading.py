"""`tf.config.threading`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_tensors.config.threading import (
    get_inter_op_parallelism_threads, get_intra_op_parallelism_threads,
    set_inter_op_parallelism_threads, set_intra_op_parallelism_threads,
)

__all__ = [
    "get_inter_op_parallelism_threads", "get_intra_op_parallelism_threads",
    "set_inter_op_parallelism_threads", "set_intra_op_parallelism_threads",
]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
