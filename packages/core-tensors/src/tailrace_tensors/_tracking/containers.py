"""Lists, dicts and tuples as nodes of the object graph.

A list or dict is wrapped so that an item added later can be restored at once. The wrapper works on
the original, which other references to it go on sharing. A tuple cannot change, so it stays a
tuple, and is given a node only when the graph is walked.
"""

from __future__ import annotations

import collections
import copy
from collections.abc import Callable, Iterable
from typing import Any, Self

from tailrace_tensors._tracking.base import Trackable

_DICTS = (dict, collections.OrderedDict)
_BINARY = {"__add__", "__eq__", "__ge__", "__gt__", "__le__", "__lt__", "__ne__", "__or__"}


def tracked(value: Any) -> Any:
    """A value as an attribute holds it: with the lists and dicts in it wrapped."""
    kind = type(value)
    if kind is list:
        return ListWrapper(value)
    if kind in _DICTS:
        return DictWrapper(value)
    if kind is tuple or (isinstance(value, tuple) and hasattr(value, "_fields")):
        items = [tracked(item) for item in value]
        if any(new is not old for new, old in zip(items, value)):
            return tuple.__new__(kind, items)
    return value


def as_trackable(value: Any) -> Trackable | None:
    """The node that stands for a value, or None if it has nothing to track."""
    value = tracked(value)
    if isinstance(value, Trackable):
        return value
    if isinstance(value, tuple) and (node := TupleWrapper(value))._trackable_children():
        return node
    return None


class _Wrapper(Trackable):
    _storage: Any

    def _named_items(self) -> Iterable[tuple[Any, Any]]:
        return ((str(index), item) for index, item in enumerate(self._storage))

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        nodes = ((name, as_trackable(item)) for name, item in self._named_items())
        return {name: node for name, node in nodes if node is not None}

    def _added(self, name: Any, item: Any) -> None:
        if name in vars(self).get("_self_waiting", ()) and (node := as_trackable(item)) is not None:
            self._handle_deferred_dependencies(name, node)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), (self._storage,)

    def __copy__(self) -> Self:
        return type(self)(copy.copy(self._storage))  # type: ignore[call-arg]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._storage!r})"


def _forwarding(names: str) -> Callable[[type], Any]:
    """Give a wrapper methods that call those of its storage."""

    def forward(name: str) -> Callable[..., Any]:
        def method(self: _Wrapper, *args: Any, **kwargs: Any) -> Any:
            if name in _BINARY and isinstance(args[0], _Wrapper):
                args = (args[0]._storage,)
            return getattr(self._storage, name)(*args, **kwargs)

        return method

    def decorate(cls: type) -> type:
        for name in f"__contains__ __eq__ __getitem__ __iter__ __len__ __ne__ {names}".split():
            setattr(cls, name, forward(name))
        return cls

    return decorate


@_forwarding(
    "__add__ __delitem__ __ge__ __gt__ __le__ __lt__ __mul__ __reversed__ __rmul__ "
    "clear copy count index pop remove reverse sort"
)
class ListWrapper(_Wrapper, list[Any]):
    """A list whose children are its trackable items, by position."""

    _object_identifier = "trackable_list_wrapper"

    def __init__(self, wrapped_list: Iterable[Any] = ()) -> None:
        self._storage = wrapped_list if type(wrapped_list) is list else list(wrapped_list)
        self._storage[:] = map(tracked, self._storage)

    def _rearranged(self) -> None:
        for name, item in self._named_items() if vars(self).get("_self_waiting") else ():
            self._added(name, item)

    def append(self, item: Any) -> None:
        self._storage.append(item := tracked(item))
        self._added(str(len(self._storage) - 1), item)

    def extend(self, items: Iterable[Any]) -> None:
        for item in list(items):
            self.append(item)

    def insert(self, index: Any, item: Any) -> None:
        self._storage.insert(index, tracked(item))
        self._rearranged()

    def __setitem__(self, index: Any, item: Any) -> None:
        if isinstance(index, slice):
            self._storage[index] = map(tracked, item)
            self._rearranged()
        else:
            self._storage[index] = item = tracked(item)
            self._added(str(range(len(self))[index]), item)

    def __iadd__(self, items: Iterable[Any]) -> Self:  # type: ignore[misc]
        self.extend(items)
        return self

    def __imul__(self, count: Any) -> Self:  # type: ignore[misc]
        self._storage *= count
        return self

    def __radd__(self, other: list[Any]) -> Any:
        return other + self._storage


@_forwarding("__or__ __reversed__ __ror__ copy get items keys values")
class DictWrapper(_Wrapper, dict[Any, Any]):
    """A dict whose children are its trackable values, which need strings as their keys.

    The dict that this is holds the items too, since C code such as `json` reads it directly.
    """

    _object_identifier = "trackable_dict_wrapper"

    def __init__(self, wrapped_dict: Any = ()) -> None:
        self._storage: Any = wrapped_dict if type(wrapped_dict) in _DICTS else dict(wrapped_dict)
        self.update(self._storage.copy())

    def _named_items(self) -> Iterable[tuple[Any, Any]]:
        return self._storage.items()

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        children = super()._trackable_children()
        for key in children:
            if not isinstance(key, str):
                raise ValueError(
                    f"A dict cannot be saved with a trackable value under the key {key!r:.80}. "
                    "Use strings as its keys."
                )
        return children

    def __setitem__(self, key: Any, value: Any) -> None:
        self._storage[key] = value = tracked(value)
        dict.__setitem__(self, key, value)
        self._added(key, value)

    def __delitem__(self, key: Any) -> None:
        self.pop(key)

    def update(self, other: Any = (), /, **kwargs: Any) -> None:
        for key, value in dict(other, **kwargs).items():
            self[key] = value

    def pop(self, key: Any, *default: Any) -> Any:
        dict.pop(self, key, None)
        return self._storage.pop(key, *default)

    def clear(self) -> None:
        dict.clear(self)
        self._storage.clear()

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def popitem(self, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        key, value = self._storage.popitem(*args, **kwargs)
        dict.pop(self, key, None)
        return key, value

    def move_to_end(self, key: Any, last: bool = True) -> None:
        """As an OrderedDict does, if that is what this wraps."""
        self._storage.move_to_end(key, last)

    def __ior__(self, other: Any) -> Self:  # type: ignore[misc]
        self.update(other)
        return self


class TupleWrapper(_Wrapper):
    """The node for a tuple. The items of a named one are children under their names as well."""

    _object_identifier = "trackable_tuple_wrapper"

    def __init__(self, wrapped_tuple: tuple[Any, ...]) -> None:
        self._storage = wrapped_tuple

    def _named_items(self) -> Iterable[tuple[Any, Any]]:
        yield from zip(getattr(self._storage, "_fields", ()), self._storage)
        yield from super()._named_items()
