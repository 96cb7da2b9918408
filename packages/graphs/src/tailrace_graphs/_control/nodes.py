"""If, Case and While nodes over flat functions, laid out as TensorFlow lays them out.

All the functions of a node take the same inputs, so each takes what any of them has captured. A
loop's body also gives its captures back.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from tailrace_graphs._building import shapes
from tailrace_graphs._building.functions import Function
from tailrace_graphs._building.operations import SymbolicTensor
from tailrace_tensors import Tensor, name_scope
from tailrace_tensors.extend import Record, add_node, context

LOOP_OPS = ("While", "StatelessWhile")


@contextlib.contextmanager
def within(graph: Any) -> Iterator[None]:
    """A block whose nodes join a graph, perhaps a finished one, and wait for nothing but inputs."""
    with (
        context.using(graph, context.recorders if context.graph is graph else ()),
        graph.control_dependencies(None),
        name_scope(""),
    ):
        yield


def _stand_in(function: Function, tensor: Tensor) -> SymbolicTensor:
    """A new placeholder in a function's graph, for a further input that is like `tensor`."""
    with within(function.graph):
        return function.graph.add_placeholder(tensor._dtype, shapes.of_value(tensor), "input")


def _sharing_captures(functions: Sequence[Function]) -> tuple[list[Function], list[Tensor]]:
    captured = list({id(x): x for function in functions for x in function.captured}.values())
    views = []
    for function in functions:
        count = len(function.inputs) - len(function.captured)
        own = dict(zip(map(id, function.captured), function.inputs[count:]))
        rest = [own[id(x)] if id(x) in own else _stand_in(function, x) for x in captured]
        views.append(function.but(inputs=[*function.inputs[:count], *rest], captured=()))
        for variable in function.variables:
            context.accessed(variable)
    return views, captured


def _add(
    op: str, functions: Sequence[Function], inputs: list[Tensor], attrs: dict[str, Any], name: str
) -> list[SymbolicTensor]:
    is_stateful = any(function.is_stateful for function in functions)
    return list(add_node(op if is_stateful else f"Stateless{op}", inputs, attrs, name).outputs)


def branches_of(attrs: Any) -> tuple[Function, ...]:
    """The functions of a Case, or the `then` and the `else` of an If."""
    return attrs.get("branches") or (attrs["then_branch"], attrs["else_branch"])


def branch_attrs(branches: Sequence[Function], is_case: bool) -> dict[str, Any]:
    """The attributes that follow from a node's branches."""
    outputs = zip(*(branch.outputs for branch in branches))
    named = zip(("then_branch", "else_branch"), branches)
    return {
        **dict([("branches", tuple(branches))] if is_case else named),
        "Tin": tuple(x._dtype for x in branches[0].inputs),
        "Tout": tuple(y._dtype for y in branches[0].outputs),
        "output_shapes": tuple(shapes.common([y.known for y in ys]).shape for ys in outputs),
    }


def add_branch_node(
    selector: Tensor, branches: Sequence[Function], is_case: bool, name: str
) -> list[SymbolicTensor]:
    """The outputs of one of some functions that take only their captures."""
    branches, captured = _sharing_captures(branches)
    attrs = branch_attrs(branches, is_case) | ({} if is_case else {"Tcond": selector._dtype})
    return _add("Case" if is_case else "If", branches, [selector, *captured], attrs, name)


class Loop(NamedTuple):
    """The parts of a While. By TensorFlow's custom, its first two inputs count and limit steps."""

    cond: Function
    body: Function
    inputs: Sequence[Tensor]

    @classmethod
    def of_traces(cls, cond: Function, body: Function, initial: Sequence[Tensor]) -> Loop:
        """The loop over two functions that still have captures."""
        (cond, body), captured = _sharing_captures([cond, body])
        body = body.but(outputs=[*body.outputs, *body.inputs[len(initial) :]])
        return cls(cond, body, [*initial, *captured])

    @classmethod
    def of_node(cls, op: Record) -> Loop:
        """The loop of a node, with its inputs as a tape knows them, and any that it has gained."""
        return cls(
            op.attrs["cond"], op.attrs["body"], [*op.inputs, *op.node.inputs[len(op.inputs) :]]
        )

    @property
    def attrs(self) -> dict[str, Any]:
        """The attributes that follow from its functions."""
        return {
            "cond": self.cond,
            "body": self.body,
            "T": tuple(x._dtype for x in self.body.inputs),
            "output_shapes": tuple(x.known.shape for x in self.body.inputs),
        }

    def carrying(self, initial: Sequence[Tensor], step: Callable[..., Iterable[Any]]) -> Loop:
        """This loop with more variables, which `step` takes from one value to the next."""
        cond, body, inputs = self
        unused, taken = ([_stand_in(function, x) for x in initial] for function in (cond, body))
        for x in unused + taken:
            x.known = shapes.common([x.known])
        with within(body.graph):
            body = body.but(inputs=[*body.inputs, *taken], outputs=[*body.outputs, *step(*taken)])
        return Loop(cond.but(inputs=[*cond.inputs, *unused]), body, [*inputs, *initial])

    def add(self, name: str, **attrs: Any) -> list[SymbolicTensor]:
        """Add it to the current graph, and give the last value of each input."""
        return _add("While", [self.cond, self.body], list(self.inputs), self.attrs | attrs, name)
