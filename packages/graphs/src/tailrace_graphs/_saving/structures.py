"""Python values and parameter lists, as a SavedModel keeps them. `_loading` reads them back."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np

from tailrace_formats import DType, make_tensor_proto, protos
from tailrace_graphs._loading.structures import UnknownSpec, type_specs
from tailrace_tensors import Tensor, TensorShape, TensorSpec, TypeSpec

_SCALARS = {bool: "bool_value", int: "int64_value", float: "float64_value", str: "string_value"}


class NotEncodable(TypeError):
    """A SavedModel has no form for a value."""


def encode_type_spec(spec: TypeSpec) -> Any:
    """The `TypeSpecProto` of a composite tensor."""
    if isinstance(spec, UnknownSpec):
        return spec.proto
    kinds = {cls: kind for kind, cls in type_specs().items()}
    if type(spec) not in kinds:
        raise NotEncodable(f"a SavedModel cannot hold a {type(spec).__name__}")
    return protos.TypeSpecProto(
        type_spec_class=kinds[type(spec)],
        type_state=encode(spec._serialize()),
        type_spec_class_name=type(spec).__name__,
        num_flat_components=len(spec._component_specs),
    )


def _field(value: Any) -> tuple[str, Any]:
    match value:
        case None:
            return "none_value", {}
        case bool() | float() | str() | int() if type(value) is not int or abs(value) < 2**63:
            return next(name for cls, name in _SCALARS.items() if isinstance(value, cls)), value
        case DType():
            return "tensor_dtype_value", value.as_datatype_enum
        case TensorShape():
            return "tensor_shape_value", value.as_proto()
        case TensorSpec(name=name, shape=shape, dtype=dtype):
            fields = {"name": name, "shape": shape.as_proto(), "dtype": dtype.as_datatype_enum}
            return "tensor_spec_value", fields
        case TypeSpec():
            return "type_spec_value", encode_type_spec(value)
        case Tensor() if value._static_value() is not None:
            return "tensor_value", make_tensor_proto(np.asarray(value._static_value()), value.dtype)
        case np.ndarray() | np.generic() if value.dtype.kind in "biufc":
            return "numpy_value", make_tensor_proto(np.asarray(value))
        case tuple() if hasattr(value, "_fields"):
            pairs = [{"key": key, "value": encode(x)} for key, x in zip(value._fields, value)]
            return "named_tuple_value", {"name": type(value).__name__, "values": pairs}
        case list() | tuple():
            kind = "list_value" if isinstance(value, list) else "tuple_value"
            return kind, {"values": list(map(encode, value))}
        case Mapping() if all(isinstance(key, str) for key in value):
            return "dict_value", {"fields": {key: encode(item) for key, item in value.items()}}
    raise NotEncodable(f"a SavedModel cannot hold {value!r:.80}")


def encode(value: Any) -> Any:
    """The `StructuredValue` of nested specs and plain values."""
    name, content = _field(value)
    return protos.StructuredValue(**{name: content})


def _default(parameter: inspect.Parameter) -> Any:
    """A default that cannot be kept becomes a text, which no trace was made for."""
    try:
        encode(parameter.default)
    except NotEncodable:
        return f"<a {type(parameter.default).__name__} that was not saved>"
    return parameter.default


def function_spec(signature: inspect.Signature, input_signature: Any = None) -> Any:
    """The `FunctionSpec` of a Python function."""
    parameters = signature.parameters.values()
    positional = [p for p in parameters if p.kind < p.VAR_POSITIONAL]
    named = [p for p in parameters if p.kind is p.KEYWORD_ONLY]
    rest = {p.kind.name: p.name for p in parameters}
    if positional and positional[0].name == "self":
        raise TypeError("A method can be saved only as an attribute of its object, bound to self.")
    spec = inspect.FullArgSpec(
        args=[p.name for p in positional],
        varargs=rest.get("VAR_POSITIONAL"),
        varkw=rest.get("VAR_KEYWORD"),
        defaults=tuple(_default(p) for p in positional if p.default is not p.empty) or None,
        kwonlyargs=[p.name for p in named],
        kwonlydefaults={p.name: _default(p) for p in named if p.default is not p.empty} or None,
        annotations={},
    )
    return protos.FunctionSpec(fullargspec=encode(spec), input_signature=encode(input_signature))
