"""`tf.Operation` and a graph's tensors, which are views of the graph's `NodeDef`s.

A node that a program adds has its attributes and shapes at once. One from a file gets them when
they are first asked for, so a model that is only run never pays for them.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from tailrace_base.errors import NotFoundError, OperatorNotAllowedInGraphError
from tailrace_formats import DType, dtypes, protos, schemas
from tailrace_graphs._building import shapes
from tailrace_graphs._compiler.source import CONTROL, Port, parse_port
from tailrace_tensors import Tensor, TensorShape
from tailrace_tensors.extend import Record, SymbolicValue, context

if TYPE_CHECKING:
    from tailrace_graphs._building.functions import Function
    from tailrace_graphs._building.graph import Graph
    from tailrace_tensors.extend import Partial


def functions_in(attrs: Mapping[str, Any]) -> list[Function]:
    """The functions that these attributes name."""
    groups = (value if type(value) is tuple else (value,) for value in attrs.values())
    return [item for group in groups for item in group if hasattr(item, "captured")]


class Operation:
    """One node of a graph. `rule`, if it is set, replaces the gradient of its op."""

    rule: Callable[..., Any] | None = None

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph, self.name = graph, name
        self._node_def = graph._nodes[name]
        self._tensors: dict[int, SymbolicTensor] = {}

    def __repr__(self) -> str:
        return f"<tf.Operation {self.name!r} type={self.type}>"

    @functools.cached_property
    def type(self) -> str:
        """The op's name, such as "MatMul"."""
        return self._node_def.op

    @property
    def device(self) -> str:
        """The device that the file asks for. It has no effect."""
        return self._node_def.device

    @property
    def node_def(self) -> Any:
        """A copy of the stored node."""
        return protos.NodeDef.FromString(self._node_def.SerializeToString())

    @functools.cached_property
    def inputs(self) -> tuple[SymbolicTensor, ...]:
        """The tensors that it takes."""
        ports = (port for port in map(parse_port, self._node_def.input) if port.position != CONTROL)
        return tuple(self.graph.get_operation_by_name(p.node)._output(p.position) for p in ports)

    @property
    def control_inputs(self) -> list[Operation]:
        """The operations that have to run before it."""
        return [
            self.graph.get_operation_by_name(i[1:]) for i in self._node_def.input if i[0] == "^"
        ]

    @functools.cached_property
    def outputs(self) -> list[SymbolicTensor]:
        """The tensors that it gives."""
        if self._types is None:
            raise NotFoundError(
                f"{self.name!r} is a {self.type}, a custom op whose outputs are unknown."
            )
        return [self._output(index) for index in range(len(self._types))]

    def values(self) -> tuple[SymbolicTensor, ...]:
        """The same as `outputs`."""
        return tuple(self.outputs)

    @functools.cached_property
    def attrs(self) -> dict[str, Any]:
        """Every attribute, as a plain value or a `Function`."""
        if (schema := schemas.find(self.type)) is None:
            return {}
        attrs, functions = schema.node_attrs(self._node_def), self.graph._functions
        for name, attribute in schema.attrs.items():
            if attribute.kind == "func" and attrs[name].name:
                attrs[name] = functions[attrs[name].name]
            elif attribute.kind == "list(func)":
                attrs[name] = tuple(functions[ref.name] for ref in attrs[name])
        for function in functions_in(attrs):  # Older files do not say what a handle holds.
            for inner, outer in zip(reversed(function.inputs), reversed(self.inputs)):
                if inner._dtype is outer._dtype is dtypes.resource and not inner.known.held:
                    inner.known = outer.known
        return attrs

    def get_attr(self, name: str) -> Any:
        """An attribute's value, with strings as bytes and shapes and tensors as protos."""
        schema = schemas.find(self.type)
        if name in self._node_def.attr:
            value = self._node_def.attr[name]
        elif schema and name in schema.defaults:
            value = schemas.encode_attr(schema.defaults[name], schema.attrs[name].kind)
        else:
            raise ValueError(f"The operation {self.name!r} has no attribute {name!r}.")
        return schemas.attr_as_stored(value)

    def run(self, feed_dict: Any = None, session: Any = None) -> None:
        """Run this operation in a session, by default the default one."""
        self.graph._session(session).run(self, feed_dict)

    def _record(self) -> Record:
        return Record(self.type, self.attrs, self.inputs, self.outputs, self.rule, self)

    def _run_after(self, others: Sequence[Operation]) -> None:
        """Replace its control inputs."""
        edges = [edge for edge in self._node_def.input if edge[0] != "^"]
        self._node_def.input[:] = edges + [f"^{other.name}" for other in others]

    def _extend(self, attrs: Mapping[str, Any], inputs: Sequence[SymbolicTensor] = ()) -> None:
        """Make a call, branch or loop give more outputs, which its gradient needs.

        The outputs that it had mean what they did, so whatever uses them stays right.
        """
        outputs, after = self.outputs, self.control_inputs
        self.attrs.update(attrs)
        self.inputs = (*self.inputs, *inputs)
        self._node_def = self.graph._write(self.name, self.type, self.inputs, after, self.attrs)
        del self._types
        added = range(len(outputs), len(self._types or ()))
        outputs += map(self._output, added)
        for index, known in zip(added, shapes.of_outputs(self)[added.start :]):
            outputs[index].known = known

    @functools.cached_property
    def _types(self) -> list[DType] | None:
        if (schema := schemas.find(self.type)) is None:
            function = self.graph._library.functions.get(self.type)
            return function and [dtypes.from_enum(a.type) for a in function.signature.output_arg]
        attrs = vars(self).get("attrs") or self._stored_types(schema)
        return [
            dtypes.as_dtype(f"{dtype.name}_ref") if argument.is_ref else dtype
            for argument in schema.outputs
            for dtype in argument.dtypes(attrs)
        ]

    def _stored_types(self, schema: schemas.Schema) -> dict[str, Any]:
        """Only the attributes that give the outputs' types: a constant's value may be large."""
        attrs = dict(schema.defaults)
        for name in {name for a in schema.outputs for name in (a.type_attr, a.count_attr)} - {""}:
            if name in self._node_def.attr:
                attrs[name] = schemas.decode_attr(
                    self._node_def.attr[name], schema.attrs[name].kind
                )
            kind = attrs.get(name)
            if None in (kind if type(kind) is tuple else [kind]):
                raise ValueError(f"The node {self.name!r} lacks the attribute {name!r}.")
        return attrs

    def _output(self, index: int) -> SymbolicTensor:
        if index not in self._tensors:
            if self._types is not None and index >= len(self._types):
                raise KeyError(
                    f"{self.name!r} has {len(self._types)} outputs, so there is no "
                    f"{self.name}:{index}."
                )
            self._tensors.setdefault(index, SymbolicTensor(self, index))
        return self._tensors[index]


class SymbolicTensor(Tensor):
    """One output of an operation. It has a value only while its graph runs.

    In a TF1 graph it can be a key of `feed_dict`, and so `==` compares identities there.
    """

    def __init__(self, op: Operation, value_index: int) -> None:
        self.op, self.value_index, self.graph = op, value_index, op.graph

    @property
    def name(self) -> str:
        """Its operation's name and its position there: "dense/MatMul:0"."""
        return f"{self.op.name}:{self.value_index}"

    @property
    def _port(self) -> Port:
        return Port(self.op.name, self.value_index)

    def __repr__(self) -> str:
        return f"<tf.Tensor {self.name!r} shape={self.shape} dtype={self.dtype.name}>"

    def __str__(self) -> str:
        shape = f" shape={self.shape}," if self.shape.rank is not None else ""
        return f'Tensor("{self.name}",{shape} dtype={self.dtype.name})'

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    @functools.cached_property
    def dtype(self) -> DType:
        """The type of the elements."""
        self.op.outputs  # noqa: B018 - It raises for a custom op.
        assert self.op._types is not None
        return self.op._types[self.value_index]

    @functools.cached_property
    def _dtype(self) -> DType:  # type: ignore[override]
        return self.dtype.base_dtype

    @functools.cached_property
    def known(self) -> Partial:
        """What is known of it before the graph runs."""
        shapes.infer_up_to(self)
        return vars(self)["known"]

    @property
    def shape(self) -> TensorShape:
        """As much of the shape as is known."""
        if "known" not in vars(self) and self.op.type.startswith("Placeholder"):
            return TensorShape(shapes.stored(self))
        return TensorShape(self.known.shape)

    def set_shape(self, shape: Any) -> None:
        """Declare more of the shape. This is not checked when the graph runs."""
        merged = self.shape.merge_with(shape)
        self.known = self.known._replace(shape=tuple(merged) if merged else None)

    @property
    def ndim(self) -> Any:
        """The number of axes, or None."""
        return self.shape.rank

    @property
    def device(self) -> str:
        """The device that its operation asks for."""
        return self.op.device

    def consumers(self) -> list[Operation]:
        """The operations that take it."""
        return [op for op in self.graph.get_operations() if any(x is self for x in op.inputs)]

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        """This tensor's value in a session, by default the default one."""
        return self.graph._session(session).run(self, feed_dict)

    def _static_value(self) -> Any:
        if self.op.type == "Const":
            return self.op.attrs["value"]
        if (elements := self.known.constant) is None or not self.shape.is_fully_defined():
            return None
        return np.array(elements, self._dtype.np).reshape(self.known.shape or ())

    def _sizes(self) -> Any:
        return tuple(self.shape)

    @property
    def _value(self) -> NoReturn:
        raise self._out_of_scope()

    def _out_of_scope(self) -> SymbolicValue:
        error = SymbolicValue(
            f"{self!r} is out of scope and cannot be used here: it has a value only within its "
            "graph. Return it from the function, or from the branch or loop, that made it."
        )
        error.graph = self.graph
        return error

    @property
    def numpy(self) -> NoReturn:
        raise AttributeError(
            f"{self!r} has no attribute 'numpy', since it has no value while its graph is built."
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise NotImplementedError(
            f"Cannot convert {self!r} to a NumPy array, since it has no value while its graph is "
            "built. Use a tf function in place of NumPy's, or tf.numpy_function."
        )

    def _item(self) -> NoReturn:
        raise TypeError(f"{self!r} is no Python number: it has no value while its graph is built.")

    __index__ = _item

    def __bool__(self) -> NoReturn:
        raise OperatorNotAllowedInGraphError(
            f"Using {self!r} as a Python bool is not allowed, since it has no value while its "
            "graph is built. Use tf.cond, or let AutoGraph convert the code."
        )

    def __len__(self) -> NoReturn:
        raise TypeError(f"len is not defined for {self!r}. Use its shape, or tf.shape.")

    def __iter__(self) -> Any:
        if not self.shape.rank or self.shape[0] is None:
            raise (TypeError if self.shape.rank == 0 else OperatorNotAllowedInGraphError)(
                f"Iterating over {self!r} is not allowed, since it has no first axis of a known "
                "size. Use tf.map_fn or tf.while_loop, or let AutoGraph convert the code."
            )
        return map(self.__getitem__, range(self.shape[0]))

    def __eq__(self, other: object) -> Any:
        return super().__eq__(other) if self._is_operand() else self is other

    def __ne__(self, other: object) -> Any:
        return super().__ne__(other) if self._is_operand() else self is not other

    def _is_operand(self) -> bool:
        return self.graph.building_function and context.graph is not None

    def __hash__(self) -> int:
        return super().__hash__() if self.graph.building_function else id(self)
