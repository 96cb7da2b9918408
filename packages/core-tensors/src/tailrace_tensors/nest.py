"""`tf.nest`: sequences, mappings and attrs objects within one another.

A mapping's items go by sorted key. With `expand_composites`, a composite tensor or its spec is a
structure too, of the tensors that it is made of. `_open` alone knows the kinds.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping, MappingView, Sequence
from typing import Any

from tailrace_tensors._values.specs import CompositeTensor, TensorSpec, TypeSpec
from tailrace_tensors._values.tensors import Operand, Tensor

__all__ = ["assert_same_structure", "flatten", "is_nested", "map_structure", "pack_sequence_as"]

_Opened = tuple[Sequence[Any], Callable[[list[Any]], Any]]
_LEAVES = frozenset({Tensor, TensorSpec, int, float, str, bytes, type(None)})


def _keys(mapping: Mapping[Any, Any]) -> list[Any]:
    try:
        return sorted(mapping)
    except TypeError:
        raise TypeError(f"A nest's keys must be sortable, but are {list(mapping)}.") from None


def _with_values(mapping: Any, keys: list[Any], values: list[Any]) -> Any:
    rebuilt = copy.copy(mapping) if isinstance(mapping, dict) else dict(mapping)
    for key, value in zip(keys, values):
        rebuilt[key] = value
    return rebuilt if isinstance(mapping, dict) else type(mapping)(rebuilt)


def _open(x: Any, expand: bool) -> _Opened | None:
    """A structure's children, and what makes one like it from others. None for a leaf."""
    kind = type(x)
    if kind is list or kind is tuple:
        return x, kind
    if kind in _LEAVES or isinstance(x, (Operand, str, bytes)):
        return None
    if isinstance(x, (dict, Mapping)):
        keys = _keys(x)
        return [x[key] for key in keys], lambda values: _with_values(x, keys, values)
    if isinstance(x, tuple) and hasattr(x, "_fields"):
        return x, lambda values: kind(*values)
    if isinstance(x, (range, MappingView)):
        return list(x), list  # type: ignore[arg-type]
    if isinstance(x, Sequence):
        return x, kind
    if hasattr(kind, "__attrs_attrs__"):
        return [getattr(x, a.name) for a in kind.__attrs_attrs__], lambda values: kind(*values)
    if hasattr(kind, "__tf_flatten__"):
        fixed, parts = x.__tf_flatten__()
        return parts, lambda values: kind.__tf_unflatten__(fixed, tuple(values))
    if expand and isinstance(x, CompositeTensor):
        return x._type_spec._to_components(x), x._type_spec._from_components
    if expand and isinstance(x, TypeSpec) and not isinstance(x, TensorSpec):
        return x._component_specs, x._from_components
    return None


def is_nested(seq: Any) -> bool:
    """Whether this is a structure, and not a leaf."""
    return isinstance(seq, Mapping) or _open(seq, False) is not None


def flatten(structure: Any, expand_composites: bool = False) -> list[Any]:
    """The leaves, in order."""
    if (opened := _open(structure, expand_composites)) is None:
        return [structure]
    return [leaf for child in opened[0] for leaf in flatten(child, expand_composites)]


def _rebuild(structure: Any, leaves: Iterator[Any], expand: bool) -> Any:
    if (opened := _open(structure, expand)) is None:
        return next(leaves)
    children, make = opened
    return make([_rebuild(child, leaves, expand) for child in children])


def pack_sequence_as(structure: Any, flat_sequence: Any, expand_composites: bool = False) -> Any:
    """A structure like this one, with other leaves."""
    if not is_nested(flat_sequence):
        raise TypeError(f"flat_sequence must be a list, but is {flat_sequence!r:.60}.")
    count = len(flatten(structure, expand_composites))
    if len(flat_sequence) != count:
        raise ValueError(f"The structure has {count} leaves, but {len(flat_sequence)} were given.")
    return _rebuild(structure, iter(flat_sequence), expand_composites)


def _kind(x: Any) -> Any:
    """What two structures must share to count as being of one type."""
    if hasattr(x, "_fields"):
        return type(x).__name__, x._fields
    return Mapping if isinstance(x, Mapping) else list if isinstance(x, list) else type(x)


def _compare(a: Any, b: Any, check_types: bool, expand: bool, path: str) -> None:
    def complaint(why: str) -> str:
        return f"The structures differ{path and ' at '}{path}, {why}: {a!r:.200} and {b!r:.200}."

    first, second = _open(a, expand), _open(b, expand)
    if first is None or second is None:
        if first is not second:
            raise ValueError(complaint("where only one is a leaf"))
        return
    specs = [x._type_spec if isinstance(x, CompositeTensor) else x for x in (a, b)]
    if any(isinstance(spec, TypeSpec) for spec in specs):
        if type(specs[0]) is not type(specs[1]):
            raise (TypeError if check_types else ValueError)(complaint("in type"))
        if specs[0].most_specific_common_supertype(specs[1:]) is None:
            raise ValueError(complaint("in their type specs"))
        return
    if check_types and _kind(a) != _kind(b):
        raise TypeError(complaint("in type"))
    are_mappings = isinstance(a, Mapping) and isinstance(b, Mapping)
    if check_types and are_mappings and a.keys() != b.keys():
        raise ValueError(complaint("in their keys"))
    if len(first[0]) != len(second[0]):
        raise ValueError(complaint("in length"))
    for key, x, y in zip(_keys(a) if are_mappings else range(len(first[0])), first[0], second[0]):
        _compare(x, y, check_types, expand, f"{path}[{key!r}]")


def assert_same_structure(
    nest1: Any, nest2: Any, check_types: bool = True, expand_composites: bool = False
) -> None:
    """Raise ValueError if two structures differ in form, and TypeError if in their containers."""
    _compare(nest1, nest2, check_types, expand_composites, "")


def map_structure(func: Callable[..., Any], *structure: Any, **kwargs: bool) -> Any:
    """A structure like the first, of `func` applied to the leaves at each place.

    It takes `check_types` and `expand_composites` by keyword.
    """
    if not callable(func):
        raise TypeError(f"func must be callable, but is {func!r:.60}.")
    if not structure:
        raise ValueError("map_structure needs at least one structure.")
    if unknown := kwargs.keys() - {"check_types", "expand_composites"}:
        raise ValueError(f"map_structure has no argument {min(unknown)!r}.")
    for other in structure[1:]:
        assert_same_structure(structure[0], other, **kwargs)
    expand = kwargs.get("expand_composites", False)
    leaves = [func(*items) for items in zip(*(flatten(s, expand) for s in structure))]
    return _rebuild(structure[0], iter(leaves), expand)
