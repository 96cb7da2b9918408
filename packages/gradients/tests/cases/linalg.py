from itertools import product

import numpy as np

from op_cases import Case, Script, f64, rand

FLAGS = list(product((False, True), repeat=2))
Z = "complex128"


def phaseless(op, shape, dtype, **attrs):
    """Squared magnitudes, and a product of the factors: neither depends on the vectors' phases."""

    def run(tf):
        outputs = getattr(tf.raw_ops, op)(input=rand(*shape, dtype=dtype), **attrs)
        results = [y * tf.math.conj(y) for y in outputs]
        if op == "Svd" and not attrs["full_matrices"]:
            results.append(tf.matmul(outputs[1], outputs[2], adjoint_b=True))
        return results

    return Script(f"{op}-{shape}-{dtype}-{any(attrs.values())}", run)


def einsum(equation, *shapes):
    inputs = [rand(*shape, dtype=Z, salt=i) for i, shape in enumerate(shapes)]
    return Case("Einsum", f"complex-{equation}", inputs=inputs, equation=equation)


def cholesky(tf):
    a = tf.constant(rand(2, 3, 4, dtype=Z))
    return tf.raw_ops.Cholesky(input=tf.matmul(a, a, adjoint_b=True))


A, B = rand(2, 2, dtype=Z), rand(2, 2, dtype=Z, salt=1)
BATCH, SQUARE = rand(3, 2, 2, dtype=Z), rand(2, 3, 3, dtype=Z, low=0, high=1) + 3 * np.eye(3)
ROWS = {name: rand(2, 1, 3, dtype=Z, salt=name) for name in ("superdiag", "maindiag", "subdiag")}
CASES = [
    *[Case("MatMul", f"{p}-{q}", a=A, b=B, transpose_a=p, transpose_b=q) for p, q in FLAGS],
    *[Case("BatchMatMulV2", f"weight-{p}-{q}", x=BATCH, y=B, adj_x=p, adj_y=q) for p, q in FLAGS],
    Case("BatchMatMulV3", "left-weight", x=A, y=BATCH, Tout=Z),
    einsum("...a,ab->...b", (2, 1, 3), (3, 2)),
    einsum("a...b,...bb->...", (2, 1, 3), (2, 2, 3, 3)),
    einsum("a...a->a...", (2, 3, 2)),
    einsum("ab,cd->", (2, 3), (1, 2)),
    Script("Cholesky-gram", cholesky),
    *[
        phaseless(op, shape, dtype, full_matrices=is_full)
        for op in ("Qr", "Svd")
        for shape, is_full in [((2, 2), True), ((2, 3), True), ((2, 4), False), ((2, 4, 2), False)]
        for dtype in ("float64", Z)
    ],
    phaseless("Svd", (3, 2), "float64", full_matrices=True),
    phaseless("SelfAdjointEigV2", (2, 3, 3), "float64"),
    phaseless("SelfAdjointEigV2", (3, 3), Z),
    Script(
        "Eig-real",
        lambda tf: [
            y * tf.math.conj(y)
            for y in tf.raw_ops.Eig(input=f64([[1, 0.3, 0], [0.2, 4, 1], [0, 0.5, 9]]), Tout=Z)
        ],
    ),
    Case("MatrixSquareRoot", "complex", input=SQUARE),
    Case("MatrixSquareRoot", "identity", input=np.eye(2)),
    Case("MatrixInverse", "plain", input=SQUARE),
    Case("MatrixSolve", "plain", matrix=SQUARE, rhs=SQUARE[::-1, :, :1]),
    Case("LogMatrixDeterminant", "complex", input=SQUARE),
    Case("MatrixSolveLs", "complex", matrix=SQUARE[..., :2], rhs=SQUARE, l2_regularizer=f64(0.5)),
    Case("TridiagonalMatMul", "complex", **ROWS, rhs=SQUARE),
    Case(
        "TridiagonalSolve", "batch", diagonals=SQUARE.real + f64([[0], [5], [0]]), rhs=SQUARE.imag
    ),
]
DIFFERENT = {"TridiagonalSolve-singular": "The unused corners get 0 here, and NaN in TensorFlow."}
