"""Matching the arguments of a Python call against those that a function was traced with."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tailrace_formats import dtypes
from tailrace_graphs._loading.structures import decode, expecting
from tailrace_tensors import (
    Tensor,
    TensorSpec,
    TypeSpec,
    Variable,
    convert_to_tensor,
    nest,
    type_spec_from_value,
)
from tailrace_tensors.extend import TensorLike

_Parameter = inspect.Parameter


@expecting("the parameter list of a function")
def python_signature(function_spec: Any) -> inspect.Signature:
    """The signature of the Python function that a `FunctionSpec` describes."""
    spec = decode(function_spec.fullargspec)
    if spec is None:
        return inspect.signature(lambda *args, **kwargs: None)
    defaults = dict(zip(reversed(spec.args), reversed(spec.defaults or ()))) | (
        spec.kwonlydefaults or {}
    )
    groups = {
        _Parameter.POSITIONAL_OR_KEYWORD: spec.args[function_spec.is_method :],
        _Parameter.VAR_POSITIONAL: [spec.varargs],
        _Parameter.KEYWORD_ONLY: spec.kwonlyargs,
        _Parameter.VAR_KEYWORD: [spec.varkw],
    }
    return inspect.Signature(
        [
            _Parameter(name, kind, default=defaults.get(name, _Parameter.empty))
            for kind, names in groups.items()
            for name in names
            if name
        ]
    )


def bind(
    signature: inspect.Signature, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> dict[str, Any]:
    """Every parameter's value in a call, defaults included."""
    bound = signature.bind(*args, **kwargs)
    bound.apply_defaults()
    return bound.arguments


def _describe(value: Any) -> str:
    def leaf(item: Any) -> Any:
        return (
            type_spec_from_value(item)
            if hasattr(item, "dtype") and not isinstance(item, TypeSpec)
            else item
        )

    return f"{nest.map_structure(leaf, value)!s:.2000}"


class Mismatch(TypeError):
    """An argument does not fit what a function was traced with."""


class WrongDType(Mismatch):
    """A tensor has another dtype, which TensorFlow reports with a class of its own."""


def to_tensor(spec: TensorSpec, value: Any, name: str) -> Tensor:
    """An argument as a tensor of the spec's dtype. Arrays and numbers are cast; tensors are not."""
    if spec.dtype is dtypes.resource:
        value = (
            value.handle
            if isinstance(value, Variable)
            else getattr(value, "resource_handle", value)
        )
    try:
        tensor = convert_to_tensor(value, None if isinstance(value, TensorLike) else spec.dtype)
    except (TypeError, ValueError) as error:
        raise Mismatch(f"{name} must be {spec.dtype.name} of shape {spec.shape}. {error}") from None
    if tensor.dtype is not spec.dtype:
        raise WrongDType(
            f"{name} must be {spec.dtype.name} of shape {spec.shape}, but is {tensor.dtype.name}."
        )
    return tensor


def match(wanted: Any, given: Any, name: str, found: dict[int, Sequence[Any]]) -> None:
    """Put in `found`, under the id of each spec in `wanted`, its tensors from `given`."""
    if isinstance(wanted, TypeSpec):
        if given is None:
            raise Mismatch(f"{name} must be a tensor, but is None.")
        try:
            parts = wanted._to_components(given)
        except TypeError as error:
            raise Mismatch(f"{name}: {error}.") from None
        found[id(wanted)] = [
            to_tensor(s, part, name) for s, part in zip(wanted._component_specs, parts)
        ]
    elif isinstance(wanted, Mapping):
        if not isinstance(given, Mapping) or wanted.keys() != given.keys():
            raise Mismatch(
                f"{name} must be a dict with the keys {list(wanted)}, but is {_describe(given)}."
            )
        for key in wanted:
            match(wanted[key], given[key], f"{name}[{key!r}]" if name else repr(key), found)
    elif isinstance(wanted, (list, tuple)):
        if not isinstance(given, (list, tuple)) or len(wanted) != len(given):
            raise Mismatch(f"{name} must be a list of {len(wanted)}, but is {_describe(given)}.")
        for index, pair in enumerate(zip(wanted, given)):
            match(*pair, f"{name}[{index}]", found)
    elif isinstance(given, TensorLike) != isinstance(wanted, Tensor) or not np.array_equal(
        wanted, given
    ):
        raise Mismatch(
            f"{name} must be {wanted!r}, as when it was saved, but is {_describe(given)}."
        )
