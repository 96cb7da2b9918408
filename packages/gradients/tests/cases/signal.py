from op_cases import Case, i32, rand


def pair(rank, *lengths):
    """Both directions, for inputs that are just as long as they need to be."""
    real = rand(2, *lengths, dtype="float64")
    halved = rand(2, *lengths[:-1], lengths[-1] // 2 + 1, dtype="complex128")
    return [
        Case(f"RFFT{rank}", lengths, input=real, fft_length=i32(lengths), Tcomplex="complex128"),
        Case(f"IRFFT{rank}", lengths, input=halved, fft_length=i32(lengths), Treal="float64"),
    ]


CASES = [*pair("", 2), *pair("", 5), *pair("", 6), *pair("2D", 3, 4), *pair("2D", 2, 3)]
DIFFERENT = {"IRFFT2D-cut": "TensorFlow's gradient lacks the rows that were cut off."}
