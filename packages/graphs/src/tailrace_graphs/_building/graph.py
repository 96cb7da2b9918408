"""`tf.Graph`: `NodeDef`s by name, which come from a file or from ops that are called within it.

A graph only grows: a node's outputs never change their meaning, so whatever was compiled from it
stays valid.
"""

from __future__ import annotations

import contextlib
import itertools
import re
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tailrace_base.errors import InvalidArgumentError
from tailrace_formats import DType, dtypes, protos, schemas
from tailrace_gradients.extend import Rule, rule_for
from tailrace_graphs._building import shapes
from tailrace_graphs._building.functions import StoredFunctions
from tailrace_graphs._building.naming import Names
from tailrace_graphs._building.operations import Operation, SymbolicTensor, functions_in
from tailrace_graphs._compiler.source import Library
from tailrace_tensors import Tensor, Variable, convert_to_tensor, name_scope, nest
from tailrace_tensors.extend import Record, context

PRODUCER = 2474  # The version of TensorFlow 2.21's graphs.


class _Defaults(threading.local):
    """The sessions that each thread has made the default, the innermost last."""

    def __init__(self) -> None:
        self.sessions: list[Any] = []


defaults = _Defaults()


def _check(schema: schemas.Schema, attrs: Mapping[str, Any]) -> None:
    try:
        schema.check(attrs)
    except InvalidArgumentError as error:
        is_type = any(
            kind == "type" and allowed and attrs.get(name) not in allowed
            for name, (kind, allowed, _) in schema.attrs.items()
        )
        raise (TypeError if is_type else ValueError)(error.message) from None


class Graph:
    """Operations by name, the functions that they call, and named collections.

    `captures` has, by the id of each tensor that came from outside, it and its stand-in here.
    """

    building_function = False
    outer: Graph | None = None

    def __init__(self) -> None:
        self._nodes: dict[str, Any] = {}
        self._library = Library()
        self._functions = StoredFunctions(self._library, Graph)
        self.captures: dict[int, tuple[Tensor, SymbolicTensor]] = {}
        self._constants: dict[int, tuple[Tensor, SymbolicTensor]] = {}
        self.seed: int | None = None
        self.op_seeds = itertools.count()
        self.traces: dict[Any, Any] = {}  # Those of each tf.function that capture its tensors.
        self._names = Names(self)
        self._after: tuple[Operation, ...] = ()
        self._overrides: dict[str, Rule] = {}
        self._operations: dict[str, Operation] = {}
        self._collections: dict[str, list[Any]] = {}
        self._scopes: dict[str, int] = {}
        self._versions = protos.VersionDef(producer=PRODUCER)
        self._finalized = False

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Graph]:
        """Within the block, this thread's ops and imports are added to this graph."""
        with context.using(self, context.recorders if context.graph is self else ()):
            yield self

    @contextlib.contextmanager
    def control_dependencies(self, control_inputs: Any) -> Iterator[None]:
        """A block whose nodes run after these operations or tensors, or with None, after none."""
        before = self._after
        items = [getattr(x, "op", x) for x in nest.flatten(control_inputs, expand_composites=True)]
        ours = [op for op in items if isinstance(op, Operation) and op.graph is self]
        self._after = () if control_inputs is None else (*before, *ours)
        try:
            yield
        finally:
            self._after = before

    @contextlib.contextmanager
    def gradient_override_map(self, op_type_map: Mapping[str, str]) -> Iterator[None]:
        """A block in which ops of these types get the gradients registered under those names."""
        before = self._overrides
        named = {op: rule_for(Record(name, {}, (), ())) for op, name in op_type_map.items()}
        self._overrides = before | named
        try:
            yield
        finally:
            self._overrides = before

    def add_op(
        self, op: str, inputs: Sequence[Tensor], attrs: dict[str, Any], name: str | None = None
    ) -> Operation:
        """Add a node. An attribute that has a default may be left out."""
        schema = schemas.find(op)
        assert schema is not None
        _check(schema, attrs := schema.defaults | attrs)
        own = tuple(map(self.capture, inputs))
        name = self._names.next(op, name)
        self._write(name, op, own, self._control_inputs(op, own, attrs), attrs)
        node = Operation(self, name)
        vars(node).update(type=op, inputs=own, attrs=attrs, rule=self._overrides.get(op))
        try:
            for x in own:
                x.known  # noqa: B018 - One from a file is inferred now.
            for output, known in zip(node.outputs, shapes.of_outputs(node), strict=True):
                output.known = known
        except ValueError:
            del self._nodes[name]
            raise
        self._operations[name] = node
        return node

    def _control_inputs(
        self, op: str, inputs: Sequence[SymbolicTensor], attrs: Mapping[str, Any]
    ) -> Iterable[Operation]:
        return self._after

    def _write(
        self,
        name: str,
        op: str,
        inputs: Sequence[SymbolicTensor],
        after: Iterable[Operation],
        attrs: Mapping[str, Any],
    ) -> Any:
        schema = schemas.find(op)
        assert schema is not None
        edges = [x.name.removesuffix(":0") for x in inputs]
        edges += dict.fromkeys(f"^{other.name}" for other in after)
        node = protos.NodeDef(name=name, op=op, input=edges)
        for key, value in attrs.items():
            default = schema.defaults.get(key, schema)
            if isinstance(value, (DType, np.ndarray)) or value != default:
                node.attr[key].CopyFrom(schemas.encode_attr(value, schema.attrs[key].kind))
        self._add({name: node})
        if not self.building_function:
            for function in functions_in(attrs):
                self._library.functions |= function.library().functions
        return node

    def add_constant(self, value: Tensor, name: str | None = None) -> SymbolicTensor:
        """A tensor's value, which must be known, as a node."""
        if isinstance(value, SymbolicTensor) and value.graph is self:
            return value
        if (array := value._static_value()) is None:
            return self.capture(value)
        with self.control_dependencies(None):
            return self.add_op("Const", (), {"dtype": value.dtype, "value": array}, name).outputs[0]

    def add_placeholder(self, dtype: DType, known: Any, name: str | None = None) -> SymbolicTensor:
        """A node that stands for an input, of which `known` is known."""
        with self.control_dependencies(None):
            node = self.add_op("Placeholder", (), {"dtype": dtype, "shape": known.shape}, name)
        node.outputs[0].known = known
        return node.outputs[0]

    def capture(self, tensor: Any) -> SymbolicTensor:
        """The tensor that stands in this graph for one that may be from outside."""
        if isinstance(tensor, SymbolicTensor) and tensor.graph is self:
            return tensor
        tensor = convert_to_tensor(tensor)
        if pair := self.captures.get(id(tensor)) or self._constants.get(id(tensor)):
            return pair[1]
        if isinstance(tensor, SymbolicTensor):
            if tensor.graph is self:
                return tensor
            self._require_reach(tensor)
        if self._embeds(tensor):
            pair = self._constants[id(tensor)] = tensor, self.add_constant(tensor)
        else:
            stand_in = self.add_placeholder(tensor._dtype, shapes.of_value(tensor), "captured")
            pair = self.captures[id(tensor)] = tensor, stand_in
        return pair[1]

    def _require_reach(self, tensor: SymbolicTensor) -> None:
        if tensor.graph.building_function:
            raise tensor._out_of_scope()
        raise ValueError(f"{tensor!r} belongs to another graph.")

    def _embeds(self, tensor: Tensor) -> bool:
        """Whether a tensor from outside becomes a constant, and not an input."""
        return tensor._dtype not in (dtypes.resource, dtypes.variant)

    def add_variable(self, variable: Variable, initial_value: Tensor) -> None:
        """Add the nodes of a variable that is made within this graph."""
        from tailrace_graphs._v1.variables import add_variable

        add_variable(self, variable, initial_value)

    def accessed(self, variable: Variable) -> None:
        """A variable is about to be read."""

    def add_branches(self, *arguments: Any) -> Any:
        """Trace a `cond` or a `switch_case`."""
        from tailrace_graphs._control.branches import branch

        return branch(*arguments)

    def add_loop(self, *arguments: Any) -> Any:
        """Trace a `while_loop`."""
        from tailrace_graphs._control.loops import loop

        return loop(*arguments)

    def scratch(self) -> contextlib.AbstractContextManager[Graph]:
        """A block whose nodes are thrown away. It tells what types some code would give."""
        from tailrace_graphs._building.function_graphs import FunctionGraph

        return FunctionGraph("scratch", self).as_default()

    def _session(self, session: Any) -> Any:
        if not (session := session or get_default_session()):
            raise ValueError("There is no default session. Pass one, or use `with Session():`.")
        return session

    def name_scope(self, name: str | None) -> name_scope:
        """A block whose nodes have names that begin with `name/`."""
        return name_scope(name or "")

    def finalize(self) -> None:
        """Refuse any further node."""
        self._finalized = True

    @property
    def finalized(self) -> bool:
        """Whether `finalize` has been called."""
        return self._finalized

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        """`name`, or if a node or a scope has it, the first of name_1, name_2... that is free."""
        unique, count = name, self._scopes.get(name, 0)
        while unique in self._nodes or unique in self._scopes:
            count += 1
            unique = f"{name}_{count}"
        if mark_as_used:
            self._scopes |= {unique: 0, name: count}  # The next search goes on from here.
        return unique

    def _add(self, nodes: dict[str, Any]) -> None:
        if self._finalized:
            raise RuntimeError("The graph is finalized, so it takes no more nodes.")
        self._nodes.update(nodes)

    def get_operation_by_name(self, name: str) -> Operation:
        """The operation with this name, such as "dense/MatMul"."""
        if ":" in name:
            raise ValueError(
                f"{name!r} names a tensor. Its operation is {name.partition(':')[0]!r}."
            )
        if found := self._operations.get(name):
            return found
        if name not in self._nodes:
            import difflib

            close = difflib.get_close_matches(name, list(self._nodes)[:5000])
            close += [node for node in self._nodes if node.endswith(f"/{name}")][:3]
            hint = f" Is {' or '.join(map(repr, dict.fromkeys(close)))} meant?" if close else ""
            raise KeyError(f"The graph has no operation named {name!r}.{hint}")
        return self._operations.setdefault(name, Operation(self, name))

    def get_tensor_by_name(self, name: str) -> SymbolicTensor:
        """The tensor with this name, such as "dense/MatMul:0"."""
        node, _, index = name.partition(":")
        if not index.isdecimal():
            raise ValueError(f"{name!r} is not a tensor's name, which is written like '{node}:0'.")
        return self.get_operation_by_name(node)._output(int(index))

    def as_graph_element(self, obj: Any) -> Any:
        """The tensor or operation of this graph that a name or an object stands for."""
        if isinstance(obj, (str, bytes)):
            name = obj if isinstance(obj, str) else obj.decode()
            return (
                self.get_tensor_by_name(name) if ":" in name else self.get_operation_by_name(name)
            )
        element = obj._as_graph_element() if hasattr(obj, "_as_graph_element") else obj
        if type(element) is Tensor:
            return self.capture(element)
        if not isinstance(element, (SymbolicTensor, Operation)):
            raise TypeError(
                f"Expected a graph's tensor or operation, or its name, but got {obj!r:.60}."
            )
        if element.graph is not self:
            raise ValueError(f"{element!r} belongs to another graph.")
        return element

    def get_operations(self) -> list[Operation]:
        """Every operation, in the order in which they were added."""
        return list(map(self.get_operation_by_name, list(self._nodes)))

    def as_graph_def(self) -> Any:
        """A copy of this graph as a `GraphDef`."""
        library = {"function": self._library.functions.values()}
        return protos.GraphDef(node=self._nodes.values(), library=library, versions=self._versions)

    def add_to_collection(self, name: str, value: Any) -> None:
        """Append to a named list that is kept with the graph."""
        self.get_collection_ref(name).append(value)

    def get_collection_ref(self, name: str) -> list[Any]:
        """A collection itself."""
        return self._collections.setdefault(name, [])

    def get_collection(self, name: str, scope: str | None = None) -> list[Any]:
        """A copy of a collection, or of its items whose names start with the pattern `scope`."""
        items = self._collections.get(name, [])
        return [
            item for item in items if scope is None or re.match(scope, getattr(item, "name", ""))
        ]

    def get_all_collection_keys(self) -> list[str]:
        """The names of the collections."""
        return list(self._collections)


class _Global:
    graph = Graph()


def get_default_graph() -> Graph:
    """The graph of the innermost `as_default` block or session, or else the global one."""
    return context.graph or _Global.graph


def reset_default_graph() -> None:
    """Replace the global graph with an empty one."""
    if context.graph is not type(context).graph:
        raise AssertionError("The default graph cannot be reset within `as_default` or a session.")
    _Global.graph = Graph()
    if context.graph is not None:
        disable_eager_execution()


def disable_eager_execution() -> None:
    """From now on, ops are added to the default graph, as in TensorFlow 1."""
    context.set_for_all_threads(_Global.graph)


def enable_eager_execution(
    config: Any = None, device_policy: Any = None, execution_mode: Any = None
) -> None:
    """Undo `disable_eager_execution`."""
    context.set_for_all_threads(None)


def get_default_session() -> Any:
    """The session of the innermost `with` block, or None."""
    return defaults.sessions[-1] if defaults.sessions else None
