"""One trace: a Python function is called on placeholders, and what it did becomes a graph."""

from __future__ import annotations

import collections
import inspect
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

from tailrace_graphs._building import shapes
from tailrace_graphs._building.function_graphs import FunctionGraph
from tailrace_graphs._building.operations import Operation
from tailrace_graphs._tracing.arguments import Call
from tailrace_graphs._tracing.concrete import ConcreteFunction
from tailrace_graphs._tracing.kinds import Kind, UnknownArgument, VariableSpec, rebuilt, type_of
from tailrace_tensors import (
    Tensor,
    TensorArray,
    TensorSpec,
    TypeSpec,
    Variable,
    convert_to_tensor,
    extend,
    name_scope,
    nest,
    type_spec_from_value,
)
from tailrace_tensors.extend import CompositeTensor

_Path = tuple[Any, ...]


def _rebuilt(
    signature: inspect.Signature, call: Call, kind: Kind, leaf: Callable[[Any, Any, _Path], Any]
) -> Call:
    parameters, tokens = signature.parameters.values(), iter(kind[1:])
    names = [p.name for p in parameters if p.kind < p.VAR_POSITIONAL]
    rest = next((p.name for p in parameters if p.kind is p.VAR_POSITIONAL), "args")
    names += [f"{rest}_{index}" for index in range(len(call[0]))]
    args = tuple(rebuilt(x, tokens, leaf, (name,)) for name, x in zip(names, call[0]))
    return args, rebuilt(call[1], tokens, leaf) if call[1] else {}


def _declared(value: Any, token: Any, path: _Path) -> Any:
    """A leaf of `structured_input_signature`."""
    spec = type_of(token)
    if type(spec) is TensorSpec:
        name = re.sub(r"\W", "_", "_".join(map(str, path))).lower()
        return TensorSpec(spec.shape, spec.dtype, spec.name or name)
    if isinstance(spec, TypeSpec):
        return spec._deserialize(spec._serialize())  # Arguments are told apart by their specs' ids.
    return value if type(token) is tuple else token if spec is None else UnknownArgument(value)


def structure_of(signature: inspect.Signature, call: Call, kind: Kind) -> Call:
    """A call with a named spec in place of each tensor."""
    return _rebuilt(signature, call, kind, _declared)


class _Placeholders:
    """Makes what the Python function is given. `keywords` name the graph's inputs."""

    def __init__(self, graph: FunctionGraph, tensors: Sequence[Any]) -> None:
        self._graph, self._tensors = graph, iter(tensors)
        self._variables: dict[Any, Variable] = {}
        self._counts: collections.Counter[str] = collections.Counter()
        self.keywords: dict[str, None] = {}

    def __call__(self, value: Any, token: Any, path: _Path) -> Any:
        if (spec := type_of(token)) is None:
            return value
        if not isinstance(spec, TypeSpec):
            return spec.placeholder_value(None)
        if isinstance(spec, VariableSpec) and spec.alias_id in self._variables:
            return self._variables[spec.alias_id]
        parts = [self._input(part, part.name or str(path[0])) for part in spec._component_specs]
        result = spec._from_components(parts)
        if isinstance(spec, VariableSpec):
            parts[0].known = extend.Partial((), None, ((spec.shape._dims, spec.dtype),))
            self._variables |= {} if spec.alias_id is None else {spec.alias_id: result}
        elif getattr(result, "dense_shape", None) is not None and (
            shape := getattr(spec, "shape", ())
        ):
            parts[-1].known = parts[-1].known._replace(value=tuple(shape))
        return result

    def _input(self, spec: TensorSpec, name: str) -> Any:
        keyword = name
        while keyword in self.keywords:
            self._counts[name] += 1
            keyword = f"{name}_{self._counts[name]}"
        self.keywords[keyword] = None
        known, given = extend.Partial(spec.shape._dims), next(self._tensors, None)
        if isinstance(given, Tensor) and not given.dtype.is_numpy_compatible:
            held = shapes.of_value(given).held  # Another handle may hold another shape.
            known = known._replace(held=tuple((None, dtype) for _, dtype in held))
        placeholder = self._graph.add_input(spec.dtype, known, keyword)
        if isinstance(given, Tensor):
            self._graph.first_values[id(placeholder)] = given
        return placeholder


def _result(name: str, y: Any) -> Any:
    if y is None or isinstance(y, Operation):
        return None
    if isinstance(y, TensorArray):  # As in TensorFlow, only its list comes out.
        return y.flow
    try:
        return y if isinstance(y, CompositeTensor) else convert_to_tensor(y)
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"A tf.function returns tensors, None or what converts to tensors, in any structure. "
            f"{name} returned {y!r:.60}, of type {type(y).__name__}."
        ) from error


def _contents(x: Any) -> list[Any]:
    """The containers and leaves within an argument."""
    is_container = isinstance(x, (list, tuple, dict))
    children = (x.values() if isinstance(x, dict) else x) if is_container else ()
    return [item for child in children for item in (child, *_contents(child))]


def trace_call(
    graph: FunctionGraph,
    body: Callable[..., Any],
    signature: inspect.Signature,
    call: Call,
    kind: Kind,
    tensors: Sequence[Any],
) -> ConcreteFunction:
    """Trace `body` for a kind of arguments that covers `call`, whose flat `tensors` are given."""
    placeholders = _Placeholders(graph, tensors)
    with graph.as_default(), name_scope(""):
        args, kwargs = _rebuilt(signature, call, kind, placeholders)
        before = _contents([*args, *kwargs.values()])
        results = body(*args, **kwargs)
        after = _contents([*args, *kwargs.values()])
        if len(before) != len(after) or any(map(operator.is_not, before, after)):
            raise ValueError(
                f"{graph.name} should not modify its Python input arguments, since its callers "
                "would not see that. Modify a copy."
            )
        results = nest.map_structure(lambda y: _result(graph.name, y), results)
        leaves = nest.flatten(results)
        specs = [None if y is None else type_spec_from_value(y) for y in leaves]
        function = graph.finish(
            [part for spec, y in zip(specs, leaves) if spec for part in spec._to_components(y)]
        )
    graph.first_values.clear()
    gives = nest.pack_sequence_as(results, specs)
    return ConcreteFunction.of(
        function, structure_of(signature, call, kind), gives, list(placeholders.keywords), signature
    )
