"""The table of gradient rules, under TensorFlow's op names.

Rules are written with ops, so they serve eager code and graphs alike, and can be differentiated.
"""

from __future__ import annotations

import functools
import importlib
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from tailrace_formats import schemas
from tailrace_gradients._spaces import Gradient, dense, filled
from tailrace_tensors.extend import Record

# From an op, its outputs' gradients and which inputs are wanted, to a gradient for each input.
Rule: TypeAlias = Callable[[Record, Sequence[Gradient], Sequence[bool]], Sequence[Gradient]]
_Function = TypeVar("_Function", bound=Callable[..., Any])
_RULES: dict[str, Rule] = {}


@functools.cache
def rules() -> dict[str, Rule]:
    """The table, once tailrace's own rules are in it."""
    package = importlib.import_module("tailrace_gradients._rules")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
    return _RULES


def rule_for(op: Record) -> Rule:
    """The rule of an op. Raises LookupError if it has none."""
    if (rule := op.rule or rules().get(op.type)) is None:
        raise LookupError(
            f"No gradient is defined for the op {op.type}. Register one with RegisterGradient, or "
            "keep gradients away from it with stop_gradient."
        )
    return rule


def flat_gradient(*ops: str) -> Callable[[Rule], Rule]:
    """Register a rule over flat lists, in which a gradient may be None or sparse."""

    def register(rule: Rule) -> Rule:
        for op in ops:
            if op in _RULES:
                raise KeyError(f"{op} already has a gradient.")
            _RULES[op] = rule
        return rule

    return register


@functools.cache
def _layout(op: str) -> tuple[schemas.Schema, bool]:
    """An op's schema, and whether any of its inputs or outputs is a list."""
    schema = schemas.find(op)
    assert schema is not None
    return schema, any(argument.is_list for argument in schema.inputs + schema.outputs)


def _grouped(
    arguments: Sequence[schemas.Argument], attrs: Mapping[str, Any], flat: Sequence[Any]
) -> Sequence[Any]:
    items = iter(flat)
    return [[next(items) for _ in a.dtypes(attrs)] if a.is_list else next(items) for a in arguments]


def gradient(
    *ops: str, zeros: bool = True, sparse: bool = False
) -> Callable[[_Function], _Function]:
    """Register `f(g, *inputs, **attrs)`, which has one argument for each input of the schema.

    `g` is the output's gradient, or a list if there are several outputs. Keyword-only parameters
    name the attributes that `f` wants; `out` gets the outputs, laid out like `g`, and `op` the
    record. It returns the first input's gradient, or a tuple for the first few. A gradient may be
    given as a function of no arguments, which is called only if that input is wanted.

    Args:
        zeros: an output that nothing depends on has zeros as its gradient, in place of None.
        sparse: `g` may be `IndexedSlices`.
    """

    def register(function: _Function) -> _Function:
        code = function.__code__
        asked = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]

        def rule(op: Record, gradients: Sequence[Gradient], wanted: Sequence[bool]) -> Any:
            (schema, has_lists), attrs = _layout(op.type), op.attrs
            gradients = gradients if sparse else list(map(dense, gradients))
            if zeros and len(gradients) > 1:
                gradients = filled(op.outputs, gradients)
            g, out, inputs = gradients, op.outputs, op.inputs
            if has_lists:
                g, out = (_grouped(schema.outputs, attrs, flat) for flat in (g, out))
                inputs = _grouped(schema.inputs, attrs, inputs)
            if len(schema.outputs) == 1:
                g, out = g[0], out[0]
            known = {**attrs, "op": op, "out": out} if asked else {}
            result = function(g, *inputs, **{name: known[name] for name in asked if name in known})
            found = list(result) if type(result) is tuple else [result]
            found += [None] * (len(inputs) - len(found))
            if has_lists:
                found = [
                    item
                    for given, group in zip(inputs, found, strict=True)
                    for item in ((group or [None] * len(given)) if type(given) is list else [group])
                ]
            return [
                (item() if callable(item) else item) if is_wanted else None
                for item, is_wanted in zip(found, wanted, strict=True)
            ]

        flat_gradient(*ops)(rule)
        return function

    return register


def not_differentiable(ops: str) -> None:
    """Declare that nothing flows back through the ops with these names, separated by spaces."""
    flat_gradient(*ops.split())(lambda op, gradients, wanted: [None] * len(wanted))


def _require_name(op_type: Any) -> None:
    if not isinstance(op_type, str):
        raise TypeError(f"op_type must be the name of an op, but is {op_type!r:.60}.")


class RegisterGradient:
    """A decorator that makes `f(op, *gradients)` the gradient of the op with this name.

    `op` has `inputs`, `outputs` and `get_attr`. `f` returns a gradient, or None, for each input.
    """

    def __init__(self, op_type: str) -> None:
        _require_name(op_type)
        self._op_type = op_type

    def __call__(self, f: _Function) -> _Function:
        def rule(op: Record, gradients: Sequence[Gradient], wanted: Sequence[bool]) -> Any:
            result = f(op.node or op, *filled(op.outputs, gradients))
            return result if isinstance(result, (list, tuple)) else [result]

        rules()
        flat_gradient(self._op_type)(rule)
        return f


def no_gradient(op_type: str) -> None:
    """Declare that nothing flows back through the op with this name."""
    _require_name(op_type)
    rules()
    not_differentiable(op_type)
