"""`tf.signal`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_tensors.signal import (
    dct, fft, fft2d, fft3d, fftnd, fftshift, frame, hamming_window, hann_window, idct, ifft, ifft2d,
    ifft3d, ifftnd, ifftshift, inverse_mdct, inverse_stft, inverse_stft_window_fn, irfft, irfft2d,
    irfft3d, irfftnd, kaiser_bessel_derived_window, kaiser_window, linear_to_mel_weight_matrix,
    mdct, mfccs_from_log_mel_spectrograms, overlap_and_add, rfft, rfft2d, rfft3d, rfftnd, stft,
    vorbis_window,
)

__all__ = [
    "dct", "fft", "fft2d", "fft3d", "fftnd", "fftshift", "frame", "hamming_window", "hann_window",
    "idct", "ifft", "ifft2d", "ifft3d", "ifftnd", "ifftshift", "inverse_mdct", "inverse_stft",
    "inverse_stft_window_fn", "irfft", "irfft2d", "irfft3d", "irfftnd",
    "kaiser_bessel_derived_window", "kaiser_window", "linear_to_mel_weight_matrix", "mdct",
    "mfccs_from_log_mel_spectrograms", "overlap_and_add", "rfft", "rfft2d", "rfft3d", "rfftnd",
    "stft", "vorbis_window",
]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
