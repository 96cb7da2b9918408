"""Windows, which taper a frame before it is transformed."""

from __future__ import annotations

import math
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

__all__ = [
    "hamming_window", "hann_window", "kaiser_bessel_derived_window", "kaiser_window",
    "vorbis_window",
]  # fmt: skip


def _places(window_length: Any, dtype: Any) -> tuple[Tensor, Tensor]:
    """0, 1, ... for each element, and their count, as floats."""
    if not dtypes.as_dtype(dtype).is_floating:
        raise ValueError(f"A window's dtype must be a float, but is {dtype!r}.")
    length = convert_to_tensor(window_length, dtypes.int32)
    length.shape.assert_is_compatible_with([])
    return as_type(ops.Range(0, length, 1), dtype), as_type(length, dtype)


def _raised_cosine(window_length: Any, periodic: Any, dtype: Any, middle: float) -> Tensor:
    places, length = _places(window_length, dtype)
    # As in TensorFlow, a window of odd length is symmetric whatever `periodic` says.
    period = ops.Maximum(length + as_type(periodic, dtype) * (1 - length % 2) - 1, 1)
    window = middle - (1 - middle) * ops.Cos(2 * math.pi * places / period)
    return ops.SelectV2(length > 1, window, 1)


def hann_window(
    window_length: Any, periodic: Any = True, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """A cosine that rises from 0 to 1 and falls again."""
    return _raised_cosine(window_length, periodic, dtype, 0.5)


def hamming_window(
    window_length: Any, periodic: Any = True, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """A cosine that rises from 0.08 to 1 and falls again."""
    return _raised_cosine(window_length, periodic, dtype, 0.54)


def kaiser_window(
    window_length: Any, beta: Any = 12.0, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """Kaiser's window, which narrows as `beta` grows."""
    places, length = _places(window_length, dtype)
    beta, half = as_type(beta, dtype), (length - 1) / 2
    x = beta * ops.Sqrt(1 - ops.Square(ops.DivNoNan(places - half, half)))
    return ops.Exp(x - beta) * ops.BesselI0e(x) / ops.BesselI0e(beta)


def kaiser_bessel_derived_window(
    window_length: Any, beta: Any = 12.0, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """A window for `mdct`, from the running sums of Kaiser's."""
    sums = ops.Cumsum(kaiser_window(window_length // 2 + 1, beta, dtype), 0)
    half = ops.Sqrt(sums[:-1] / sums[-1])
    return ops.ConcatV2([half, half[::-1]], 0)


def vorbis_window(
    window_length: Any, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """The window for `mdct` that the Vorbis codec uses."""
    places, length = _places(window_length, dtype)
    return ops.Sin(math.pi / 2 * ops.Square(ops.Sin(math.pi / length * (places + 0.5))))
