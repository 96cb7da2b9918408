"""Functions of each element. `abs`, `round` and `divmod` here are NumPy's."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import tailrace_tensors as tf
from tailrace_tensors import _ops as ops
from tailrace_tensors import math as tf_math
from tailrace_tensors._formulas import conjugate as _conjugate
from tailrace_tensors._formulas import logical_xor as _xor
from tailrace_tensors.experimental.numpy._promotion import asarray, inexact_array, promoted


def _unary(
    formula: Callable[..., Any], convert: Callable[[Any], Any] = inexact_array
) -> Callable[..., Any]:
    return lambda x: formula(convert(x))


def _binary(
    formula: Callable[..., Any], convert: Callable[[Any], Any] = asarray, of_bools: Any = None
) -> Callable[..., Any]:
    def function(x1: Any, x2: Any) -> Any:
        x1, x2 = map(convert, promoted(x1, x2))
        return (of_bools if of_bools and x1.dtype.is_bool else formula)(x1, x2)

    return function


def _truth(x: Any) -> Any:
    return asarray(x, bool)


def _number(x: Any) -> Any:
    return asarray(x, "int8") if x.dtype.is_bool else x


def _log_add_exp(x: Any, y: Any) -> Any:
    gap = ops.SelectV2(x == y, 0, -ops.Abs(x - y))  # Two infinities have no difference.
    return ops.Maximum(x, y) + ops.Log1p(ops.Exp(gap))


def _sinc(x: Any) -> Any:
    angle = math.pi * ops.SelectV2(x == 0, 1, x)
    return ops.SelectV2(x == 0, 1, ops.Sin(angle) / angle)


def _gcd(x: Any, y: Any) -> Any:
    def step(a: Any, b: Any) -> Any:
        return ops.SelectV2(b == 0, a, b), a % ops.SelectV2(b == 0, 1, b)

    start = ops.Abs(x + ops.ZerosLike(y)), ops.Abs(y + ops.ZerosLike(x))
    return tf.while_loop(lambda a, b: tf_math.reduce_any(b != 0), step, start)[0]


sin, cos, tan = _unary(ops.Sin), _unary(ops.Cos), _unary(ops.Tan)
sinh, cosh, tanh = _unary(ops.Sinh), _unary(ops.Cosh), _unary(ops.Tanh)
arcsin, arccos, arctan = _unary(ops.Asin), _unary(ops.Acos), _unary(ops.Atan)
arcsinh, arccosh, arctanh = _unary(ops.Asinh), _unary(ops.Acosh), _unary(ops.Atanh)
exp, expm1, exp2 = _unary(ops.Exp), _unary(ops.Expm1), _unary(lambda x: 2**x)
log, log1p, sqrt = _unary(ops.Log), _unary(ops.Log1p), _unary(ops.Sqrt)
log2 = _unary(lambda x: ops.Log(x) / math.log(2))
log10 = _unary(lambda x: ops.Log(x) / math.log(10))
cbrt = _unary(lambda x: ops.Sign(x) * ops.Abs(x) ** (1 / 3))
ceil, floor, sinc = _unary(ops.Ceil), _unary(ops.Floor), _unary(_sinc)
fix = _unary(lambda x: ops.SelectV2(x < 0, ops.Ceil(x), ops.Floor(x)))
deg2rad, rad2deg = _unary(lambda x: x * (math.pi / 180)), _unary(lambda x: x * (180 / math.pi))
isnan, isinf, isfinite = _unary(ops.IsNan), _unary(ops.IsInf), _unary(ops.IsFinite)
isposinf, isneginf = _unary(lambda x: x == math.inf), _unary(lambda x: x == -math.inf)
signbit = _unary(lambda x: x < 0)
abs, absolute, fabs = (_unary(tf_math.abs, asarray) for _ in range(3))
conj, conjugate = _unary(_conjugate, asarray), _unary(_conjugate, asarray)
negative, positive = _unary(ops.Neg, asarray), _unary(ops.Identity, asarray)
square, reciprocal = _unary(ops.Square, asarray), _unary(ops.Reciprocal, asarray)
bitwise_not, logical_not = _unary(lambda x: ~x, asarray), _unary(ops.LogicalNot, _truth)

add, subtract = _binary(ops.AddV2, of_bools=ops.LogicalOr), _binary(ops.Sub)
multiply = _binary(ops.Mul, of_bools=ops.LogicalAnd)
divide, true_divide = (_binary(lambda x, y: x / y, _number) for _ in range(2))
floor_divide = _binary(ops.FloorDiv, _number)
mod, remainder = _binary(ops.FloorMod, _number), _binary(ops.FloorMod, _number)
divmod = _binary(lambda x, y: (x // y, x % y), _number)
power, float_power = _binary(ops.Pow), _binary(ops.Pow, inexact_array)
maximum = _binary(ops.Maximum, of_bools=ops.LogicalOr)
minimum = _binary(ops.Minimum, of_bools=ops.LogicalAnd)
arctan2, nextafter = _binary(ops.Atan2, inexact_array), _binary(ops.NextAfter, inexact_array)
hypot = _binary(lambda x, y: ops.Sqrt(x * x + y * y), inexact_array)
heaviside = _binary(lambda x, y: ops.SelectV2(x == 0, y, ops.Relu(ops.Sign(x))), inexact_array)
logaddexp = _binary(_log_add_exp, inexact_array)
logaddexp2 = _binary(
    lambda x, y: _log_add_exp(x * math.log(2), y * math.log(2)) / math.log(2), inexact_array
)
gcd, lcm = _binary(_gcd), _binary(lambda x, y: ops.Abs(x // ops.Maximum(_gcd(x, y), 1) * y))
equal, not_equal = _binary(ops.Equal), _binary(ops.NotEqual)
less, less_equal = _binary(ops.Less, _number), _binary(ops.LessEqual, _number)
greater, greater_equal = _binary(ops.Greater, _number), _binary(ops.GreaterEqual, _number)
logical_and, logical_or = _binary(ops.LogicalAnd, _truth), _binary(ops.LogicalOr, _truth)
logical_xor = _binary(_xor, _truth)
bitwise_and = _binary(ops.BitwiseAnd, of_bools=ops.LogicalAnd)
bitwise_or = _binary(ops.BitwiseOr, of_bools=ops.LogicalOr)
bitwise_xor = _binary(ops.BitwiseXor, of_bools=_xor)


def sign(x: Any, out: None = None, where: None = None, **kwargs: Any) -> Any:
    if out is not None or where is not None or kwargs:
        raise ValueError("sign takes only x here.")
    return ops.Sign(asarray(x))


def real(val: Any) -> Any:
    return tf_math.real(asarray(val))


def imag(val: Any) -> Any:
    return tf_math.imag(asarray(val))


def angle(z: Any, deg: bool = False) -> Any:
    radians = tf_math.angle(inexact_array(z))
    return rad2deg(radians) if deg else radians


def around(a: Any, decimals: int = 0) -> Any:
    a, factor = asarray(a), 10.0**decimals
    return asarray(ops.Round(inexact_array(a) * factor) / factor, a.dtype)


def round(a: Any, decimals: int = 0) -> Any:
    return around(a, decimals)


def clip(a: Any, a_min: Any, a_max: Any) -> Any:
    if a_min is None and a_max is None:
        raise ValueError("clip needs a_min or a_max, but both are None.")
    a = a if a_min is None else maximum(a, a_min)
    return a if a_max is None else minimum(a, a_max)


def isclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False) -> Any:
    a, b = promoted(a, b)
    if not (a.dtype.is_floating or a.dtype.is_complex):
        return ops.Equal(a, b)
    near = ops.Equal(a, b) | (ops.IsFinite(abs(b)) & (abs(a - b) <= atol + rtol * abs(b)))
    return near | (ops.IsNan(abs(a)) & ops.IsNan(abs(b))) if equal_nan else near
