"""Elementwise functions of several tensors. They broadcast, and never promote a dtype."""

from __future__ import annotations

from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _formulas
from tailrace_tensors import _ops as ops
from tailrace_tensors._factories import adopt, binary
from tailrace_tensors._operands import as_type, operand
from tailrace_tensors._overloads import overloadable
from tailrace_tensors._values.indexed_slices import IndexedSlices
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

__all__ = [
    "accumulate_n", "add", "add_n", "atan2", "betainc", "divide", "divide_no_nan", "equal",
    "floordiv", "floormod", "greater", "greater_equal", "igamma", "igammac", "less", "less_equal",
    "logical_and", "logical_or", "logical_xor", "maximum", "minimum", "multiply", "multiply_no_nan",
    "nextafter", "not_equal", "polygamma", "polyval", "pow", "scalar_mul", "squared_difference",
    "subtract", "truediv", "xdivy", "xlog1py", "xlogy", "zeta",
]  # fmt: skip

divide_no_nan = binary("DivNoNan", "`x / y`, and 0 where `y` is 0.")
equal = binary("Equal", "`x == y`.")
floordiv = binary("FloorDiv", "`x / y`, rounded down.")
floormod = binary("FloorMod", "What `floordiv` leaves over, which has the sign of `y`.")
greater = binary("Greater", "`x > y`.")
greater_equal = binary("GreaterEqual", "`x >= y`.")
less = binary("Less", "`x < y`.")
less_equal = binary("LessEqual", "`x <= y`.")
logical_and = binary("LogicalAnd", "Where both are true.")
logical_or = binary("LogicalOr", "Where either is true.")
maximum = binary("Maximum", "The greater of each pair.")
minimum = binary("Minimum", "The lesser of each pair.")
multiply = binary("Mul", "`x * y`.")
multiply_no_nan = binary("MulNoNan", "`x * y`, and 0 where `y` is 0, even if `x` is not finite.")
not_equal = binary("NotEqual", "`x != y`.")
pow = binary("Pow", "`x ** y`.")
squared_difference = binary("SquaredDifference", "`conj(x - y) * (x - y)`.")
subtract = binary("Sub", "`x - y`.")
xdivy = binary("Xdivy", "`x / y`, and 0 where `x` is 0.")
xlog1py = binary("Xlog1py", "`x * log1p(y)`, and 0 where `x` is 0.")
xlogy = binary("Xlogy", "`x * log(y)`, and 0 where `x` is 0.")


def _pair(x: Any, y: Any) -> tuple[Any, Any]:
    """Both as tensors. A plain value takes the dtype of a tensor beside it."""
    x = operand(x, y.dtype if isinstance(getattr(y, "dtype", None), dtypes.DType) else None)
    return x, operand(y, x.dtype)


def add(x: Any, y: Any, name: str | None = None) -> Tensor:
    """`x + y`. Strings are joined."""
    if type(x) is not Tensor:
        x, y = _pair(x, y)
    return ops.Add(x, y) if x.dtype is dtypes.string else ops.AddV2(x, y)


def truediv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """`x / y`. Integers of up to 16 bits give float32, and wider ones float64."""
    x, y = _pair(x, y)
    if x.dtype is not y.dtype:
        raise TypeError(f"`x` and `y` must share a dtype, but are {x.dtype!r} and {y.dtype!r}.")
    if x.dtype.is_integer:
        dtype = dtypes.float32 if x.dtype.size <= 2 else dtypes.float64
        x, y = as_type(x, dtype), as_type(y, dtype)
    return ops.RealDiv(x, y)


def divide(x: Any, y: Any, name: str | None = None) -> Tensor:
    """`x / y`, as `truediv` gives it."""
    return truediv(x, y)


def logical_xor(x: Any, y: Any, name: str = "LogicalXor") -> Tensor:
    """Where just one is true."""
    return _formulas.logical_xor(x, y)


def atan2(y: Any, x: Any, name: str | None = None) -> Tensor:
    """The angle of the point `(x, y)`, in [-pi, pi]."""
    return ops.Atan2(y, x)


def nextafter(x1: Any, x2: Any, name: str | None = None) -> Tensor:
    """The float that comes after `x1`, on the way to `x2`."""
    return ops.NextAfter(x1, x2)


def igamma(a: Any, x: Any, name: str | None = None) -> Tensor:
    """The regularized lower incomplete gamma function, P."""
    return ops.Igamma(a, x)


def igammac(a: Any, x: Any, name: str | None = None) -> Tensor:
    """The regularized upper incomplete gamma function, Q."""
    return ops.Igammac(a, x)


def polygamma(a: Any, x: Any, name: str | None = None) -> Tensor:
    """The derivative of `digamma` of order `a`."""
    return ops.Polygamma(a, x)


def zeta(x: Any, q: Any, name: str | None = None) -> Tensor:
    """Hurwitz's zeta function: the sum of `(q + n) ** -x` over n = 0, 1, ..."""
    return ops.Zeta(x, q)


def betainc(a: Any, b: Any, x: Any, name: str | None = None) -> Tensor:
    """The regularized incomplete beta function."""
    return ops.Betainc(a, b, x)


def scalar_mul(scalar: Any, x: Any, name: str | None = None) -> Any:
    """`scalar * x`. IndexedSlices stay so."""
    is_slices = isinstance(x, IndexedSlices)
    values = operand(x.values if is_slices else x)
    scalar = convert_to_tensor(scalar, values.dtype)
    if scalar.ndim != 0:
        raise ValueError(f"`scalar` must have no axes, but has shape {scalar.shape}.")
    product = ops.Mul(scalar, values)
    return IndexedSlices(product, x.indices, x.dense_shape) if is_slices else product


@overloadable
def add_n(inputs: Any, name: str | None = None) -> Tensor:
    """The sum of a list of tensors of one shape and dtype."""
    terms = [convert_to_tensor(term) for term in inputs]
    if not terms:
        raise ValueError("`inputs` must hold at least one tensor.")
    return ops.AddN(terms) if len(terms) > 1 else terms[0]


def accumulate_n(
    inputs: Any, shape: Any = None, tensor_dtype: Any = None, name: str | None = None
) -> Tensor:
    """`add_n`, with a check of the shape and dtype."""
    terms = [convert_to_tensor(term) for term in inputs]
    for term in terms:
        term.shape.merge_with(shape).assert_is_compatible_with(terms[0].shape)
        if tensor_dtype is not None and term.dtype != tensor_dtype:
            raise TypeError(f"`tensor_dtype` is {tensor_dtype!r}, but an input is {term.dtype!r}.")
    return add_n(terms)


def polyval(coeffs: Any, x: Any, name: str | None = None) -> Tensor:
    """The polynomial at `x`, given the list of its coefficients from the highest power down."""
    if not isinstance(coeffs, list):
        raise ValueError(f"`coeffs` must be a list, but is a {type(coeffs).__name__}.")
    x = convert_to_tensor(x)
    if not coeffs:
        return ops.ZerosLike(x)
    total, *others = map(convert_to_tensor, coeffs)
    for coefficient in others:
        total = ops.AddV2(coefficient, ops.Mul(total, x))
    return total


adopt(globals())
