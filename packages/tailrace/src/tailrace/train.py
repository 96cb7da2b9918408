"""`tf.train`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_formats import latest_checkpoint, list_variables, load_checkpoint, load_variable
from tailrace_formats.protos import (
    BytesList, ClusterDef, Example, Feature, FeatureList, FeatureLists, Features, FloatList,
    Int64List, JobDef, SequenceExample,
)

__all__ = [
    "BytesList", "ClusterDef", "Example", "Feature", "FeatureList", "FeatureLists", "Features",
    "FloatList", "Int64List", "JobDef", "SequenceExample", "latest_checkpoint", "list_variables",
    "load_checkpoint", "load_variable",
]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
