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
from tailrace_sandbox._scanner.reach import LOOPS, Body, Origin, Program, Scope

_EDGE = re.compile(r"([^:]+)(?:(?::([A-Za-z_]\w*))?:([0-9]{1,9}))?", re.ASCII)
# These give their first input. ShardedFilespec adds a suffix, which stays in the same folder.
_FORWARDS = {"Identity", "RefIdentity", "Switch", "RefSwitch", "Enter", "RefEnter", "Assign"}
_FORWARDS |= {"StopGradient", "PlaceholderWithDefault", "ShardedFilespec"}
_WRITERS = re.compile("(Resource)?(StridedSlice)?(Assign|Scatter)")
_REFERENCES = ("Variable", "VariableV2")  # TF1's variables, whose output is also their value.


class _Output(NamedTuple):
    """An argument of a function, or a node's output. Only calls and IdentityN tell theirs apart."""

    scope: Scope
    name: str
    label: str = ""
    position: int = 0

    @property
    def op(self) -> str:
        return self.scope.op(self.name)


_Value = _Output | Origin


def _value(scope: Scope, edge: str) -> _Value:
    match = _EDGE.fullmatch(edge)
    if not match or match[1] in scope.exposed:
        return Origin.OTHER
    name, label, position = match.groups()
    if name in scope.callees or scope.op(name) == "IdentityN":
        return scope.fed(edge) or _Output(scope, name, label or "", int(position or 0))
    return scope.fed(edge) or _Output(scope, name)


def _at(scope: Scope, edges: Sequence[str], position: int) -> _Value:
    return _value(scope, edges[position]) if position < len(edges) else Origin.OTHER


def _input(scope: Scope, name: str, position: int) -> _Value:
    return _at(scope, scope.inputs(name), position)


def _copied(output: _Output) -> list[_Value]:
    """The values that an output may be a copy of. There are none if it is made where it stands."""
    scope, name, label, position = output
    if isinstance(scope, Body) and name in scope.parameters:
        if scope.is_opaque:
            return [Origin.OTHER]
        index = scope.parameters[name]
        # Each turn of a loop takes what the loop would give if it ended there.
        turns = [_Output(outer, loop, "", index) for outer, loop in scope.loops]
        return [*(_at(*call, index) for call in scope.calls), *turns]
    if (op := output.op) in _FORWARDS or op == "IdentityN":
        return [_input(scope, name, position)]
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
    shared = output.scope.nodes[output.name].attr.get("shared_name")
    if shared is not None and shared.s not in (b"", schemas.ANONYMOUS.encode()):
        return [shared.s]
    if isinstance(output.scope, Body):
        return [Origin.OTHER]  # Its caller may name it, or another may claim the path of its call.
    # To TensorFlow, the empty name of a VarHandleOp is a name like any other.
    return [output.name.encode(), *([b""] if output.op == "VarHandleOp" else [])]


def _is_writer(op: str) -> bool:
    """Whether an op can put a string in the variable that is its first input."""
    schema = schemas.find(op) if _WRITERS.match(op) else None
    return bool(schema and (schema.inputs[0].is_ref or schema.inputs[0].dtype is dtypes.resource))


class _Variable:
    """Some variables that cannot be told apart, and all the values that are written to them."""

    def __init__(self) -> None:
        self.values: list[_Value] = []


def _accesses(program: Program) -> Iterator[tuple[_Value, list[_Value]]]:
    """Each handle that is used, and what is written through it."""
    for scope in [*program.runs, *program.bodies.values()]:
        for name in scope.reached:
            if (op := scope.op(name)) in _REFERENCES:
                yield _Output(scope, name), []
            elif op == "ReadVariableOp":
                yield _input(scope, name, 0), []
            elif _is_writer(op):
                is_whole = op in ("Assign", "AssignVariableOp")
                yield _input(scope, name, 0), [_input(scope, name, 1) if is_whole else Origin.OTHER]


def _variables(program: Program) -> dict[Any, _Variable]:
    """The variable of each handle. Handles share one if copies or names connect them."""

    def makers(item: Any) -> list[Any]:
        return (_copied(item) or _names(item)) if isinstance(item, _Output) else []

    accesses = list(_accesses(program))
    handles = [*Origin, *(handle for handle, _ in accesses)]
    users = _reversed(handles, makers)
    variables: dict[Any, _Variable] = {}
    for handle in handles:
        if handle not in variables:
            members = _closure([handle], lambda item: [*makers(item), *users.get(item, ())])
            variables |= dict.fromkeys(members, _Variable())
    for handle, values in accesses:
        variables[handle].values += values
    # A write through a handle of unknown origin may reach any variable.
    return {} if any(variables[origin].values for origin in Origin) else variables


def _is_empty(constant: Any) -> bool:
    value = constant.attr.get("value")
    if value is None or not value.HasField("tensor"):
        return False
    return not value.tensor.tensor_content and not any(value.tensor.string_val)


def origins(program: Program, inputs: Sequence[tuple[Scope, str, int]]) -> list[set[Origin]]:
    """The possible origins of some inputs, each given by its scope, node and position."""
    variables = functools.cache(lambda: _variables(program))  # Most models have no need of them.

    def sources(item: _Output | _Variable) -> list[Any]:
        if isinstance(item, _Variable):
            return item.values or [Origin.OTHER]
        if copied := _copied(item):
            return copied
        scope, name, op = item.scope, item.name, item.op
        if op == "ReadVariableOp" or op in _REFERENCES:
            handle = item if op in _REFERENCES else _input(scope, name, 0)
            return [variables().get(handle, Origin.OTHER)]
        return [Origin.EMPTY if op == "Const" and _is_empty(scope.nodes[name]) else Origin.OTHER]

    values = [_input(*place) for place in inputs]
    users = _reversed(values, sources)
    spread = {origin: _closure([origin], lambda item: users.get(item, ())) for origin in Origin}
    return [{origin for origin in Origin if value in spread[origin]} for value in values]
