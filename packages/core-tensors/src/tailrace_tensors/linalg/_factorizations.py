"""Factorizations of matrices, and what is read from them."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from tailrace_formats import DType, dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._assertions import ensure
from tailrace_tensors._core.shapes import dimension, inner_shape, joined, larger, outer_shape
from tailrace_tensors._factories import adopt, of_input
from tailrace_tensors._formulas import conjugate, real_part
from tailrace_tensors._operands import as_type, integers
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.linalg._matrices import band_part, diag, diag_part, set_diag

__all__ = [
    "cholesky", "det", "eig", "eigh", "eigh_tridiagonal", "eigvals", "eigvalsh",
    "logdet", "lu", "lu_reconstruct", "matrix_rank", "qr",
    "slogdet", "svd",
]  # fmt: skip

cholesky = of_input("Cholesky", "The lower triangular `L` for which `L @ adjoint(L)` is the input.")
det = of_input("MatrixDeterminant", "The determinant.")


def slogdet(input: Any, name: str | None = None) -> Any:
    """The determinant's `sign` and its `log_abs_determinant`."""
    return ops.LogMatrixDeterminant(input)


def logdet(matrix: Any, name: str | None = None) -> Tensor:
    """The logarithm of a Hermitian positive definite matrix's determinant."""
    return 2 * ops.Sum(ops.Log(real_part(diag_part(cholesky(matrix)))), -1)


def qr(input: Any, full_matrices: bool = False, name: str | None = None) -> Any:
    """The orthonormal `q` and the upper triangular `r` whose product is the input."""
    return ops.Qr(input, full_matrices=full_matrices)


def lu(input: Any, output_idx_type: Any = dtypes.int32, name: str | None = None) -> Any:
    """Both triangular factors in one matrix, `lu`, and the order of its rows, `p`."""
    return ops.Lu(input, output_idx_type=output_idx_type)


def lu_reconstruct(
    lower_upper: Any, perm: Any, validate_args: bool = False, name: str | None = None
) -> Tensor:
    """The matrix that `lu` was given."""
    factors = convert_to_tensor(lower_upper, dtype_hint=dtypes.float32)
    product = unit_lower(factors) @ band_part(factors, 0, -1)
    return rows_in_order(product, inverse_order(perm))


def unit_lower(factors: Tensor) -> Tensor:
    return set_diag(band_part(factors, -1, 0), ops.OnesLike(diag_part(factors)))


def inverse_order(perm: Any) -> Tensor:
    """`invert_permutation`, for a batch."""
    return ops.TopKV2(ops.Neg(perm), dimension(perm, -1)).indices


def rows_in_order(x: Tensor, order: Any) -> Tensor:
    """Row `order[..., i]` of each matrix, as row i. The batches broadcast."""
    order = convert_to_tensor(order)
    batch = ops.BroadcastArgs(*(joined(outer_shape(*pair)) for pair in ((x, -2), (order, -1))))
    rows, columns = dimension(x, -2), dimension(x, -1)
    x = ops.Reshape(ops.BroadcastTo(x, joined(batch, [rows, columns])), [-1, rows, columns])
    order = ops.Reshape(ops.BroadcastTo(order, joined(batch, [rows])), [-1, rows])
    return ops.Reshape(ops.GatherV2(x, order, 1, batch_dims=1), joined(batch, [rows, columns]))


def broadcast(*shapes: Sequence[Any]) -> list[Any]:
    """The sizes, as `dimensions` gives them, that these broadcast to."""
    if all(isinstance(size, int) for shape in shapes for size in shape):
        return list(np.broadcast_shapes(*map(tuple, shapes)))
    sizes = functools.reduce(ops.BroadcastArgs, map(integers, shapes))
    return ops.Unpack(sizes, num=max(map(len, shapes)))


def svd(
    tensor: Any, full_matrices: bool = False, compute_uv: bool = True, name: str | None = None
) -> Any:
    """`s, u, v`, for which the input is `u @ diag(s) @ adjoint(v)`; or `s` alone."""
    s, u, v = ops.Svd(tensor, compute_uv=compute_uv, full_matrices=full_matrices)
    return (real_part(s), u, v) if compute_uv else real_part(s)


def matrix_rank(
    a: Any, tol: Any = None, validate_args: bool = False, name: str | None = None
) -> Tensor:
    """How many singular values exceed `tol`, which by default allows for rounding."""
    a = convert_to_tensor(a, dtype_hint=dtypes.float32)
    s = svd(a, compute_uv=False)
    if tol is None:
        tol = rounding_error(inner_shape(a, -2), a.dtype) * ops.Max(s, -1, keep_dims=True)
    return ops.Sum(as_type(s > tol, dtypes.int32), -1)


def rounding_error(sizes: Any, dtype: DType) -> Tensor:
    """The relative error to expect in a matrix's singular values."""
    return as_type(larger(sizes[-2], sizes[-1]), dtype.real_dtype) * float(np.finfo(dtype.np).eps)


def _eig(tensor: Any, compute_v: bool) -> Any:
    x = convert_to_tensor(tensor)
    wide = x.dtype.real_dtype is dtypes.float64
    return ops.Eig(x, compute_v=compute_v, Tout=dtypes.complex128 if wide else dtypes.complex64)


def eig(tensor: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The eigenvalues, and the eigenvectors as columns. Both are complex."""
    return tuple(_eig(tensor, True))


def eigvals(tensor: Any, name: str | None = None) -> Tensor:
    """The eigenvalues, which are complex."""
    return _eig(tensor, False).e


def eigh(tensor: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """A Hermitian matrix's rising eigenvalues, and its eigenvectors as columns."""
    return tuple(ops.SelfAdjointEigV2(tensor))


def eigvalsh(tensor: Any, name: str | None = None) -> Tensor:
    """A Hermitian matrix's rising eigenvalues."""
    return ops.SelfAdjointEigV2(tensor, compute_v=False).e


def eigh_tridiagonal(
    alpha: Any,
    beta: Any,
    eigvals_only: bool = True,
    select: str = "a",
    select_range: Any = None,
    tol: Any = None,
    name: str | None = None,
) -> Any:
    """`eigh` of the matrix with `alpha` on its diagonal and `beta` above, which is built whole.

    `select` takes all ("a"), the indices in [low, high] ("i"), or the values in (low, high] ("v").
    """
    if select not in ("a", "i", "v"):
        raise ValueError(f"`select` must be 'a', 'i' or 'v', but is {select!r}.")
    matrix = set_diag(diag(alpha), conjugate(convert_to_tensor(beta)), k=-1)
    values, vectors = ops.SelfAdjointEigV2(matrix, compute_v=not eigvals_only)
    values = real_part(values)
    chosen = ops.Range(0, dimension(values, 0), 1)
    if select != "a":
        low, high = select_range[0], select_range[1]
        ensure(ops.LessEqual(low, high), "`select_range` must not be empty.")
        if select == "i":
            chosen = ops.Range(low, high + 1, 1)
        else:
            chosen = ops.Where((values > low) & (values <= high))[:, 0]
    values = ops.GatherV2(values, chosen, 0)
    return values if eigvals_only else (values, ops.GatherV2(vectors, chosen, 1))


adopt(globals())
