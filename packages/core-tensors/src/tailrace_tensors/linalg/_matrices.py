"""Building matrices, and taking them apart. The last two axes are the matrix."""

from __future__ import annotations

from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import axis_count, joined, size_of, span
from tailrace_tensors._factories import adopt, of_input
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

__all__ = [
    "adjoint", "band_part", "diag", "diag_part", "eye", "matrix_transpose", "set_diag",
    "tensor_diag", "tensor_diag_part", "trace",
]  # fmt: skip


def eye(
    num_rows: Any,
    num_columns: Any = None,
    batch_shape: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """The identity matrix, or a batch of them."""
    rows, columns = size_of(num_rows), size_of(num_rows if num_columns is None else num_columns)
    shape = ops.Reshape(ops.Minimum(rows, columns), [1])
    if batch_shape is not None:
        shape = ops.ConcatV2([as_type(batch_shape, dtypes.int32), shape], 0)
    return diag(ops.Fill(shape, as_type(1, dtype)), num_rows=rows, num_cols=columns)


def _padding(value: Any, x: Tensor) -> Any:
    return as_type(value, x.dtype) if x.dtype.is_bool else value


def diag(
    diagonal: Any,
    name: str = "diag",
    k: Any = 0,
    num_rows: Any = -1,
    num_cols: Any = -1,
    padding_value: Any = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """Matrices with these values on the diagonal `k`, or on the band from `k[0]` to `k[1]`."""
    x = convert_to_tensor(diagonal)
    return ops.MatrixDiagV3(x, k, num_rows, num_cols, _padding(padding_value, x), align=align)


def diag_part(
    input: Any,
    name: str = "diag_part",
    k: Any = 0,
    padding_value: Any = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """The diagonal `k`, or the band from `k[0]` to `k[1]` with its highest diagonal first."""
    x = convert_to_tensor(input)
    return ops.MatrixDiagPartV3(x, k, _padding(padding_value, x), align=align)


def set_diag(
    input: Any, diagonal: Any, name: str = "set_diag", k: Any = 0, align: str = "RIGHT_LEFT"
) -> Tensor:
    """The matrices with the diagonal or band `k` replaced."""
    return ops.MatrixSetDiagV3(input, diagonal, k, align=align)


def tensor_diag(diagonal: Any, name: str | None = None) -> Tensor:
    """The tensor of twice the rank that has `diagonal[i]` at `[*i, *i]`, and 0 elsewhere."""
    return ops.Diag(diagonal)


tensor_diag_part = of_input("DiagPart", "The inverse of `tensor_diag`.")


def band_part(input: Any, num_lower: Any, num_upper: Any, name: str | None = None) -> Tensor:
    """Only so many diagonals below and above the main one. A negative count keeps them all."""
    return ops.MatrixBandPart(input, num_lower, num_upper)


def trace(x: Any, name: str | None = None) -> Tensor:
    """The sum of the main diagonal."""
    return ops.Sum(diag_part(x), -1)


def matrix_transpose(a: Any, name: str = "matrix_transpose", conjugate: bool = False) -> Tensor:
    """The last two axes swapped."""
    a = convert_to_tensor(a)
    if a.ndim in (0, 1):
        raise ValueError(f"A matrix needs at least 2 axes, but the shape is {a.shape}.")
    op = ops.ConjugateTranspose if conjugate and a.dtype.is_complex else ops.Transpose
    rank = axis_count(a)
    return op(a, joined(span(0, rank - 2), [rank - 1, rank - 2]))


def adjoint(matrix: Any, name: str | None = None) -> Tensor:
    """The conjugate transpose. That of a LinearOperator is an operator."""
    if hasattr(matrix, "adjoint"):
        return matrix.adjoint()
    return matrix_transpose(matrix, conjugate=True)


adopt(globals())
