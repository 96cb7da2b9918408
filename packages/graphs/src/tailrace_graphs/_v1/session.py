"""`tf.compat.v1.Session`: a graph's variables, and a plan for each set of feeds and fetches."""

from __future__ import annotations

import collections
import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from tailrace_base.errors import UnimplementedError
from tailrace_formats import dtypes, schemas
from tailrace_graphs._building.graph import Graph, defaults, get_default_graph
from tailrace_graphs._building.operations import Operation, SymbolicTensor
from tailrace_graphs._compiler.plan import Plan
from tailrace_graphs._compiler.source import CONTROL, Port
from tailrace_tensors import IndexedSlices, SparseTensor, TensorShape, convert_to_tensor, nest
from tailrace_tensors.extend import Op, Resources, kernels, sharing_checkpoints, unwrap

MAX_PLANS = 256  # Sets of feeds and fetches that stay compiled.
_FORMS: dict[type, Any] = {  # What a composite tensor comes back as.
    IndexedSlices: collections.namedtuple("IndexedSlicesValue", "values indices dense_shape"),
    SparseTensor: collections.namedtuple("SparseTensorValue", "indices values dense_shape"),
}


def _feed_value(tensor: SymbolicTensor, value: Any) -> np.ndarray:
    dtype = tensor.dtype.base_dtype
    if isinstance(value, SymbolicTensor):
        raise TypeError(f"The value fed to {tensor.name!r} must be an array, not a graph's tensor.")
    array = (
        unwrap(convert_to_tensor(value, dtype))
        if dtype is dtypes.string
        else np.array(value, dtype.np, order="C")
    )
    if not tensor.shape.is_compatible_with(array.shape):
        raise ValueError(
            f"Cannot feed a value of shape {TensorShape(array.shape)} to {tensor.name!r}, which "
            f"has shape {tensor.shape}."
        )
    return array


class Session:
    """Runs parts of a graph. Variables keep their values from run to run, until `close`.

    `config` is accepted and has no effect.
    """

    def __init__(self, target: str = "", graph: Graph | None = None, config: Any = None) -> None:
        if target:
            raise UnimplementedError(
                f"A session runs in this process, so it cannot use {target!r}."
            )
        if not isinstance(graph, Graph | None):
            raise TypeError(f"graph must be a tf.Graph, but is a {type(graph).__name__}.")
        self._graph = graph or get_default_graph()
        self._resources: Resources | None = Resources()
        self._plans = functools.lru_cache(MAX_PLANS)(
            functools.partial(plan_of, self._graph, self._resources)
        )
        self._entered = contextlib.ExitStack()

    @property
    def graph(self) -> Graph:
        """The graph that this session runs."""
        return self._graph

    @property
    def graph_def(self) -> Any:
        """A copy of the graph as a `GraphDef`."""
        return self._graph.as_graph_def()

    def run(
        self,
        fetches: Any,
        feed_dict: Mapping[Any, Any] | None = None,
        options: Any = None,
        run_metadata: Any = None,
    ) -> Any:
        """The values of `fetches`: tensors, operations or their names, in any structure.

        Tensors come back as NumPy arrays, and operations as None.
        """
        self._open_resources()
        feeds = self._feeds(feed_dict or {})
        leaves = nest.flatten(fetches)
        parts = [
            [getattr(x, f) for f in form._fields] if (form := _FORMS.get(type(x))) else [x]
            for x in leaves
        ]
        elements = [self._element(x, ValueError) for group in parts for x in group]
        values = iter(self._plans(tuple(feeds), tuple(elements))(list(feeds.values())))
        arrays = (
            np.array(next(values), order="C")[()] if type(e) is SymbolicTensor else None
            for e in elements
        )
        results = [
            _FORMS.get(type(leaf), lambda x: x)(*itertools.islice(arrays, len(group)))
            for leaf, group in zip(leaves, parts)
        ]
        return nest.pack_sequence_as(fetches, results)

    def make_callable(
        self, fetches: Any, feed_list: Sequence[Any] | None = None
    ) -> Callable[..., Any]:
        """A function that takes a value for each tensor in `feed_list`, and runs `fetches`."""
        return lambda *values: self.run(fetches, dict(zip(feed_list or (), values, strict=True)))

    def _element(self, obj: Any, error: type[Exception]) -> Any:
        try:
            return self._graph.as_graph_element(obj)
        except (KeyError, ValueError) as cause:
            raise error(cause.args[0]) from None

    def _feeds(self, feed_dict: Mapping[Any, Any]) -> dict[SymbolicTensor, np.ndarray]:
        feeds = {}
        for key, given in feed_dict.items():
            if form := _FORMS.get(type(key)):
                key = tuple(getattr(key, field) for field in form._fields)
            for part, value in (
                zip(key, given, strict=True) if isinstance(key, tuple) else [(key, given)]
            ):
                tensor = self._element(part, TypeError)
                if type(tensor) is not SymbolicTensor:
                    raise TypeError(
                        f"Only a tensor can be fed, such as '{tensor.name}:0', not an operation."
                    )
                feeds[tensor] = _feed_value(tensor, value)
        return feeds

    def _run_once(self, targets: Sequence[str], feed_dict: Mapping[str, Any]) -> None:
        """Run restoring or initializing operations, which are not worth compiling or keeping."""
        feeds = self._feeds(feed_dict)
        ops = [self._graph.get_operation_by_name(name.partition(":")[0]) for name in targets]
        with sharing_checkpoints():
            plan_of(self._graph, self._open_resources(), list(feeds), ops, once=True)(
                list(feeds.values())
            )

    def _resource(self, op: Operation) -> Any:
        """The variable or table that a node stands for in this session."""
        schema = schemas.find(op.type)
        assert schema is not None
        maker = Op(kernels()[op.type], schema, schema.node_attrs(op._node_def))
        return maker.resource(self._open_resources(), op.name, op.name)

    def _open_resources(self) -> Resources:
        if self._resources is None:
            raise RuntimeError("This session is closed.")
        return self._resources

    def close(self) -> None:
        """Let go of the variables and the compiled code."""
        self._resources = None
        self._plans = functools.lru_cache(plan_of)

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Self]:
        """Within the block, `Tensor.eval` and `Operation.run` use this session."""
        defaults.sessions.append(self)
        try:
            yield self
        finally:
            defaults.sessions.pop()

    def __enter__(self) -> Self:
        self._entered.enter_context(self._graph.as_default())
        return self._entered.enter_context(self.as_default())

    def __exit__(self, *exception: object) -> None:
        self._entered.close()
        self.close()


def plan_of(
    graph: Graph,
    resources: Resources,
    feeds: Sequence[SymbolicTensor],
    elements: Sequence[Any],
    once: bool = False,
    name: str = "",
    done: Sequence[Operation] = (),
) -> Plan:
    """The plan that takes `feeds`, runs the operations in `elements` and gives its tensors."""
    return Plan.of_graph(
        name or f"Session.run({', '.join(element.name for element in elements):.80})",
        graph._nodes,
        graph._library,
        resources,
        [(tensor._port, tensor.dtype.base_dtype) for tensor in feeds],
        [element._port for element in elements if type(element) is SymbolicTensor],
        [element.name for element in elements if type(element) is not SymbolicTensor],
        once=once,
        bound=[(own._port, own._dtype, unwrap(x)) for x, own in graph.captures.values()]
        + [(Port(op.name, CONTROL), dtypes.bool, np.array(True)) for op in done],
    )
