"""`tf.linalg`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_tensors.linalg import (
    LinearOperator, LinearOperatorAdjoint, LinearOperatorBlockDiag,
    LinearOperatorBlockLowerTriangular, LinearOperatorCirculant, LinearOperatorCirculant2D,
    LinearOperatorCirculant3D, LinearOperatorComposition, LinearOperatorDiag,
    LinearOperatorFullMatrix, LinearOperatorHouseholder, LinearOperatorIdentity,
    LinearOperatorInversion, LinearOperatorKronecker, LinearOperatorLowRankUpdate,
    LinearOperatorLowerTriangular, LinearOperatorPermutation, LinearOperatorScaledIdentity,
    LinearOperatorToeplitz, LinearOperatorTridiag, LinearOperatorZeros, adjoint, band_part,
    banded_triangular_solve, cholesky, cholesky_solve, cross, det, diag, diag_part, eig, eigh,
    eigh_tridiagonal, eigvals, eigvalsh, einsum, expm, eye, global_norm, inv, l2_normalize, logdet,
    logm, lstsq, lu, lu_matrix_inverse, lu_reconstruct, lu_solve, matmul, matrix_rank,
    matrix_transpose, matvec, norm, normalize, pinv, qr, set_diag, slogdet, solve, sqrtm, svd,
    tensor_diag, tensor_diag_part, tensordot, trace, triangular_solve, tridiagonal_matmul,
    tridiagonal_solve,
)

__all__ = [
    "LinearOperator", "LinearOperatorAdjoint", "LinearOperatorBlockDiag",
    "LinearOperatorBlockLowerTriangular", "LinearOperatorCirculant", "LinearOperatorCirculant2D",
    "LinearOperatorCirculant3D", "LinearOperatorComposition", "LinearOperatorDiag",
    "LinearOperatorFullMatrix", "LinearOperatorHouseholder", "LinearOperatorIdentity",
    "LinearOperatorInversion", "LinearOperatorKronecker", "LinearOperatorLowRankUpdate",
    "LinearOperatorLowerTriangular", "LinearOperatorPermutation", "LinearOperatorScaledIdentity",
    "LinearOperatorToeplitz", "LinearOperatorTridiag", "LinearOperatorZeros", "adjoint",
    "band_part", "banded_triangular_solve", "cholesky", "cholesky_solve", "cross", "det", "diag",
    "diag_part", "eig", "eigh", "eigh_tridiagonal", "eigvals", "eigvalsh", "einsum", "experimental",
    "expm", "eye", "global_norm", "inv", "l2_normalize", "logdet", "logm", "lstsq", "lu",
    "lu_matrix_inverse", "lu_reconstruct", "lu_solve", "matmul", "matrix_rank", "matrix_transpose",
    "matvec", "norm", "normalize", "pinv", "qr", "set_diag", "slogdet", "solve", "sqrtm", "svd",
    "tensor_diag", "tensor_diag_part", "tensordot", "trace", "triangular_solve",
    "tridiagonal_matmul", "tridiagonal_solve",
]

if TYPE_CHECKING:
    from tailrace.linalg import experimental
else:
    __getattr__ = fallback(__name__)
