"""The mel scale of pitch, as HTK defines it, and cepstral coefficients."""

from __future__ import annotations

import math
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import dimension, size_of, static_value
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.tensors import Tensor
from tailrace_tensors.signal._cosine import dct

__all__ = ["linear_to_mel_weight_matrix", "mfccs_from_log_mel_spectrograms"]


def _mel(hertz: Any) -> Tensor:
    return 1127 * ops.Log1p(as_type(hertz, dtypes.float64) / 700)


def linear_to_mel_weight_matrix(
    num_mel_bins: int = 20,
    num_spectrogram_bins: Any = 129,
    sample_rate: Any = 8000,
    lower_edge_hertz: float = 125.0,
    upper_edge_hertz: float = 3800.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """The matrix that takes a spectrogram to mel bands. Each column is a triangle."""
    nyquist = as_type(sample_rate, dtypes.float64) / 2
    limit = None if (rate := static_value(sample_rate)) is None else rate / 2
    if not 0 <= lower_edge_hertz < upper_edge_hertz <= (math.inf if limit is None else limit):
        raise ValueError(
            f"The edges must rise within 0 and half the sample rate, {limit}, "
            f"but are {lower_edge_hertz} and {upper_edge_hertz}."
        )
    if num_mel_bins <= 0 or not dtypes.as_dtype(dtype).is_floating:
        raise ValueError(f"Cannot make {num_mel_bins} bands of dtype {dtype!r}.")
    bins = _mel(ops.LinSpace(0 * nyquist, nyquist, size_of(num_spectrogram_bins)))[:, None]
    edges = ops.LinSpace(_mel(lower_edge_hertz), _mel(upper_edge_hertz), num_mel_bins + 2)
    low, middle, high = edges[:-2], edges[1:-1], edges[2:]
    slopes = ops.Minimum((bins - low) / (middle - low), (high - bins) / (high - middle))
    return as_type(ops.Maximum(slopes, 0), dtype)


def mfccs_from_log_mel_spectrograms(log_mel_spectrograms: Any, name: str | None = None) -> Tensor:
    """All the mel-frequency cepstral coefficients, scaled as in HTK."""
    result = dct(log_mel_spectrograms)
    return result * ops.Rsqrt(2 * as_type(dimension(result, -1), result.dtype))
