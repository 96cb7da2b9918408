"""`tf.distribute`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_graphs.distribute import (
    CrossDeviceOps, DistributedDataset, DistributedIterator, DistributedValues,
    HierarchicalCopyAllReduce, InputContext, InputOptions, InputReplicationMode, MirroredStrategy,
    MultiWorkerMirroredStrategy, NcclAllReduce, OneDeviceStrategy, ReduceOp, ReductionToOneDevice,
    ReplicaContext, RunOptions, Strategy, StrategyExtended, TPUStrategy, experimental_set_strategy,
    get_replica_context, get_strategy, has_strategy, in_cross_replica_context,
)

__all__ = [
    "CrossDeviceOps", "DistributedDataset", "DistributedIterator", "DistributedValues",
    "HierarchicalCopyAllReduce", "InputContext", "InputOptions", "InputReplicationMode",
    "MirroredStrategy", "MultiWorkerMirroredStrategy", "NcclAllReduce", "OneDeviceStrategy",
    "ReduceOp", "ReductionToOneDevice", "ReplicaContext", "RunOptions", "Strategy",
    "StrategyExtended", "TPUStrategy", "cluster_resolver", "experimental",
    "experimental_set_strategy", "get_replica_context", "get_strategy", "has_strategy",
    "in_cross_replica_context",
]

if TYPE_CHECKING:
    from tailrace.distribute import cluster_resolver
    from tailrace.distribute import experimental
else:
    __getattr__ = fallback(__name__)
