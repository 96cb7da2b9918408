"""What follows a layer's product: a bias, and a nonlinearity."""

from __future__ import annotations

import functools
import math
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._formulas import along_last_axis
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.composites import map_values
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

__all__ = [
    "bias_add",
    "crelu",
    "elu",
    "gelu",
    "isotonic_regression",
    "leaky_relu",
    "relu",
    "relu6",
    "selu",
    "silu",
]


def bias_add(
    value: Any, bias: Any, data_format: str | None = None, name: str | None = None
) -> Tensor:
    """Add a vector along the channel axis."""
    form = data_format or "NC"
    if not form.startswith("N") or "C" not in (form[1:2], form[-1]):
        raise ValueError(f"data_format must be like 'N...C' or 'NC...', but is {data_format!r}.")
    return ops.BiasAdd(value, bias, data_format="NHWC" if form.endswith("C") else "NCHW")


def relu(features: Any, name: str | None = None) -> Tensor:
    """`max(x, 0)`."""
    return ops.Relu(features)


def relu6(features: Any, name: str | None = None) -> Tensor:
    """`min(max(x, 0), 6)`."""
    return ops.Relu6(features)


def elu(features: Any, name: str | None = None) -> Tensor:
    """`x` where it is positive, and `exp(x) - 1` elsewhere."""
    return ops.Elu(features)


def selu(features: Any, name: str | None = None) -> Tensor:
    """`elu`, scaled so that it keeps a mean of 0 and a variance of 1."""
    return ops.Selu(features)


def leaky_relu(features: Any, alpha: Any = 0.2, name: str | None = None) -> Tensor:
    """`x` where it is positive, and `alpha * x` elsewhere. Integers become float32."""

    def leak(x: Tensor) -> Tensor:
        return ops.LeakyRelu(as_type(x, dtypes.float32) if x.dtype.is_integer else x, alpha=alpha)

    return map_values(leak, features)


def crelu(features: Any, axis: int = -1, name: str | None = None) -> Tensor:
    """`relu(x)` and `relu(-x)`, joined along `axis`."""
    features = convert_to_tensor(features)
    return ops.Relu(ops.ConcatV2([features, -features], axis))


def gelu(features: Any, approximate: bool = False, name: str | None = None) -> Tensor:
    """`x` times the normal distribution function of `x`, or a tanh that is close to it."""

    def gate(x: Tensor) -> Tensor:
        if not x.dtype.is_floating:
            raise ValueError(f"gelu needs floating-point features, but they are {x.dtype.name}.")
        if approximate:
            return 0.5 * x * (1 + ops.Tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))
        return 0.5 * x * ops.Erfc(x * -math.sqrt(0.5))

    return map_values(gate, features)


def silu(features: Any, beta: Any = 1.0) -> Tensor:
    """`x * sigmoid(beta * x)`, which is also called swish."""
    return map_values(lambda x: x * ops.Sigmoid(as_type(beta, x.dtype) * x), features)


def isotonic_regression(
    inputs: Any, decreasing: bool = True, axis: int = -1
) -> tuple[Tensor, Tensor]:
    """The nearest monotonic sequences along `axis`, and the number of each level stretch."""
    x = convert_to_tensor(inputs)
    is_wide = x.dtype.size > 2
    dtype = x.dtype if x.dtype.is_floating else dtypes.float64 if is_wide else dtypes.float32
    regress = functools.partial(ops.IsotonicRegression, output_dtype=dtype)
    fit, segments = along_last_axis(regress, x if decreasing else -x, axis)
    return fit if decreasing else -fit, segments
