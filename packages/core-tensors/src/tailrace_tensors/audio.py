"""`tf.audio`: 16-bit PCM WAV files, as [samples, channels] from -1 to 1."""

from __future__ import annotations

from typing import Any

from tailrace_tensors import _ops as ops
from tailrace_tensors._values.tensors import Tensor

__all__ = ["decode_wav", "encode_wav"]


def decode_wav(
    contents: Any, desired_channels: int = -1, desired_samples: int = -1, name: str | None = None
) -> Any:
    """A file's `audio`, cut or padded to any desired size, and its `sample_rate`."""
    return ops.DecodeWav(
        contents, desired_channels=desired_channels, desired_samples=desired_samples
    )


def encode_wav(audio: Any, sample_rate: Any, name: str | None = None) -> Tensor:
    """The WAV file of this audio."""
    return ops.EncodeWav(audio, sample_rate)
