"""The LinearOperator, whose every method falls back on the dense matrix.

A subclass overrides the underscore methods for which it knows a quicker way.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from tailrace_formats import DType, dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import ensure
from tailrace_tensors._core.shapes import dimensions
from tailrace_tensors._formulas import real_part
from tailrace_tensors._operands import as_type, integers
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors._values.variables import Variable
from tailrace_tensors.linalg._factorizations import (
    broadcast,
    cholesky,
    det,
    eigvalsh,
    rounding_error,
    slogdet,
    svd,
)
from tailrace_tensors.linalg._matrices import diag_part, eye, matrix_transpose
from tailrace_tensors.linalg._products import matmul
from tailrace_tensors.math import abs as magnitude

__all__ = ["LinearOperator"]

Hint = bool | None
_HINTS = ("is_non_singular", "is_self_adjoint", "is_positive_definite", "is_square")


def held(value: Any, rank: int = 0) -> Any:
    """An operator's own tensor, of at least this rank. A variable is read anew on each use."""
    value = value if isinstance(value, Variable) else convert_to_tensor(value)
    if value.shape.rank is None or value.shape.rank < rank:
        raise ValueError(
            f"The operator needs a known number of axes, at least {rank}, but got the shape "
            f"{value.shape}."
        )
    return value


def shared_hints(operators: Sequence[LinearOperator], *hints: str) -> dict[str, bool]:
    """Those of `hints`, or of all hints, that are true of every operator."""
    return {h: True for h in hints or _HINTS if all(getattr(op, h) for op in operators)}


def with_batch(x: Any, batch: Sequence[Any], rank: int = 2) -> Tensor:
    """`x`, whose last `rank` axes are its own, with the others broadcast against `batch`."""
    sizes = dimensions(x)
    return ops.BroadcastTo(x, broadcast(sizes[:-rank], batch) + sizes[-rank:])


def _kinds() -> Any:
    """The package of all the operators, which imports this module and so is imported late."""
    from tailrace_tensors import linalg

    return linalg


class LinearOperator:
    """A batch of matrices. The hints `is_...` are promises: True, False or None for unknown.

    Your own subclass defines `_shape` and `_matmul`, and `_shape_tensor` if sizes can be unknown.
    """

    _sizes: list[Any]
    is_non_singular: Hint
    is_self_adjoint: Hint
    is_positive_definite: Hint

    def __init__(
        self,
        dtype: Any,
        graph_parents: Any = None,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str | None = None,
        parameters: dict[str, Any] | None = None,
    ) -> None:
        if is_positive_definite and is_non_singular is False:
            raise ValueError("A positive definite operator cannot be singular.")
        must_be_square = is_non_singular or is_self_adjoint or is_positive_definite
        if must_be_square and is_square is False:
            raise ValueError("An invertible or self-adjoint operator has to be square.")
        self.dtype: DType = dtypes.as_dtype(dtype) if dtype else dtype
        self.name, self.parameters = name or type(self).__name__, dict(parameters or {})
        self.is_non_singular = is_positive_definite or is_non_singular
        self.is_self_adjoint, self.is_positive_definite = is_self_adjoint, is_positive_definite
        self._is_square = must_be_square or is_square

    def _define(
        self, scope: dict[str, Any], dtype: Any, sizes: Sequence[Any], **facts: Hint
    ) -> None:
        """Set up from a constructor's `locals()`, the shape, and the hints that always hold."""
        given = {key: scope[key] for key in scope if key != "self" and not key.startswith("__")}
        hints = {hint: given.get(hint) for hint in _HINTS}
        for hint, fact in facts.items():
            if fact is not None and hints[hint] not in (None, fact):
                raise ValueError(f"For this {type(self).__name__}, `{hint}` is always {fact}.")
            hints[hint] = hints[hint] if fact is None else fact
        self._sizes = list(sizes)
        LinearOperator.__init__(self, dtype, name=given["name"], parameters=given, **hints)
        if self._is_square and not self.shape[-1:].is_compatible_with(self.shape[-2:-1]):
            raise ValueError(f"{self.name} has to be square, but has shape {self.shape}.")

    def __repr__(self) -> str:
        return f"<tf.linalg.{type(self).__name__} shape={self.shape} dtype={self.dtype.name}>"

    def _shape(self) -> Any:
        return [size if isinstance(size, int) else None for size in self._sizes]

    def _shape_tensor(self) -> Any:
        return self._sizes

    def _dimensions(self) -> list[Any]:
        if self.shape.is_fully_defined():
            return list(self.shape)
        return ops.Unpack(self._shape_tensor(), num=self.tensor_rank)

    @property
    def shape(self) -> TensorShape:
        """The batch's sizes, then the rows, then the columns."""
        return TensorShape(self._shape())

    batch_shape = property(lambda self: self.shape[:-2], doc="The shape without the last two axes.")
    tensor_rank = property(lambda self: self.shape.rank, doc="The number of axes.")
    range_dimension = property(lambda self: self.shape[-2], doc="The number of rows.")
    domain_dimension = property(lambda self: self.shape[-1], doc="The number of columns.")
    H = property(lambda self: self.adjoint(), doc="The adjoint.")

    @property
    def is_square(self) -> Hint:
        """Whether there are as many rows as columns, if that is known."""
        rows, columns = self.shape[-2:]
        return self._is_square if rows is None or columns is None else rows == columns

    def shape_tensor(self, name: str = "shape_tensor") -> Tensor:
        """`shape` as a tensor."""
        return integers(self._dimensions())

    def batch_shape_tensor(self, name: str = "batch_shape_tensor") -> Tensor:
        """`batch_shape` as a tensor."""
        return self.shape_tensor()[:-2]

    def tensor_rank_tensor(self, name: str = "tensor_rank_tensor") -> Tensor:
        """`tensor_rank` as a tensor."""
        return convert_to_tensor(self.tensor_rank)

    def range_dimension_tensor(self, name: str = "range_dimension_tensor") -> Tensor:
        """`range_dimension` as a tensor."""
        return self.shape_tensor()[-2]

    def domain_dimension_tensor(self, name: str = "domain_dimension_tensor") -> Tensor:
        """`domain_dimension` as a tensor."""
        return self.shape_tensor()[-1]

    def _operand(self, x: Any, adjoint_arg: bool, axis: int) -> Tensor:
        """`x` as matrices whose rows match this operator's `axis`."""
        x = convert_to_tensor(x, dtype_hint=self.dtype)
        if x.dtype is not self.dtype:
            raise TypeError(f"{self.name} works on {self.dtype.name}, but got {x.dtype.name}.")
        x = matrix_transpose(x, conjugate=True) if adjoint_arg else x
        if not x.shape[-2:-1].is_compatible_with([self.shape[axis]]):
            raise ValueError(f"{self.name}, of shape {self.shape}, does not fit shape {x.shape}.")
        return x

    def _require_square(self, result: str) -> None:
        if self.is_square is False:
            raise NotImplementedError(f"Only a square operator has {result}, not {self.shape}.")

    def _to_dense(self) -> Tensor:
        *batch, _, columns = self._dimensions()
        return self._matmul(eye(columns, batch_shape=batch, dtype=self.dtype), adjoint=False)

    def to_dense(self, name: str = "to_dense") -> Tensor:
        """The matrices as a tensor."""
        return self._to_dense()

    def _matmul(self, x: Tensor, adjoint: bool) -> Tensor:
        return matmul(self._to_dense(), x, adjoint_a=adjoint)

    def matmul(
        self, x: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "matmul"
    ) -> Any:
        """This operator times the matrices `x`. If `x` is an operator, so is the product."""
        if isinstance(x, LinearOperator):
            factors = [self.H if adjoint else self, x.H if adjoint_arg else x]
            return _kinds().LinearOperatorComposition(factors)
        return self._matmul(self._operand(x, adjoint_arg, -2 if adjoint else -1), adjoint=adjoint)

    def __matmul__(self, other: Any) -> Any:
        return self.matmul(other)

    def _on_vectors(self, method: Callable[..., Any], x: Any, adjoint: bool) -> Any:
        return method(convert_to_tensor(x, dtype_hint=self.dtype)[..., None], adjoint)[..., 0]

    def matvec(self, x: Any, adjoint: bool = False, name: str = "matvec") -> Any:
        """This operator times the vectors `x`."""
        return self._on_vectors(self.matmul, x, adjoint)

    def _solve(self, rhs: Tensor, adjoint: bool) -> Tensor:
        rhs = with_batch(rhs, self._dimensions()[:-2])
        matrix = with_batch(self._to_dense(), dimensions(rhs)[:-2])
        return ops.MatrixSolve(matrix, rhs, adjoint=adjoint)

    def solve(
        self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "solve"
    ) -> Any:
        """The `x` for which `matmul(x)` is `rhs`. If `rhs` is an operator, so is `x`."""
        self._require_square("an exact solution")
        if self.is_non_singular is False:
            raise NotImplementedError("A singular operator has no exact solution.")
        if isinstance(rhs, LinearOperator):
            return self.inverse().matmul(rhs, adjoint, adjoint_arg)
        return self._solve(self._operand(rhs, adjoint_arg, -1), adjoint=adjoint)

    def solvevec(self, rhs: Any, adjoint: bool = False, name: str = "solve") -> Any:
        """The `x` for which `matvec(x)` is `rhs`."""
        return self._on_vectors(self.solve, rhs, adjoint)

    def adjoint(self, name: str = "adjoint") -> LinearOperator:
        """The conjugate transpose."""
        return self if self.is_self_adjoint else _kinds().LinearOperatorAdjoint(self)

    def inverse(self, name: str = "inverse") -> LinearOperator:
        """The inverse."""
        return _kinds().LinearOperatorInversion(self)

    def _cholesky(self) -> LinearOperator:
        return _kinds().LinearOperatorLowerTriangular(cholesky(self._to_dense()), True)

    def cholesky(self, name: str = "cholesky") -> LinearOperator:
        """The lower triangular `L` for which `L @ L.H` is this operator."""
        if not (self.is_self_adjoint and self.is_positive_definite):
            raise ValueError("The operator must be marked as self-adjoint and positive definite.")
        return self._cholesky()

    def __getitem__(self, slices: Any) -> LinearOperator:
        key = slices if isinstance(slices, tuple) else (slices,)
        dense = self._to_dense()[*key, slice(None), slice(None)]
        return _kinds().LinearOperatorFullMatrix(dense, *(getattr(self, hint) for hint in _HINTS))

    def _powers(self) -> Sequence[tuple[LinearOperator, Any]]:
        """Simpler operators, whose determinants, to these powers, multiply to this one's."""
        return ()

    def _determinant(self) -> Tensor:
        factors = [op.determinant() ** as_type(n, self.dtype) for op, n in self._powers()]
        return functools.reduce(ops.Mul, factors) if factors else det(self._to_dense())

    def determinant(self, name: str = "det") -> Tensor:
        """The determinant."""
        self._require_square("a determinant")
        return self._determinant()

    def _log_abs_determinant(self) -> Tensor:
        terms = [op.log_abs_determinant() * as_type(n, self.dtype) for op, n in self._powers()]
        return functools.reduce(ops.AddV2, terms) if terms else slogdet(self._to_dense())[1]

    def log_abs_determinant(self, name: str = "log_abs_det") -> Tensor:
        """The logarithm of the determinant's magnitude."""
        self._require_square("a determinant")
        return self._log_abs_determinant()

    def _diag_part(self) -> Tensor:
        return diag_part(self._to_dense())

    def diag_part(self, name: str = "diag_part") -> Tensor:
        """The main diagonal."""
        return self._diag_part()

    def _trace(self) -> Tensor:
        return ops.Sum(self._diag_part(), -1)

    def trace(self, name: str = "trace") -> Tensor:
        """The sum of the main diagonal."""
        return self._trace()

    def add_to_tensor(self, x: Any, name: str = "add_to_tensor") -> Tensor:
        """The matrices, plus `x`."""
        return self._to_dense() + x

    def _eigvals(self) -> Tensor:
        return eigvalsh(self._to_dense())

    def eigvals(self, name: str = "eigvals") -> Tensor:
        """The eigenvalues of a self-adjoint operator, in no promised order."""
        if not self.is_self_adjoint:
            raise NotImplementedError("The operator must be marked as self-adjoint.")
        return self._eigvals()

    def _singular_values(self) -> Tensor:
        if self.is_self_adjoint:
            return magnitude(self._eigvals())
        return svd(self._to_dense(), compute_uv=False)

    def cond(self, name: str = "cond") -> Tensor:
        """The condition number: the greatest singular value over the least."""
        values = self._singular_values()
        return ops.Max(values, -1) / ops.Min(values, -1)

    def assert_non_singular(self, name: str = "assert_non_singular") -> None:
        """Raise InvalidArgumentError if the operator is singular, to within rounding."""
        values = self._singular_values()
        error = rounding_error(self._dimensions(), self.dtype) * ops.Max(values, -1)
        ensure(ops.Min(values, -1) > error, f"{self.name} is singular.")

    def assert_self_adjoint(self, name: str = "assert_self_adjoint") -> None:
        """Raise InvalidArgumentError unless the operator equals its adjoint exactly."""
        dense = self._to_dense()
        ensure(
            ops.Equal(dense, matrix_transpose(dense, conjugate=True)),
            f"{self.name} is not self-adjoint.",
        )

    def assert_positive_definite(self, name: str = "assert_positive_definite") -> None:
        """Raise InvalidArgumentError unless `x.H @ A @ x` has a positive real part for all `x`."""
        dense = self._to_dense()
        values = real_part(eigvalsh(dense + matrix_transpose(dense, conjugate=True)))
        ensure(values > 0, f"{self.name} is not positive definite.")
