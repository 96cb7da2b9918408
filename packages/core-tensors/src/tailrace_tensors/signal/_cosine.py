"""Discrete cosine transforms, scaled as in SciPy, by way of Fourier transforms."""

from __future__ import annotations

import math
from typing import Any

from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import dimension, size_of
from tailrace_tensors._formulas import real_part, to_complex
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.signal._fourier import irfft, resized, rfft

__all__ = ["dct", "idct"]


def dct(
    input: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The transform of type 1 to 4 over the last axis, which is first cut or padded to `n`."""
    if axis != -1:
        raise NotImplementedError(f"`axis` must be -1, but is {axis}.")
    if type not in (1, 2, 3, 4):
        raise ValueError(f"`type` must be 1, 2, 3 or 4, but is {type}.")
    if norm not in (None, "ortho") or (norm and type == 1):
        raise ValueError(f"`norm` must be None or, for types 2 to 4, 'ortho', but is {norm!r}.")
    x = convert_to_tensor(input)
    size, least = dimension(x, -1) if n is None else size_of(n), 2 if type == 1 else 1
    if isinstance(size, int) and size < least:
        raise ValueError(f"Type {type} needs a length of at least {least}, but got {size}.")
    x, length = x if n is None else resized(x, [size]), as_type(size, x.dtype)
    if type == 1:
        return real_part(rfft(ops.ConcatV2([x, x[..., -2:0:-1]], -1)))
    if type == 4:
        result = dct(x, 2, 2 * size)[..., 1::2]
        return result * ops.Rsqrt(2 * length) if norm else result
    k = as_type(ops.Range(0, size, 1), x.dtype)
    twiddles = 2 * ops.Exp(to_complex(ops.ZerosLike(k), k * (math.pi / 2) / length))
    weights = ops.Rsqrt(
        ops.SelectV2(k > 0, 2 * length, 4 * length)
    )  # These make type 2 orthogonal.
    if type == 2:
        result = real_part(rfft(x, [2 * size])[..., :size] * ops.Conj(twiddles))
        return result * weights if norm else result
    x = x / (2 * weights) if norm else x * length
    return irfft(twiddles * as_type(x, twiddles.dtype), [2 * size])[..., :size]


def idct(
    input: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The inverse of `dct`. Without "ortho", the result is about twice the length too large."""
    return dct(input, {2: 3, 3: 2}.get(type, type), n, axis, norm)
