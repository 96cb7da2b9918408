"""Operators that hold the elements of a matrix: all of them, or those that its structure needs."""

from __future__ import annotations

from typing import Any

import numpy as np

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import ensure
from tailrace_tensors._core.shapes import dimensions, size_of, static_value
from tailrace_tensors._formulas import conjugate, real_part
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.linalg._factorizations import (
    broadcast,
    inverse_order,
    rows_in_order,
)
from tailrace_tensors.linalg._matrices import band_part, diag
from tailrace_tensors.linalg._operators.base import Hint, LinearOperator, held, with_batch
from tailrace_tensors.linalg._products import matmul
from tailrace_tensors.linalg._solvers import (
    compact_diagonals,
    triangular_solve,
    tridiagonal_matmul,
    tridiagonal_solve,
)
from tailrace_tensors.math import abs as magnitude

__all__ = [
    "LinearOperatorDiag", "LinearOperatorFullMatrix", "LinearOperatorHouseholder",
    "LinearOperatorIdentity", "LinearOperatorLowerTriangular", "LinearOperatorPermutation",
    "LinearOperatorScaledIdentity", "LinearOperatorTridiag", "LinearOperatorZeros",
]  # fmt: skip


class LinearOperatorFullMatrix(LinearOperator):
    """Any matrix."""

    def __init__(
        self,
        matrix: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorFullMatrix",
    ) -> None:
        self.matrix = held(matrix, 2)
        if not (self.matrix.dtype.is_floating or self.matrix.dtype.is_complex):
            raise TypeError(f"The matrix must be real or complex, but is {self.matrix.dtype.name}.")
        self._define(locals(), self.matrix.dtype, dimensions(self.matrix))

    def _to_dense(self) -> Tensor:
        return convert_to_tensor(self.matrix)


class _Triangular(LinearOperator):
    """An operator whose eigenvalues are on its diagonal."""

    def _eigvals(self) -> Tensor:
        return self._diag_part()

    def _determinant(self) -> Tensor:
        return ops.Prod(self._diag_part(), -1)

    def _log_abs_determinant(self) -> Tensor:
        return as_type(ops.Sum(ops.Log(magnitude(self._diag_part())), -1), self.dtype)

    def assert_non_singular(self, name: str = "assert_non_singular") -> None:
        ensure(self._diag_part() != 0, f"{self.name} is singular: its diagonal has a 0.")


class LinearOperatorLowerTriangular(_Triangular):
    """The lower triangle of `tril`."""

    def __init__(
        self,
        tril: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorLowerTriangular",
    ) -> None:
        self.tril = held(tril, 2)
        self._define(locals(), self.tril.dtype, dimensions(self.tril), is_square=True)

    def _to_dense(self) -> Tensor:
        return band_part(self.tril, -1, 0)

    def _solve(self, rhs: Tensor, adjoint: bool) -> Tensor:
        return triangular_solve(self.tril, rhs, adjoint=adjoint)


class _Diagonal(_Triangular):
    """An operator that `_diag_part` defines."""

    def _to_dense(self) -> Tensor:
        return diag(self._diag_part(), num_rows=self._sizes[-2], num_cols=self._sizes[-1])

    def _scales(self, adjoint: bool) -> Tensor:
        return (conjugate(self._diag_part()) if adjoint else self._diag_part())[..., None]

    def _matmul(self, x: Tensor, adjoint: bool) -> Tensor:
        return self._scales(adjoint) * x

    def _solve(self, rhs: Tensor, adjoint: bool) -> Tensor:
        return rhs / self._scales(adjoint)

    def _cholesky(self) -> LinearOperator:
        return LinearOperatorDiag(ops.Sqrt(self._diag_part()), True, True, True)

    def assert_positive_definite(self, name: str = "assert_positive_definite") -> None:
        ensure(real_part(self._diag_part()) > 0, f"{self.name} is not positive definite.")


def _if_real(x: Any) -> Hint:
    return None if x.dtype.is_complex else True


class LinearOperatorDiag(_Diagonal):
    """The diagonal matrix with `diag` on its diagonal."""

    def __init__(
        self,
        diag: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorDiag",
    ) -> None:
        self.diag = held(diag, 1)
        self._define(
            locals(),
            self.diag.dtype,
            _square(self.diag),
            is_self_adjoint=_if_real(self.diag),
            is_square=True,
        )

    def _diag_part(self) -> Tensor:
        return convert_to_tensor(self.diag)


def _square(vectors: Any) -> list[Any]:
    """The sizes of square matrices that have one row for each element of a vector."""
    sizes = dimensions(vectors)
    return [*sizes, sizes[-1]]


def _sizes(batch_shape: Any, rows: Any, columns: Any) -> list[Any]:
    batch = as_type([] if batch_shape is None else batch_shape, dtypes.int32)
    sizes = list(map(size_of, [*ops.Unpack(batch, num=batch.shape[0]), rows, columns]))
    TensorShape([size for size in sizes if isinstance(size, int)])  # It refuses a negative size.
    return sizes


class _Multiple(_Diagonal):
    """`multiplier` times the identity."""

    multiplier: Any

    def _diag_part(self) -> Tensor:
        *batch, rows, columns = self._sizes
        return ops.BroadcastTo(self.multiplier[..., None], [*batch, ops.Minimum(rows, columns)])

    def add_to_tensor(self, mat: Any, name: str = "add_to_tensor") -> Tensor:
        return super().add_to_tensor(mat)


class LinearOperatorScaledIdentity(_Multiple):
    """The identity times `multiplier`, whose shape is the batch's."""

    def __init__(
        self,
        num_rows: Any,
        multiplier: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorScaledIdentity",
    ) -> None:
        self.multiplier = held(multiplier)
        self._define(
            locals(),
            self.multiplier.dtype,
            _sizes(dimensions(multiplier), num_rows, num_rows),
            is_self_adjoint=_if_real(self.multiplier),
            is_square=True,
        )


class LinearOperatorIdentity(_Multiple):
    """The identity."""

    def __init__(
        self,
        num_rows: Any,
        batch_shape: Any = None,
        dtype: Any = None,
        is_non_singular: Hint = True,
        is_self_adjoint: Hint = True,
        is_positive_definite: Hint = True,
        is_square: Hint = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorIdentity",
    ) -> None:
        self.multiplier = convert_to_tensor(1, dtype or dtypes.float32)
        self._define(
            locals(),
            self.multiplier.dtype,
            _sizes(batch_shape, num_rows, num_rows),
            is_self_adjoint=True,
            is_positive_definite=True,
        )


class LinearOperatorZeros(_Multiple):
    """The matrix of zeros."""

    def __init__(
        self,
        num_rows: Any,
        num_columns: Any = None,
        batch_shape: Any = None,
        dtype: Any = None,
        is_non_singular: Hint = False,
        is_self_adjoint: Hint = True,
        is_positive_definite: Hint = False,
        is_square: Hint = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorZeros",
    ) -> None:
        self.multiplier = convert_to_tensor(0, dtype or dtypes.float32)
        self._define(
            locals(),
            self.multiplier.dtype,
            _sizes(batch_shape, num_rows, num_rows if num_columns is None else num_columns),
            is_non_singular=False,
        )

    def _matmul(self, x: Tensor, adjoint: bool) -> Tensor:
        *batch, _, columns = dimensions(x)
        sizes = [*broadcast(batch, self._sizes[:-2]), self._sizes[-1 if adjoint else -2], columns]
        return ops.Fill(sizes, self.multiplier)


class LinearOperatorTridiag(LinearOperator):
    """Three diagonals, in a format of `tridiagonal_solve`."""

    def __init__(
        self,
        diagonals: Any,
        diagonals_format: str = "compact",
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorTridiag",
    ) -> None:
        self.diagonals = (
            list(map(held, diagonals)) if diagonals_format == "sequence" else held(diagonals, 2)
        )
        self.diagonals_format = diagonals_format
        self._define(locals(), self._diag_part().dtype, _square(self._diag_part()), is_square=True)

    def _compact(self, adjoint: bool = False) -> Tensor:
        rows = compact_diagonals(self.diagonals, self.diagonals_format)
        if not adjoint:
            return rows
        above, main, below = ops.Unpack(conjugate(rows), num=3, axis=-2)
        return ops.Pack([ops.Roll(below, -1, -1), main, ops.Roll(above, 1, -1)], axis=-2)

    def _diag_part(self) -> Tensor:
        return self._compact()[..., 1, :]

    def _aligned(self, x: Tensor, adjoint: bool) -> tuple[Tensor, Tensor]:
        x = with_batch(x, self._sizes[:-2])
        return with_batch(self._compact(adjoint), dimensions(x)[:-2]), x

    def _matmul(self, x: Tensor, adjoint: bool) -> Tensor:
        return tridiagonal_matmul(*self._aligned(x, adjoint))

    def _solve(self, rhs: Tensor, adjoint: bool) -> Tensor:
        return tridiagonal_solve(*self._aligned(rhs, adjoint))


class _Unitary(LinearOperator):
    """An operator whose adjoint is its inverse."""

    def _solve(self, rhs: Tensor, adjoint: bool) -> Tensor:
        return self._matmul(rhs, not adjoint)

    def _log_abs_determinant(self) -> Tensor:
        return ops.Fill(self.batch_shape_tensor(), as_type(0, self.dtype))


class LinearOperatorHouseholder(_Unitary):
    """The reflection that reverses `reflection_axis`."""

    def __init__(
        self,
        reflection_axis: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorHouseholder",
    ) -> None:
        self.reflection_axis = held(reflection_axis, 1)
        self._define(
            locals(),
            self.reflection_axis.dtype,
            _square(self.reflection_axis),
            is_self_adjoint=True,
            is_positive_definite=False,
        )

    def _matmul(self, x: Tensor, adjoint: bool) -> Tensor:
        v = self.reflection_axis[..., None]
        return x - 2 * v * matmul(v, x, adjoint_a=True) / matmul(v, v, adjoint_a=True)

    def _determinant(self) -> Tensor:
        return ops.Fill(self.batch_shape_tensor(), as_type(-1, self.dtype))


class LinearOperatorPermutation(_Unitary):
    """The matrix that takes row `perm[i]` to row i."""

    def __init__(
        self,
        perm: Any,
        dtype: Any = dtypes.float32,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorPermutation",
    ) -> None:
        self.perm = held(perm, 1)
        if not self.perm.dtype.is_integer:
            raise TypeError(f"`perm` must hold integers, but is {self.perm.dtype.name}.")
        if not _may_be_permutation(static_value(self.perm)):
            raise ValueError("`perm` must hold each of 0, 1, ... once along its last axis.")
        self._define(locals(), dtype, _square(self.perm), is_square=True)

    def _matmul(self, x: Tensor, adjoint: bool) -> Tensor:
        return rows_in_order(x, inverse_order(self.perm) if adjoint else self.perm)


def _may_be_permutation(value: Any) -> bool:
    return value is None or (np.sort(value) == np.arange(value.shape[-1])).all()
