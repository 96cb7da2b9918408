"""From stored nodes to blocks: calls are written out, and control flow takes one form.

A TF1 loop is lowered three times over the same nodes, with its LoopCond bound to different things:
unbound for the condition, true for the body, and false for the Exits. A TF1 conditional becomes
guards on the nodes behind its Switches. Where a predicate is a constant, the side that is not
taken is dead: its edges are None, and nothing is written for it.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tailrace_base.errors import InvalidArgumentError
from tailrace_formats import dtypes, schemas
from tailrace_formats.schemas import FunctionRef
from tailrace_graphs._compiler.builder import Builder, Edge, join
from tailrace_graphs._compiler.ir import Block, Branch, Guard, Loop, Missing, Value
from tailrace_graphs._compiler.source import (
    CALLEES,
    CONTROL,
    ENTERS,
    EXITS,
    Body,
    Port,
    parse_port,
    require_size,
)
from tailrace_tensors.extend import Cell, Effect, kernels

Edges = list[Edge | None]


class _Lowered(NamedTuple):
    """What became of a node. `starts` has the position of each named output."""

    edges: Sequence[Edge | None]
    guard: Guard | None  # None if the node is dead.
    starts: Mapping[str, int] = {}
    is_missing: bool = False


class _Site(NamedTuple):
    """A node that is being lowered, with its live inputs."""

    name: str
    op: str
    attrs: dict[str, Any]
    inputs: list[Edge]
    guard: Guard


class Scope:
    """One pass over a body's nodes. `given` are the tensors that come from outside."""

    def __init__(
        self,
        builder: Builder,
        body: Body,
        given: Mapping[Port, Edge],
        path: str = "",
        guard: Guard = (),
    ) -> None:
        self.builder, self._body, self._given = builder, body, given
        self._path, self._guard = path, guard
        self._lowered: dict[str, _Lowered] = {}

    def run(self, roots: Sequence[Port]) -> None:
        """Write the nodes that `roots` need."""
        for name in self._body.in_order(roots, self._given.__contains__):
            self.builder.nodes_read += 1
            require_size(self.builder.nodes_read, self._path or name)
            if name not in self._body.inputs:
                self._frame(name)
            elif name not in self._lowered:
                self._lowered[name] = self._node(name)

    def fetch(self, ports: Sequence[Port], targets: Sequence[Port] = ()) -> Edges:
        """Write what these tensors and targets need, and return the tensors."""
        self.run([*ports, *targets])
        return [self._edge(port) for port in ports]

    def _edge(self, port: Port) -> Edge | None:
        if port in self._given:
            return self._given[port]
        edges, guard, starts, is_missing = self._lowered[port.node]
        if guard is None or is_missing:
            return edges[0] if is_missing else None
        index = port.position + (starts.get(port.argument, len(edges)) if port.argument else 0)
        if not 0 <= index < len(edges):
            raise InvalidArgumentError(
                f"The node {port.node!r} has no output {port.argument or port.position}."
            )
        return edges[index]

    def _node(self, name: str) -> _Lowered:
        node_def, ports = self._body.nodes[name], self._body.inputs[name]
        op, path = node_def.op, self._path + name
        inputs = [self._edge(port) for port in ports if port.position != CONTROL]
        after = [
            self._given[port].guard if port in self._given else self._lowered[port.node].guard
            for port in ports
            if port.position == CONTROL
        ]
        if op in ("Merge", "RefMerge"):
            return self._merge(path, inputs)
        if op == "ControlTrigger":
            return _Lowered((), self._guard)
        live = [edge for edge in inputs if edge]
        if len(live) < len(inputs) or None in after:
            return _Lowered((), None)
        guard = join([self._guard, *(edge.guard for edge in live), *filter(None, after)])
        schema = schemas.find(op)
        if schema is None and op in self.builder.library.functions:
            outputs = self.builder.library[op].signature.output_arg
            starts = {argument.name: index for index, argument in enumerate(outputs)}
            values = ((key, value.SerializeToString()) for key, value in node_def.attr.items())
            callee = self.builder.library.instance(op, values)
            results = inline(self.builder, callee, live, path, guard, is_defun=True)
            return _Lowered(results, guard, starts)
        if schema is None or not (op in _FORMS or op in kernels()):
            effect = Effect.WRITES if schema is None or schema.stateful else Effect.NONE
            node = Missing(
                name=path, op_name=op, inputs=[edge.value for edge in live], effect=effect
            )
            return _Lowered([Edge(self.builder.add(node, [None]).outputs[0])], guard, {}, True)
        try:
            attrs = schema.node_attrs(node_def)
            _require_inputs(schema, attrs, live)
        except InvalidArgumentError as error:
            raise InvalidArgumentError(f"{error.message} [node {path}]") from None
        if op == "Identity" and self._is_variable(ports[0]):
            # TensorFlow's snapshot of a variable shares its memory, and so sees later updates.
            return _Lowered([live[0]._replace(guard=guard)], guard)
        edges = _FORMS.get(op, _apply)(self.builder, _Site(path, op, attrs, live, guard))
        sizes = itertools.accumulate((len(a.dtypes(attrs)) for a in schema.outputs), initial=0)
        return _Lowered(edges, guard, dict(zip((a.name for a in schema.outputs), sizes)))

    def _is_variable(self, port: Port) -> bool:
        return port not in self._given and self._body.nodes[port.node].op in (
            "Variable",
            "VariableV2",
        )

    def _merge(self, name: str, inputs: Edges) -> _Lowered:
        options = {label: edge for label, edge in enumerate(inputs) if edge}
        if not options:
            return _Lowered((), None)
        (label, first), *others = options.items()
        guard = self.builder.any_of(name, [edge.guard for edge in options.values()])
        if others:
            edges = [Edge(value, guard) for value in self.builder.merge(name, options, guard)]
        else:
            edges = [
                first,
                Edge(self.builder.value(dtypes.int32, np.array(label, np.int32)), guard),
            ]
        return _Lowered(edges, guard, {"output": 0, "value_index": 1})

    def _frame(self, name: str) -> None:
        builder, body, frame = self.builder, self._body, self._body.frames[name]
        entered = {enter: edge for enter in frame.enters if (edge := self._edge(Port(enter)))}
        if len(entered) < len(frame.enters):
            self._lowered |= dict.fromkeys(frame.exits, _Lowered((), None))
            return
        if len(frame.conditions) != 1:
            raise InvalidArgumentError(f"The {name} has more than one LoopCond.")
        body.count_visit(name)
        [condition] = frame.conditions
        guard = join(edge.guard for edge in entered.values())
        # Of a Merge's two inputs, the Enter sorts first and the NextIteration second.
        sides = [
            sorted(body.inputs[m][:2], key=lambda port: port.node not in entered)
            for m in frame.merges
        ]
        initial = [builder.read(name, entered[enter.node], guard) for enter, _ in sides]

        def fetch(
            ports: list[Port], state: Sequence[Value], goes_on: bool | None, guard: Guard = ()
        ) -> Edges:
            edges = {enter: edge._replace(guard=guard) for enter, edge in entered.items()}
            edges |= {merge: Edge(value, guard) for merge, value in zip(frame.merges, state)}
            if goes_on is not None:
                edges[condition] = Edge(builder.value(dtypes.bool, np.array(goes_on)))
            given = dict(self._given)
            for node, edge in edges.items():
                given |= dict.fromkeys(
                    [Port(node), Port(node, 0, "output"), Port(node, CONTROL)], edge
                )
            return Scope(builder, body, given, self._path, guard).fetch(ports)

        results = _loop(
            builder,
            self._path + name,
            initial,
            guard,
            lambda state: fetch([Port(condition)], state, None),
            lambda state: fetch([step for _, step in sides], state, True),
        )
        leaving = fetch([body.inputs[node][0] for node in frame.exits], results, False, guard)
        for node, edge in zip(frame.exits, leaving):
            self._lowered[node] = _Lowered([edge], guard, {"output": 0})


def _require_inputs(schema: schemas.Schema, attrs: Mapping[str, Any], inputs: list[Edge]) -> None:
    for name, value in attrs.items():
        types = {"type": [value], "list(type)": value}.get(schema.attrs[name].kind, ())
        if None in types and value != schema.defaults.get(name, ()):
            raise InvalidArgumentError(f"{schema.name}: the attribute {name!r} names no dtype.")
    wanted = [(argument, dtype) for argument in schema.inputs for dtype in argument.dtypes(attrs)]
    if len(wanted) != len(inputs):
        raise InvalidArgumentError(
            f"{schema.name} takes {len(wanted)} inputs, but has {len(inputs)}."
        )
    for (argument, dtype), edge in zip(wanted, inputs):
        given = edge.variable or edge.value.dtype
        if argument.is_ref and edge.value.dtype in (dtypes.resource, None):
            continue
        if argument.is_ref or not (given is dtype or given is None):
            raise InvalidArgumentError(
                f"{schema.name}: {argument.name!r} must be {'a variable of ' * argument.is_ref}"
                f"{dtype.name}, but is a tensor of {given and given.name}."
            )


def inline(
    builder: Builder,
    name: str,
    arguments: Sequence[Edge],
    path: str,
    guard: Guard,
    is_defun: bool = False,
) -> Edges:
    """Write out a call of a function of the library, and return its results.

    A function lists the effects that it must have. In a TF1 `Defun`, every effect counts.
    """
    builder.library.size(name)
    function = builder.library[name]
    parameters, outputs = function.signature.input_arg, function.signature.output_arg
    if len(parameters) != len(arguments) or any(a.name not in function.ret for a in outputs):
        raise InvalidArgumentError(
            f"The function {name!r} takes {len(parameters)} inputs and must define {len(outputs)} "
            f"outputs, but it gets {len(arguments)} and defines {len(function.ret)}. [node {path}]"
        )
    given = {}
    for parameter, edge in zip(parameters, arguments):
        value = Edge(builder.read(path, edge, guard), guard)
        given[Port(parameter.name)] = given[Port(parameter.name, CONTROL)] = value
    nodes = {node.name: node for node in function.node_def}
    results = [parse_port(function.ret[output.name]) for output in outputs]
    effects = sorted(function.control_ret.values()) or [
        name for name, node in nodes.items() if is_defun and _has_effect(node.op, builder)
    ]
    targets = [Port(node, CONTROL) for node in effects]
    body = Body(nodes, results + targets, given)
    with builder.nested(name, builder.block):
        scope = Scope(builder, body, given, f"{path}/" if path else "", guard)
        return scope.fetch(results, body.outside_loops(targets))


def _has_effect(op: str, builder: Builder) -> bool:
    if op in kernels():
        return kernels()[op].effect >= Effect.CHECKS
    return op in CALLEES or op in builder.library.functions


def _values(builder: Builder, site: _Site) -> list[Value]:
    return [builder.read(site.name, edge, site.guard) for edge in site.inputs]


def _apply(builder: Builder, site: _Site) -> Edges:
    functions = {k: builder.callee(v) for k, v in site.attrs.items() if type(v) is FunctionRef}
    op = builder.op(site.op, site.attrs | functions)
    if op.kernel.runs == "resource":
        handle = op.resource(builder.resources, site.name, site.name)
        is_reference = op.output_is_ref[0] and isinstance(handle, Cell)
        variable = op.output_dtypes[0] if is_reference else None
        return [Edge(builder.value(dtypes.resource, handle), site.guard, variable)]
    inputs = [
        edge.value if index in op.refs else builder.read(site.name, edge, site.guard)
        for index, edge in enumerate(site.inputs)
    ]
    if op.kernel.state:
        state = builder.resources.state(site.name, op.new_state)
        inputs.append(builder.value(dtypes.resource, state))
    outputs = builder.apply(site.name, op, inputs, site.guard)
    # An op that updates a reference hands the same reference on.
    return [
        Edge(inputs[op.refs[0]] if op.refs else value, site.guard, dtype)
        if is_ref
        else Edge(value, site.guard)
        for value, dtype, is_ref in zip(outputs, op.output_dtypes, op.output_is_ref)
    ]


def _constant(builder: Builder, site: _Site) -> Edges:
    dtype, value = site.attrs["dtype"], site.attrs["value"]
    if value.dtype != dtype.np:
        raise InvalidArgumentError(
            f"A {dtype.name} constant holds {value.dtype}. [node {site.name}]"
        )
    return [Edge(builder.value(dtype, value), site.guard)]


def _placeholder(builder: Builder, site: _Site) -> Edges:
    shape = site.attrs["shape"]
    raise InvalidArgumentError(
        f"You must feed a value for placeholder tensor {site.name!r} with dtype "
        f"{site.attrs['dtype'].name} and shape {'unknown' if shape is None else list(shape)}."
    )


def _fake(builder: Builder, site: _Site) -> Edges:
    [value] = builder.apply(site.name, builder.op(site.op, site.attrs), [], site.guard)
    value.is_fake = True
    return [Edge(value, site.guard)]


def _identity(builder: Builder, site: _Site) -> Edges:
    return [Edge(value, site.guard) for value in _values(builder, site)]


def _forward(builder: Builder, site: _Site) -> Edges:
    return [site.inputs[0]._replace(guard=site.guard)]


def _switch(builder: Builder, site: _Site) -> Edges:
    data, predicate = site.inputs[0], builder.read(site.name, site.inputs[1], site.guard)
    if predicate.constant is not None and predicate.constant.size == 1:
        taken = data._replace(guard=site.guard)
        return [None, taken] if predicate.constant else [taken, None]
    return [data._replace(guard=join([site.guard, ((predicate, side),)])) for side in (False, True)]


def _gather_from_variable(builder: Builder, site: _Site) -> Edges:
    """As a read and a gather, so that a table of embeddings is a weight like any other."""
    handle, indices = _values(builder, site)
    dtype, batch_dims = site.attrs["dtype"], site.attrs["batch_dims"]
    if batch_dims < 0:
        return _apply(builder, site)
    table = builder.read(site.name, Edge(handle, (), dtype), site.guard)
    axis = builder.value(dtypes.int32, np.array(batch_dims, np.int32))
    attrs = {"Tparams": dtype, "Tindices": site.attrs["Tindices"], "Taxis": dtypes.int32}
    gather = builder.op("GatherV2", attrs | {"batch_dims": batch_dims})
    return [
        Edge(builder.apply(site.name, gather, [table, indices, axis], site.guard)[0], site.guard)
    ]


# TensorFlow 0.x had the same ops with strings for handles.
_SUCCESSORS = {
    f"TensorArray{verb}{version}": f"TensorArray{verb}V3"
    for verb in (
        "",
        "Close",
        "Concat",
        "Gather",
        "Grad",
        "Read",
        "Scatter",
        "Size",
        "Split",
        "Write",
    )
    for version in ("", "V2")
} | {f"Stack{verb}": f"Stack{verb}V2" for verb in ("", "Close", "Pop", "Push")}


def _as_successor(builder: Builder, site: _Site) -> Edges:
    op, inputs = builder.op(_SUCCESSORS[site.op], site.attrs), _values(builder, site)
    if site.op == "Stack":
        inputs.append(builder.value(dtypes.int32, np.array(-1, np.int32)))  # It has no limit.
    outputs = builder.apply(site.name, op, inputs, site.guard)
    for value in outputs:
        if value.dtype is dtypes.resource:
            value.dtype = None  # So that it passes for the string that the graph declares.
    return [Edge(value, site.guard) for value in outputs]


def _call(builder: Builder, site: _Site) -> Edges:
    callee = builder.library.instance(*site.attrs["f"])
    return inline(builder, callee, site.inputs, site.name, site.guard)


def _branch(builder: Builder, site: _Site) -> Edges:
    selector, *values = _values(builder, site)
    is_case, types = "branches" in site.attrs, site.attrs["Tout"]
    functions = site.attrs["branches"] if is_case else [site.attrs[a] for a in CALLEES[site.op]]
    blocks = [Block() for _ in functions]
    for function, block in zip(functions, blocks):
        path = f"{site.name}/{function.name}"
        with builder.nested(function.name, block):
            callee = builder.library.instance(*function)
            builder.finish(path, inline(builder, callee, [Edge(v) for v in values], path, ()))
        _require_results(site.name, block, types)
    node = Branch(
        name=site.name, inputs=[selector], guard=site.guard, blocks=blocks, is_case=is_case
    )
    return [Edge(value, site.guard) for value in builder.add(node, types).outputs]


def _require_results(name: str, block: Block, types: Sequence[Any]) -> None:
    given = [result.dtype for result in block.results]
    if len(given) != len(types) or any(a and b and a is not b for a, b in zip(given, types)):
        raise InvalidArgumentError(
            f"A function must return {list(types)}, but returns {given}. [node {name}]"
        )


def _loop(
    builder: Builder,
    name: str,
    initial: list[Value],
    guard: Guard,
    *parts: Callable[[list[Value]], Edges],
) -> list[Value]:
    types = [value.dtype for value in initial]
    parameters = [builder.value(dtype) for dtype in types]
    node = Loop(
        name=name, inputs=initial, guard=guard, blocks=[Block(), Block()], parameters=parameters
    )
    for index, parameter in enumerate(parameters):
        parameter.node, parameter.index = node, index
    result_types: list[Sequence[Any]] = [[None], types]
    for part, block, wanted in zip(parts, node.blocks, result_types):
        with builder.nested(name, block):
            builder.finish(name, part(parameters))
        _require_results(name, block, wanted)
    return builder.add(node, types).outputs


def _unchanged(function: Any) -> set[int]:
    """The positions at which a function returns its own argument."""
    copies = {n.name: n.input[0] for n in function.node_def if n.op == "Identity" and n.input}
    found = set()
    for index, (taken, given) in enumerate(
        zip(function.signature.input_arg, function.signature.output_arg)
    ):
        source = parse_port(function.ret.get(given.name, "")).node
        for _ in range(4):  # TensorFlow writes one or two.
            source = parse_port(copies.get(source, source)).node
        if source == taken.name:
            found.add(index)
    return found


def _while(builder: Builder, site: _Site) -> Edges:
    values = _values(builder, site)
    condition, body = (builder.library.instance(*site.attrs[key]) for key in CALLEES["While"])
    # What the body only hands on is used from outside, where it may be a constant or a weight.
    carried = sorted(set(range(len(values))) - _unchanged(builder.library[body]))

    def with_state(state: Sequence[Value], guard: Guard = ()) -> list[Edge]:
        changed = dict(zip(carried, state))
        return [Edge(changed.get(index, value), guard) for index, value in enumerate(values)]

    def step(state: list[Value]) -> Edges:
        results = inline(builder, body, with_state(state), f"{site.name}/body", ())
        return [results[index] for index in carried] if len(results) == len(values) else results

    def test(state: list[Value]) -> Edges:
        return inline(builder, condition, with_state(state), f"{site.name}/cond", ())

    final = _loop(builder, site.name, [values[index] for index in carried], site.guard, test, step)
    return list(with_state(final, site.guard))


# The ops that are part of a graph's structure, and so have no kernel or do not use it.
_FORMS: dict[str, Callable[[Builder, _Site], Edges]] = {
    op: form
    for ops, form in {
        ("Const", "HostConst"): _constant,
        ("Placeholder", "PlaceholderV2"): _placeholder,
        (
            "Identity",
            "IdentityN",
            "PlaceholderWithDefault",
            "StopGradient",
            "PreventGradient",
        ): _identity,
        ("NoOp", "LoopCond", "NextIteration", "RefNextIteration"): _identity,
        ("FakeParam",): _fake,
        ("RefIdentity", *ENTERS): _forward,
        ("Switch", "RefSwitch"): _switch,
        tuple(_SUCCESSORS): _as_successor,
        ("ResourceGather",): _gather_from_variable,
        # Gathering concurrent calls into one batch changes their speed, not their answers.
        ("PartitionedCall", "StatefulPartitionedCall", "BatchFunction"): _call,
        ("If", "StatelessIf", "Case", "StatelessCase"): _branch,
        ("While", "StatelessWhile"): _while,
    }.items()
    for op in ops
}
STRUCTURAL_OPS = frozenset({*_FORMS, *EXITS, "Merge", "RefMerge", "ControlTrigger"})
