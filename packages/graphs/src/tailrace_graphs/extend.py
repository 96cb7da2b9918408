"""What sibling packages build on: graphs by their `NodeDef`s, and plans.

This is a contract between tailrace's own packages. Programs should use `tailrace_graphs` itself.
"""

from tailrace_graphs._building.functions import needed
from tailrace_graphs._compiler.outline import Part
from tailrace_graphs._compiler.settings import Profile, planning
from tailrace_graphs._compiler.source import parse_port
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
    "Part",
    "Profile",
    "add_node_def",
    "constant_value",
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
    "versions_of",
]
