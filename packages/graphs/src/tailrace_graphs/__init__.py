"""TensorFlow's graphs and SavedModels, run op by op or compiled by XLA."""

from tailrace_graphs._building.graph import (
    Graph,
    disable_eager_execution,
    enable_eager_execution,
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
from tailrace_graphs._v1.gradients import gradients, hessians
from tailrace_graphs._v1.importing import import_graph_def, import_meta_graph, load_into_session
from tailrace_graphs._v1.nodes import (
    GraphKeys,
    Print,
    add_to_collection,
    get_collection,
    get_collection_ref,
    placeholder,
    placeholder_with_default,
)
from tailrace_graphs._v1.session import Session
from tailrace_graphs._v1.variables import (
    assign,
    assign_add,
    assign_sub,
    global_variables,
    global_variables_initializer,
    local_variables,
    local_variables_initializer,
    tables_initializer,
    trainable_variables,
    variables_initializer,
)
from tailrace_tensors.extend import Asset, PythonState, TrackableResource

__all__ = [
    "Asset",
    "Checkpoint",
    "CheckpointManager",
    "CheckpointOptions",
    "CheckpointView",
    "ConcreteFunction",
    "Graph",
    "GraphKeys",
    "LoadOptions",
    "Operation",
    "PolymorphicFunction",
    "Print",
    "PythonState",
    "SaveOptions",
    "Session",
    "TraceType",
    "TrackableResource",
    "TrackableView",
    "VariablePolicy",
    "add_to_collection",
    "assign",
    "assign_add",
    "assign_sub",
    "checkpoints_iterator",
    "contains_saved_model",
    "disable_eager_execution",
    "enable_eager_execution",
    "function",
    "functions_run_eagerly",
    "get_collection",
    "get_collection_ref",
    "get_default_graph",
    "get_default_session",
    "global_variables",
    "global_variables_initializer",
    "gradients",
    "hessians",
    "import_graph_def",
    "import_meta_graph",
    "load",
    "load_into_session",
    "local_variables",
    "local_variables_initializer",
    "placeholder",
    "placeholder_with_default",
    "reset_default_graph",
    "run_functions_eagerly",
    "save",
    "supported_ops",
    "tables_initializer",
    "to_jax",
    "trainable_variables",
    "variables_initializer",
]
