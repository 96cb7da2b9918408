"""`tf.distribute.cluster_resolver`: what tells a process of its cluster, and of its own task."""

from __future__ import annotations

import abc
import collections
import json
import os
from typing import Any, Self

from tailrace_graphs.distribute._clusters import ClusterSpec
from tailrace_tensors import config

__all__ = [
    "ClusterResolver",
    "SimpleClusterResolver",
    "TFConfigClusterResolver",
    "TPUClusterResolver",
]


class ClusterResolver(abc.ABC):
    """A cluster, in which this process is the task `task_id` of the job `task_type`."""

    task_type: str | None = None
    task_id: int | None = None
    rpc_layer: str | None = None
    environment: str | None = ""

    @abc.abstractmethod
    def cluster_spec(self) -> ClusterSpec:
        """All its tasks."""

    def master(
        self, task_type: str | None = None, task_id: int | None = None, rpc_layer: str | None = None
    ) -> str:
        """The address of a task, by default this one. It is empty if there is no other."""
        cluster, job = self.cluster_spec(), task_type or self.task_type
        if job is None or sum(map(cluster.num_tasks, cluster.jobs)) < 2:
            return ""
        address = cluster.task_address(job, (self.task_id or 0) if task_id is None else task_id)
        return f"{layer}://{address}" if (layer := rpc_layer or self.rpc_layer) else address

    def num_accelerators(
        self, task_type: str | None = None, task_id: int | None = None, config_proto: Any = None
    ) -> dict[str, int]:
        """How many of each kind this machine has, as every worker must."""
        kinds = (device.device_type for device in config.list_logical_devices())
        return collections.Counter(kind for kind in kinds if kind != "CPU")


class SimpleClusterResolver(ClusterResolver):
    """The cluster and the task that it is given."""

    def __init__(
        self,
        cluster_spec: ClusterSpec,
        master: str = "",
        task_type: str | None = None,
        task_id: int | None = None,
        environment: str | None = "",
        num_accelerators: dict[str, int] | None = None,
        rpc_layer: str | None = None,
    ) -> None:
        self._cluster, self._master = ClusterSpec(cluster_spec), master
        self.task_type, self.task_id, self._accelerators = task_type, task_id, num_accelerators
        self.environment, self.rpc_layer = environment, rpc_layer

    def cluster_spec(self) -> ClusterSpec:
        """All its tasks."""
        return self._cluster

    def master(
        self, task_type: str | None = None, task_id: int | None = None, rpc_layer: str | None = None
    ) -> str:
        """The address of a task, or else the one that was given as `master`."""
        address = self._master
        if task_type is not None and task_id is not None:
            address = self._cluster.task_address(task_type, task_id)
        return f"{layer}://{address}" if (layer := rpc_layer or self.rpc_layer) else address

    def num_accelerators(
        self, task_type: str | None = None, task_id: int | None = None, config_proto: Any = None
    ) -> dict[str, int]:
        """Those that were given."""
        return self._accelerators or {}


class TFConfigClusterResolver(ClusterResolver):
    """The cluster and the task that the variable TF_CONFIG describes, in JSON."""

    def __init__(
        self,
        task_type: str | None = None,
        task_id: int | None = None,
        rpc_layer: str | None = None,
        environment: str | None = None,
    ) -> None:
        text = os.environ.get("TF_CONFIG", "").strip() or "{}"
        try:
            given = json.loads(text)
            task, self._cluster = given.get("task", {}), ClusterSpec(given.get("cluster", {}))
            index = task.get("index") if task_id is None else task_id
            self.task_id = None if index is None else int(index)
        except (ValueError, TypeError, AttributeError) as error:
            raise ValueError(
                'TF_CONFIG must be JSON such as {"cluster": {"worker": ["a:2222", "b:2222"]}, '
                f'"task": {{"type": "worker", "index": 0}}}}, but is {text!r:.300}: {error}'
            ) from None
        self.task_type, self.environment = task_type or task.get("type"), environment
        self.rpc_layer = rpc_layer or given.get("rpc_layer")

    def cluster_spec(self) -> ClusterSpec:
        """All its tasks."""
        return self._cluster


class TPUClusterResolver(ClusterResolver):
    """The TPU of this machine, whatever it is called. Raises ValueError if there is none."""

    def __init__(
        self, tpu: Any = None, zone: Any = None, project: Any = None, job_name: str = "worker"
    ) -> None:
        if not config.list_physical_devices("TPU"):
            raise ValueError(
                "This machine has no TPU, or the extra `tpu` is not installed. A program has to "
                "run on the TPU's own host."
            )
        self.task_type, self.task_id = job_name, 0

    @classmethod
    def connect(cls, tpu: Any = None, zone: Any = None, project: Any = None) -> Self:
        """The resolver. JAX starts the TPU itself."""
        return cls(tpu, zone, project)

    def cluster_spec(self) -> ClusterSpec:
        """An empty one, since JAX finds a slice's other hosts."""
        return ClusterSpec({})

    def get_master(self) -> str:
        """The same as `master`."""
        return self.master()
