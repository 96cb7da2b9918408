"""`tf.test`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_gradients.test import TestCase, compute_gradient, main
from tailrace_tensors.test import (
    gpu_device_name, is_built_with_cuda, is_built_with_gpu_support, is_built_with_rocm,
    is_built_with_xla, is_gpu_available,
)

__all__ = [
    "TestCase", "compute_gradient", "gpu_device_name", "is_built_with_cuda",
    "is_built_with_gpu_support", "is_built_with_rocm", "is_built_with_xla", "is_gpu_available",
    "main",
]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
