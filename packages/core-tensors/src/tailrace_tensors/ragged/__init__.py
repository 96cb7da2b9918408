"""`tf.ragged`: making and arranging tensors whose rows differ in length.

The rest of the API reaches ragged tensors through `_overloads`.
"""

from tailrace_tensors.ragged._building import (
    constant,
    cross,
    cross_hashed,
    map_flat_values,
    range,
    row_splits_to_segment_ids,
    segment_ids_to_row_splits,
)
from tailrace_tensors.ragged._gathering import boolean_mask, stack_dynamic_partitions
from tailrace_tensors.ragged._layout import stack

__all__ = [
    "boolean_mask",
    "constant",
    "cross",
    "cross_hashed",
    "map_flat_values",
    "range",
    "row_splits_to_segment_ids",
    "segment_ids_to_row_splits",
    "stack",
    "stack_dynamic_partitions",
]
