"""Points that fill the unit cube more evenly than random ones."""

from __future__ import annotations

from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._values.tensors import Tensor

__all__ = ["sobol_sample"]


def sobol_sample(
    dim: Any, num_results: Any, skip: Any = 0, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """`num_results` points of Sobol's sequence in `dim` dimensions, after the first `skip`."""
    return ops.SobolSample(dim, num_results, skip, dtype=dtype)
