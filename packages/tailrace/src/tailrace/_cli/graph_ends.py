"""Works out the inputs and outputs of a graph that has no signature to declare them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from tailrace_formats import schemas

Nodes = Mapping[str, Any]

# A graph that was trained from a dataset is fed where the dataset's values came in.
_SOURCES = ("Placeholder", "PlaceholderV2", "PlaceholderWithDefault", "IteratorGetNext")
_SAVER = re.compile(r"save(_\d+)?/")
_LEFT_OVER = re.compile(r"/(switch_[tf]|pred_id)$|assert", re.IGNORECASE)


def node_name(name: str) -> str:
    """The node behind "a", "a:1" or "^a"."""
    return name.removeprefix("^").partition(":")[0]


def tensor_name(name: str) -> str:
    """A tensor's full name: "a:0" for "a" or "^a"."""
    return name if ":" in name else f"{node_name(name)}:0"


def inputs(nodes: Nodes, fetches: Iterable[str], fed: Iterable[str] = ()) -> list[str]:
    """The placeholders that some tensors depend on, when the tensors `fed` are given."""
    seen, stack, found = set(map(tensor_name, fed)), list(fetches), []
    while stack:
        name = tensor_name(stack.pop())
        if name in seen or (node := nodes.get(node_name(name))) is None:
            continue
        seen.add(name)
        if node.op in _SOURCES:
            found.append(name.removesuffix(":0"))
        if node.op != "IteratorGetNext":
            stack += node.input
    return sorted(found)


def likely_outputs(nodes: Nodes) -> list[str]:
    """The values that depend on an input, and that only gradients and summaries use, if any do."""
    users: dict[str, list[str]] = {}
    for name, node in nodes.items():
        if "gradients" not in name and not node.op.endswith("Summary"):
            for source in node.input:
                users.setdefault(node_name(source), []).append(name)
    stack = [name for name, node in nodes.items() if node.op in _SOURCES and not _SAVER.match(name)]
    reached: set[str] = set()
    while stack:
        found = set(users.get(stack.pop(), ())) - reached
        reached |= found
        stack += found
    ends = reached - users.keys()
    return [f"{name}:0" for name, node in nodes.items() if name in ends and _is_value(node)]


def _is_value(node: Any) -> bool:
    """Whether a node is there for its value: it is no update, and no remnant of control flow."""
    if node.op.endswith(("Exit", "Switch")) or _LEFT_OVER.search(node.name):
        return False
    if (schema := schemas.find(node.op)) is None:
        return True
    is_update = any(a.is_ref for a in schema.inputs) or node.op.startswith("Iterator")
    return bool(schema.outputs) and not is_update
