"""Inverses, determinants, roots and systems of equations, of full and of banded matrices.

For complex matrices, the determinant, the root, least squares and the tridiagonal solver leave out
conjugates that the true gradient has. TensorFlow's do so too.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tailrace_gradients._registry import gradient
from tailrace_gradients._rules.common import conj, unbroadcast
from tailrace_gradients._rules.linalg.matrices import column, inner, outer, size, transpose
from tailrace_tensors import cond, linalg
from tailrace_tensors.extend import Record, ops

_TRIDIAGONAL = (1, 0, -1)


@gradient("MatrixInverse")
def inverse(g: Any, a: Any, *, adjoint: bool, out: Any) -> Any:
    return -(out @ inner(g, out) if adjoint else inner(out, outer(g, out)))


@gradient("LogMatrixDeterminant")
def log_determinant(g: Any, a: Any) -> Any:
    return column(column(g[1])) * ops.MatrixInverse(a, adjoint=True)


@gradient("MatrixDeterminant")
def determinant(g: Any, a: Any, *, out: Any) -> Any:
    return log_determinant([None, g * out], a)


@gradient("MatrixSquareRoot")
def root(g: Any, a: Any) -> Any:
    """A function of [[A, G], [0, A]] has, in G's place, its derivative at A along G."""
    a, n = transpose(a), size(a, -1)
    rows = [ops.ConcatV2([a, g], -1), ops.ConcatV2([ops.ZerosLike(a), a], -1)]
    return ops.MatrixSquareRoot(ops.ConcatV2(rows, -2))[..., :n, n:]


def _system(g: Any, op: Record, entries: Callable[[Any, Any], Any]) -> Any:
    """The gradients of a solver, where `entries(x, y)` is what it reads of `outer(x, y)`."""
    (a, b), (x,), adjoint = op.inputs, op.outputs, op.attrs["adjoint"]
    lower = {"lower": op.attrs["lower"]} if "lower" in op.attrs else {}
    along_b = getattr(ops, op.type)(a, g, adjoint=not adjoint, **lower)
    return (
        lambda: unbroadcast(-(entries(x, along_b) if adjoint else entries(along_b, x)), a),
        lambda: unbroadcast(along_b, b),
    )


@gradient("MatrixSolve")
def solve(g: Any, a: Any, b: Any, *, op: Record) -> Any:
    return _system(g, op, outer)


@gradient("MatrixTriangularSolve")
def triangular_solve(g: Any, a: Any, b: Any, *, lower: bool, op: Record) -> Any:
    bands = (-1, 0) if lower else (0, -1)
    return _system(g, op, lambda x, y: ops.MatrixBandPart(outer(x, y), *bands))


@gradient("MatrixSolveLs")
def least_squares(g: Any, a: Any, b: Any, penalty: Any, *, fast: bool, out: Any) -> Any:
    if not fast:
        raise ValueError("MatrixSolveLs has a gradient only if fast is True.")

    def solve_normal(gram: Any, rhs: Any) -> Any:
        diagonal = linalg.diag_part(gram) + ops.Cast(penalty, DstT=a.dtype)
        return linalg.cholesky_solve(ops.Cholesky(linalg.set_diag(gram, diagonal)), rhs)

    def tall() -> Any:
        z = solve_normal(inner(a, a), g)
        return outer(b, z) - a @ (outer(out, z) + transpose(outer(out, z))), a @ z

    def wide() -> Any:
        gram = outer(a, a)
        along_b = solve_normal(gram, a @ g)
        return outer(solve_normal(gram, b), g - inner(a, along_b)) - outer(along_b, out), along_b

    is_tall = size(a, -2) >= size(a, -1)
    if type(is_tall) is bool:
        return tall() if is_tall else wide()
    return tuple(cond(is_tall, tall, wide))


def _bands(x: Any, y: Any, offsets: Any) -> Any:
    """Some diagonals of `x @ transpose(y)`, without the rest. Entry i of each lies in row i."""
    n = size(y, -2)
    columns = column(offsets) + ops.Range(0, n, 1)
    nearest = ops.Maximum(ops.Minimum(columns, n - 1), 0)
    sums = ops.Sum(ops.ExpandDims(x, -3) * ops.GatherV2(y, nearest, -2), -1)
    return ops.SelectV2(ops.Equal(columns, nearest), sums, 0)


def _transposed(above: Any, main: Any, below: Any) -> list[Any]:
    """What rolls round the end lands in an entry that lies outside the matrix."""
    return [ops.Roll(below, -1, -1), main, ops.Roll(above, 1, -1)]


@gradient("BandedTriangularSolve")
def banded_solve(g: Any, a: Any, b: Any, *, lower: bool, op: Record) -> Any:
    count = size(a, -2)
    offsets = (0 if lower else count - 1) - ops.Range(0, count, 1)
    return _system(g, op, lambda x, y: _bands(x, conj(y), offsets))


@gradient("TridiagonalMatMul")
def tridiagonal_matmul(g: Any, above: Any, main: Any, below: Any, x: Any) -> Any:
    return (
        *ops.Split(-2, _bands(g, conj(x), _TRIDIAGONAL), num_split=3),
        lambda: ops.TridiagonalMatMul(*map(conj, _transposed(above, main, below)), g),
    )


@gradient("TridiagonalSolve")
def tridiagonal_solve(
    g: Any, a: Any, b: Any, *, partial_pivoting: bool, perturb_singular: bool, out: Any
) -> Any:
    flipped = ops.Pack(_transposed(*ops.Unpack(a, num=3, axis=-2)), axis=-2)
    along_b = ops.TridiagonalSolve(
        flipped, g, partial_pivoting=partial_pivoting, perturb_singular=perturb_singular
    )
    return lambda: -_bands(along_b, out, _TRIDIAGONAL), along_b
