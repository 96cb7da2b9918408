"""tf.signal."""

from op_cases import Script, c128, f64, rand

X, Z, LONG = rand(2, 3, 4), rand(2, 3, 4, dtype="complex64"), rand(2, 21)


def each(label, names, *calls):
    def run(tf):
        return [getattr(tf.signal, name)(*call) for name in names.split() for call in calls]

    return Script(label, run).within(1e-4)


def double(tf):
    return [
        tf.signal.hann_window(4, dtype=tf.float64),
        tf.signal.linear_to_mel_weight_matrix(3, 9, dtype=tf.float64),
        tf.signal.stft(f64(LONG), 4, 9),
    ]


def round_trip(tf):
    window_fn = tf.signal.inverse_stft_window_fn(3)
    return tf.signal.inverse_stft(tf.signal.stft(LONG, 8, 3), 8, 3, window_fn=window_fn)


CASES = [
    each("complex", "fft fft2d fft3d ifft ifft2d ifft3d", (Z,)),
    each("real", "rfft rfft2d rfft3d", (X,)),
    each("inverse-real", "irfft irfft2d irfft3d", (Z,)),
    each("rfft-lengths", "rfft", (X, [3]), (f64(X), [7])),
    each("irfft-lengths", "irfft", (Z, [3]), (c128(Z), [9])),
    each("rfft2d-lengths", "rfft2d", (X, [4, 3])),
    each("rfft-complex", "rfft", (Z,)),
    each("shifts", "fftshift ifftshift", (X,), (X, 1), (X, [1, -1])),
    each("cosine", "dct idct", *((X[0], kind, n) for kind in (1, 2, 3, 4) for n in (None, 3, 6))),
    each("orthogonal", "dct idct", *((f64(X[0]), kind, None, -1, "ortho") for kind in (2, 3, 4))),
    each("dct-type", "dct", (X, 5)),
    each("raised", "hann_window hamming_window", (1,), (4,), (5,), (4, False)),
    each("kaiser", "kaiser_window", (1,), (4,), (5, 2.0)),
    each("for-mdct", "kaiser_bessel_derived_window vorbis_window", (8,), (2,)),
    each("frame", "frame", (LONG, 5, 7), (LONG, 8, 6, True, 9), (X, 2, 1, False, 0, 1), (X, 5, 1)),
    each("overlap_and_add", "overlap_and_add", (X, 1), (X, 4), (X[0], 3), (X, 6)),
    each("stft", "stft", (LONG, 6, 5), (LONG, 8, 8, 4, None, True), (LONG, 4, 9)),
    each("inverse_stft", "inverse_stft", (Z, 6, 2, 6), (Z, 8, 3, 6, None), (Z, 3, 1)),
    each("mdct", "mdct", (LONG, 8), (LONG, 12, None, True, "ortho")),
    each("mdct-length", "mdct", (LONG, 6)),
    each("inverse_mdct", "inverse_mdct", (X,), (X, None, "ortho")),
    each("mel", "linear_to_mel_weight_matrix", (3, 9), (2, 5, 16000, 0.0, 8000.0)),
    each("mel-edges", "linear_to_mel_weight_matrix", (3, 9, 4000)),
    each("mfccs", "mfccs_from_log_mel_spectrograms", (X,)),
    Script("double", double),
    Script("round-trip", round_trip).within(1e-4),
]
