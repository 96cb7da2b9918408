"""`tf.compat.v1.train`."""

from tailrace.compat.v1._lookup import fallback
from tailrace.train import (
    BytesList,
    Example,
    Feature,
    FeatureList,
    FeatureLists,
    Features,
    FloatList,
    Int64List,
    SequenceExample,
    latest_checkpoint,
    list_variables,
    load_checkpoint,
    load_variable,
)
from tailrace_formats import CheckpointReader as NewCheckpointReader
from tailrace_graphs import import_meta_graph

__all__ = [
    "BytesList",
    "Example",
    "Feature",
    "FeatureList",
    "FeatureLists",
    "Features",
    "FloatList",
    "Int64List",
    "NewCheckpointReader",
    "SequenceExample",
    "import_meta_graph",
    "latest_checkpoint",
    "list_variables",
    "load_checkpoint",
    "load_variable",
]

__getattr__ = fallback(__name__)
