"""Diagonals and bands of matrices.

A band is packed as one row for each diagonal, the highest first. Those shorter than the longest are
padded on the side that `align` leaves free: its first word is for the upper diagonals.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from tailrace_tensors._kernels.array.operands import allocatable, ranked, zero, zeros
from tailrace_tensors._runtime import Array, Namespace, check, kernel, require

_MAIN, _UNSET = np.array(0), np.array(-1)


class _Band(NamedTuple):
    """The diagonals from `low` to `high` of matrices with this many rows and columns."""

    low: int
    high: int
    rows: int
    columns: int
    align: str

    @property
    def shape(self) -> tuple[int, ...]:
        """The packed band's shape. A lone diagonal is a vector."""
        longest = min(self.rows + min(self.high, 0), self.columns - max(self.low, 0))
        return (longest,) if self.low == self.high else (self.high - self.low + 1, longest)

    def span(self, xp: Namespace, d: Array) -> tuple[Array, Array]:
        """Where diagonals `d` start in their packed rows, and their lengths."""
        length = xp.minimum(self.rows + xp.minimum(d, 0), self.columns - xp.maximum(d, 0))
        upper, lower = (side == "RIGHT" for side in self.align.split("_"))
        return xp.where(d > 0, upper, lower) * (self.shape[-1] - length), length

    def spread(self, xp: Namespace, packed: Array, elsewhere: Array) -> Array:
        """Matrices with the packed band, and `elsewhere` around it."""
        i, j = xp.arange(self.rows)[:, None], xp.arange(self.columns)
        position = (self.high - (j - i)) * self.shape[-1] + xp.minimum(i, j)
        flat = packed.reshape(*packed.shape[: -len(self.shape)], math.prod(self.shape))
        values = flat.take(position + self.span(xp, j - i)[0], -1, mode="clip")
        return xp.where((j - i >= self.low) & (j - i <= self.high), values, elsewhere)


def _limits(k: Array) -> tuple[int, int]:
    limits = ranked(k, "k", 0, 1).ravel().tolist()
    require(len(limits) in (1, 2), f"k must be one or two numbers, but is {limits}.")
    require(limits[0] <= limits[-1], f"k must give the lower diagonal first, but is {limits}.")
    return limits[0], limits[-1]


def _matrix_shape(x: Array) -> tuple[int, int]:
    require(x.ndim >= 2, f"the input must be matrices, but has shape {x.shape}.")
    return x.shape[-2:]


def _band_of(x: Array, k: Array, align: str) -> _Band:
    (rows, columns), limits = _matrix_shape(x), _limits(k)
    inside = all(-rows < d < columns or d == 0 for d in limits)
    require(inside, f"a {rows} by {columns} matrix has no diagonals {limits}.")
    return _Band(*limits, rows, columns, align)


def _padding(value: Array, x: Array) -> Array:
    return zero(x.dtype) if value is None else value.reshape(())


@kernel("MatrixDiag", "MatrixDiagV2", "MatrixDiagV3", static=("k", "num_rows", "num_cols"))
def matrix_diag(
    xp: Namespace,
    packed: Array,
    k: Array = _MAIN,
    num_rows: Array = _UNSET,
    num_cols: Array = _UNSET,
    padding: Array = None,
    *,
    align: str = "LEFT_LEFT",
) -> Array:
    low, high = _limits(k)
    require(packed.ndim, "the diagonal must not be a scalar.")
    least = packed.shape[-1] - min(high, 0), packed.shape[-1] + max(low, 0)
    given = ranked(num_rows, "num_rows", 0).item(), ranked(num_cols, "num_cols", 0).item()
    rows, columns = (max(least) if given == (-1, -1) else n for n in least)
    rows, columns = rows if given[0] == -1 else given[0], columns if given[1] == -1 else given[1]
    band = _Band(low, high, rows, columns, align)
    require(
        packed.shape[-len(band.shape) :] == band.shape,
        f"diagonals {low} to {high} of a {rows} by {columns} matrix have shape {band.shape}, but "
        f"the input has shape {packed.shape}.",
    )
    shape = allocatable((*packed.shape[: -len(band.shape)], rows, columns))
    padding = _padding(padding, packed)
    return band.spread(xp, packed, padding) if packed.size else xp.broadcast_to(padding, shape)


@kernel("MatrixSetDiag", "MatrixSetDiagV2", "MatrixSetDiagV3", static=("k",))
def matrix_set_diag(
    xp: Namespace, x: Array, packed: Array, k: Array = _MAIN, *, align: str = "LEFT_LEFT"
) -> Array:
    band = _band_of(x, k, align)
    wanted = x.shape[:-2] + band.shape
    require(packed.shape == wanted, f"the diagonal must have shape {wanted}, not {packed.shape}.")
    return band.spread(xp, packed, x) if x.size else x


@kernel("MatrixDiagPart", "MatrixDiagPartV2", "MatrixDiagPartV3", static=("k",))
def matrix_diag_part(
    xp: Namespace, x: Array, k: Array = _MAIN, padding: Array = None, *, align: str = "LEFT_LEFT"
) -> Array:
    band = _band_of(x, k, align)
    if not x.size:
        return zeros(xp, x.shape[:-2] + band.shape, x.dtype)
    d = xp.arange(band.high, band.low - 1, -1)[:, None]
    start, length = band.span(xp, d)
    n = xp.arange(band.shape[-1]) - start
    position = (n - xp.minimum(d, 0)) * band.columns + n + xp.maximum(d, 0)
    values = x.reshape(*x.shape[:-2], -1).take(position, -1, mode="clip")
    values = xp.where((n >= 0) & (n < length), values, _padding(padding, x))
    return values.reshape(x.shape[:-2] + band.shape)


@kernel("MatrixBandPart")
def matrix_band_part(xp: Namespace, x: Array, lower: Array, upper: Array) -> Array:
    rows, columns = _matrix_shape(x)
    check(
        (ranked(lower, "num_lower", 0) <= rows) & (ranked(upper, "num_upper", 0) <= columns),
        lambda: f"a {rows} by {columns} matrix has no band of {lower} below and {upper} above.",
    )
    d = xp.arange(columns) - xp.arange(rows)[:, None]
    return xp.where(((lower < 0) | (-d <= lower)) & ((upper < 0) | (d <= upper)), x, zero(x.dtype))


@kernel("Diag")
def diag(xp: Namespace, x: Array) -> Array:
    require(x.ndim, "the diagonal must not be a scalar.")
    shape = allocatable(x.shape * 2)
    return xp.diag(x.ravel()).reshape(shape)


@kernel("DiagPart")
def diag_part(xp: Namespace, x: Array) -> Array:
    half = x.shape[: x.ndim // 2]
    require(x.shape == half * 2, f"the halves of shape {x.shape} must be the same.")
    return x.reshape(math.prod(half), math.prod(half)).diagonal().reshape(half)
