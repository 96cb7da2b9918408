"""The one road of an op: convert the arguments, infer the attributes, run it or add its node.

Working all that out takes far longer than a small op does. So each op keeps *routes*: for the
dtypes and attributes of a call, the bound kernel and what is left to convert.
"""

from __future__ import annotations

import collections
import contextvars
import functools
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from tailrace_base import errors
from tailrace_formats import DType, dtypes, make_ndarray, protos, schemas
from tailrace_formats.schemas import Argument, Schema
from tailrace_tensors._context import Record, context
from tailrace_tensors._overloads import overloaded
from tailrace_tensors._runtime.backend import accelerated, compile_mode
from tailrace_tensors._runtime.ops import Op
from tailrace_tensors._runtime.registry import kernels
from tailrace_tensors._runtime.state import Cell, Resources
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.tensors import (
    CompositeArgument,
    Operand,
    SymbolicValue,
    Tensor,
    TensorLike,
    convert_to_tensor,
    wrap,
)

_MAX_ROUTES = 4096
_LARGE = 2**16  # Elements in an input, from which an op may be better off on XLA.
_SHORT = 16  # Items in a list, up to which an op that takes it has a route.
_NUMBERS, _LISTS = frozenset({int, float, bool}), frozenset({list, tuple})
_PLAIN, _LANE_TYPES = _NUMBERS | _LISTS, _NUMBERS | {Tensor}
_ABSENT = object()
_RESOURCES = Resources()
_STATES: dict[Hashable, Any] = {}  # Calls with equal attributes share a random sequence.
_ROUTES: dict[Hashable, Callable[[Sequence[Any]], Any]] = {}
_RECORDED_ROUTES: dict[Hashable, Callable[[Sequence[Any]], Any]] = {}
# The commonest calls need no route: those of a tensor and at most one tensor or number, with no
# attributes. A lane has the kernel, its result's NumPy and own dtype, and the number's NumPy dtype.
_LANES: dict[Hashable, tuple[Any, ...]] = {}
# Kernels give NaN and infinities in silence. Entering a ready context beats np.errstate for speed.
_QUIET = contextvars.Context()
_QUIET.run(np.seterr, all="ignore")


class SingleUseSeed(int):
    """A `seed2` that was drawn for one call, so that no state or route is kept for it."""


def restart_sequences() -> None:
    """Start every seeded op's random sequence again."""
    _STATES.clear()


def _forget_routes() -> None:
    for table in _ROUTES, _RECORDED_ROUTES, _LANES:
        table.clear()


def reset() -> None:
    """Forget the routes, so that TAILRACE_COMPILE is read again, and restart random sequences."""
    _bind.cache_clear()
    _forget_routes()
    restart_sequences()


def _text(value: str | bytes) -> str:
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else "" + value


def _shape(value: Any) -> tuple[int | None, ...] | None:
    shape = TensorShape(value)
    return tuple(shape) if shape else None


_ATTRIBUTE_READERS: dict[str, Callable[[Any], Any]] = {
    "int": int,
    "float": lambda value: float(np.float32(value)),  # TensorFlow keeps 32 bits of an attribute.
    "bool": bool,
    "string": _text,
    "type": lambda value: dtypes.as_dtype(value).base_dtype,
    "shape": _shape,
    "tensor": lambda value: protos.adopt(protos.TensorProto, value).SerializeToString(),
    "func": lambda value: (
        value
        if hasattr(value, "definition")
        else schemas.FunctionRef(getattr(value, "name", value))
    ),
}


def _attribute(op: str, name: str, kind: str, value: Any) -> Any:
    try:
        if kind.startswith("list"):
            return tuple(map(_ATTRIBUTE_READERS[kind[5:-1]], value))
        return _ATTRIBUTE_READERS[kind](value)
    except TypeError:
        raise TypeError(f"{op}: {name!r} must be of kind {kind}, but is {value!r:.60}.") from None


def _convert_inputs(schema: Schema, given: Sequence[Any], attrs: dict[str, Any]) -> list[Tensor]:
    """The flat list of input tensors. Their types and counts are added to `attrs`."""
    groups = [
        (a, list(value) if a.is_list else [value])
        for a, value in zip(schema.inputs, given, strict=True)
    ]
    for argument, group in groups:
        if argument.is_ref and context.graph is None:
            raise RuntimeError(f"{schema.name} takes a TF1 reference, so it runs only in a graph.")
        if argument.count_attr and attrs.setdefault(argument.count_attr, len(group)) != len(group):
            raise ValueError(
                f"{schema.name}: {argument.name!r} must have {attrs[argument.count_attr]} "
                f"tensors, but has {len(group)}."
            )
    # Tensors settle the types first, so that plain numbers beside them follow.
    for is_settled in (True, False):
        for argument, group in groups:
            mixed = argument.is_list and not argument.count_attr
            for index, value in enumerate(group):
                if is_settled == isinstance(value, TensorLike):
                    group[index] = (
                        convert_to_tensor(value)
                        if mixed
                        else _convert(schema, argument, value, attrs)
                    )
                    if not is_settled and context.graph is not None:
                        group[index] = context.graph.add_constant(group[index])
            if mixed and not is_settled:
                attrs[argument.type_attr] = tuple(tensor._dtype for tensor in group)
    return [tensor for _, group in groups for tensor in group]


def _convert(schema: Schema, argument: Argument, value: Any, attrs: dict[str, Any]) -> Tensor:
    wanted = argument.dtype or attrs.get(argument.type_attr)
    tensor = convert_to_tensor(value, None if isinstance(value, TensorLike) else wanted)
    if wanted is None:
        # What is not a tensor takes the op's default type, unless its integers might not fit.
        default = schema.defaults.get(argument.type_attr, tensor.dtype)
        is_wide = tensor.dtype is dtypes.int64 and default is dtypes.int32
        if tensor.dtype is not default and not (is_wide or isinstance(value, TensorLike)):
            tensor = convert_to_tensor(value, dtype_hint=default)
        attrs[argument.type_attr] = tensor._dtype
    elif tensor._dtype is not wanted:
        raise (errors.InvalidArgumentError if context.graph is None else TypeError)(
            f"{schema.name}: {argument.name!r} must be {wanted.name}, but is {tensor.dtype.name}. "
            "Nothing is promoted: cast it."
        )
    return tensor


def _state(op: Op, sequence: Hashable) -> Any:
    state = _STATES.get(sequence)
    return _STATES.setdefault(sequence, op.new_state()) if state is None else state


def _holds(read: Op, cell: Any) -> bool:
    return type(cell) is Cell and cell.dtype is read.attrs["dtype"] and cell.value is not None


def _runner(op: Op, sequence: Hashable) -> Callable[[list[Any]], list[Any]]:
    """What takes an op's input values to its output values, in the tier that is asked for.

    `sequence` is the key of the op's state. Without one, the state comes as the last value.
    """
    mode = "never" if op.on_host else compile_mode()
    if op.kernel.runs == "resource":
        return lambda _: [op.resource(_RESOURCES, "", None)]
    if op.name == "ReadVariableOp" and mode == "always":  # Compiled, it would copy the variable.
        return lambda values: (
            [values[0].resident()] if accelerated() and _holds(op, values[0]) else op.run(values)
        )
    run = op.run_compiled if mode == "always" else op.run
    if op.kernel.state:
        return run if sequence is None else lambda values: run([*values, _state(op, sequence)])
    if (
        mode != "auto"
        or op.kernel.runs == "xla"
        or not op.input_dtypes
        or not all(d.is_numpy_compatible for d in op.input_dtypes)
    ):
        return run
    return lambda values: (
        run(values) if values[0].size < _LARGE > values[-1].size else op.run_on_faster_tier(values)
    )


@functools.cache
def _result_type(name: str) -> Any:
    fields = [output.name for output in _schema(name).outputs]
    return collections.namedtuple(name, fields, rename=True)


def _all_attrs(schema: Schema, settings: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    return schema.defaults | {
        key: make_ndarray(protos.TensorProto.FromString(value)) if type(value) is bytes else value
        for key, value in settings
    }


def _grouped(schema: Schema, attrs: dict[str, Any]) -> Callable[[Iterable[Any]], Any]:
    """What turns an op's flat outputs into its result: a tensor, a list, a tuple or None."""
    sizes = [len(output.dtypes(attrs)) if output.is_list else None for output in schema.outputs]

    def group(outputs: Iterable[Any]) -> Any:
        tensors = iter(outputs)
        results = [next(tensors) if n is None else [next(tensors) for _ in range(n)] for n in sizes]
        if len(results) > 1:
            return _result_type(schema.name)(*results)
        return results[0] if results else None

    return group


def _op(name: str, settings: Iterable[tuple[str, Any]]) -> Op:
    schema = _schema(name)
    attrs = _all_attrs(schema, settings)
    schema.check(attrs)
    attrs |= {key: getattr(attrs[key], "callee", attrs[key]) for key in schema.function_attrs}
    if name not in kernels():
        raise errors.UnimplementedError(f"tailrace has no kernel for the op {name}.")
    return Op(kernels()[name], schema, attrs)


def _shortened(op: Op, call: Callable[[list[Any]], Any]) -> Callable[[list[Any]], Any]:
    """`call`, with a way straight to the kernel for small arrays."""
    types = op.input_dtypes
    is_plain = types and all(dtype.is_numpy_compatible for dtype in types)
    if not (is_plain and op.direct and not op.kernel.effect) or compile_mode() == "always":
        return call
    (function, storage), [dtype] = op.direct, op.output_dtypes
    quiet, new, ndarray = _QUIET.copy, object.__new__, np.ndarray

    def short(values: list[Any]) -> Any:
        if values[0].size < _LARGE > values[-1].size:
            try:
                y, tensor = quiet().run(function, np, *values), new(Tensor)
                is_ready = type(y) is ndarray and y.dtype is storage
                tensor._value = y if is_ready else quiet().run(np.asarray, y, storage)
            except Exception:
                pass
            else:
                tensor._dtype = dtype
                return tensor
        return call(values)

    vars(short)["lane"] = function, storage, dtype
    return short


@functools.lru_cache(maxsize=_MAX_ROUTES)
def _bind(
    name: str, settings: tuple[tuple[str, Any], ...], keeps_state: bool = True
) -> Callable[[list[Any]], Any]:
    """A function from input values to the op's result."""
    op = _op(name, settings)
    run = _runner(op, (name, frozenset(settings)) if keeps_state else None)
    schema, types, quiet = op.schema, op.output_dtypes, _QUIET.copy
    if len(schema.outputs) == 1 and not schema.outputs[0].is_list:
        [dtype] = types
        return _shortened(op, lambda values: wrap(quiet().run(run, values)[0], dtype))
    group = _grouped(schema, dict(op.attrs))
    return lambda values: group(map(wrap, quiet().run(run, values), types))


def _schema(name: str) -> Schema:
    if (schema := schemas.find(name)) is None:
        raise AttributeError(f"TensorFlow has no op named {name!r}.")
    return schema


def _route(
    call: Callable[[list[Any]], Any], inputs: Sequence[Any], types: list[DType]
) -> Callable[[Sequence[Any]], Any]:
    if all(isinstance(value, Operand) for value in inputs):
        return lambda inputs: call([x._value for x in inputs])
    storage = [dtype.np for dtype in types]
    return lambda inputs: call(
        [np.array(x, s) if type(x) in _PLAIN else x._value for x, s in zip(inputs, storage)]
    )


def _recorded_route(
    call: Callable[[list[Any]], Any], name: str, attrs: dict[str, Any], types: list[DType]
) -> Callable[[Sequence[Any]], Any]:
    """An op under a tape takes a route too, but reads its variables with ops."""

    def route(inputs: Sequence[Any]) -> Any:
        tensors = [
            x
            if type(x) is Tensor
            else wrap(np.array(x, dtype.np), dtype)
            if type(x) in _PLAIN
            else x.__tf_tensor__()
            for x, dtype in zip(inputs, types)
        ]
        return _recorded(name, attrs, tensors, call([x._value for x in tensors]))

    return route


def _flattening(
    schema: Schema, route: Callable[[Sequence[Any]], Any]
) -> Callable[[Sequence[Any]], Any]:
    if not any(are_lists := [argument.is_list for argument in schema.inputs]):
        return route
    return lambda inputs: route(
        [x for given, is_list in zip(inputs, are_lists) for x in (given if is_list else (given,))]
    )


def _kinds(items: Sequence[Any]) -> object:
    """A list's part in the key of a route."""
    if len(items) > _SHORT:
        return list
    return list, *[x._dtype.name if type(x) is Tensor else type(x) for x in items]


def _is_routine(argument: Argument, value: Any) -> bool:
    """Whether an input's dtype and conversion follow from its types, whatever its value."""
    if type(value) in _LISTS:
        return len(value) <= _SHORT and all(
            type(x) is Tensor if argument.is_list else type(x) is int and -(2**31) <= x < 2**31
            for x in value
        )
    if argument.is_list:
        return False
    return isinstance(value, Operand) or (type(value) in _NUMBERS and -(2**31) <= value < 2**31)


def add_node(
    op: str,
    inputs: Sequence[Tensor],
    attrs: dict[str, Any],
    name: str | None = None,
    rule: Callable[..., Any] | None = None,
) -> Any:
    """Add an op to the graph that is being built, and tell the tapes. Returns the operation.

    `inputs` are flat, and `attrs` need every attribute that has no default.
    """
    return _announced(context.graph.add_op(op, inputs, attrs, name), inputs, rule).node


def run_once(op: str, inputs: Sequence[Tensor], attrs: dict[str, Any]) -> list[Tensor]:
    """Run an op or add its node, given what `add_node` takes. No route keeps its attributes."""
    if context.graph is not None:
        return list(add_node(op, inputs, attrs).outputs)
    bound = _op(op, attrs.items())
    return list(map(wrap, bound.run([x._value for x in inputs]), bound.output_dtypes))


def _announced(node: Any, inputs: Sequence[Tensor], rule: Any = None) -> Record:
    node.rule = rule or node.rule
    context.record(record := Record(node.type, node.attrs, inputs, node.outputs, node.rule, node))
    return record


def _recorded(name: str, attrs: dict[str, Any], inputs: list[Tensor], result: Any) -> Any:
    if type(result) is Tensor:
        record = Record(name, attrs, inputs, (result,))
        for recorder in context.recorders:
            recorder.record(record)
        return record.outputs[0]
    if result:
        outputs = [x for group in result for x in (group if type(group) is list else (group,))]
        context.record(record := Record(name, attrs, inputs, outputs))
        if record.outputs is not outputs:
            return _grouped(_schema(name), attrs)(record.outputs)
    return result


def _dispatch(
    name: str, inputs: Sequence[Any], given: dict[str, Any], key: Hashable, label: str | None = None
) -> Any:
    schema = _schema(name)
    attrs = {
        attr: _attribute(name, attr, schema.attrs[attr].kind, value)
        for attr, value in given.items()
        if value is not None or attr not in schema.defaults
    }
    try:
        tensors = _convert_inputs(schema, inputs, attrs)
    except CompositeArgument as cause:
        return overloaded(op_function(name), cause, inputs, given)
    if context.graph is not None:
        node = context.graph.add_op(name, tensors, _all_attrs(schema, attrs.items()), label)
        outputs = _announced(node, tensors).outputs
        return _grouped(schema, node.attrs)(outputs) if schema.outputs else node
    try:
        values = [tensor._value for tensor in tensors]
    except SymbolicValue as cause:
        if cause.graph.building_function:
            raise
        with context.using(cause.graph):  # An op on a TF1 graph's tensors joins that graph.
            return _dispatch(name, inputs, given, None, label)
    if type(given.get("seed2")) is SingleUseSeed and kernels()[name].state:
        # Only the state depends on the seed, so all such calls share one compiled program.
        state = _op(name, attrs.items()).new_state()
        values.append(state)
        call, key = _bind(name, tuple((attrs | {"seed2": 0}).items()), False), None
    else:
        call = _bind(name, tuple(attrs.items()))
    if key and all(map(_is_routine, schema.inputs, inputs)):
        if len(_ROUTES) >= _MAX_ROUTES:
            _forget_routes()
        types = [tensor.dtype for tensor in tensors]
        _ROUTES[key] = _flattening(schema, _route(call, inputs, types))
        is_short = type(inputs[0]) is Tensor and len(inputs) < 3 if inputs else False
        if is_short and not given and type(inputs[-1]) in _LANE_TYPES and hasattr(call, "lane"):
            _LANES[key] = *call.lane, types[-1].np
        recorded = _recorded_route(call, name, schema.defaults | attrs, types)
        _RECORDED_ROUTES[key] = _flattening(schema, recorded)
    if context.recorders:
        return _recorded(name, schema.defaults | attrs, tensors, call(values))
    return call(values)


def named_op(op: str, name: str | None, inputs: Sequence[Any], attrs: dict[str, Any]) -> Any:
    """Call an op, whose node gets this name if it joins a graph."""
    return _dispatch(op, inputs, attrs, None, name)


def op_function(name: str) -> Callable[..., Any]:
    """An op as `f(*inputs, **attrs)`, with one argument for each input of its schema."""
    schema, quiet, new, ndarray = _schema(name), _QUIET.copy, object.__new__, np.ndarray
    has_lanes = len(schema.inputs) in (1, 2) and len(schema.outputs) == 1 and not schema.stateful

    def by_lane(x: Any, y: Any = _ABSENT, /, **attrs: Any) -> Any:
        if type(x) is Tensor and not (attrs or context.is_observed):
            try:
                if y is _ABSENT:
                    function, storage, dtype, _ = _LANES[name, x._dtype.name]
                    is_small = (a := x._value).size < _LARGE
                    value = quiet().run(function, np, a) if is_small else None
                else:
                    kind: Any = y._dtype.name if type(y) is Tensor else type(y)
                    function, storage, dtype, number = _LANES[name, x._dtype.name, kind]
                    a, b = x._value, y._value if type(y) is Tensor else np.array(y, number)
                    value = quiet().run(function, np, a, b) if a.size < _LARGE > b.size else None
                if value is not None:
                    is_ready, tensor = (
                        type(value) is ndarray and value.dtype is storage,
                        new(Tensor),
                    )
                    tensor._value = value if is_ready else quiet().run(np.asarray, value, storage)
                    tensor._dtype = dtype
                    return tensor
            except Exception:  # There is no lane, or the route will give the error.
                pass
        return call(x, **attrs) if y is _ABSENT else call(x, y, **attrs)

    def call(*inputs: Any, **attrs: Any) -> Any:
        key: Any = (
            name,
            *[
                x._dtype.name
                if type(x) is Tensor
                else (x._dtype.name,)
                if isinstance(x, Operand)
                else _kinds(x)
                if type(x) in _LISTS
                else type(x)
                for x in inputs
            ],
            *attrs.items(),
        )
        try:
            if not context.is_observed:
                route = _ROUTES.get(key)
            elif context.graph is None:
                route = _RECORDED_ROUTES.get(key)
            else:
                route = None
        except TypeError:  # An attribute is a list.
            route = key = None
        if route is not None:
            try:
                return route(inputs)
            except (OverflowError, SymbolicValue):  # A number does not fit the route's dtype.
                pass
        return _dispatch(name, inputs, attrs, key)

    function: Any = by_lane if has_lanes else call
    function.__name__ = function.__qualname__ = name
    return function
