"""Which ops a run would execute, worked out from the protos alone.

Each node and each function is visited once, from a stack, so depth and cycles cost nothing.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tailrace_base.errors import InvalidArgumentError, NotFoundError
from tailrace_formats import schemas


def reachable_ops(graph_def: Any, fetches: Iterable[str], feeds: Iterable[str] = ()) -> set[str]:
    """The op types that running some tensors or nodes would execute, given the tensors fed.

    Functions that are called, or named in an attribute, are looked into and not listed themselves.
    """
    nodes = {node.name: node for node in graph_def.node}
    fed = {name if ":" in name else f"{name}:0" for name in feeds}

    def is_given(name: str) -> bool:
        if name[:1] == "^":  # Waiting for a placeholder that is fed does not run it.
            node = nodes.get(name[1:])
            return node is not None and node.op.startswith("Placeholder") and f"{name[1:]}:0" in fed
        return name in fed or f"{name}:0" in fed

    fetches = list(fetches)
    if missing := [name for name in fetches if _node_name(name) not in nodes]:
        raise NotFoundError(f"The graph has nothing named {', '.join(map(repr, missing))}.")
    functions = {function.signature.name: function for function in graph_def.library.function}
    reached = _walk(nodes, fetches, is_given, "the graph")
    pending = list(reached & functions.keys())
    while pending:
        found = _walk_function(functions[pending.pop()], functions) - reached
        reached |= found
        pending += [name for name in found if name in functions]
    return reached - functions.keys()


def _node_name(name: str) -> str:
    return name.removeprefix("^").partition(":")[0]


def _walk(
    nodes: dict[str, Any], roots: list[str], is_given: Callable[[str], bool], where: str
) -> set[str]:
    """The ops and functions that the nodes behind `roots` name."""
    names, seen, stack = set(), set(), list(roots)
    while stack:
        wanted = stack.pop()
        if (name := _node_name(wanted)) in seen or is_given(wanted):
            continue
        if name not in nodes:
            raise InvalidArgumentError(f"{wanted!r} is used in {where}, which has no such node.")
        seen.add(name)
        node = nodes[name]
        names.add(node.op)
        stack += node.input
        if _may_name_functions(node.op):
            names.update(_named_functions(node))
    return names


def _walk_function(function: Any, functions: dict[str, Any]) -> set[str]:
    def has_effects(op: str) -> bool:
        if op in functions:
            return functions[op].signature.is_stateful
        schema = schemas.find(op)
        return schema is None or schema.stateful

    nodes = {node.name: node for node in function.node_def}
    arguments = {argument.name for argument in function.signature.input_arg}
    roots = [*function.ret.values(), *(f"^{name}" for name in function.control_ret.values())]
    roots += [f"^{name}" for name, node in nodes.items() if has_effects(node.op)]

    def is_given(name: str) -> bool:
        return name in arguments or (
            _node_name(name) in arguments and _node_name(name) not in nodes
        )

    return _walk(nodes, roots, is_given, f"the function {function.signature.name!r}")


@functools.lru_cache(maxsize=4096)
def _may_name_functions(op: str) -> bool:
    schema = schemas.find(op)
    return schema is None or any("func" in attr.kind for attr in schema.attrs.values())


def _named_functions(node: Any) -> Iterator[str]:
    values = list(node.attr.values())
    while values:
        value = values.pop()
        for function in (value.func, *value.list.func):
            if function.name:
                yield function.name
                values += function.attr.values()
