"""Flat functions: a graph, with the tensors that go in and come out and the effects that it has.

A function is only a view of its graph, so several can share one: a gradient needs a view that also
gives the intermediate values. Each has a name of its own in the process, so that functions from
any files and traces can meet in one library.
"""

from __future__ import annotations

import functools
import itertools
import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tailrace_base.errors import NotFoundError
from tailrace_formats import dtypes, protos, schemas, shape_from_proto, shape_to_proto
from tailrace_graphs._building.operations import Operation, SymbolicTensor, functions_in
from tailrace_graphs._compiler.callees import Callee
from tailrace_graphs._compiler.plan import Plan
from tailrace_graphs._compiler.source import CONTROL, Library, parse_port
from tailrace_tensors import Tensor, Variable, extend
from tailrace_tensors.extend import Cell, Effect, Resources, kernels, unwrap

if TYPE_CHECKING:
    from tailrace_graphs._building.graph import Graph

GRADIENT_ATTR = "_gradient_op_type"  # It names the gradient that replaces that of a node's op.
_NUMBERS = itertools.count(1)


def effect_of(op: str, attrs: Mapping[str, Any]) -> Effect:
    """What a node does besides computing its outputs."""
    effects = [function.effect for function in functions_in(attrs)]
    effects += [kernel.effect] if (kernel := kernels().get(op)) else []
    if effects:
        return max(effects)
    return Effect.WRITES if (schema := schemas.find(op)) and schema.stateful else Effect.NONE


def needed(
    ends: Iterable[Operation], given: Iterable[SymbolicTensor] = (), control: bool = True
) -> list[Operation]:
    """The operations that `ends` need, each after its inputs, short of the `given` tensors."""
    stops = set(map(id, given))
    order: list[Operation] = []
    entered: set[Operation] = set()
    pending = [(op, False) for op in reversed(list(ends))]
    while pending:
        op, is_ready = pending.pop()
        if is_ready:
            order.append(op)
        elif op not in entered:
            entered.add(op)
            sources = [x.op for x in op.inputs if id(x) not in stops]
            sources += op.control_inputs if control else ()
            pending += [(op, True), *((source, False) for source in reversed(sources))]
    return order


def output_names(op: str, node: Any, library: Library) -> list[str]:
    """How a function refers to each output of a node: "values:0"."""
    if (schema := schemas.find(op)) is None:
        if op not in library.functions:
            raise NotFoundError(f"{node.name!r} is a {op}, a custom op whose outputs are unknown.")
        return [f"{argument.name}:0" for argument in library[op].signature.output_arg]
    keys = [a.count_attr or a.type_attr for a in schema.outputs if a.is_list]
    attrs = schema.defaults | {
        key: schemas.decode_attr(node.attr[key], schema.attrs[key].kind)
        for key in keys
        if key in node.attr
    }
    return [
        f"{a.name}:{index}"
        for a in schema.outputs
        for index in range(
            attrs[a.count_attr] if a.count_attr else len(attrs[a.type_attr]) if a.is_list else 1
        )
    ]


def other_copies(handle: Tensor) -> Sequence[Tensor]:
    """For a distributed variable's first handle, those of the other local replicas."""
    is_eager = type(handle) is Tensor and handle._dtype is dtypes.resource
    return cell.copies if is_eager and type(cell := unwrap(handle)) is Cell else ()


def _describe(argument: Any, name: str, tensor: SymbolicTensor) -> None:
    argument.name, argument.type = name, tensor._dtype.as_datatype_enum
    for shape, dtype in tensor.known.held:
        argument.handle_data.add(dtype=dtype.as_datatype_enum, shape=shape_to_proto(shape))


class Function:
    """The part of `graph` that takes `inputs`, runs `effects` and gives `outputs`.

    Attributes:
        captured: the values of the last inputs, which callers do not pass.
        variables: those that it reads, for a tape to watch.
    """

    attrs = ()  # With `name`, this lets it be stored as an attribute's value.

    def __init__(
        self,
        label: str,
        graph: Graph,
        inputs: Sequence[SymbolicTensor],
        outputs: Sequence[SymbolicTensor],
        effects: Sequence[Operation] = (),
        captured: Sequence[Tensor] = (),
        variables: Sequence[Variable] = (),
    ) -> None:
        self.label, self.graph, self.effects = label, graph, tuple(effects)
        self.inputs, self.outputs = tuple(inputs), tuple(outputs)
        self.captured, self.variables = tuple(captured), tuple(variables)
        self.name = f"__inference_{re.sub('[^A-Za-z0-9_]', '_', label)}_{next(_NUMBERS)}"
        self.derived: dict[Any, Any] = {}  # Its gradients, for whoever makes them to keep here.

    def __repr__(self) -> str:
        return f"<Function {self.name}>"

    def but(self, **changes: Any) -> Function:
        """Another view of the same graph, with some of the constructor's arguments replaced."""
        names = ("label", "graph", "inputs", "outputs", "effects", "captured", "variables")
        return Function(**{name: getattr(self, name) for name in names} | changes)

    def on_replica(self, index: int) -> Function:
        """The view that captures a local replica's copies of distributed variables."""
        if (key := ("replica", index)) not in self.derived:
            own = [copies[index - 1] if (copies := other_copies(x)) else x for x in self.captured]
            is_same = not index or all(map(operator.is_, own, self.captured))
            self.derived[key] = None if is_same else self.but(captured=own)
        return self.derived[key] or self

    def operations(self) -> list[Operation]:
        """What a call runs."""
        given = set(map(id, self.inputs))
        ends = [*(y.op for y in self.outputs if id(y) not in given), *self.effects]
        stand_ins = {x.op for x in self.inputs if x.op.type == "Placeholder"}
        return [op for op in needed(ends, self.inputs) if op not in stand_ins]

    @functools.cached_property
    def effect(self) -> Effect:
        """The strongest effect of its nodes."""
        effects = (effect_of(op.type, _with_functions(op)) for op in self.operations())
        return max(effects, default=Effect.NONE)

    @functools.cached_property
    def is_stateful(self) -> bool:
        """Whether TensorFlow may neither fold a call nor merge two."""
        return bool(self.effect or self.effects) or any(
            (schema := schemas.find(op.type)) is None or schema.stateful for op in self.operations()
        )

    @functools.cached_property
    def _stored(self) -> tuple[Any, list[Function]]:
        proto, callees = protos.FunctionDef(), []
        signature, operations = proto.signature, self.operations()
        signature.name, signature.is_stateful = self.name, self.is_stateful
        taken, edges = {op.name for op in operations}, {}

        def free(name: str) -> str:
            name = re.sub("[^a-z0-9_]|^(?=[^a-z])", "_", name.lower()).lstrip("_0123456789") or "x"
            options = itertools.chain([name], (f"{name}_{n}" for n in itertools.count(len(taken))))
            taken.add(name := next(option for option in options if option not in taken))
            return name

        for index, x in enumerate(self.inputs):
            edges[id(x)] = name = free(x.op.name)
            _describe(signature.input_arg.add(), name, x)
            shape = schemas.encode_attr((x.known.shape,), "list(shape)")
            proto.arg_attr[index].attr["_output_shapes"].CopyFrom(shape)
        renamed = {x.op.name: edges[id(x)] for x in self.inputs if x.op.type == "Placeholder"}
        for op in operations:
            names = output_names(op.type, op._node_def, self.graph._library)
            for y, name in zip(op.outputs, names):
                edges.setdefault(id(y), f"{op.name}:{name}")
        for op in operations:
            node = proto.node_def.add()
            node.CopyFrom(op._node_def)
            after = [f"^{renamed.get(other.name, other.name)}" for other in op.control_inputs]
            node.input[:] = [edges[id(x)] for x in op.inputs] + after
            callees += self._rename_callees(op, node)
        for y in self.outputs:
            _describe(signature.output_arg.add(), name := free("output"), y)
            proto.ret[name] = edges[id(y)]
        signature.control_output.extend(op.name for op in self.effects)
        proto.control_ret.update({op.name: op.name for op in self.effects})
        return proto, callees

    def _rename_callees(self, op: Operation, node: Any) -> list[Function]:
        if (schema := schemas.find(op.type)) is None:
            callee = self.graph._functions[op.type]
            node.op = callee.name
            return [callee]
        attrs = _with_functions(op)
        for key, value in attrs.items():
            if functions_in({key: value}):
                node.attr[key].CopyFrom(schemas.encode_attr(value, schema.attrs[key].kind))
        return functions_in(attrs)

    @property
    def definition(self) -> Any:
        """Its `FunctionDef`, which must not be changed."""
        return self._stored[0]

    def reachable(self) -> list[Function]:
        """This function, and all that it runs at any depth."""
        found = {self: None}
        pending = [self]
        while pending:
            new = [callee for callee in pending.pop()._stored[1] if callee not in found]
            found |= dict.fromkeys(new)
            pending += new
        return list(found)

    def library(self) -> Library:
        """The definitions that a call needs."""
        return Library(function.definition for function in self.reachable())

    def make_plan(self, hoists: bool = True) -> Plan:
        """A plan that takes the inputs that are not captured."""
        own = self.inputs[: len(self.inputs) - len(self.captured)]
        return Plan.of_function(
            self.label,
            self.name,
            self.library(),
            self._resources(),
            [x._dtype for x in own],
            [(x._dtype, unwrap(x)) for x in self.captured],
            hoists=hoists,
        )

    plan = functools.cached_property(make_plan)

    @functools.cached_property
    def callee(self) -> Callee:
        """It as the attribute of an op that runs eagerly, which passes the captures itself."""
        callee = Callee(self.name, self.library(), self._resources())
        vars(callee)["owner"] = self  # The Python functions that its nodes call must stay alive.
        return callee

    def _resources(self) -> Resources:
        return _Resources(function.graph._functions for function in self.reachable())


class _Resources(Resources):
    """A plan's own resources, and those that loaded models share by name among their functions."""

    def __init__(self, files: Iterable[StoredFunctions]) -> None:
        super().__init__()
        self._files = {file.container: file.resources for file in files if file.resources}

    def get(self, name: Any, create: Callable[[], Any]) -> Any:
        file, _, container = name[0].partition("/") if type(name) is tuple else ("", "", "")
        if file in self._files:
            return self._files[file].get((container, *name[1:]), create)
        return super().get(name, create)


def _with_functions(op: Operation) -> Mapping[str, Any]:
    """An operation's attributes if any is a function. Others need not be decoded."""
    schema = schemas.find(op.type)
    return op.attrs if schema and schema.function_attrs else {}


class StoredFunctions(dict[str, Function]):
    """A library's functions by their stored names. Each is read into a graph when first used.

    Attributes:
        rule_named: gives the rule for a node that names a custom gradient.
        resources: if set, what the nodes mean by a shared name. They are put in `container`.
    """

    def __init__(self, library: Library, new_graph: Callable[[], Graph]) -> None:
        self._library, self._new_graph = library, new_graph
        self.rule_named: Callable[[str], Any] = lambda _: None
        self.resources: Resources | None = None
        self.container = f"file_{next(_NUMBERS)}"

    def __missing__(self, name: str) -> Function:
        self._library.size(name)  # It refuses a function that calls itself.
        proto, graph = self._library[name], self._new_graph()
        graph._library, graph._functions, graph.building_function = self._library, self, True
        nodes = {node.name: node for node in proto.node_def}
        positions = functools.cache(
            lambda node: {
                output: index
                for index, output in enumerate(
                    output_names(nodes[node].op, nodes[node], self._library)
                )
            }
        )

        def edge(text: str) -> str:
            node, position, argument = parse_port(text)
            if position == CONTROL:
                return text
            return f"{node}:{positions(node)[f'{argument}:{position}'] if argument else position}"

        for node in nodes.values():
            copy = graph._nodes[node.name] = protos.NodeDef()
            copy.CopyFrom(node)
            copy.input[:] = map(edge, node.input)
            if self.resources and "shared_name" in node.attr and node.attr["shared_name"].s:
                copy.attr["container"].s = f"{self.container}/".encode() + copy.attr["container"].s
            kind = node.attr[GRADIENT_ATTR].s if GRADIENT_ATTR in node.attr else b""
            if kind.startswith(b"CustomGradient"):
                rule = self.rule_named(kind.decode(errors="replace"))
                graph.get_operation_by_name(node.name).rule = rule
        inputs = [_stand_in(graph, proto, index) for index in range(len(proto.signature.input_arg))]
        outputs = [
            graph.get_tensor_by_name(edge(proto.ret[y.name])) for y in proto.signature.output_arg
        ]
        effects = list(map(graph.get_operation_by_name, sorted(proto.control_ret.values())))
        label = re.sub(r"^__inference_|_\d+$", "", name)
        return self.setdefault(name, Function(label, graph, inputs, outputs, effects))


def _stand_in(graph: Graph, proto: Any, index: int) -> SymbolicTensor:
    argument = proto.signature.input_arg[index]
    own = proto.arg_attr[index].attr if index in proto.arg_attr else {}
    if "_output_shapes" in own:
        recorded = own["_output_shapes"].list.shape[:1]
    else:
        listed = proto.attr["_input_shapes"].list.shape if "_input_shapes" in proto.attr else ()
        recorded = listed[index : index + 1]
    node = graph._nodes[argument.name] = protos.NodeDef(name=argument.name, op="Placeholder")
    node.attr["dtype"].type = argument.type
    tensor = graph.get_tensor_by_name(f"{argument.name}:0")
    held = [(shape_from_proto(h.shape), dtypes.from_enum(h.dtype)) for h in argument.handle_data]
    is_handle = tensor._dtype is dtypes.resource  # Some files give a handle its variable's shape.
    shape = () if is_handle else shape_from_proto(recorded[0]) if recorded else None
    tensor.known = extend.Partial(shape, None, tuple(held))
    return tensor
