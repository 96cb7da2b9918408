"""Evenly spaced numbers."""

from __future__ import annotations

import math

import numpy as np

from tailrace_tensors._runtime import Array, Namespace, kernel, require


@kernel("Range", static=("start", "limit", "delta"), widen=True)
def arange(xp: Namespace, start: Array, limit: Array, delta: Array) -> Array:
    """Old graphs give the bounds as vectors of one element."""
    start, limit, delta = (x.reshape(()) for x in (start, limit, delta))
    if not (start <= limit if delta > 0 else delta < 0 and start >= limit):
        require(False, f"steps of {delta} do not lead from {start} to {limit}.")
    if start.dtype.kind == "f":
        size = math.ceil((limit - start) / delta)
    else:
        size = -((int(start) - int(limit)) // int(delta))
    return start + np.arange(size).astype(start.dtype, copy=False) * delta


@kernel("LinSpace", static=("num",), widen=True)
def linspace(xp: Namespace, start: Array, stop: Array, num: Array) -> Array:
    require(start.ndim == stop.ndim == num.ndim == 0, "start, stop and num must be scalars.")
    require(num > 0, f"num must be positive, but is {num}.")
    if num == 1:
        return start[None]
    steps = np.arange(num - 1, dtype=start.dtype)
    return xp.append(start + steps * ((stop - start) / len(steps)), stop)
