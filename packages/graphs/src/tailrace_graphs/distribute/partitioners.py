"""`tf.distribute.experimental.partitioners`: into how many shards to cut a tensor along an axis."""

from __future__ import annotations

import dataclasses
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import TensorShape

__all__ = ["FixedShardsPartitioner", "MaxSizePartitioner", "MinSizePartitioner", "Partitioner"]


class Partitioner:
    """A rule. A shard has at least one slice of the axis."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and value < 1:
                raise ValueError(f"{name} must be positive, but is {value}.")

    def __call__(self, shape: Any, dtype: Any, axis: int = 0) -> list[int]:
        """The number of shards along each axis."""
        (shape := TensorShape(shape)).assert_is_fully_defined()
        dtype, counts = dtypes.as_dtype(dtype), [1] * len(shape)
        each = getattr(self, "bytes_per_string", 0) if dtype is dtypes.string else dtype.size
        wanted = self._shards(shape[axis], each * shape.num_elements())
        counts[axis] = max(min(wanted, shape[axis]), 1)
        return counts

    def _shards(self, slices: int, size: int) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define __call__.")


@dataclasses.dataclass
class FixedShardsPartitioner(Partitioner):
    """As many as it is told."""

    num_shards: int

    def _shards(self, slices: int, size: int) -> int:
        return self.num_shards


@dataclasses.dataclass
class MinSizePartitioner(Partitioner):
    """As many as leave each about `min_shard_bytes`, up to `max_shards`."""

    min_shard_bytes: int = 2**18
    max_shards: int = 1
    bytes_per_string: int = 16

    def _shards(self, slices: int, size: int) -> int:
        return min(-(-size // self.min_shard_bytes), self.max_shards)


@dataclasses.dataclass
class MaxSizePartitioner(Partitioner):
    """As few as keep each within `max_shard_bytes`, up to `max_shards`."""

    max_shard_bytes: int
    max_shards: int | None = None
    bytes_per_string: int = 16

    def _shards(self, slices: int, size: int) -> int:
        slices_in_each = max(self.max_shard_bytes * slices // max(size, 1), 1)
        return min(-(-slices // slices_in_each), self.max_shards or slices)
