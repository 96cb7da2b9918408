"""Elementwise functions of one tensor."""

from __future__ import annotations

import math
from typing import Any

from tailrace_tensors import _ops as ops
from tailrace_tensors._factories import adopt, unary
from tailrace_tensors._formulas import conjugate, real_part
from tailrace_tensors._operands import as_type, operand
from tailrace_tensors._values.tensors import Tensor

__all__ = [
    "abs", "acos", "acosh", "angle", "asin", "asinh", "atan", "atanh", "ceil", "conj", "cos",
    "cosh", "digamma", "erf", "erfc", "erfcinv", "erfinv", "exp", "expm1", "floor", "imag",
    "is_finite", "is_inf", "is_nan", "lgamma", "log", "log1p", "log_sigmoid", "logical_not",
    "ndtri", "negative", "real", "reciprocal", "reciprocal_no_nan", "rint", "round", "rsqrt",
    "sigmoid", "sign", "sin", "sinh", "softplus", "softsign", "sqrt", "square", "tan", "tanh",
]  # fmt: skip

acos = unary("Acos", "The inverse cosine.")
acosh = unary("Acosh", "The inverse hyperbolic cosine.")
asin = unary("Asin", "The inverse sine.")
asinh = unary("Asinh", "The inverse hyperbolic sine.")
atan = unary("Atan", "The inverse tangent.")
atanh = unary("Atanh", "The inverse hyperbolic tangent.")
ceil = unary("Ceil", "The least whole number that is not below `x`.")
cos = unary("Cos", "The cosine.")
cosh = unary("Cosh", "The hyperbolic cosine.")
digamma = unary("Digamma", "The derivative of `lgamma`.")
erf = unary("Erf", "The error function.")
erfc = unary("Erfc", "`1 - erf(x)`, accurate for large `x`.")
erfinv = unary("Erfinv", "The inverse of `erf`.")
exp = unary("Exp", "e to the power `x`.")
expm1 = unary("Expm1", "`exp(x) - 1`, accurate near 0.")
floor = unary("Floor", "The greatest whole number that is not above `x`.")
is_finite = unary("IsFinite", "Which elements are neither infinite nor NaN.")
is_inf = unary("IsInf", "Which elements are infinite.")
is_nan = unary("IsNan", "Which elements are NaN.")
lgamma = unary("Lgamma", "The logarithm of the gamma function's magnitude.")
log = unary("Log", "The natural logarithm.")
log1p = unary("Log1p", "`log(1 + x)`, accurate near 0.")
logical_not = unary("LogicalNot", "The opposite of each boolean.")
ndtri = unary("Ndtri", "The standard normal distribution's quantile for the probability `x`.")
negative = unary("Neg", "`-x`.")
reciprocal = unary("Reciprocal", "`1 / x`.")
rint = unary("Rint", "The nearest whole float. A tie goes to the even one.")
rsqrt = unary("Rsqrt", "`1 / sqrt(x)`.")
sigmoid = unary("Sigmoid", "`1 / (1 + exp(-x))`.")
sin = unary("Sin", "The sine.")
sinh = unary("Sinh", "The hyperbolic sine.")
sqrt = unary("Sqrt", "The square root.")
square = unary("Square", "`x * x`.")
tan = unary("Tan", "The tangent.")
tanh = unary("Tanh", "The hyperbolic tangent.")


def abs(x: Any, name: str | None = None) -> Tensor:
    """The magnitude, which is real for a complex number."""
    x = operand(x)
    return ops.ComplexAbs(x, Tout=x.dtype.real_dtype) if x.dtype.is_complex else ops.Abs(x)


def sign(x: Any, name: str | None = None) -> Tensor:
    """`x / abs(x)`, and 0 at 0."""
    x = operand(x)
    return ops.DivNoNan(x, as_type(abs(x), x.dtype)) if x.dtype.is_complex else ops.Sign(x)


def round(x: Any, name: str | None = None) -> Tensor:
    """The nearest whole number. A tie goes to the even one."""
    x = operand(x)
    return x if x.dtype.is_integer else ops.Round(x)


def real(input: Any, name: str | None = None) -> Tensor:
    """The real part."""
    return real_part(operand(input))


def imag(input: Any, name: str | None = None) -> Tensor:
    """The imaginary part, which is 0 for a real tensor."""
    x = operand(input)
    return ops.Imag(x, Tout=x.dtype.real_dtype) if x.dtype.is_complex else ops.ZerosLike(x)


def angle(input: Any, name: str | None = None) -> Tensor:
    """The argument of each number, in radians."""
    x = operand(input)
    if x.dtype.is_complex:
        return ops.Angle(x, Tout=x.dtype.real_dtype)
    return ops.Mul(as_type(ops.Less(x, 0), x.dtype), math.pi)


def conj(x: Any, name: str | None = None) -> Tensor:
    """The complex conjugate."""
    x = operand(x)
    if not x.dtype.is_numeric:
        raise TypeError(f"conj needs numbers, but got {x.dtype.name}.")
    return conjugate(x)


def erfcinv(x: Any, name: str | None = None) -> Tensor:
    """The inverse of `erfc`."""
    return ops.Mul(ops.Ndtri(ops.Mul(operand(x), 0.5)), -math.sqrt(0.5))


def reciprocal_no_nan(x: Any, name: str | None = None) -> Tensor:
    """`1 / x`, and 0 at 0."""
    return ops.DivNoNan(1, operand(x))


def log_sigmoid(x: Any, name: str | None = None) -> Tensor:
    """`log(sigmoid(x))`, accurate for very negative `x`."""
    return ops.Neg(ops.Softplus(ops.Neg(x)))


def softplus(features: Any, name: str | None = None) -> Tensor:
    """`log(1 + exp(features))`."""
    return ops.Softplus(features)


def softsign(features: Any, name: str | None = None) -> Tensor:
    """`features / (1 + abs(features))`."""
    return ops.Softsign(features)


adopt(globals())
