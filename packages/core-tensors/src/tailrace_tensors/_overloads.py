"""Type dispatch: what the API does with a composite, such as a ragged tensor, as an argument.

Dense code pays almost nothing for it. Converting a composite to a tensor raises CompositeArgument,
and only then is an overload looked for: of the API function, or of the op that it was calling.
"""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ParamSpec, TypeVar

from tailrace_tensors._values.tensors import CompositeArgument

_P = ParamSpec("_P")
_Result = TypeVar("_Result")
_Function = TypeVar("_Function", bound=Callable[..., Any])
_OVERLOADS: dict[tuple[Any, type], Callable[..., Any]] = {}


def overload_for(cls: type, *targets: Callable[..., Any] | str) -> Callable[[_Function], _Function]:
    """Register what to do when `targets` meet a `cls`.

    A target is a function marked `overloadable`, whose overload takes the same arguments, or an
    op's name, whose overload takes `(op, inputs, attrs)`. It may return NotImplemented.
    """

    def register(function: _Function) -> _Function:
        _OVERLOADS.update({(target, cls): function for target in targets})
        return function

    return register


def _overloaded(
    target: Any, cause: CompositeArgument, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
    # A composite's own module registers its overloads, but they are costly to import unasked.
    if module := getattr(cause.value, "_overloads_module", None):
        importlib.import_module(module)
    for cls in type(cause.value).__mro__:
        if overload := _OVERLOADS.get((target, cls)):
            result = overload(*args, **kwargs)
            if result is not NotImplemented:
                return result
    raise cause


def overloadable(function: Callable[_P, _Result]) -> Callable[_P, Any]:
    """Let composites overload an API function. It must convert its arguments before using them."""

    @functools.wraps(function)
    def wrapper(*args: _P.args, **kwargs: _P.kwargs) -> Any:
        try:
            return function(*args, **kwargs)
        except CompositeArgument as cause:
            return _overloaded(wrapper, cause, args, kwargs)

    return wrapper


def overloaded_op(
    op: str, cause: CompositeArgument, inputs: Sequence[Any], attrs: Mapping[str, Any]
) -> Any:
    """The result of an op's overload for the composite that `cause` names."""
    return _overloaded(op, cause, (op, inputs, attrs), {})
