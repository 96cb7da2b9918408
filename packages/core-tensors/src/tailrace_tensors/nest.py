"""`tf.nest`: lists, tuples and mappings within one another. A mapping's items go by sorted key."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

__all__ = ["flatten", "is_nested", "map_structure", "pack_sequence_as"]


def is_nested(seq: Any) -> bool:
    """Whether this is a structure, and not a leaf."""
    return isinstance(seq, (list, tuple, Mapping))


def flatten(structure: Any) -> list[Any]:
    """The leaves, in order."""
    if not is_nested(structure):
        return [structure]
    items = (
        [structure[k] for k in sorted(structure)] if isinstance(structure, Mapping) else structure
    )
    return [leaf for item in items for leaf in flatten(item)]


def _rebuild(structure: Any, leaves: Iterator[Any]) -> Any:
    if not is_nested(structure):
        return next(leaves)
    if isinstance(structure, Mapping):
        items = {key: _rebuild(structure[key], leaves) for key in sorted(structure)}
        rebuilt = structure.copy() if isinstance(structure, dict) else dict(structure)
        rebuilt.update(items)
        return rebuilt
    values = [_rebuild(item, leaves) for item in structure]
    return type(structure)(*values) if hasattr(structure, "_fields") else type(structure)(values)


def pack_sequence_as(structure: Any, flat_sequence: Iterable[Any]) -> Any:
    """A structure like this one, with other leaves."""
    leaves, count = list(flat_sequence), len(flatten(structure))
    if len(leaves) != count:
        raise ValueError(f"The structure has {count} leaves, but {len(leaves)} were given.")
    return _rebuild(structure, iter(leaves))


def map_structure(func: Callable[..., Any], *structure: Any) -> Any:
    """A structure like the first, of `func` applied to the leaves at each place."""
    leaves = [func(*items) for items in zip(*map(flatten, structure), strict=True)]
    return _rebuild(structure[0], iter(leaves))
