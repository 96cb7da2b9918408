"""The exponential, logarithm and square root of a matrix."""

from __future__ import annotations

import math
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.control import while_loop
from tailrace_tensors._core.shapes import dimension, shaped
from tailrace_tensors._factories import adopt, of_input
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.linalg._matrices import eye
from tailrace_tensors.math import abs as magnitude
from tailrace_tensors.math import reduce_max

__all__ = ["expm", "logm", "sqrtm"]

# Padé's approximant of this degree is exact to 64 bits up to this norm (Higham, 2005).
_DEGREE, _REACH = 13, 5.37

logm = of_input("MatrixLogarithm", "The principal logarithm of a complex matrix.")
sqrtm = of_input("MatrixSquareRoot", "The principal square root of a matrix.")


def expm(input: Any, name: str | None = None) -> Tensor:
    """The exponential of a matrix: that of a small fraction of it, squared again and again."""
    given = convert_to_tensor(input)
    if given.shape.num_elements() == 0:
        return given
    x = as_type(given, dtypes.complex128 if given.dtype.is_complex else dtypes.float64)
    norm = ops.Max(ops.Sum(magnitude(x), -2, keep_dims=True), -1, keep_dims=True)
    is_finite = ops.IsFinite(norm)
    squarings = ops.Ceil(ops.Log(ops.Maximum(norm / _REACH, 1)) / math.log(2))
    squarings = ops.StopGradient(ops.SelectV2(is_finite, squarings, 0))
    x = ops.SelectV2(is_finite, x, 0) / as_type(2**squarings, x.dtype)
    numerator = denominator = term = eye(dimension(x, -1), dtype=x.dtype)
    for k in range(_DEGREE):
        term = term @ x * ((_DEGREE - k) / (2 * _DEGREE - k) / (k + 1))
        numerator, denominator = numerator + term, denominator + (term if k % 2 else -term)
    result = ops.MatrixSolve(denominator, numerator)

    def squared(i: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        return i + 1, shaped(ops.SelectV2(i < squarings, y @ y, y), y.shape)

    most = reduce_max(squarings)
    _, result = while_loop(lambda i, _: i < most, squared, (ops.ZerosLike(most), result))
    return shaped(as_type(ops.SelectV2(is_finite, result, math.nan), given.dtype), given.shape)


adopt(globals())
