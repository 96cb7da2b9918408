"""Reading graphs and functions as stored: names, edges, order, and the limits on their size."""

from __future__ import annotations

import collections
import copy
import functools
import heapq
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from tailrace_base.errors import InvalidArgumentError, NotFoundError, ResourceExhaustedError
from tailrace_formats import protos, schemas
from tailrace_tensors.extend import Effect, kernels

MAX_NESTING = 64  # Calls, branches and loops within one another.
MAX_NODES = 2_000_000  # In one plan, with every call written out.
CONTROL = -1
ENTERS, EXITS = ("Enter", "RefEnter"), ("Exit", "RefExit")
# The attributes through which calls, branches and loops run functions.
CALLEES = {
    **dict.fromkeys(("PartitionedCall", "StatefulPartitionedCall", "BatchFunction"), ("f",)),
    **dict.fromkeys(("If", "StatelessIf"), ("else_branch", "then_branch")),
    **dict.fromkeys(("Case", "StatelessCase"), ("branches",)),
    **dict.fromkeys(("While", "StatelessWhile"), ("cond", "body")),
}


class Port(NamedTuple):
    """One output of a node. In a function, `position` counts from the output named `argument`."""

    node: str
    position: int = 0
    argument: str = ""


def parse_port(text: str) -> Port:
    """Read "node", "node:1", "node:output:1" or "^node"."""
    if text.startswith("^"):
        return Port(text[1:], CONTROL)
    node, colon, rest = text.partition(":")
    if not colon:
        return Port(node)
    argument, _, index = rest.rpartition(":")
    if not index.isdecimal():
        return Port(node, 0, rest)
    return Port(node, int(index[:18]), argument)


def callees(node_def: Any, functions: Container[str]) -> list[str]:
    """The functions that a node runs."""
    if node_def.op not in CALLEES and node_def.op in functions:
        return [node_def.op]
    attrs = [node_def.attr[name] for name in _function_attrs(node_def.op) if name in node_def.attr]
    return [function.name for attr in attrs for function in attr.list.func or [attr.func]]


@functools.lru_cache(4096)
def _function_attrs(op: str) -> Iterable[str]:
    schema = schemas.find(op) if op in kernels() else None
    return CALLEES.get(op) or (schema.function_attrs if schema else ())


def _substitute(attrs: Mapping[str, Any], values: Mapping[str, Any], function: str) -> None:
    for attr in attrs.values():
        if label := attr.placeholder:
            if label not in values or not values[label].WhichOneof("value"):
                raise InvalidArgumentError(f"A call of {function!r} lacks the attribute {label!r}.")
            attr.CopyFrom(values[label])
        else:
            for inner in attr.list.func or [attr.func]:
                _substitute(inner.attr, values, function)


class Library:
    """Functions by name."""

    def __init__(self, function_defs: Iterable[Any] = ()) -> None:
        self.functions = {function.signature.name: function for function in function_defs}
        self._instances: dict[str, Any] = {}
        self._sizes: dict[str, int] = {}

    def instance(self, name: str, attrs: Iterable[tuple[str, bytes]]) -> str:
        """The name of a function in which serialized `attrs` stand for the placeholders, if any."""
        if not (wanted := [attr.name for attr in self[name].signature.attr]):
            return name
        given = {key: value for key, value in attrs if key in wanted}
        if (label := f"{name}[{given}]") not in self._instances:
            function = copy.deepcopy(self[name])
            values = {attr.name: attr.default_value for attr in function.signature.attr}
            values |= {key: protos.AttrValue.FromString(value) for key, value in given.items()}
            for node in function.node_def:
                _substitute(node.attr, values, name)
            self._instances[label] = function
        return label

    def __getitem__(self, name: str) -> Any:
        if name in self._instances:
            return self._instances[name]
        if name not in self.functions:
            raise NotFoundError(f"The graph calls a function {name!r} that its library lacks.")
        return self.functions[name]

    def size(self, name: str, depth: int = 0) -> int:
        """A function's nodes, with every call written out. Refuses one that is past a limit."""
        if name not in self._sizes:
            require_depth(depth, name)
            nodes = self[name].node_def
            inner = [callee for node in nodes for callee in callees(node, self.functions)]
            size = len(nodes) + sum(self.size(callee, depth + 1) for callee in inner)
            require_size(size, name)
            self._sizes[name] = size
        return self._sizes[name]


def require_depth(depth: int, name: str) -> None:
    """Refuse nesting past MAX_NESTING."""
    if depth > MAX_NESTING:
        raise ResourceExhaustedError(
            f"Calls, branches and loops nest past the limit of {MAX_NESTING} at {name!r}. A "
            "function that calls itself cannot be run."
        )


def require_size(size: int, name: str) -> None:
    """Refuse a plan of more than MAX_NODES."""
    if size > MAX_NODES:
        raise ResourceExhaustedError(
            f"With its calls written out, {name!r} is past the limit of {MAX_NODES:,} nodes."
        )


class Frame(NamedTuple):
    """The nodes that make up one TF1 loop."""

    enters: list[str]
    merges: list[str]
    exits: list[str]
    conditions: set[str]


class Body:
    """The nodes of a graph or a function, cut down to those that `roots` need.

    A TF1 loop counts as one node, named by `frame_of`, that stands between its Enters and Exits.
    """

    def __init__(
        self, nodes: Mapping[str, Any], roots: Iterable[Port], given: Container[Port]
    ) -> None:
        self.nodes = nodes
        self.inputs: dict[str, list[Port]] = {}
        self.frames: dict[str, Frame] = collections.defaultdict(lambda: Frame([], [], [], set()))
        self.frame_of: dict[str, str] = {}
        self._visits = collections.Counter[str]()
        pending = list(roots)
        while pending:
            port = pending.pop()
            if port.node not in self.inputs and port not in given:
                if port.node not in nodes:
                    raise InvalidArgumentError(
                        f"The graph uses a node {port.node!r} that it lacks."
                    )
                self.inputs[port.node] = ports = [parse_port(i) for i in nodes[port.node].input]
                pending += ports
        for name in self.inputs:
            self._join_frame(name)

    def count_visit(self, frame: str) -> None:
        """Refuse loops that double at each level, since a condition and a body each get a copy."""
        self._visits[frame] += 1
        if self._visits[frame] > MAX_NESTING:
            raise ResourceExhaustedError(
                f"The conditions and bodies around the {frame} use it past the limit of "
                f"{MAX_NESTING} times."
            )

    def _source(self, name: str, position: int, *ops: str) -> str | None:
        ports = self.inputs.get(name, ())
        source = ports[position].node if position < len(ports) else ""
        return source if source in self.inputs and self.nodes[source].op in ops else None

    def _frame_name(self, enter: str) -> str:
        return f"loop {self.nodes[enter].attr['frame_name'].s.decode(errors='replace')}"

    def _enter_of(self, merge: str) -> str | None:
        for first in (0, 1):
            if self._source(merge, 1 - first, "NextIteration", "RefNextIteration"):
                return self._source(merge, first, *ENTERS)
        return None

    def _join_frame(self, name: str) -> None:
        op = self.nodes[name].op
        if op in ENTERS:
            self.frames[self._frame_name(name)].enters.append(name)
        elif op in ("Merge", "RefMerge") and (enter := self._enter_of(name)):
            self.frames[self._frame_name(enter)].merges.append(name)
        elif op in EXITS:
            switch = self._source(name, 0, "Switch", "RefSwitch") or ""
            enter = self._enter_of(self._source(switch, 0, "Merge", "RefMerge") or "")
            if not (enter and (condition := self._source(switch, 1, "LoopCond"))):
                raise InvalidArgumentError(
                    f"The Exit node {name!r} does not end a well-formed loop."
                )
            self.frame_of[name] = self._frame_name(enter)
            self.frames[self.frame_of[name]].exits.append(name)
            self.frames[self.frame_of[name]].conditions.add(condition)

    def outside_loops(self, ports: list[Port]) -> list[Port]:
        """Those of `ports` that are not within a TF1 loop, where they run only as part of it."""
        if not self.frames:
            return ports
        users, pending = collections.defaultdict(list), []
        for name, inputs in self.inputs.items():
            sources = [port.node for port in inputs if port.node in self.inputs]
            pending += [] if sources else [(name, 0)]
            for source in sources:
                users[source].append(name)
        depths: dict[str, int] = {}
        while pending:
            name, depth = pending.pop()
            if name not in depths:
                op = self.nodes[name].op
                depths[name] = depth + (op in ENTERS) - (op in EXITS)
                pending += [(user, depths[name]) for user in users[name]]
        return [port for port in ports if not depths.get(port.node)]

    def in_order(self, roots: Iterable[Port], is_given: Callable[[Port], bool]) -> Iterator[str]:
        """The nodes and loops that `roots` need, each after its inputs, with writes put off.

        So a fetch that no edge orders against a training step sees the variables before it.
        """
        needs: dict[str, set[str]] = {}
        users = collections.defaultdict(list)
        pending = [port.node for port in roots if not is_given(port)]
        while pending:
            if (name := pending.pop()) in needs:
                continue
            if name in self.frame_of:
                sources = [self.frame_of[name]]
            elif name in self.inputs:
                sources = [port.node for port in self.inputs[name] if not is_given(port)]
            else:
                sources = self.frames[name].enters
            needs[name] = set(sources)
            for source in dict.fromkeys(sources):
                users[source].append(name)
            pending += sources
        ranks = {name: (self._writes(name), -rank, name) for rank, name in enumerate(needs)}
        ready = sorted(ranks[name] for name, sources in needs.items() if not sources)
        while ready:
            name = heapq.heappop(ready)[2]
            yield name
            del needs[name]
            for user in users[name]:
                needs[user].remove(name)
                if not needs[user]:
                    heapq.heappush(ready, ranks[user])
        if needs:
            raise InvalidArgumentError(
                f"The graph has a cycle that is not a loop, at {min(needs)!r}."
            )

    def _writes(self, name: str) -> bool:
        kernel = name in self.inputs and kernels().get(self.nodes[name].op)
        return bool(kernel and kernel.effect is Effect.WRITES)
