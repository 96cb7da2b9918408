"""Matching the arguments of a Python call against those that a function was traced with."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tailrace_formats import dtypes
from tailrace_graphs._tracing.kinds import UnknownArgument, VariableSpec, opened
from tailrace_tensors import (
    Tensor,
    TensorSpec,
    TypeSpec,
    Variable,
    convert_to_tensor,
    nest,
    type_spec_from_value,
)
from tailrace_tensors.extend import TensorLike, context

Call = tuple[Sequence[Any], Mapping[str, Any]]


def bind(
    signature: inspect.Signature, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> dict[str, Any]:
    """Every parameter's value in a call, defaults included."""
    bound = signature.bind(*args, **kwargs)
    bound.apply_defaults()
    return bound.arguments


def binder(name: str, signature: inspect.Signature) -> Callable[..., Call]:
    """What gives a call with its defaults, and with all that can be positional being so.

    It is a function with the same parameters, which is many times faster than `signature.bind`.
    """
    parameters = list(signature.parameters.values())
    bare = inspect.Signature([p.replace(default=p.empty, annotation=p.empty) for p in parameters])
    forms = "{}, ", "{}, ", "*{}, ", "{0!r}: {0}, ", "**{}, "  # By the kind of parameter.
    args, kwargs = (
        "".join(forms[p.kind].format(p.name) for p in parameters if (p.kind > 2) is by_name)
        for by_name in (False, True)
    )
    function = eval(f"lambda {str(bare)[1:-1]}: (({args}), {{{kwargs}}})")  # Only identifiers.
    optional = [p for p in parameters if p.default is not p.empty]
    function.__defaults__ = tuple(p.default for p in optional if p.kind is not p.KEYWORD_ONLY)
    function.__kwdefaults__ = {p.name: p.default for p in optional if p.kind is p.KEYWORD_ONLY}
    function.__qualname__ = name
    return function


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
    if type(value) is Tensor and value._dtype is spec._dtype:
        return value
    if spec.dtype is dtypes.resource:
        if isinstance(value, Variable):
            context.accessed(value)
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


def values_only(inputs: list[Any]) -> list[Tensor]:
    """A call's flat inputs, among which no spec may stand for a tensor."""
    if TensorSpec in map(type, inputs):
        raise Mismatch("a call takes values, but got a spec.")
    return inputs


def specs_in(structure: Any) -> list[TypeSpec]:
    """The specs of a function's inputs. A variable that is passed twice is one input."""
    specs: dict[Any, TypeSpec] = {}
    for index, leaf in enumerate(nest.flatten(structure)):
        if isinstance(leaf, TypeSpec):
            is_shared = isinstance(leaf, VariableSpec) and leaf.alias_id is not None
            specs.setdefault(leaf if is_shared else index, leaf)
    return list(specs.values())


def _parts(spec: TypeSpec, given: Any, name: str, checks_shapes: bool) -> Sequence[Any]:
    if given is None and spec._component_specs:
        raise Mismatch(f"{name} must be a tensor, but is None.")
    if isinstance(given, TypeSpec):
        if not spec.is_compatible_with(given):
            raise Mismatch(f"{name} must fit {spec}, but is {given}.")
        return given._component_specs
    try:
        parts = spec._to_components(given)
    except TypeError as error:
        raise Mismatch(f"{name}: {error}.") from None
    tensors = [to_tensor(s, part, name) for s, part in zip(spec._component_specs, parts)]
    value = tensors[0] if isinstance(spec, TensorSpec) else given
    shape, own = getattr(spec, "shape", None), getattr(value, "shape", None)
    if checks_shapes and shape and not shape.is_compatible_with(own):
        raise Mismatch(f"{name} must have shape {shape}, but has shape {own}.")
    return tensors


def _pairs(wanted: Any, given: Any, name: str) -> Iterator[tuple[TypeSpec, Any, str]]:
    """Each spec in `wanted`, with what `given` has there and its name. The rest must be equal."""
    if isinstance(wanted, TypeSpec):
        yield wanted, given, name
    elif isinstance(wanted, Mapping):
        if not isinstance(given, Mapping) or wanted.keys() != given.keys():
            raise Mismatch(
                f"{name or 'The input'} must be a dict with the keys {list(wanted)}, "
                f"but is {_describe(given)}."
            )
        for key in wanted:
            yield from _pairs(wanted[key], given[key], f"{name}[{key!r}]" if name else repr(key))
    elif ours := opened(wanted):
        theirs = None if isinstance(given, Mapping) else opened(given)
        if not theirs or len(ours[0]) != len(theirs[0]):
            raise Mismatch(f"{name} must be a list of {len(ours[0])}, but is {_describe(given)}.")
        for index, (x, y) in enumerate(zip(ours[0], theirs[0])):
            yield from _pairs(x, y, f"{name}[{index}]")
    elif not _is_same(wanted, given):
        raise Mismatch(
            f"{name} must be {wanted!r}, as when it was traced, but is {_describe(given)}."
        )


def _is_same(wanted: Any, given: Any) -> bool:
    if isinstance(wanted, UnknownArgument):
        return wanted is given or wanted == UnknownArgument(given)
    is_comparable = isinstance(given, TensorLike) == isinstance(wanted, Tensor)
    return is_comparable and np.array_equal(wanted, given, type(wanted) is type(given) is float)


def fitted(structure: Any, wanted: Any, given: Any, checks_shapes: bool) -> list[Any]:
    """The flat inputs for the specs in `structure`. `wanted` and `given` are bound by `bind`."""
    found = {
        id(spec): _parts(spec, value, name, checks_shapes)
        for spec, value, name in _pairs(wanted, given, "")
    }
    return [tensor for spec in specs_in(structure) for tensor in found[id(spec)]]
