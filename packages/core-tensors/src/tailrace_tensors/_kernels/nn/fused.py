"""The ops that TensorFlow's graph optimizer fuses, which optimized graph files then hold."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tailrace_base.errors import UnimplementedError
from tailrace_tensors._kernels.image.resize import resize
from tailrace_tensors._kernels.nn.activations import ACTIVATIONS, leaky_relu, sigmoid
from tailrace_tensors._kernels.nn.convolution import convolve
from tailrace_tensors._kernels.nn.normalization import batch_norm, bias_add
from tailrace_tensors._kernels.nn.operands import require_rank, require_shape
from tailrace_tensors._kernels.nn.windows import Ints
from tailrace_tensors._runtime import Array, Namespace, kernel, require, special

_UNARY = ACTIVATIONS | {
    "Identity": lambda xp, x: x,
    "Sigmoid": sigmoid,
    "Tanh": lambda xp, x: xp.tanh(x),
    "GeluExact": lambda xp, x: x * special(xp).ndtr(x),
    "GeluApproximate": lambda xp, x: x * sigmoid(xp, (8 / np.pi) ** 0.5 * (x + 0.044715 * x**3)),
}


def _finish(
    xp: Namespace,
    x: Array,
    steps: Sequence[str],
    args: Sequence[Array],
    data_format: str = "NHWC",
    epsilon: float = 0,
    alpha: float = 0,
) -> Array:
    """Apply the fused steps, each of which takes what it needs from the front of `args`."""
    for step in steps:
        if step == "BiasAdd":
            x, args = bias_add(xp, x, args[0], data_format=data_format), args[1:]
        elif step == "Add":
            x, args = x + args[0], args[1:]
        elif step == "FusedBatchNorm":
            x, *_ = batch_norm(
                xp,
                x,
                *args[:4],
                op=step,
                epsilon=epsilon,
                data_format=data_format,
                is_training=False,
            )
            args = args[4:]
        elif step == "LeakyRelu":
            x = leaky_relu(xp, x, alpha=alpha)
        else:
            require(step in _UNARY, f"fusing {step} is not supported.", UnimplementedError)
            x = _UNARY[step](xp, x)
    require(not args, f"{len(args)} arguments are left over after {list(steps)}.")
    return x


@kernel("_FusedConv2D", "_FusedConv3D", "_FusedDepthwiseConv2dNative", widen=True)
def fused_convolution(
    xp: Namespace,
    x: Array,
    weights: Array,
    args: list[Array],
    host_args: Sequence[Array] = (),
    *,
    op: str,
    strides: Ints,
    padding: str,
    data_format: str,
    dilations: Ints,
    fused_ops: Sequence[str],
    epsilon: float,
    leakyrelu_alpha: float,
    explicit_paddings: Ints = (),
    filter_format: str = "HWIO",
) -> Array:
    require(
        x.dtype.kind == "f" and filter_format == "HWIO" and not host_args,
        "only floats with an HWIO filter are supported.",
        UnimplementedError,
    )
    y = convolve(
        xp,
        x,
        weights,
        op=op,
        strides=strides,
        padding=padding,
        data_format=data_format,
        dilations=dilations,
        explicit_paddings=explicit_paddings,
    )
    return _finish(xp, y, fused_ops, args, data_format, epsilon, leakyrelu_alpha)


@kernel("_FusedMatMul", widen=True)
def fused_product(
    xp: Namespace,
    a: Array,
    b: Array,
    args: list[Array],
    *,
    transpose_a: bool,
    transpose_b: bool,
    fused_ops: Sequence[str],
    leakyrelu_alpha: float,
) -> Array:
    require_rank(2, a=a, b=b)
    product = (a.T if transpose_a else a) @ (b.T if transpose_b else b)
    return _finish(xp, product, fused_ops, args, alpha=leakyrelu_alpha)


@kernel("_FusedBatchNormEx", widen=True)
def fused_batch_norm(
    xp: Namespace,
    *inputs: Array,
    epsilon: float,
    data_format: str,
    is_training: bool,
    exponential_avg_factor: float,
    activation_mode: str,
) -> tuple[Array, ...]:
    y, *moments = batch_norm(
        xp,
        *inputs[:5],
        op="FusedBatchNormV3",
        epsilon=epsilon,
        data_format=data_format,
        is_training=is_training,
        exponential_avg_factor=exponential_avg_factor,
    )
    return _finish(xp, y, ["Add"] * len(inputs[5]) + [activation_mode], inputs[5]), *moments


@kernel("FusedPadConv2D", "FusedResizeAndPadConv2D", static=("size", "paddings"), widen=True)
def padded_convolution(
    xp: Namespace,
    x: Array,
    *inputs: Array,
    mode: str,
    strides: Ints,
    padding: str,
    resize_align_corners: bool = False,
) -> Array:
    *size, paddings, weights = inputs
    if size:
        x = resize(xp, x, size[0], op="ResizeBilinear", align_corners=resize_align_corners)
    require_rank(4, input=x)
    require_shape((4, 2), paddings=paddings)
    require(
        (np.array(x.shape) - (mode == "REFLECT") >= paddings.T).all(),
        f"{paddings.tolist()} is too much to mirror from shape {list(x.shape)}.",
    )
    x = xp.pad(x, paddings, mode.lower()).astype(weights.dtype)
    return convolve(
        xp, x, weights, op="Conv2D", strides=strides, padding=padding, data_format="NHWC"
    )
