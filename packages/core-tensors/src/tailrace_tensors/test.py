"""`tf.test`: what this installation and this machine have. The rest is in tailrace-gradients."""

from __future__ import annotations

from tailrace_tensors import config
from tailrace_tensors.config.experimental import get_device_details
from tailrace_tensors.sysconfig import get_build_info

__all__ = [
    "gpu_device_name",
    "is_built_with_cuda",
    "is_built_with_gpu_support",
    "is_built_with_rocm",
    "is_built_with_xla",
    "is_gpu_available",
]


def is_built_with_cuda() -> bool:
    """Whether JAX's plugin for CUDA is installed."""
    return get_build_info()["is_cuda_build"]


def is_built_with_rocm() -> bool:
    """Whether JAX's plugin for ROCm is installed."""
    return get_build_info()["is_rocm_build"]


def is_built_with_gpu_support() -> bool:
    """Whether either is."""
    return is_built_with_cuda() or is_built_with_rocm()


def is_built_with_xla() -> bool:
    """True: XLA comes with JAX."""
    return True


def gpu_device_name() -> str:
    """The name of the first GPU, or an empty string."""
    return "/device:GPU:0" if config.get_visible_devices("GPU") else ""


def is_gpu_available(
    cuda_only: bool = False, min_cuda_compute_capability: tuple[int, int] | None = None
) -> bool:
    """Whether there is a GPU, of at least that capability if one is given."""
    least = tuple(min_cuda_compute_capability or ())
    return any(
        get_device_details(device).get("compute_capability", ()) >= least
        for device in config.get_visible_devices("GPU")
    )
