"""The form in which graphs are compiled: lists of nodes over values that are assigned once.

There are no calls and no control edges: a block's nodes run in the order of its list. Branches and
loops hold blocks of their own, which may use any value of the blocks around them.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from tailrace_formats import DType
from tailrace_tensors.extend import Effect, Op

OWN_OPS = "Tailrace"  # How the ops of `tf.distribute` begin, which no file can hold.
# The ops at which replicas meet. The host runs them, unless all replicas are one program.
SUM_OF_REPLICAS, JOIN_OF_REPLICAS = COLLECTIVES = "TailraceReplicaSum", "TailraceReplicaJoin"


@dataclasses.dataclass(eq=False, slots=True)
class Value:
    """A tensor. At run time it lives in the position `slot` of one list, the environment.

    Attributes:
        node: what computes it, as output `index`; a loop also owns its parameters.
        constant: the value itself, if it is known before any call.
        invariant: it is the same in every call until a variable changes, or for ever.
        is_fake: it only fills the place of what another branch gives, and may have any shape.
    """

    slot: int
    dtype: DType | None
    node: Node | None = None
    index: int = 0
    constant: Any = None
    invariant: bool = False
    is_fake: bool = False


# TF1's conditionals: a node runs only if each predicate, tested in turn, has the given truth.
Guard = tuple[tuple[Value, bool], ...]


@dataclasses.dataclass(eq=False, slots=True)
class Block:
    """Nodes in running order, and the values that they yield."""

    nodes: list[Node] = dataclasses.field(default_factory=list)
    results: list[Value] = dataclasses.field(default_factory=list)

    def walk(self) -> Iterator[Node]:
        """Every node, each before those that it holds."""
        for node in self.nodes:
            yield node
            for block in node.blocks:
                yield from block.walk()


@dataclasses.dataclass(eq=False, slots=True, kw_only=True)
class Node:
    """One step of a block.

    Attributes:
        effect: the strongest effect of this node and of those that it holds.
        captures: the values from outside that its blocks use.
        on_host: XLA cannot run it.
        refusal: why XLA refused it, if that is how it came to the host.
        folds: it runs on NumPy while tracing, because a shape depends on it.
    """

    name: str
    inputs: list[Value]
    guard: Guard = ()
    outputs: list[Value] = dataclasses.field(default_factory=list)
    blocks: Sequence[Block] = ()
    effect: Effect = Effect.NONE
    captures: Sequence[Value] = ()
    on_host: bool = False
    refusal: str = ""
    folds: bool = False

    def predicates(self) -> list[Value]:
        """The values that decide whether and how this runs, and so must be concrete."""
        return [predicate for predicate, _ in self.guard]

    def uses(self) -> list[Value]:
        """Every value that has to be there before this runs."""
        return [*self.inputs, *self.captures, *self.predicates()]

    @property
    def kind(self) -> str:
        """The op's name, for messages."""
        return type(self).__name__

    def meets_replicas(self) -> bool:
        """Whether it is a collective, or holds one."""
        return any(node.kind in COLLECTIVES for node in Block([self]).walk())


@dataclasses.dataclass(eq=False, slots=True, kw_only=True)
class Apply(Node):
    """Runs a kernel."""

    op: Op

    @property
    def kind(self) -> str:
        return self.op.name


@dataclasses.dataclass(eq=False, slots=True, kw_only=True)
class Missing(Node):
    """An op without a kernel. Its one output stands for all that it has."""

    op_name: str


@dataclasses.dataclass(eq=False, slots=True, kw_only=True)
class Merge(Node):
    """Gives the first input whose guard in `options` holds, and that input's label."""

    options: list[Guard]
    labels: list[int]

    def predicates(self) -> list[Value]:
        return [predicate for guard in (self.guard, *self.options) for predicate, _ in guard]


@dataclasses.dataclass(eq=False, slots=True, kw_only=True)
class Branch(Node):
    """Runs the block that its one input picks.

    An `If` has the blocks (else, then). A `Case` takes its last block for an index out of range.
    """

    is_case: bool


@dataclasses.dataclass(eq=False, slots=True, kw_only=True)
class Loop(Node):
    """Has the blocks (condition, body), over `parameters` that start as its inputs."""

    parameters: list[Value]


def holds(guard: Guard, env: Sequence[Any]) -> bool:
    """Whether a guard lets its node run."""
    return all(env[p.slot] is not None and bool(env[p.slot]) is truth for p, truth in guard)


def truth(value: Any) -> Any:
    """A tensor as the condition of an `If` or a `While`: a scalar's truth, or else not empty."""
    if value.ndim:
        return value.size > 0
    return value if value.dtype == bool else value.astype(bool)
