"""Values that have a part on each local replica, and structures that hold such values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tailrace_formats import DType
from tailrace_tensors import (
    Tensor,
    TensorSpec,
    TypeSpec,
    Variable,
    convert_to_tensor,
    nest,
    type_spec_from_value,
)
from tailrace_tensors.extend import CompositeTensor, Operand, cell_of, context


class DistributedValues:
    """The kind of a value that has a part on each replica. With one replica, values are plain."""

    _parts: tuple[Any, ...] = ()

    @property
    def values(self) -> tuple[Any, ...]:
        """The part on each replica of this worker."""
        return self._parts

    def _shown(self, show: Callable[[Any], str]) -> str:
        lines = ",\n".join(f"  {index}: {show(part)}" for index, part in enumerate(self._parts))
        return f"{type(self).__name__}:{{\n{lines}\n}}"

    def __str__(self) -> str:
        return self._shown(str)

    def __repr__(self) -> str:
        return self._shown(repr)


class PerReplica(DistributedValues, CompositeTensor):
    """A value of its own for each replica. `Strategy.run` hands each replica its part."""

    def __init__(self, values: Iterable[Any]) -> None:
        self._parts = tuple(values)

    @property
    def _type_spec(self) -> PerReplicaSpec:
        return PerReplicaSpec(*map(type_spec_from_value, self._parts))


class Mirrored(DistributedValues, Operand):
    """A value that is equal on all replicas, and so can stand for a tensor."""

    def __init__(self, values: Iterable[Any]) -> None:
        self._parts = tuple(values)

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        place = context.distribution
        return convert_to_tensor(self._parts[(place and place.index) or 0])

    dtype = _dtype = property(lambda self: self.__tf_tensor__().dtype)
    shape = property(lambda self: self.__tf_tensor__().shape)
    _value = property(lambda self: self.__tf_tensor__()._value)


class PerReplicaSpec(TypeSpec):
    """The type of a `PerReplica`: that of each part."""

    value_type = PerReplica

    def __init__(self, *value_specs: TypeSpec) -> None:
        self._value_specs = value_specs

    def _serialize(self) -> tuple[Any, ...]:
        return self._value_specs

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether one value could be of both types."""
        other = getattr(spec_or_value, "_type_spec", spec_or_value)
        theirs = other._value_specs if isinstance(other, PerReplicaSpec) else ()
        return len(theirs) == len(self._value_specs) and all(
            ours.is_compatible_with(spec) for ours, spec in zip(self._value_specs, theirs)
        )

    @property
    def _component_specs(self) -> Sequence[TensorSpec]:
        return [part for spec in self._value_specs for part in spec._component_specs]

    def _to_components(self, value: Any) -> Sequence[Any]:
        if not isinstance(value, PerReplica) or len(value.values) != len(self._value_specs):
            raise TypeError(f"expected a PerReplica of {len(self._value_specs)}, not {value!r:.60}")
        pairs = zip(self._value_specs, value.values)
        return [convert_to_tensor(x) for spec, part in pairs for x in spec._to_components(part)]

    def _from_components(self, components: Sequence[Tensor]) -> PerReplica:
        flat = iter(components)
        return PerReplica(
            spec._from_components([next(flat) for _ in spec._component_specs])
            for spec in self._value_specs
        )


def has_parts(value: Any) -> bool:
    """Whether a replica is handed only its part. A variable finds its own copy when it is used."""
    return isinstance(value, (PerReplica, Mirrored))


def map_parts(function: Callable[[Any], Any], structure: Any) -> Any:
    """A structure with `function` of each value that has parts. Without any, it is the same one."""
    if not any(map(has_parts, nest.flatten(structure))):
        return structure
    return nest.map_structure(lambda x: function(x) if has_parts(x) else x, structure)


def select(index: int, args: Sequence[Any], kwargs: Any) -> tuple[list[Any], dict[str, Any]]:
    """The arguments of a call for one local replica."""
    return map_arguments(lambda value: value.values[index], args, kwargs)


def map_arguments(
    function: Callable[[Any], Any], args: Sequence[Any], kwargs: Any
) -> tuple[list[Any], dict[str, Any]]:
    """`map_parts` for each argument."""
    named = {name: map_parts(function, value) for name, value in (kwargs or {}).items()}
    return [map_parts(function, value) for value in args], named


def _is_one(parts: Sequence[Any]) -> bool:
    identities = {id(cell_of(x) if isinstance(x, Variable) else x) for x in parts}
    return len(identities) == 1


def regroup(structures: Sequence[Any], kind: Any = PerReplica, always: bool = False) -> Any:
    """One structure for those of all local replicas. What they all have stays itself."""

    def group(*parts: Any) -> Any:
        return parts[0] if _is_one(parts) and not (always and parts[0] is not None) else kind(parts)

    try:
        return nest.map_structure(group, *structures)
    except (TypeError, ValueError) as error:
        raise ValueError(f"The replicas' values must have one structure. {error}") from None
