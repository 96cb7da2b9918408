"""`Trackable`: an object with named children, and perhaps tensors of its own to save.

Its records are made on first use, so a subclass need not call any `__init__`.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

_Method = TypeVar("_Method", bound=Callable[..., Any])
_Child = TypeVar("_Child", bound="Trackable")
# The attributes in which tracking keeps its records.
RECORDS = frozenset({"_self_children", "_self_waiting"})


class _Waiting(dict[str, list[Callable[["Trackable"], None]]]):
    """What will restore each child that does not exist yet. A copy waits for nothing."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()


class Trackable:
    """A node of the object graph. `save_type` is "checkpoint" or "savedmodel".

    Attributes:
        _object_identifier: what a SavedModel calls this kind of object.
        _saveable_name: if set, a checkpoint lists the tensors as one attribute of this name, and
            their keys begin with it.
        _self_restored_at: when the restore began that last gave it values.
    """

    _object_identifier = "_generic_user_object"
    _saveable_name = ""
    _self_setattr_tracking = True
    _self_restored_at = 0

    def _maybe_initialize_trackable(self) -> None:
        """Nothing needs doing in advance."""

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        """The children by name. Plain lists, dicts and tuples may be among them."""
        return dict(vars(self).get("_self_children", ()))

    def _lookup_dependency(self, name: str) -> Any:
        """The child that is tracked under a name, or None."""
        return vars(self).get("_self_children", {}).get(name)

    def _track_trackable(self, trackable: _Child, name: str, overwrite: bool = False) -> _Child:
        """Make an object a child, and restore it if a checkpoint has been waiting for it."""
        if not isinstance(trackable, Trackable):
            raise TypeError(f"{name!r} must be trackable, but is a {type(trackable).__name__}.")
        children = vars(self).setdefault("_self_children", {})
        if children.get(name, trackable) is not trackable and not overwrite:
            raise ValueError(f"Another child is named {name!r}. To replace it, set overwrite.")
        children[name] = trackable
        self._handle_deferred_dependencies(name, trackable)
        return trackable

    def _delete_tracking(self, name: str) -> None:
        vars(self).get("_self_children", {}).pop(name, None)

    def _when_tracked(self, name: str, restore: Callable[[Trackable], None]) -> None:
        """Call `restore` with the child of this name, once there is one."""
        vars(self).setdefault("_self_waiting", _Waiting()).setdefault(name, []).append(restore)

    def _handle_deferred_dependencies(self, name: str, trackable: Trackable) -> None:
        for restore in reversed(vars(self).get("_self_waiting", {}).pop(name, ())):
            restore(trackable)

    def _serialize_to_tensors(self) -> Mapping[str, Any]:
        """This object's own values, by name."""
        return {}

    def _restore_from_tensors(self, restored_tensors: Mapping[str, Any]) -> Any:
        """Take back what `_serialize_to_tensors` gave."""
        raise NotImplementedError(f"{type(self).__name__} must define _restore_from_tensors.")


class TrackableFunction(Trackable):
    """A function that a SavedModel keeps, even if it is a method and so was never assigned."""


def no_automatic_dependency_tracking(method: _Method) -> _Method:
    """Keep what a method assigns to its object from being wrapped or tracked."""

    @functools.wraps(method)
    def untracked(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = getattr(self, "_self_setattr_tracking", True)
        vars(self)["_self_setattr_tracking"] = False
        try:
            return method(self, *args, **kwargs)
        finally:
            vars(self)["_self_setattr_tracking"] = before

    return cast(_Method, untracked)
