from math import inf, nan

import numpy as np

from op_cases import Case, Script, bf16, f32, f64, i8, rand, u8


def magnitudes(case):
    """For vectors that are defined only up to a sign or phase."""
    return Script(case.id, lambda tf: [np.abs(x.numpy()) for x in case.run(tf)])


def values_only(case):
    """TensorFlow leaves the outputs that were not asked for uninitialized."""
    return Script(case.id, lambda tf: case.run(tf)[0])


def einsum(equation, *shapes):
    inputs = [rand(*shape, salt=i) for i, shape in enumerate(shapes)]
    return Case("Einsum", f"{equation}{shapes}", inputs=inputs, equation=equation)


Z = "complex128"
SQUARE = rand(2, 3, 3, dtype=Z, low=-1, high=1) + np.diag([4, 8, 12])
REAL, RHS, TALL = SQUARE.real.copy(), rand(2, 3, 2, dtype=Z), rand(4, 2, dtype="float64")
HERMITIAN = SQUARE @ SQUARE.conj().swapaxes(-1, -2)
SINGULAR, SPOILED = f32([[1, 2], [2, 4]]), f32([[[nan, 1], [1, 1]], [[4, 0], [0, 1]]])
BANDS = rand(2, 4, dtype=Z, low=1, high=2)

PRODUCTS = [
    Case("MatMul", "transposed", a=rand(3, 2), b=rand(4, 3), transpose_a=True, transpose_b=True),
    Case("MatMul", "bfloat16", a=bf16([[1, 2]]), b=bf16([[3], [4]])),
    Case("MatMul", "empty", a=rand(2, 0), b=rand(0, 3)),
    Case("MatMul", "mismatch", a=rand(2, 3), b=rand(2, 3)),
    Case("MatMul", "vector", a=rand(3), b=rand(3, 2)),
    Case("BatchMatMul", "adjoint", x=SQUARE, y=RHS, adj_x=True),
    Case("BatchMatMul", "no-broadcast", x=rand(2, 1, 2), y=rand(1, 2, 1)),
    Case("BatchMatMulV2", "one-matrix", x=rand(2, 2, 3), y=rand(4, 3), adj_y=True),
    Case("BatchMatMulV2", "broadcast", x=rand(2, 1, 1, 3), y=rand(3, 3, 2)),
    Case("BatchMatMulV3", "wider", x=i8([[100, -7]]), y=u8([[200], [3]]), Tout="int32"),
    Case("Cross", "batch", a=rand(2, 3), b=rand(2, 3, salt=1)),
    Case("Cross", "pairs", a=rand(2), b=rand(2)),
    einsum("abc,cde->abde", (2, 2, 3), (3, 2, 2)),
    einsum("aecd,abcd->acbe", (2, 3, 2, 2), (2, 1, 2, 2)),
    einsum("...ij,j...->i...", (2, 1, 2, 3), (3, 4)),
    einsum("iij,kl->l", (2, 2, 3), (2, 3)),
    einsum("ij,jk->ik", (2, 0), (0, 2)),
    einsum("i,->ii", (2,), ()),
    einsum("iji->jij", (2, 3, 2)),
    einsum("ij,jk->ik", (2, 1), (3, 2)),
    einsum("...i->i", (2, 3)),
    einsum("ij->i", (2,)),
]
FACTORIZATIONS = [
    Case("Cholesky", "lower-only", input=np.tril(HERMITIAN)),
    Case("Cholesky", "one-indefinite", input=f32([[[-1]], [[4]]])),
    Case("Cholesky", "not-square", input=rand(2, 3)),
    Case("CholeskyGrad", "batch", l=REAL, grad=rand(2, 3, 3, dtype="float64")),
    Case("Lu", "pivots", input=REAL[:, ::-1], output_idx_type="int64"),
    Case("Lu", "singular", input=SINGULAR),
    magnitudes(Case("Qr", "reduced", input=RHS)),
    Case("Qr", "empty", input=rand(2, 0), full_matrices=True),
    magnitudes(Case("Svd", "reduced", input=RHS)),
    magnitudes(Case("Svd", "nan", input=SPOILED, full_matrices=True)),
    Case("Svd", "empty", input=rand(0, 2), full_matrices=True),
    values_only(Case("Svd", "values", input=TALL, compute_uv=False)),
    magnitudes(Case("SelfAdjointEigV2", "lower-only", input=np.tril(HERMITIAN))),
    values_only(Case("SelfAdjointEigV2", "values", input=REAL, compute_v=False)),
    Case("SelfAdjointEigV2", "nan", input=SPOILED),
    magnitudes(Case("Eig", "complex", input=SQUARE[:, ::-1, ::-1], Tout=Z)),
    values_only(Case("Eig", "turn", input=f64([[0, -1], [1, 0]]), Tout=Z, compute_v=False)),
    Case("Eig", "infinite", input=f64([[inf, 1], [1, 1]]), Tout=Z),
    Case("MatrixDeterminant", "swapped", input=SQUARE[:, ::-1]),
    Case("MatrixDeterminant", "empty", input=rand(2, 0, 0)),
    Case("LogMatrixDeterminant", "huge", input=f64([[0, 1e300], [1e300, 0]])),
    Case("LogMatrixDeterminant", "singular", input=SINGULAR),
    Case("MatrixSquareRoot", "real", input=REAL),
    Case("MatrixSquareRoot", "negative", input=f32([[-1, 0], [0, 4]])),
    Case("MatrixLogarithm", "complex", input=SQUARE * [[[1e-6]], [[-1e6j]]]),
]
SOLVERS = [
    Case("MatrixInverse", "adjoint", input=SQUARE, adjoint=True),
    Case("MatrixInverse", "singular", input=SINGULAR),
    Case("MatrixInverse", "nan", input=SPOILED),
    Case("MatrixSolve", "adjoint", matrix=SQUARE, rhs=RHS, adjoint=True),
    Case("MatrixSolve", "singular", matrix=SINGULAR, rhs=rand(2, 1)),
    Case("MatrixSolve", "no-broadcast", matrix=SQUARE, rhs=RHS[0]),
    Case("MatrixTriangularSolve", "broadcast", matrix=SQUARE[0], rhs=RHS),
    Case("MatrixTriangularSolve", "upper", matrix=SQUARE, rhs=RHS, lower=False, adjoint=True),
    Case("MatrixSolveLs", "tall", matrix=TALL, rhs=TALL[::-1], l2_regularizer=f64(0.5)),
    Case("MatrixSolveLs", "wide", matrix=SQUARE[:, :2], rhs=RHS[:, :2], l2_regularizer=f64(0)),
    *[
        Case(
            "MatrixSolveLs",
            f"deficient-{fast}",
            matrix=f64([[1, 0], [1, 0]]),
            rhs=TALL[:2],
            l2_regularizer=f64(0),
            fast=fast,
        )
        for fast in (True, False)
    ],
    *[
        Case(
            "BandedTriangularSolve",
            f"{lower}-{adjoint}",
            matrix=BANDS,
            rhs=rand(2, 4, 1, dtype=Z),
            lower=lower,
            adjoint=adjoint,
        )
        for lower in (True, False)
        for adjoint in (True, False)
    ],
    Case("BandedTriangularSolve", "singular", matrix=f32([[1, 0]]), rhs=rand(2, 1)),
    Case(
        "TridiagonalMatMul",
        "unused-corners",
        superdiag=f32([[1, 2, nan]]),
        maindiag=rand(1, 3),
        subdiag=f32([[nan, 3, 4]]),
        rhs=rand(3, 2),
    ),
    *[
        Case("TridiagonalSolve", label, diagonals=f32(diagonals), rhs=f32([[1], [2]]), **options)
        for label, diagonals, options in [
            ("pivots", [[2, 9], [0, 1], [9, 3]], {}),
            ("singular", [[1, 0], [1, 1], [0, 1]], {}),
            ("perturbed", [[1, 0], [1, 1], [0, 1]], {"perturb_singular": True}),
        ]
    ],
]
CASES = PRODUCTS + FACTORIZATIONS + SOLVERS
