import struct

import numpy as np

from op_cases import Case, Script, f32, i32, rand, text


def any_axes(op, x, lengths, axes):
    """TensorFlow has no CPU kernel for these, so the definition of the transform answers."""

    def run(tf):
        if tf.__name__ == "tensorflow":
            return getattr(np.fft, op.removesuffix("D").lower())(x, lengths, axes)
        return Case(op, "", input=x, fft_length=i32(lengths), axes=i32(axes)).run(tf)

    return Script(f"{op}-axes", run)


def wav(bits=16, extra=b"", missing=0):
    samples = struct.pack("<6h", 0, 1, -32768, 32767, 100, -100)
    form = struct.pack("<4sI2H2I2H", b"fmt ", 16, 1, 2, 8000, 2000 * bits, bits // 4, bits)
    body = b"WAVE" + form + extra + b"data" + struct.pack("<I", len(samples)) + samples
    return text(b"RIFF" + struct.pack("<I", len(body)) + body[: len(body) - missing])


REAL, COMPLEX = rand(2, 3, 5), rand(2, 3, 3, dtype="complex64")
RANKS = {"": [4], "2D": [2, 5], "3D": [2, 3, 4]}
POWER = rand(1, 2, 129, low=0, high=9)
CASES = [
    *[Case(f"{op}{rank}", "plain", input=COMPLEX) for op in ("FFT", "IFFT") for rank in RANKS],
    *[Case(f"RFFT{rank}", "cut", input=REAL, fft_length=i32(n)) for rank, n in RANKS.items()],
    *[Case(f"IRFFT{rank}", "cut", input=COMPLEX, fft_length=i32(n)) for rank, n in RANKS.items()],
    *[any_axes(op, COMPLEX, [2, 3], [0, 1]) for op in ("FFTND", "IFFTND", "IRFFTND")],
    any_axes("RFFTND", REAL, [2, 4], [0, 2]),
    Case("FFT", "empty", input=rand(2, 0, dtype="complex64")),
    Case("FFT2D", "vector", input=COMPLEX[0, 0]),
    Case("RFFT", "no-rows", input=rand(0, 4), fft_length=i32([4])),
    Case("RFFT", "short", input=REAL, fft_length=i32([6])),
    Case("IRFFT", "short", input=COMPLEX, fft_length=i32([6])),
    Case("AudioSpectrogram", "stereo", input=rand(14, 2), window_size=5, stride=4),
    Case(
        "AudioSpectrogram",
        "gaps",
        input=rand(14, 1),
        window_size=4,
        stride=5,
        magnitude_squared=True,
    ),
    Case("AudioSpectrogram", "short", input=rand(3, 1), window_size=4, stride=1),
    Case("AudioSpectrogram", "tiny-window", input=rand(3, 1), window_size=1, stride=1),
    Case("Mfcc", "defaults", spectrogram=POWER, sample_rate=i32(16000)),
    Case("Mfcc", "up-to-nyquist", spectrogram=POWER, sample_rate=i32(8000)),
    Case(
        "Mfcc",
        "narrow",
        spectrogram=POWER,
        sample_rate=i32(22050),
        lower_frequency_limit=300.0,
        upper_frequency_limit=7000.0,
        filterbank_channel_count=10,
        dct_coefficient_count=10,
    ),
    Case("Mfcc", "too-many", spectrogram=POWER, sample_rate=i32(8000), dct_coefficient_count=41),
    Case("DecodeWav", "other-chunk", contents=wav(extra=b"LIST\4\0\0\0INFO")),
    Case("DecodeWav", "padded", contents=wav(), desired_channels=3, desired_samples=4),
    Case("DecodeWav", "cut", contents=wav(), desired_channels=1, desired_samples=2),
    Case("DecodeWav", "8-bit", contents=wav(bits=8)),
    Case("DecodeWav", "ends-early", contents=wav(missing=4)),
    Case("DecodeWav", "not-wav", contents=text("not a sound file")),
    Case("EncodeWav", "rounds", audio=f32([[0.5, -2.5], [4e4, -4e4]]) / 32768, sample_rate=i32(8)),
    Case("EncodeWav", "vector", audio=rand(2), sample_rate=i32(8000)),
]
