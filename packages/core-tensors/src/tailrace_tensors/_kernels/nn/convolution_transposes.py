"""The gradients of a convolution for its input and its filter, which are its two transposes.

JAX derives both. On a CPU what it derives for the filter is slow, up to 30 times for a depthwise
one, so there the batch goes through matrix products in blocks that stay in the cache.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tailrace_tensors._kernels.nn.convolution import Plan, apply_filter, by_group, plan, unfolded
from tailrace_tensors._kernels.nn.operands import require_rank, require_shape, sizes
from tailrace_tensors._kernels.nn.windows import MAX_TAPS, Ints, Window
from tailrace_tensors._runtime import Array, Namespace, accelerated, jax, kernel, lax, native

_BLOCK = 1024  # Positions of the window in one block, or in a quarter of one if they are light.


def _by_taps(conv: Plan) -> bool:
    """Whether XLA should go through the window place by place."""
    return conv.window.places <= MAX_TAPS and not accelerated()


def _transposed(forward: Any, shape: Ints, grad: Array) -> Array:
    with native.tracing(is_own=False):
        return jax.linear_transpose(forward, jax.ShapeDtypeStruct(shape, grad.dtype))(grad)[0]


def _kernels(xp: Namespace, x: Array, grad: Array, conv: Plan) -> Any:
    """The CPU's own kernels, if they can take a transpose as another convolution."""
    window = conv.window
    is_plain = grad.ndim == 4 and max(window.strides + window.dilations) < 2**20
    work = grad.size * math.prod(conv.filter_shape[:-1])
    return native.kernels_for(xp, x, grad, work) if is_plain else None


def _to_input(xp: Namespace, weights: Array, grad: Array, conv: Plan) -> Array:
    window, is_plainly_depthwise = conv.window, conv.is_depthwise and conv.out == conv.window.out
    reaches = [(k - 1) * rate for k, rate in zip(window.size, window.dilations)]
    pads = [(reach - low, reach - high) for reach, (low, high) in zip(reaches, window.pads)]
    is_mirrored = max(window.strides) == 1 and min(map(min, pads)) >= 0
    kernels = _kernels(xp, weights, grad, conv)
    if kernels and is_mirrored and (conv.groups == 1 or is_plainly_depthwise):
        mirror = weights.reshape(conv.filter_shape)[::-1, ::-1]
        mirror = mirror if is_plainly_depthwise else mirror.mT
        return kernels.convolution(
            grad, mirror, pads=pads[1:3], dilations=window.dilations[1:3]
        ).run()
    if is_plainly_depthwise and (xp is np or _by_taps(conv)):
        rows = weights.reshape(window.places, -1)
        return window.spread(xp, lambda place, g: g * rows[place], grad)
    if xp is not np:
        return _transposed(lambda x: apply_filter(xp, x, weights, conv), window.shape, grad)
    matrices = [by_group(m, conv).swapaxes(1, 2) for m in weights.reshape(window.places, -1)]

    def share(place: int, g: Array) -> Array:
        return (by_group(g, conv) @ matrices[place]).swapaxes(0, 1).reshape(window.out)

    return window.spread(np, share, grad)


def _dense_block(xp: Namespace, x: Array, grad: Array, window: Window) -> Array:
    """One product. `x` is padded, with its channels first: XLA is slow to contract a first axis."""
    window = Window._make((*field[-1:], *field[:-1]) for field in window)
    grad = grad.reshape(-1, grad.shape[-1])
    return xp.concatenate(list(window.taps(xp, x))).reshape(-1, len(grad)) @ grad


def _depthwise_block(xp: Namespace, x: Array, grad: Array, window: Window) -> Array:
    """A product with ones, which XLA does faster than a sum."""
    x, channels = x.reshape(window.shape), grad.shape[-1]
    x, ones = xp.repeat(x, channels // x.shape[-1], -1), xp.ones(grad.size // channels, x.dtype)
    window = window._replace(shape=x.shape, out=grad.shape)
    taps = window.taps(xp, window.pad(xp, x))
    return xp.stack([ones @ (tap * grad).reshape(-1, channels) for tap in taps])


def _to_filter(xp: Namespace, x: Array, grad: Array, conv: Plan) -> Array:
    window, is_plain = conv.window, conv.groups == 1 == max(conv.window.dilations)
    if is_plain and (kernels := _kernels(xp, x, grad, conv)):
        size, strides, pads = window.size[1:3], window.strides[1:3], window.pads[1:3]
        return kernels.filter_gradient(x, grad, size, strides=strides, pads=pads).run()
    if xp is np:
        terms = (c.swapaxes(1, 2) @ by_group(grad[block], conv) for block, c in unfolded(x, conv))
        return sum(terms, np.zeros((), x.dtype)).swapaxes(0, 1)
    if not (_by_taps(conv) and (conv.groups == 1 or conv.is_depthwise)):
        return _transposed(lambda w: apply_filter(xp, x, w, conv), conv.filter_shape, grad)
    is_light = not conv.is_depthwise and conv.window.places * x.shape[-1] <= 512
    most = max((4 if is_light else 1) * _BLOCK * len(x) * grad.shape[-1] // grad.size, 1)
    images = max(n for n in range(1, most + 1) if len(x) % n == 0)
    window = window._replace(shape=(images, *window.shape[1:]), out=(images, *window.out[1:]))
    term = _depthwise_block if conv.is_depthwise else _dense_block

    def add(total: Array, block: list[Array]) -> tuple[Array, None]:
        grads = block[1].reshape(images, *grad.shape[1:])
        return total + term(xp, block[0], grads, window).reshape(total.shape), None

    # A block's images share an axis with their rows. An axis of one image would make XLA copy the
    # batch to a new layout, and a flat block would slow down the loop that computes it.
    blocks = [array.reshape(len(x) // images, -1, *array.shape[2:]) for array in (x, grad)]
    if not conv.is_depthwise:  # Within the loop, this would be done again for every place.
        blocks[0] = xp.moveaxis(window.pad(xp, x).reshape(-1, *window.padded_shape), -1, 1)
    return lax.scan(add, xp.zeros(conv.filter_shape, x.dtype), blocks)[0]


@kernel(
    "Conv2DBackpropInput",
    "Conv3DBackpropInputV2",
    "DepthwiseConv2dNativeBackpropInput",
    static=("input_sizes",),
    widen=True,
)
def input_grad(
    xp: Namespace,
    input_sizes: Array,
    weights: Array,
    grad: Array,
    *,
    op: str,
    strides: Ints,
    padding: str,
    dilations: Ints,
    data_format: str,
    explicit_paddings: Ints = (),
) -> Array:
    require_rank(len(data_format), filter=weights, out_backprop=grad)
    if op == "Conv2DBackpropInput" and input_sizes.shape == (2,):
        known = {"N": grad.shape[0], "C": weights.shape[2], **dict(zip("HW", input_sizes))}
        shape = sizes("input_sizes", np.array([known[axis] for axis in data_format]), 4)
    else:
        shape = sizes("input_sizes", input_sizes, grad.ndim)
    if 0 in shape or 0 in grad.shape:
        return xp.zeros(shape, grad.dtype)
    conv = plan(
        op, shape, weights.shape, strides, padding, explicit_paddings, dilations, data_format
    )
    grad = conv.inward(xp, grad)
    require_shape(conv.out, out_backprop=grad)
    return conv.outward(xp, _to_input(xp, weights, grad, conv))


@kernel(
    "Conv2DBackpropFilter",
    "Conv3DBackpropFilterV2",
    "DepthwiseConv2dNativeBackpropFilter",
    static=("filter_sizes",),
    widen=True,
)
def filter_grad(
    xp: Namespace,
    x: Array,
    filter_sizes: Array,
    grad: Array,
    *,
    op: str,
    strides: Ints,
    padding: str,
    dilations: Ints,
    data_format: str,
    explicit_paddings: Ints = (),
) -> Array:
    require_rank(len(data_format), input=x, out_backprop=grad)
    shape = sizes("filter_sizes", filter_sizes, x.ndim)
    if 0 in shape or 0 in x.shape or 0 in grad.shape:
        return xp.zeros(shape, grad.dtype)
    conv = plan(op, x.shape, shape, strides, padding, explicit_paddings, dilations, data_format)
    x, grad = conv.inward(xp, x), conv.inward(xp, grad)
    require_shape(conv.out, out_backprop=grad)
    return _to_filter(xp, x, grad, conv).reshape(shape)
