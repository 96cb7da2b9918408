"""Eager contexts and ops.

An op goes through a graph of one node if it needs the context's functions or its named resources.
"""

from __future__ import annotations

import collections
import dataclasses
import functools
import threading
from typing import Any

from tailrace_base.errors import InvalidArgumentError
from tailrace_c._api.functions import add_functions
from tailrace_c._api.graphs import Graph, NewNode
from tailrace_c._api.nodes import FIELDS, Description, element_kind, length_of, schema_of
from tailrace_c._api.sessions import MAX_RUNNERS
from tailrace_c._bridge import handles
from tailrace_c._bridge.arguments import Buffer, Endpoint, Pointer, parse
from tailrace_c._bridge.calls import api, deleted_by
from tailrace_formats import protos, schemas
from tailrace_graphs import extend
from tailrace_tensors import Tensor, nest
from tailrace_tensors.extend import Resources, ops, unwrap, wrap

_SILENT = 2  # The default policy of placement.


@dataclasses.dataclass
class Options:
    policy: int = _SILENT


class Context:
    def __init__(self, options: Options) -> None:
        self.policy, self.thread = options.policy, dict[int, int]()
        self.functions: dict[str, Any] = {}
        self.additions, self.resources = collections.Counter[str](), Resources()
        self.planned = functools.lru_cache(MAX_RUNNERS)(self._plan)
        self.handle = handles.new(self)

    def add(self, definition: Any) -> None:
        add_functions(self.functions, definition)
        self.additions[definition.signature.name] += 1

    def _plan(self, op: str, attrs: bytes, types: tuple[Any, ...]) -> tuple[Any, list[Any]]:
        """`types` has a dtype, or a tuple of them, for each input."""
        graph = Graph()
        graph.functions |= self.functions
        feeds: list[Endpoint] = []

        def placeholder(dtype: Any) -> Endpoint:
            node = NewNode(graph, "Placeholder", f"input_{len(feeds)}")
            node.attrs["dtype"] = protos.AttrValue(type=dtype.as_datatype_enum)
            feeds.append(Endpoint(node.finish(), 0))
            return feeds[-1]

        try:
            node = NewNode(graph, op, f"call_{abs(hash((op, attrs))):x}")  # State goes by name.
            node.attrs = dict(protos.NodeDef.FromString(attrs).attr)
            node.inputs = [
                list(map(placeholder, t)) if type(t) is tuple else placeholder(t) for t in types
            ]
            call = node.finish().op
            ends = [*call.outputs, call]
            plan = extend.plan_of(graph.graph, self.resources, graph.own(feeds), ends)
            return plan, [y.dtype for y in call.outputs]
        finally:
            graph.count_user(-1)


class Op(Description):
    """A `TFE_Op`. `input_handles` are those that the caller gave."""

    def __init__(self, context: Context, op: str) -> None:
        super().__init__(op)
        self.context, self.schema = context, schema_of(op, context.functions)
        self.input_handles: list[int] = []

    def set_attr(self, name: str, value: Any) -> None:
        """The first value stays, and that may be what an input has implied."""
        given = self.schema.inputs[: len(self.inputs)]
        if all(name not in (argument.type_attr, argument.count_attr) for argument in given):
            self.attrs.setdefault(name, value)

    def _needs_graph(self, attrs: dict[str, Any]) -> bool:
        return (
            self.op in self.context.functions
            or self.op == "Const"
            or attrs.get("shared_name", "") not in ("", schemas.ANONYMOUS)
            or any("func" in attribute.kind for attribute in self.schema.attrs.values())
        )

    def run(self) -> list[Tensor]:
        schema = self.schema
        attrs = self.settled_attrs(schema)
        if self._needs_graph(attrs):
            encoded = protos.NodeDef(attr=self.attrs).SerializeToString(deterministic=True)
            types = [tuple(x.dtype for x in i) if type(i) is list else i.dtype for i in self.inputs]
            plan, results = self.context.planned(self.op, encoded, tuple(types))
            return list(map(wrap, plan(list(map(unwrap, self.flat_inputs()))), results))
        groups = zip(schema.inputs, self.groups(schema, attrs))
        given = {
            name: value.tensor if schema.attrs[name].kind == "tensor" else attrs[name]
            for name, value in self.attrs.items()
            if name in attrs
        }
        outputs = getattr(ops, self.op)(*[g if a.is_list else g[0] for a, g in groups], **given)
        return [] if outputs is None else nest.flatten(outputs)


@api()
def TFE_Execute(op: Op, out: Pointer, count: Pointer) -> None:
    [room], outputs = count.read(1), op.run()
    if len(outputs) > room:
        raise InvalidArgumentError(
            f"{op.op} has {len(outputs)} outputs, but there is room for {room}."
        )
    out.write(outputs)
    count.write([len(outputs)])
    op.inputs, op.input_handles = [], []  # As in TensorFlow, the op can be given new ones.


@api(raw=True)
def TFE_OpAddInput(op: int, tensor: int) -> None:
    handles.get(op).inputs.append(handles.get(tensor))
    handles.get(op).input_handles.append(tensor)


@api()
def TFE_OpAddInputList(op: Op, tensors: Pointer, count: int) -> None:
    numbers = memoryview(tensors.bytes(count)).cast("P").tolist()
    op.inputs.append(list(map(handles.get, numbers)))
    op.input_handles += numbers


@dataclasses.dataclass
class _Borrowed:
    handle: int


@api()
def TFE_OpGetFlatInput(op: Op, index: int) -> _Borrowed:
    if not 0 <= index < len(op.input_handles):
        raise InvalidArgumentError(f"{op.op} has {len(op.input_handles)} inputs, so no {index}.")
    return _Borrowed(op.input_handles[index])


@api()
def TFE_OpNameGetAttrType(context: Context, op: str, name: str, is_list: Pointer) -> int:
    if (attribute := schema_of(op, context.functions).attrs.get(name)) is None:
        raise InvalidArgumentError(f"{op} has no attribute {name!r}.")
    is_list.write([attribute.kind.startswith("list")])
    return list(FIELDS).index(element_kind(attribute.kind))


@api()
def TFE_OpGetAttrType(op: Op, name: str, is_list: Pointer) -> int:
    return TFE_OpNameGetAttrType(op.context, op.op, name, is_list)


@api()
def TFE_OpGetInputLength(op: Op, name: str) -> int:
    for argument, given in zip(op.schema.inputs, op.inputs):
        if argument.name == name and type(given) is list:
            return len(given)
    return length_of(name, op.schema.inputs, op.given_attrs(op.schema))


@api()
def TFE_OpGetOutputLength(op: Op, name: str) -> int:
    return length_of(name, op.schema.outputs, op.settled_attrs(op.schema))


@api()
def TFE_ContextAddFunctionDef(context: Context, data: bytes) -> None:
    context.add(parse(protos.FunctionDef, data))


@api()
def TFE_ContextRemoveFunction(context: Context, name: str) -> None:
    """A function goes when it has been removed as often as it was added."""
    if name not in context.functions:
        raise InvalidArgumentError(f"the context has no function named {name!r}.")
    context.additions[name] -= 1
    if not context.additions[name]:
        del context.functions[name]
        context.planned.cache_clear()


@api()
def TFE_ContextExportRunMetadata(context: Context, out: Buffer) -> None:
    out.fill(protos.RunMetadata())


@api()
def TFE_ContextSetThreadLocalDevicePlacementPolicy(context: Context, policy: int) -> None:
    context.thread[threading.get_ident()] = policy


@api()
def TFE_ContextGetDevicePlacementPolicy(context: Context) -> int:
    return context.thread.get(threading.get_ident(), context.policy)


@api("TFE_ContextOptionsSetAsync", "TFE_ContextStartStep", "TFE_ContextEndStep")
@api("TFE_ContextEnableRunMetadata", "TFE_ContextDisableRunMetadata")
def no_effect(*arguments: Any) -> None:
    """Ops always run at once, and nothing is recorded of them."""


api("TFE_NewContextOptions")(Options)
api("TFE_ContextOptionsSetDevicePlacementPolicy")(lambda o, policy: setattr(o, "policy", policy))
api("TFE_NewContext")(Context)
api("TFE_ContextClearCaches")(lambda context: context.planned.cache_clear())
api("TFE_ContextAddFunction")(lambda context, f: context.add(f.definition))
api("TFE_ContextHasFunction")(lambda context, name: name in context.functions)
api("TFE_NewOp")(Op)
api("TFE_OpGetName")(lambda op: op.text(op.op))
api("TFE_OpGetContext")(lambda op: op.context)
api("TFE_OpGetDevice")(lambda op: op.text(op.device))
api("TFE_OpGetFlatInputCount")(lambda op: len(op.input_handles))
deleted_by("TFE_DeleteContextOptions", "TFE_DeleteContext", "TFE_DeleteOp")
