"""`tf.distribute`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_graphs.distribute import (
    DistributedDataset, DistributedIterator, DistributedValues, InputContext, MirroredStrategy,
    MultiWorkerMirroredStrategy, OneDeviceStrategy, ReduceOp, ReplicaContext, Strategy, TPUStrategy,
    get_replica_context, get_strategy, has_strategy, in_cross_replica_context,
)

__all__ = [
    "DistributedDataset", "DistributedIterator", "DistributedValues", "InputContext",
    "MirroredStrategy", "MultiWorkerMirroredStrategy", "OneDeviceStrategy", "ReduceOp",
    "ReplicaContext", "Strategy", "TPUStrategy", "get_replica_context", "get_strategy",
    "has_strategy", "in_cross_replica_context",
]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
