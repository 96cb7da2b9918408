"""The features of speech models: spectrograms and mel cepstra, computed in float64."""

from __future__ import annotations

import math

import numpy as np

from tailrace_tensors._runtime import Array, Namespace, check, kernel, require

_LEAST_ENERGY = 1e-12


@kernel("AudioSpectrogram")
def spectrogram(
    xp: Namespace, audio: Array, *, window_size: int, stride: int, magnitude_squared: bool
) -> Array:
    """From [samples, channels] to [channels, frames, frequencies], under a periodic Hann window."""
    require(audio.ndim == 2, f"the input must be [samples, channels], but is {audio.shape}.")
    require(
        window_size > 1 and stride > 0,
        f"window_size must be over 1 and stride over 0, but they are {window_size} and {stride}.",
    )
    length = 1 << (window_size - 1).bit_length()
    if len(audio) < window_size:
        return xp.zeros((audio.shape[1], 0, length // 2 + 1))
    starts = xp.arange(0, len(audio) - window_size + 1, stride)
    frames = audio.T[:, starts[:, None] + xp.arange(window_size)]
    spectrum = xp.fft.rfft(frames * np.hanning(window_size + 1)[:-1], length)
    power = spectrum.real**2 + spectrum.imag**2
    return power if magnitude_squared else xp.sqrt(power)


@kernel("Mfcc")
def mfcc(
    xp: Namespace,
    power: Array,
    rate: Array,
    *,
    upper_frequency_limit: float,
    lower_frequency_limit: float,
    filterbank_channel_count: int,
    dct_coefficient_count: int,
) -> Array:
    """Triangles evenly spaced in mels gather magnitudes, whose logarithms go through a DCT-II."""
    low, high, channels = lower_frequency_limit, upper_frequency_limit, filterbank_channel_count
    require(
        power.ndim == 3 and power.shape[2] > 1 and rate.ndim == 0,
        f"expected [channels, frames, bins] and a scalar rate, not {power.shape} and {rate.shape}.",
    )
    require(0 <= low < high, f"the frequency limits must rise from 0 up, but are {low} and {high}.")
    require(
        0 < dct_coefficient_count <= channels,
        f"dct_coefficient_count must be from 1 to {channels}, but is {dct_coefficient_count}.",
    )
    bins = np.arange(power.shape[2])
    hertz = rate.astype(np.float64) / 2 / (len(bins) - 1)
    check(
        (rate > 0) & (high / hertz < len(bins)),
        lambda: f"upper_frequency_limit {high} is over half of the sample rate {rate}.",
    )
    bottom, top = math.log1p(low / 700), math.log1p(high / 700)
    place = (xp.log1p(bins * hertz / 700) - bottom) / (top - bottom) * (channels + 1)
    triangles = xp.maximum(1 - abs(place[:, None] - np.arange(1, channels + 1)), 0)
    triangles = triangles * (bins >= xp.floor(low / hertz + 1.5))[:, None]
    energies = xp.maximum(xp.sqrt(power.astype(np.float64)) @ triangles, _LEAST_ENERGY)
    angles = np.outer(np.arange(channels) + 0.5, np.arange(dct_coefficient_count))
    return xp.log(energies) @ (np.cos(angles * math.pi / channels) * math.sqrt(2 / channels))
