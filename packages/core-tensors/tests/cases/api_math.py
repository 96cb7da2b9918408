"""tf.math and tf.bitwise."""

import numpy as np

from op_cases import Script, boolean, f32, f64, i8, i32, i64, rand, text, u8

X, Y, Z = rand(2, 3), rand(3, salt=1), rand(2, 3, dtype="complex64")
CUBE, UNIT = rand(2, 3, 4), rand(3, low=0.1, high=0.9)
IDS = [0, 0, 2]


def each(label, names, *calls, space="math"):
    """Every function in `names` on every call, which is a tuple of positional arguments."""

    def run(tf):
        module = tf.math.special if space == "special" else getattr(tf, space)
        return [getattr(module, name)(*call) for name in names.split() for call in calls]

    return Script(label, run)


def calls(name, *arguments):
    return each(name, name, *arguments)


CASES = [
    each(
        "unary",
        "acos asin asinh atan atanh ceil cos cosh digamma erf erfc erfcinv erfinv exp expm1 floor "
        "lgamma log log1p log_sigmoid ndtri negative reciprocal rint rsqrt sigmoid sin sinh "
        "softplus softsign sqrt square tan tanh bessel_i0 bessel_i0e bessel_i1 bessel_i1e",
        (UNIT,),
    ),
    each("edges", "acosh is_finite is_inf is_nan reciprocal_no_nan", ([0, 2.0, np.inf, np.nan],)),
    each(
        "special",
        "bessel_j0 bessel_j1 bessel_k0 bessel_k0e bessel_k1 bessel_k1e bessel_y0 bessel_y1 dawsn "
        "expint fresnel_cos fresnel_sin spence",
        (UNIT,),
        space="special",
    ),
    each("complex", "abs angle conj imag real sign", (Y,), (Z,)),
    calls("round", ([0.5, 1.5, -2.5],), ([1, 2],)),
    each(
        "binary",
        "add atan2 divide divide_no_nan equal floordiv floormod greater greater_equal less "
        "less_equal maximum minimum multiply multiply_no_nan nextafter not_equal "
        "squared_difference subtract truediv xdivy",
        (X, Y),
        (Y, 2),
    ),
    each("positive", "igamma igammac pow xlog1py xlogy zeta", (UNIT + 1, UNIT)),
    calls("polygamma", (f32([1, 2, 3]), UNIT)),
    calls("betainc", (UNIT, UNIT + 1, UNIT)),
    calls("add", (1, 2), ("a", ["b", "c"]), (i8([1, 2]), [129, 130])),
    each("integer-division", "divide truediv floordiv", (7, 2), (i8([7]), i8([-2])), (i64(1), 3)),
    Script("divide-unlike", lambda tf: tf.truediv(tf.constant(1), tf.constant(1.0))),
    Script("number-first", lambda tf: tf.divide(1, tf.constant(f64(3)))),
    each("logic", "logical_and logical_or logical_xor", ([True, False], [[True], [False]])),
    calls("logical_not", ([True, False],)),
    each(
        "bits",
        "bitwise_and bitwise_or bitwise_xor left_shift right_shift",
        (i32([5, -6]), i32([3, 1])),
        space="bitwise",
    ),
    each("invert", "invert", (u8([0, 5]),), space="bitwise"),
    each("sums", "add_n accumulate_n", ([X, X, X],), ([Y],)),
    each("add_n-empty", "add_n", ([],)),
    each("accumulate_n-shape", "accumulate_n", ([X, X], [3])),
    calls("scalar_mul", (2, X)),
    each("scalar_mul-vector", "scalar_mul", (Y, X)),
    calls("polyval", ([1.0, 2.0, Y], X), ([], Y)),
    each(
        "reductions",
        "reduce_euclidean_norm reduce_logsumexp reduce_max reduce_mean reduce_min reduce_prod "
        "reduce_std reduce_sum reduce_variance count_nonzero",
        (X,),
        (X, 1),
        (CUBE, [0, -1], True),
        (Y, []),
        (2.0,),
    ),
    each("boolean", "reduce_all reduce_any count_nonzero", (X > 0,), (X > 0, 0, True)),
    each("complex-spread", "reduce_std reduce_variance", (Z, 1)),
    each("variance-integers", "reduce_variance", ([1, 2],)),
    each("axis-out-of-range", "reduce_sum", (X, 2)),
    calls("reduce_logsumexp", ([[-np.inf, -np.inf], [1000, 1000]], 1)),
    calls("count_nonzero", (text(["", "a", " "]),)),
    calls("zero_fraction", ([0, 1, 0],), (f32([]),), (boolean([0, 1]),)),
    each("scans", "cumsum cumprod cumulative_logsumexp", (X,), (X, 1, True, True)),
    calls("lbeta", (abs(X),), (f32([]),)),
    calls("l2_normalize", (X,), (X, 1), (Z, 0), (f32([0, 0]),)),
    each("extremes", "argmax argmin", (X,), (X, -1, "int32")),
    each("softmaxes", "softmax log_softmax", (X,), (CUBE, 0), (CUBE, -2)),
    each("softmax-axis", "softmax", (X, 2)),
    calls("top_k", (X,), (X, 2, True, "int64")),
    calls("in_top_k", ([0, 2], X, 2)),
    each("order", "is_non_decreasing is_strictly_increasing", ([[1, 2], [2, 3]],), ([1],), (Y,)),
    calls("invert_permutation", ([2, 0, 1],)),
    each("sorted", "segment_max segment_mean segment_min segment_prod segment_sum", (X.T, IDS)),
    each(
        "unsorted",
        " ".join(
            f"unsorted_segment_{kind}" for kind in ("max", "mean", "min", "prod", "sqrt_n", "sum")
        ),
        (X.T, IDS, 4),
        (X, [IDS, [1, -1, 0]], 3),
    ),
    each("unsorted-mean-integers", "unsorted_segment_mean", ([1, 2, 4], IDS, 3)),
    calls(
        "bincount",
        ([[1, 1], [3, 0]],),
        (IDS, Y),
        (IDS, None, 5),
        (IDS, None, None, 2, "float32"),
        (i32([]),),
        (i64([[1, 1], [3, 0]]), None, None, None, "int32", None, -1, True),
    ),
    each("bincount-negative", "bincount", ([1, -1],)),
    calls("confusion_matrix", (IDS, [1, 1, 0]), (IDS, [[1], [1], [0]], 4, Y, "float32")),
    each("confusion-negative", "confusion_matrix", ([-1], [0])),
    each("confusion-classes", "confusion_matrix", ([2], [0], 2)),
    calls("sobol_sample", (3, 4), (2, 2, 5, "float64")),
    Script("approximate", lambda tf: _approximate(tf)),
]


def _approximate(tf):
    """TensorFlow has these only when it compiles."""
    compiled = tf.function(jit_compile=True) if tf.__name__ == "tensorflow" else lambda f: f
    return compiled(lambda x: [tf.math.approx_max_k(x, 2), tf.math.approx_min_k(x, 1, 0)])(X)
