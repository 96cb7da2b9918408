"""Calling a stage's class, or a function, with an op's inputs and attributes, matched by name.

A parameter's annotation says what a tensor is turned into. An attribute that names a function is
joined with the list of inputs that it captured.
"""

from __future__ import annotations

import functools
import importlib
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tailrace_data._engine.functions import Function
from tailrace_data._engine.iterators import Handle
from tailrace_data._engine.stages import Stage
from tailrace_formats import schemas
from tailrace_tensors.extend import require

_RENAMED = {"input_dataset": "source", "start": "start_at", "cardinality": "expected"}


def _scalar(name: str, value: Any) -> Any:
    if isinstance(value, (int, str)):
        return value
    require(not value.ndim, f"{name} must be a scalar, but has shape {list(value.shape)}.")
    return value.item()


def _texts(name: str, value: Any) -> list[bytes]:
    require(value.ndim < 2, f"{name} must be a scalar or a vector: {list(value.shape)}.")
    return value.ravel().tolist()


def _one(cls: type, what: str) -> Callable[[str, Any], Any]:
    def checked(name: str, value: Any) -> Any:
        require(isinstance(value, cls), f"{name} must be {what}, but is a {type(value).__name__}.")
        return value

    return checked


_dataset = _one(Stage, "one dataset")
_CONVERSIONS: dict[str, Callable[[str, Any], Any]] = {
    "int": _scalar,
    "bool": _scalar,
    "bytes": lambda name, value: os.fsencode(_scalar(name, value)),
    "str": lambda name, value: os.fsdecode(_scalar(name, value)),
    "list[bytes]": _texts,
    "Stage": _dataset,
    "list[Stage]": lambda name, values: [_dataset(name, value) for value in values],
    "Handle": _one(Handle, "an iterator"),
}


@functools.cache
def _target(path: str) -> tuple[Callable[..., Any], dict[str, Any]]:
    module, _, name = path.rpartition(".")
    target = getattr(importlib.import_module(f"tailrace_data.{module}"), name)
    parameters = inspect.signature(target).parameters.values()
    return target, {p.name: _CONVERSIONS.get(p.annotation) for p in parameters}


def call(path: str, op: str, inputs: Sequence[Any], attrs: Mapping[str, Any]) -> Any:
    """Run the op whose class or function has this path within the package."""
    schema, (target, parameters) = schemas.find(op), _target(path)
    assert schema is not None
    given = {**attrs, **{_RENAMED.get(a.name, a.name): x for a, x in zip(schema.inputs, inputs)}}
    given.setdefault("output_types", attrs.get("Toutput_types"))
    captures = (x for a, x in zip(schema.inputs, inputs) if "other_arg" in a.name)
    for name, captured in zip(schema.function_attrs, captures):
        given[name] = Function(attrs[name], captured) if hasattr(attrs[name], "listing") else None
    arguments = {
        name: convert(name, value) if convert else value
        for name, convert in parameters.items()
        if (value := given.get(name)) is not None or name in schema.function_attrs
    }
    return target(**arguments)
