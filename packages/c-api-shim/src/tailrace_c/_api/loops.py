"""While loops. The graphs of the condition and the body become the functions of one While node."""

from __future__ import annotations

import contextlib
import struct
from collections.abc import Iterator
from typing import Any

from tailrace_base.errors import InvalidArgumentError
from tailrace_c._api.functions import add_functions, function_of
from tailrace_c._api.graphs import Graph, NewNode, TF_DeleteGraph
from tailrace_c._bridge import handles
from tailrace_c._bridge.arguments import Endpoint, Pointer, kind_of
from tailrace_c._bridge.calls import api
from tailrace_c._bridge.memory import Owner, read_text
from tailrace_formats import dtypes, protos

_OUTPUT = kind_of("TF_Output")


class _Part(Graph, Owner):
    """A condition or a body, which starts with a placeholder for each of the loop's variables."""

    def __init__(self, outer: Graph, initial: list[Endpoint], prefix: str) -> None:
        super().__init__()
        self.outer, self.initial, self.inputs = outer, initial, []
        self.functions |= outer.functions
        for index, tensor in enumerate(outer.own(initial)):
            node = NewNode(self, "Placeholder", f"{prefix}_input{index}")
            node.attrs["dtype"] = protos.AttrValue(type=tensor.dtype.base_dtype.as_datatype_enum)
            self.inputs.append(Endpoint(node.finish(), 0))

    def array(self, endpoints: list[Any]) -> int:
        Pointer(_OUTPUT, address := self.space(len(endpoints) * _OUTPUT.layout.size)).write(
            endpoints
        )
        return address

    def function(self, name: str, outputs: list[Endpoint]) -> Any:
        return function_of(self, name, self.own(self.inputs), self.own(outputs))


@api()
def TF_NewWhile(graph: Graph, inputs: Pointer, count: int) -> tuple[int, ...]:
    if count < 1:
        raise InvalidArgumentError("a loop needs at least one variable.")
    cond, body = (_Part(graph, inputs.read(count), prefix) for prefix in ("cond", "body"))
    return (
        *(count, handles.new(cond), cond.array(cond.inputs), 0, -1),
        *(handles.new(body), body.array(body.inputs), body.array([(None, -1)] * count), 0),
    )


@contextlib.contextmanager
def _ending(parameters: Pointer) -> Iterator[tuple[int, ...]]:
    [fields] = parameters.read(1)
    try:
        yield fields
    finally:
        TF_DeleteGraph(fields[1])
        TF_DeleteGraph(fields[5])


@api()
def TF_AbortWhile(parameters: Pointer) -> None:
    with _ending(parameters):
        pass


@api()
def TF_FinishWhile(parameters: Pointer, out: Pointer) -> None:
    with _ending(parameters) as (count, cond, _, predicate, position, body, _, results, label):
        outputs = Pointer(_OUTPUT, results)
        is_set = all(handle for (handle,) in struct.iter_unpack("P8x", outputs.bytes(count)))
        if not (predicate and is_set and label):
            raise InvalidArgumentError("cond_output, each of body_outputs, and name must be set.")
        parts: list[_Part] = [handles.get(cond), handles.get(body)]
        ends = [Endpoint(handles.get(predicate), position)], outputs.read(count)
        graph, initial = parts[0].outer, parts[0].initial
        wanted = [dtypes.bool, *(x.tensor.dtype.base_dtype for x in initial)]
        if (given := [y.tensor.dtype for side in ends for y in side]) != wanted:
            raise InvalidArgumentError(
                f"the condition and the body must give {wanted}, not {given}."
            )
        with graph.lock:
            node = NewNode(graph, "While", graph.graph.unique_name(read_text(label) or ""))
            node.inputs.append(initial)
            for key, part, side in zip(("cond", "body"), parts, ends):
                name = f"{node.name.replace('/', '_')}_{key}_{cond:x}"
                add_functions(graph.functions, part.function(name, side), *part.functions.values())
                node.attrs[key] = protos.AttrValue(func={"name": name})
            loop = node.finish()
        out.write(Endpoint(loop, index) for index in range(count))
