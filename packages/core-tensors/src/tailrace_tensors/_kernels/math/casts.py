"""Changing a tensor's dtype.

C leaves open what a float becomes in an integer type that cannot hold it. The answers here are
TensorFlow's for long tensors on x86: 8 and 16 bits saturate, and int32 and int64 take their least.
"""

from __future__ import annotations

import numpy as np

from tailrace_base.errors import UnimplementedError
from tailrace_formats import DType
from tailrace_tensors._runtime import Array, Namespace, kernel


@kernel("Cast")
def cast(xp: Namespace, x: Array, *, SrcT: DType, DstT: DType, Truncate: bool) -> Array:
    if SrcT is DstT:
        return x
    if x.dtype.kind in "biu" and DstT.np.kind in "biuf":
        return x.astype(DstT.np)
    if SrcT.np.hasobject or DstT.np.hasobject:
        raise UnimplementedError(f"{SrcT.name} cannot be cast to {DstT.name}.")
    if SrcT.is_complex and not DstT.is_complex:
        x = x.real
    if Truncate and SrcT.real_dtype.is_floating and DstT.real_dtype.is_floating:
        x = _truncated(xp, x, DstT.np)
    if SrcT.real_dtype.is_floating and DstT.np.kind in "iu":
        x = x.astype(np.float32) if SrcT.size < 4 else x
        if DstT.size < 4:
            x = x.clip(DstT.min, DstT.max)
        elif not DstT.is_unsigned:
            x = xp.where(abs(x) < -float(DstT.min), x, float(DstT.min))
    return x.astype(DstT.np)


def _truncated(xp: Namespace, x: Array, target: np.dtype[np.generic]) -> Array:
    """Clear the bits of the fraction that `target` lacks, so that casting need not round."""
    import ml_dtypes

    had, kept = map(ml_dtypes.finfo, (x.dtype, target))
    lost = had.nmant - kept.nmant
    if lost <= 0:
        return x
    bits = x.reshape(-1).copy().view(f"u{x.real.dtype.itemsize}")
    return xp.where(xp.isnan(x), x, (bits >> lost << lost).view(x.dtype).reshape(x.shape))
