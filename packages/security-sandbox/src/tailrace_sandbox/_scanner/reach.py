"""Which nodes and functions some entry points can run.

A graph is followed along its edges. Of a function that is reached, every node counts, since
runtimes differ in what they prune. Each is visited once, from a stack.
"""

from __future__ import annotations

import enum
import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tailrace_formats import schemas
from tailrace_sandbox._scanner.ops import PURE

MAX_BRANCHES = 32  # Past this, the arguments of a Case are not followed.
# Ops that pass their inputs straight on: how many they keep, and the attributes that they call.
_CALLS = {
    **dict.fromkeys(("PartitionedCall", "StatefulPartitionedCall"), (0, ("f",))),
    **dict.fromkeys(("If", "StatelessIf"), (1, ("then_branch", "else_branch"))),
    **dict.fromkeys(("Case", "StatelessCase"), (1, ("branches",))),
    **dict.fromkeys(("While", "StatelessWhile"), (0, ("body", "cond"))),
}
LOOPS = ("While", "StatelessWhile")
_TENSOR = re.compile(r"[^^:]+:(0|[1-9][0-9]{0,8})")
AMBIGUOUS = "its names are repeated or cannot be told apart"


class Origin(enum.Enum):
    """Where a value comes from."""

    ASSET = enum.auto()
    CHECKPOINT = enum.auto()  # The prefix of the model's own variables.
    EMPTY = enum.auto()  # The constant "".
    OTHER = enum.auto()


class Trail(NamedTuple):
    """The end of a call path."""

    name: str
    before: Trail | None = None


class Scope:
    """One run of a graph, or the body of a function.

    A tensor in `feeds` is always fed. Any output of a node in `exposed` may be.
    """

    def __init__(
        self,
        nodes: Mapping[str, Any],
        feeds: Mapping[str, Origin] | None = None,
        exposed: frozenset[str] = frozenset(),
    ) -> None:
        self.nodes, self.exposed = nodes, exposed
        self.feeds = {name: x for name, x in (feeds or {}).items() if _TENSOR.fullmatch(name)}
        self.name = ""
        self.reached: set[str] = set()
        self.callees: dict[str, list[Body]] = {}  # By node, for the calls that are followed.
        self._inputs: dict[str, list[str]] = {}
        self._ops: dict[str, str] = {}

    def op(self, name: str) -> str:
        """A node's op, or "" if there is no such node."""
        if name not in self._ops:
            self._ops[name] = self.nodes[name].op if name in self.nodes else ""
        return self._ops[name]

    def inputs(self, name: str) -> list[str]:
        """A node's inputs, without its control edges."""
        if name not in self._inputs:
            self._inputs[name] = [text for text in self.nodes[name].input if text[:1] != "^"]
        return self._inputs[name]

    def fed(self, edge: str) -> Origin | None:
        """What is fed in place of an edge. Any unusual way to spell it counts as not fed."""
        return self.feeds.get(edge if ":" in edge else f"{edge}:0")


_OUTSIDE = Scope({}, {f"{origin.name}:0": origin for origin in Origin})  # What calls an object.


class Body(Scope):
    """A function, with the arguments of each call. An opaque one may be given anything."""

    def __init__(self, function: Any, trail: Trail) -> None:
        super().__init__({node.name: node for node in function.node_def})
        signature = function.signature
        self.name, self.function, self.trail = signature.name, function, trail
        self.parameters = {argument.name: i for i, argument in enumerate(signature.input_arg)}
        self.outputs = {argument.name: i for i, argument in enumerate(signature.output_arg)}
        self.results = [function.ret.get(argument.name, "") for argument in signature.output_arg]
        self.calls: list[tuple[Scope, Sequence[str]]] = []
        self.loops: list[tuple[Scope, str]] = []  # The While nodes that run it.
        # A template's arguments may be lists, and TensorFlow swaps the versions of an interface.
        self.is_plain = not signature.attr and not _interface(function)
        self.is_opaque = not self.is_plain


class Site(NamedTuple):
    """A node that may run, and how it was first reached."""

    scope: Scope
    node: Any
    trail: Trail


class Flaw(NamedTuple):
    """Something that runtimes could read in different ways."""

    name: str
    trail: Trail
    cause: str


class Program:
    """All that one view of a model can run. `suspects` are its nodes that are not plainly pure."""

    def __init__(self, functions: Mapping[str, Any], skipped: Iterable[str] = ()) -> None:
        self._functions, self._skipped = functions, set(skipped)
        self._versions = defaultdict(list)
        for name, function in functions.items():
            if interface := _interface(function):
                self._versions[interface].append(name)
        self._pending: list[Body] = []
        self.runs: dict[Scope, None] = {}
        self.bodies: dict[str, Body] = {}
        self.suspects: list[Site] = []
        self.flaws: list[Flaw] = []

    def run(self, scope: Scope, roots: Iterable[str], entry: str) -> None:
        """Reach some nodes of a graph, and all that they need."""
        self.runs[scope], trail = None, Trail(entry)
        for node in walk(scope, roots):
            self._visit(scope, node, trail)
        self._finish()

    def call(self, name: str, captures: Sequence[Origin], entry: str) -> None:
        """Reach a function, whose last arguments are `captures`."""
        if body := self._body(name, Trail(entry)):
            origins = [Origin.OTHER] * (len(body.parameters) - len(captures)) + list(captures)
            body.calls.append((_OUTSIDE, [origin.name for origin in origins]))
        self._finish()

    def _body(self, name: str, trail: Trail) -> Body | None:
        if name not in self._functions:  # TensorFlow would run an op of that name.
            self.flaws.append(Flaw(name, trail, "it is called, but is not in the library"))
        elif name not in self.bodies and name not in self._skipped:
            self.bodies[name] = Body(self._functions[name], Trail(name, trail))
            self._pending.append(self.bodies[name])
        return self.bodies.get(name)

    def _finish(self) -> None:
        while self._pending:
            body = self._pending.pop()
            function, trail = body.function, body.trail
            names = [*body.parameters, *body.nodes]
            count = len(function.signature.input_arg) + len(function.node_def)
            if not are_distinct(names, count) or len(body.outputs) < len(body.results):
                self.flaws.append(Flaw(body.name, trail.before or trail, AMBIGUOUS))
            body.reached = set(body.nodes)
            for node in body.nodes.values():
                self._visit(body, node, trail)
            defaults = (attr.default_value for attr in function.signature.attr)
            versions = self._versions.pop(_interface(function), [])
            self._expose([*_named_functions(defaults), *versions], trail)

    def _visit(self, scope: Scope, node: Any, trail: Trail) -> None:
        op = node.op
        if op in PURE and not _takes_functions(op):
            return
        if op not in PURE and op not in self._functions:
            self.suspects.append(Site(scope, node, trail))
        kept, attrs = _CALLS.get(op, (0, ()))
        values = dict(node.attr)
        called = [values.pop(name) for name in attrs if name in values]
        functions = [function for value in called for function in value.list.func or [value.func]]
        names = [op] if op in self._functions else [function.name for function in functions]
        nested = (value for function in functions for value in function.attr.values())
        self._expose(_named_functions([*values.values(), *nested]), trail)
        if names and not self._follow(scope, node, names, kept, trail):
            self._expose(names, trail)

    def _follow(self, scope: Scope, node: Any, names: list[str], kept: int, trail: Trail) -> bool:
        """Record a call's arguments and callees, unless there is any doubt about them."""
        if not all(names) or len(names) > MAX_BRANCHES:
            return False
        bodies = [body for name in names if (body := self._body(name, trail))]
        arguments = scope.inputs(node.name)[kept:]
        if len(bodies) < max(len(names), len(_CALLS.get(node.op, (0, ()))[1])) or not all(
            body.is_plain and len(body.parameters) == len(arguments) for body in bodies
        ):
            return False
        name, is_loop = node.name, node.op in LOOPS
        for body in bodies:
            if is_loop:
                body.loops.append((scope, name))
            else:
                body.calls.append((scope, arguments))
        scope.callees[name] = bodies[:1] if is_loop else bodies
        return True

    def _expose(self, names: Iterable[str], trail: Trail) -> None:
        for name in filter(None, names):
            if body := self._body(name, trail):
                body.is_opaque = True


def are_distinct(names: Iterable[str], count: int) -> bool:
    """Whether there are `count` different names, none of which could be read as an edge."""
    return len({name for name in names if name and ":" not in name and name[0] != "^"}) == count


def node_name(edge: str) -> str:
    """The node in "node", "node:1", "node:output:1" or "^node"."""
    return edge.removeprefix("^").partition(":")[0]


def walk(scope: Scope, roots: Iterable[str]) -> Iterator[Any]:
    """The nodes that `roots` need and that `scope` has not yet reached."""
    stack = list(roots)
    while stack:
        name = node_name(stack.pop())
        if name not in scope.reached and (node := scope.nodes.get(name)) is not None:
            scope.reached.add(name)
            stack += [e for e in node.input if not scope.fed(e)] if scope.feeds else node.input
            yield node


def _interface(function: Any) -> bytes:
    return function.attr["api_implements"].s if "api_implements" in function.attr else b""


@functools.cache
def _takes_functions(op: str) -> bool:
    schema = schemas.find(op)
    return schema is None or any("func" in attr.kind for attr in schema.attrs.values())


def _named_functions(attrs: Iterable[Any]) -> Iterator[str]:
    values = list(attrs)
    while values:
        value = values.pop()
        for function in (value.func, *value.list.func):
            yield function.name
            values += function.attr.values()
