"""Convolutions in any number of dimensions.

Every op comes down to one grouped convolution with the channels last: a depthwise one has a group
for each channel. Most in float32 go to the CPU's own kernels. Without those, NumPy multiplies
unfolded windows by the filter. XLA's CPU convolution is slow for depthwise, shallow and 1x1
filters, so there they become shifted multiply-adds or a matrix product.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tailrace_base.errors import InvalidArgumentError, UnimplementedError
from tailrace_tensors._kernels.array.operands import allocatable
from tailrace_tensors._kernels.linalg.products import BFLOAT16
from tailrace_tensors._kernels.nn.windows import MAX_TAPS, Ints, Window, channels_first, slide
from tailrace_tensors._runtime import (
    Array,
    Namespace,
    accelerated,
    kernel,
    lax,
    native,
    require,
)

SCRATCH = 2**20  # Elements of unfolded windows that NumPy holds at once, if one row is no larger.
_SHALLOW = 27  # Products for each result, up to which they are quicker written out.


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

    @property
    def is_depthwise(self) -> bool:
        """Whether each of several channels is a group."""
        return self.groups == self.window.shape[-1] > 1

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


def unfolded(x: Array, conv: Plan) -> Iterator[tuple[Any, Array]]:
    """NumPy's windows as `[groups, positions, depth]`, for each block of images or of one's rows.

    With each comes the index of those positions in the result.
    """
    window, depth = conv.window, math.prod(conv.filter_shape[:-1])
    patches = window.patches(np, window.pad(np, x))
    patches = patches.reshape(*window.out[:-1], conv.groups, -1, *window.size[1:-1])
    patches = np.moveaxis(patches, x.ndim, -1)  # [batch, *out, groups, *size, in / groups]
    rows = max(SCRATCH // patches[0, 0].size, 1)
    images = max(rows // conv.out[1], 1)
    for image in range(0, conv.out[0], images):
        for row in range(0, conv.out[1], rows):
            block = np.s_[image : image + images, row : row + rows]
            yield block, patches[block].reshape(-1, conv.groups, depth).swapaxes(0, 1)


def by_group(x: Array, conv: Plan) -> Array:
    """What has the result's channels last, as `[groups, rows, out / groups]`."""
    return x.reshape(-1, conv.groups, conv.out[-1] // conv.groups).swapaxes(0, 1)


def _products(x: Array, weights: Array, conv: Plan) -> Array:
    result, matrices = np.empty(conv.out, x.dtype), by_group(weights, conv)
    for block, columns in unfolded(x, conv):
        np.matmul(columns, matrices, out=by_group(result[block], conv))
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


def _shallow(xp: Namespace, x: Array, weights: Array, conv: Plan) -> Array:
    """A convolution of few channels, such as an image's, as a sum over places and channels."""
    taps = conv.window.taps(xp, conv.window.pad(xp, x))
    planes = (tap[..., channel, None] for tap in taps for channel in range(x.shape[-1]))
    products = map(operator.mul, planes, weights.reshape(-1, conv.out[-1]))
    return functools.reduce(operator.add, products)


def convolution_layer(xp: Namespace, x: Array, weights: Array, conv: Plan) -> Any:
    """The convolution for the CPU's own kernels, or None if they should not or cannot take it."""
    window, is_plain = conv.window, conv.groups in (1, conv.out[-1]) and x.ndim == 4
    # NumPy has no quick way of its own with a window.
    work = math.prod(conv.out + conv.filter_shape[:-1]) * (
        64 if xp is np and window.places > 1 else 1
    )
    if not (is_plain and (kernels := native.kernels_for(xp, x, weights, work))) or conv.is_empty:
        return None
    strides, pads, dilations = window.strides[1:3], window.pads[1:3], window.dilations[1:3]
    if (conv.groups > 1 and not conv.is_depthwise) or max(strides + dilations) > 2**20:
        return None
    weights = weights.reshape(conv.filter_shape)
    return kernels.convolution(x, weights, strides=strides, pads=pads, dilations=dilations)


def apply_filter(xp: Namespace, x: Array, weights: Array, conv: Plan) -> Array:
    """The convolution itself, with the channels last."""
    if x.dtype == BFLOAT16 and (xp is np or not accelerated()):
        x, weights = x.astype(np.float32), weights.astype(np.float32)
    if conv.is_empty:
        return xp.zeros(conv.out, x.dtype)
    if layer := convolution_layer(xp, x, weights, conv):
        return native.with_panels(xp, layer, weights).run()
    window, rank, weights = conv.window, x.ndim, weights.reshape(conv.filter_shape)
    if xp is np or not accelerated():
        if window.places == 1 and conv.groups == 1:
            rows = next(window.taps(xp, window.pad(xp, x))).reshape(-1, x.shape[-1])
            return (rows @ weights.reshape(weights.shape[-2:])).reshape(conv.out)
        if conv.is_depthwise and window.places <= MAX_TAPS:
            return _shifted(xp, x, weights, conv)
        if xp is np:
            return _products(x, weights, conv)
        if conv.groups == 1 and window.places * x.shape[-1] <= _SHALLOW:
            return _shallow(xp, x, weights, conv)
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
        preferred_element_type=np.float32 if x.dtype == BFLOAT16 else None,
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
    return conv.outward(xp, apply_filter(xp, conv.inward(xp, x), weights, conv))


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
    result = conv.outward(xp, apply_filter(xp, conv.inward(xp, x), weights, conv))
    return result.reshape(batch + result.shape[1:])
