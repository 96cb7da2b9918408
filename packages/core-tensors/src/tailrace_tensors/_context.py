"""Who sees a thread's ops: the graph that takes them as nodes, and the tapes that record them.

A tape belongs to the graph, or to the eager code, in which it was opened. So entering a graph
hides the tapes outside it, which later see the whole call, branch or loop as one op.
"""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from tailrace_formats import schemas

if TYPE_CHECKING:
    from tailrace_tensors._values.tensors import Tensor
    from tailrace_tensors._values.variables import Variable


class Record:
    """One op that ran or was added to a graph, with flat lists of inputs and outputs.

    Attributes:
        attrs: every attribute, as the plain values of `tailrace_formats.schemas`.
        rule: `rule(record, gradients, wanted)`, to use in place of the registered gradient.
        node: the graph's operation, whose own list of outputs this shares.
    """

    __slots__ = ("attrs", "inputs", "node", "outputs", "rule", "type")

    def __init__(
        self,
        type: str,
        attrs: Mapping[str, Any],
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        rule: Callable[..., Any] | None = None,
        node: Any = None,
    ) -> None:
        self.type, self.attrs, self.inputs, self.outputs = type, attrs, inputs, outputs
        self.rule, self.node = rule, node

    def get_attr(self, name: str) -> Any:
        """An attribute as TensorFlow gives it, with strings as bytes and lists as lists."""
        if (schema := schemas.find(self.type)) is None or name not in schema.attrs:
            raise ValueError(f"{self.type} has no attribute {name!r}.")
        kind = schema.attrs[name].kind
        return schemas.attr_as_stored(schemas.encode_attr(self.attrs[name], kind))


class Recorder(Protocol):
    """A tape or an accumulator. `orders` is how often it may differentiate one op's results."""

    orders: int

    def tracks(self, tensor: Tensor) -> bool:
        """Whether it would record an op on this tensor."""

    def record(self, op: Record) -> None:
        """An op has run. Assigning to `op.outputs` changes what its caller gets."""

    def accessed(self, variable: Variable) -> None:
        """A variable is about to be read."""


class GraphBuilder(Protocol):
    """What this package needs of a graph."""

    building_function: bool

    @property
    def outer(self) -> GraphBuilder | None:
        """Where a function's graph is being traced."""

    def add_op(
        self, op: str, inputs: Sequence[Tensor], attrs: dict[str, Any], name: str | None = None
    ) -> Any:
        """Add a node, and return it. Inputs from outside the graph are captured."""

    def add_constant(self, value: Tensor, name: str | None = None) -> Tensor:
        """An eager tensor as a constant of the graph."""

    def add_variable(self, variable: Variable, initial_value: Tensor) -> None:
        """Give a new variable its value, or the nodes that stand for it."""

    def accessed(self, variable: Variable) -> None:
        """A variable is about to be read."""

    def control_dependencies(self, control_inputs: Any) -> contextlib.AbstractContextManager[None]:
        """A block whose nodes run after these."""

    def add_branches(self, *arguments: Any) -> Any:
        """The result of one of some functions, given `(selector, functions, is_case, name)`."""

    def add_loop(self, *arguments: Any) -> Any:
        """The result of a `while_loop`, given those of its arguments that matter."""

    def scratch(self) -> contextlib.AbstractContextManager[Any]:
        """A block whose nodes are thrown away."""


class Distribution(Protocol):
    """Where a thread stands within a strategy of `tf.distribute`."""

    @property
    def key(self) -> Hashable:
        """What a `tf.function` has to be traced anew for, if anything."""

    @property
    def index(self) -> int | None:
        """The local replica whose copies of variables are used, or None for all."""

    @property
    def replicas(self) -> int:
        """How many there are, on all workers."""

    def replica_id(self) -> Tensor | None:
        """Within one of several replicas, its number."""

    def adopt(self, variable: Variable) -> None:
        """Give a new variable a copy for each replica."""


class Context(threading.local):
    """`is_observed` is all that a plain eager op looks at."""

    graph: Any = None
    recorders: tuple[Recorder, ...] = ()
    is_observed = False
    distribution: Distribution | None = None
    global_seed: int | None = None  # It is set on the class, for all threads.

    @property
    def seed(self) -> int | None:
        """The random seed of the graph that is being built, or else the global one."""
        return self.global_seed if self.graph is None else self.graph.seed

    def set(self, graph: GraphBuilder | None, recorders: tuple[Recorder, ...]) -> None:
        """Send this thread's ops there from now on."""
        self.graph, self.recorders = graph, recorders
        self.is_observed = graph is not None or bool(recorders)

    def set_for_all_threads(self, graph: GraphBuilder | None) -> None:
        """Send there the ops of this thread, and of those that never had a graph or a tape."""
        Context.graph, Context.is_observed = graph, graph is not None
        self.set(graph, ())

    @contextlib.contextmanager
    def using(
        self, graph: GraphBuilder | None, recorders: tuple[Recorder, ...] = ()
    ) -> Iterator[None]:
        """Send a block's ops to a graph, or run them if that is None, with only these tapes."""
        before = self.graph, self.recorders
        self.set(graph, recorders)
        try:
            yield
        finally:
            self.set(*before)

    @contextlib.contextmanager
    def distributing(self, distribution: Distribution | None) -> Iterator[None]:
        """A block that stands there, or within no strategy."""
        before, self.distribution = self.distribution, distribution
        try:
            yield
        finally:
            self.distribution = before

    @property
    def replicas(self) -> int:
        """How many the current strategy has."""
        return self.distribution.replicas if self.distribution else 1

    def replica_id(self) -> Tensor | None:
        """Within one of several replicas, its number."""
        return self.distribution.replica_id() if self.distribution else None

    def outside_functions(self) -> contextlib.AbstractContextManager[None]:
        """Send a block's ops where the outermost function that is being traced was called."""
        graph = self.graph
        while graph is not None and graph.building_function:
            graph = graph.outer
        return self.using(graph)

    def record(self, op: Record) -> None:
        """Tell every tape of an op, the oldest first."""
        for recorder in self.recorders:
            recorder.record(op)

    def accessed(self, variable: Variable) -> None:
        """Tell the graph and the tapes that a variable is about to be read."""
        if self.graph is not None:
            self.graph.accessed(variable)
        for recorder in self.recorders:
            recorder.accessed(variable)


context = Context()
