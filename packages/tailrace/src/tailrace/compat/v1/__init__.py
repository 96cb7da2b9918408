"""`tf.compat.v1`: graphs and sessions. It also has whatever TensorFlow shares with `tf`."""

from tailrace import raw_ops
from tailrace._names import fallback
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
    Summary,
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
from tailrace_tensors import constant, convert_to_tensor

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
    "Summary",
    "TensorInfo",
    "constant",
    "convert_to_tensor",
    "get_collection",
    "get_default_graph",
    "get_default_session",
    "global_variables",
    "global_variables_initializer",
    "import_graph_def",
    "local_variables_initializer",
    "placeholder",
    "raw_ops",
    "reset_default_graph",
    "saved_model",
    "tables_initializer",
    "train",
    "trainable_variables",
]

__getattr__ = fallback(__name__)
