"""What a kernel is, and how one runs: on NumPy, or staged into XLA. Kernels import from here."""

from tailrace_tensors._runtime import native
from tailrace_tensors._runtime.backend import (
    Array,
    Namespace,
    accelerated,
    is_traced,
    jax,
    jnp,
    lax,
    special,
)
from tailrace_tensors._runtime.checks import NotCompilable, check, require
from tailrace_tensors._runtime.registry import Effect, host_kernel, kernel, resource, xla_kernel
from tailrace_tensors._runtime.state import Cell, Composite

__all__ = [
    "Array",
    "Cell",
    "Composite",
    "Effect",
    "Namespace",
    "NotCompilable",
    "accelerated",
    "check",
    "host_kernel",
    "is_traced",
    "jax",
    "jnp",
    "kernel",
    "lax",
    "native",
    "require",
    "resource",
    "special",
    "xla_kernel",
]
