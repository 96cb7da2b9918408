"""`tf.distribute.experimental.partitioners`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_graphs.distribute.partitioners import (
    FixedShardsPartitioner, MaxSizePartitioner, MinSizePartitioner, Partitioner,
)

__all__ = ["FixedShardsPartitioner", "MaxSizePartitioner", "MinSizePartitioner", "Partitioner"]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
