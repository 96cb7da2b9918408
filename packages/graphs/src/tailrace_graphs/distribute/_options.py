"""How replicas' values are combined. XLA picks the way, so most options are only accepted."""

from __future__ import annotations

import dataclasses
import enum
from typing import Any, NamedTuple


class ReduceOp(enum.Enum):
    """How the replicas' values are combined."""

    SUM, MEAN = "SUM", "MEAN"


def is_mean(reduce_op: ReduceOp | str) -> bool:
    """Which of the two an argument names."""
    return ReduceOp(reduce_op.upper() if isinstance(reduce_op, str) else reduce_op) is ReduceOp.MEAN


class CommunicationImplementation(enum.Enum):
    """A library of collectives. Whichever is named, CPUs use Gloo and GPUs use NCCL."""

    AUTO, RING, NCCL = "AUTO", "RING", "NCCL"


@dataclasses.dataclass
class CommunicationOptions:
    """Of these, `timeout_seconds` counts: the longest that a worker waits for the others."""

    bytes_per_pack: int = 0
    timeout_seconds: float | None = None
    implementation: CommunicationImplementation = CommunicationImplementation.AUTO

    def __post_init__(self) -> None:
        if self.bytes_per_pack < 0 or (self.timeout_seconds or 0) < 0:
            raise ValueError(f"Neither a size nor a time can be negative, as one is in {self}.")


class RunOptions(NamedTuple):
    """Settings of TensorFlow's TPU compiler, which change nothing here."""

    experimental_enable_dynamic_batch_size: bool = True
    experimental_bucketizing_dynamic_shape: bool = False
    experimental_xla_options: Any = None


class CrossDeviceOps:
    """A choice of algorithm, which `MirroredStrategy` accepts and leaves to XLA."""


@dataclasses.dataclass
class NcclAllReduce(CrossDeviceOps):
    """Asks for NCCL."""

    num_packs: int = 1


@dataclasses.dataclass
class HierarchicalCopyAllReduce(CrossDeviceOps):
    """Asks for sums along a tree of GPUs."""

    num_packs: int = 1


@dataclasses.dataclass
class ReductionToOneDevice(CrossDeviceOps):
    """Asks for sums on one device."""

    reduce_to_device: Any = None
    accumulation_fn: Any = None
