"""Ops that hand a value on, or read it from a variable, and those that no gradient passes.

A handle's gradient is that of the value which it holds.
"""

from __future__ import annotations

from typing import Any

from tailrace_gradients._registry import gradient, not_differentiable
from tailrace_tensors.extend import ops


@gradient("ReadVariableOp", "Identity", "IdentityN", "RefIdentity", "Print", sparse=True)
@gradient("EnsureShape", "PlaceholderWithDefault", sparse=True)
@gradient("DebugGradientIdentity", "DebugGradientRefIdentity", sparse=True)
def hand_on(g: Any, *inputs: Any) -> Any:
    return g


@gradient("CheckNumerics", "CheckNumericsV2")
def check_numerics(g: Any, x: Any, *, message: str, op: Any) -> Any:
    return getattr(ops, op.type)(g, message=f"The gradient is not finite. {message}")


@gradient("PreventGradient", sparse=True)
def prevent(g: Any, x: Any, *, message: str) -> Any:
    raise LookupError(f"The gradient is disabled here: {message}")


not_differentiable("Const OnesLike ZerosLike StopGradient OneHot EditDistance Timestamp")
not_differentiable(
    "Assign AssignAdd AssignSub ScatterAdd ScatterSub ScatterMul ScatterDiv ScatterNdUpdate "
    "ScatterNdAdd ScatterNdSub LookupTableFind LookupTableFindV2 QueueDequeue QueueDequeueMany "
    "MutableDenseHashTableV2 QueueDequeueUpTo "
    "DecodeRaw DecodePaddedRaw DecodeProtoV2 ParseTensor StringToNumber"
)
