"""Convolutions, pools and patches, and the ops that trade space for depth or batch.

Every layout is read as channels-last, and the result is put back in the op's own.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from tailrace_tensors._shapes.notation import rule, rules
from tailrace_tensors._shapes.partial import UNKNOWN, Dims, Partial, Size, blank, divide, need, same
from tailrace_tensors._shapes.rules.array import padded

Attrs = Mapping[str, Any]

rules({
    "AvgPoolGrad DepthwiseConv2dNativeBackpropInput": "{*s} -> s.of_rank(4)",
    "FractionalAvgPoolGrad": "const({*s}) -> s.of_rank(4)",
    "AvgPool3DGrad Conv3DBackpropInputV2": "{*s} -> s.of_rank(5)",
    "Conv2DBackpropFilter DepthwiseConv2dNativeBackpropFilter": "_, {*s} -> s.of_rank(4)",
    "Conv3DBackpropFilterV2": "_, {*s} -> s.of_rank(5)",
    "FractionalMaxPoolGrad MaxPoolGrad MaxPoolGradV2 MaxPoolGradWithArgmax": "x -> x.of_rank(4)",
    "MaxPool3DGrad": "x -> x.of_rank(5)",
    "Dilation2DBackpropInput": "x -> x",
    "Dilation2DBackpropFilter": "_, f -> f",
})  # fmt: skip


def _is_channels_first(attrs: Attrs) -> bool:
    return attrs.get("data_format", "").startswith(("NC", "CHANNELS_FIRST"))


def _read(items: Sequence[Any], rank: int, attrs: Attrs) -> list[Any]:
    """A shape, or an attribute with an item for each axis, as channels-last."""
    items = Dims(items).of_rank(rank)
    return [items[0], *items[2:], items[1]] if _is_channels_first(attrs) else list(items)


def _write(batch: Size, space: Sequence[Size], depth: Size, attrs: Attrs) -> list[Size]:
    return [batch, depth, *space] if _is_channels_first(attrs) else [batch, *space, depth]


def _slide(space: Sequence[Size], window: Sequence[Size], attrs: Attrs) -> list[Size]:
    """How many places a window takes along each spatial axis."""
    rank, places = len(space) + 2, []
    strides = _read(attrs["strides"], rank, attrs)[1:-1]
    rates = _read(attrs.get("dilations") or attrs.get("rates") or [1] * rank, rank, attrs)[1:-1]
    pads = attrs["explicit_paddings"] if attrs["padding"] == "EXPLICIT" else [0] * 2 * rank
    extras = _read([a + b for a, b in zip(pads[::2], pads[1::2])], rank, attrs)[1:-1]
    for size, length, stride, rate, extra in zip(space, window, strides, rates, extras):
        need(stride > 0 and rate > 0, "strides and dilations must be positive")
        if attrs["padding"] != "SAME":
            size = size + extra - (length - 1) * rate - 1
            slack = stride if "ksizes" in attrs else 0  # Only patches may number none.
            need(not size < -slack, f"a window of {list(window)} does not fit in {list(space)}")
            size += 1
        places.append((size + stride - 1) // stride)
    return places


@rule("Conv2D Conv3D _FusedConv2D _FusedConv3D", "x, f")
@rule("DepthwiseConv2dNative _FusedDepthwiseConv2dNative", "x, f")
def convolution(*, x: Dims, f: Dims, op: str, attrs: Attrs) -> Any:
    rank = 5 if "3D" in op else 4
    batch = x[: 1 - rank] if x.ranked else blank(1)
    *window, inner, outer = f.of_rank(rank)
    _, *space, depth = _read([UNKNOWN, *x.at_least(rank)[1 - rank :]], rank, attrs)
    if "Depthwise" in op:
        outer *= same(depth, inner)
    elif depth != inner:
        divide(outer, divide(depth, inner))
    return [*batch, *_write(1, _slide(space, window, attrs), outer, attrs)[1:]]


@rule("Conv", "x, f")
def convolution_nd(*, x: Dims, f: Dims, batch_dims: int, groups: int, attrs: Attrs) -> Any:
    rank = x.rank - batch_dims + 1
    need(rank in (4, 5), "there must be two or three spatial dimensions")
    *window, inner, outer = f.of_rank(rank)
    _, *space, depth = _read([1, *x[batch_dims:]], rank, attrs)
    same(divide(depth, groups), inner)
    divide(outer, groups)
    return [*x[:batch_dims], *_write(1, _slide(space, window, attrs), outer, attrs)[1:]]


@rule("Conv2DBackpropInput", "{*s}, [_, _, inner, _], y")
def convolution_input(*, s: Dims, inner: Size, y: Dims, attrs: Attrs) -> Any:
    batch = y.of_rank(4)[0]
    if s.ranked and s.rank == 2:
        return _write(batch, s, inner, attrs)
    _, *space, depth = _read(s, 4, attrs)
    return _write(batch, space, depth, attrs)


@rule("FusedPadConv2D", "x & [_, _, _, _], _, f")
def pad_and_convolve(_: Partial, paddings: Partial, *, x: Dims, f: Dims, attrs: Attrs) -> Any:
    return convolution(x=padded(x, paddings), f=f, op="Conv2D", attrs=attrs)


@rule("FusedResizeAndPadConv2D", "[b, _, _, c], const({h, w}), _, f")
def resize_pad_and_convolve(
    *, paddings: Partial, b: Size, h: Size, w: Size, c: Size, f: Dims, attrs: Attrs
) -> Any:
    return convolution(x=padded(Dims([b, h, w, c]), paddings), f=f, op="Conv2D", attrs=attrs)


@rule("Dilation2D", "[b, h, w, c], [*f, c]")
def dilation(*, b: Size, h: Size, w: Size, c: Size, f: Dims, attrs: Attrs) -> Any:
    f = f.of_rank(2)
    return [b, *(blank(2) if UNKNOWN in (h, w, *f) else _slide([h, w], f, attrs)), c]


@rule("AvgPool AvgPool3D MaxPool MaxPool3D MaxPool3DGradGrad MaxPoolGradGrad", "x")
@rule("MaxPoolGradGradWithArgmax MaxPoolWithArgmax", "x")
def pool(*, x: Dims, op: str, attrs: Attrs) -> Any:
    rank = 5 if "3D" in op else 4
    batch, *space, depth = _read(x, rank, attrs)
    _, *window, across = _read(attrs["ksize"], rank, attrs)
    if op.startswith("Max") and rank == 4 and "Argmax" not in op:
        step = _read(attrs["strides"], rank, attrs)[-1]
        need(step > 0, "strides must be positive")
        depth = (depth - (1 if attrs["padding"] == "SAME" else across) + step) // step
    shape = _write(batch, _slide(space, window, attrs), depth, attrs)
    return (shape, shape) if op == "MaxPoolWithArgmax" else shape


@rule("MaxPoolV2", "x & [_, _, _, _], [4], [4]")
@rule("MaxPoolGradGradV2", "x & [_, _, _, _], _, x, [4], [4]")
def pool_by_inputs(*, ksize: Partial, strides: Partial, x: Dims, attrs: Attrs) -> Any:
    window = {"ksize": ksize.elements, "strides": strides.elements}
    return pool(x=x, op="Max", attrs={**attrs, **window})


@rule("FractionalAvgPool FractionalMaxPool", "x & [_, _, _, _]")
def fractional_pool(*, x: Dims, pooling_ratio: tuple[float, ...]) -> Any:
    need(len(pooling_ratio) == 4 and min(pooling_ratio) > 0, "four positive ratios are needed")
    y = [n if n is UNKNOWN else math.floor(n / ratio) for n, ratio in zip(x, pooling_ratio)]
    return y, [y[1] + 1], [y[2] + 1]


@rule("ExtractImagePatches ExtractVolumePatches", "x")
def patches(*, x: Dims, op: str, ksizes: tuple[int, ...], attrs: Attrs) -> Any:
    rank = 4 if "Image" in op else 5
    (batch, *space, depth), window = x.of_rank(rank), Dims(ksizes).of_rank(rank)[1:-1]
    places = blank(rank - 2) if UNKNOWN in space else _slide(space, window, attrs)
    return [batch, *places, depth * window.size]


@rule("DepthToSpace SpaceToDepth", "x")
def trade_depth(*, x: Dims, op: str, block_size: int, attrs: Attrs) -> Any:
    batch, *space, depth = _read(x, 4, attrs)
    if op == "DepthToSpace":
        return _write(batch, [n * block_size for n in space], divide(depth, block_size**2), attrs)
    return _write(batch, [divide(n, block_size) for n in space], depth * block_size**2, attrs)


@rule("BatchToSpaceND SpaceToBatchND", "x, [n], [n, 2]")
def trade_batch(_: Any, block: Partial, edges: Partial, *, x: Dims, n: Size, op: str) -> Any:
    need(block.dims.complete, "the length of block_shape must be known")
    steps, pads = Dims(block.constant).of_rank(n), Dims(edges.constant).of_rank(2 * n)
    need(not any(step < 1 for step in steps), "block sizes must be positive")
    need(not any(pad < 0 for pad in pads), "paddings and crops must not be negative")
    rows = zip(x.at_least(n + 1)[1 : x.rank], steps, pads[::2], pads[1::2])
    if op.startswith("Space"):
        space = [divide(size + a + b, step) for size, step, a, b in rows]
        return [x[0] * steps.size, *space, *x[n + 1 :]]
    space = [size * step - a - b for size, step, a, b in rows]
    return [divide(x[0], steps.size), *space, *x[n + 1 :]]


@rule("BatchToSpace SpaceToBatch", "x & [_, _, _, _], [2, 2]")
def trade_batch_2d(image: Partial, edges: Partial, *, x: Dims, op: str, block_size: int) -> Any:
    return trade_batch(image, Partial.of([block_size] * 2), edges, x=x, n=2, op=op)
