"""Simulated quantization, whose gradients pass straight through the rounding."""

from __future__ import annotations

from typing import Any

from tailrace_gradients._registry import gradient, not_differentiable
from tailrace_gradients._rules.siblings import sibling
from tailrace_tensors.extend import Record, ops

_FAKE = [f"FakeQuantWithMinMax{form}" for form in ("Args", "Vars", "VarsPerChannel")]


@gradient("QuantizeAndDequantize", "QuantizeAndDequantizeV2", "QuantizeAndDequantizeV3")
def unclipped(g: Any, *inputs: Any) -> Any:
    return g


@gradient(*_FAKE, "QuantizeAndDequantizeV4")
def clipped(g: Any, x: Any, *ends: Any, op: Record) -> Any:
    found = sibling(op, op.type + ("Gradient" if op.type in _FAKE else "Grad"), g, x, *ends)
    return tuple(found) if ends else found


@gradient("QuantizeAndDequantizeV4Grad")
def clipped_grad(g: Any, grad: Any, *inputs: Any, axis: int) -> Any:
    return ops.QuantizeAndDequantizeV4Grad(g[0], *inputs, axis=axis)[0]


not_differentiable(" ".join(f"{op}Gradient" for op in _FAKE))
