"""What is known here of distributed input. tailrace-data divides the datasets."""

from __future__ import annotations

import enum
from typing import NamedTuple


class DistributedDataset:
    """A dataset whose elements have a part for each replica. With one, a dataset stays itself."""


class DistributedIterator:
    """A position in a `DistributedDataset`."""


class InputContext:
    """Tells a function that makes a dataset which part of the input it is for."""

    def __init__(
        self,
        num_input_pipelines: int = 1,
        input_pipeline_id: int = 0,
        num_replicas_in_sync: int = 1,
    ) -> None:
        self.num_input_pipelines, self.input_pipeline_id = num_input_pipelines, input_pipeline_id
        self.num_replicas_in_sync = num_replicas_in_sync

    def get_per_replica_batch_size(self, global_batch_size: int) -> int:
        """Each replica's share of a batch, which must divide evenly."""
        size, rest = divmod(global_batch_size, self.num_replicas_in_sync)
        if rest:
            raise ValueError(
                f"{self.num_replicas_in_sync} replicas cannot share {global_batch_size}."
            )
        return size


class InputReplicationMode(enum.Enum):
    """For whom a function makes a dataset."""

    PER_WORKER, PER_REPLICA = "PER_WORKER", "PER_REPLICA"


class InputOptions(NamedTuple):
    """Of these, the replication mode counts. A batch moves to its device when its step starts."""

    experimental_fetch_to_device: bool | None = None
    experimental_replication_mode: InputReplicationMode = InputReplicationMode.PER_WORKER
    experimental_place_dataset_on_device: bool = False
    experimental_per_replica_buffer_size: int = 1


class ValueContext:
    """Tells a function which replica its value is for."""

    def __init__(self, replica_id_in_sync_group: int = 0, num_replicas_in_sync: int = 1) -> None:
        self.replica_id_in_sync_group = replica_id_in_sync_group
        self.num_replicas_in_sync = num_replicas_in_sync
