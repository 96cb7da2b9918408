"""Work for each channel: biases, batch normalization and local response normalization."""

from __future__ import annotations

import math

import numpy as np

from tailrace_tensors._kernels.nn.operands import require_rank, require_shape
from tailrace_tensors._kernels.nn.windows import Ints, channels_first, slide
from tailrace_tensors._runtime import Array, Namespace, kernel, require


def _channels(x: Array, data_format: str) -> tuple[int, Ints, Ints]:
    """The number of channels, the shape that broadcasts a vector over them, and the other axes."""
    require(x.ndim > 1, "the input must have at least two axes.")
    if channels_first(data_format):
        return x.shape[1], (x.shape[1], *[1] * (x.ndim - 2)), (0, *range(2, x.ndim))
    return x.shape[-1], x.shape[-1:], tuple(range(x.ndim - 1))


def _sum(xp: Namespace, x: Array, axes: Ints) -> Array:
    # NumPy adds rows one after another, which over a whole batch loses too much in float32.
    return x.sum(axes, np.float64).astype(x.dtype) if xp is np and x.dtype == "f4" else x.sum(axes)


@kernel("BiasAdd", "BiasAddV1")
def bias_add(xp: Namespace, x: Array, bias: Array, *, data_format: str = "NHWC") -> Array:
    if data_format == "NHWC" and x.ndim > 1 and bias.shape == x.shape[-1:]:
        return x + bias
    count, shape, _ = _channels(x, data_format)
    require_shape((count,), bias=bias)
    return x + bias.reshape(shape)


@kernel("BiasAddGrad", widen=True)
def bias_add_grad(xp: Namespace, grad: Array, *, data_format: str) -> Array:
    return _sum(xp, grad, _channels(grad, data_format)[2])


def _scale_and_shift(x: Array, scale: Array, shift: Array, shape: Ints) -> Array:
    y = x * scale.reshape(shape)
    y += shift.reshape(shape)
    return y


@kernel("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3", widen=True)
def batch_norm(
    xp: Namespace,
    x: Array,
    scale: Array,
    offset: Array,
    mean: Array,
    variance: Array,
    *,
    op: str,
    epsilon: float,
    data_format: str,
    is_training: bool,
    exponential_avg_factor: float = 1,
) -> tuple[Array, ...]:
    """The result, the running moments, and the moments that the gradient needs."""
    require(x.ndim in (4, 5), "x must have 4 or 5 axes.")
    (channels, shape, axes), factor = _channels(x, data_format), exponential_avg_factor
    require_shape((channels,), scale=scale, offset=offset)
    if not is_training or factor != 1:
        require_shape((channels,), mean=mean, variance=variance)
    running = mean, variance
    if is_training:
        count = math.prod(x.shape[axis] for axis in axes)
        mean = _sum(xp, x, axes) / count
        x = x - mean.reshape(shape)
        variance = _sum(xp, x * x, axes) / count
        batch = mean, variance * (count / max(count - 1, 1))
        if factor != 1:
            batch = tuple((1 - factor) * old + factor * new for old, new in zip(running, batch))
        running = batch
    if not x.size:
        running = (xp.full(channels, np.nan),) * 2
    scale = scale / xp.sqrt(variance + epsilon)
    y = _scale_and_shift(x, scale, offset if is_training else offset - mean * scale, shape)
    return (y, *running, mean, variance, 0.0)[: 5 + op.endswith("V3")]


@kernel("FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3", widen=True)
def batch_norm_grad(
    xp: Namespace,
    grad: Array,
    x: Array,
    scale: Array,
    mean: Array,
    variance: Array,
    reserved: Array = None,
    *,
    epsilon: float,
    data_format: str,
    is_training: bool,
) -> tuple[Array, ...]:
    require(x.ndim in (4, 5), "x must have 4 or 5 axes.")
    channels, shape, axes = _channels(x, data_format)
    require_shape(x.shape, y_backprop=grad)
    require_shape((channels,), scale=scale, reserve_space_1=mean, reserve_space_2=variance)
    inverse = 1 / xp.sqrt(variance + epsilon)
    normal = (x - mean.reshape(shape)) * inverse.reshape(shape)
    scale_grad, offset_grad = _sum(xp, grad * normal, axes), _sum(xp, grad, axes)
    if is_training:
        count = math.prod(x.shape[axis] for axis in axes)
        grad = grad - _scale_and_shift(normal, scale_grad / count, offset_grad / count, shape)
    return grad * (scale * inverse).reshape(shape), scale_grad, offset_grad, (), ()


@kernel("BatchNormWithGlobalNormalization", widen=True)
def global_norm(
    xp: Namespace,
    x: Array,
    mean: Array,
    variance: Array,
    beta: Array,
    gamma: Array,
    *,
    variance_epsilon: float,
    scale_after_normalization: bool,
) -> Array:
    require_rank(4, t=x)
    require_shape(x.shape[3:], m=mean, v=variance, beta=beta, gamma=gamma)
    scale = (gamma if scale_after_normalization else 1) / xp.sqrt(variance + variance_epsilon)
    return _scale_and_shift(x, scale, beta - mean * scale, scale.shape)


def _neighbour_sum(xp: Namespace, x: Array, radius: int) -> Array:
    require(radius >= 0, "depth_radius cannot be negative.")
    window = slide(x.shape, (1, 1, 1, 2 * min(radius, x.shape[3]) + 1), (1, 1, 1, 1), "SAME")
    return sum(window.taps(xp, window.pad(xp, x)))


@kernel("LRN", widen=True)
def local_response_norm(
    xp: Namespace, x: Array, *, depth_radius: int, bias: float, alpha: float, beta: float
) -> Array:
    require_rank(4, input=x)
    return x * (bias + alpha * _neighbour_sum(xp, x * x, depth_radius)) ** -beta


@kernel("LRNGrad", widen=True)
def local_response_norm_grad(
    xp: Namespace,
    grad: Array,
    x: Array,
    y: Array,
    *,
    depth_radius: int,
    bias: float,
    alpha: float,
    beta: float,
) -> Array:
    require_rank(4, input_image=x)
    require_shape(x.shape, input_grads=grad, output_image=y)
    norm = bias + alpha * _neighbour_sum(xp, x * x, depth_radius)
    shared = _neighbour_sum(xp, grad * y / norm, depth_radius)
    return grad * norm**-beta - 2 * alpha * beta * x * shared
