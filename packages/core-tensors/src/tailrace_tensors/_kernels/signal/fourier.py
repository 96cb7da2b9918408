"""Discrete Fourier transforms. A longer input is cut to `fft_length`; a shorter one is an error."""

from __future__ import annotations

import numpy as np

from tailrace_tensors._runtime import Array, Namespace, kernel, require

_RANKS = {"": 1, "2D": 2, "3D": 3}
_OPS = [f"{kind}FFT{rank}" for kind in ("", "I", "R", "IR") for rank in (*_RANKS, "ND")]


@kernel(*_OPS, static=("fft_length", "axes"))
def transform(
    xp: Namespace, x: Array, fft_length: Array = None, axes: Array = None, *, op: str
) -> Array:
    kind, _, rank = op.partition("FFT")
    axes = range(-_RANKS[rank], 0) if axes is None else axes.tolist()
    require(0 < len(axes) <= x.ndim, f"cannot transform {len(axes)} axes of shape {x.shape}.")
    sizes = [x.shape[axis] for axis in axes]
    lengths = sizes if fft_length is None else fft_length.tolist()
    require(
        np.shape(lengths) == (len(axes),) and min(lengths) >= 0,
        f"fft_length must hold {len(axes)} lengths, but is {lengths}.",
    )
    halved = [*lengths[:-1], lengths[-1] and lengths[-1] // 2 + 1]
    needed = halved if kind == "IR" else lengths
    require(
        all(size == 0 or size >= need for size, need in zip(sizes, needed)),
        f"fft_length {lengths} needs axes of at least {needed}, but the shape is {x.shape}.",
    )
    if x.size and all(lengths):
        return getattr(xp.fft, f"{kind.lower()}fftn")(x, lengths, tuple(axes))
    shape = list(x.shape)
    for axis, size in zip(axes, halved if kind == "R" else lengths):
        shape[axis] = size
    return xp.zeros(shape, x.real.dtype)
