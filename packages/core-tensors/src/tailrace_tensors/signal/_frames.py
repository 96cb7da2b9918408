"""Cutting a signal into frames that overlap, transforming them, and the way back."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import ensure
from tailrace_tensors._core.shapes import (
    axis_count,
    axis_of,
    dimension,
    joined,
    larger,
    padded,
    size_of,
    span,
)
from tailrace_tensors._operands import as_type, integers
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.signal._cosine import dct
from tailrace_tensors.signal._fourier import irfft, resized, rfft
from tailrace_tensors.signal._windows import hann_window, vorbis_window

__all__ = [
    "frame", "inverse_mdct", "inverse_stft", "inverse_stft_window_fn", "mdct", "overlap_and_add",
    "stft",
]  # fmt: skip

Window = Callable[..., Any]


def _places(count: Any, length: Any, step: Any) -> Tensor:
    """Where in the signal each element of each frame lies."""
    return ops.Range(0, count, 1)[:, None] * step + ops.Range(0, length, 1)


def frame(
    signal: Any,
    frame_length: Any,
    frame_step: Any,
    pad_end: bool = False,
    pad_value: Any = 0,
    axis: int = -1,
    name: str | None = None,
) -> Tensor:
    """`axis` replaced by two: frames, and their elements. `pad_end` keeps the incomplete frames."""
    x, length, step = convert_to_tensor(signal), size_of(frame_length), size_of(frame_step)
    ensure(step > 0, "`frame_step` must be positive.")
    size = dimension(x, axis := axis_of(x, axis))
    count = -(-size // step) if pad_end else larger(1 + (size - length) // step, 0)
    if pad_end:
        extra = larger(length + step * (count - 1) - size, 0)
        x = padded(x, axis, 0, extra, pad_value)
    return ops.GatherV2(x, _places(count, length, step), axis)


def overlap_and_add(signal: Any, frame_step: Any, name: str | None = None) -> Tensor:
    """The sum of the frames in the last two axes, each `frame_step` later than the one before."""
    x, step = convert_to_tensor(signal), size_of(frame_step)
    if x.ndim in (0, 1):
        raise ValueError(f"Frames need at least 2 axes, but the shape is {x.shape}.")
    count, length = dimension(x, -2), dimension(x, -1)
    rank, size = axis_count(x) - 2, length + step * (count - 1)
    frames = ops.Transpose(x, joined([rank, rank + 1], span(0, rank)))
    total = ops.UnsortedSegmentSum(frames, _places(count, length, step), size)
    return ops.Transpose(total, joined(span(1, rank + 1), [0]))


def _windowed(frames: Tensor, window_fn: Window | None, otherwise: float = 1) -> Tensor:
    if window_fn is None:
        return frames * otherwise
    return frames * window_fn(convert_to_tensor(dimension(frames, -1)), dtype=frames.dtype)


def _fft_length(fft_length: Any, frame_length: Any) -> list[Any]:
    """The length given, or else the least power of 2 that holds a frame."""
    if fft_length is not None:
        return [ops.Reshape(fft_length, integers([]))]
    if type(length := size_of(frame_length)) is int:
        return [1 << (length - 1).bit_length()]
    bits = ops.Ceil(ops.Log(as_type(frame_length, dtypes.float64) - 0.25) / math.log(2))
    return [as_type(2**bits, dtypes.int32)]


def stft(
    signals: Any,
    frame_length: Any,
    frame_step: Any,
    fft_length: Any = None,
    window_fn: Window | None = hann_window,
    pad_end: bool = False,
    name: str | None = None,
) -> Tensor:
    """The short-time Fourier transform: `rfft` of each windowed frame."""
    frames = _windowed(frame(signals, frame_length, frame_step, pad_end), window_fn)
    return rfft(frames, _fft_length(fft_length, frame_length))


def inverse_stft(
    stfts: Any,
    frame_length: Any,
    frame_step: Any,
    fft_length: Any = None,
    window_fn: Window | None = hann_window,
    name: str | None = None,
) -> Tensor:
    """The signal for an `stft`. It is the original if `inverse_stft_window_fn` gives the window."""
    frames = irfft(convert_to_tensor(stfts), _fft_length(fft_length, frame_length))
    frames = resized(frames, [size_of(frame_length)])
    return overlap_and_add(_windowed(frames, window_fn), frame_step)


def inverse_stft_window_fn(
    frame_step: Any, forward_window_fn: Window = hann_window, name: str | None = None
) -> Window:
    """The `window_fn` with which `inverse_stft` undoes `forward_window_fn` and the overlap."""

    def window_fn(frame_length: Any, dtype: Any) -> Tensor:
        window, step = forward_window_fn(frame_length, dtype=dtype), size_of(frame_step)
        phases = ops.Range(0, size_of(frame_length), 1) % step
        return window / ops.GatherV2(ops.UnsortedSegmentSum(window**2, phases, step), phases, 0)

    return window_fn


def mdct(
    signals: Any,
    frame_length: Any,
    window_fn: Window | None = vorbis_window,
    pad_end: bool = False,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The modified discrete cosine transform, of frames that overlap by half."""
    length = size_of(frame_length)
    if isinstance(length, int) and length % 4:
        raise ValueError(f"`frame_length` must be a multiple of 4, but is {length}.")
    frames = _windowed(frame(signals, length, length // 2, pad_end), window_fn, math.sqrt(0.5))
    a, b, c, d = ops.Split(-1, frames, num_split=4)
    return dct(ops.ConcatV2([-c[..., ::-1] - d, a - b[..., ::-1]], -1), 4, norm=norm)


def inverse_mdct(
    mdcts: Any,
    window_fn: Window | None = vorbis_window,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The signal for an `mdct`, but for half a frame at each end."""
    folded = dct(mdcts, 4, norm=norm)
    half = dimension(folded, -1)
    a, b = ops.Split(-1, folded if norm else folded / as_type(2 * half, folded.dtype), num_split=2)
    frames = ops.ConcatV2([b, -b[..., ::-1], -a[..., ::-1], -a], -1)
    return overlap_and_add(_windowed(frames, window_fn, math.sqrt(0.5)), half)
