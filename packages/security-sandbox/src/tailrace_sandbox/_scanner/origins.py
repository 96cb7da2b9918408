"""Where the values of some tensors can come from, such as the paths that file ops are given.

A value is followed back only through what copies it unchanged, and through variables. All calls
of a function are taken together, and so are all writes to a variable, in whatever order they run.
"""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tailrace_formats import dtypes, schemas
from tailrace_sandbox._scanner.ops import strings
from tailrace_sandbox._scanner.reach import LOOPS, Body, Origin, Program, Scope

_EDGE = re.compile(r"([^:]+)(?:(?::([A-Za-z_]\w*))?:([0-9]{1,9}))?", re.ASCII)
# These give their first input. ShardedFilespec adds a suffix, which stays in the same folder.
_FORWARDS = frozenset(
    [
        "Identity",
        "RefIdentity",
        "StopGradient",
        "PlaceholderWithDefault",
        "Switch",
        "RefSwitch",
        "Enter",
        "RefEnter",
        "Assign",
        "ShardedFilespec",
    ]
)
_REFERENCES = ("Variable", "VariableV2")  # TF1's variables, whose output is also their value.


class _Output(NamedTuple):
    """An output of a node, or an argument of a function."""

    scope: Scope
    name: str
    label: str = ""
    position: int = 0

    @property
    def op(self) -> str:
        return self.scope.nodes[self.name].op if self.name in self.scope.nodes else ""


_Value = _Output | Origin


def _value(scope: Scope, edge: str) -> _Value:
    match = _EDGE.fullmatch(edge)
    if not match or match[1] in scope.exposed:
        return Origin.OTHER
    return scope.fed(edge) or _Output(scope, match[1], match[2] or "", int(match[3] or 0))


def _at(scope: Scope, edges: Sequence[str], position: int) -> _Value:
    return _value(scope, edges[position]) if position < len(edges) else Origin.OTHER


def _input(scope: Scope, name: str, position: int) -> _Value:
    return _at(scope, scope.inputs(name), position)


def _copied(output: _Output) -> list[_Value]:
    """The values that an output may be a copy of. There are none if it is made where it stands."""
    scope, name, label, position = output
    if isinstance(scope, Body) and name in scope.parameters:
        if scope.is_opaque or label or position:
            return [Origin.OTHER]
        return [_at(*call, scope.parameters[name]) for call in scope.calls]
    if (op := output.op) in _FORWARDS or op == "IdentityN":
        return [_input(scope, name, position if op == "IdentityN" else 0)]
    found = [_input(scope, name, position)] if op in LOOPS and name in scope.callees else []
    for body in scope.callees.get(name, ()):
        start = body.outputs.get(label, len(body.results)) if label and body.name == op else 0
        found.append(_at(body, body.results, start + position))
    return found


def _closure(starts: Iterable[Any], step: Callable[[Any], Iterable[Any]]) -> set[Any]:
    found = set(starts)
    stack = list(found)
    while stack:
        new = {item for item in step(stack.pop()) if item not in found}
        found |= new
        stack += new
    return found


def _reversed(starts: Iterable[Any], step: Callable[[Any], list[Any]]) -> Mapping[Any, list[Any]]:
    """For all that `step` leads to from `starts`, the items that lead straight to it."""
    users = defaultdict(list)

    def noted(item: Any) -> list[Any]:
        for source in (sources := [] if isinstance(item, Origin) else step(item)):
            users[source].append(item)
        return sources

    _closure(starts, noted)
    return users


def _names(output: _Output) -> list[Hashable]:
    """The names of the variable that a node makes. Containers are not told apart."""
    if output.op not in ("VarHandleOp", *_REFERENCES):
        return [Origin.OTHER]
    shared = strings(output.scope.nodes[output.name], "shared_name")
    if shared and shared[0] not in (b"", schemas.ANONYMOUS.encode()) and len(shared) == 1:
        return [*shared]
    if shared is None or len(shared) > 1 or isinstance(output.scope, Body):
        return [Origin.OTHER]  # It goes by the path of its call, which any other may claim.
    # To TensorFlow, the empty name of a VarHandleOp is a name like any other.
    return [output.name.encode(), *([b""] if output.op == "VarHandleOp" else [])]


@functools.lru_cache(4096)
def _is_writer(op: str) -> bool:
    """Whether an op can put a string in the variable that is its first input."""
    schema = (
        schemas.find(op) if re.match("(Resource)?(StridedSlice)?(Assign|Scatter)", op) else None
    )
    return bool(schema and (schema.inputs[0].is_ref or schema.inputs[0].dtype is dtypes.resource))


class _Variables:
    """What is written to each variable. Handles that may be the same one form a group."""

    def __init__(self, program: Program) -> None:
        self._program = program

    def _accesses(self) -> Iterator[tuple[_Value, _Value | None]]:
        """Each handle that is used, and what is written through it."""
        for scope in [*self._program.runs, *self._program.bodies.values()]:
            for name in scope.reached:
                if (op := scope.nodes[name].op) in _REFERENCES:
                    yield _Output(scope, name), None
                elif op == "ReadVariableOp":
                    yield _input(scope, name, 0), None
                elif _is_writer(op):
                    is_whole = op in ("Assign", "AssignVariableOp")
                    value = _input(scope, name, 1) if is_whole else Origin.OTHER
                    yield _input(scope, name, 0), value

    @functools.cached_property
    def groups(self) -> dict[Any, list[_Value]]:
        """By handle, all that its group is given. The handles of a group share one list."""
        accesses = list(self._accesses())

        def makers(item: Any) -> list[Any]:
            return _copied(item) or _names(item) if isinstance(item, _Output) else []

        users = _reversed((handle for handle, _ in accesses), makers)
        groups: dict[Any, list[_Value]] = {}
        for start in [*Origin, *(handle for handle, _ in accesses)]:
            if start not in groups:
                members = _closure([start], lambda item: [*makers(item), *users.get(item, ())])
                groups |= dict.fromkeys(members, [])  # noqa: RUF024
        for handle, value in accesses:
            groups[handle] += [] if value is None else [value]
        # A write through a handle that comes from who knows where may reach any variable.
        return {} if any(groups[origin] for origin in Origin) else groups


def _is_empty(constant: Any) -> bool:
    value = constant.attr.get("value")
    if value is None or not value.HasField("tensor"):
        return False
    return not value.tensor.tensor_content and not any(value.tensor.string_val)


def origins(program: Program, inputs: Sequence[tuple[Scope, str, int]]) -> list[set[Origin]]:
    """The possible origins of some inputs, each given by its scope, node and position."""
    variables = _Variables(program)
    contents: dict[int, list[_Value]] = {}

    def sources(item: _Output | int) -> list[Any]:
        if isinstance(item, int):
            return contents[item] or [Origin.OTHER]
        if copied := _copied(item):
            return copied
        scope, name, op = item.scope, item.name, item.op
        if op == "ReadVariableOp" or op in _REFERENCES:
            handle = _Output(scope, name) if op in _REFERENCES else _input(scope, name, 0)
            group = variables.groups.get(handle, [])
            contents[id(group)] = group
            return [id(group)]
        return [Origin.EMPTY if op == "Const" and _is_empty(scope.nodes[name]) else Origin.OTHER]

    values = [_input(*place) for place in inputs]
    users = _reversed(values, sources)
    spread = {origin: _closure([origin], lambda item: users.get(item, ())) for origin in Origin}
    return [{origin for origin in Origin if value in spread[origin]} for value in values]
