"""TensorFlow's graphs and SavedModels, run op by op or compiled by XLA."""

from tailrace_graphs._building.graph import (
    Graph,
    get_default_graph,
    get_default_session,
    reset_default_graph,
)
from tailrace_graphs._building.operations import Operation
from tailrace_graphs._checkpoints.checkpoint import Checkpoint, CheckpointOptions
from tailrace_graphs._checkpoints.manager import CheckpointManager, checkpoints_iterator
from tailrace_graphs._checkpoints.views import CheckpointView, TrackableView
from tailrace_graphs._compiler.plan import supported_ops
from tailrace_graphs._loading.saved_models import load
from tailrace_graphs._saving.options import LoadOptions, SaveOptions, VariablePolicy
from tailrace_graphs._saving.saved_models import contains_saved_model, save
from tailrace_graphs._to_jax import to_jax
from tailrace_graphs._tracing.concrete import ConcreteFunction
from tailrace_graphs._tracing.function import (
    PolymorphicFunction,
    function,
    functions_run_eagerly,
    run_functions_eagerly,
)
from tailrace_graphs._tracing.kinds import TraceType
from tailrace_graphs._v1.importing import import_graph_def, import_meta_graph, load_into_session
from tailrace_graphs._v1.nodes import (
    get_collection,
    global_variables,
    global_variables_initializer,
    local_variables_initializer,
    placeholder,
    tables_initializer,
    trainable_variables,
)
from tailrace_graphs._v1.session import Session
from tailrace_tensors.extend import Asset, PythonState, TrackableResource

__all__ = [
    "Asset",
    "Checkpoint",
    "CheckpointManager",
    "CheckpointOptions",
    "CheckpointView",
    "ConcreteFunction",
    "Graph",
    "LoadOptions",
    "Operation",
    "PolymorphicFunction",
    "PythonState",
    "SaveOptions",
    "Session",
    "TraceType",
    "TrackableResource",
    "TrackableView",
    "VariablePolicy",
    "checkpoints_iterator",
    "contains_saved_model",
    "function",
    "functions_run_eagerly",
    "get_collection",
    "get_default_graph",
    "get_default_session",
    "global_variables",
    "global_variables_initializer",
    "import_graph_def",
    "import_meta_graph",
    "load",
    "load_into_session",
    "local_variables_initializer",
    "placeholder",
    "reset_default_graph",
    "run_functions_eagerly",
    "save",
    "supported_ops",
    "tables_initializer",
    "to_jax",
    "trainable_variables",
]
