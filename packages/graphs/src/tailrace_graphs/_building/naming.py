"""Giving a TF1 graph's node the `name=` that an API function was called with.

Eager code has no use for names, so API functions do not pay to hand theirs on. It is read from
the call stack here. Each op of the call takes the name from the one before it, which moves into a
scope of that name. So the last op, which gives the result, ends up with it.
"""

from __future__ import annotations

import re
import sys
from types import FrameType
from typing import TYPE_CHECKING

from tailrace_tensors.extend import scoped

if TYPE_CHECKING:
    from tailrace_graphs._building.graph import Graph
    from tailrace_graphs._building.operations import Operation

_UNFIT = re.compile(r"[^A-Za-z0-9_./-]|^[^A-Za-z0-9.]")
_OURS = ("tailrace_tensors.", "tailrace_graphs._building.", "tailrace_graphs._control.")


def _named_call() -> FrameType | None:
    """The frame of the API function that the program called, if it was given a name."""
    frame: FrameType | None = sys._getframe()
    outermost = None
    while frame and frame.f_globals.get("__name__", "").startswith(_OURS):
        code, frame, inner = frame.f_code, frame.f_back, frame
        takes_name = "name" in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        if takes_name and code.co_name[0] != "_":
            outermost = inner
    is_api = outermost and outermost.f_globals["__name__"].startswith(_OURS[0])
    return outermost if outermost and is_api and outermost.f_locals["name"] else None


class Names:
    """The call that is under way, and the node that has its name for now."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._call: FrameType | None = None
        self._name = ""

    def next(self, op: str, name: str | None) -> str:
        """A free name for the next node."""
        graph, call = self._graph, None if name or self._graph.building_function else _named_call()
        if call is None:
            return self._free(name or op)
        if call is not self._call:
            self._call, self._name = call, self._free(call.f_locals["name"])
        if op == "Const":
            return graph.unique_name(f"{self._name}/Const")
        if self._name in graph._nodes:
            self._move(graph.get_operation_by_name(self._name))
        return self._name

    def _free(self, name: str) -> str:
        return self._graph.unique_name(_UNFIT.sub(".", scoped(name)))

    def _move(self, op: Operation) -> None:
        graph, name = self._graph, self._graph.unique_name(f"{op.name}/{op.type}")
        graph._nodes[name], graph._operations[name] = graph._nodes.pop(op.name), op
        del graph._operations[op.name]
        op.name = op._node_def.name = name
