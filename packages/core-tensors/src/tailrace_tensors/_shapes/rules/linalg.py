"""Products, factorizations and solvers of matrices, and Fourier transforms."""

from __future__ import annotations

import functools
from typing import Any

from tailrace_tensors._shapes.notation import rule, rules
from tailrace_tensors._shapes.partial import UNKNOWN, Dims, Partial, Size, blank, least, need, same

_LEFT, _RIGHT = "[*a, k, m] if adj_x else [*a, m, k]", "[*b, n, k] if adj_y else [*b, k, n]"

rules({
    "MatMul SparseMatMul _FusedMatMul": (
        "[k, m] if transpose_a else [m, k], [n, k] if transpose_b else [k, n] -> [m, n]"
    ),
    "BatchMatMul": f"{_LEFT}, {_RIGHT} -> [*a & b, m, n]",
    "BatchMatMulV2 BatchMatMulV3": f"{_LEFT}, {_RIGHT} -> [*a | b, m, n]",
    "Cross": "[*_, 3] & x, x -> x",
    "Cholesky CholeskyGrad MatrixInverse MatrixLogarithm MatrixSquareRoot": (
        "[*b, n, n] -> [*b, n, n]"
    ),
    "MatrixDeterminant": "[*b, n, n] -> b",
    "LogMatrixDeterminant": "[*b, n, n] -> b, b",
    "Lu": "[*b, n, n] -> [*b, n, n], [*b, n]",
    "Eig SelfAdjointEigV2": "[*b, n, n] -> [*b, n], [*b, n, n] if compute_v else []",
    "MatrixSolve": "[*b, n, n], [*b, n, k] -> [*b, n, k]",
    "MatrixSolveLs": "[*b, m, n], [*b, m, k], [] -> [*b, n, k]",
    "MatrixTriangularSolve": "[*a, n, n], [*b, n, k] -> [*a | b, n, k]",
    "BandedTriangularSolve": "[*a, _, n], [*b, n, k] -> [*a | b, n, k]",
    "TridiagonalMatMul": "[*b, 1, n], [*b, 1, n], [*b, 1, n], [*b, n, _] & x -> x",
    "TridiagonalSolve": "[*b, 3, n], [*b, n, _] & x -> x",
    "FFT IFFT": "x -> x.at_least(1)",
    "FFT2D IFFT2D": "x -> x.at_least(2)",
    "FFT3D IFFT3D": "x -> x.at_least(3)",
})  # fmt: skip


@rule("Qr Svd", "[*b, m, n]")
def factors(
    *, b: Dims, m: Size, n: Size, op: str, full_matrices: bool, compute_uv: bool = True
) -> Any:
    p = least(m, n)
    rows, columns = (m, n) if full_matrices else (p, p)
    if op == "Qr":
        return [*b, m, rows], [*b, rows, n]
    return ([*b, p], [*b, m, rows], [*b, n, columns]) if compute_uv else ([*b, p], [], [])


@rule("IRFFT IRFFT2D IRFFT3D RFFT RFFT2D RFFT3D", "x")
def real_fft(_: Partial, lengths: Partial, *, x: Dims, op: str) -> Any:
    rank = int(op[-2]) if op.endswith("D") else 1
    *sizes, last = Dims(lengths.constant) & blank(same(lengths.dims.of_rank(1)[0], rank))
    if op.startswith("R") and last != 0:
        last = last // 2 + 1
    return [*x.at_least(rank)[:-rank], *sizes, last]


@rule("FFTND IFFTND IRFFTND RFFTND", "x & [_, *_], [n], [n]")
def fft_along(_: Partial, lengths: Partial, axes: Partial, *, x: Dims, op: str) -> Any:
    if axes.constant is None:
        return blank(x.rank)
    for axis, size in zip(axes.constant, Dims(lengths.value).of_rank(len(axes.constant))):
        x = x.splice(axis, size // 2 + 1 if op == "RFFTND" and axis == axes.constant[-1] else size)
    return x


@rule("Einsum")
def einsum(inputs: list[Partial], *, equation: str) -> Any:
    left, arrow, result = equation.replace("...", "*").replace(" ", "").partition("->")
    terms = left.split(",")
    need(arrow and len(terms) == len(inputs) <= 2, f"{equation!r} does not fit the inputs")
    sizes: dict[str, Size] = {}
    batches = []
    for term, x in zip(terms, inputs):
        head, star, tail = term.partition("*")
        dims = x.dims.at_least(len(head + tail)) if star else x.dims.of_rank(len(term))
        batches.append(dims[len(head) : -len(tail) or None] if star else Dims([]))
        for label, axis in zip(head + tail, [*range(len(head)), *range(-len(tail), 0)]):
            sizes[label] = same(sizes.get(label, UNKNOWN), dims[axis])
    batch = functools.reduce(Dims.__or__, batches)
    need("*" in result or not (batch.ranked and batch), f"the result of {equation!r} needs '...'")
    need(set(result) <= {*sizes, "*"}, f"the result of {equation!r} has a label of its own")
    return [size for label in result for size in (batch if label == "*" else [sizes[label]])]
