"""The nested values in which a SavedModel keeps its functions' arguments and results."""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tailrace_base.errors import DataLossError, UnimplementedError
from tailrace_formats import dtypes, make_ndarray
from tailrace_graphs._tracing.kinds import VariableSpec
from tailrace_tensors import (
    IndexedSlicesSpec,
    RaggedTensorSpec,
    SparseTensorSpec,
    Tensor,
    TensorArraySpec,
    TensorShape,
    TensorSpec,
    TypeSpec,
    constant,
)
from tailrace_tensors.extend import hook

TYPE_SPECS: dict[str, type[TypeSpec]] = {
    "SPARSE_TENSOR_SPEC": SparseTensorSpec,
    "INDEXED_SLICES_SPEC": IndexedSlicesSpec,
    "RAGGED_TENSOR_SPEC": RaggedTensorSpec,
    "TENSOR_ARRAY_SPEC": TensorArraySpec,
    "VARIABLE_SPEC": VariableSpec,
}
_OWN_NAMES = frozenset(cls.__name__ for cls in TYPE_SPECS.values())


def type_specs(with_data: bool = True) -> dict[str, type[TypeSpec]]:
    """The classes of spec by their names in a file, with those of `tf.data` if it is installed."""
    return TYPE_SPECS | ((with_data and hook("data_specs")) or {})


class UnknownSpec(TypeSpec):
    """A kind of composite value that tailrace lacks. Only the functions that use it fail."""

    def __init__(self, proto: Any) -> None:
        self.proto, self._name = proto, proto.type_spec_class_name

    def _serialize(self) -> tuple[Any, ...]:
        return (self._name,)

    def _refusal(self) -> UnimplementedError:
        return UnimplementedError(f"tailrace cannot pass a {self._name} to or from a function.")

    @property
    def _component_specs(self) -> Sequence[TensorSpec]:
        raise self._refusal()

    def _to_components(self, value: Any) -> Sequence[Any]:
        raise self._refusal()

    def _from_components(self, components: Sequence[Tensor]) -> Any:
        raise self._refusal()


@contextlib.contextmanager
def expecting(what: str) -> Iterator[None]:
    """Within the block, a decoded value of the wrong form means that the file is damaged."""
    try:
        yield
    except (AttributeError, TypeError, ValueError, LookupError) as error:
        raise DataLossError(f"The SavedModel is damaged: {what} is malformed.") from error


@expecting("the type of a composite tensor")
def decode_type_spec(proto: Any) -> TypeSpec:
    """The spec that a `TypeSpecProto` holds."""
    for kind, cls in type_specs(proto.type_spec_class_name not in _OWN_NAMES).items():
        if proto.type_spec_class == getattr(proto, kind):
            return cls._deserialize(decode(proto.type_state))
    return UnknownSpec(proto)


@expecting("the type of a tensor")
def _tensor_spec(proto: Any) -> TensorSpec:
    return TensorSpec(proto.shape, dtypes.from_enum(proto.dtype).base_dtype, proto.name or None)


def _named_tuple(proto: Any) -> Any:
    name = proto.name if proto.name.isidentifier() else "NamedTuple"
    cls = collections.namedtuple(name, [pair.key for pair in proto.values], rename=True)  # type: ignore[misc]
    return cls(*(decode(pair.value) for pair in proto.values))


_DECODERS: dict[str, Callable[[Any], Any]] = {
    "none_value": lambda _: None,
    "tensor_shape_value": TensorShape,
    "tensor_dtype_value": dtypes.from_enum,
    "tensor_spec_value": _tensor_spec,
    "bounded_tensor_spec_value": _tensor_spec,
    "type_spec_value": decode_type_spec,
    "list_value": lambda proto: list(map(decode, proto.values)),
    "tuple_value": lambda proto: tuple(map(decode, proto.values)),
    "dict_value": lambda proto: {key: decode(proto.fields[key]) for key in sorted(proto.fields)},
    "named_tuple_value": _named_tuple,
    "tensor_value": lambda proto: constant(make_ndarray(proto)),
    "numpy_value": make_ndarray,
}


def decode(proto: Any) -> Any:
    """The Python value that a `StructuredValue` holds."""
    kind = proto.WhichOneof("kind") or "none_value"
    value = getattr(proto, kind)
    return _DECODERS[kind](value) if kind in _DECODERS else value
