"""The table of shape rules, and the notation in which most of them are one line.

A rule such as `[*b, m, k], [*b, k, n] -> [*b, m, n]` has a pattern for each input, in the schema's
order, and an expression for each output. Both sides are Python syntax. A name stands for the same
thing wherever it appears, and the op's attributes are names too. Inputs left out may be anything,
and every tensor of a list gets the list's pattern or expression.

    _              any shape, or any size          x            a whole shape
    [m, 3]         a matrix with three columns     [*b, n]      some dimensions, then one more
    {h, w}, {*s}   the elements of a vector        size(n)      the element of a scalar
    held(p)        what a handle holds             upto(1)      at most this rank
    p & q          q, and then p                   p if a else q, for an attribute `a`
    const({h, w})  the elements, which count only when all of them are known

An output may use arithmetic, `x | y` to broadcast, and the methods of `Dims`. An irregular op has
a function instead, which is called like a kernel but on `Partial`s. Its keyword-only parameters
ask for what its patterns bind, for attributes and inputs by name, for `op`, and for all `attrs`.
"""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Mapping
from types import CodeType
from typing import Any, TypeVar

from tailrace_tensors._shapes.partial import (
    ANY,
    UNKNOWN,
    Dims,
    Partial,
    blank,
    divide,
    least,
    need,
    rank,
    same,
)

Names = dict[str, Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])
_GIVEN = {"_": UNKNOWN, "ANY": ANY} | {f.__name__: f for f in (Dims, blank, divide, least, rank)}

# For each op: the patterns, and the expression or the function that gives the outputs.
RULES: dict[str, tuple[str, str | Callable[..., Any]]] = {}


def _add(ops: str, patterns: str, outputs: str | Callable[..., Any]) -> None:
    for op in ops.split():
        need(op not in RULES, f"{op} already has a shape rule.")
        RULES[op] = patterns.strip(), outputs


def rules(table: Mapping[str, str]) -> None:
    """Register rules in the notation, each under the names of its ops."""
    for ops, text in table.items():
        patterns, _, outputs = text.partition("->")
        _add(ops, patterns, outputs.strip())


def rule(ops: str, patterns: str = "") -> Callable[[_Function], _Function]:
    """Register a function as the rule of some ops, whose inputs must first match the patterns."""

    def register(function: _Function) -> _Function:
        _add(ops, patterns, function)
        return function

    return register


@functools.cache
def _parse(patterns: str) -> list[ast.expr]:
    return ast.parse(f"[{patterns}]", mode="eval").body.elts  # type: ignore[attr-defined]


@functools.cache
def _compile(expression: str | ast.expr) -> CodeType:
    text = expression if isinstance(expression, str) else ast.unparse(expression)
    return compile(f"({text})", "<rule>", "eval")


def _evaluate(expression: str | ast.expr, names: Names) -> Any:
    return eval(_compile(expression), names)  # Only ever the text of a rule in this package.


def _bind(pattern: ast.expr, found: Any, names: Names) -> Any:
    """Merge a size or a shape with what the pattern already stands for."""
    merge = Dims.__and__ if isinstance(found, Dims) else same
    if not isinstance(pattern, ast.Name):
        return merge(found, _evaluate(pattern, names))
    if pattern.id != "_":
        found = names[pattern.id] = merge(found, names.get(pattern.id, found))
    return found


def _unpack(items: list[ast.expr], dims: Dims, names: Names) -> Dims:
    for i, item in enumerate(items):
        if isinstance(item, ast.Starred):
            after = i + 1 - len(items)
            dims.at_least(len(items) - 1)
            head = _unpack(items[:i], dims[:i], names)
            middle = _bind(item.value, dims[i : after or None], names)
            tail = _unpack(items[i + 1 :], dims[after:], names) if after else ()
            return Dims([*head, *middle, *tail])
    return Dims([_bind(item, size, names) for item, size in zip(items, dims.of_rank(len(items)))])


def _match(pattern: ast.expr, x: Partial, names: Names) -> Dims:
    """Bind a pattern's names, and give the input's shape with what the pattern adds to it."""
    match pattern:
        case ast.List(items):
            return _unpack(items, x.dims, names)
        case ast.Set(items):
            _unpack(items, x.as_dims, names)
        case ast.Call(ast.Name("const"), [inner]):
            return _match(inner, x._replace(value=x.constant), names)
        case ast.Call(ast.Name("size"), [name]):
            shape = x.dims.of_rank(0)
            need(not x.scalar < 0, f"the size {x.scalar} must not be negative")
            _bind(name, x.scalar, names)
            return shape
        case ast.Call(ast.Name("held"), [inner]):
            _match(inner, Partial(x.inner.shape), names)
        case ast.Call(ast.Name("upto"), [ast.Constant(int(most))]):
            need(len(x.shape or ()) <= most, f"{x.dims} must have at most rank {most}")
        case ast.IfExp(test, body, orelse):
            return _match(body if _evaluate(test, names) else orelse, x, names)
        case ast.BinOp(left, ast.BitAnd(), right):
            return _match(left, x._replace(shape=_match(right, x, names).shape), names)
        case _:
            return _bind(pattern, x.dims, names)
    return x.dims


def apply(op: str, attrs: Mapping[str, Any], inputs: Mapping[str, Any]) -> Any:
    """What an op's rule gives for these inputs, each a `Partial` or a list of them."""
    patterns, outputs = RULES[op]
    names = {**_GIVEN, **attrs, "op": op, "attrs": attrs}
    for pattern, argument in zip(_parse(patterns), inputs.values()):
        for x in argument if isinstance(argument, list) else [argument]:
            _match(pattern, x, names)
    if isinstance(outputs, str):
        return _evaluate(outputs, names)
    code = outputs.__code__
    wanted = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
    names = {**inputs, **names}
    given = {name: names[name] for name in wanted if name in names}
    return outputs(*list(inputs.values())[: code.co_argcount], **given)
