"""tf.linalg. Factors whose signs are free are multiplied back together."""

import numpy as np

from op_cases import Script, c64, f32, f64, i32, rand

A, B, V = rand(2, 3, 3) + 3 * np.eye(3, dtype="f4"), rand(2, 3, 2), rand(3)
Z, WIDE = rand(3, 3, dtype="complex64"), rand(2, 4)
SPD = A @ A.swapaxes(1, 2)
BANDS = rand(2, 3, 3) + f32([[0], [5], [0]])


def tensor(tf, x):
    return tf.constant(x) if isinstance(x, np.ndarray) else x


def calls(name, *arguments, label=""):
    """One function on several calls. A call's last item may be a dict of keywords."""

    def call(tf, items):
        items = list(tf.nest.map_structure(lambda x: tensor(tf, x), items))
        keywords = items.pop() if isinstance(items[-1], dict) else {}
        return getattr(tf.linalg, name)(*items, **keywords)

    return Script(name + label, lambda tf: [call(tf, items) for items in arguments])


def factors(tf):
    la = tf.linalg
    (s, u, v), (e, w), (q, r), (values, vectors) = la.svd(B), la.eigh(SPD), la.qr(B), la.eig(A[0])
    return [
        s, la.matmul(u * s[:, None], v, adjoint_b=True), la.svd(Z, compute_uv=False),
        la.svd(WIDE, True)[2].shape.as_list(), e, abs(w), la.eigvalsh(SPD), q @ r,
        (vectors * values) @ la.inv(vectors), tf.reduce_prod(la.eigvals(f64(A)), -1),
    ]  # fmt: skip


def lu(tf):
    la, parts = tf.linalg, tf.linalg.lu(A[:, ::-1])
    solutions = la.lu_solve(*parts, B), la.lu_solve(*parts, B[0])
    return parts, solutions, la.lu_reconstruct(*parts), la.lu_matrix_inverse(*parts)


def conjugate_gradient(tf):
    operator = tf.linalg.LinearOperatorFullMatrix(f64(SPD), True, True, True)
    solve, rhs = tf.linalg.experimental.conjugate_gradient, tf.constant(f64(B[..., 0]))
    jacobi = tf.linalg.LinearOperatorDiag(1 / operator.diag_part())
    return solve(operator, rhs)[:2], solve(operator, rhs, jacobi, rhs, max_iter=2)


CASES = [
    calls(
        "matmul",
        (A[0], B[0]),
        (A, B[0]),
        (B, A, {"transpose_a": True}),
        ([[1, 2]], [[3], [4]]),
        (Z, Z, {"adjoint_a": True, "transpose_b": True}),
        (Z[None], Z, {"transpose_a": True, "adjoint_b": True}),
        (np.int8([[[100]]]), np.int8([[[100]]]), {"output_type": "int32"}),
    ),
    calls("matmul", (Z, Z, True, False, True), label="-both"),
    calls("matmul", (V, V), label="-vectors"),
    calls("matvec", (A, V), (B, V, True)),
    calls("cross", (A, SPD)),
    calls(
        "tensordot", (A, B[0], 1), (V, V, 0), (V, V, 1), (A, B, [[0, -1], [0, 1]]), (A, B, [1, 1])
    ),
    calls("tensordot", (A, B, 4), label="-axes"),
    calls(
        "einsum",
        ("bij, bjk -> bik", A, B),
        ("ji", WIDE),
        ("...ii", A),
        ("...ij,...jk,kl,i->...l", A, B, WIDE, V),
        ("i,j,k", V, V, V),
    ),
    calls("einsum", ("i,j", V), label="-count"),
    calls("eye", (2,), (2, 3, [2], "int32"), (2, 1, None, "bool"), (0,)),
    calls(
        "diag",
        (V,),
        (WIDE, {"k": (0, 1), "padding_value": 9}),
        (np.ones(1, bool), {"k": 1, "num_cols": 3}),
    ),
    calls("diag_part", (A,), (A, {"k": (-1, 1), "align": "LEFT_RIGHT"})),
    calls("set_diag", (A[0], V), (A[0], V[:2], {"k": 1})),
    calls("tensor_diag", (B[0],)),
    calls("tensor_diag_part", (rand(2, 3, 2, 3),)),
    calls("band_part", (A, 0, -1), (A, 1, 0)),
    calls("trace", (A,), (WIDE,)),
    calls("matrix_transpose", (B,), (Z, {"conjugate": True})),
    calls("matrix_transpose", (V,), label="-vector"),
    calls("adjoint", (Z,), (B,)),
    calls("norm", *((B, p, axis) for p in ("euclidean", 1, 2, 3, np.inf) for axis in (None, 1))),
    calls(
        "norm",
        *((x, p, (-1, 0), keep) for p in ("fro", 1, 2, np.inf) for x, keep in ((B, 0), (Z, 1))),
        label="-matrix",
    ),
    calls("norm", (B, "fro"), label="-order"),
    calls("normalize", (B,), (Z, 1, 0)),
    calls("global_norm", ([A, None, V],)),
    calls("cholesky", (SPD,)),
    calls("cholesky_solve", (np.tril(A), B)),
    calls("det", (A,)),
    calls("slogdet", (A,), (Z,)),
    calls("logdet", (SPD,)),
    calls("inv", (A,), (Z, True)),
    calls("pinv", (B,), (f32([[1, 2], [2, 4]]),), (A, [0.5, 0.9])),
    calls("matrix_rank", (B,), ([[1, 2], [2, 4]],), (A, 3.0)),
    calls("solve", (A, B), (A, B, True)),
    calls("lstsq", (B, A), (B, A, 0.5), (B, A, 0.0, False)),
    calls("triangular_solve", (A, B), (A, B, False, True)),
    calls("banded_triangular_solve", (BANDS[:, 1:], B)),
    # TensorFlow squares in float32, which loses a few digits.
    calls(
        "expm", (A,), (Z,), (f64(WIDE[:, :2]) * 9,), (f32([[np.inf]]),), (np.zeros((0, 0)),)
    ).within(1e-3),
    calls("logm", (c64(SPD),)),
    calls("sqrtm", (SPD,)),
    calls("tridiagonal_matmul", (BANDS, B), (A, B, "matrix"), ((V, V, V), B[0], "sequence")),
    calls(
        "tridiagonal_solve",
        (BANDS, B),
        (A, B[..., 0], "matrix"),
        ((V[:2], V + 5, V[1:]), B[0].T, "sequence", True),
    ),
    calls("tridiagonal_solve", (BANDS, WIDE), label="-shape"),
    calls(
        "eigh_tridiagonal",
        (V, V[:2]),
        (V, V[:2], True, "i", i32([1, 2])),
        (f32([1, 5, 9]), V[:2], True, "v", f32([3, 20])),
    ),
    Script("factors", factors),
    Script("lu", lu),
    Script("conjugate_gradient", conjugate_gradient),
]
