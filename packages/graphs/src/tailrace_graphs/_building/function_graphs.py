"""The graph of a function that is being traced. It captures tensors, and keeps effects in order.

Effects form one chain, in the order of the program: a read follows the last write or check, and a
write or check follows the reads since. So two handles of one variable need not be told apart.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from tailrace_gradients.extend import is_differentiable
from tailrace_graphs._building.functions import Function, effect_of
from tailrace_graphs._building.graph import Graph
from tailrace_graphs._building.operations import Operation, SymbolicTensor
from tailrace_tensors import Tensor, Variable, name_scope
from tailrace_tensors.extend import Effect, context, kernels, wrap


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
        self.inputs: list[SymbolicTensor] = []
        self._variables: dict[int, Variable] = {}
        self._effects: list[Operation] = []
        self._reads: list[Operation] = []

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
        """What a tape may be watching has to stay an input, even if its value is known."""
        return not is_differentiable(tensor) and tensor._static_value() is not None

    def accessed(self, variable: Variable) -> None:
        if getattr(variable.handle, "graph", None) is not self:
            self._variables.setdefault(id(variable.handle), variable)

    def add_variable(self, variable: Variable, initial_value: Tensor) -> None:
        """The variable is made outside, at once, from as much of this graph as its value needs."""
        if isinstance(initial_value, SymbolicTensor):
            captured, stand_ins = zip(*self.captures.values()) if self.captures else ((), ())
            start = Function("initializer", self, stand_ins, [initial_value], (), captured)
            initial_value = wrap(start.plan([])[0], initial_value.dtype)
        variable._cell.value = initial_value._value

    def finish(self, outputs: Iterable[Any]) -> Function:
        """The function that takes the inputs and then the captures, and gives these."""
        with name_scope(""), self.control_dependencies(None):
            own = [self.capture(y) for y in outputs]
            results = [self.add_op("Identity", [y], {"T": y._dtype}).outputs[0] for y in own]
        captured = [outer for outer, _ in self.captures.values()]
        inputs = self.inputs + [inner for _, inner in self.captures.values()]
        variables = list(self._variables.values())
        return Function(self.name, self, inputs, results, self._effects, captured, variables)


def trace(
    name: str, body: Callable[..., Iterable[Any]], like: Iterable[tuple[Any, Any]] = ()
) -> Function:
    """`body`, from flat tensors to flat tensors, traced for inputs of this dtype and `known`."""
    graph = FunctionGraph(name)
    with graph.as_default():
        return graph.finish(body(*(graph.add_input(*pair) for pair in like)))
