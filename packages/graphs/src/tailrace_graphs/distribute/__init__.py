"""`tf.distribute`: a step runs on every replica, each with its own part of a batch.

Within a `tf.function`, `run` traces the step once, and the replicas run it as one SPMD program on
a mesh of JAX devices. Eager code runs for one replica after another.
"""

from tailrace_graphs.distribute import cluster_resolver, experimental, partitioners
from tailrace_graphs.distribute._clusters import ClusterSpec
from tailrace_graphs.distribute._contexts import (
    ReplicaContext,
    experimental_set_strategy,
    get_replica_context,
    get_strategy,
    has_strategy,
    in_cross_replica_context,
)
from tailrace_graphs.distribute._extended import StrategyExtended
from tailrace_graphs.distribute._inputs import (
    DistributedDataset,
    DistributedIterator,
    InputContext,
    InputOptions,
    InputReplicationMode,
)
from tailrace_graphs.distribute._options import (
    CrossDeviceOps,
    HierarchicalCopyAllReduce,
    NcclAllReduce,
    ReduceOp,
    ReductionToOneDevice,
    RunOptions,
)
from tailrace_graphs.distribute._strategies import (
    MirroredStrategy,
    MultiWorkerMirroredStrategy,
    OneDeviceStrategy,
    TPUStrategy,
)
from tailrace_graphs.distribute._strategy import Strategy
from tailrace_graphs.distribute._values import (
    DistributedValues,
    Mirrored,
    PerReplica,
    PerReplicaSpec,
)

__all__ = [
    "ClusterSpec",
    "CrossDeviceOps",
    "DistributedDataset",
    "DistributedIterator",
    "DistributedValues",
    "HierarchicalCopyAllReduce",
    "InputContext",
    "InputOptions",
    "InputReplicationMode",
    "Mirrored",
    "MirroredStrategy",
    "MultiWorkerMirroredStrategy",
    "NcclAllReduce",
    "OneDeviceStrategy",
    "PerReplica",
    "PerReplicaSpec",
    "ReduceOp",
    "ReductionToOneDevice",
    "ReplicaContext",
    "RunOptions",
    "Strategy",
    "StrategyExtended",
    "TPUStrategy",
    "cluster_resolver",
    "experimental",
    "experimental_set_strategy",
    "get_replica_context",
    "get_strategy",
    "has_strategy",
    "in_cross_replica_context",
    "partitioners",
]
