"""Ops that work through a whole sequence: fused LSTMs and CTC."""

from __future__ import annotations

from typing import Any

from tailrace_gradients._registry import gradient, not_differentiable
from tailrace_tensors.extend import ops


@gradient("BlockLSTM", "BlockLSTMV2")
def block_lstm(g: Any, *inputs: Any, out: Any, use_peephole: bool) -> Any:
    """Only `cs` and `h` pass gradients. As in TensorFlow, both ops get V1's order of gates."""
    return None, *ops.BlockLSTMGrad(*inputs, *out, g[1], g[6], use_peephole=use_peephole)


@gradient("CTCLoss", "CTCLossV2")
def ctc_loss(g: Any, *inputs: Any, out: Any) -> Any:
    slope = ops.PreventGradient(out[1], message="The fused CTC loss has no second derivative.")
    return ops.ExpandDims(g[0], -1) * slope


not_differentiable("CTCBeamSearchDecoder CTCGreedyDecoder")
