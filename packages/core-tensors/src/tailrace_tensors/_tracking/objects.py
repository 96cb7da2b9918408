"""The kinds of trackable object that programs subclass or make: owners, resources, files, state."""

from __future__ import annotations

import abc
import contextlib
import os
import warnings
import weakref
from collections.abc import Mapping
from typing import Any, ClassVar

from tailrace_formats import DType, dtypes
from tailrace_tensors._context import context
from tailrace_tensors._tracking.base import Trackable, TrackableFunction
from tailrace_tensors._tracking.containers import as_trackable, tracked
from tailrace_tensors._values.tensors import Tensor, TensorLike, convert_to_tensor, wrap


def lifted(value: Any, dtype: Any) -> Tensor:
    """A value as a tensor that outlives the function being traced, if it is known already."""
    tensor = convert_to_tensor(value, dtype)
    known = tensor._static_value() if type(tensor) is not Tensor else None
    return tensor if known is None else wrap(known, tensor.dtype)


class AutoTrackable(Trackable):
    """An object whose children are the trackable values that are assigned to its attributes.

    As in TensorFlow, a child stays until it is deleted or another trackable takes its name.
    """

    def __setattr__(self, name: str, value: Any) -> None:
        # Assigning what is there already must not begin to track what was kept untracked.
        if self._self_setattr_tracking and vars(self).get(name) is not value:
            value = tracked(value)
            if (node := as_trackable(value)) is not None:
                self._track_trackable(node, name, overwrite=True)
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        self._delete_tracking(name)
        super().__delattr__(name)

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        """For a SavedModel these include every attribute that is a function."""
        if save_type != "savedmodel":
            return super()._trackable_children(save_type, **kwargs)
        functions = {}
        for name in dir(self):  # Some are properties, which may warn or raise.
            with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
                if isinstance(value := getattr(self, name), TrackableFunction):
                    functions[name] = value
        children = super()._trackable_children(save_type, **kwargs).items()
        return {k: v for k, v in children if not isinstance(v, TrackableFunction)} | functions


class TrackableResource(Trackable):
    """The owner of a resource, such as a table.

    A SavedModel keeps a trace of each of `_create_resource`, `_initialize` and `_destroy_resource`.
    """

    _resource_handle: Any = None

    def __init__(self, device: str = "") -> None:
        self._resource_device = device

    def _create_resource(self) -> Any:
        """Make the resource, and give its handle."""
        raise NotImplementedError(f"{type(self).__name__} must define _create_resource.")

    def _initialize(self) -> Any:
        """Fill the resource."""

    def _destroy_resource(self) -> Any:
        """Free the resource."""

    @property
    def resource_handle(self) -> Any:
        """The resource, as ops take it. It is made when it is first asked for."""
        if self._resource_handle is None:
            self._make_handle()
        return self._resource_handle

    def _make_handle(self) -> None:
        with context.outside_functions():
            self._resource_handle = self._create_resource()


class Asset(TensorLike, Trackable):
    """A file that a model carries. As a tensor it is the file's path."""

    # Every asset's path, by id. A function must take these as inputs, since saving moves the file.
    _paths: ClassVar = weakref.WeakValueDictionary[int, Tensor]()

    def __init__(self, path: Any) -> None:
        is_path = isinstance(path, (str, os.PathLike))
        self._path = lifted(os.fsencode(path) if is_path else path, dtypes.string)
        self._paths[id(self._path)] = self._path

    @property
    def asset_path(self) -> Tensor:
        """The path, as a string tensor."""
        return self._path

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        return self._path


class PythonState(Trackable, abc.ABC):
    """Any Python state, which a checkpoint keeps as one string."""

    @abc.abstractmethod
    def serialize(self) -> str | bytes:
        """The state."""

    @abc.abstractmethod
    def deserialize(self, string_value: bytes) -> None:
        """Take back the state."""

    def _serialize_to_tensors(self) -> Mapping[str, Any]:
        return {"py_state": convert_to_tensor(self.serialize(), dtypes.string)}

    def _restore_from_tensors(self, restored_tensors: Mapping[str, Any]) -> None:
        self.deserialize(restored_tensors["py_state"].numpy())
