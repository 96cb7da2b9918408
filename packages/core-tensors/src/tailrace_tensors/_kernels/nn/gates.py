"""Swish and GELU, which TensorFlow's graphs spell out in several ops, as one op each."""

from __future__ import annotations

from tailrace_formats import dtypes, schemas
from tailrace_tensors._kernels.math.error_function import error_function
from tailrace_tensors._kernels.nn.activations import sigmoid
from tailrace_tensors._runtime.ops import Op
from tailrace_tensors._runtime.registry import Kernel

_FUNCTIONS = {
    "Swish": lambda xp, x: x * sigmoid(xp, x),
    "Gelu": lambda xp, x: 0.5 * x * error_function(xp, x * -(0.5**0.5), op="Erfc"),
}


def gate_ops() -> list[Op]:
    """Both, for float32. They are in no table, so no file can name them."""
    like = schemas.find("Relu")
    assert like is not None
    kernels = (Kernel(name, function, "anywhere") for name, function in _FUNCTIONS.items())
    return [Op(kernel, like, {"T": dtypes.float32}) for kernel in kernels]
