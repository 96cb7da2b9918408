"""A trace's signature as text, in TensorFlow's layout."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any

from tailrace_graphs._tracing.arguments import bind
from tailrace_graphs._tracing.kinds import UnknownArgument
from tailrace_tensors import TensorSpec, TypeSpec


def _type(x: Any) -> str:
    if isinstance(x, Mapping):
        return f"Dict[{', '.join(f'[{key!r}, {_type(x[key])}]' for key in x)}]"
    if isinstance(x, (list, tuple)):
        return f"{'List' if isinstance(x, list) else 'Tuple'}[{', '.join(map(_type, x))}]"
    if type(x) is TensorSpec:
        return repr(TensorSpec(x.shape, x.dtype))
    return repr(x) if isinstance(x, (TypeSpec, UnknownArgument)) else f"Literal[{x!r}]"


def _parameters(signature: inspect.Signature | None, takes: Any) -> list[tuple[str, Any, Any]]:
    """The name, kind and value of each argument, with `*args` and `**kwargs` written out."""
    signature = signature or inspect.signature(lambda *args, **kwargs: None)
    found: list[tuple[str, Any, Any]] = []
    for name, value in bind(signature, *takes).items():
        parameter = signature.parameters[name]
        if parameter.kind is parameter.VAR_POSITIONAL:
            found += [(f"{name}_{i}", parameter.POSITIONAL_ONLY, x) for i, x in enumerate(value)]
        elif parameter.kind is parameter.VAR_KEYWORD:
            found += [(key, parameter.KEYWORD_ONLY, x) for key, x in value.items()]
        else:
            found.append((name, parameter.kind, value))
    return found


def annotated(signature: inspect.Signature | None, takes: Any, gives: Any) -> inspect.Signature:
    """The parameters, each with what it was traced for as its annotation."""
    found = _parameters(signature, takes)
    named = [inspect.Parameter(name, kind, annotation=x) for name, kind, x in found]
    return inspect.Signature(named, return_annotation=gives, __validate_parameters__=False)


def one_line(signature: inspect.Signature | None, takes: Any, gives: Any) -> str:
    """Like a Python signature with annotations."""
    parameters = (f"{name}: {_type(value)}" for name, _, value in _parameters(signature, takes))
    return f"({', '.join(parameters)}) -> {_type(gives)}"


def listing(signature: inspect.Signature | None, takes: Any, gives: Any, captured: Any) -> str:
    """A line for each parameter and each captured tensor, if those are known."""
    parameters = _parameters(signature, takes)
    sections = {
        "Input Parameters": [f"{name} ({kind.name}): {_type(x)}" for name, kind, x in parameters],
        "Output Type": [_type(gives)],
    }
    if captured is not None:
        sections["Captures"] = [f"{id(x)}: {TensorSpec.from_tensor(x)}" for x in captured] or [
            "None"
        ]
    return "\n".join("\n  ".join([f"{title}:", *lines]) for title, lines in sections.items())
