"""Loads a model as one function of named arrays: a signature, or some tensors of a graph."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tailrace._cli.graph_ends import inputs, likely_outputs, node_name, tensor_name
from tailrace._cli.models import Model
from tailrace._cli.outputs.results import Results, from_tensor
from tailrace._cli.ports import Port, Ports, listing
from tailrace_base.errors import InvalidArgumentError
from tailrace_formats import Shape
from tailrace_graphs import (
    Graph,
    Operation,
    Session,
    extend,
    import_graph_def,
    import_meta_graph,
    load_into_session,
    tables_initializer,
)
from tailrace_graphs import load as load_saved_model
from tailrace_tensors import constant


class Call(NamedTuple):
    """A function from arrays to results, with what it takes and the shapes that it declares."""

    inputs: Ports
    output_shapes: Mapping[str, Shape]
    function: Callable[[Mapping[str, np.ndarray]], Mapping[str, Any]]
    outline: Callable[[], list[extend.Part]] = list

    def __call__(self, arrays: Mapping[str, np.ndarray]) -> Results:
        missing = {n: p for n, p in self.inputs.items() if n not in arrays and not p.optional}
        if missing:
            raise InvalidArgumentError(f"Give --input NAME=VALUE for {listing(missing)}.")
        return {name: from_tensor(value) for name, value in self.function(arrays).items()}


def load(model: Model, signature: str | None, fetches: Sequence[str], fed: Sequence[str]) -> Call:
    """The call that the flags ask for. In a graph, any tensor named in `fed` becomes an input."""
    if signature or (model.kind == "saved_model" and not fetches):
        return _signature_call(model, model.signature_name(signature))
    names = [name.strip() for fetch in fetches for name in fetch.split(",")]
    if not names and (not (names := likely_outputs(model.nodes)) or model.kind == "meta_graph"):
        likely = f" Likely outputs: {', '.join(names[:20])}." if names else ""
        raise InvalidArgumentError(f"Say which tensors to compute, with --fetch.{likely}")
    return _graph_call(model, names, [name for name in fed if node_name(name) in model.nodes])


def planned(call: Call, **wishes: Any) -> Call:
    """A call that has not run yet, with its plan made as `extend.planning` is asked to."""

    def function(arrays: Mapping[str, np.ndarray]) -> Mapping[str, Any]:
        with extend.planning(**wishes):
            return call.function(arrays)

    return call._replace(function=function)


def _shape(value: Any) -> Shape:
    shape = getattr(value, "shape", None)
    return None if shape is None or shape.rank is None else tuple(shape.as_list())


def _signature_call(model: Model, name: str) -> Call:
    defaults = set(model.signatures[name].defaults)
    function = load_saved_model(model.path, model.tags).signatures[name]
    positional, named = function.structured_input_signature
    specs = {spec.name: spec for spec in positional} | named
    return Call(
        {key: Port(spec.dtype, _shape(spec), key in defaults) for key, spec in specs.items()},
        {key: _shape(spec) for key, spec in function.structured_outputs.items()},
        lambda arrays: function(**{k: constant(a, specs[k].dtype) for k, a in arrays.items()}),
        lambda: extend.plan_for(function).outline(),
    )


def _session(model: Model) -> Session:
    session = Session(graph=Graph())
    with session.graph.as_default():
        if model.kind == "saved_model":
            load_into_session(session, model.tags, model.path)
        elif model.kind == "graph_def":
            import_graph_def(model.graph_def, name="")
        else:
            saver = import_meta_graph(model.meta_graph)
            if saver and model.checkpoint:
                saver.restore(session, model.checkpoint)
            if session.graph.get_collection("table_initializer"):
                session.run(tables_initializer())
        if model.kind == "graph_def" and "init_all_tables" in model.nodes:
            session.run("init_all_tables")
    return session


def _graph_call(model: Model, fetches: Sequence[str], fed: Sequence[str]) -> Call:
    names = [*inputs(model.nodes, fetches, fed), *fed]
    session = _session(model)

    def element(name: str) -> Any:
        found = session.graph.as_graph_element(name)
        is_value = isinstance(found, Operation) and found.outputs
        return found.outputs[0] if is_value else found

    wanted = {name: element(name) for name in fetches}
    feeds = {n.removesuffix(":0"): session.graph.get_tensor_by_name(tensor_name(n)) for n in names}
    required = [t for t in feeds.values() if t.op.type != "PlaceholderWithDefault"]
    return Call(
        {
            name: Port(t.dtype.base_dtype, _shape(t), t.op.type == "PlaceholderWithDefault")
            for name, t in feeds.items()
        },
        {name: _shape(tensor) for name, tensor in wanted.items()},
        lambda arrays: session.run(wanted, {feeds[name]: a for name, a in arrays.items()}),
        lambda: extend.plan_in(session, required, list(wanted.values())).outline(),
    )
