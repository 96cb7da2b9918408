"""JAX, imported on first use, and the settings that say when to use it.

Importing JAX takes longer than most models need for their first answer, so nothing here imports
it until an attribute of `jax`, `jnp` or `lax` is read.
"""

from __future__ import annotations

import functools
import importlib
import importlib.util
import os
import sys
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any  # NumPy's, JAX's, or a JAX tracer.
Namespace: TypeAlias = Any  # `numpy` or `jax.numpy`.
_IS_JAX: dict[type, bool] = {np.ndarray: False}
_MODES = ("auto", "always", "never")

# glibc keeps freed memory for reuse only up to twice the largest block that it has seen freed, of
# at most 32 MiB. Below that, a loop of large ops gives its memory back and faults it in again at
# every turn, which takes longer than the ops. This block is never touched, and is freed at once.
np.empty(31 * 2**20, np.uint8)


class _LazyModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):  # Tools that inspect a module's globals must not load JAX.
            raise AttributeError(attribute)
        value = getattr(importlib.import_module(self._name), attribute)
        setattr(self, attribute, value)
        return value


jax: Any = _LazyModule("jax")
jnp: Any = _LazyModule("jax.numpy")
lax: Any = _LazyModule("jax.lax")


@functools.cache
def hook(name: str) -> Any:
    """What another package supplies under this name, or None if it is not installed."""
    from importlib.metadata import entry_points

    return next((point.load() for point in entry_points(group="tailrace.hooks", name=name)), None)


def special(xp: Namespace) -> Any:
    """The special functions that go with an array namespace."""
    return importlib.import_module("scipy.special" if xp is np else "jax.scipy.special")


def is_jax_array(value: object) -> bool:
    """Whether `value` is a JAX array or tracer."""
    if (answer := _IS_JAX.get(type(value))) is None:  # JAX's own test takes microseconds.
        answer = isinstance(value, getattr(sys.modules.get("jax"), "Array", ()))
        if answer and not isinstance(value, jax.core.Tracer):
            _IS_JAX[type(value)] = True
    return answer


def is_traced(value: object) -> bool:
    """Whether `value` stands for an array that is known only when compiled code runs."""
    return is_jax_array(value) and isinstance(value, jax.core.Tracer)


@functools.cache
def accelerated() -> bool:
    """Whether JAX's device is a GPU or a TPU. With no plugin, JAX need not be asked."""
    plugins = map(importlib.util.find_spec, ("jax_plugins", "libtpu"))
    return any(plugins) and jax.default_backend() != "cpu"


def is_jax_0_10() -> bool:
    """Whether JAX is the last that Python 3.11 gets, whose CPU code needs some help."""
    return jax.version.__version_info__ < (0, 11)


def compile_mode() -> str:
    """TAILRACE_COMPILE: auto, always or never. On an accelerator, auto means always."""
    mode = os.environ.get("TAILRACE_COMPILE", "").strip().lower() or "auto"
    if mode not in _MODES:
        raise ValueError(f"TAILRACE_COMPILE must be auto, always or never, but is {mode!r}.")
    return "always" if mode == "auto" and accelerated() else mode


class _Precision:
    allows_tf32 = True


def set_tf32(enabled: bool) -> None:
    """Let accelerators round the factors of float32 products, as TensorFlow does by default."""
    _Precision.allows_tf32 = bool(enabled)


def tf32_enabled() -> bool:
    """What `set_tf32` last set."""
    return _Precision.allows_tf32


def matmul_precision() -> str:
    """JAX's name for the precision of matrix products and convolutions."""
    return "tensorfloat32" if _Precision.allows_tf32 and accelerated() else "highest"


def to_host(value: Any) -> Any:
    """A JAX array as NumPy's, which on a CPU shares its memory. Anything else as it is."""
    return np.asarray(value) if is_jax_array(value) else value
