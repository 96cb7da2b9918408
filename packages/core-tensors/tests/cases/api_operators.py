"""Each LinearOperator, through every method that has a result for it."""

import numpy as np

from op_cases import Script, c128, f64, rand


def matrix(*shape, dtype="float64", salt=0):
    return rand(*shape, dtype=dtype, salt=salt) + 4 * np.eye(*shape[-2:], dtype=dtype)


A, B, Z = matrix(2, 2, 2), matrix(3, 3), matrix(2, 2, dtype="complex128")
V, U = f64(rand(2, 3, low=1)), f64(rand(3, 2))


def results(tf, op):
    (rows, columns), dtype = op.shape[-2:], op.dtype.name
    x, y = (tf.constant(rand(size, 2, dtype=dtype)) for size in (columns, rows))
    hints = (op.is_non_singular, op.is_self_adjoint, op.is_positive_definite, op.is_square)
    found = [
        [repr(hint) for hint in hints], op.shape_tensor(), op.batch_shape_tensor(),
        op.range_dimension_tensor(), op.domain_dimension_tensor(), op.tensor_rank_tensor(),
        op.to_dense(), op @ x, op.matmul(tf.linalg.adjoint(y), True, True), op.matvec(x[:, 0]),
        op.diag_part(),
    ]  # fmt: skip
    if op.is_square:
        found += [op.trace(), op.determinant(), op.add_to_tensor(x[:, :1] + 0 * op.to_dense())]
    if op.is_square and op.is_non_singular is not False:
        found += [op.solve(y), op.solvevec(y[:, 0], True), op.log_abs_determinant(), op.cond()]
    return found


def operator(label, make):
    return Script(label, lambda tf: results(tf, make(Kinds(tf)))).within(1e-6)


class Kinds:
    """The operators' classes, without their prefix."""

    def __init__(self, tf):
        self.linalg = tf.linalg

    def __getattr__(self, name):
        return getattr(self.linalg, f"LinearOperator{name}")


def derived(tf):
    k = Kinds(tf)
    op, diagonal = k.FullMatrix(B @ B.T, True, True, True), k.Diag(V, is_positive_definite=True)
    made = [op.cholesky(), op.inverse(), op @ diagonal, op.solve(diagonal), diagonal.cholesky()]
    made += [k.FullMatrix(Z).H, diagonal[1], tf.linalg.matmul(op, op), tf.linalg.adjoint(op)]
    checks = [op.assert_non_singular(), op.assert_self_adjoint(), op.assert_positive_definite()]
    return [m.to_dense() for m in made], op.eigvals(), tf.linalg.solve(op, U), len(checks)


def blockwise(tf):
    k = Kinds(tf)
    op, parts = k.BlockDiag([k.FullMatrix(A), k.Diag(V)]), [tf.constant(U[:2]), tf.constant(U)]
    return op.matmul(parts), op.solve(parts), op.matvec([part[:, 0] for part in parts])


def variable(tf):
    values = tf.Variable([1.0, 2.0])
    op = tf.linalg.LinearOperatorDiag(values)
    values.assign([3.0, 4.0])
    return op.determinant(), sorted(op.parameters)


def subclass(tf):
    class Doubling(tf.linalg.LinearOperator):
        def _shape(self):
            return tf.TensorShape([2, 2])

        def _matmul(self, x, adjoint=False, adjoint_arg=False):
            return 2 * (tf.linalg.adjoint(x) if adjoint_arg else x)

    return results(tf, Doubling(tf.float64))


def kernel(tf):
    op = tf.linalg.LinearOperatorCirculant2D(c128(V), tf.complex128)
    return op.convolution_kernel(), op.block_shape_tensor()


def failing(label, action):
    return Script(label, lambda tf: action(Kinds(tf)))


CASES = [
    operator("full", lambda k: k.FullMatrix(A)),
    operator("oblong", lambda k: k.FullMatrix(U)),
    operator("triangular", lambda k: k.LowerTriangular(B)),
    operator("diag", lambda k: k.Diag(V)),
    operator("complex-diag", lambda k: k.Diag(Z[0])),
    operator("identity", lambda k: k.Identity(2, [2], "float64")),
    operator("scaled", lambda k: k.ScaledIdentity(2, V[0])),
    operator("zeros", lambda k: k.Zeros(2, dtype="float64")),
    operator(
        "tridiag", lambda k: k.Tridiag(c128(V[0] + 4) * np.eye(3) + np.diag(Z[0], 1), "matrix")
    ),
    operator("tridiag-rows", lambda k: k.Tridiag([V[0], V[0] + 4, -V[1]], "sequence")),
    operator("householder", lambda k: k.Householder(V)),
    operator("permutation", lambda k: k.Permutation([[1, 2, 0], [0, 2, 1]], np.float64)),
    operator("circulant", lambda k: k.Circulant(Z, np.complex128)),
    operator("real-circulant", lambda k: k.Circulant(f64([6, 4, 4]), np.float64)),
    operator("circulant-2", lambda k: k.Circulant2D(Z, np.complex128)),
    operator("circulant-3", lambda k: k.Circulant3D(Z[None], np.complex128)),
    operator("toeplitz", lambda k: k.Toeplitz(V, V[::-1] / 3)),
    operator("adjoint", lambda k: k.Adjoint(k.FullMatrix(Z))),
    operator("inversion", lambda k: k.Inversion(k.FullMatrix(Z))),
    operator("composition", lambda k: k.Composition([k.FullMatrix(B), k.Diag(V)])),
    operator("oblong-composition", lambda k: k.Composition([k.FullMatrix(U), k.FullMatrix(A)])),
    operator("kronecker", lambda k: k.Kronecker([k.FullMatrix(A), k.FullMatrix(B)])),
    operator("oblong-kronecker", lambda k: k.Kronecker([k.FullMatrix(U), k.FullMatrix(A)])),
    operator("blocks", lambda k: k.BlockDiag([k.FullMatrix(A), k.FullMatrix(B)])),
    operator(
        "lower-blocks",
        lambda k: k.BlockLowerTriangular([[k.FullMatrix(A)], [k.FullMatrix(U), k.FullMatrix(B)]]),
    ),
    operator("update", lambda k: k.LowRankUpdate(k.FullMatrix(B), U, V[0, :2], U[::-1])),
    operator("symmetric-update", lambda k: k.LowRankUpdate(k.Diag(V), U)),
    *(Script(f.__name__, f) for f in (derived, blockwise, variable, subclass, kernel)),
    failing("singular", lambda k: k.FullMatrix(np.ones((2, 2))).assert_non_singular()),
    failing("asymmetric", lambda k: k.FullMatrix(B).assert_self_adjoint()),
    failing("indefinite", lambda k: k.Diag(-V).assert_positive_definite()),
    failing("wrong-hint", lambda k: k.Diag(V, is_self_adjoint=False)),
    failing("wrong-size", lambda k: k.Diag(V).matmul(A)),
    failing("unmarked", lambda k: k.FullMatrix(B).cholesky()),
]
