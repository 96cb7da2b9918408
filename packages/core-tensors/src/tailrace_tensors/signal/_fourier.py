"""Discrete Fourier transforms. An input is cut, or padded with zeros, to `fft_length`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Protocol

from tailrace_formats import DType, dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import (
    axis_count,
    dimension,
    dimensions,
    joined,
    larger,
    padded,
    size_of,
    span,
    static_axes,
)
from tailrace_tensors._factories import adopt, named, of_input
from tailrace_tensors._operands import as_type, integers
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

__all__ = [
    "fft", "fft2d", "fft3d", "fftnd", "fftshift", "ifft", "ifft2d", "ifft3d", "ifftnd", "ifftshift",
    "irfft", "irfft2d", "irfft3d", "irfftnd", "rfft", "rfft2d", "rfft3d", "rfftnd",
]  # fmt: skip

_COMPLEX = {dtypes.float32: dtypes.complex64, dtypes.float64: dtypes.complex128}
# The power of the length that each norm moves from the inverse transform to the forward one.
_NORMS = {None: 0, "backward": 0, "ortho": 0.5, "forward": 1}

fft = of_input("FFT", "The transform over the last axis.")
fft2d = of_input("FFT2D", "The transform over the last two axes.")
fft3d = of_input("FFT3D", "The transform over the last three axes.")
ifft = of_input("IFFT", "The inverse of `fft`.")
ifft2d = of_input("IFFT2D", "The inverse of `fft2d`.")
ifft3d = of_input("IFFT3D", "The inverse of `fft3d`.")


class _Fixed(Protocol):
    def __call__(
        self, input_tensor: Any, fft_length: Any = None, name: str | None = None
    ) -> Tensor: ...


class _General(Protocol):
    def __call__(
        self,
        input_tensor: Any,
        fft_length: Any = None,
        axes: Any = None,
        norm: str | None = None,
        name: str | None = None,
    ) -> Tensor: ...


def resized(x: Tensor, lengths: Sequence[Any], axes: Sequence[int] = (-1,)) -> Tensor:
    """`x`, cut or padded with zeros at the ends of `axes`."""
    for axis, length in zip(axes, lengths):
        size, whole = dimension(x, axis), [slice(None)] * (axis if axis >= 0 else ~axis)
        if type(size) is type(length) is int and size == length:
            continue
        x = padded(x, axis, 0, larger(length - size, 0))
        x = x[(*whole, slice(length)) if axis >= 0 else (..., slice(length), *whole)]
        if x.ndim is not None and type(length) is int:
            x.set_shape([length if i == axis % x.ndim else None for i in range(x.ndim)])
    return x


def _prepared(
    kind: str, x: Any, fft_length: Any, axes: Sequence[int]
) -> tuple[Tensor, list[Any], dict[str, DType]]:
    """The input at the size that the op needs, the lengths, and the op's attributes."""
    x = convert_to_tensor(x, dtype_hint=dtypes.float32 if kind == "R" else dtypes.complex64)
    if x.dtype.is_complex == (kind == "R") or x.dtype.real_dtype not in _COMPLEX:
        wanted = "float32 or float64" if kind == "R" else "complex64 or complex128"
        raise ValueError(f"{kind}FFT needs {wanted}, but got {x.dtype.name}.")
    if x.ndim is not None and x.ndim < len(axes):
        raise ValueError(f"Cannot transform {len(axes)} axes of the shape {x.shape}.")
    if fft_length is None:
        sizes = [dimension(x, axis) for axis in axes]
        lengths = [*sizes[:-1], larger(2 * sizes[-1] - 2, 0) if kind == "IR" else sizes[-1]]
    else:
        lengths = [size_of(n) for n in ops.Unpack(integers(fft_length), num=len(axes))]
    needed = [*lengths[:-1], lengths[-1] // 2 + 1] if kind == "IR" else lengths
    if fft_length is not None and x.shape.num_elements() != 0:
        x = resized(x, needed, axes)
    types = {"R": {"Tcomplex": _COMPLEX[x.dtype.real_dtype]}, "IR": {"Treal": x.dtype.real_dtype}}
    return x, lengths, types.get(kind, {})


def _fixed(kind: str, rank: int, doc: str) -> _Fixed:
    op = f"{kind}FFT{rank}D".removesuffix("1D")

    def function(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
        x, lengths, attrs = _prepared(kind, input_tensor, fft_length, range(-rank, 0))
        return getattr(ops, op)(x, lengths, **attrs)

    return named(function, op.lower(), doc)


def _general(kind: str, doc: str) -> _General:
    def function(
        input_tensor: Any,
        fft_length: Any = None,
        axes: Any = None,
        norm: str | None = None,
        name: str | None = None,
    ) -> Tensor:
        if norm not in _NORMS:
            raise ValueError(f"`norm` must be 'backward', 'ortho' or 'forward', but is {norm!r}.")
        if axes is None:
            rank = len(dimensions(input_tensor)) if fft_length is None else dimension(fft_length, 0)
            axes = range(-rank, 0)
        axes = static_axes(axes)
        x, lengths, attrs = _prepared(kind, input_tensor, fft_length, axes)
        result = getattr(ops, f"{kind}FFTND")(x, lengths, axes, **attrs)
        if not (power := _NORMS[norm] * (1 if "I" in kind else -1)):
            return result
        return result * as_type(as_type(math.prod(lengths), dtypes.float64) ** power, result.dtype)

    return named(function, f"{kind.lower()}fftnd", doc)


rfft = _fixed("R", 1, "`fft` of a real signal, without the frequencies that mirror others.")
rfft2d = _fixed("R", 2, "`rfft` over the last two axes.")
rfft3d = _fixed("R", 3, "`rfft` over the last three axes.")
irfft = _fixed("IR", 1, "The inverse of `rfft`. An odd length has to be given.")
irfft2d = _fixed("IR", 2, "The inverse of `rfft2d`.")
irfft3d = _fixed("IR", 3, "The inverse of `rfft3d`.")
fftnd = _general("", "`fft` over any axes.")
ifftnd = _general("I", "The inverse of `fftnd`.")
rfftnd = _general("R", "`rfft` over any axes.")
irfftnd = _general("IR", "The inverse of `rfftnd`.")


def _rolled_by_half(x: Any, axes: Any, direction: int) -> Tensor:
    x = convert_to_tensor(x)
    axes = joined(span(0, axis_count(x)) if axes is None else ops.Reshape(axes, [-1]))
    halves = ops.GatherV2(ops.Shape(x), axes % axis_count(x), 0) // 2
    return ops.Roll(x, direction * halves, axes)


def fftshift(x: Any, axes: Any = None, name: str | None = None) -> Tensor:
    """A spectrum with frequency 0 moved to the middle of `axes`, or of every axis."""
    return _rolled_by_half(x, axes, 1)


def ifftshift(x: Any, axes: Any = None, name: str | None = None) -> Tensor:
    """The inverse of `fftshift`."""
    return _rolled_by_half(x, axes, -1)


adopt(globals())
