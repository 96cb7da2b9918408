"""`if`, `and`, `or`, `not` and `assert`: Python's own, unless the condition is a graph's tensor."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import tailrace_tensors as tf
from tailrace_graphs._autograph.symbols import (
    NoReturnValue,
    Undefined,
    as_tensors,
    condition,
    is_missing,
    is_staged,
    label,
    require_alike,
)
from tailrace_tensors import debugging, math

__all__ = ["and_", "asserted", "chain", "if_exp", "if_stmt", "not_", "or_"]

_Block = Callable[[], Any]
_PLACES = "in the main branch", "in the else branch"


def _either(test: Any, body: _Block, orelse: _Block, names: Sequence[str]) -> list[Any]:
    """The values that one block or the other gives for these variables."""
    seen: list[Sequence[Any]] = []

    def branch(block: _Block) -> dict[int, Any]:
        seen.append(values := block())
        if len(seen) == 2:
            for name, *pair in zip(names, *seen):
                _require_both(name, pair)
        return {
            index: as_tensors(name, value)
            for index, (name, value) in enumerate(zip(names, values))
            if not is_missing(value)
        }

    results = tf.cond(test, lambda: branch(body), lambda: branch(orelse))
    return [results.get(index, value) for index, value in enumerate(seen[0])]


def _require_both(name: str, values: Sequence[Any]) -> None:
    for value, other, place in zip(values, values[::-1], _PLACES):
        if type(value) is NoReturnValue and other is not None and type(other) is not NoReturnValue:
            raise ValueError(f"There must also be a return statement {place}.")
        if type(value) is Undefined and type(other) is not Undefined:
            raise ValueError(f"{label(name)} must also be initialized {place}.")
        if value is None and other is not None and type(other) is not NoReturnValue:
            raise ValueError(f"{label(name)} is None {place}, but not in the other.")
    if not any(map(is_missing, values)):
        require_alike(name, as_tensors(name, values[0]), as_tensors(name, values[1]), _PLACES)


def if_stmt(
    test: Any,
    body: _Block,
    orelse: _Block,
    get_state: Callable[[], Sequence[Any]],
    set_state: Callable[[Sequence[Any]], None],
    names: Sequence[str],
    count: int,
) -> None:
    """Run one block. Of the variables that they assign, the first `count` are used afterwards."""
    if not is_staged(test):
        return body() if test else orelse()
    before = get_state()

    def run(block: _Block) -> Sequence[Any]:
        set_state(before)
        block()
        return get_state()[:count]

    test = condition(test, "an if statement")
    set_state([*_either(test, lambda: run(body), lambda: run(orelse), names), *before[count:]])


def if_exp(test: Any, body: _Block, orelse: _Block) -> Any:
    """`body() if test else orelse()`."""
    if not is_staged(test):
        return body() if test else orelse()
    test = condition(test, "a conditional expression")
    return _either(test, lambda: [body()], lambda: [orelse()], ["if ... else"])[0]


def and_(first: Any, second: _Block) -> Any:
    """`first and second()`."""
    return tf.cond(first, second, lambda: first) if is_staged(first) else first and second()


def or_(first: Any, second: _Block) -> Any:
    """`first or second()`."""
    return tf.cond(first, lambda: first, second) if is_staged(first) else first or second()


def not_(value: Any) -> Any:
    """`not value`."""
    return math.logical_not(value) if is_staged(value) else not value


def chain(left: Any, compare: Callable[[Any, Any], Any], operand: _Block, *links: Any) -> Any:
    """`left < operand() < ...`, for any comparisons."""
    result = compare(left, right := operand())
    return and_(result, lambda: chain(right, *links)) if links else result


def asserted(test: Any, message: _Block = lambda: "An assert statement failed.") -> Any:
    """What is left for Python's `assert` to test."""
    if not is_staged(test):
        return test
    data = message()
    debugging.Assert(test, data if isinstance(data, list) else [data])
    return True
