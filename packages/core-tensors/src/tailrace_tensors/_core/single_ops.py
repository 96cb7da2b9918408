"""Top-level functions that are one op and belong with no others."""

from __future__ import annotations

from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors import nest
from tailrace_tensors._core.shapes import shaped
from tailrace_tensors._values.specs import CompositeTensor
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor


def _on_components(op: Any, x: Any) -> Any:
    if isinstance(x, CompositeTensor):
        return nest.map_structure(op, x, expand_composites=True)
    return op(convert_to_tensor(x))


def identity(input: Any, name: str | None = None) -> Any:
    """A tensor with the same value: for a variable, the value that it has now."""
    return _on_components(ops.Identity, input)


def identity_n(input: Any, name: str | None = None) -> list[Tensor]:
    """`identity` of each tensor."""
    return ops.IdentityN(input)


def stop_gradient(input: Any, name: str | None = None) -> Any:
    """The same value, through which no gradient flows."""
    return _on_components(ops.StopGradient, input)


def guarantee_const(input: Any, name: str | None = None) -> Tensor:
    """The same value, with the promise that it never changes."""
    return ops.GuaranteeConst(input)


def bitcast(input: Any, type: Any, name: str | None = None) -> Tensor:
    """The same bytes as another dtype. A last axis comes or goes if the sizes differ."""
    return ops.Bitcast(input, type=type)


def realdiv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """`x / y` with no cast of integers."""
    return ops.RealDiv(x, y)


def truncatediv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The quotient, rounded towards zero."""
    return ops.TruncateDiv(x, y)


def truncatemod(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The remainder of `truncatediv`, which has the sign of `x`."""
    return ops.TruncateMod(x, y)


def fingerprint(data: Any, method: str = "farmhash64", name: str | None = None) -> Tensor:
    """Eight bytes of hash for each row."""
    return shaped(ops.Fingerprint(data, method), [None, 8])


def timestamp(name: str | None = None) -> Tensor:
    """The seconds since 1970."""
    return ops.Timestamp()


def extract_volume_patches(
    input: Any, ksizes: Any, strides: Any, padding: str, name: str | None = None
) -> Tensor:
    """Each window of a batch of volumes, flattened into the last axis."""
    return ops.ExtractVolumePatches(input, ksizes=ksizes, strides=strides, padding=padding)


def fftnd(input: Any, fft_length: Any, axes: Any, name: str | None = None) -> Tensor:
    """The Fourier transform over these axes."""
    return ops.FFTND(input, fft_length, axes)


def ifftnd(input: Any, fft_length: Any, axes: Any, name: str | None = None) -> Tensor:
    """The inverse of `fftnd`."""
    return ops.IFFTND(input, fft_length, axes)


def rfftnd(
    input: Any,
    fft_length: Any,
    axes: Any,
    Tcomplex: Any = dtypes.complex64,
    name: str | None = None,
) -> Tensor:
    """The Fourier transform of real numbers over these axes."""
    return ops.RFFTND(input, fft_length, axes, Tcomplex=Tcomplex)


def irfftnd(
    input: Any, fft_length: Any, axes: Any, Treal: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """The inverse of `rfftnd`."""
    return ops.IRFFTND(input, fft_length, axes, Treal=Treal)


def ragged_fill_empty_rows(
    value_rowids: Any, values: Any, nrows: Any, default_value: Any, name: str | None = None
) -> Any:
    """A ragged matrix's row ids and values, with `default_value` in each row that was empty."""
    return ops.RaggedFillEmptyRows(value_rowids, values, nrows, default_value)


def ragged_fill_empty_rows_grad(
    reverse_index_map: Any, grad_values: Any, name: str | None = None
) -> Any:
    """The gradients of `ragged_fill_empty_rows` for its values and for its default."""
    return ops.RaggedFillEmptyRowsGrad(reverse_index_map, grad_values)
