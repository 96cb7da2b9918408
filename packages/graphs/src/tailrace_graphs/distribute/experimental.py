"""`tf.distribute.experimental`, and the calls with which TPU programs start."""

from __future__ import annotations

from typing import Any

from tailrace_base.errors import NotFoundError, UnimplementedError
from tailrace_graphs.distribute import _strategies as strategies
from tailrace_graphs.distribute._inputs import ValueContext
from tailrace_graphs.distribute._options import CommunicationImplementation, CommunicationOptions
from tailrace_graphs.distribute.cluster_resolver import TPUClusterResolver
from tailrace_tensors import config

__all__ = [
    "CommunicationImplementation",
    "CommunicationOptions",
    "MultiWorkerMirroredStrategy",
    "TPUStrategy",
    "ValueContext",
    "experimental_connect_to_cluster",
    "initialize_tpu_system",
]


class MultiWorkerMirroredStrategy(strategies.MultiWorkerMirroredStrategy):
    """The same strategy, with its older arguments."""

    def __init__(
        self, communication: Any = CommunicationImplementation.AUTO, cluster_resolver: Any = None
    ) -> None:
        super().__init__(cluster_resolver)


class TPUStrategy(strategies.TPUStrategy):
    """The same strategy, with its older arguments."""

    def __init__(self, tpu_cluster_resolver: Any = None, device_assignment: Any = None) -> None:
        super().__init__(tpu_cluster_resolver, device_assignment)


def experimental_connect_to_cluster(
    cluster_spec_or_resolver: Any,
    job_name: str = "localhost",
    task_index: int = 0,
    protocol: str | None = None,
    make_master_device_default: bool = True,
    cluster_device_filters: Any = None,
) -> None:
    """Accept this machine's TPU, which needs no connection. No op runs on another machine."""
    if not isinstance(cluster_spec_or_resolver, TPUClusterResolver):
        raise UnimplementedError(
            "Ops cannot be sent to other machines. Run the program on each of them, with a "
            "MultiWorkerMirroredStrategy."
        )


def initialize_tpu_system(cluster_resolver: Any = None) -> None:
    """Have JAX start this machine's TPU."""
    if not config.list_logical_devices("TPU"):
        raise NotFoundError("This machine has no TPU, or the extra `tpu` is not installed.")
