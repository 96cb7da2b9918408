"""Convolutions in any number of dimensions, and their two transposes.

Every op comes down to one grouped convolution with the channels last: a depthwise one has a group
for each channel. NumPy multiplies unfolded windows by the filter. XLA's CPU convolution is slow for
depthwise and 1x1 filters, so there they become shifted multiply-adds and a matrix product.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tailrace_base.errors import InvalidArgumentError, UnimplementedError
from tailrace_tensors._kernels.array.operands import allocatable
from tailrace_tensors._kernels.nn.operands import require_rank, require_shape, sizes
from tailrace_tensors._kernels.nn.windows import Ints, Window, channels_first, slide
from tailrace_tensors._runtime import (
    Array,
    Namespace,
    accelerated,
    jax,
    kernel,
    lax,
    require,
    xla_kernel,
)

SCRATCH = 2**20  # Elements of unfolded windows that NumPy holds at once, if one row is no larger.
MAX_SHIFTS = 81  # A larger depthwise filter takes too long to compile as multiply-adds.


class Plan(NamedTuple):
    """One convolution, with the channels last and the filter as `[*size, in / groups, out]`."""

    window: Window
    filter_shape: Ints
    groups: int
    channel_axis: int  # In the op's own operands.

    @property
    def out(self) -> Ints:
        """The result's shape."""
        return (*self.window.out[:-1], self.filter_shape[-1])

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to multiply."""
        return 0 in self.out or 0 in self.window.shape

    def inward(self, xp: Namespace, x: Array) -> Array:
        """From the op's data format."""
        return x if self.channel_axis == -1 else xp.moveaxis(x, 1, -1)

    def outward(self, xp: Namespace, x: Array) -> Array:
        """To the op's data format."""
        return x if self.channel_axis == -1 else xp.moveaxis(x, -1, 1)


def _channels_last(values: Sequence[int], width: int = 1) -> Ints:
    return (*values[:width], *values[2 * width :], *values[width : 2 * width])


@functools.lru_cache(1024)
def plan(
    op: str,
    shape: Ints,
    filter_shape: Ints,
    strides: Ints,
    padding: str,
    explicit: Ints,
    dilations: Ints,
    data_format: str,
) -> Plan:
    """Check a convolution's shapes and attributes."""
    rank = len(filter_shape) if op == "Conv" else len(data_format)
    require(
        len(shape) == len(filter_shape) == rank > 2 and 0 not in filter_shape[:-1],
        f"the input and the filter must have {rank} axes, and the filter must not be empty, but "
        f"their shapes are {list(shape)} and {list(filter_shape)}.",
    )
    if first := channels_first(data_format):
        shape, strides, dilations = map(_channels_last, (shape, strides, dilations))
        explicit = _channels_last(explicit, 2)
    (*size, inputs, outputs), channels = filter_shape, shape[-1]
    if "Depthwise" in op:
        require(inputs == channels, f"the input has {channels} channels, the filter {inputs}.")
        inputs, outputs = 1, inputs * outputs
    groups = channels // inputs
    if not groups or channels % inputs or outputs % groups:
        raise InvalidArgumentError(
            f"the input's {channels} channels do not split into groups that suit a filter of "
            f"shape {list(filter_shape)}."
        )
    window = slide(shape, (1, *size, 1), strides, padding, explicit, dilations)
    require(
        all(window.strides[a] == window.dilations[a] == 1 for a in (0, -1)),
        "the strides and dilations of the batch and channel axes must be 1.",
        UnimplementedError if op == "Conv2D" else InvalidArgumentError,
    )
    require(window.pads[0] == window.pads[-1] == (0, 0), "only spatial axes can be padded.")
    allocatable(window.padded_shape)
    return Plan(window, (*size, inputs, outputs), groups, 1 if first else -1)


def _grouped_product(a: Array, b: Array) -> Array:
    """`[rows, groups, n]` times `[groups, n, m]`, as `[rows, groups, m]`."""
    if b.shape[1] == 1:
        return a * b[:, 0]
    return np.matmul(a.swapaxes(0, 1), b).swapaxes(0, 1)


def _unfolded(x: Array, weights: Array, conv: Plan) -> Array:
    """NumPy's convolution: a matrix product for each block of images, or of one image's rows."""
    window, groups, rank = conv.window, conv.groups, x.ndim
    patches = window.patches(np, window.pad(np, x))
    patches = patches.reshape(*window.out[:-1], groups, -1, *window.size[1:-1])
    patches = np.moveaxis(patches, rank, -1)  # [batch, *out, groups, *size, in / groups]
    depth = math.prod(weights.shape[:-1])
    matrices = weights.reshape(depth, groups, -1).swapaxes(0, 1)
    result = np.empty(conv.out, x.dtype)
    rows = max(SCRATCH // patches[0, 0].size, 1)
    images = max(rows // conv.out[1], 1)
    for image in range(0, conv.out[0], images):
        for row in range(0, conv.out[1], rows):
            block = np.s_[image : image + images, row : row + rows]
            columns = patches[block].reshape(-1, groups, depth).swapaxes(0, 1)
            target = result[block].reshape(columns.shape[1], groups, -1).swapaxes(0, 1)
            np.matmul(columns, matrices, out=target)
    return result


def _shifted(xp: Namespace, x: Array, weights: Array, conv: Plan) -> Array:
    """A depthwise convolution, as a sum over the places in the window."""
    window, multiplier = conv.window, conv.out[-1] // conv.groups
    if multiplier > 1:
        x = xp.repeat(x, multiplier, -1)
        window = window._replace(shape=x.shape, out=conv.out)
    padded, weights = window.pad(xp, x), weights.reshape(-1, conv.out[-1])
    if xp is np:  # Einsum accumulates in place, with no array for each product.
        size, places = window.size[1:-1], list(range(1, x.ndim - 1))
        patches = window.patches(np, padded).reshape(conv.out + size)
        weights = weights.reshape(*size, -1)
        return np.einsum(patches, [..., 0, *places], weights, [*places, 0], [..., 0])
    products = (tap * weights[i] for i, tap in enumerate(window.taps(xp, padded)))
    return functools.reduce(operator.add, products)


def _convolve(xp: Namespace, x: Array, weights: Array, conv: Plan) -> Array:
    if conv.is_empty:
        return xp.zeros(conv.out, x.dtype)
    window, rank, weights = conv.window, x.ndim, weights.reshape(conv.filter_shape)
    if xp is np or not accelerated():
        shifts = math.prod(window.size)
        if shifts == 1 and conv.groups == 1:
            rows = next(window.taps(xp, window.pad(xp, x))).reshape(-1, x.shape[-1])
            return (rows @ weights.reshape(weights.shape[-2:])).reshape(conv.out)
        if conv.groups == x.shape[-1] > 1 and shifts <= MAX_SHIFTS:
            return _shifted(xp, x, weights, conv)
        if xp is np:
            return _unfolded(x, weights, conv)
    data = (0, rank - 1, *range(1, rank - 1))
    return lax.conv_general_dilated(
        x,
        weights,
        window.strides[1:-1],
        window.pads[1:-1],
        rhs_dilation=window.dilations[1:-1],
        dimension_numbers=lax.ConvDimensionNumbers(
            data, (rank - 1, rank - 2, *range(rank - 2)), data
        ),
        feature_group_count=conv.groups,
    )


@kernel("Conv2D", "Conv3D", "DepthwiseConv2dNative", widen=True)
def convolve(
    xp: Namespace,
    x: Array,
    weights: Array,
    *,
    op: str,
    strides: Ints,
    padding: str,
    data_format: str,
    dilations: Ints = (),
    explicit_paddings: Ints = (),
) -> Array:
    conv = plan(
        op, x.shape, weights.shape, strides, padding, explicit_paddings, dilations, data_format
    )
    return conv.outward(xp, _convolve(xp, conv.inward(xp, x), weights, conv))


@kernel("Conv", widen=True)
def convolve_batches(
    xp: Namespace,
    x: Array,
    weights: Array,
    *,
    strides: Ints,
    padding: str,
    data_format: str,
    dilations: Ints,
    explicit_paddings: Ints,
    batch_dims: int,
    groups: int,
) -> Array:
    require(batch_dims >= 0, f"batch_dims cannot be negative, but is {batch_dims}.")
    batch = x.shape[:batch_dims]
    x = x.reshape(math.prod(batch), *x.shape[batch_dims:])
    conv = plan(
        "Conv", x.shape, weights.shape, strides, padding, explicit_paddings, dilations, data_format
    )
    require(conv.groups == groups, f"groups is {groups}, but the shapes make {conv.groups}.")
    result = conv.outward(xp, _convolve(xp, conv.inward(xp, x), weights, conv))
    return result.reshape(batch + result.shape[1:])


def _spread(grad: Array, weights: Array, conv: Plan) -> Array:
    """NumPy's transposed convolution: each place in the window adds its share to the input."""
    window, groups = conv.window, conv.groups
    padded = np.zeros(window.padded_shape, grad.dtype)
    rows = grad.reshape(-1, groups, conv.out[-1] // groups)
    matrices = weights.reshape(-1, conv.filter_shape[-2], *rows.shape[1:]).transpose(0, 2, 3, 1)
    for tap, matrix in zip(window.taps(np, padded), matrices):
        tap += _grouped_product(rows, matrix).reshape(tap.shape)
    return padded[window.interior]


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
    if xp is np:
        return conv.outward(xp, _spread(grad, weights, conv))
    like = jax.ShapeDtypeStruct(conv.window.shape, grad.dtype)
    transpose = jax.linear_transpose(lambda x: _convolve(xp, x, weights, conv), like)
    return conv.outward(xp, transpose(grad)[0])


@xla_kernel(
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
    like = jax.ShapeDtypeStruct(shape, grad.dtype)
    return jax.linear_transpose(lambda weights: _convolve(xp, x, weights, conv), like)(grad)[0]
