"""`tf.train`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_formats import (
    get_checkpoint_state, latest_checkpoint, list_variables, load_checkpoint, load_variable,
)
from tailrace_formats.protos import (
    BytesList, ClusterDef, Example, Feature, FeatureList, FeatureLists, Features, FloatList,
    Int64List, JobDef, SequenceExample,
)
from tailrace_graphs import (
    Checkpoint, CheckpointManager, CheckpointOptions, CheckpointView, TrackableView,
    checkpoints_iterator,
)
from tailrace_graphs.distribute import ClusterSpec

__all__ = [
    "BytesList", "Checkpoint", "CheckpointManager", "CheckpointOptions", "CheckpointView",
    "ClusterDef", "ClusterSpec", "Example", "Feature", "FeatureList", "FeatureLists", "Features",
    "FloatList", "Int64List", "JobDef", "SequenceExample", "TrackableView", "checkpoints_iterator",
    "experimental", "get_checkpoint_state", "latest_checkpoint", "list_variables",
    "load_checkpoint", "load_variable",
]

if TYPE_CHECKING:
    from tailrace.train import experimental
else:
    __getattr__ = fallback(__name__)
