"""What sibling packages build on: graphs by their `NodeDef`s, flat functions, and plans.

This is a contract between tailrace's own packages. Programs should use `tailrace_graphs` itself.
"""

from tailrace_graphs._autograph.conversion import convert
from tailrace_graphs._building.function_graphs import scratch_graph, trace
from tailrace_graphs._building.functions import needed
from tailrace_graphs._compiler.callees import Callee, Listing
from tailrace_graphs._compiler.outline import Part
from tailrace_graphs._compiler.settings import Profile, planning
from tailrace_graphs._compiler.source import parse_port
from tailrace_graphs._loading.structures import decode as decode_structure
from tailrace_graphs._saving.structures import encode as encode_structure
from tailrace_graphs._tracing.concrete import plan_for
from tailrace_graphs._v1.editing import (
    add_node_def,
    constant_value,
    extend_graph,
    forget_inputs_and_attrs,
    functions_of,
    node_of,
    nodes_of,
    output_names_of,
    plan_in,
    versions_of,
)
from tailrace_graphs._v1.importing import merge_graph_def, restore_saved_model
from tailrace_graphs._v1.session import plan_of

__all__ = [
    "Callee",
    "Listing",
    "Part",
    "Profile",
    "add_node_def",
    "constant_value",
    "convert",
    "decode_structure",
    "encode_structure",
    "extend_graph",
    "forget_inputs_and_attrs",
    "functions_of",
    "merge_graph_def",
    "needed",
    "node_of",
    "nodes_of",
    "output_names_of",
    "parse_port",
    "plan_for",
    "plan_in",
    "plan_of",
    "planning",
    "restore_saved_model",
    "scratch_graph",
    "trace",
    "versions_of",
]
