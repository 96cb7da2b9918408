"""Operators that convolve, and so multiply by way of the Fourier transform."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from tailrace_formats import DType, dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import ensure
from tailrace_tensors._core.shapes import dimensions
from tailrace_tensors._formulas import conjugate, real_part
from tailrace_tensors._operands import as_type, integers
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.tensors import Tensor
from tailrace_tensors.linalg._factorizations import (
    broadcast,
    rounding_error,
)
from tailrace_tensors.linalg._matrices import matrix_transpose
from tailrace_tensors.linalg._operators.base import Hint, LinearOperator, held
from tailrace_tensors.math import abs as magnitude

__all__ = [
    "LinearOperatorCirculant", "LinearOperatorCirculant2D", "LinearOperatorCirculant3D",
    "LinearOperatorToeplitz",
]  # fmt: skip


def _complex(x: Any) -> Tensor:
    return as_type(
        x, dtypes.complex128 if x.dtype.real_dtype is dtypes.float64 else dtypes.complex64
    )


def _in_dtype(x: Tensor, dtype: DType) -> Tensor:
    return as_type(x if dtype.is_complex else real_part(x), dtype)


class LinearOperatorCirculant(LinearOperator):
    """The circular convolution that multiplies a vector's Fourier transform by `spectrum`."""

    block_depth = 1

    def __init__(
        self,
        spectrum: Any,
        input_output_dtype: Any = dtypes.complex64,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = True,
        name: str = "LinearOperatorCirculant",
    ) -> None:
        self._define_circulant(locals())

    def _define_circulant(self, scope: dict[str, Any]) -> None:
        self.spectrum = held(scope["spectrum"], self.block_depth)
        sizes = dimensions(self.spectrum)
        self._block = sizes[-self.block_depth :]
        sizes[-self.block_depth :] = [math.prod(self._block)] * 2
        is_real = None if self.spectrum.dtype.is_complex else True
        self._define(
            scope, scope["input_output_dtype"], sizes, is_self_adjoint=is_real, is_square=True
        )

    @property
    def block_shape(self) -> TensorShape:
        """The shape of the grid on which a vector is convolved."""
        return self.spectrum.shape[-self.block_depth :]

    def block_shape_tensor(self) -> Tensor:
        """`block_shape` as a tensor."""
        return integers(self._block)

    def _transform(self, op: str, x: Any) -> Tensor:
        return getattr(ops, f"{op}{self.block_depth}D".removesuffix("1D"))(_complex(x))

    def _flat(self, grids: Any) -> Tensor:
        return ops.Reshape(grids, [*dimensions(grids)[: -self.block_depth], self._sizes[-1]])

    def convolution_kernel(self, name: str = "convolution_kernel") -> Tensor:
        """The inverse Fourier transform of the spectrum."""
        return _in_dtype(self._transform("IFFT", self.spectrum), self.dtype)

    def assert_hermitian_spectrum(self, name: str = "assert_hermitian_spectrum") -> None:
        """Raise InvalidArgumentError unless the kernel is real, to within rounding."""
        kernel = self._transform("IFFT", self.spectrum)
        imaginary = magnitude(kernel - conjugate(kernel)) / 2
        ensure(
            imaginary < rounding_error(self._sizes, kernel.dtype), "The spectrum is not Hermitian."
        )

    def _filtered(self, x: Tensor, adjoint: bool, apply: Callable[..., Tensor]) -> Tensor:
        *batch, _, columns = dimensions(x)
        grids = self._transform(
            "FFT", ops.Reshape(matrix_transpose(x), [*batch, columns, *self._block])
        )
        spectrum = ops.ExpandDims(as_type(self.spectrum, grids.dtype), -self.block_depth - 1)
        grids = self._transform("IFFT", apply(grids, conjugate(spectrum) if adjoint else spectrum))
        return _in_dtype(matrix_transpose(self._flat(grids)), self.dtype)

    def _matmul(self, x: Tensor, adjoint: bool) -> Tensor:
        return self._filtered(x, adjoint, ops.Mul)

    def _solve(self, rhs: Tensor, adjoint: bool) -> Tensor:
        return self._filtered(rhs, adjoint, ops.RealDiv)

    def _eigvals(self) -> Tensor:
        return self._flat(self.spectrum)

    def _singular_values(self) -> Tensor:
        return magnitude(self._eigvals())

    def _diag_part(self) -> Tensor:
        mean = ops.Mean(self._eigvals(), -1, keep_dims=True)
        return ops.BroadcastTo(_in_dtype(mean, self.dtype), self._sizes[:-1])

    def _determinant(self) -> Tensor:
        return _in_dtype(ops.Prod(self._eigvals(), -1), self.dtype)

    def _log_abs_determinant(self) -> Tensor:
        return as_type(ops.Sum(ops.Log(self._singular_values()), -1), self.dtype)


class LinearOperatorCirculant2D(LinearOperatorCirculant):
    """The circular convolution of vectors that are flattened grids of two axes."""

    block_depth = 2

    def __init__(
        self,
        spectrum: Any,
        input_output_dtype: Any = dtypes.complex64,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = True,
        name: str = "LinearOperatorCirculant2D",
    ) -> None:
        self._define_circulant(locals())


class LinearOperatorCirculant3D(LinearOperatorCirculant):
    """The circular convolution of vectors that are flattened grids of three axes."""

    block_depth = 3

    def __init__(
        self,
        spectrum: Any,
        input_output_dtype: Any = dtypes.complex64,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = True,
        name: str = "LinearOperatorCirculant3D",
    ) -> None:
        self._define_circulant(locals())


class LinearOperatorToeplitz(LinearOperator):
    """The matrix with constant diagonals, from its first column and row. `row[0]` is unused."""

    def __init__(
        self,
        col: Any,
        row: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorToeplitz",
    ) -> None:
        self.col, self.row = held(col, 1), held(row, 1)
        self._define(
            locals(),
            self.col.dtype,
            [
                *broadcast(dimensions(col)[:-1], dimensions(row)[:-1]),
                dimensions(col)[-1],
                dimensions(row)[-1],
            ],
            is_square=True,
        )

    def _kernel(self) -> Tensor:
        """The first column of the circulant matrix of twice the size with this in its corner."""
        col, row = (ops.BroadcastTo(x, self._sizes[:-1]) for x in (self.col, self.row))
        return ops.ConcatV2([col, ops.ZerosLike(col[..., :1]), row[..., :0:-1]], -1)

    def _to_dense(self) -> Tensor:
        places = ops.Range(0, self._sizes[-1], 1)
        return ops.GatherV2(self._kernel(), (places[:, None] - places) % (2 * self._sizes[-1]), -1)

    def _matmul(self, x: Tensor, adjoint: bool) -> Tensor:
        circulant = LinearOperatorCirculant(ops.FFT(_complex(self._kernel())), self.dtype)
        padded = ops.ConcatV2([x, ops.ZerosLike(x)], -2)
        return circulant.matmul(padded, adjoint)[..., : self._sizes[-1], :]

    def _diag_part(self) -> Tensor:
        return ops.BroadcastTo(self.col[..., :1], self._sizes[:-1])
