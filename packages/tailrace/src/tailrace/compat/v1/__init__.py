"""`tf.compat.v1`: graphs and sessions. Any other name is the one that `tf` has."""

from typing import Any

import tailrace
from tailrace.compat.v1 import saved_model, train
from tailrace_formats.protos import (
    AttrValue,
    ConfigProto,
    GPUOptions,
    GraphDef,
    MetaGraphDef,
    NodeDef,
    RunMetadata,
    RunOptions,
    TensorInfo,
)
from tailrace_graphs import (
    Graph,
    Session,
    get_collection,
    get_default_graph,
    get_default_session,
    global_variables,
    global_variables_initializer,
    import_graph_def,
    local_variables_initializer,
    placeholder,
    reset_default_graph,
    tables_initializer,
    trainable_variables,
)

__all__ = [
    "AttrValue",
    "ConfigProto",
    "GPUOptions",
    "Graph",
    "GraphDef",
    "MetaGraphDef",
    "NodeDef",
    "RunMetadata",
    "RunOptions",
    "Session",
    "TensorInfo",
    "get_collection",
    "get_default_graph",
    "get_default_session",
    "global_variables",
    "global_variables_initializer",
    "import_graph_def",
    "local_variables_initializer",
    "placeholder",
    "reset_default_graph",
    "saved_model",
    "tables_initializer",
    "train",
    "trainable_variables",
]


def __getattr__(name: str) -> Any:
    if name.startswith("_") or not hasattr(tailrace, name):
        raise AttributeError(f"module 'tailrace.compat.v1' has no attribute {name!r}")
    return getattr(tailrace, name)
