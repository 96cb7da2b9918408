"""Elementwise ops of two or more operands, which broadcast."""

from __future__ import annotations

from typing import Any

from tailrace_gradients._registry import gradient
from tailrace_gradients._rules.common import conj, unbroadcast


@gradient("Add", "AddV2")
def add(g: Any, x: Any, y: Any) -> Any:
    return lambda: unbroadcast(g, x), lambda: unbroadcast(g, y)


@gradient("AddN", sparse=True)
def add_n(g: Any, inputs: list[Any]) -> Any:
    return [g] * len(inputs)


@gradient("Mul")
def multiply(g: Any, x: Any, y: Any) -> Any:
    return lambda: unbroadcast(g * conj(y), x), lambda: unbroadcast(g * conj(x), y)
