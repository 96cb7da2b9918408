"""Reads of variables. A handle's gradient is that of the value which it holds."""

from __future__ import annotations

from typing import Any

from tailrace_gradients._registry import gradient, not_differentiable


@gradient("ReadVariableOp", "Identity", sparse=True)
def read(g: Any, handle: Any) -> Any:
    return g


not_differentiable("OnesLike ZerosLike StopGradient")
