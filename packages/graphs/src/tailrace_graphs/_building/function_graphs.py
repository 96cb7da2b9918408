"""The graph of a function that is being traced. It captures tensors, and keeps effects in order.

Effects form one chain, in the order of the program: a read follows the last write or check, and a
write or check follows the reads since. So two handles of one variable need not be told apart.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from tailrace_gradients.extend import is_differentiable
from tailrace_graphs._building.functions import Function, effect_of, needed
from tailrace_graphs._building.graph import Graph
from tailrace_graphs._building.operations import Operation, SymbolicTensor, functions_in
from tailrace_tensors import Tensor, Variable, name_scope
from tailrace_tensors.extend import Asset, Effect, context, kernels, wrap


def _place_in_chain(op: str, attrs: Mapping[str, Any]) -> Effect:
    kernel = kernels().get(op)  # A random op's state is its own, so no order matters to it.
    is_private = kernel and kernel.state and kernel.effect < Effect.CHECKS
    return Effect.NONE if is_private else effect_of(op, attrs)


class FunctionGraph(Graph):
    """Trace within `as_default`, and then `finish`. `outer` is by default the current graph."""

    building_function = True

    def __init__(self, name: str, outer: Graph | None = None) -> None:
        super().__init__()
        self.name, self.outer = name, outer or context.graph
        self.seed = context.seed
        self.inputs: list[SymbolicTensor] = []
        self._variables: dict[int, Variable] = {}
        self._effects: list[Operation] = []
        self._reads: list[Operation] = []
        self.on_variable: Callable[[Variable], None] | None = getattr(
            self.outer, "on_variable", None
        )
        self.first_values: dict[int, Tensor] = {}  # By id, what its tensors are in the traced call.

    def add_input(self, dtype: Any, known: Any, name: str | None = None) -> SymbolicTensor:
        """A placeholder for the function's next argument."""
        with name_scope(""):
            self.inputs.append(self.add_placeholder(dtype, known, name or "input"))
        return self.inputs[-1]

    def add_op(
        self, op: str, inputs: Sequence[Tensor], attrs: dict[str, Any], name: str | None = None
    ) -> Operation:
        node = super().add_op(op, inputs, attrs, name)
        if (effect := _place_in_chain(op, node.attrs)) >= Effect.CHECKS:
            self._effects.append(node)
            self._reads = []
        elif effect:
            self._reads.append(node)
        return node

    def _control_inputs(
        self, op: str, inputs: Sequence[SymbolicTensor], attrs: Mapping[str, Any]
    ) -> Iterable[Operation]:
        effect = _place_in_chain(op, attrs)
        reads = self._reads if effect >= Effect.CHECKS else ()
        return [*self._after, *(self._effects[-1:] if effect else ()), *reads]

    def _require_reach(self, tensor: SymbolicTensor) -> None:
        graph = self.outer
        while graph is not None and graph is not tensor.graph:
            graph = graph.outer
        if graph is None:
            raise tensor._out_of_scope()

    def _embeds(self, tensor: Tensor) -> bool:
        """What a tape may be watching has to stay an input, as does the path of an asset."""
        may_change = is_differentiable(tensor) or id(tensor) in Asset._paths
        return not may_change and tensor._static_value() is not None

    def accessed(self, variable: Variable) -> None:
        if getattr(variable.handle, "graph", None) is not self:
            self._variables.setdefault(id(variable.handle), variable)

    def add_variable(self, variable: Variable, initial_value: Tensor) -> None:
        """The variable is made outside, at once, from as much of this graph as its value needs."""
        if self.on_variable:
            self.on_variable(variable)
        with context.outside_functions():
            if getattr(initial_value, "graph", None) is not context.graph:
                initial_value = _evaluate(initial_value, variable)
            if context.graph is None:
                variable._cell.value = initial_value._value
            else:
                context.graph.add_variable(variable, initial_value)

    def as_graph_def(self) -> Any:
        for op in self.get_operations():
            for function in functions_in(op.attrs):
                self._library.functions |= function.library().functions
        return super().as_graph_def()

    def finish(self, outputs: Iterable[Any]) -> Function:
        """The function that takes the inputs and then the captures, and gives these."""
        with name_scope(""), self.control_dependencies(None):
            own = [self.capture(y) for y in outputs]
            results = [self.add_op("Identity", [y], {"T": y._dtype}).outputs[0] for y in own]
        captured = [outer for outer, _ in self.captures.values()]
        inputs = self.inputs + [inner for _, inner in self.captures.values()]
        variables = list(self._variables.values())
        return Function(self.name, self, inputs, results, self._effects, captured, variables)


def _evaluate(tensor: Tensor, variable: Variable) -> Tensor:
    """A tensor's value in the call that is being traced. The effects before it are left out."""
    if not isinstance(tensor, SymbolicTensor):
        return tensor
    if (value := tensor._static_value()) is not None:
        return wrap(value, tensor._dtype)
    first = getattr(tensor.graph, "first_values", {})
    given = {id(inner): outer for outer, inner in tensor.graph.captures.values()} | first
    copy, values, computed = FunctionGraph("initializer"), dict[int, Tensor](), list[Tensor]()
    for op in needed([tensor.op], control=False):
        if id(op.outputs[0]) in given:
            values |= {id(y): _evaluate(given[id(y)], variable) for y in op.outputs}
        elif op.type != "Placeholder":
            node = copy.add_op(op.type, [values[id(x)] for x in op.inputs], dict(op.attrs))
            values |= zip(map(id, op.outputs), node.outputs)
            computed += op.outputs
        else:
            raise ValueError(
                f"The initial value of {variable.name!r} depends on {op.name!r}, which has no "
                "value yet. Call the function on tensors first, or create the variable outside."
            )
    results = copy.finish(values[id(y)] for y in computed).plan([])
    # They are kept, so that variables that start from one random draw start out equal.
    first |= {id(y): wrap(result, y._dtype) for y, result in zip(computed, results)}
    return values[id(tensor)] if id(tensor) in given else first[id(tensor)]


def scratch_graph(name: str) -> Graph:
    """A function's graph that is never finished, in which code can be tried on placeholders."""
    return FunctionGraph(name)


def trace(
    name: str, body: Callable[..., Iterable[Any]], like: Iterable[tuple[Any, Any]] = ()
) -> Function:
    """`body`, from flat tensors to flat tensors, traced for inputs of this dtype and `known`."""
    graph = FunctionGraph(name)
    with graph.as_default():
        return graph.finish(body(*(graph.add_input(*pair) for pair in like)))
