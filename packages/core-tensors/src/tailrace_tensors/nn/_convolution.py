"""Convolutions, their transposes, and their cousins from morphology."""

from __future__ import annotations

from typing import Any

from tailrace_tensors import _ops as ops
from tailrace_tensors._operands import alike
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.nn._windows import Layout

__all__ = [
    "atrous_conv2d",
    "atrous_conv2d_transpose",
    "conv1d",
    "conv1d_transpose",
    "conv2d",
    "conv2d_transpose",
    "conv3d",
    "conv3d_transpose",
    "conv_transpose",
    "convolution",
    "depthwise_conv2d",
    "depthwise_conv2d_backprop_filter",
    "depthwise_conv2d_backprop_input",
    "dilation2d",
    "erosion2d",
    "separable_conv2d",
]


def _convolve(
    spatial: int, x: Any, filters: Any, strides: Any, padding: Any, form: str | None, rates: Any
) -> Tensor:
    layout = Layout.of(spatial, form)
    attrs = layout.attributes(padding, strides=strides, dilations=rates)
    x, filters = alike(x, filters)
    filters = ops.ExpandDims(filters, 0) if spatial == 1 else filters
    op = ops.Conv3D if spatial == 3 else ops.Conv2D
    return layout.on_op_layout(lambda x: op(x, filters, **attrs), x)


def _transpose(
    spatial: int,
    x: Any,
    filters: Any,
    shape: Any,
    strides: Any,
    padding: Any,
    form: str | None,
    rates: Any,
) -> Tensor:
    layout = Layout.of(spatial, form)
    attrs = layout.attributes(padding, strides=strides, dilations=rates)
    x, filters = alike(x, filters)
    if spatial == 1:
        filters, shape = ops.ExpandDims(filters, 0), layout.widened([shape[i] for i in range(3)])
    op = ops.Conv3DBackpropInputV2 if spatial == 3 else ops.Conv2DBackpropInput
    return layout.on_op_layout(lambda x: op(shape, filters, x, **attrs), x)


def convolution(
    input: Any,
    filters: Any,
    strides: Any = None,
    padding: Any = "VALID",
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Cross-correlate over as many spatial axes as the filters have."""
    input, filters = alike(input, filters)
    spatial = len(filters.shape or input.shape) - 2
    return _convolve(spatial, input, filters, strides, padding, data_format, dilations)


def conv1d(
    input: Any,
    filters: Any,
    stride: Any,
    padding: Any,
    data_format: str = "NWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Cross-correlate sequences with filters of shape [width, in, out]."""
    return _convolve(1, input, filters, stride, padding, data_format, dilations)


def conv2d(
    input: Any,
    filters: Any,
    strides: Any,
    padding: Any,
    data_format: str = "NHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Cross-correlate images with filters of shape [height, width, in, out]."""
    return _convolve(2, input, filters, strides, padding, data_format, dilations)


def conv3d(
    input: Any,
    filters: Any,
    strides: Any,
    padding: str,
    data_format: str = "NDHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Cross-correlate volumes with filters of shape [depth, height, width, in, out]."""
    return _convolve(3, input, filters, strides, padding, data_format, dilations)


def atrous_conv2d(
    value: Any, filters: Any, rate: int, padding: str, name: str | None = None
) -> Tensor:
    """`conv2d` with the filters' taps `rate` apart."""
    return conv2d(value, filters, 1, padding, dilations=rate)


def conv_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `convolution`, as a linear map of its input."""
    spatial = convert_to_tensor(output_shape).shape[0] - 2
    return _transpose(
        spatial, input, filters, output_shape, strides, padding, data_format, dilations
    )


def conv1d_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str = "NWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `conv1d`, with filters of shape [width, out, in]."""
    return _transpose(1, input, filters, output_shape, strides, padding, data_format, dilations)


def conv2d_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str = "NHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `conv2d`, with filters of shape [height, width, out, in]."""
    return _transpose(2, input, filters, output_shape, strides, padding, data_format, dilations)


def conv3d_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: str = "SAME",
    data_format: str = "NDHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `conv3d`, with filters of shape [depth, height, width, out, in]."""
    return _transpose(3, input, filters, output_shape, strides, padding, data_format, dilations)


def atrous_conv2d_transpose(
    value: Any, filters: Any, output_shape: Any, rate: int, padding: str, name: str | None = None
) -> Tensor:
    """The transpose of `atrous_conv2d`."""
    return conv2d_transpose(value, filters, output_shape, 1, padding, dilations=rate)


def _planar(strides: Any, padding: Any, data_format: str | None, dilations: Any) -> dict[str, Any]:
    return Layout.of(2, data_format).attributes(padding, strides=strides, dilations=dilations)


def depthwise_conv2d(
    input: Any,
    filter: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Cross-correlate each channel with filters of its own, [height, width, in, multiplier]."""
    attrs = _planar(strides, padding, data_format, dilations)
    return ops.DepthwiseConv2dNative(input, filter, **attrs)


def depthwise_conv2d_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: Any,
    data_format: str = "NHWC",
    dilations: Any = (1, 1, 1, 1),
    name: str | None = None,
) -> Tensor:
    """The gradient of `depthwise_conv2d` for its filter."""
    attrs = _planar(strides, padding, data_format, dilations)
    return ops.DepthwiseConv2dNativeBackpropFilter(input, filter_sizes, out_backprop, **attrs)


def depthwise_conv2d_backprop_input(
    input_sizes: Any,
    filter: Any,
    out_backprop: Any,
    strides: Any,
    padding: Any,
    data_format: str = "NHWC",
    dilations: Any = (1, 1, 1, 1),
    name: str | None = None,
) -> Tensor:
    """The gradient of `depthwise_conv2d` for its input."""
    attrs = _planar(strides, padding, data_format, dilations)
    return ops.DepthwiseConv2dNativeBackpropInput(input_sizes, filter, out_backprop, **attrs)


def separable_conv2d(
    input: Any,
    depthwise_filter: Any,
    pointwise_filter: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """`depthwise_conv2d`, and then a 1x1 convolution that mixes the channels."""
    each = depthwise_conv2d(input, depthwise_filter, strides, padding, data_format, dilations)
    return _convolve(2, each, pointwise_filter, 1, "VALID", data_format, None)


def dilation2d(
    input: Any,
    filters: Any,
    strides: Any,
    padding: str,
    data_format: str,
    dilations: Any,
    name: str | None = None,
) -> Tensor:
    """Grey-scale dilation: the maximum of image plus filter in each window."""
    if data_format != "NHWC":
        raise ValueError(f"data_format must be 'NHWC', but is {data_format!r}.")
    return ops.Dilation2D(input, filters, strides=strides, rates=dilations, padding=padding)


def erosion2d(
    value: Any,
    filters: Any,
    strides: Any,
    padding: str,
    data_format: str,
    dilations: Any,
    name: str | None = None,
) -> Tensor:
    """Grey-scale erosion: the minimum of image minus mirrored filter in each window."""
    mirrored = ops.ReverseV2(filters, [0, 1])
    return ops.Neg(dilation2d(ops.Neg(value), mirrored, strides, padding, data_format, dilations))
