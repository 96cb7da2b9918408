"""Work for each channel: biases, batch normalization and local response normalization."""

from __future__ import annotations

from typing import Any

from tailrace_gradients._registry import gradient
from tailrace_gradients._rules.siblings import sibling
from tailrace_tensors.extend import Record, ops


@gradient("BiasAdd", "BiasAddV1")
def bias_add(g: Any, x: Any, bias: Any, *, data_format: str = "NHWC") -> Any:
    return g, lambda: ops.BiasAddGrad(g, data_format=data_format)


@gradient("BiasAddGrad")
def bias_add_grad(g: Any, grad: Any, *, data_format: str) -> Any:
    return ops.BiasAdd(ops.ZerosLike(grad), g, data_format=data_format)


@gradient("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3", zeros=False)
def batch_norm(
    g: Any, x: Any, scale: Any, offset: Any, *moments: Any, op: Record, out: Any, is_training: bool
) -> Any:
    """As in TensorFlow, the moments that go in and come out carry no gradient."""
    grad = ops.ZerosLike(x) if g[0] is None else g[0]
    saved = out[3:] if is_training else (*moments, *out[5:])
    return tuple(sibling(op, op.type.replace("Norm", "NormGrad"), grad, x, scale, *saved)[:3])


@gradient("FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3")
def batch_norm_grad(
    g: Any,
    grad: Any,
    x: Any,
    scale: Any,
    *moments: Any,
    epsilon: float,
    data_format: str,
    is_training: bool,
) -> Any:
    """In training the moments are worked out again, since they too depend on `x`."""
    dtype, rank = x.dtype, x.shape.rank or len(data_format)
    channel = 1 if data_format.startswith("NC") else rank - 1
    axes = [axis for axis in range(rank) if axis != channel]
    g_x, grad, x = (ops.Cast(value, DstT=scale.dtype) for value in (g[0], grad, x))
    g_scale, g_offset, scale = (_along(v, channel, rank) for v in (g[1], g[2], scale))

    def mean(value: Any) -> Any:
        return ops.Mean(value, axes, keep_dims=True)

    def project(value: Any) -> Any:
        """What is left of a change in `x` once the moments have followed it."""
        return value - mean(value) - normal * mean(value * normal) if is_training else value

    x -= mean(x) if is_training else _along(moments[0], channel, rank)
    variance = mean(x * x) if is_training else _along(moments[1], channel, rank)
    inverse = ops.Rsqrt(variance + epsilon)
    normal, gain = x * inverse, scale * inverse
    overlap = g_x * project(grad)
    to_normal = g_scale * grad
    if is_training:
        to_normal -= gain * (g_x * mean(grad * normal) + grad * mean(g_x * normal))
        to_normal = project(to_normal) - gain * normal * mean(overlap)
    return (
        ops.Cast(gain * project(g_x) + g_scale * normal + g_offset, DstT=dtype),
        ops.Cast(to_normal * inverse, DstT=dtype),
        ops.Sum(overlap * inverse, axes),
    )


def _along(vector: Any, axis: int, rank: int) -> Any:
    return ops.Reshape(vector, (-1, *[1] * (rank - axis - 1)))


@gradient("BatchNormWithGlobalNormalization")
def global_norm(
    g: Any,
    x: Any,
    mean: Any,
    variance: Any,
    beta: Any,
    gamma: Any,
    *,
    variance_epsilon: float,
    scale_after_normalization: bool,
) -> Any:
    inverse = ops.Rsqrt(variance + variance_epsilon)
    gain = inverse * gamma if scale_after_normalization else inverse
    total, centred = ops.BiasAddGrad(g), ops.BiasAddGrad(g * (x - mean))
    to_gamma = centred * inverse if scale_after_normalization else ops.ZerosLike(gamma)
    return g * gain, -total * gain, -0.5 * centred * gain * inverse * inverse, total, to_gamma


@gradient("LRN")
def local_response_norm(g: Any, x: Any, *, op: Record, out: Any) -> Any:
    return sibling(op, "LRNGrad", g, x, out)
