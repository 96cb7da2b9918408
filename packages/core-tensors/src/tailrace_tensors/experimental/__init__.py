"""`tf.experimental`."""

from tailrace_tensors._values.partitions import RowPartition
from tailrace_tensors.ragged._shapes import DynamicRaggedShape

__all__ = ["DynamicRaggedShape", "RowPartition"]
