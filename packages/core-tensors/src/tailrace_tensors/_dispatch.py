"""The one road of an eager op: convert the arguments, infer the attributes, run the kernel."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from tailrace_base import errors
from tailrace_formats import dtypes, make_ndarray, protos, schemas
from tailrace_formats.schemas import Argument, Schema
from tailrace_tensors._runtime.backend import compile_mode
from tailrace_tensors._runtime.ops import Op
from tailrace_tensors._runtime.registry import kernels
from tailrace_tensors._runtime.state import Resources
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.tensors import Tensor, TensorLike, convert_to_tensor, unwrap, wrap

_RESOURCES = Resources()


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
    "func": lambda value: schemas.FunctionRef(getattr(value, "name", value)),
}


def _attribute(op: str, name: str, kind: str, value: Any) -> Any:
    try:
        if kind.startswith("list"):
            return tuple(map(_ATTRIBUTE_READERS[kind[5:-1]], value))
        return _ATTRIBUTE_READERS[kind](value)
    except TypeError:
        raise TypeError(f"{op}: {name!r} must be of kind {kind}, but is {value!r:.60}.") from None


def _convert_inputs(schema: Schema, given: dict[str, Any], attrs: dict[str, Any]) -> list[Tensor]:
    """The flat list of input tensors. Their types and counts are added to `attrs`."""
    groups: list[tuple[Argument, list[Any]]] = []
    for argument in schema.inputs:
        if argument.name not in given:
            raise TypeError(f"{schema.name} needs the argument {argument.name!r}.")
        if argument.is_ref:
            raise RuntimeError(f"{schema.name} takes a TF1 reference, so it runs only in a graph.")
        group = list(given[argument.name]) if argument.is_list else [given[argument.name]]
        groups.append((argument, group))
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
                if is_settled != isinstance(value, TensorLike):
                    continue
                wanted = None if mixed else argument.dtype or attrs.get(argument.type_attr)
                hint = None if mixed else schema.defaults.get(argument.type_attr)
                group[index] = tensor = convert_to_tensor(
                    value, None if is_settled else wanted, hint
                )
                if wanted is None and not mixed:
                    attrs[argument.type_attr] = tensor.dtype
                elif wanted is not None and tensor.dtype is not wanted:
                    raise errors.InvalidArgumentError(
                        f"{schema.name}: {argument.name!r} must be {wanted.name}, but is "
                        f"{tensor.dtype.name}. Nothing is promoted: cast it."
                    )
            if mixed and not is_settled:
                attrs[argument.type_attr] = tuple(tensor.dtype for tensor in group)
    return [tensor for _, group in groups for tensor in group]


@functools.lru_cache(maxsize=4096)
def _bind(name: str, settings: tuple[tuple[str, Any], ...]) -> tuple[Op, list[Any]]:
    """The op for these attributes, and its private state, which equal calls share."""
    schema = schemas.find(name)
    assert schema is not None
    attrs = schema.defaults | {
        key: make_ndarray(protos.TensorProto.FromString(value)) if type(value) is bytes else value
        for key, value in settings
    }
    schema.check(attrs)
    if name not in kernels():
        raise errors.UnimplementedError(f"tailrace has no kernel for the op {name}.")
    op = Op(kernels()[name], schema, attrs)
    return op, [op.new_state()] if op.kernel.state else []


def dispatch(schema: Schema, arguments: dict[str, Any]) -> list[Any]:
    """Run an op on inputs and attributes given by name. There is one result for each output."""
    attrs = {
        name: _attribute(schema.name, name, schema.attrs[name].kind, value)
        for name, value in arguments.items()
        if name in schema.attrs and (value is not None or name not in schema.defaults)
    }
    inputs = [unwrap(tensor) for tensor in _convert_inputs(schema, arguments, attrs)]
    op, state = _bind(schema.name, tuple(attrs.items()))
    with np.errstate(all="ignore"):
        if op.kernel.runs == "resource":
            outputs = [op.resource(_RESOURCES, "", None)]
        elif not op.on_host and compile_mode() == "always":
            outputs = op.run_compiled(inputs + state)
        else:
            outputs = op.run(inputs + state)
    tensors = map(wrap, outputs, op.output_dtypes)
    return [
        [next(tensors) for _ in output.dtypes(op.attrs)] if output.is_list else next(tensors)
        for output in schema.outputs
    ]
