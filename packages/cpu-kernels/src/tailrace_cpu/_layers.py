"""Layers: a product or a convolution, with the work on its result that a kernel can take on.

The C code trusts its geometry, so every shape is checked here.
"""

from __future__ import annotations

import dataclasses
import math
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from tailrace_cpu._library import PANEL_WIDTHS, TARGET, instruction_set, library, register

Array: TypeAlias = Any  # NumPy's, JAX's, or a JAX tracer.
Pair: TypeAlias = Sequence[int]  # Down, and across.
Pads: TypeAlias = Sequence[tuple[int, int]]
_BARE = ((0, 0), (0, 0))
_ACTIVATIONS = (None, "relu", "relu6", "swish", "gelu")
_BY_ROWS, _BY_COLUMNS, _BY_PANELS = range(3)
_SHALLOW = 16  # With fewer channels, a row of the window is read as one run.
_LIMIT = 2**30  # Of a stride, a dilation or a padding, which keeps every offset within 64 bits.


class _Geometry(NamedTuple):
    """See `Geometry` in layer.h."""

    images: int
    height: int
    width: int
    channels: int
    out_height: int
    out_width: int
    filters: int
    size_y: int
    size_x: int
    depth: int
    stride_y: int = 1
    stride_x: int = 1
    rate_y: int = 1
    rate_x: int = 1
    pad_y: int = 0
    pad_x: int = 0
    image_step: int = 0
    step: int = 1
    batches: int = 1
    is_depthwise: int = False
    is_transposed: int = False
    weight_order: int = _BY_ROWS


def _require(ok: object, message: str) -> None:
    if not ok:
        raise ValueError(message)


def _require_floats(*arrays: Array) -> None:
    for array in arrays:
        _require(
            array.dtype == np.float32 and array.size,
            f"A layer needs float32 that is not empty, but got {array.dtype}{list(array.shape)}.",
        )


def _aligned(shape: Sequence[int]) -> np.ndarray:
    """An empty array that starts a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    block = np.empty(size + 15, np.float32)
    return block[-block.ctypes.data % 64 // 4 :][:size].reshape(shape)


def panel_shape(shape: Sequence[int]) -> tuple[int, int, int]:
    """The shape that `to_panels` gives to weights of this shape."""
    width = PANEL_WIDTHS[instruction_set() or "avx2"]
    return -(-shape[-1] // width), math.prod(shape[:-1]), width


def to_panels(weights: np.ndarray) -> np.ndarray:
    """A matrix or a filter in the order in which the kernels read it."""
    _require_floats(weights)
    out = _aligned(panel_shape(weights.shape))
    matrix, width = weights.reshape(-1, weights.shape[-1]), out.shape[-1]
    for index, panel in enumerate(out):
        columns = matrix[:, index * width : (index + 1) * width]
        panel[:, : columns.shape[1]], panel[:, columns.shape[1] :] = columns, 0
    return out


def from_panels(panels: Array, shape: Sequence[int]) -> Array:
    """The inverse of `to_panels`."""
    return panels.swapaxes(0, 1).reshape(panels.shape[1], -1)[:, : shape[-1]].reshape(shape)


@dataclasses.dataclass(frozen=True, eq=False, repr=False, slots=True)
class Layer:
    """`activation((product + bias) * scale + shift + residual)`, which `run` computes in one pass.

    `product` and `convolution` make one. The methods that add to it give None if they cannot.
    """

    shape: tuple[int, ...]
    _geometry: _Geometry
    _x: Array
    _weights: Array
    _bias: Array = None
    _scale: Array = None
    _shift: Array = None
    _residual: Array = None
    _activation: str | None = None

    def _per_channel(self, array: Array) -> Array:
        """`array` as a vector, if it varies along the last axis alone."""
        fits = array.ndim <= len(self.shape) and array.size in (1, self.shape[-1])
        if fits and array.dtype == np.float32 and array.size == math.prod(array.shape[-1:]):
            return array.reshape(-1).repeat(self.shape[-1] // array.size)
        return None

    def times(self, factor: Array) -> Self | None:
        """This layer, multiplied by a number or by one for each channel."""
        scale = self._per_channel(factor)
        if scale is None or self._activation or self._residual is not None:
            return None
        if self._scale is None and self._bias is None:
            return dataclasses.replace(self, _bias=self._shift, _scale=scale, _shift=None)
        if self._shift is not None:
            return None
        return dataclasses.replace(self, _scale=self._scale * scale)

    def plus(self, term: Array) -> Self | None:
        """This layer, plus a number, one for each channel, or an array of its shape."""
        if self._activation:
            return None
        if (term.shape, term.dtype) == (self.shape, np.float32) and self._residual is None:
            return dataclasses.replace(self, _residual=term)
        if (shift := self._per_channel(term)) is None:
            return None
        if self._shift is None:
            return dataclasses.replace(self, _shift=shift)
        # Two terms are not added up first, which would round differently.
        is_free = self._bias is None and self._scale is None
        return dataclasses.replace(self, _bias=self._shift, _shift=shift) if is_free else None

    def activated(self, activation: str) -> Self | None:
        """This layer, followed by "relu", "relu6", "swish" or "gelu"."""
        _require(activation in _ACTIVATIONS[1:], f"{activation!r} is not among {_ACTIVATIONS[1:]}.")
        return None if self._activation else dataclasses.replace(self, _activation=activation)

    def reshaped(self, shape: Sequence[int]) -> Self | None:
        """This layer, with a result of another shape that has the same last axis."""
        is_alike = shape and (shape[-1], math.prod(shape)) == (
            self.shape[-1],
            math.prod(self.shape),
        )
        return dataclasses.replace(self, shape=tuple(shape)) if is_alike else None

    def with_panels(self, panels: Array) -> Self:
        """This layer, given what `to_panels` has made of its weights."""
        geometry = self._geometry
        if geometry.batches > 1 or geometry.is_depthwise or geometry.weight_order != _BY_ROWS:
            return self
        _require_floats(panels)
        wanted = panel_shape(self._weights.shape)
        _require(panels.shape == wanted, f"The panels must be {wanted}, but are {panels.shape}.")
        geometry = geometry._replace(weight_order=_BY_PANELS)
        return dataclasses.replace(self, _geometry=geometry, _weights=panels)

    def run(self, *, in_place: bool = False) -> Array:
        """The result: NumPy's if all the arrays are. JAX cannot differentiate it.

        `in_place` tells XLA that the residual is not needed afterwards, and may hold the result.
        """
        extras = (self._bias, self._scale, self._shift, self._residual)
        given = [extra is not None for extra in extras]
        numbers = [*self._geometry, _ACTIVATIONS.index(self._activation), *given]
        operands = [array for array in (self._x, self._weights, *extras) if array is not None]
        if all(isinstance(array, np.ndarray) for array in operands):
            arrays = [_aligned(self.shape), *(np.require(a, None, ["C", "A"]) for a in operands)]
            addresses = struct.pack(f"{len(arrays)}P", *[array.ctypes.data for array in arrays])
            library().tailrace_run(struct.pack(f"{len(numbers)}q", *numbers), addresses)
            return arrays[0]
        import jax

        register()
        in_place &= given[-1] and not self._activation and self._residual.shape == self.shape
        result, reuse = jax.ShapeDtypeStruct(self.shape, np.float32), {len(operands) - 1: 0}
        call = jax.ffi.ffi_call(TARGET, result, input_output_aliases=reuse if in_place else {})
        return call(*operands, geometry=np.array(numbers, np.int64))


def product(x: Array, y: Array, *, transpose_x: bool = False, transpose_y: bool = False) -> Layer:
    """`x @ y`, where `y` is one matrix or has the batch axes of `x`."""
    _require_floats(x, y)
    unfit = f"Cannot multiply matrices of shapes {x.shape} and {y.shape}."
    is_shared = y.ndim == 2 and not transpose_x
    _require(min(x.ndim, y.ndim) > 1 and (is_shared or x.shape[:-2] == y.shape[:-2]), unfit)
    rows, depth = x.shape[-2:][:: -1 if transpose_x else 1]
    inner, columns = y.shape[-2:][:: -1 if transpose_y else 1]
    _require(depth == inner, unfit)
    batches = math.prod(y.shape[:-2])
    width = x.size // depth // batches
    geometry = _Geometry(1, 1, width, depth, 1, width, columns, 1, 1, depth)._replace(
        batches=batches,
        is_transposed=transpose_x,
        weight_order=_BY_COLUMNS if transpose_y else _BY_ROWS,
    )
    return Layer((*x.shape[:-2], rows, columns), geometry, x, y)


def _positions(x: Array, size: Pair, strides: Pair, pads: Pads, dilations: Pair) -> list[int]:
    """How many places a window takes, down and across."""
    steps, margins = (*strides, *dilations), (*pads[0], *pads[1])
    _require(
        min(steps) > 0 and min(margins) >= 0 and max(steps + margins) < _LIMIT,
        f"The strides {strides}, dilations {dilations} or pads {pads} are out of range.",
    )
    axes = zip(x.shape[1:-1], size, strides, dilations, pads, strict=True)
    out = [(n + a + b - (k - 1) * rate - 1) // stride + 1 for n, k, stride, rate, (a, b) in axes]
    _require(min(out) > 0 < min(size), f"A window of {size} does not fit images of {x.shape}.")
    return out


def _padded(x: Array, pads: Pads) -> Array:
    return x.__array_namespace__().pad(x, [(0, 0), *pads, (0, 0)]) if any(map(any, pads)) else x


def convolution(
    x: Array,
    weights: Array,
    *,
    strides: Pair = (1, 1),
    pads: Pads = _BARE,
    dilations: Pair = (1, 1),
) -> Layer:
    """Images `[n, y, x, in]` by weights `[y, x, in, out]`, or depthwise by `[y, x, 1, in]`."""
    _require_floats(x, weights)
    channels, sides = x.shape[-1], weights.shape[2:]
    is_dense = sides[:1] == (channels,)
    _require(
        x.ndim == weights.ndim == 4 and (is_dense or sides == (1, channels)),
        f"Cannot convolve images of shape {x.shape} with weights of shape {weights.shape}.",
    )
    *size, depth, filters = weights.shape
    out, (top, _), (left, _) = _positions(x, size, strides, pads, dilations), *pads
    shape = len(x), *out, filters
    if is_dense and size == [1, 1] and tuple(out) == x.shape[1:3] and max(strides) == 1:
        flat = product(x, weights.reshape(channels, filters))
        return Layer(shape, flat._geometry, x, weights)
    if is_dense and channels < _SHALLOW and size[1] > 1 and dilations[1] == 1:
        x, left, size[1], depth = _padded(x, [(0, 0), pads[1]]), 0, 1, size[1] * depth
    fields = (
        *x.shape,
        *out,
        filters,
        *size,
        depth,
        *strides,
        *dilations,
        top,
        left,
        x.size // len(x),
    )
    return Layer(shape, _Geometry(*fields)._replace(is_depthwise=not is_dense), x, weights)


def filter_gradient(
    x: Array, gradient: Array, size: Pair, *, strides: Pair = (1, 1), pads: Pads = _BARE
) -> Layer:
    """The gradient of a dense convolution's weights, given that of its result."""
    _require_floats(x, gradient)
    out = _positions(x, size, strides, pads, (1, 1))
    _require(
        gradient.shape[:-1] == (len(x), *out),
        f"The gradient must start with the shape {(len(x), *out)}, but has {gradient.shape}.",
    )
    # The roles are swapped: each weight is a result, and the gradient is a filter with a place for
    # each row of each image.
    (images, height, width, channels), filters = (x := _padded(x, pads)).shape, gradient.shape[-1]
    row = width * channels
    geometry = _Geometry(
        size[0], images, height * row, 1, 1, size[1] * channels, filters, images, out[0], out[1]
    )._replace(rate_x=strides[0] * row, image_step=row, step=strides[1] * channels)
    return Layer((*size, channels, filters), geometry, x, gradient)
