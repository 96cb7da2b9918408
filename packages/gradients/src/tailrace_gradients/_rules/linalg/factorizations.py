"""Cholesky, QR, eigenvalues and singular values.

Vectors whose values are equal can be turned freely, so no gradient passes between them.
"""

from __future__ import annotations

from typing import Any

from tailrace_gradients._registry import gradient
from tailrace_gradients._rules.common import conj
from tailrace_gradients._rules.linalg.matrices import adjoint, column, inner, outer, row, size
from tailrace_tensors.extend import ops


def _diagonal(x: Any) -> Any:
    """A matrix with all but its diagonal cleared."""
    return ops.MatrixBandPart(x, 0, 0)


def _lower_half(x: Any) -> Any:
    return ops.MatrixBandPart(x, -1, 0) - _diagonal(x) / 2


def _plus_adjoint(x: Any) -> Any:
    return x + adjoint(x)


def _softened_reciprocal(x: Any) -> Any:
    return x / (x * x + 1e-20)


def _over_gaps(values: Any) -> Any:
    """Entry (i, j) is 1 / (values[j] - values[i]), or 0 if they are equal."""
    inverses = _softened_reciprocal(row(values) - column(values))
    return inverses - _diagonal(inverses)  # That is 0 already, but its steep slope is not.


def _is_square(x: Any) -> bool:
    return x.shape[-1] is not None and x.shape[-1] == x.shape[-2]


def _excess_rows(x: Any) -> int:
    """How many more rows a matrix is known to have than columns."""
    rows, columns = x.shape[-2], x.shape[-1]
    return 0 if rows is None or columns is None else int(rows - columns)


@gradient("Cholesky")
def cholesky(g: Any, a: Any, *, out: Any) -> Any:
    half = ops.MatrixTriangularSolve(out, _plus_adjoint(_lower_half(inner(out, g))), adjoint=True)
    return ops.MatrixTriangularSolve(out, adjoint(half), adjoint=True) / 2


@gradient("Qr")
def qr(g: Any, a: Any, *, full_matrices: bool, out: Any) -> Any:
    """The first columns of a wide matrix decide q, and the rest are only multiplied by it."""
    if full_matrices and _excess_rows(a) > 0:
        raise NotImplementedError(f"Qr of the tall shape {a.shape} needs full_matrices=False.")
    (q, r), (dq, dr) = out, g
    k = size(r, -2)
    dq = dq + outer(a[..., k:], dr[..., k:])
    turn = _plus_adjoint(_lower_half(outer(r[..., :k], dr[..., :k]) - inner(dq, q)))
    first = adjoint(ops.MatrixTriangularSolve(r[..., :k], adjoint(dq + q @ turn), lower=False))
    return ops.ConcatV2([first, q @ dr[..., k:]], -1)


@gradient("SelfAdjointEigV2")
def eigh(g: Any, a: Any, *, compute_v: bool, out: Any) -> Any:
    """Only the lower triangle is read, so it takes the whole gradient."""
    e, v = out if compute_v else ops.SelfAdjointEigV2(a)
    core = ops.MatrixDiag(g[0])
    if compute_v:
        core += _over_gaps(e) * inner(v, g[1])
    return _lower_half(_plus_adjoint(outer(v @ core, v)))


@gradient("Eig")
def eig(g: Any, a: Any, *, compute_v: bool, out: Any) -> Any:
    e, v = out if compute_v else ops.Eig(a, Tout=out[0].dtype)
    core = ops.MatrixDiag(g[0])
    if compute_v:
        turn = inner(v, g[1])
        stretch = _diagonal(turn + conj(turn)) / 2  # The vectors keep their unit length.
        core += conj(_over_gaps(e)) * (turn - inner(v, v) @ stretch)
    return ops.Cast(ops.MatrixSolve(v, outer(core, v), adjoint=True), DstT=a.dtype)


def _outward(basis: Any, g: Any, k: Any) -> Any:
    """The gradient of a basis's first k vectors, along the directions that they do not span."""
    first, along_first = basis[..., :k], g[..., :k]
    pushed_by_rest = basis[..., k:] @ inner(g[..., k:], first)
    return along_first - first @ inner(first, along_first) - pushed_by_rest


@gradient("Svd")
def svd(g: Any, a: Any, *, compute_uv: bool, full_matrices: bool, out: Any) -> Any:
    ds = ops.Cast(g[0], DstT=a.dtype)
    if not compute_uv:
        _, u, v = ops.Svd(a)
        return outer(u * row(ds), v)
    if full_matrices and abs(_excess_rows(a)) > 1:
        raise NotImplementedError(f"Svd of the oblong shape {a.shape} needs full_matrices=False.")
    s = ops.Cast(out[0], DstT=a.dtype)
    k, gaps, inverse = size(s, -1), _over_gaps(s * s), row(_softened_reciprocal(s))
    u, v, du, dv = (x[..., :k] for x in (*out[1:], *g[1:]))
    turn_u, turn_v = inner(u, du), inner(v, dv)
    core = ops.MatrixDiag(ds) + _plus_adjoint(gaps * turn_u) * row(s)
    core += column(s) * _plus_adjoint(gaps * turn_v)
    if a.dtype.is_complex:
        core += _diagonal(conj(turn_v) - turn_v) * inverse / 2
    result = outer(u @ core, v)
    if not _is_square(u):
        result += outer(_outward(out[1], g[1], k) * inverse, v)
    if not _is_square(v):
        result += outer(u * inverse, _outward(out[2], g[2], k))
    return result
