"""TF1's TensorArrays. Gradients gather in a second array, and the `flow` scalars order its use.

So the gradient of a read is a write there, and that of a write is a read.
"""

from __future__ import annotations

import re
from typing import Any

import tailrace_tensors as tf
from tailrace_gradients._registry import gradient, not_differentiable
from tailrace_tensors.extend import Record, ops

_WRITERS = {
    "TensorArrayReadV3": "TensorArrayWriteV3",
    "TensorArrayGatherV3": "TensorArrayScatterV3",
}
_READERS = {writer: reader for reader, writer in _WRITERS.items()}


def _twin(handle: Any, flow: Any) -> Any:
    """The array of gradients. Each call of `tf.gradients` has its own, named after its scope."""
    marker = ops.Identity(flow)
    scope = (
        re.match(r"(.*/)?gradients[^/]*", marker.name) if tf.is_symbolic_tensor(marker) else None
    )
    if scope is None:
        raise ValueError(
            "A TF1 TensorArray can be differentiated only by tf.gradients, under a name that "
            "starts with 'gradients'. Use tf.TensorArray."
        )
    return ops.TensorArrayGradV3(handle, marker, source=scope[0]).grad_handle


@gradient(*_WRITERS)
def read(g: Any, handle: Any, where: Any, flow: Any, *, op: Record) -> Any:
    return None, None, getattr(ops, _WRITERS[op.type])(_twin(handle, flow), where, g, flow)


@gradient(*_READERS)
def write(g: Any, handle: Any, where: Any, value: Any, flow: Any, *, op: Record, out: Any) -> Any:
    taken = getattr(ops, _READERS[op.type])(_twin(handle, g + out), where, g, dtype=value.dtype)
    return None, None, taken, g


@gradient("TensorArrayConcatV3")
def concat(g: list[Any], handle: Any, flow: Any, *, out: list[Any]) -> Any:
    return None, ops.TensorArraySplitV3(_twin(handle, flow), g[0], out[1], flow)


@gradient("TensorArraySplitV3")
def split(g: Any, handle: Any, value: Any, lengths: Any, flow: Any, *, out: Any) -> Any:
    return (
        None,
        ops.TensorArrayConcatV3(_twin(handle, g + out), g, dtype=value.dtype).value,
        None,
        g,
    )


not_differentiable("TensorArrayV3 TensorArrayGradV3 TensorArrayGradWithShape")
