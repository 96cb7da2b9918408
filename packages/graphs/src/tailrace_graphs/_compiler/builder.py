"""Adding nodes to blocks: what lowering needs to keep track of while it reads a graph."""

from __future__ import annotations

import contextlib
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tailrace_formats import DType, dtypes, schemas
from tailrace_graphs._compiler.ir import Apply, Block, Guard, Merge, Node, Value
from tailrace_graphs._compiler.source import Library, require_depth
from tailrace_tensors.extend import Op, Resources, kernels

_Node = TypeVar("_Node", bound=Node)


class Edge(NamedTuple):
    """A value as one stored tensor name sees it.

    It is there only if `guard` holds. With `variable` set, it is a TF1 reference to a variable of
    that dtype, which is read where it is used.
    """

    value: Value
    guard: Guard = ()
    variable: DType | None = None


def join(guards: Iterable[Guard]) -> Guard:
    """The guard that holds when all of these do. Outer predicates stay before inner ones."""
    joined: Guard = ()
    for guard in guards:
        if guard and guard != joined:
            joined = tuple(dict.fromkeys(joined + guard))
    return joined


class Builder:
    """The plan that is being written, and the block of it that takes new nodes."""

    def __init__(self, library: Library, resources: Resources) -> None:
        self.library, self.resources = library, resources
        self.block = Block()
        self.slots = 0
        self.nodes_read = 0
        self._depth = 0
        self._ops: dict[Hashable, Op] = {}

    def value(self, dtype: DType | None, constant: Any = None) -> Value:
        """A new value."""
        self.slots += 1
        return Value(self.slots - 1, dtype, constant=constant, invariant=constant is not None)

    def add(self, node: _Node, types: Iterable[DType | None]) -> _Node:
        """Append a node, and give it outputs of these types."""
        node.outputs = [self.value(dtype) for dtype in types]
        for index, output in enumerate(node.outputs):
            output.node, output.index = node, index
        self.block.nodes.append(node)
        return node

    def op(self, name: str, attrs: Mapping[str, Any]) -> Op:
        """A kernel with these attributes, and the defaults for the rest."""
        schema = schemas.find(name)
        assert schema is not None
        key = (
            (name, *attrs.items())
            if all(a.kind != "tensor" for a in schema.attrs.values())
            else object()
        )
        if key not in self._ops:
            self._ops[key] = Op(kernels()[name], schema, {**schema.defaults, **attrs})
        return self._ops[key]

    def callee(self, function: schemas.FunctionRef) -> Any:
        """A function of the library, for a kernel to run. An attribute may also name none."""
        from tailrace_graphs._compiler.callees import Callee

        if not function.name:
            return function
        self.library.size(name := self.library.instance(*function))
        return Callee(name, self.library, self.resources)

    def apply(self, name: str, op: Op, inputs: list[Value], guard: Guard) -> list[Value]:
        """Append a kernel's node."""
        node = Apply(
            name=name,
            op=op,
            inputs=inputs,
            guard=guard,
            effect=op.kernel.effect,
            on_host=op.on_host,
        )
        types = [
            dtypes.resource if is_ref else d
            for d, is_ref in zip(op.output_dtypes, op.output_is_ref)
        ]
        return self.add(node, types).outputs

    def read(self, name: str, edge: Edge, guard: Guard) -> Value:
        """An edge's tensor. A reference is read now."""
        if edge.variable is None:
            return edge.value
        read = self.op("ReadVariableOp", {"dtype": edge.variable})
        return self.apply(name, read, [edge.value], join([guard, edge.guard]))[0]

    def merge(self, name: str, options: Mapping[int, Edge], guard: Guard) -> list[Value]:
        """Append a node that gives whichever edge is there, and its label."""
        edges = options.values()
        node = Merge(
            name=name,
            inputs=[self.read(name, edge, guard) for edge in edges],
            guard=guard,
            options=[edge.guard for edge in edges],
            labels=list(options),
        )
        return self.add(node, [node.inputs[0].dtype, dtypes.int32]).outputs

    def any_of(self, name: str, guards: Sequence[Guard]) -> Guard:
        """The guard that holds when one of these does."""
        common = tuple(term for term in guards[0] if all(term in guard for guard in guards))
        rests = {guard[len(common) :] for guard in (join([common, g]) for g in guards)}
        if () in rests or any(((p, not side),) in rests for (p, side), *more in rests if not more):
            return common
        true = self.value(dtypes.bool, np.array(True))
        is_there, _ = self.merge(name, {i: Edge(true, g) for i, g in enumerate(guards)}, common)
        self.block.nodes[-1].folds = True
        return (*common, (is_there, True))

    def finish(self, name: str, edges: Sequence[Edge | None]) -> None:
        """Make these the block's results. One that is not there comes out as None."""
        for edge in edges:
            if edge is None:
                result = self.value(None)
            else:
                result = (
                    self.merge(name, {0: edge}, ())[0] if edge.guard else self.read(name, edge, ())
                )
            self.block.results.append(result)

    @contextlib.contextmanager
    def nested(self, name: str, block: Block) -> Iterator[None]:
        """Write to `block`, one level deeper."""
        require_depth(self._depth, name)
        outer, self.block, self._depth = self.block, block, self._depth + 1
        yield
        self.block, self._depth = outer, self._depth - 1
