"""`tf.dtypes`: changing a tensor's element type. The types are in `tailrace_formats.dtypes`."""

from __future__ import annotations

from typing import Any

import numpy as np

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._overloads import overloadable
from tailrace_tensors._values.indexed_slices import IndexedSlices
from tailrace_tensors._values.tensors import convert_to_tensor

__all__ = ["cast", "complex", "saturate_cast"]


@overloadable
def cast(x: Any, dtype: Any, name: str | None = None) -> Any:
    """`x` in another dtype. Floats are truncated to integers, and imaginary parts are dropped."""
    if type(x) is IndexedSlices:
        return IndexedSlices(cast(x.values, dtype), x.indices, x.dense_shape)
    x, dtype = convert_to_tensor(x), dtypes.as_dtype(dtype).base_dtype
    return x if x.dtype is dtype else ops.Cast(x, DstT=dtype)


@overloadable
def saturate_cast(value: Any, dtype: Any, name: str | None = None) -> Any:
    """`cast`, after clamping the values to the range of `dtype`."""
    value, dtype = convert_to_tensor(value), dtypes.as_dtype(dtype).base_dtype
    if value.dtype.is_complex:
        parts = [op(value, Tout=value.dtype.real_dtype) for op in (ops.Real, ops.Imag)]
        parts = [saturate_cast(part, dtype.real_dtype) for part in parts]
        return complex(*parts) if dtype.is_complex else parts[0]
    source, target = value.dtype, dtype.real_dtype
    ours, theirs = (
        [(float if t.is_floating else int)(limit) for limit in (t.min, t.max)]
        for t in (source, target)
    )
    if theirs[0] <= ours[0] and ours[1] <= theirs[1]:
        return cast(value, dtype)
    limits = np.array([max(ours[0], theirs[0]), min(ours[1], theirs[1])], object).astype(source.np)
    if source.is_floating and float(limits[1]) > theirs[1]:  # It was rounded out of the range.
        limits[1] = np.nextafter(limits[1], source.np.type(0))
    return cast(ops.ClipByValue(value, *limits), dtype)


@overloadable
def complex(real: Any, imag: Any, name: str | None = None) -> Any:
    """Complex numbers from their parts, which are both float32 or both float64."""
    real, imag = convert_to_tensor(real), convert_to_tensor(imag)
    if real.dtype is not imag.dtype or real.dtype not in (dtypes.float32, dtypes.float64):
        raise TypeError(
            "real and imag must be both float32 or both float64, but are "
            f"{real.dtype.name} and {imag.dtype.name}."
        )
    return ops.Complex(real, imag, Tout=f"complex{16 * real.dtype.size}")
