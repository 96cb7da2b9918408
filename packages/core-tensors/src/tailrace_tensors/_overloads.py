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
_OVERLOADS: dict[tuple[str, type], Callable[..., Any]] = {}
# The ops and functions that map each number by itself, and so suit any composite's values.
UNARY_OPS = """
    Abs Acos Acosh Angle Asin Asinh Atan Atanh BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0
    BesselJ1 BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 Cast Ceil ComplexAbs Conj Cos
    Cosh Dawsn Digamma Elu Erf Erfc Erfinv Exp Expint Expm1 Floor FresnelCos FresnelSin Imag Invert
    LeakyRelu Lgamma Log Log1p Ndtri Neg OnesLike Real Reciprocal Relu Relu6 Rint Round Rsqrt Selu
    Sigmoid Sign Sin Sinh Softplus Softsign Spence Sqrt Square Tan Tanh ZerosLike
    cast clip_by_value ones_like saturate_cast zeros_like""".split()  # noqa: SIM905


def overload_for(kinds: type | tuple[type, ...], *names: str) -> Callable[[_Function], _Function]:
    """Register what the ops, or `overloadable` functions, of these names do with a composite.

    Names are used so that no namespace need be imported. The overload takes the dense op or
    function and then that one's arguments. It may return NotImplemented.
    """

    def register(function: _Function) -> _Function:
        for kind in kinds if isinstance(kinds, tuple) else (kinds,):
            _OVERLOADS.update({(name, kind): function for name in names})
        return function

    return register


def overloaded(
    dense: Callable[..., Any],
    cause: CompositeArgument,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
) -> Any:
    """The result of an op's or function's overload for the composite that `cause` names."""
    # A composite's own module registers its overloads, but they are costly to import unasked.
    if module := getattr(cause.value, "_overloads_module", None):
        importlib.import_module(module)
    for cls in type(cause.value).__mro__:
        if overload := _OVERLOADS.get((dense.__name__, cls)):
            result = overload(dense, *args, **kwargs)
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
            return overloaded(wrapper, cause, args, kwargs)

    return wrapper
