"""The kernels of tailrace-cpu-kernels, where that is installed, and the layouts of weights.

They serve NumPy's arrays, and the programs that tailrace itself compiles. JAX code that goes to a
user stays plain, since it may be differentiated or sent to another device.
"""

from __future__ import annotations

import contextlib
import functools
import threading
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from tailrace_formats import aligned_empty
from tailrace_tensors._runtime.backend import Array, Namespace, accelerated, hook

# Multiplications below which a call takes longer than NumPy's own product, and than XLA's.
LEAST_LAYER_ON_NUMPY, _LEAST_ON_XLA = 2**21, 2**12
_LEAST_PANELLED = 2**16  # Smaller weights are put in order at each use, within the cache.
_tracing = threading.local()
_LAYOUTS: dict[tuple[Any, ...], np.ndarray] = {}


@functools.cache
def cpu_kernels() -> Any:
    """The module `tailrace_cpu`, if its kernels run here and the work is the CPU's."""
    module = None if accelerated() else hook("layers")
    return module if module and module.instruction_set() else None


def kernels_for(xp: Namespace, x: Array, weights: Array, multiplications: int) -> Any:
    """`cpu_kernels()`, if they should take a product of this size."""
    if multiplications < (LEAST_LAYER_ON_NUMPY if xp is np else _LEAST_ON_XLA):
        return None
    is_own = xp is np or getattr(_tracing, "panels", None) is not None
    return cpu_kernels() if is_own and x.dtype == weights.dtype == np.float32 else None


@contextlib.contextmanager
def tracing(is_own: bool) -> Iterator[None]:
    """Say whether the code that is traced within may call the kernels."""
    outer, _tracing.panels = getattr(_tracing, "panels", None), {} if is_own else None
    try:
        yield
    finally:
        _tracing.panels = outer


def is_wide_weight(y: Array) -> bool:
    """Whether XLA's own code multiplies faster by this matrix if it is stored by columns."""
    return y.ndim == 2 and y.size >= 2**19 and y.dtype == np.float32 and not accelerated()


def layout_shape(y: Array) -> tuple[int, ...] | None:
    """The shape of the second copy that a right factor or a filter is worth, if any."""
    if not cpu_kernels():
        return y.shape[::-1] if is_wide_weight(y) else None
    is_factor = y.ndim == 2 or (y.ndim == 4 and y.shape[2] > 1)
    if is_factor and y.size >= _LEAST_PANELLED and y.dtype == np.float32 and y.shape[-1] >= 32:
        return cpu_kernels().panel_shape(y.shape)
    return None


def lay_out(y: np.ndarray) -> np.ndarray:
    """That copy: in the kernels' panels, or else by columns."""
    if cpu_kernels():
        return cpu_kernels().to_panels(y)
    turned = aligned_empty(y.shape[::-1], y.dtype)
    turned[...] = y.T
    return turned


def _place(y: np.ndarray) -> tuple[Any, ...]:
    return y.ctypes.data, y.shape, y.strides


def offer_layout(y: np.ndarray, copy: np.ndarray) -> None:
    """Give what `lay_out` would make of weights. It is kept as long as that array is."""
    if copy.shape == layout_shape(y):
        _LAYOUTS[_place(y)] = copy
        weakref.finalize(y, _LAYOUTS.pop, _place(y), None).atexit = False


def offer_transpose(matrix: np.ndarray, transposed: np.ndarray) -> None:
    """`offer_layout`, for a copy by columns."""
    offer_layout(matrix, transposed)


def laid_out(y: Array) -> np.ndarray | None:
    """The second copy of weights that will be used again, made once."""
    if type(y) is not np.ndarray or layout_shape(y) is None:
        return None
    if (copy := _LAYOUTS.get(_place(y))) is None:
        offer_layout(y, copy := lay_out(y))
    return copy


def restored(copy: Array, shape: tuple[int, ...]) -> Array:
    """In traced code, the weights that a second copy stands for. XLA drops this if it is unused."""
    if not cpu_kernels():
        return copy.T
    weights = cpu_kernels().from_panels(copy, shape)
    _tracing.panels[id(weights)] = weights, copy
    return weights


def with_panels(xp: Namespace, layer: Any, y: Array, is_reused: bool = False) -> Any:
    """A layer that takes the second copy of its weights `y`, if there is one."""
    if xp is np:
        copy = laid_out(y) if is_reused else None
    else:
        _, copy = _tracing.panels.get(id(y), (None, None))
    return layer if copy is None else layer.with_panels(copy)
