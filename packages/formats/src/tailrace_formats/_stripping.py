"""Takes the checks and prints out of a stored graph.

Each node keeps its name and still waits for its inputs, so no edge or signature has to change.
"""

from __future__ import annotations

import collections
from typing import Any

_REPLACEMENTS = {
    "Assert": "NoOp",
    "PrintV2": "NoOp",
    "CheckNumerics": "Identity",
    "Print": "Identity",
}


def strip_debug_ops(graph_def: Any) -> dict[str, int]:
    """Change a `GraphDef` and its functions in place. Gives how many of each op were replaced."""
    bodies = [graph_def.node, *(function.node_def for function in graph_def.library.function)]
    found = [node for body in bodies for node in body if node.op in _REPLACEMENTS]
    counts = collections.Counter(node.op for node in found)
    for node in found:
        node.op = _REPLACEMENTS[node.op]
        passed = int(node.op == "Identity")
        after = (f"^{edge.removeprefix('^').partition(':')[0]}" for edge in node.input[passed:])
        node.input[passed:] = list(dict.fromkeys(after))
        for name in list(node.attr):
            if not (name.startswith("_") or (passed and name == "T")):
                del node.attr[name]
    return dict(sorted(counts.items()))
