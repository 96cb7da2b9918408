"""WAV files of 16-bit PCM, as floats from -1 to 1 of shape [samples, channels]."""

from __future__ import annotations

import io
import wave

import numpy as np

from tailrace_base.errors import InvalidArgumentError
from tailrace_tensors._runtime import Array, Namespace, host_kernel, require

_SCALE = 1 << 15


@host_kernel("DecodeWav")
def decode(
    xp: Namespace, contents: Array, *, desired_channels: int, desired_samples: int
) -> tuple[Array, int]:
    """Missing samples are silence, and missing channels repeat the last one."""
    require(contents.ndim == 0, f"contents must be a scalar, but has shape {contents.shape}.")
    require(min(desired_channels, desired_samples) >= -1, "a desired size must be -1 or more.")
    data = contents.item()
    try:  # The size in the outer header is often wrong, and is not needed.
        with wave.open(io.BytesIO(data[:4] + b"\xff" * 4 + data[8:])) as file:
            channels, width, rate, count = file.getparams()[:4]
            data = file.readframes(count)
    except (wave.Error, EOFError, RuntimeError) as error:
        raise InvalidArgumentError(
            f"not a PCM WAV file: {str(error) or 'it ends early'}."
        ) from None
    require(width == 2, f"samples must have 16 bits, but have {8 * width}.")
    require(len(data) == 2 * channels * count, f"the file ends before its {count} samples do.")
    samples = np.frombuffer(data, np.int16).reshape(count, channels)
    length = count if desired_samples == -1 else desired_samples
    audio = np.zeros((length, channels if desired_channels == -1 else desired_channels), "f4")
    audio[:count] = samples[:length, np.arange(audio.shape[1]).clip(max=channels - 1)] / _SCALE
    return audio, rate


@host_kernel("EncodeWav")
def encode(xp: Namespace, audio: Array, rate: Array) -> bytes:
    require(
        audio.ndim == 2 and 0 < audio.shape[1] < _SCALE,
        f"audio must be [samples, channels], but has shape {audio.shape}.",
    )
    require(
        rate.ndim == 0 and 0 < int(rate) * audio.shape[1] < 1 << 31,
        f"sample_rate must be a positive scalar that a WAV header can hold, but is {rate}.",
    )
    scaled = audio.astype(np.float64) * _SCALE
    samples = (scaled + np.copysign(0.5, scaled)).clip(-_SCALE, _SCALE - 1).astype(np.int16)
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((audio.shape[1], 2, int(rate), len(audio), "NONE", ""))
        file.writeframes(samples.tobytes())
    return buffer.getvalue()
