"""Discrete Fourier transforms. Each one's gradient is its inverse, scaled."""

from __future__ import annotations

from typing import Any

from tailrace_gradients._registry import gradient
from tailrace_tensors.extend import Record, ops

_RANKS = {"": 1, "2D": 2, "3D": 3}


def _size(lengths: Any, dtype: Any) -> Any:
    return ops.Cast(ops.Prod(lengths, 0), DstT=dtype)


def _multiplicity(length: Any, dtype: Any) -> Any:
    """How many frequencies each bin of a real transform stands for: itself, and its mirror."""
    is_own_mirror = ops.Equal(ops.Range(0, length + 1, 2) % ops.Maximum(length, 1), 0)
    return ops.Cast(ops.SelectV2(is_own_mirror, 1, 2), DstT=dtype)


def _padded(g: Any, x: Any) -> Any:
    """With zeros for the end of `x` that `fft_length` cut off."""
    if x.shape.is_fully_defined() and g.shape == x.shape:
        return g
    missing = ops.Shape(x) - ops.Shape(g)
    return ops.Pad(g, ops.Pack([ops.ZerosLike(missing), missing], axis=1))


@gradient(*[f"{kind}FFT{rank}" for kind in ("", "I") for rank in _RANKS])
def transform(g: Any, x: Any, *, op: Record) -> Any:
    is_inverse, _, rank = op.type.partition("FFT")
    size = _size(ops.Shape(g)[-_RANKS[rank] :], g.dtype)
    return (
        getattr(ops, f"FFT{rank}")(g) / size
        if is_inverse
        else getattr(ops, f"IFFT{rank}")(g) * size
    )


@gradient("RFFT", "RFFT2D")
def from_real(g: Any, x: Any, lengths: Any, *, op: Record) -> Any:
    scale = _size(lengths, g.dtype) / _multiplicity(lengths[-1], g.dtype)
    return _padded(getattr(ops, f"I{op.type}")(g * scale, lengths, Treal=x.dtype), x)


@gradient("IRFFT", "IRFFT2D")
def to_real(g: Any, x: Any, lengths: Any, *, op: Record) -> Any:
    scale = _multiplicity(lengths[-1], x.dtype) / _size(lengths, x.dtype)
    return _padded(getattr(ops, op.type[1:])(g, lengths, Tcomplex=x.dtype) * scale, x)
