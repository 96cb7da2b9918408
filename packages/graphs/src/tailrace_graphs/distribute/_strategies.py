"""The strategies, which differ only in the devices and the workers that they find."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tailrace_base.errors import NotFoundError, UnimplementedError
from tailrace_graphs.distribute._clusters import ClusterSpec
from tailrace_graphs.distribute._devices import Replicas, device_spec, local_devices
from tailrace_graphs.distribute._strategy import Strategy
from tailrace_graphs.distribute.cluster_resolver import TFConfigClusterResolver
from tailrace_tensors import extend
from tailrace_tensors.extend import jax

_TRAINING_JOBS = "chief", "master", "worker"


class OneDeviceStrategy(Strategy):
    """One replica. It runs on JAX's default device, whichever is named."""

    def __init__(self, device: str) -> None:
        self._use(Replicas(self, [device_spec(device)], None))


class MirroredStrategy(Strategy):
    """A replica on each device named, or else on each GPU, or else on each logical CPU."""

    def __init__(self, devices: Sequence[Any] | None = None, cross_device_ops: Any = None) -> None:
        if isinstance(devices, str):
            raise TypeError(f"devices must be a list of names, such as [{devices!r}].")
        found = devices or local_devices("GPU", "CPU") or ["CPU:0"]
        self._use(Replicas(self, list(map(device_spec, found)), None))


def _addresses(cluster: ClusterSpec, job: Any, task: Any) -> tuple[list[str], int]:
    """Those of the tasks that train, the chief's first, and the position of this one's."""
    if others := sorted({*cluster.jobs, job or "worker"} - {*_TRAINING_JOBS, "evaluator"}):
        raise ValueError(f"A cluster may have a chief, workers and an evaluator, not {others}.")
    tasks = [(j, i) for j in _TRAINING_JOBS if j in cluster.jobs for i in cluster.task_indices(j)]
    if job == "evaluator" or not tasks:
        return [], 0
    if (job, task) not in tasks:
        raise ValueError(f"This task is {job} {task}, which {cluster} does not have.")
    addresses = [cluster.task_address(*pair) for pair in tasks]
    if len(set(addresses)) < len(addresses):
        raise ValueError(f"Each task needs an address of its own, unlike those of {cluster}.")
    return addresses, tasks.index((job, task))


class MultiWorkerMirroredStrategy(Strategy):
    """A replica on each GPU, or else on the CPU, of every worker of a cluster.

    It takes a `cluster_resolver`, by default for TF_CONFIG, and `communication_options`. Making it
    waits for all the workers, and has to come before any computation.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:  # The form that is promised.
        self._start(*args, **kwargs)

    def _start(self, cluster_resolver: Any = None, communication_options: Any = None) -> None:
        self.cluster_resolver = resolver = cluster_resolver or TFConfigClusterResolver()
        job, task, workers = resolver.task_type, resolver.task_id, None
        addresses, index = _addresses(ClusterSpec(resolver.cluster_spec()), job, task)
        if len(addresses) > 1:
            workers = extend.join_workers(addresses, index)
        place = (job, task) if addresses else ()
        devices = [device_spec(x, *place) for x in local_devices("GPU") or ["CPU:0"]]
        self._use(Replicas(self, devices, workers))
        if workers:
            workers.timeout = getattr(communication_options, "timeout_seconds", None) or None


class TPUStrategy(Strategy):
    """A replica on each TPU core. On a slice of several hosts, each runs the same program."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:  # The form that is promised.
        self._start(*args, **kwargs)

    def _start(
        self,
        tpu_cluster_resolver: Any = None,
        experimental_device_assignment: Any = None,
        experimental_spmd_xla_partitioning: bool = False,
    ) -> None:
        if experimental_device_assignment is not None or experimental_spmd_xla_partitioning:
            raise UnimplementedError("A replica has one core: a model cannot be spread over more.")
        if not (found := local_devices("TPU")):
            raise NotFoundError("This machine has no TPU, or the extra `tpu` is not installed.")
        self.cluster_resolver = tpu_cluster_resolver
        workers = extend.join_workers() if jax.process_count() > 1 else None
        self._use(Replicas(self, list(map(device_spec, found)), workers))
