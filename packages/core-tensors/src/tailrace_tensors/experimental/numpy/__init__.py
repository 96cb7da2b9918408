"""`tf.experimental.numpy`: NumPy's functions on tensors, which do what NumPy's manual says.

They are made of TensorFlow's ops, so they can be traced and differentiated.
"""

# ruff: noqa: I001
# fmt: off
from numpy import (
    bool_, complex128, complex64, e, float16, float32, float64, iinfo, inexact, inf, int16, int32,
    int64, int8, int_, issubdtype, newaxis, object_, pi, uint16, uint32, uint64, uint8,
)

from tailrace_tensors.experimental.numpy._behavior import (
    experimental_enable_numpy_behavior,
)
from tailrace_tensors.experimental.numpy._creation import (
    arange, array, asanyarray, ascontiguousarray, copy, diag, diagflat, empty, empty_like, eye,
    full, full_like, identity, linspace, logspace, meshgrid, ones, ones_like, tri, tril, triu,
    zeros, zeros_like,
)
from tailrace_tensors.experimental.numpy._elementwise import (
    abs, absolute, add, angle, arccos, arccosh, arcsin, arcsinh, arctan, arctan2, arctanh, around,
    bitwise_and, bitwise_not, bitwise_or, bitwise_xor, cbrt, ceil, clip, conj, conjugate, cos, cosh,
    deg2rad, divide, divmod, equal, exp, exp2, expm1, fabs, fix, float_power, floor, floor_divide,
    gcd, greater, greater_equal, heaviside, hypot, imag, isclose, isfinite, isinf, isnan, isneginf,
    isposinf, lcm, less, less_equal, log, log10, log1p, log2, logaddexp, logaddexp2, logical_and,
    logical_not, logical_or, logical_xor, maximum, minimum, mod, multiply, negative, nextafter,
    not_equal, positive, power, rad2deg, real, reciprocal, remainder, round, sign, signbit, sin,
    sinc, sinh, sqrt, square, subtract, tan, tanh, true_divide,
)
from tailrace_tensors.experimental.numpy._layout import (
    append, atleast_1d, atleast_2d, atleast_3d, broadcast_arrays, broadcast_to, concatenate,
    diagonal, dsplit, dstack, expand_dims, flatten, flip, fliplr, flipud, hsplit, hstack, moveaxis,
    ndim, pad, ravel, repeat, reshape, roll, rot90, shape, size, split, squeeze, stack, swapaxes,
    tile, transpose, vsplit, vstack,
)
from tailrace_tensors.experimental.numpy._promotion import (
    asarray, finfo, promote_types, result_type,
)
from tailrace_tensors.experimental.numpy._reductions import (
    all, allclose, amax, amin, any, array_equal, average, count_nonzero, cumprod, cumsum, diff, dot,
    einsum, inner, matmul, max, mean, min, nanmean, nanprod, nansum, outer, polyval, prod, ptp, std,
    sum, tensordot, trace, var, vdot,
)
from tailrace_tensors.experimental.numpy._selecting import (
    argmax, argmin, argsort, compress, nonzero, select, sort, take, take_along_axis, where,
)

__all__ = [
    "abs", "absolute", "add", "all", "allclose", "amax", "amin", "angle", "any", "append", "arange",
    "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "argmax", "argmin",
    "argsort", "around", "array", "array_equal", "asanyarray", "asarray", "ascontiguousarray",
    "atleast_1d", "atleast_2d", "atleast_3d", "average", "bitwise_and", "bitwise_not", "bitwise_or",
    "bitwise_xor", "bool_", "broadcast_arrays", "broadcast_to", "cbrt", "ceil", "clip", "complex64",
    "complex128", "compress", "concatenate", "conj", "conjugate", "copy", "cos", "cosh",
    "count_nonzero", "cumprod", "cumsum", "deg2rad", "diag", "diagflat", "diagonal", "diff",
    "divide", "divmod", "dot", "dsplit", "dstack", "e", "einsum", "empty", "empty_like", "equal",
    "exp", "exp2", "expand_dims", "experimental_enable_numpy_behavior", "expm1", "eye", "fabs",
    "finfo", "fix", "flatten", "flip", "fliplr", "flipud", "float16", "float32", "float64",
    "float_power", "floor", "floor_divide", "full", "full_like", "gcd", "greater", "greater_equal",
    "heaviside", "hsplit", "hstack", "hypot", "identity", "iinfo", "imag", "inexact", "inf",
    "inner", "int8", "int16", "int32", "int64", "int_", "isclose", "isfinite", "isinf", "isnan",
    "isneginf", "isposinf", "issubdtype", "lcm", "less", "less_equal", "linspace", "log", "log1p",
    "log2", "log10", "logaddexp", "logaddexp2", "logical_and", "logical_not", "logical_or",
    "logical_xor", "logspace", "matmul", "max", "maximum", "mean", "meshgrid", "min", "minimum",
    "mod", "moveaxis", "multiply", "nanmean", "nanprod", "nansum", "ndim", "negative", "newaxis",
    "nextafter", "nonzero", "not_equal", "object_", "ones", "ones_like", "outer", "pad", "pi",
    "polyval", "positive", "power", "prod", "promote_types", "ptp", "rad2deg", "ravel", "real",
    "reciprocal", "remainder", "repeat", "reshape", "result_type", "roll", "rot90", "round",
    "select", "shape", "sign", "signbit", "sin", "sinc", "sinh", "size", "sort", "split", "sqrt",
    "square", "squeeze", "stack", "std", "subtract", "sum", "swapaxes", "take", "take_along_axis",
    "tan", "tanh", "tensordot", "tile", "trace", "transpose", "tri", "tril", "triu", "true_divide",
    "uint8", "uint16", "uint32", "uint64", "var", "vdot", "vsplit", "vstack", "where", "zeros",
    "zeros_like",
]

for _name in __all__:  # Many come from a factory, which does not know their names.
    if "<locals>" in getattr(_function := globals()[_name], "__qualname__", ""):
        _function.__name__ = _function.__qualname__ = _name
